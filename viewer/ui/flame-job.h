/* Making a flame graph's tree and tables off the main thread. */
#pragma once

#include "viewer/analysis/sheets.h"
#include "viewer/ui/worker.h"

/* What the range and the hidden descriptors decide, whatever the graph's shape and zoom. */
typedef struct {
    KymoTotals *totals;
    KymoCallTree *merged;
    GArray *names; /* of KymoNameTotal */
    KymoSheet *sheet;
} KymoFlameSums;

void kymo_flame_sums_unref(gpointer sums);

/* A job, and then its result. */
typedef struct {
    const KymoTraceInfo *info;
    KymoTotalsQuery query;
    KymoCallShape shape;
    guint8 *hidden;
    guint32 only_thread; /* or 0 */
    GArray *focus;       /* or NULL */
    KymoFlameSums *sums; /* NULL until they are read */
    KymoCallTree *tree;
    KymoSheet *sheet;
} KymoFlameJob;

/* For KymoJobOps. */
gboolean kymo_flame_job_run(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                            GError **error);
void kymo_flame_job_free(gpointer data);
