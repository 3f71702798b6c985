#include "schema/sql/scan.h"

#include "schema/layers.h"

/* A join starts a scan for each row, mostly in the page of the one before. */
static void put_blocks_aside(KymoSqlScan *scan)
{
    if (scan->blocks == NULL)
        return;
    g_clear_pointer(&scan->spare_blocks, kymo_block_cursor_free);
    scan->spare_blocks = g_steal_pointer(&scan->blocks);
}

void kymo_sql_scan_clear(KymoSqlScan *scan)
{
    kymo_sql_scan_reset(scan);
    g_clear_pointer(&scan->spare_blocks, kymo_block_cursor_free);
    sqlite3_finalize(scan->reader.row);
}

void kymo_sql_scan_reset(KymoSqlScan *scan)
{
    put_blocks_aside(scan);
    g_clear_pointer(&scan->points, kymo_point_cursor_free);
    scan->ahead = (KymoStretch){0};
    scan->is_in_args = FALSE;
    scan->next_lane = 0;
    scan->layer = KYMO_LAYER_BLOCKS;
    kymo_sql_filter_reset(&scan->filter);
}

static gboolean is_bounded(const KymoSqlRange *range)
{
    return range->low != G_MININT64 || range->high != G_MAXINT64;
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
    const KymoSqlRange *ids = is_bounded(&ranges[KYMO_SQL_PARENT_ID]) ? &ranges[KYMO_SQL_PARENT_ID]
                                                                      : &ranges[KYMO_SQL_BLOCK_ID];
    gint64 first = MAX(ranges[KYMO_SQL_THREAD_ID].low, 1);
    gint64 last = MIN(ranges[KYMO_SQL_THREAD_ID].high, scan->catalog->info->n_threads);
    if (is_bounded(ids)) {
        guint32 of_low = find_thread(scan, ids->low);
        guint32 of_high =
            ids->high == ids->low ? of_low : kymo_sql_catalog_find_thread(scan->catalog, ids->high);
        first = MAX(first, of_low);
        last = MIN(last, of_high);
    }
    scan->sifts_blocks = scan->filter.name_number != 0 || scan->filter.wants_label ||
                         is_bounded(&ranges[KYMO_SQL_DESCRIPTOR]) ||
                         is_bounded(&ranges[KYMO_SQL_PARENT_ID]);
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

static gboolean admits_descriptor(const KymoSqlScan *scan, guint32 descriptor)
{
    guint32 name_number = scan->filter.name_number;
    return (name_number == 0 || scan->catalog->name_numbers[descriptor] == name_number) &&
           kymo_sql_filter_admits(&scan->filter, KYMO_SQL_DESCRIPTOR, descriptor);
}

static gboolean next_thread(KymoSqlScan *scan)
{
    while (scan->next_thread <= scan->last_thread) {
        scan->thread = &scan->catalog->info->threads[scan->next_thread++];
        if (admits_thread(&scan->filter, scan->thread))
            return TRUE;
    }
    return FALSE;
}

/* From -1, for an id below the thread's, to one past its last ordinal. */
static gint64 ordinal_of(const KymoThread *thread, gint64 id)
{
    if (id < thread->first_block_id)
        return -1;
    return MIN(id - thread->first_block_id, thread->next_ordinal);
}

/* NULL if the thread has nothing to give. */
static KymoBlockCursor *open_blocks(KymoSqlScan *scan)
{
    const KymoThread *thread = scan->thread;
    const KymoSqlRange *ids = &scan->filter.ranges[KYMO_SQL_BLOCK_ID];
    const KymoSqlRange *parents = &scan->filter.ranges[KYMO_SQL_PARENT_ID];
    const KymoSqlRange *times = &scan->filter.ranges[KYMO_SQL_TS];
    gint64 first = MAX(ordinal_of(thread, ids->low), ordinal_of(thread, parents->low) + 1);
    gint64 last = MIN(ordinal_of(thread, ids->high), thread->next_ordinal - 1);
    if (first > last)
        return NULL;
    gboolean few_ids = is_bounded(parents) || (ids->low != G_MININT64 && ids->high != G_MAXINT64);
    if (is_bounded(times) && !few_ids)
        return kymo_block_cursor_new(scan->catalog->trace, thread->id, times->low, times->high);
    if (scan->spare_blocks == NULL)
        return kymo_block_cursor_new_for_ordinals(scan->catalog->trace, thread->id, first, last);
    kymo_block_cursor_move(scan->spare_blocks, thread->id, first, last);
    return g_steal_pointer(&scan->spare_blocks);
}

/* FALSE at the end, or with *error set. */
static gboolean next_stretch(KymoSqlScan *scan, GError **error)
{
    while (scan->blocks == NULL ||
           !kymo_block_cursor_next_stretch(scan->blocks, &scan->reader, &scan->ahead, error)) {
        put_blocks_aside(scan);
        if (*error != NULL || !next_thread(scan))
            return FALSE;
        scan->blocks = open_blocks(scan);
    }
    return TRUE;
}

/* A block's descendants follow it without a break, and their parents are not before it. */
static gboolean is_past_children(const KymoSqlScan *scan, const KymoPageBlock *block)
{
    return scan->thread->first_block_id + kymo_page_ordinal(scan->ahead.page, block->parent) <
           scan->filter.ranges[KYMO_SQL_PARENT_ID].low;
}

/* Passes over the blocks ahead that the filter turns down. */
static gboolean sift(KymoSqlScan *scan, GError **error)
{
    const KymoSqlFilter *filter = &scan->filter;
    KymoPage *page = scan->ahead.page;
    gboolean by_parent = is_bounded(&filter->ranges[KYMO_SQL_PARENT_ID]);
    KymoPageParts parts =
        (by_parent ? KYMO_PAGE_INHERITED : 0) | (filter->wants_label ? KYMO_PAGE_LABELS : 0);
    if (page->lacks & parts &&
        !kymo_store_complete_page(kymo_sql_scan_get_store(scan), page, parts, error))
        return FALSE;
    const KymoBlockPage *blocks = &page->blocks;
    guint32 index = scan->ahead.first, end = scan->ahead.end;
    if (filter->wants_label && blocks->labels == NULL && !by_parent)
        index = end;
    for (; index < end; index++) {
        if (by_parent && is_past_children(scan, &blocks->blocks[index])) {
            put_blocks_aside(scan);
            index = end;
            break;
        }
        if (admits_descriptor(scan, blocks->descriptors[blocks->blocks[index].code]) &&
            (!filter->wants_label || (blocks->labels != NULL &&
                                      kymo_sql_filter_admits_label(filter, blocks->labels[index]))))
            break;
    }
    scan->ahead.first = index;
    return TRUE;
}

static inline gboolean take_block(KymoSqlScan *scan)
{
    scan->index = scan->ahead.first++;
    const KymoPageBlock *block = kymo_sql_scan_get_block(scan);
    scan->descriptor = scan->ahead.page->blocks.descriptors[block->code];
    scan->time_ns = block->start_ns;
    return TRUE;
}

/* Not inlined, so that the usual row saves no registers. */
G_GNUC_NO_INLINE static gboolean find_block(KymoSqlScan *scan, GError **error)
{
    do {
        if ((scan->ahead.first == scan->ahead.end && !next_stretch(scan, error)) ||
            (scan->sifts_blocks && !sift(scan, error)))
            return FALSE;
    } while (scan->ahead.first == scan->ahead.end);
    return take_block(scan);
}

gboolean kymo_sql_scan_next_block(KymoSqlScan *scan, GError **error)
{
    if (G_LIKELY(scan->ahead.first < scan->ahead.end && !scan->sifts_blocks))
        return take_block(scan);
    return find_block(scan, error);
}

gboolean kymo_sql_scan_next_block_with_args(KymoSqlScan *scan, GError **error)
{
    KymoStretch *ahead = &scan->ahead;
    for (;;) {
        while (ahead->first == ahead->end)
            if (!next_stretch(scan, error))
                return FALSE;
        if (!kymo_block_cursor_seek_args(scan->blocks, ahead, error))
            return FALSE;
        if (ahead->first < ahead->end && take_block(scan) &&
            admits_descriptor(scan, scan->descriptor))
            return TRUE;
    }
}

static gboolean admits_point(const KymoSqlScan *scan, guint32 descriptor)
{
    return scan->catalog->info->descriptors[descriptor].kind == scan->kind &&
           admits_descriptor(scan, descriptor);
}

/* NULL if the thread has nothing to give. */
static KymoPointCursor *open_points(const KymoSqlScan *scan)
{
    const KymoSqlRange *times = &scan->filter.ranges[KYMO_SQL_TS];
    gboolean has_some = scan->layer != KYMO_LAYER_BLOCKS;
    const GArray *series =
        has_some ? NULL : g_ptr_array_index(scan->catalog->series, scan->thread->id);
    for (guint i = 0; !has_some && i < series->len; i++)
        has_some = admits_point(scan, g_array_index(series, guint32, i));
    return has_some ? kymo_point_cursor_new(scan->catalog->trace, scan->thread->id, times->low,
                                            times->high)
                    : NULL;
}

gboolean kymo_sql_scan_next_point(KymoSqlScan *scan, GError **error)
{
    for (;;) {
        const KymoPoint *point = scan->points ? kymo_point_cursor_next(scan->points, error) : NULL;
        if (G_UNLIKELY(point == NULL)) {
            g_clear_pointer(&scan->points, kymo_point_cursor_free);
            if (*error != NULL || !next_thread(scan))
                return FALSE;
            scan->points = open_points(scan);
            scan->seq = -1;
            continue;
        }
        /* Every point is counted, so that seq does not depend on the filter. */
        scan->seq = point->time_ns == scan->time_ns ? scan->seq + 1 : 0;
        scan->time_ns = point->time_ns;
        if (admits_point(scan, point->descriptor)) {
            scan->point = point;
            scan->descriptor = point->descriptor;
            return TRUE;
        }
    }
}

/* NULL if the lane has nothing to give. */
static KymoBlockCursor *open_lane(KymoSqlScan *scan, const KymoLaneInfo *lane)
{
    const KymoTraceInfo *info = scan->catalog->info;
    const KymoSqlRange *times = &scan->filter.ranges[KYMO_SQL_TS];
    guint32 name_number = scan->filter.name_number;
    scan->thread = &info->threads[lane->thread];
    if (info->descriptors[lane->descriptor].kind != scan->kind ||
        (name_number != 0 && scan->catalog->name_numbers[lane->descriptor] != name_number))
        return NULL;
    if (lane->reach_ns == 0 || !is_bounded(times))
        return open_blocks(scan);
    return kymo_block_cursor_new(scan->catalog->trace, lane->thread, times->low,
                                 MIN(times->high, G_MAXINT64 / 2) + lane->reach_ns);
}

gboolean kymo_sql_scan_next_interval(KymoSqlScan *scan, GError **error)
{
    const KymoTraceInfo *info = scan->catalog->info;
    if (scan->next_lane == 0 && !kymo_trace_check_paired(info, error))
        return FALSE;
    for (;;) {
        scan->block = scan->blocks ? kymo_block_cursor_next(scan->blocks, error) : NULL;
        if (scan->block != NULL)
            break;
        g_clear_pointer(&scan->blocks, kymo_block_cursor_free);
        if (*error != NULL || scan->next_lane == info->n_lanes || scan->filter.admits_nothing)
            return FALSE;
        scan->blocks = open_lane(scan, &info->lanes[scan->next_lane++]);
    }
    if (!kymo_interval_read(&scan->interval, info, scan->block, scan->blocks, error))
        return FALSE;
    scan->thread = &info->threads[scan->interval.begin_thread];
    scan->descriptor = scan->block->descriptor;
    scan->time_ns = scan->interval.start_ns;
    return TRUE;
}
