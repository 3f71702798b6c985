/* Each of callgrind's requests by itself, for the hooks and for programs that lack its header. */
#include "sdk/adapters/codspeed.h"

#if __has_include(<valgrind/callgrind.h>)
#define REQUEST(request) request
#else
#define REQUEST(request) (void)0
#endif

void callgrind_start_instrumentation(void)
{
    REQUEST(CALLGRIND_START_INSTRUMENTATION);
}

void callgrind_stop_instrumentation(void)
{
    REQUEST(CALLGRIND_STOP_INSTRUMENTATION);
}

void kymo_callgrind_zero_stats_(void)
{
    REQUEST(CALLGRIND_ZERO_STATS);
}

void kymo_callgrind_toggle_collect_(void)
{
    REQUEST(CALLGRIND_TOGGLE_COLLECT);
}

void kymo_callgrind_dump_stats_(const char *label)
{
    REQUEST(if (label != NULL) CALLGRIND_DUMP_STATS_AT(label); else CALLGRIND_DUMP_STATS);
}

unsigned kymo_running_on_valgrind_(void)
{
    unsigned depth = 0;
    REQUEST(depth = RUNNING_ON_VALGRIND);
    return depth;
}
