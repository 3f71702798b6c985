#include "sdk/recorder/snapshots.h"

#include "schema/destination.h"
#include "schema/finish.h"

typedef struct {
    char *path;
    gint64 end_ns;
    guint32 client;
    sqlite3 *source; /* in a transaction, so that it keeps seeing this moment */
    GError *error;
} Job;

struct KymoSnapshots {
    char *recording;
    KymoSpool *spool;
    GThreadPool *pool;
    GAsyncQueue *done;
    GHashTable *pending; /* clients */
};

static gboolean write_copy(Job *job, const char *copy, const char *output, GError **error)
{
    if (!kymo_copy_database(job->source, copy, error))
        return FALSE;
    sqlite3_close_v2(g_steal_pointer(&job->source));
    g_autoptr(KymoWriter) writer = kymo_writer_resume(copy, error);
    return writer != NULL && kymo_writer_finish(writer, job->end_ns, error) &&
           kymo_writer_seal(g_steal_pointer(&writer), copy, error) &&
           kymo_destination_publish(copy, output, error);
}

static void take_snapshot(gpointer data, gpointer user_data)
{
    Job *job = data;
    KymoSnapshots *snapshots = user_data;
    g_autofree char *output = job->error ? NULL : kymo_destination_resolve(job->path, &job->error);
    int lock = -1;
    g_autofree char *copy =
        output ? kymo_destination_make_recording(output, &lock, &job->error) : NULL;
    if (copy != NULL) {
        if (!write_copy(job, copy, output, &job->error))
            kymo_destination_remove_recording(copy);
        close(lock);
    }
    sqlite3_close_v2(job->source);
    g_async_queue_push(snapshots->done, job);
    kymo_ring(snapshots->spool);
}

KymoSnapshots *kymo_snapshots_new(const char *recording, KymoSpool *spool)
{
    KymoSnapshots *snapshots = g_new(KymoSnapshots, 1);
    *snapshots = (KymoSnapshots){g_strdup(recording), spool, NULL, g_async_queue_new(),
                                 g_hash_table_new(NULL, NULL)};
    return snapshots;
}

void kymo_snapshots_free(KymoSnapshots *snapshots)
{
    guint32 client;
    while (kymo_snapshots_collect(snapshots, TRUE, &client, NULL))
        continue;
    if (snapshots->pool != NULL)
        g_thread_pool_free(snapshots->pool, FALSE, TRUE);
    g_async_queue_unref(snapshots->done);
    g_hash_table_unref(snapshots->pending);
    g_free(snapshots->recording);
    g_free(snapshots);
}

void kymo_snapshots_start(KymoSnapshots *snapshots, const char *path, gint64 end_ns, guint32 client)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.path = g_strdup(path), .end_ns = end_ns, .client = client};
    job->source = kymo_db_open(snapshots->recording, SQLITE_OPEN_READONLY, &job->error);
    if (job->source != NULL)
        kymo_db_exec(job->source, "BEGIN; SELECT count(*) FROM meta", &job->error);
    g_hash_table_add(snapshots->pending, GUINT_TO_POINTER(client));
    if (snapshots->pool == NULL)
        snapshots->pool = g_thread_pool_new(take_snapshot, snapshots, 1, TRUE, NULL);
    if (snapshots->pool != NULL)
        g_thread_pool_push(snapshots->pool, job, NULL);
    else
        take_snapshot(job, snapshots);
}

gboolean kymo_snapshots_collect(KymoSnapshots *snapshots, gboolean waits, guint32 *client,
                                GError **error)
{
    if (g_hash_table_size(snapshots->pending) == 0)
        return FALSE;
    g_autofree Job *job =
        waits ? g_async_queue_pop(snapshots->done) : g_async_queue_try_pop(snapshots->done);
    if (job == NULL)
        return FALSE;
    g_hash_table_remove(snapshots->pending, GUINT_TO_POINTER(*client = job->client));
    if (job->error != NULL)
        g_propagate_error(error, job->error);
    g_free(job->path);
    return TRUE;
}

gboolean kymo_snapshots_has_pending(const KymoSnapshots *snapshots, guint32 client)
{
    return g_hash_table_contains(snapshots->pending, GUINT_TO_POINTER(client));
}
