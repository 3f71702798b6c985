/* The processes that are in a trace, and how each leaves it. */
#pragma once

#include "sdk/recorder/spool-file.h"

typedef enum {
    KYMO_CLIENT_LIVE,
    KYMO_CLIENT_LEFT, /* it records no more, but may still touch its chunks */
    KYMO_CLIENT_GONE,
} KymoClientState;

typedef struct {
    guint32 id;
    KymoChunkRef ref;
    KymoMember *member;
    int pid;
    int pidfd;
    guint64 image;
    gboolean has_counter, is_supervisor;
    gboolean is_watched; /* else its pid means nothing here, and it does not hold the trace open */
    KymoClientState state;
    KymoRequest request; /* that has been seen and not answered */
    char *ending;        /* or NULL */
    gint64 end_ns;       /* on CLOCK_MONOTONIC */
    guint32 process;     /* its row in the trace, or 0 */
    gboolean is_written; /* its end is in the trace */
    guint32 n_feeds;
    GHashTable *facts; /* see lasting-facts.h; or NULL */
} KymoClient;

typedef struct KymoClients KymoClients;

/* Wakes the recorder when a process dies. */
KymoClients *kymo_clients_new(KymoSpoolFile *spool);
void kymo_clients_free(KymoClients *clients);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoClients, kymo_clients_free)

/* KymoClient, in the order they were found. */
const GPtrArray *kymo_clients_get_all(const KymoClients *clients);
KymoClient *kymo_clients_find(const KymoClients *clients, guint32 id);

/* Keeps hold of the program before it runs, in case it has gone by the time it is found. */
void kymo_clients_expect(KymoClients *clients, int pid);

/* Finds new processes, and notes requests and deaths. Whatever a process wrote before it left is
 * visible to a scan that follows this. */
void kymo_clients_observe(KymoClients *clients);

/* Whether any process that holds the trace open is live, or is about to join. */
gboolean kymo_clients_any_live(const KymoClients *clients);
gboolean kymo_clients_any_expected(const KymoClients *clients);

/* Whether anything may happen to them that rings no doorbell. */
gboolean kymo_clients_need_polling(const KymoClients *clients);

/* Has every live process leave. ending may be NULL. */
void kymo_clients_end_all(KymoClients *clients, const char *ending, gint64 end_ns);

void kymo_client_answer(KymoClient *client, int error);

/* The errno that tells a process of an error. */
int kymo_errno_of(const GError *error);

static inline gboolean kymo_client_is_done(const KymoClient *client)
{
    return client->state == KYMO_CLIENT_GONE && client->is_written && client->n_feeds == 0;
}

/* Forgets those that are done, and frees their chunks. */
void kymo_clients_remove_done(KymoClients *clients);
