/* What the files of the easy_profiler stand-in share. */
#pragma once

#include "sdk/adapters/names.h"

#include <kymo/easy_profiler/kymo-easy/calls.h>

/* Totals of a thread's top-level blocks, in ticks. */
typedef struct {
    _Atomic uint64_t last, max, sum, count;
    uint64_t sum_told, count_told; /* when the mean was last asked for; under the lock */
} KymoEasyFrames;

typedef struct {
    KymoAdapterThread base;
    uint32_t n_hiding; /* open blocks that began without capture, and hide those inside them */
    _Atomic uint64_t n_records;
    uint64_t frame_start;
    KymoEasyFrames frames;
    const char *name;
} KymoEasyThread;

extern KymoAdapterThread *kymo_easy_threads;
extern KYMO_THREAD_LOCAL KymoEasyThread *kymo_easy_thread;

/* Whether the macros record, given that Kymo does. */
extern _Atomic bool kymo_easy_is_capturing;

/* For when that is false: turns it on, and says so, if a listening program has been told to. */
bool kymo_easy_was_started(void);

/* The calling thread's record, which it makes if need be. NULL without memory. */
KymoEasyThread *kymo_easy_get_thread(void);
