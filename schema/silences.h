/* The stretches of a trace in which halves of frames, spans and flows were not kept. */
#pragma once

#include "schema/writer.h"

/* The reason in losses for what a flight recording dropped, once a merge reaches back into it. */
#define KYMO_DROPPED_REASON "a flight recording had dropped its oldest blocks"

typedef struct {
    gint64 from_ns, to_ns;
} KymoSilence;

typedef struct KymoSilences KymoSilences;

KymoSilences *kymo_silences_new(KymoWriter *writer);
void kymo_silences_free(KymoSilences *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSilences, kymo_silences_free)

/* From when a merged flight recording has all of the process's records; else G_MININT64. */
gint64 kymo_silences_get_kept_start(const KymoSilences *self, int pid);

/* Of the stretches begun by time_ns in which the process was paused or the descriptor was off, the
 * last to end; empty if there is none. From call to call, time_ns must not go back. */
KymoSilence kymo_silences_find_last(KymoSilences *self, int pid, guint32 descriptor,
                                    gint64 time_ns);
