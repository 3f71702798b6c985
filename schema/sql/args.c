#include "schema/sql/table.h"

gboolean kymo_sql_next_arg(KymoSqlScan *scan, gboolean (*next_block)(KymoSqlScan *, GError **),
                           GError **error)
{
    for (;;) {
        scan->arg = scan->is_in_args ? kymo_block_cursor_next_arg(scan->blocks, error) : NULL;
        if (scan->arg != NULL) {
            scan->seq++;
            return TRUE;
        }
        if (*error != NULL || !next_block(scan, error))
            return FALSE;
        scan->is_in_args = TRUE;
        scan->seq = -1;
    }
}

static gboolean next_arg(KymoSqlScan *scan, GError **error)
{
    return kymo_sql_next_arg(scan, kymo_sql_scan_next_block_with_args, error);
}

static void get_key(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, scan->catalog->info->descriptors[scan->arg->key].name, -1,
                        SQLITE_STATIC);
}

static void get_value(const KymoSqlScan *scan, sqlite3_context *result)
{
    kymo_sql_give_value(&scan->arg->value, result);
}

const KymoSqlColumn kymo_sql_arg_key = {"key TEXT", KYMO_SQL_KEY, get_key};
const KymoSqlColumn kymo_sql_arg_value = {"value", KYMO_SQL_NO_ROLE, get_value};

static const KymoSqlColumn *const columns[] = {
    &(const KymoSqlColumn){"block_id INTEGER", KYMO_SQL_BLOCK_ID, kymo_sql_get_block_id},
    &kymo_sql_name,
    &kymo_sql_arg_key,
    &kymo_sql_arg_value,
    &kymo_sql_seq,
    NULL,
};

const KymoSqlTable kymo_sql_args = {"args",          KYMO_STREAM_BLOCKS, columns,
                                    "block_id, seq", next_arg,           KYMO_KIND_BLOCK};
