/* What the runner knows of each benchmark, and the table it prints at the end. */
#pragma once

#include "sdk/bench/job.h"
#include "sdk/bench/registry.h"

#include <stddef.h>

typedef struct {
    const KymoBenchmark *benchmark;
    char failure[KYMO_JOB_FAILURE_SIZE]; /* empty while all is well */
    int64_t spent_ns;
    int64_t iterations;
    int n_processes;
    double *process_ns; /* each process's lower quartile of the time for one iteration */
} KymoTally;

/* Sorts the values, of which there is at least one. q is from 0 to below 1. */
double kymo_summary_quantile(double *values, size_t count, double q);

/* Sorts the values too, and gives the mean of the middle three fifths, as a comparison does. On a
 * machine with two speeds a median would jump from one to the other. */
double kymo_summary_middle(double *values, size_t count);

void kymo_summary_print(KymoTally *tallies, size_t count);
