/* A benchmark as its cold rounds saw it, with its memory evicted from the caches. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"

/* It can be estimated like any other. Its runs have the processes that made cold rounds, with their
 * times in those and the cold references. It borrows the rest from the original. */
typedef KymoBenchmarkChange KymoColdView;

/* NULL unless enough processes of both runs made batches of one size. (transfer full) */
KymoColdView *kymo_cold_view_new(const KymoBenchmarkChange *benchmark);
void kymo_cold_view_free(KymoColdView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoColdView, kymo_cold_view_free)
