/* Keeps a recording to a size by dropping its oldest pages. */
#pragma once

#include "schema/writer.h"

/* Blocks that are still open where the rest begins stay, with their labels and arguments. */
void kymo_writer_keep_newest(KymoWriter *writer, gint64 most_bytes);

/* Call this before that, on a new trace. */
gboolean kymo_writer_start_flight(KymoWriter *writer, GError **error);

/* Gives back the room of what was dropped. It does nothing to any other trace. */
void kymo_writer_end_flight(KymoWriter *writer);
