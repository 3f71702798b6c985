/* What the runner knows of each benchmark, and the table it prints at the end. */
#pragma once

#include "sdk/bench/job.h"
#include "sdk/bench/registry.h"

#include <stddef.h>

typedef struct {
    const KymoBenchmark *benchmark;
    char failure[KYMO_MESSAGE_SIZE], skipped[KYMO_MESSAGE_SIZE]; /* empty while all is well */
    double iteration_ns;                                         /* as calibrated, or 0 */
    KymoColdPlan cold;
    int64_t spent_ns, latest_ns; /* by all its processes, and by the last */
    int64_t overhead_ns;         /* of its last process, beyond the batches */
    int64_t iterations;
    int64_t bytes, items; /* of one iteration */
    double cpu_ns;        /* of all the iterations */
    int n_processes;
    double *figures; /* each process's time or instructions for one iteration */
} KymoTally;

/* Sorts each tally's figures. */
void kymo_summary_print(KymoTally *tallies, size_t count, bool counts_instructions);
