/* The PerfStubs tool's state. Each thread keeps its own totals, which the queries read. */
#pragma once

#include "sdk/adapters/names.h"
#include "sdk/adapters/perfstubs-abi.h"

typedef struct {
    _Atomic uint64_t calls, inclusive, exclusive;
    _Atomic uint64_t since; /* when its outermost running call began, or 0 */
    uint32_t n_open;
} KymoTimerTotals;

typedef struct {
    _Atomic double samples, sum, min, max, squares;
} KymoCounterTotals;

/* The arrays go by a name's index, and move only under the lock. Times are in ticks. */
typedef struct {
    KymoAdapterThread base;
    uint32_t n_timers, n_counters;
    _Atomic uint32_t innermost; /* the timer that exclusive time goes to, or 0 */
    _Atomic uint64_t innermost_since;
    KymoTimerTotals *timers;
    KymoCounterTotals *counters;
} KymoPerfstubsThread;

extern KymoNames kymo_perfstubs_timers, kymo_perfstubs_counters;
extern KymoAdapterThread *kymo_perfstubs_threads; /* newest first */

extern KYMO_THREAD_LOCAL KymoPerfstubsThread *kymo_perfstubs_thread;

static inline bool kymo_perfstubs_is_paused(void)
{
    return KYMO_LOAD_(kymo_paused_) < 0;
}

/* The calling thread's record, which it makes if need be. NULL without memory. */
KymoPerfstubsThread *kymo_perfstubs_get_thread(void);

/* Stops the clocks of the timers that a thread leaves running. */
void kymo_perfstubs_end_thread(KymoAdapterThread *base);

/* The lowest bit tells a counter's handle from a timer's. Index 0 is of no name. */
typedef enum { KYMO_TIMER_HANDLE, KYMO_COUNTER_HANDLE } KymoHandleKind;

static inline void *kymo_perfstubs_handle_at(uintptr_t index, KymoHandleKind kind)
{
    return (void *)((index + 1) * 2 + kind); // NOLINT(performance-no-int-to-ptr)
}

static inline KymoName *kymo_perfstubs_resolve(const void *handle, KymoHandleKind kind)
{
    uintptr_t number = (uintptr_t)handle;
    const KymoNames *names =
        kind == KYMO_TIMER_HANDLE ? &kymo_perfstubs_timers : &kymo_perfstubs_counters;
    return number % 2 == kind ? kymo_names_at(names, number / 2 - 1) : NULL;
}
