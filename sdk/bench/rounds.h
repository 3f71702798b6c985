/* Hands a run's jobs to fresh processes, within its time, and stores what they found. */
#pragma once

#include "sdk/bench/options.h"
#include "sdk/bench/summary.h"

typedef struct {
    KymoBenchOptions options;
    bool is_survey; /* `kymo ab` will do the timing */
    KymoTally *tallies;
    size_t n_tallies;
    double *figures; /* the storage of every tally's */
    int64_t start_ns;
    int64_t references_ns[KYMO_N_REFERENCES]; /* after the latest process */
} KymoRun;

void kymo_rounds_run(KymoRun *run);
