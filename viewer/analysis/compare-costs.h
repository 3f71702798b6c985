/* Counts, and time on and off the CPU, side by side. They get no verdict. */
#pragma once

#include "viewer/analysis/compare.h"
#include "viewer/analysis/costs.h"

typedef struct {
    char *name; /* of a benchmark, whose costs are those of one iteration; or of blocks */
    KymoCostKind kind;
    KymoCost sides[KYMO_SIDES];
} KymoCostChange;

/* new / base - 1, or NaN. */
double kymo_cost_change(const KymoCostChange *row);

/* Fills in its costs, in the order of its benchmarks or names. For names it reads every block. */
gboolean kymo_comparison_read_costs(KymoComparison *comparison, KymoTrace *const traces[KYMO_SIDES],
                                    const KymoTotalsQuery scopes[KYMO_SIDES], GError **error);
