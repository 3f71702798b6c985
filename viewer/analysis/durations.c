#include "viewer/analysis/durations.h"

#include <math.h>

#include "schema/store.h"
#include "viewer/analysis/names.h"

/* Each doubling is split into 128 cells. */
enum { CELL_BITS = 7, N_CELLS = (60 - CELL_BITS + 1) << CELL_BITS };
enum { WANTED_BARS = 72, PAGES_WORTH_A_HELPER = 64 };
#define NARROWEST_BAR 1.01

typedef struct {
    gint64 count, min_ns, max_ns;
} Cell;

static guint cell_of(gint64 dur_ns)
{
    guint shift = g_bit_storage((guint64)dur_ns | 1 << CELL_BITS) - 1 - CELL_BITS;
    return (shift << CELL_BITS) + (guint)(dur_ns >> shift);
}

static gint64 cell_start_ns(guint cell)
{
    guint shift = MAX(cell >> CELL_BITS, 1) - 1;
    return (gint64)(cell - (shift << CELL_BITS)) << shift;
}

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

static void keep_block(Scan *scan, const KymoPage *page, guint32 index)
{
    const KymoPageBlock *block = &page->blocks.blocks[index];
    guint32 first_new = page->blocks.first_new;
    KymoFoundBlock found = {scan->thread->id,
                            page->blocks.descriptors[block->code],
                            index < first_new ? page->inherited[index - 1].ordinal
                                              : page->node.first_ordinal + (index - first_new),
                            block->start_ns,
                            block->end_ns - block->start_ns,
                            (block->flags & KYMO_BLOCK_UNFINISHED) != 0};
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

/* A block belongs to the page where it ends, as stored totals know its length only there; or else
 * to the last page that is read. */
static void scan_page(Scan *scan, const KymoPage *page, gboolean is_last)
{
    const KymoDurationQuery query = *scan->query;
    const KymoBlockPage *blocks = &page->blocks;
    guint32 later = is_last ? 0 : KYMO_BLOCK_OPEN;
    for (guint32 i = 1; i < blocks->n_blocks && blocks->blocks[i].start_ns < query.to_ns; i++) {
        const KymoPageBlock *block = &blocks->blocks[i];
        if (!query.wanted[blocks->descriptors[block->code]] || (block->flags & later) ||
            (block->end_ns <= query.from_ns && block->start_ns < query.from_ns))
            continue;
        gint64 dur_ns = CLAMP(block->end_ns - block->start_ns, 0, 2 * KYMO_MAX_TIME_NS);
        if (scan->cells != NULL) {
            add_to_cell(&scan->cells[cell_of(dur_ns)], (Cell){1, dur_ns, dur_ns});
            scan->sum_ns += (double)dur_ns;
            scan->n_unfinished += block->flags & KYMO_BLOCK_UNFINISHED;
        }
        if (dur_ns >= scan->bar.low_ns && dur_ns < scan->bar.high_ns)
            keep_block(scan, page, i);
    }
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
    if (scan->part == 0 && scan->query->progress != NULL &&
        !scan->query->progress((double)done / (double)scan->all_pages,
                               scan->query->progress_data)) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_CANCELLED, "%s: cancelled",
                    kymo_trace_get_info(scan->trace)->path);
        return FALSE;
    }
    return !g_atomic_int_get(scan->stopped);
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
    gboolean is_last = node->end_ns >= scan->query->to_ns ||
                       kymo_place_end_page(place) >= scan->thread->end_page[KYMO_STREAM_BLOCKS];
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

static gint64 count_pages(const KymoThread *thread)
{
    return thread->end_page[KYMO_STREAM_BLOCKS] - thread->first_page[KYMO_STREAM_BLOCKS];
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
        scan->pages_before += count_pages(scan->thread);
    }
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
        scan.all_pages += count_pages(&info->threads[id]);
    return scan;
}

static void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->found, g_array_unref);
    g_clear_error(&scan->error);
    g_free(scan->cells);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* NULL unless the path still leads to the same, finished trace. */
static KymoTrace *open_twin(const KymoTraceInfo *info)
{
    g_autoptr(KymoTrace) twin = info->finished ? kymo_trace_open(info->path, NULL) : NULL;
    const KymoTraceInfo *other = twin ? kymo_trace_get_info(twin) : NULL;
    gboolean is_same =
        other != NULL && kymo_trace_infos_agree(info, other) && other->n_blocks == info->n_blocks;
    return is_same ? g_steal_pointer(&twin) : NULL;
}

static void scan_with_helper(Scan *scan, KymoTrace *twin)
{
    g_auto(Scan) helper = scan_new(twin, scan->query, scan->bar, scan->limit, scan->stopped);
    helper.cells = g_new0(Cell, N_CELLS);
    helper.part = 1;
    helper.n_parts = scan->n_parts = 2;
    GThread *thread = g_thread_new("durations", scan_threads, &helper);
    scan_threads(scan);
    g_thread_join(thread);
    for (guint i = 0; i < N_CELLS; i++)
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
    guint last = cell_of(durations->max_ns);
    double ratio =
        pow((double)(durations->max_ns + 1) / (double)MAX(durations->min_ns, 1), 1.0 / WANTED_BARS);
    ratio = MAX(ratio, NARROWEST_BAR);
    for (guint cell = cell_of(durations->min_ns); cell <= last;) {
        KymoBar bar = {.low_ns = cell_start_ns(cell)};
        do
            bar.count += cells[cell++].count;
        while (cell < N_CELLS - 1 && (double)cell_start_ns(cell) < (double)bar.low_ns * ratio);
        bar.high_ns = cell_start_ns(cell);
        g_array_append_val(durations->bars, bar);
    }
}

static KymoDurations *summarise(Scan *scan)
{
    static const int percents[KYMO_N_PERCENTILES] = {50, 90, 99};
    Cell all = {0};
    for (guint i = 0; i < N_CELLS; i++)
        if (scan->cells[i].count > 0)
            add_to_cell(&all, scan->cells[i]);
    keep_slowest(scan->found);
    KymoDurations *durations = g_new(KymoDurations, 1);
    *durations = (KymoDurations){all.count,
                                 scan->n_unfinished,
                                 all.min_ns,
                                 all.max_ns,
                                 .bars = g_array_new(FALSE, FALSE, sizeof(KymoBar)),
                                 .slowest = g_steal_pointer(&scan->found)};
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
    scan.cells = g_new0(Cell, N_CELLS);
    g_autoptr(KymoTrace) twin =
        scan.all_pages >= PAGES_WORTH_A_HELPER ? open_twin(kymo_trace_get_info(trace)) : NULL;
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
