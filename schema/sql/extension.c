/* The loadable extension. SQLite finds its entry point from the file's name, libkymo-sqlite.so. */
#include "schema/sql/tables.h"

SQLITE_EXTENSION_INIT1

/* An older host's table of functions is shorter than the one this was compiled against. */
#define LEAST_SQLITE_VERSION 3040000

__attribute__((visibility("default"))) int
sqlite3_kymosqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *routines);

int sqlite3_kymosqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *routines)
{
    SQLITE_EXTENSION_INIT2(routines)
    if (sqlite3_libversion_number() < LEAST_SQLITE_VERSION) {
        *message = sqlite3_mprintf("Kymo needs SQLite 3.40 or later, not %s", sqlite3_libversion());
        return SQLITE_ERROR;
    }
    g_autoptr(GError) error = NULL;
    if (kymo_sql_add_tables(db, NULL, &error))
        return SQLITE_OK;
    *message = sqlite3_mprintf("%s", error->message);
    return SQLITE_ERROR;
}
