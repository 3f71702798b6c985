/* Performance counters and context switches, for C11 and C++17. docs/perf.md is the manual.
 * Functions that return an int give 0 or a negative errno. One thread uses a set at a time.
 *
 *     KymoPerfSet *set = kymo_perf_new();
 *     kymo_perf_add(set, "page-faults");
 *     kymo_perf_watch_this_thread(set);
 *     kymo_perf_start(set);
 *     work();
 *     kymo_perf_stop(set);
 *     KymoPerfCount faults;
 *     kymo_perf_read(set, 0, &faults);
 *     kymo_perf_free(set);
 */
#ifndef KYMO_PERF_H
#define KYMO_PERF_H

#include "kymo.h"

#include <errno.h>

typedef struct KymoPerfSet KymoPerfSet;

/* Summed over the threads, and over every time that the set was started. */
typedef struct {
    const char *event; /* as it was given; it lasts as long as the set */
    uint64_t value;    /* as counted, not scaled */
    /* Both advance only on a CPU. Running is less if events had to take turns on the hardware. */
    uint64_t enabled_ns, running_ns;
    /* The value, scaled thread by thread to the time enabled. NaN if the event never got a turn. */
    double estimate;
} KymoPerfCount;

#ifndef KYMO_DISABLE
#ifdef __cplusplus
extern "C" {
#endif

/* The names that Kymo knows, from index 0; NULL after the last. An event is one of these, or a raw
 * code in hexadecimal such as "r01c2". ":u" after it counts only user space, ":k" only the kernel.
 * Without either it counts both, or user space if no more is allowed. */
KYMO_API const char *kymo_perf_event_name(size_t index);

/* Whether the event can be counted here. */
KYMO_API int kymo_perf_test(const char *event);

/* A line on what an error from this header means, and what would help. */
KYMO_API const char *kymo_perf_explain(int error);

/* A set that is stopped. NULL without memory, which the calls below answer with -ENOMEM. */
KYMO_API KymoPerfSet *kymo_perf_new(void);
KYMO_API void kymo_perf_free(KymoPerfSet *set);

/* The first start fixes a set's events and threads: after it these four give -EBUSY. */
KYMO_API int kymo_perf_add(KymoPerfSet *set, const char *event);
/* Every thread, with those that start later, but no child process. */
KYMO_API int kymo_perf_watch_process(KymoPerfSet *set);
/* These add to the chosen threads, and undo the call above. -ESRCH for another process's thread. */
KYMO_API int kymo_perf_watch_this_thread(KymoPerfSet *set);
KYMO_API int kymo_perf_watch_threads(KymoPerfSet *set, const int *tids, size_t n_tids);

/* From now on, each time from start to stop also becomes a span in the current trace, if there is
 * one, with the counts as its arguments. The name is copied. */
KYMO_API int kymo_perf_record_as(KymoPerfSet *set, const char *name);

/* -ENODATA without an event or a thread. Starting or stopping twice does nothing. */
KYMO_API int kymo_perf_start(KymoPerfSet *set);
KYMO_API int kymo_perf_stop(KymoPerfSet *set);

/* The count of the event that was added at index, also while the set runs. -ENODATA before the
 * first start and past the last event. */
KYMO_API int kymo_perf_read(KymoPerfSet *set, size_t index, KymoPerfCount *count);

/* Turns the tracing of context switches on, for this process and those that it starts, or off for
 * the whole trace. Any thread may call it. It also holds for the traces that this process starts
 * later. After an error, blocks are still timed on and off the CPU by the thread's clock. */
KYMO_API int kymo_set_switches(bool on);
/* What that was last told. */
KYMO_API bool kymo_get_switches(void);

#ifdef __cplusplus
}
#endif
#else

static inline int kymo_perf_absent_(void)
{
    return -ENOSYS;
}

#define kymo_perf_event_name(index) (KYMO_MENTION_(index), (const char *)kymo_no_site_())
#define kymo_perf_test(event) (KYMO_MENTION_(event), kymo_perf_absent_())
#define kymo_perf_explain(error) (KYMO_MENTION_(error), "built with KYMO_DISABLE")
#define kymo_perf_new() ((KymoPerfSet *)kymo_no_site_())
#define kymo_perf_free(set) KYMO_MENTION_(set)
#define kymo_perf_add(set, event) (KYMO_TWO_(set, event), kymo_perf_absent_())
#define kymo_perf_watch_process(set) (KYMO_MENTION_(set), kymo_perf_absent_())
#define kymo_perf_watch_this_thread(set) (KYMO_MENTION_(set), kymo_perf_absent_())
#define kymo_perf_watch_threads(set, tids, n) (KYMO_THREE_(set, tids, n), kymo_perf_absent_())
#define kymo_perf_record_as(set, name) (KYMO_TWO_(set, name), kymo_perf_absent_())
#define kymo_perf_start(set) (KYMO_MENTION_(set), kymo_perf_absent_())
#define kymo_perf_stop(set) (KYMO_MENTION_(set), kymo_perf_absent_())
#define kymo_perf_read(set, index, count) (KYMO_THREE_(set, index, count), kymo_perf_absent_())
#define kymo_set_switches(on) (KYMO_MENTION_(on), kymo_zero_())
#define kymo_get_switches() kymo_zero_()

#endif /* KYMO_DISABLE */
#endif
