#include "viewer/analysis/quick-count.h"

#include "schema/packing.h"

#define BARE_COUNT                                                                           \
    "^\\s*SELECT\\s+(count\\s*\\(\\s*\\*?\\s*\\))(?:\\s*AS\\s+([a-z_]\\w*))?\\s*\\bFROM\\s+" \
    "blocks\\s*;?\\s*$"

/* The stored number serves if whole pages add up to it. Anything unusual takes the long way, which
 * also reports damage: a growing trace, a flight's blocks without a page, a table of the user's. */
#define QUICK_COUNT                                                                      \
    "SELECT CASE WHEN (SELECT value FROM main.meta WHERE key = 'finished')"              \
    "  AND NOT EXISTS (SELECT * FROM temp.sqlite_schema)"                                \
    "  AND stored = (SELECT sum(count) FROM main.nodes NOT INDEXED WHERE thread <= last" \
    "                AND stream = 0 AND level = 0 AND kymo_is_whole(data))"              \
    " THEN stored ELSE (SELECT count(*) FROM blocks) END AS \"%s\""                      \
    " FROM (SELECT sum(blocks) AS stored, max(id) AS last FROM main.threads)"

static void is_whole(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    const void *blob = sqlite3_value_blob(values[0]);
    sqlite3_result_int(call, kymo_blob_is_whole(blob, sqlite3_value_bytes(values[0])));
}

sqlite3_stmt *kymo_quick_count_prepare(sqlite3 *db, const char *sql)
{
    g_autoptr(GRegex) pattern = g_regex_new(BARE_COUNT, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, sql, 0, &match))
        return NULL;
    /* The alias if there is one, or else the call as it was written. */
    g_autofree char *column = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    g_autofree char *quick = g_strdup_printf(QUICK_COUNT, column);
    sqlite3_create_function(db, "kymo_is_whole", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, is_whole,
                            NULL, NULL);
    return kymo_db_prepare(db, quick, NULL);
}
