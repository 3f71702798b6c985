/* Who waits for a snapshot: a process, a control client or the trigger. Start one only after a
 * round that took every record. */
#pragma once

#include "sdk/recorder/clients.h"
#include "sdk/recorder/door.h"

typedef struct KymoSnapshotRequests KymoSnapshotRequests;

/* It borrows all three. */
KymoSnapshotRequests *kymo_snapshot_requests_new(const char *recording, KymoSpool *spool,
                                                 KymoClients *clients);
void kymo_snapshot_requests_free(KymoSnapshotRequests *self);

/* Those that processes have asked for, and that have not been started. */
gboolean kymo_snapshot_requests_any_new(const KymoSnapshotRequests *self);
void kymo_snapshot_requests_start_new(KymoSnapshotRequests *self, gint64 now_ns);

/* For a control client, or for the trigger if call is NULL. */
void kymo_snapshot_requests_start(KymoSnapshotRequests *self, const char *path, gint64 now_ns,
                                  KymoCall *call);
gboolean kymo_snapshot_requests_has_trigger(const KymoSnapshotRequests *self);

/* Answers those that are done. FALSE if the trigger's has failed, since nobody waits for that. */
gboolean kymo_snapshot_requests_answer(KymoSnapshotRequests *self, gboolean waits);
