/* One timing of some iterations: how it is taken, and how it gets into the trace. */
#pragma once

#include "sdk/perf/tally.h"

#include <stdbool.h>
#include <stdint.h>

/* Each figure covers all the iterations, and is -1 if it is unknown. */
typedef struct {
    int64_t iterations;
    int64_t start_ns, wall_ns;
    int64_t cpu_ns;    /* of all the process's threads */
    int64_t stolen_ns; /* the part of wall_ns in which other programs had the CPU */
    int64_t instructions;
    KymoCounts counts; /* of perf events; none unless the caller adds them */
} KymoSample;

/* Its time, less what others are known to have taken. */
static inline int64_t kymo_sample_get_own_ns(const KymoSample *sample)
{
    return sample->wall_ns - (sample->stolen_ns > 0 ? sample->stolen_ns : 0);
}

/* Readings at the start of a sample. */
typedef struct {
    int64_t wall_ns, process_ns, thread_ns, queued_ns;
    long sleeps;
} KymoStopwatch;

/* Every sample, of the harness or of the plain calls, lies between these two on one thread. */
void kymo_stopwatch_start(KymoStopwatch *watch);
KymoSample kymo_stopwatch_stop(const KymoStopwatch *watch, int64_t iterations);

/* pid took the sample. Does nothing unless this process is being recorded. */
void kymo_sample_store(const char *benchmark, int pid, const KymoSample *sample);
