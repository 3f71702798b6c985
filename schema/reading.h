/* Reads a trace's small tables into a KymoTraceInfo. */
#pragma once

#include "schema/node.h"
#include "schema/trace.h"

/* earlier is NULL, or a reading of the same recording, whose descriptors are not read again.
 * (transfer full) */
const KymoTraceInfo *kymo_reading_load(sqlite3 *db, const char *path, const KymoTraceInfo *earlier,
                                       GError **error);

/* By process id; the first changes no id. */
const KymoIdMap *kymo_reading_get_maps(const KymoTraceInfo *info);
