/* The counts of benchmark samples, for the events that KYMO_COUNTERS names. Without any, all of
 * this does nothing. */
#pragma once

#include "sdk/perf/gauge.h"

/* One thread's. Zero it before the first use. */
typedef struct {
    int tid; /* that the gauge counts, or 0 */
    KymoGauge gauge;
    KymoGaugeReading start;
    KymoCounts counts;
    bool has_counts;
} KymoCountTally;

/* Empties it, and makes it ready for the calling thread, which takes a while the first time. */
void kymo_count_tally_reset(KymoCountTally *tally);
void kymo_count_tally_resume(KymoCountTally *tally);
void kymo_count_tally_pause(KymoCountTally *tally);
void kymo_count_tally_close(KymoCountTally *tally);

/* What either lacks is absent from the sum. */
void kymo_counts_add(KymoCounts *sum, const KymoCounts *counts);

/* Those of the sample that pid began at start_ns. */
void kymo_counts_store(const char *benchmark, int pid, int64_t start_ns, int64_t iterations,
                       const KymoCounts *counts);
