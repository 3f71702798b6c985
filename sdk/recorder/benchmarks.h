/* Stores what a benchmark harness reports. */
#pragma once

#include "sdk/recorder/intake.h"

/* name is the benchmark's, as valid UTF-8. */
void kymo_intake_add_benchmark_fact(KymoIntake *intake, const KymoParsedFact *fact,
                                    const char *name);
