/* Cold rounds. How much of a benchmark's memory stays in a shared cache is up to other programs and
 * machines, and can move its time ninefold. The one state that they cannot change is the empty one.
 *
 * A round evicts the process's memory, and then makes batches of 1, 2, 4 and so on iterations. A
 * batch of some size therefore finds the caches alike in every run, however each was calibrated. */
#pragma once

#include "sdk/bench/job.h"

/* Each returns the iterations of the next batch, or 0 if the job has no more. A job that calibrates
 * finds out job->cold, and one that times follows it. */
int64_t kymo_cold_begin(KymoJob *job);
int64_t kymo_cold_continue(KymoJob *job, const KymoSample *sample, int64_t elapsed_ns);
