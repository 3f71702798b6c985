/* What comparing by name and call path has to read every block for. */
#pragma once

#include "viewer/analysis/compare.h"

/* Paths beyond either limit are left out on both sides alike. */
#define KYMO_MAX_COMPARED_PATHS 10000
#define KYMO_MAX_COMPARED_DEPTH 100

/* Gives the names their distributions, adds spans and frames to them, and lists the call paths.
 * Call it once, with the comparison's own scopes. It does nothing unless names are compared. */
gboolean kymo_comparison_read_durations(KymoComparison *comparison,
                                        KymoTrace *const traces[KYMO_SIDES],
                                        const KymoTotalsQuery scopes[KYMO_SIDES], GError **error);

/* For ranges that a user typed: refuses one that would be ignored, or lies outside its trace. */
gboolean kymo_comparison_check_ranges(const KymoComparison *comparison,
                                      KymoTrace *const traces[KYMO_SIDES],
                                      const KymoTotalsQuery scopes[KYMO_SIDES], GError **error);
