/* The recorder's life: one spool, the processes that share it, and their traces one after another.
 * While no trace is open, every gate is off and the program is only listening. */
#pragma once

#include "sdk/recorder/door.h"
#include "sdk/recorder/recording.h"

typedef struct {
    KymoSettings *settings;
    const char *pattern; /* of the output, or "" */
    const char *program;
    int pid;
    char *const *meta; /* "KEY=VALUE" facts about the build */
    gboolean only_listens;
} KymoLaunch;

typedef struct {
    KymoLaunch launch;
    char *folder; /* that it was started in, once it has left that */
    KymoSpoolFile *spool;
    KymoClients *clients;
    KymoSwitchboard *switchboard;
    KymoDoor *door; /* or NULL */

    KymoRecording *recording; /* one of these two is NULL */
    KymoDrain *standby;
    KymoSettings trace_settings; /* it shares the launch's strings */
    guint n_traces, n_discarded; /* the first counts the second too */
    gboolean is_paused;
    gboolean has_run;    /* the open trace has not been paused all along */
    gint64 deadline_ns;  /* on CLOCK_MONOTONIC, or 0 */
    gint64 refreshed_ns; /* when a watcher last had a round made */
    char *finished;
    GError *failure; /* of the last trace */
} KymoService;

typedef struct {
    const char *pattern; /* or "" */
    gint64 duration_ns, flight_bytes;
    gboolean drops;
} KymoStart;

/* Makes the spool and any first trace, so that anything wrong is known before the program works. */
KymoService *kymo_service_new(const KymoLaunch *launch, GError **error);

/* Returns when the program has ended, and every process that waited for that has been told. */
void kymo_service_run(KymoService *self);

void kymo_service_free(KymoService *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoService, kymo_service_free)

/* Opens a trace, or resumes the open one. */
gboolean kymo_service_start(KymoService *self, const KymoStart *start, GError **error);

/* These need an open trace. */
void kymo_service_set_paused(KymoService *self, gboolean is_paused);
gboolean kymo_service_finish(KymoService *self, GError **error);
