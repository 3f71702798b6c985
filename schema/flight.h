/* Keeps a recording to a size by dropping its oldest pages. */
#pragma once

#include "schema/writer.h"

/* Blocks that are still open where the rest begins stay, with their labels and arguments. */
void kymo_writer_keep_newest(KymoWriter *writer, gint64 most_bytes);

/* Call this before that, on a new trace. */
gboolean kymo_writer_start_flight(KymoWriter *writer, GError **error);

/* Gives back the room of what was dropped. It does nothing to any other trace. */
void kymo_writer_end_flight(KymoWriter *writer);

/* kymo_writer_add_process(), but in the row of a process whose records have all been dropped, if
 * one is at hand. The first n_kept rows are never reused. *cursor starts at 0. */
guint32 kymo_writer_place_process(KymoWriter *writer, guint32 n_kept, guint32 *cursor, int pid,
                                  const char *name, gint64 start_ns);
