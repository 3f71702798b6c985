/* The call paths of two traces in one tree. */
#pragma once

#include "viewer/analysis/call-tree.h"
#include "viewer/analysis/compare.h"

/* The paths of both traces, ready to be merged with any descriptors hidden. */
typedef struct KymoPathComparison KymoPathComparison;

/* It borrows the traces' infos, so free it before them. Traced passes ignore the scopes' ranges. */
KymoPathComparison *kymo_path_comparison_new(KymoTrace *const traces[KYMO_SIDES],
                                             const KymoTotalsQuery scopes[KYMO_SIDES],
                                             const KymoComparison *comparison, GError **error);
void kymo_path_comparison_free(KymoPathComparison *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoPathComparison, kymo_path_comparison_free)

/* TRUE if some benchmark was traced on both sides. Times are then of one iteration of each such
 * benchmark, with what other threads did meanwhile; otherwise they are of the ranges. */
gboolean kymo_path_comparison_is_per_iteration(const KymoPathComparison *paths);

/* benchmark is one of the comparison's, or NULL for all. hidden is NULL, or each side's flags by
 * descriptor id. (transfer full) */
KymoCallTree *kymo_path_comparison_merge(const KymoPathComparison *paths,
                                         const KymoBenchmarkChange *benchmark,
                                         guint8 *const hidden[KYMO_SIDES]);
