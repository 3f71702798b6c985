/* The tables frames, spans, span_args and flows. */
#include "schema/sql/table.h"

static gboolean next_span_arg(KymoSqlScan *scan, GError **error)
{
    return kymo_sql_next_arg(scan, kymo_sql_scan_next_interval, error);
}

static void get_row_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    const KymoThread *lane = &scan->catalog->info->threads[scan->block->thread];
    sqlite3_result_int64(result, lane->first_block_id + scan->block->ordinal);
}

static void get_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, (gint64)scan->interval.id);
}

static void get_dur(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->interval.end_ns - scan->interval.start_ns);
}

static void get_label(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, scan->block->text, -1, SQLITE_TRANSIENT);
}

static void get_unfinished(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int(result, scan->interval.end_thread == 0);
}

/* Or NULL. */
static const KymoThread *end_thread_of(const KymoSqlScan *scan)
{
    guint32 thread = scan->interval.end_thread;
    return thread != 0 ? &scan->catalog->info->threads[thread] : NULL;
}

static void get_end_pid(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (end_thread_of(scan) != NULL)
        sqlite3_result_int(result, end_thread_of(scan)->pid);
}

static void get_end_tid(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (end_thread_of(scan) != NULL)
        sqlite3_result_int(result, end_thread_of(scan)->tid);
}

static void get_end_thread(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (end_thread_of(scan) != NULL)
        sqlite3_result_text(result, end_thread_of(scan)->name, -1, SQLITE_STATIC);
}

static const KymoSqlColumn span_id = {"span_id INTEGER", KYMO_SQL_BLOCK_ID, get_row_id};
static const KymoSqlColumn serial = {"serial INTEGER HIDDEN", KYMO_SQL_BLOCK_ID, get_row_id};
static const KymoSqlColumn id = {"id INTEGER", KYMO_SQL_NO_ROLE, get_id};
static const KymoSqlColumn number = {"number INTEGER", KYMO_SQL_NO_ROLE, get_id};
static const KymoSqlColumn dur = {"dur INTEGER", KYMO_SQL_NO_ROLE, get_dur};
static const KymoSqlColumn text = {"text TEXT", KYMO_SQL_NO_ROLE, get_label};
static const KymoSqlColumn unfinished = {"unfinished INTEGER", KYMO_SQL_NO_ROLE, get_unfinished};
static const KymoSqlColumn end_pid = {"end_pid INTEGER", KYMO_SQL_NO_ROLE, get_end_pid};
static const KymoSqlColumn end_tid = {"end_tid INTEGER", KYMO_SQL_NO_ROLE, get_end_tid};
static const KymoSqlColumn end_thread = {"end_thread TEXT", KYMO_SQL_NO_ROLE, get_end_thread};

#define ENDS &kymo_sql_tid, &kymo_sql_thread, &end_pid, &end_tid, &end_thread, &kymo_sql_descriptor

static const KymoSqlColumn *const frame_columns[] = {
    &kymo_sql_pid, &kymo_sql_name,       &number, &kymo_sql_ts,
    &dur,          &kymo_sql_descriptor, &serial, NULL};
static const KymoSqlColumn *const span_columns[] = {
    &kymo_sql_pid, &kymo_sql_name, &id,  &kymo_sql_ts, &dur,
    &text,         &unfinished,    ENDS, &span_id,     NULL};
static const KymoSqlColumn *const span_arg_columns[] = {
    &span_id, &kymo_sql_name, &id, &kymo_sql_arg_key, &kymo_sql_arg_value, &kymo_sql_seq, NULL};
static const KymoSqlColumn *const flow_columns[] = {&kymo_sql_pid, &id,  &kymo_sql_ts, &dur,
                                                    &unfinished,   ENDS, &serial,      NULL};

const KymoSqlTable kymo_sql_frames = {"frames", KYMO_STREAM_POINTS,          frame_columns,
                                      "serial", kymo_sql_scan_next_interval, KYMO_KIND_FRAME};
const KymoSqlTable kymo_sql_spans = {"spans",   KYMO_STREAM_POINTS,          span_columns,
                                     "span_id", kymo_sql_scan_next_interval, KYMO_KIND_SPAN};
const KymoSqlTable kymo_sql_span_args = {"span_args",    KYMO_STREAM_POINTS, span_arg_columns,
                                         "span_id, seq", next_span_arg,      KYMO_KIND_SPAN};
const KymoSqlTable kymo_sql_flows = {"flows",  KYMO_STREAM_POINTS,          flow_columns,
                                     "serial", kymo_sql_scan_next_interval, KYMO_KIND_FLOW_OUT};
