/* The virtual tables blocks, events, markers, counters and args, which show pages as rows. */
#pragma once

#include "schema/trace.h"

/* Adds them to a connection; nothing is stored. trace is the connection's own reader, or NULL to
 * have one opened when a table is first used. */
gboolean kymo_sql_add_tables(sqlite3 *db, KymoTrace *trace, GError **error);

/* The same under names that start with prefix. db may be any connection. */
gboolean kymo_sql_add_prefixed_tables(sqlite3 *db, KymoTrace *trace, const char *prefix,
                                      GError **error);
