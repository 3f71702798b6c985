/* Knows which pages of a recording each commit changed, so that a copy can be kept elsewhere.
 * It holds nothing for the one who keeps the copy, who may stall or vanish. */
#pragma once

#include "schema/database.h"

typedef struct KymoPageLog KymoPageLog;

/* Borrows a writer's db, which is in WAL mode and must commit a change before the log is read. */
KymoPageLog *kymo_page_log_new(sqlite3 *db);
void kymo_page_log_free(KymoPageLog *log);

/* KYMO_PAGES_TYPE: some of the pages from first on that changed after commit since, which is 0
 * for all. Nothing may have been written since the last commit. */
GVariant *kymo_page_log_read(KymoPageLog *log, guint32 since, guint32 first, GError **error);
