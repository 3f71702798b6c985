#include "schema/sql/table.h"

static gboolean next_counter(KymoSqlScan *scan, GError **error)
{
    return kymo_sql_scan_next_point(scan, KYMO_KIND_COUNTER, error);
}

static void get_value(const KymoSqlScan *scan, sqlite3_context *result)
{
    kymo_sql_give_value(&scan->point->value, result);
}

static void get_unit(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, scan->catalog->info->descriptors[scan->descriptor].unit, -1,
                        SQLITE_STATIC);
}

static const KymoSqlColumn *const columns[] = {
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_name,
    &kymo_sql_ts,
    &(const KymoSqlColumn){"value", KYMO_SQL_NO_ROLE, get_value},
    &(const KymoSqlColumn){"unit TEXT", KYMO_SQL_NO_ROLE, get_unit},
    &kymo_sql_thread,
    &kymo_sql_descriptor,
    &kymo_sql_process,
    &kymo_sql_thread_id,
    &kymo_sql_seq,
    NULL,
};

const KymoSqlTable kymo_sql_counters = {"counters", KYMO_STREAM_POINTS, columns, KYMO_SQL_POINT_KEY,
                                        next_counter};
