/* Turns a recording into a finished trace. */
#pragma once

#include "schema/writer.h"

/* Closes the threads that are not closed, adds the whole trace's totals and commits. Blocks and
 * processes that have no end get the last time known, or end_ns if that is later.
 * Pairs frames, spans and flows, unless the meta key "paired" has been set to 0. */
gboolean kymo_writer_finish(KymoWriter *writer, gint64 end_ns, GError **error);

/* Part of finishing a trace of many threads; see roster.h. */
void kymo_writer_store_roster(KymoWriter *writer);

/* Makes the finished trace at path one plain file. Frees the writer. */
gboolean kymo_writer_seal(KymoWriter *writer, const char *path, GError **error);

/* Copies what source sees into the empty file at path. */
gboolean kymo_copy_database(sqlite3 *source, const char *path, GError **error);
