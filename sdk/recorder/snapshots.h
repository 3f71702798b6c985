/* Finished copies of a recording, made in the background while it goes on. */
#pragma once

#include "sdk/probe/spool.h"

#include <glib.h>

typedef struct KymoSnapshots KymoSnapshots;

/* Rings the spool's doorbell when one is done. */
KymoSnapshots *kymo_snapshots_new(const char *recording, KymoSpool *spool);

/* Waits for those that were started. */
void kymo_snapshots_free(KymoSnapshots *snapshots);

/* Saves what has been committed so far. client is 0 for one that no process asked for. */
void kymo_snapshots_start(KymoSnapshots *snapshots, const char *path, gint64 end_ns,
                          guint32 client);

/* FALSE if none is done and not waited for. *error is set if it failed. */
gboolean kymo_snapshots_collect(KymoSnapshots *snapshots, gboolean waits, guint32 *client,
                                GError **error);

/* Whether one was started for the client and has not been collected. */
gboolean kymo_snapshots_has_pending(const KymoSnapshots *snapshots, guint32 client);
