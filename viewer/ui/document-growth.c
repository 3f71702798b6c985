/* Follows a recording: reads it again off the main thread, and gives the document each edition. */
#include "schema/store.h"
#include "viewer/analysis/facts.h"
#include "viewer/analysis/names.h"
#include "viewer/ui/document.h"

#define POLL_MS 200
#define FACTS_US (2 * G_USEC_PER_SEC)
#define MOST_REST_US G_USEC_PER_SEC
#define REST_FACTOR 1 /* a program with very many threads is read less often */

typedef struct {
    KymoEdition *earlier;
    gint64 version, spent_us;
    gboolean is_finished;
    KymoEdition *edition;    /* NULL if nothing is new */
    GPtrArray *folded_names; /* of the new descriptors */
    GError *failure;
} GrowthJob;

static gboolean read_edition(GrowthJob *job, KymoTrace *trace, GError **error)
{
    g_autoptr(sqlite3_stmt) version =
        kymo_db_prepare(kymo_trace_get_database(trace), "PRAGMA main.data_version", error);
    if (version == NULL || !kymo_db_step(version, error))
        return FALSE;
    if (job->version == sqlite3_column_int64(version, 0))
        return TRUE;
    job->version = sqlite3_column_int64(version, 0);
    if (!kymo_trace_catch_up(trace, error))
        return FALSE;
    job->is_finished = kymo_trace_get_info(trace)->finished;
    if (job->is_finished)
        return TRUE;
    job->edition = kymo_edition_read(trace, job->earlier, error);
    if (job->edition != NULL)
        kymo_names_fold(job->folded_names, job->edition->info,
                        job->earlier->info->n_descriptors + 1);
    return job->edition != NULL;
}

static gboolean run_growth_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                               GError **error)
{
    GrowthJob *job = data;
    gint64 start_us = g_get_monotonic_time();
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(kymo_trace_get_store(trace));
    read_edition(job, trace, &job->failure);
    job->spent_us = g_get_monotonic_time() - start_us;
    return TRUE;
}

typedef struct {
    GArray *environment;
    GStrv warnings;
} FactsJob;

static gboolean run_facts_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    FactsJob *job = data;
    job->environment = kymo_facts_read_environment(trace, error);
    job->warnings = job->environment ? kymo_facts_read_warnings(trace, error) : NULL;
    return job->warnings != NULL;
}

static void finish_facts_job(gpointer data, gpointer listener)
{
    FactsJob *job = data,
             old = {KYMO_DOCUMENT(listener)->environment, KYMO_DOCUMENT(listener)->warnings};
    KYMO_DOCUMENT(listener)->environment = job->environment;
    KYMO_DOCUMENT(listener)->warnings = job->warnings;
    *job = old;
    g_signal_emit_by_name(listener, "facts-changed");
}

static void free_facts_job(gpointer data)
{
    g_autofree FactsJob *job = data;
    g_clear_pointer(&job->environment, g_array_unref);
    g_strfreev(job->warnings);
}

static void read_facts(KymoDocument *self)
{
    static const KymoJobOps ops = {run_facts_job, finish_facts_job, free_facts_job};
    self->growth.facts_due_us = g_get_monotonic_time() + FACTS_US;
    kymo_worker_submit(self->workers[KYMO_WORKER_FACTS], &ops, g_new0(FactsJob, 1), self);
}

void kymo_document_rest(KymoDocument *self, gint64 length_us)
{
    self->growth.rests_until_us =
        MAX(self->growth.rests_until_us, g_get_monotonic_time() + length_us);
}

static void finish_growth_job(gpointer data, gpointer listener)
{
    GrowthJob *job = data;
    KymoDocument *self = listener;
    gint64 now_us = g_get_monotonic_time();
    self->growth.version = job->version;
    kymo_document_rest(self, job->edition ? MIN(REST_FACTOR * job->spent_us, MOST_REST_US) : 0);
    if (job->failure != NULL || job->is_finished)
        kymo_document_stop_following(self);
    if (job->failure != NULL)
        g_signal_emit_by_name(self, "failed", job->failure->message);
    else if (job->is_finished)
        g_signal_emit_by_name(self, "finished");
    if (job->edition == NULL)
        return;
    g_ptr_array_extend_and_steal(self->folded_names, g_steal_pointer(&job->folded_names));
    kymo_document_take_edition(self, g_steal_pointer(&job->edition));
    if (now_us >= self->growth.facts_due_us)
        read_facts(self);
}

static void free_growth_job(gpointer data)
{
    g_autofree GrowthJob *job = data;
    kymo_free_in_thread(job->earlier, (GDestroyNotify)kymo_edition_unref);
    g_clear_pointer(&job->edition, kymo_edition_unref);
    g_clear_pointer(&job->folded_names, g_ptr_array_unref);
    g_clear_error(&job->failure);
}

void kymo_document_catch_up(KymoDocument *self)
{
    static const KymoJobOps ops = {run_growth_job, finish_growth_job, free_growth_job};
    KymoWorker *worker = self->workers[KYMO_WORKER_GROWTH];
    if (!kymo_document_is_followed(self) || kymo_worker_is_busy(worker, &(double){0}) ||
        g_get_monotonic_time() < self->growth.rests_until_us)
        return;
    GrowthJob job = {.earlier = kymo_edition_ref(self->edition),
                     .version = self->growth.version,
                     .folded_names = g_ptr_array_new_with_free_func(g_free)};
    kymo_worker_submit(worker, &ops, g_memdup2(&job, sizeof job), self);
}

static gboolean poll_for_growth(gpointer self)
{
    kymo_document_catch_up(self);
    return G_SOURCE_CONTINUE;
}

void kymo_document_follow(KymoDocument *self)
{
    if (self->info->finished || kymo_document_is_followed(self))
        return;
    self->growth.version = -1;
    self->growth.timer = g_timeout_add(POLL_MS, poll_for_growth, self);
    kymo_document_catch_up(self);
}

void kymo_document_stop_following(KymoDocument *self)
{
    g_clear_handle_id(&self->growth.timer, g_source_remove);
}
