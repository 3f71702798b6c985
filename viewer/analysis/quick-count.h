/* SQLite counts a plain table's rows without reading them, and has no such way for a virtual one.
 */
#pragma once

#include "schema/database.h"

/* If sql only counts all blocks of a trace, a quicker statement with the same answer; else NULL.
 * (transfer full) */
sqlite3_stmt *kymo_quick_count_prepare(sqlite3 *db, const char *sql);
