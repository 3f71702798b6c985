/* Kymo's stand-in for the header of CodSpeed's instrument hooks. docs/adapters.md is the manual.
 * Any thread may call these. A uint8_t result is 0 for success. */
#ifndef CORE_H
#define CORE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#if defined __has_include
#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef uint64_t *InstrumentHooks;

InstrumentHooks *instrument_hooks_init(void);
void instrument_hooks_deinit(InstrumentHooks *handle);

/* True while Kymo records, or valgrind runs the program. */
bool instrument_hooks_is_instrumented(InstrumentHooks *handle);

/* One window for the whole process. It is a sample, unless benchmark markers come. */
uint8_t instrument_hooks_start_benchmark(InstrumentHooks *handle);
uint8_t instrument_hooks_stop_benchmark(InstrumentHooks *handle);

/* Names the samples since the last call. The second is its older name. */
uint8_t instrument_hooks_set_executed_benchmark(InstrumentHooks *handle, int32_t pid,
                                                const char *uri);
uint8_t instrument_hooks_executed_benchmark(InstrumentHooks *handle, int32_t pid, const char *uri);

uint8_t instrument_hooks_set_integration(InstrumentHooks *handle, const char *name,
                                         const char *version);

#define MARKER_TYPE_SAMPLE_START 0
#define MARKER_TYPE_SAMPLE_END 1
#define MARKER_TYPE_BENCHMARK_START 2
#define MARKER_TYPE_BENCHMARK_END 3

/* Nanoseconds on CLOCK_MONOTONIC. */
uint64_t instrument_hooks_current_timestamp(void);

/* Returns 2 for a type that is none of the above. */
uint8_t instrument_hooks_add_marker(InstrumentHooks *handle, uint32_t pid, uint8_t marker_type,
                                    uint64_t timestamp);

typedef enum { FEATURE_DISABLE_CALLGRIND_MARKERS = 0 } instrument_hooks_feature_t;
void instrument_hooks_set_feature(instrument_hooks_feature_t feature, bool enabled);

/* The strings are copied. */
uint8_t instrument_hooks_set_environment(InstrumentHooks *handle, const char *section,
                                         const char *key, const char *value);
uint8_t instrument_hooks_set_environment_list(InstrumentHooks *handle, const char *section,
                                              const char *key, const char *const *values,
                                              uint32_t count);

/* Writes $CODSPEED_PROFILE_FOLDER/environment-PID.json, if that variable is set. */
uint8_t instrument_hooks_write_environment(InstrumentHooks *handle, uint32_t pid);

void callgrind_start_instrumentation(void);
void callgrind_stop_instrumentation(void);

/* Does nothing: only CodSpeed's own build of valgrind can skip an object. */
uint8_t instrument_hooks_callgrind_add_obj_skip(const char *path);

/* Without valgrind's headers, the library makes these requests for the program. */
void kymo_callgrind_zero_stats_(void);
void kymo_callgrind_toggle_collect_(void);
void kymo_callgrind_dump_stats_(const char *label);
unsigned kymo_running_on_valgrind_(void);
#ifndef CALLGRIND_ZERO_STATS
#define CALLGRIND_START_INSTRUMENTATION callgrind_start_instrumentation()
#define CALLGRIND_STOP_INSTRUMENTATION callgrind_stop_instrumentation()
#define CALLGRIND_ZERO_STATS kymo_callgrind_zero_stats_()
#define CALLGRIND_TOGGLE_COLLECT kymo_callgrind_toggle_collect_()
#define CALLGRIND_DUMP_STATS kymo_callgrind_dump_stats_(NULL)
#define CALLGRIND_DUMP_STATS_AT(label) kymo_callgrind_dump_stats_(label)
#endif
#ifndef RUNNING_ON_VALGRIND
#define RUNNING_ON_VALGRIND kymo_running_on_valgrind_()
#endif

#pragma GCC visibility pop

/* These two keep the library's own instructions out of callgrind's counts. */
__attribute__((no_instrument_function)) static inline uint8_t
instrument_hooks_start_benchmark_inline(InstrumentHooks *handle)
{
    instrument_hooks_set_feature(FEATURE_DISABLE_CALLGRIND_MARKERS, true);
    if (instrument_hooks_start_benchmark(handle) != 0)
        return 1;
    CALLGRIND_ZERO_STATS;
    CALLGRIND_START_INSTRUMENTATION;
    return 0;
}

__attribute__((no_instrument_function)) static inline uint8_t
instrument_hooks_stop_benchmark_inline(InstrumentHooks *handle)
{
    CALLGRIND_STOP_INSTRUMENTATION;
    return instrument_hooks_stop_benchmark(handle);
}

#ifdef __cplusplus
}
#endif
#endif
