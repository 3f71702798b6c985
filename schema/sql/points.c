/* The tables events, markers and counters. */
#include "schema/sql/table.h"

static void get_value(const KymoSqlScan *scan, sqlite3_context *result)
{
    kymo_sql_give_value(&scan->point->value, result);
}

static void get_unit(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, kymo_sql_scan_get_descriptor(scan)->unit, -1, SQLITE_STATIC);
}

static const KymoSqlColumn text = {"text TEXT", KYMO_SQL_NO_ROLE, get_value};
static const KymoSqlColumn value = {"value", KYMO_SQL_NO_ROLE, get_value};
static const KymoSqlColumn unit = {"unit TEXT", KYMO_SQL_NO_ROLE, get_unit};

#define IDS &kymo_sql_descriptor, &kymo_sql_process, &kymo_sql_thread_id, &kymo_sql_seq
#define KEY "thread_id, ts, seq"

static const KymoSqlColumn *const event_columns[] = {
    &kymo_sql_pid, &kymo_sql_tid, &kymo_sql_thread, &kymo_sql_name, &kymo_sql_ts, &text, IDS, NULL};
static const KymoSqlColumn *const marker_columns[] = {
    &kymo_sql_pid, &kymo_sql_name, &kymo_sql_ts, &text, &kymo_sql_tid, &kymo_sql_thread, IDS, NULL};
static const KymoSqlColumn *const counter_columns[] = {
    &kymo_sql_pid, &kymo_sql_tid, &kymo_sql_name, &kymo_sql_ts, &value, &unit, &kymo_sql_thread,
    IDS,           NULL};

const KymoSqlTable kymo_sql_events = {"events", KYMO_STREAM_POINTS,       event_columns,
                                      KEY,      kymo_sql_scan_next_point, KYMO_KIND_EVENT};
const KymoSqlTable kymo_sql_markers = {"markers", KYMO_STREAM_POINTS,       marker_columns,
                                       KEY,       kymo_sql_scan_next_point, KYMO_KIND_MARKER};
const KymoSqlTable kymo_sql_counters = {"counters", KYMO_STREAM_POINTS,       counter_columns,
                                        KEY,        kymo_sql_scan_next_point, KYMO_KIND_COUNTER};
