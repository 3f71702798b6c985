#include "viewer/analysis/durations.h"

#include <math.h>

#include "viewer/analysis/duration-scan.h"

enum { WANTED_BARS = 72, PAGES_WORTH_A_HELPER = 64 };
#define NARROWEST_BAR 1.01

typedef struct {
    gint64 count, min_ns, max_ns;
} Cell;

/* One core's share of a scan. With cells it counts every block; without, it lists a bar's. */
typedef struct {
    KymoTrace *trace;
    const KymoDurationQuery *query;
    guint part, n_parts;
    gint *stopped; /* shared by the parts */
    const KymoThread *thread;
    gint64 pages_before, all_pages;
    KymoBar bar; /* blocks outside it are not kept */
    guint limit;
    GArray *found;
    Cell *cells;
    double sum_ns;
    gint64 n_unfinished;
    GError *error;
} Scan;

static int compare_slowest_first(gconstpointer a, gconstpointer b)
{
    const KymoFoundBlock *left = a, *right = b;
    if (left->dur_ns != right->dur_ns)
        return left->dur_ns > right->dur_ns ? -1 : 1;
    return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

static void keep_slowest(GArray *found)
{
    g_array_sort(found, compare_slowest_first);
    g_array_set_size(found, MIN(found->len, KYMO_SLOWEST_KEPT));
}

static void keep_block(Scan *scan, KymoFoundBlock found)
{
    g_array_append_val(scan->found, found);
    if (scan->found->len < scan->limit)
        return;
    if (scan->cells != NULL) {
        keep_slowest(scan->found);
        scan->bar.low_ns =
            g_array_index(scan->found, KymoFoundBlock, KYMO_SLOWEST_KEPT - 1).dur_ns + 1;
    } else {
        scan->bar.high_ns = 0;
        g_atomic_int_set(scan->stopped, TRUE);
    }
}

static void add_to_cell(Cell *cell, Cell more)
{
    cell->min_ns = cell->count == 0 ? more.min_ns : MIN(cell->min_ns, more.min_ns);
    cell->max_ns = MAX(cell->max_ns, more.max_ns);
    cell->count += more.count;
}

/* Returns whether the block is one to keep. */
static gboolean count_block(Scan *scan, gint64 dur_ns, gboolean is_unfinished)
{
    if (scan->cells != NULL) {
        add_to_cell(&scan->cells[kymo_cell_of(dur_ns)], (Cell){1, dur_ns, dur_ns});
        scan->sum_ns += (double)dur_ns;
        scan->n_unfinished += is_unfinished;
    }
    return dur_ns >= scan->bar.low_ns && dur_ns < scan->bar.high_ns;
}

static void scan_page(Scan *scan, const KymoPage *page, gboolean is_last)
{
    const KymoDurationQuery query = *scan->query;
    const KymoBlockPage *blocks = &page->blocks;
    guint32 later = is_last ? 0 : KYMO_BLOCK_OPEN;
    for (guint32 i = 1; i < blocks->n_blocks && blocks->blocks[i].start_ns < query.to_ns; i++) {
        const KymoPageBlock *block = &blocks->blocks[i];
        guint32 descriptor = blocks->descriptors[block->code];
        if (!query.wanted[descriptor] || (block->flags & later) ||
            kymo_lies_before(block->start_ns, block->end_ns, query.from_ns))
            continue;
        gint64 dur_ns = kymo_length_of(block->start_ns, block->end_ns);
        gboolean is_unfinished = (block->flags & KYMO_BLOCK_UNFINISHED) != 0;
        if (count_block(scan, dur_ns, is_unfinished))
            keep_block(scan,
                       (KymoFoundBlock){scan->thread->id, descriptor, kymo_page_ordinal(page, i),
                                        block->start_ns, dur_ns, is_unfinished});
    }
}

static gboolean scan_span(const KymoBlock *span, gpointer data)
{
    Scan *scan = data;
    gint64 dur_ns = kymo_length_of(span->start_ns, span->end_ns);
    if (scan->query->wanted[span->descriptor] && count_block(scan, dur_ns, span->unfinished))
        keep_block(scan, (KymoFoundBlock){span->thread, span->descriptor, span->ordinal,
                                          span->start_ns, dur_ns, span->unfinished});
    return !g_atomic_int_get(scan->stopped);
}

static gboolean wants_spans(const KymoTraceInfo *info, const KymoDurationQuery *query)
{
    for (guint32 id = 1; id <= info->n_descriptors && query->thread == 0; id++)
        if (query->wanted[id] && info->descriptors[id].kind == KYMO_KIND_SPAN)
            return TRUE;
    return FALSE;
}

static gboolean may_hold_any(const Scan *scan, const KymoNode *node, GError **error)
{
    g_autoptr(KymoTotals) totals =
        kymo_store_dup_totals(kymo_trace_get_store(scan->trace), node->place, error);
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++) {
        const KymoTotal *row = &totals->rows[i];
        if (scan->query->wanted[row->descriptor] &&
            (scan->cells != NULL ||
             (row->max_ns >= scan->bar.low_ns && row->min_ns < scan->bar.high_ns)))
            return TRUE;
    }
    return totals == NULL;
}

static gboolean may_go_on(const Scan *scan, const KymoNode *node, GError **error)
{
    gint64 done = scan->pages_before + kymo_place_first_page(node->place) -
                  scan->thread->first_page[KYMO_STREAM_BLOCKS];
    return kymo_report_progress(scan->part == 0 ? scan->query->progress : NULL,
                                scan->query->progress_data, (double)done / (double)scan->all_pages,
                                kymo_trace_get_info(scan->trace)->path, error) &&
           !g_atomic_int_get(scan->stopped);
}

static KymoVisit scan_node(const KymoNode *node, gpointer data, GError **error)
{
    Scan *scan = data;
    KymoPlace place = node->place;
    gint64 turn =
        place.thread + (kymo_place_first_page(place) >> KYMO_FIRST_TOTALS_LEVEL * KYMO_FANOUT_BITS);
    if (node->start_ns >= scan->query->to_ns || !may_go_on(scan, node, error))
        return KYMO_STOP;
    if (node->end_ns < scan->query->from_ns ||
        (place.level <= KYMO_FIRST_TOTALS_LEVEL && turn % scan->n_parts != scan->part))
        return KYMO_GO_ON;
    gboolean is_last = kymo_node_is_last(node, scan->thread, scan->query->to_ns);
    if (place.level > 0) {
        gboolean is_summed = place.level >= KYMO_FIRST_TOTALS_LEVEL &&
                             node->end_ns < scan->query->to_ns &&
                             (!is_last || node->open_after == KYMO_NO_BLOCK);
        return !is_summed || may_hold_any(scan, node, error) ? KYMO_DESCEND : KYMO_GO_ON;
    }
    g_autoptr(KymoPage) page =
        kymo_store_ref_page(kymo_trace_get_store(scan->trace), place, FALSE, error);
    if (page != NULL)
        scan_page(scan, page, is_last);
    return KYMO_GO_ON;
}

static guint32 last_thread(const Scan *scan)
{
    return scan->query->thread ? scan->query->thread : kymo_trace_get_info(scan->trace)->n_threads;
}

static gpointer scan_threads(gpointer data)
{
    Scan *scan = data;
    const KymoTraceInfo *info = kymo_trace_get_info(scan->trace);
    for (guint32 id = MAX(scan->query->thread, 1);
         id <= last_thread(scan) && !g_atomic_int_get(scan->stopped); id++) {
        scan->thread = &info->threads[id];
        if (!kymo_store_walk(kymo_trace_get_store(scan->trace), id, KYMO_STREAM_BLOCKS, scan_node,
                             scan, &scan->error))
            g_atomic_int_set(scan->stopped, TRUE);
        scan->pages_before += kymo_thread_count_pages(scan->thread);
    }
    const KymoDurationQuery *query = scan->query;
    KymoLaneScan spans = {KYMO_KIND_SPAN,       query->from_ns, query->to_ns, query->progress,
                          query->progress_data, scan_span,      scan};
    if (scan->part == 0 && !g_atomic_int_get(scan->stopped) && wants_spans(info, query))
        kymo_lanes_scan(scan->trace, &spans, &scan->error);
    return NULL;
}

static Scan scan_new(KymoTrace *trace, const KymoDurationQuery *query, KymoBar bar, guint limit,
                     gint *stopped)
{
    Scan scan = {.trace = trace, .query = query, .n_parts = 1, .bar = bar, .limit = limit};
    scan.stopped = stopped;
    scan.found = g_array_new(FALSE, FALSE, sizeof(KymoFoundBlock));
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 id = MAX(query->thread, 1); id <= last_thread(&scan); id++)
        scan.all_pages += kymo_thread_count_pages(&info->threads[id]);
    return scan;
}

static void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->found, g_array_unref);
    g_clear_error(&scan->error);
    g_free(scan->cells);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

static void scan_with_helper(Scan *scan, KymoTrace *twin)
{
    g_auto(Scan) helper = scan_new(twin, scan->query, scan->bar, scan->limit, scan->stopped);
    helper.cells = g_new0(Cell, KYMO_N_CELLS);
    helper.part = 1;
    helper.n_parts = scan->n_parts = 2;
    GThread *thread = g_thread_new("durations", scan_threads, &helper);
    scan_threads(scan);
    g_thread_join(thread);
    for (guint i = 0; i < KYMO_N_CELLS; i++)
        if (helper.cells[i].count > 0)
            add_to_cell(&scan->cells[i], helper.cells[i]);
    g_array_append_vals(scan->found, helper.found->data, helper.found->len);
    scan->sum_ns += helper.sum_ns;
    scan->n_unfinished += helper.n_unfinished;
    if (scan->error == NULL)
        scan->error = g_steal_pointer(&helper.error);
}

static KymoEstimate find_percentile(const Cell *cell, gint64 count, int percent)
{
    gint64 rank = (count * percent + 99) / 100;
    for (; rank > cell->count; cell++)
        rank -= cell->count;
    if (rank == 1 || rank == cell->count)
        return (KymoEstimate){(double)(rank == 1 ? cell->min_ns : cell->max_ns), 0};
    double error_ns = (double)(cell->max_ns - cell->min_ns) / 2;
    return (KymoEstimate){(double)cell->min_ns + error_ns, error_ns};
}

static void make_bars(KymoDurations *durations, const Cell *cells)
{
    guint last = kymo_cell_of(durations->max_ns);
    double ratio =
        pow((double)(durations->max_ns + 1) / (double)MAX(durations->min_ns, 1), 1.0 / WANTED_BARS);
    ratio = MAX(ratio, NARROWEST_BAR);
    for (guint cell = kymo_cell_of(durations->min_ns); cell <= last;) {
        KymoBar bar = {.low_ns = kymo_cell_start_ns(cell)};
        do
            bar.count += cells[cell++].count;
        while (cell < KYMO_N_CELLS - 1 &&
               (double)kymo_cell_start_ns(cell) < (double)bar.low_ns * ratio);
        bar.high_ns = kymo_cell_start_ns(cell);
        g_array_append_val(durations->bars, bar);
    }
}

static KymoDurations *summarise(Scan *scan)
{
    static const int percents[KYMO_N_PERCENTILES] = {50, 90, 99};
    Cell all = {0};
    for (guint i = 0; i < KYMO_N_CELLS; i++)
        if (scan->cells[i].count > 0)
            add_to_cell(&all, scan->cells[i]);
    keep_slowest(scan->found);
    KymoDurations *durations = g_new(KymoDurations, 1);
    *durations =
        (KymoDurations){all.count,
                        scan->n_unfinished,
                        all.min_ns,
                        all.max_ns,
                        .bars = g_array_new(FALSE, FALSE, sizeof(KymoBar)),
                        .slowest = g_steal_pointer(&scan->found),
                        .are_spans = wants_spans(kymo_trace_get_info(scan->trace), scan->query)};
    if (all.count == 0)
        return durations;
    durations->mean_ns = scan->sum_ns / (double)all.count;
    for (int i = 0; i < KYMO_N_PERCENTILES; i++)
        durations->percentiles[i] = find_percentile(scan->cells, all.count, percents[i]);
    make_bars(durations, scan->cells);
    return durations;
}

KymoDurations *kymo_durations_query(KymoTrace *trace, const KymoDurationQuery *query,
                                    GError **error)
{
    gint stopped = FALSE;
    g_auto(Scan) scan =
        scan_new(trace, query, (KymoBar){.high_ns = G_MAXINT64}, 2 * KYMO_SLOWEST_KEPT, &stopped);
    scan.cells = g_new0(Cell, KYMO_N_CELLS);
    g_autoptr(KymoTrace) twin =
        scan.all_pages >= PAGES_WORTH_A_HELPER && kymo_trace_get_info(trace)->finished
            ? kymo_trace_open_twin(trace, NULL)
            : NULL;
    if (twin != NULL)
        scan_with_helper(&scan, twin);
    else
        scan_threads(&scan);
    if (scan.error == NULL)
        return summarise(&scan);
    g_propagate_error(error, g_steal_pointer(&scan.error));
    return NULL;
}

void kymo_durations_free(KymoDurations *durations)
{
    g_array_unref(durations->bars);
    g_array_unref(durations->slowest);
    g_free(durations);
}

GArray *kymo_durations_list(KymoTrace *trace, const KymoDurationQuery *query, KymoBar bar,
                            guint limit, GError **error)
{
    gint stopped = bar.count == 0;
    g_auto(Scan) scan = scan_new(trace, query, bar, MIN(limit, bar.count), &stopped);
    scan_threads(&scan);
    if (scan.error == NULL)
        return g_steal_pointer(&scan.found);
    g_propagate_error(error, g_steal_pointer(&scan.error));
    return NULL;
}
