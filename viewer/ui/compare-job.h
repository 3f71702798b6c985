/* Comparing two documents off the main thread. */
#pragma once

#include "viewer/analysis/compare-tree.h"
#include "viewer/ui/document.h"

/* A job, and then its result. */
typedef struct {
    KymoDocument *documents[KYMO_SIDES];
    KymoTotalsQuery scopes[KYMO_SIDES];
    guint8 *hidden[KYMO_SIDES];
    gboolean lacks_durations; /* large traces are first compared by their totals alone */
    KymoTrace *traces[KYMO_SIDES];
    KymoComparison *comparison;
    KymoPathComparison *paths;
    KymoExplanation *whole; /* unless it is per iteration, and so differs by benchmark */
    GError *failure;
} KymoCompareJob;

/* For all jobs, and before the first. */
gboolean kymo_compare_jobs_set_least_effects(const KymoLeastEffectOptions *options, GError **error);

/* Takes the documents' ranges and what they hide, as they are now. */
KymoCompareJob *kymo_compare_job_new(KymoDocument *const documents[KYMO_SIDES],
                                     gboolean may_be_rough);

/* For KymoJobOps. A failure is kept in the job, for the page to show. */
gboolean kymo_compare_job_run(gpointer data, KymoTrace *unused, GCancellable *cancellable,
                              GError **error);
void kymo_compare_job_free(gpointer data);
