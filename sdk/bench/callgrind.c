#include "sdk/bench/callgrind.h"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#define SUPPORTED true
#else
#define SUPPORTED false
#define RUNNING_ON_VALGRIND 0
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_STOP_INSTRUMENTATION
#define CALLGRIND_ZERO_STATS
#define CALLGRIND_TOGGLE_COLLECT
#define CALLGRIND_DUMP_STATS_AT(label)
#endif

bool kymo_callgrind_is_supported(void)
{
    return SUPPORTED;
}

bool kymo_callgrind_is_running(void)
{
    return RUNNING_ON_VALGRIND != 0;
}

void kymo_callgrind_start(void)
{
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
}

void kymo_callgrind_stop(void)
{
    CALLGRIND_STOP_INSTRUMENTATION;
}

void kymo_callgrind_toggle(void)
{
    CALLGRIND_TOGGLE_COLLECT;
}

void kymo_callgrind_dump(const char *label)
{
    CALLGRIND_DUMP_STATS_AT(label);
}
