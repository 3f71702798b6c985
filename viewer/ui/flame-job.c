#include "viewer/ui/flame-job.h"

#include "viewer/analysis/range-totals.h"

static void sums_clear(gpointer data)
{
    KymoFlameSums *sums = data;
    kymo_totals_free(sums->totals);
    kymo_call_tree_free(sums->merged);
    g_array_unref(sums->names);
    kymo_sheet_unref(sums->sheet);
}

void kymo_flame_sums_unref(gpointer sums)
{
    g_atomic_rc_box_release_full(sums, sums_clear);
}

static gboolean read_sums(KymoFlameJob *job, KymoTrace *trace, GError **error)
{
    KymoTotalsQuery query = job->query;
    query.thread = job->only_thread;
    KymoTotals *totals = kymo_range_totals(trace, &query, error);
    if (totals == NULL)
        return FALSE;
    KymoFlameSums *sums = job->sums = g_atomic_rc_box_new(KymoFlameSums);
    sums->totals = totals;
    sums->merged = kymo_call_graph_query(trace, &query, totals, (KymoCallShape){0}, NULL);
    sums->names = kymo_totals_by_name(job->info, totals, job->hidden);
    if (query.layer == KYMO_LAYER_SAMPLES)
        kymo_names_sort_by_self(sums->names);
    sums->sheet = query.layer == KYMO_LAYER_SAMPLES
                      ? kymo_functions_sheet(job->info, sums->names)
                      : kymo_names_sheet(job->info, sums->names, FALSE);
    return TRUE;
}

gboolean kymo_flame_job_run(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                            GError **error)
{
    KymoFlameJob *job = data;
    job->query.hidden = job->hidden;
    job->query.progress = kymo_job_report;
    job->query.progress_data = cancellable;
    if (job->sums == NULL && !read_sums(job, trace, error))
        return FALSE;
    if (job->focus != NULL && job->focus->len > 0) {
        job->query.focus = (const guint32 *)job->focus->data;
        job->query.focus_depth = job->focus->len;
    }
    job->tree = kymo_call_graph_query(trace, &job->query, job->sums->totals, job->shape, error);
    if (job->tree != NULL)
        job->sheet = kymo_call_tree_sheet(job->info, job->tree, job->shape.bottom_up);
    return job->tree != NULL;
}

void kymo_flame_job_free(gpointer data)
{
    g_autofree KymoFlameJob *job = data;
    g_free(job->hidden);
    g_clear_pointer(&job->focus, g_array_unref);
    kymo_free_in_thread(job->sums, kymo_flame_sums_unref);
    kymo_free_in_thread(job->tree, (GDestroyNotify)kymo_call_tree_free);
    kymo_free_in_thread(job->sheet, (GDestroyNotify)kymo_sheet_unref);
}
