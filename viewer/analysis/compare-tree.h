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

/* Where a benchmark ran with its blocks on. */
typedef struct {
    gint64 from_ns, to_ns, iterations;
    guint32 process;
} KymoPass;

/* NULL unless the benchmark was traced on both sides. */
const KymoPass *kymo_path_comparison_find_pass(const KymoPathComparison *paths,
                                               const KymoBenchmarkChange *benchmark, KymoSide side);

/* A name whose self time differs. Times and counts are scaled as the tree's are. */
typedef struct {
    char *name;
    double self_ns[KYMO_SIDES], count[KYMO_SIDES];
    double added_ns; /* new less base */
    double share;    /* of all names' differences, whichever way they go */
} KymoCause;

/* Where a change lies. It may outlive the paths. */
typedef struct {
    KymoCallTree *tree;
    GPtrArray *causes; /* of KymoCause, the greatest difference first */
    gboolean per_iteration;
    gboolean is_doubtful; /* the traced passes changed quite unlike the samples */
} KymoExplanation;

/* Takes what kymo_path_comparison_merge() does. Without traced passes, benchmark is ignored. */
KymoExplanation *kymo_path_comparison_explain(const KymoPathComparison *paths,
                                              const KymoBenchmarkChange *benchmark,
                                              guint8 *const hidden[KYMO_SIDES]);
void kymo_explanation_free(KymoExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoExplanation, kymo_explanation_free)
