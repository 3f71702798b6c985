/* One recording, from its first file to the finished trace. */
#pragma once

#include "sdk/recorder/door.h"
#include "sdk/recorder/drain.h"
#include "sdk/recorder/switchboard.h"

typedef struct KymoRecording KymoRecording;

/* meta are "KEY=VALUE" facts about the build. It borrows settings, spool and clients. If it
 * succeeds, it takes the threads over from *standby, and frees that. */
KymoRecording *kymo_recording_new(const KymoSettings *settings, const char *output,
                                  char *const *meta, KymoSpoolFile *spool, KymoClients *clients,
                                  KymoDrain **standby, GError **error);
void kymo_recording_free(KymoRecording *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoRecording, kymo_recording_free)

/* Starts the perf events that the settings ask for, in a process and all that it starts. */
void kymo_recording_follow(KymoRecording *self, int pid);
/* NULL once the trace cannot be written. */
KymoProfiler *kymo_recording_get_profiler(const KymoRecording *self);

const char *kymo_recording_get_path(const KymoRecording *self);
const char *kymo_recording_get_output(const KymoRecording *self);
const GError *kymo_recording_get_failure(const KymoRecording *self);
gint64 kymo_recording_get_now(const KymoRecording *self);

/* A round, after kymo_clients_observe(). Returns whether another should follow at once; else one
 * is due after the idle time. */
gboolean kymo_recording_go_on(KymoRecording *self);
int kymo_recording_get_idle_ms(const KymoRecording *self);

/* A round for someone who watches. Busy threads still wait for whole pages. */
void kymo_recording_refresh(KymoRecording *self);

/* Answers the call when it is saved. */
void kymo_recording_snapshot(KymoRecording *self, const char *path, KymoCall *call);

void kymo_recording_start_dropping(KymoRecording *self);

/* Both commit. monotonic_ns may be before the trace's start. */
void kymo_recording_note_change(KymoRecording *self, const KymoChange *change);
void kymo_recording_note_pause(KymoRecording *self, gboolean is_paused, gint64 monotonic_ns);

/* NULL after a failure. */
const KymoCatalogue *kymo_recording_update_catalogue(KymoRecording *self);

/* As kymo_page_log_read(). */
GVariant *kymo_recording_read_pages(KymoRecording *self, guint32 since, guint32 first,
                                    GError **error);

/* If standby is NULL, this is the end of the spool too. Else the program goes on listening, and
 * *standby has its threads. Returns whether the trace has its name; it may set error even so. */
gboolean kymo_recording_finish(KymoRecording *self, KymoDrain **standby, GError **error);

/* Removes its files. Returns a standby drain. */
KymoDrain *kymo_recording_discard(KymoRecording *self);
