/* What happens in a fresh process: calibration, samples, the traced pass or a count. */
#pragma once

#include "sdk/bench/job.h"

/* The job that this process was started for, or NULL. Exits if it is for another program. */
KymoJob *kymo_measure_claim_job(void);

/* Runs the job's benchmark and exits. */
__attribute__((noreturn)) void kymo_measure(KymoJob *job);
