/* One recording, from its first file to the finished trace. */
#pragma once

#include "sdk/recorder/settings.h"

typedef struct KymoRecording KymoRecording;

/* Makes the spool and the recording, so that anything wrong is known before the program works.
 * meta are "KEY=VALUE" facts about the build. It borrows settings. */
KymoRecording *kymo_recording_new(const KymoSettings *settings, const char *output,
                                  char *const *meta, GError **error);

/* Call it before the program may run. */
void kymo_recording_expect(KymoRecording *self, int pid);

const char *kymo_recording_get_spool_path(const KymoRecording *self);

/* Returns when the trace is finished and every process that waited for that has been told. */
void kymo_recording_run(KymoRecording *self);

void kymo_recording_free(KymoRecording *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoRecording, kymo_recording_free)

int kymo_errno_of(const GError *error);
