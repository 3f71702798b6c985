/* A scan through pages of blocks: those of threads, and of lanes. */
#include "schema/sql/scan-private.h"

/* From -1, for an id below the thread's, to one past its last ordinal. */
static gint64 ordinal_of(const KymoThread *thread, gint64 id)
{
    if (id < thread->first_block_id)
        return -1;
    return MIN(id - thread->first_block_id, thread->next_ordinal);
}

/* Those of the thread that the filter's ids leave. */
static KymoSqlRange find_ordinals(const KymoSqlScan *scan)
{
    const KymoThread *thread = scan->thread;
    const KymoSqlRange *ids = &scan->filter.ranges[KYMO_SQL_BLOCK_ID];
    gint64 parent = ordinal_of(thread, scan->filter.ranges[KYMO_SQL_PARENT_ID].low);
    return (KymoSqlRange){MAX(ordinal_of(thread, ids->low), parent + 1),
                          MIN(ordinal_of(thread, ids->high), thread->next_ordinal - 1)};
}

static KymoBlockCursor *open_ordinals(KymoSqlScan *scan, gint64 first, gint64 last)
{
    guint32 thread = scan->thread->id;
    kymo_sql_scan_put_blocks_aside(scan);
    if (scan->spare_blocks == NULL)
        return kymo_block_cursor_new_for_ordinals(scan->catalog->trace, thread, first, last);
    kymo_block_cursor_move(scan->spare_blocks, thread, first, last);
    return g_steal_pointer(&scan->spare_blocks);
}

/* NULL if the thread has nothing to give. */
static KymoBlockCursor *open_blocks(KymoSqlScan *scan)
{
    const KymoThread *thread = scan->thread;
    const KymoSqlRange *ids = &scan->filter.ranges[KYMO_SQL_BLOCK_ID];
    const KymoSqlRange *parents = &scan->filter.ranges[KYMO_SQL_PARENT_ID];
    const KymoSqlRange *times = &scan->filter.ranges[KYMO_SQL_TS];
    KymoSqlRange ordinals = find_ordinals(scan);
    if (ordinals.low > ordinals.high)
        return NULL;
    gboolean few_ids =
        kymo_sql_range_is_bounded(parents) || (ids->low != G_MININT64 && ids->high != G_MAXINT64);
    if (kymo_sql_range_is_bounded(times) && !few_ids)
        return kymo_block_cursor_new(scan->catalog->trace, thread->id, times->low, times->high);
    return open_ordinals(scan, ordinals.low, ordinals.high);
}

/* FALSE at the end, or with *error set. */
static gboolean next_stretch(KymoSqlScan *scan, GError **error)
{
    while (scan->blocks == NULL ||
           !kymo_block_cursor_next_stretch(scan->blocks, &scan->reader, &scan->ahead, error)) {
        kymo_sql_scan_put_blocks_aside(scan);
        if (*error != NULL || !kymo_sql_scan_next_thread(scan))
            return FALSE;
        scan->blocks = open_blocks(scan);
    }
    return TRUE;
}

/* From a block's descendant to the first block that is none. */
static guint32 skip_descendants(const KymoBlockPage *page, guint32 index, guint32 ancestor)
{
    const KymoPageBlock *blocks = page->blocks;
    if (blocks[ancestor].flags & KYMO_BLOCK_OPEN)
        return page->n_blocks;
    /* Mostly they are few. Those that begin just as it ends cannot be told by time. */
    enum { FEW = 16 };
    if (index + FEW < page->n_blocks && blocks[index + FEW].start_ns < blocks[ancestor].end_ns)
        index = kymo_block_page_find(page, blocks[ancestor].end_ns);
    while (index < page->n_blocks && blocks[index].depth > blocks[ancestor].depth)
        index++;
    return index;
}

/* The next child of the filter's parent from index on, or else the stretch's end. A block's
 * descendants follow it without a break, and their parents are not before it. */
static guint32 find_child(KymoSqlScan *scan, guint32 index)
{
    const KymoPage *page = scan->ahead.page;
    const KymoPageBlock *blocks = page->blocks.blocks;
    gint64 parent = ordinal_of(scan->thread, scan->filter.ranges[KYMO_SQL_PARENT_ID].low);
    while (index < scan->ahead.end) {
        guint32 child = index;
        while (kymo_page_ordinal(page, blocks[child].parent) > parent)
            child = blocks[child].parent;
        if (kymo_page_ordinal(page, blocks[child].parent) < parent) {
            kymo_sql_scan_put_blocks_aside(scan);
            break;
        }
        if (child == index)
            return index;
        index = skip_descendants(&page->blocks, index, child);
    }
    return scan->ahead.end;
}

/* Passes over the blocks ahead that the filter turns down. */
static gboolean sift(KymoSqlScan *scan, GError **error)
{
    const KymoSqlFilter *filter = &scan->filter;
    KymoPage *page = scan->ahead.page;
    gboolean by_parent = kymo_sql_range_is_bounded(&filter->ranges[KYMO_SQL_PARENT_ID]);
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
        if (by_parent && (index = find_child(scan, index)) == end)
            break;
        if (kymo_sql_scan_admits_descriptor(scan,
                                            blocks->descriptors[blocks->blocks[index].code]) &&
            (!filter->wants_label || (blocks->labels != NULL &&
                                      kymo_sql_filter_admits_label(filter, blocks->labels[index]))))
            break;
    }
    scan->ahead.first = index;
    return TRUE;
}

static inline gboolean take_block(KymoSqlScan *scan)
{
    return kymo_sql_scan_take_block(scan, scan->ahead.first++);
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
    return kymo_sql_scan_step(scan) || find_block(scan, error);
}

/* Sets ahead to the first stretch of those ordinals, which may be empty. */
static gboolean look_up(KymoSqlScan *scan, gint64 first, gint64 last, GError **error)
{
    scan->blocks = open_ordinals(scan, first, last);
    if (!kymo_block_cursor_next_stretch(scan->blocks, &scan->reader, &scan->ahead, error))
        scan->ahead = (KymoStretch){0};
    return *error == NULL;
}

/* Looks up the last block that is left, and takes its page back to the start. */
static gboolean previous_stretch(KymoSqlScan *scan, GError **error)
{
    while (scan->n_below <= 0) {
        if (!kymo_sql_scan_next_thread(scan))
            return FALSE;
        KymoSqlRange all = find_ordinals(scan);
        scan->n_below = all.high - all.low + 1;
    }
    gint64 first = find_ordinals(scan).low, last = first + scan->n_below - 1;
    KymoStretch *ahead = &scan->ahead;
    if (!look_up(scan, last, last, error))
        return FALSE;
    if (ahead->first == ahead->end || ahead->first < ahead->page->blocks.first_new) {
        /* A flight recording has dropped that page. The oldest inherits all that is left. */
        scan->n_below = 0;
        return look_up(scan, first, last, error);
    }
    ahead->first -= MIN(ahead->first - ahead->page->blocks.first_new, last - first);
    scan->n_below -= ahead->end - ahead->first;
    return TRUE;
}

gboolean kymo_sql_scan_previous_block(KymoSqlScan *scan, GError **error)
{
    do {
        while (scan->ahead.first == scan->ahead.end)
            if (!previous_stretch(scan, error))
                return FALSE;
        kymo_sql_scan_take_block(scan, --scan->ahead.end);
    } while (!kymo_sql_scan_admits_descriptor(scan, scan->descriptor));
    return TRUE;
}

gboolean kymo_sql_scan_jump(KymoSqlScan *scan, gint64 block_id)
{
    kymo_sql_scan_put_blocks_aside(scan);
    KymoPage *page = scan->spare_blocks ? kymo_block_cursor_get_page(scan->spare_blocks) : NULL;
    if (page == NULL)
        return FALSE;
    const KymoThread *thread = &scan->catalog->info->threads[page->node.place.thread];
    gint64 ordinal = ordinal_of(thread, block_id);
    if (ordinal == thread->next_ordinal || !kymo_page_has_start(page, thread->id, ordinal))
        return FALSE;
    guint32 index = page->blocks.first_new + (ordinal - page->node.first_ordinal);
    scan->thread = thread;
    scan->ahead = (KymoStretch){page, index, index + 1};
    scan->last_thread = 0;
    return take_block(scan);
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
            kymo_sql_scan_admits_descriptor(scan, scan->descriptor))
            return TRUE;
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
    if (lane->reach_ns == 0 || !kymo_sql_range_is_bounded(times))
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
