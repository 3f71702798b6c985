#include "schema/sql/table.h"

static gboolean fail(GError *error, sqlite3_context *result)
{
    sqlite3_result_error(result, error->message, -1);
    g_error_free(error);
    return FALSE;
}

static gboolean complete_page(const KymoSqlScan *scan, KymoPageParts parts, sqlite3_context *result)
{
    GError *error = NULL;
    return !(scan->ahead.page->lacks & parts) ||
           kymo_store_complete_page(kymo_sql_scan_get_store(scan), scan->ahead.page, parts,
                                    &error) ||
           fail(error, result);
}

G_GNUC_NO_INLINE static gboolean complete_block(const KymoSqlScan *scan, sqlite3_context *result)
{
    GError *error = NULL;
    return kymo_store_complete_block(kymo_sql_scan_get_store(scan), scan->ahead.page, scan->index,
                                     &error) ||
           fail(error, result);
}

static inline gboolean find_end(const KymoSqlScan *scan, sqlite3_context *result)
{
    return G_LIKELY(!(kymo_sql_scan_get_block(scan)->flags & KYMO_BLOCK_OPEN)) ||
           complete_block(scan, result);
}

static void get_parent_id(const KymoSqlScan *scan, sqlite3_context *result)
{
    const KymoPage *page = scan->ahead.page;
    guint32 parent = kymo_sql_scan_get_block(scan)->parent;
    if (parent != 0 &&
        (parent >= page->blocks.first_new || complete_page(scan, KYMO_PAGE_INHERITED, result)))
        sqlite3_result_int64(result,
                             scan->thread->first_block_id + kymo_page_ordinal(page, parent));
}

static void get_text(const KymoSqlScan *scan, sqlite3_context *result)
{
    const KymoBlockPage *blocks = &scan->ahead.page->blocks;
    if (complete_page(scan, KYMO_PAGE_LABELS, result) && blocks->labels != NULL)
        sqlite3_result_text(result, blocks->labels[scan->index], -1, SQLITE_TRANSIENT);
}

static void get_dur(const KymoSqlScan *scan, sqlite3_context *result)
{
    const KymoPageBlock *block = kymo_sql_scan_get_block(scan);
    if (find_end(scan, result))
        sqlite3_result_int64(result, block->end_ns - block->start_ns);
}

static void get_self_dur(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (find_end(scan, result))
        sqlite3_result_int64(result, kymo_page_self_time(scan->ahead.page, scan->index));
}

static void get_depth(const KymoSqlScan *scan, sqlite3_context *result)
{
    sqlite3_result_int64(result, kymo_sql_scan_get_block(scan)->depth);
}

static void get_unfinished(const KymoSqlScan *scan, sqlite3_context *result)
{
    if (find_end(scan, result))
        sqlite3_result_int(result,
                           (kymo_sql_scan_get_block(scan)->flags & KYMO_BLOCK_UNFINISHED) != 0);
}

const KymoSqlColumn kymo_sql_dur = {"dur INTEGER", KYMO_SQL_NO_ROLE, get_dur};

static const KymoSqlColumn *const columns[] = {
    &(const KymoSqlColumn){"id INTEGER", KYMO_SQL_BLOCK_ID, kymo_sql_get_block_id},
    &(const KymoSqlColumn){"parent_id INTEGER", KYMO_SQL_PARENT_ID, get_parent_id},
    &kymo_sql_pid,
    &kymo_sql_tid,
    &kymo_sql_thread,
    &kymo_sql_name,
    &(const KymoSqlColumn){"text TEXT", KYMO_SQL_LABEL, get_text},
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
