/* Gives each benchmark its change, interval and verdict. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"
#include "viewer/analysis/least-effects.h"

/* Between different machines the numbers are kept, but nothing is slower, faster or the same. */
void kymo_benchmarks_judge(GPtrArray *benchmarks, const KymoLeastEffects *effects,
                           gboolean is_one_machine);

/* Slower, or failing when it did not before. */
gboolean kymo_benchmark_regressed(const KymoBenchmarkChange *benchmark);

/* Whether the machine had a part in its times that is worth a word. */
gboolean kymo_benchmark_has_drifted(const KymoBenchmarkChange *benchmark);
