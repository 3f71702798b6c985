/* The points that make the frames, spans and flows of a part of a trace. Copying the recorded ones
 * would part some from their partners, which would then seem unfinished or lost. */
#pragma once

#include "schema/pen.h"
#include "schema/writer.h"
#include "viewer/formats/extract.h"

typedef struct KymoHalves KymoHalves;

/* descriptors gives the id in writer of each of the trace's. */
KymoHalves *kymo_halves_new(const KymoExtract *extract, KymoWriter *writer,
                            const guint32 *descriptors);
void kymo_halves_free(KymoHalves *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoHalves, kymo_halves_free)

gboolean kymo_halves_gather(KymoHalves *self, GError **error);

/* Writes those of the thread that are left, up to last_ns. Threads must come in order. */
void kymo_halves_write(KymoHalves *self, KymoPen *pen, guint32 thread, gint64 last_ns);

/* FALSE if the scratch file has failed. */
gboolean kymo_halves_check(const KymoHalves *self, GError **error);
