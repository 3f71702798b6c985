#include "schema/sql/table.h"

void kymo_sql_give_value(const KymoValue *value, sqlite3_context *result)
{
    switch (value->type) {
    case KYMO_VALUE_INT:
        sqlite3_result_int64(result, value->integer);
        break;
    case KYMO_VALUE_REAL:
        sqlite3_result_double(result, value->real);
        break;
    case KYMO_VALUE_TEXT:
        sqlite3_result_text(result, value->text, -1, SQLITE_TRANSIENT);
        break;
    case KYMO_VALUE_NONE:
        break;
    }
}

void kymo_sql_get_block_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->thread->first_block_id +
                                     kymo_page_ordinal(scan->ahead.page, scan->index));
}

static void get_descriptor(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->descriptor);
}

void kymo_sql_get_name(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, kymo_sql_scan_get_descriptor(scan)->name, -1, SQLITE_STATIC);
}

static void get_pid(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int(result, scan->thread->pid);
}

static void get_process(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->thread->process);
}

static void get_seq(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->seq);
}

static void get_thread(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, scan->thread->name, -1, SQLITE_STATIC);
}

static void get_thread_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->thread->id);
}

static void get_tid(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int(result, scan->thread->tid);
}

static void get_ts(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->time_ns);
}

const KymoSqlColumn kymo_sql_descriptor = {"descriptor INTEGER", KYMO_SQL_DESCRIPTOR,
                                           get_descriptor};
const KymoSqlColumn kymo_sql_name = {"name TEXT", KYMO_SQL_NAME, kymo_sql_get_name};
const KymoSqlColumn kymo_sql_pid = {"pid INTEGER", KYMO_SQL_PID, get_pid};

const KymoSqlColumn kymo_sql_process = {"process INTEGER", KYMO_SQL_PROCESS, get_process};
const KymoSqlColumn kymo_sql_seq = {"seq INTEGER HIDDEN", KYMO_SQL_NO_ROLE, get_seq};
const KymoSqlColumn kymo_sql_thread = {"thread TEXT", KYMO_SQL_THREAD_NAME, get_thread};
const KymoSqlColumn kymo_sql_thread_id = {"thread_id INTEGER", KYMO_SQL_THREAD_ID, get_thread_id};
const KymoSqlColumn kymo_sql_tid = {"tid INTEGER", KYMO_SQL_TID, get_tid};
const KymoSqlColumn kymo_sql_ts = {"ts INTEGER", KYMO_SQL_TS, get_ts};
