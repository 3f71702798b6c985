/* Times one batch of iterations on all of a benchmark's threads, less what is not measured. */
#pragma once

#include "sdk/bench/sample.h"

/* On thread 0, while the others wait. */
void kymo_batch_start(void);
/* elapsed_ns gets the time that it took with what is not measured, but for what was stolen. */
KymoSample kymo_batch_stop(int64_t iterations, int64_t *elapsed_ns);

/* On every thread, as its iterations begin and end. */
void kymo_batch_enter(void);
void kymo_batch_leave(void);

/* How often thread 0 has slept or waited within batches. */
long kymo_batch_count_sleeps(void);
