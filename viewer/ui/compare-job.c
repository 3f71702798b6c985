#include "viewer/ui/compare-job.h"

#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-durations.h"

#include "viewer/ui/scope-label.h"

/* Reading more than this makes for a noticeable wait. */
#define MANY_BLOCKS 4000000

/* Kept for good, since a job may outlast the window. */
static KymoLeastEffects *least_effects;

gboolean kymo_compare_jobs_set_least_effects(const KymoLeastEffectOptions *options, GError **error)
{
    least_effects = kymo_least_effects_new_for_options(options, error);
    return least_effects != NULL;
}

KymoCompareJob *kymo_compare_job_new(KymoDocument *const documents[KYMO_SIDES],
                                     gboolean may_be_rough)
{
    KymoCompareJob *job = g_new0(KymoCompareJob, 1);
    const KymoTraceInfo *infos[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++) {
        KymoRange scope = kymo_scope_of(documents[side]);
        infos[side] = documents[side]->info;
        job->documents[side] = g_object_ref(documents[side]);
        job->hidden[side] = kymo_document_dup_hidden(documents[side]);
        job->scopes[side] = (KymoTotalsQuery){
            scope.from_ns, scope.to_ns, .hidden = job->hidden[side], .progress = kymo_job_report};
    }
    kymo_hide_names_alike(infos, job->hidden);
    job->lacks_durations =
        may_be_rough && infos[KYMO_BASE]->n_blocks + infos[KYMO_NEW]->n_blocks > MANY_BLOCKS;
    return job;
}

static gboolean compare(KymoCompareJob *job, GError **error)
{
    for (int side = 0; side < KYMO_SIDES; side++) {
        job->traces[side] =
            kymo_worker_open_twin(job->documents[side]->workers[KYMO_WORKER_CHOICE], error);
        if (job->traces[side] == NULL)
            return FALSE;
    }
    job->comparison =
        kymo_comparison_new_within(job->traces, job->scopes, KYMO_DEFAULT_LEAST_EFFECT, error);
    if (job->comparison == NULL)
        return FALSE;
    if (least_effects != NULL)
        kymo_comparison_judge(job->comparison, least_effects);
    job->lacks_durations = job->lacks_durations && job->comparison->is_by_name;
    if (!job->lacks_durations &&
        !kymo_comparison_read_durations(job->comparison, job->traces, job->scopes, error))
        return FALSE;
    if (!job->lacks_durations &&
        !kymo_comparison_read_costs(job->comparison, job->traces, job->scopes, error))
        return FALSE;
    job->paths = kymo_path_comparison_new(job->traces, job->scopes, job->comparison, error);
    return job->paths != NULL;
}

gboolean kymo_compare_job_run(gpointer data, KymoTrace *unused, GCancellable *cancellable,
                              GError **error)
{
    KymoCompareJob *job = data;
    for (int side = 0; side < KYMO_SIDES; side++)
        job->scopes[side].progress_data = cancellable;
    if (compare(job, &job->failure) && !kymo_path_comparison_is_per_iteration(job->paths))
        job->whole = kymo_path_comparison_explain(job->paths, NULL, job->hidden);
    return TRUE;
}

void kymo_compare_job_free(gpointer data)
{
    g_autofree KymoCompareJob *job = data;
    g_clear_pointer(&job->paths, kymo_path_comparison_free);
    g_clear_pointer(&job->comparison, kymo_comparison_free);
    g_clear_pointer(&job->whole, kymo_explanation_free);
    g_clear_error(&job->failure);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_free(job->hidden[side]);
        g_clear_pointer(&job->traces[side], kymo_trace_free);
        g_clear_object(&job->documents[side]);
    }
}
