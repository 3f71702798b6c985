/* Starts a scan, and takes it from thread to thread. */
#include "schema/layers.h"
#include "schema/sql/scan-private.h"

void kymo_sql_scan_clear(KymoSqlScan *scan)
{
    kymo_sql_scan_reset(scan);
    g_clear_pointer(&scan->spare_blocks, kymo_block_cursor_free);
    sqlite3_finalize(scan->reader.row);
}

void kymo_sql_scan_reset(KymoSqlScan *scan)
{
    kymo_sql_scan_put_blocks_aside(scan);
    g_clear_pointer(&scan->points, kymo_point_cursor_free);
    scan->ahead = (KymoStretch){0};
    scan->is_in_args = FALSE;
    scan->next_lane = 0;
    scan->n_below = 0;
    scan->layer = KYMO_LAYER_BLOCKS;
    kymo_sql_filter_reset(&scan->filter);
}

/* A join mostly stays in one thread. */
static guint32 find_thread(const KymoSqlScan *scan, gint64 block_id)
{
    const KymoThread *last = scan->thread;
    if (last != NULL && last->id <= scan->catalog->info->n_threads &&
        block_id >= last->first_block_id && block_id - last->first_block_id < last->next_ordinal)
        return last->id;
    return kymo_sql_catalog_find_thread(scan->catalog, block_id);
}

void kymo_sql_scan_start(KymoSqlScan *scan)
{
    const KymoSqlRange *ranges = scan->filter.ranges;
    const KymoSqlRange *ids = kymo_sql_range_is_bounded(&ranges[KYMO_SQL_PARENT_ID])
                                  ? &ranges[KYMO_SQL_PARENT_ID]
                                  : &ranges[KYMO_SQL_BLOCK_ID];
    gint64 first = MAX(ranges[KYMO_SQL_THREAD_ID].low, 1);
    gint64 last = MIN(ranges[KYMO_SQL_THREAD_ID].high, scan->catalog->info->n_threads);
    if (kymo_sql_range_is_bounded(ids)) {
        guint32 of_low = find_thread(scan, ids->low);
        guint32 of_high =
            ids->high == ids->low ? of_low : kymo_sql_catalog_find_thread(scan->catalog, ids->high);
        first = MAX(first, of_low);
        last = MIN(last, of_high);
    }
    scan->sifts_blocks = scan->filter.name_number != 0 || scan->filter.wants_label ||
                         kymo_sql_range_is_bounded(&ranges[KYMO_SQL_DESCRIPTOR]) ||
                         kymo_sql_range_is_bounded(&ranges[KYMO_SQL_PARENT_ID]);
    gboolean has_threads = first <= last && !scan->filter.admits_nothing;
    scan->next_thread = has_threads ? first : 1;
    scan->last_thread = has_threads ? last : 0;
}

void kymo_sql_scan_enter_layer(KymoSqlScan *scan, KymoLayer layer)
{
    if (scan->layer == layer)
        return;
    scan->layer = layer;
    scan->next_thread = kymo_layer_first(scan->catalog->info, layer);
    scan->last_thread =
        scan->filter.admits_nothing ? 0 : kymo_layer_last(scan->catalog->info, layer);
}

static gboolean admits_thread(const KymoSqlFilter *filter, const KymoThread *thread)
{
    return kymo_sql_filter_admits(filter, KYMO_SQL_TID, thread->tid) &&
           kymo_sql_filter_admits(filter, KYMO_SQL_PID, thread->pid) &&
           kymo_sql_filter_admits(filter, KYMO_SQL_PROCESS, thread->process) &&
           (filter->thread_name == NULL || g_str_equal(filter->thread_name, thread->name));
}

gboolean kymo_sql_scan_next_thread(KymoSqlScan *scan)
{
    while (scan->next_thread <= scan->last_thread) {
        scan->thread = &scan->catalog->info
                            ->threads[scan->descends ? scan->last_thread-- : scan->next_thread++];
        if (admits_thread(&scan->filter, scan->thread))
            return TRUE;
    }
    return FALSE;
}
