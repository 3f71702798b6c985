#include "schema/sql/table.h"

static void get_parent_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (scan->block->parent != KYMO_NO_BLOCK)
        sqlite3_result_int64(result, scan->thread->first_block_id + scan->block->parent);
}

static void get_text(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_text(result, scan->block->text, -1, SQLITE_TRANSIENT);
}

static void get_dur(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->block->end_ns - scan->block->start_ns);
}

static void get_self_dur(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->block->self_ns);
}

static void get_depth(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, scan->block->depth);
}

static void get_unfinished(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int(result, scan->block->unfinished != FALSE);
}

const KymoSqlColumn kymo_sql_dur = {"dur INTEGER", KYMO_SQL_NO_ROLE, get_dur};

static const KymoSqlColumn *const columns[] = {
    &(const KymoSqlColumn){"id INTEGER", KYMO_SQL_BLOCK_ID, kymo_sql_get_block_id},
    &(const KymoSqlColumn){"parent_id INTEGER", KYMO_SQL_PARENT_ID, get_parent_id},
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_thread,
    &kymo_sql_name,
    &(const KymoSqlColumn){"text TEXT", KYMO_SQL_NO_ROLE, get_text},
    &kymo_sql_ts,
    &kymo_sql_dur,
    &(const KymoSqlColumn){"self_dur INTEGER", KYMO_SQL_NO_ROLE, get_self_dur},
    &(const KymoSqlColumn){"depth INTEGER", KYMO_SQL_NO_ROLE, get_depth},
    &(const KymoSqlColumn){"unfinished INTEGER", KYMO_SQL_NO_ROLE, get_unfinished},
    &kymo_sql_descriptor,
    &kymo_sql_process,
    &kymo_sql_thread_id,
    NULL,
};

const KymoSqlTable kymo_sql_blocks = {"blocks", KYMO_STREAM_BLOCKS,       columns,
                                      "id",     kymo_sql_scan_next_block, KYMO_KIND_BLOCK};
