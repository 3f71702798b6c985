/* Packs frames, spans and flows into lanes, and writes them. Calls come in order of time. */
#pragma once

#include "schema/open-halves.h"
#include "schema/silences.h"

/* Spans of one name that are open beyond this many go on a pile. */
enum { KYMO_MAX_ROWS = 256 };

typedef struct KymoLaneWriter KymoLaneWriter;

/* info is what writer holds. No thread may be added afterwards. */
KymoLaneWriter *kymo_lane_writer_new(KymoWriter *writer, const KymoTraceInfo *info);

/* Writes what is left, and frees it. */
void kymo_lane_writer_finish(KymoLaneWriter *self);

/* silence is the last one before this boundary. */
void kymo_lane_writer_mark_frame(KymoLaneWriter *self, guint32 process, guint32 descriptor,
                                 gint64 time_ns, KymoSilence silence);

/* Gives a span that begins now the highest lane that is free. */
void kymo_lane_writer_reserve(KymoLaneWriter *self, KymoHalf *span);

/* Takes a span or flow that ends now. */
void kymo_lane_writer_add(KymoLaneWriter *self, KymoHalf *half);
