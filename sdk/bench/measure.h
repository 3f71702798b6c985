/* What happens in a fresh process: warm-up and calibration, then samples or the traced pass. */
#pragma once

#include "sdk/bench/job.h"

/* Runs the job's benchmark and exits. */
__attribute__((noreturn)) void kymo_measure(KymoJob *job);
