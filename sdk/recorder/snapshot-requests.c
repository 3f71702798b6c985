#include "sdk/recorder/snapshot-requests.h"

#include "sdk/recorder/snapshots.h"

/* Snapshots are known by who asked for them. Callers count from far above any process. */
#define TRIGGER 0
#define FIRST_CALLER 0x80000000U

struct KymoSnapshotRequests {
    KymoSnapshots *snapshots;
    KymoClients *clients;
    GHashTable *calls;
    guint32 n_calls;
};

KymoSnapshotRequests *kymo_snapshot_requests_new(const char *recording, KymoSpool *spool,
                                                 KymoClients *clients)
{
    KymoSnapshotRequests self = {kymo_snapshots_new(recording, spool), clients,
                                 g_hash_table_new(NULL, NULL), 0};
    return g_memdup2(&self, sizeof self);
}

void kymo_snapshot_requests_free(KymoSnapshotRequests *self)
{
    kymo_snapshots_free(self->snapshots);
    g_hash_table_unref(self->calls);
    g_free(self);
}

static const KymoClient *find_new(const KymoSnapshotRequests *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (client->request == KYMO_REQUEST_SNAPSHOT && client->state == KYMO_CLIENT_LIVE &&
            !kymo_snapshots_has_pending(self->snapshots, client->id))
            return client;
    }
    return NULL;
}

gboolean kymo_snapshot_requests_any_new(const KymoSnapshotRequests *self)
{
    return find_new(self) != NULL;
}

void kymo_snapshot_requests_start_new(KymoSnapshotRequests *self, gint64 now_ns)
{
    for (const KymoClient *client; (client = find_new(self)) != NULL;) {
        g_autofree char *path = KYMO_DUP_FIELD(client->member->text);
        kymo_snapshots_start(self->snapshots, path, now_ns, client->id);
    }
}

void kymo_snapshot_requests_start(KymoSnapshotRequests *self, const char *path, gint64 now_ns,
                                  KymoCall *call)
{
    guint32 id = call ? FIRST_CALLER | self->n_calls++ : TRIGGER;
    if (call != NULL)
        g_hash_table_insert(self->calls, GUINT_TO_POINTER(id), call);
    kymo_snapshots_start(self->snapshots, path, now_ns, id);
}

gboolean kymo_snapshot_requests_has_trigger(const KymoSnapshotRequests *self)
{
    return kymo_snapshots_has_pending(self->snapshots, TRIGGER);
}

gboolean kymo_snapshot_requests_answer(KymoSnapshotRequests *self, gboolean waits)
{
    gboolean has_trigger_failed = FALSE;
    guint32 id;
    for (GError *error = NULL; kymo_snapshots_collect(self->snapshots, waits, &id, &error);
         g_clear_error(&error)) {
        gpointer call;
        if (g_hash_table_steal_extended(self->calls, GUINT_TO_POINTER(id), NULL, &call))
            kymo_call_answer(call, NULL, error);
        has_trigger_failed |= id == TRIGGER && error != NULL;
        KymoClient *client = kymo_clients_find(self->clients, id);
        /* Another of its threads may have asked to leave since. */
        if (client == NULL || atomic_load(&client->member->request) != KYMO_REQUEST_SNAPSHOT)
            continue;
        if (error != NULL)
            g_strlcpy(client->member->text, error->message, sizeof client->member->text);
        kymo_client_answer(client, error ? kymo_errno_of(error) : 0);
    }
    return !has_trigger_failed;
}
