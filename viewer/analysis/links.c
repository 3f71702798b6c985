#include "viewer/analysis/links.h"

#include "schema/runs.h"

/* What a picture may read in search of its arrows. */
enum { MOST_READ_FOR_ARROWS = 24000, READ_BETWEEN_REPORTS = 8192 };

typedef struct Scan Scan;
struct Scan {
    const KymoTraceInfo *info;
    gint64 from_ns, to_ns;
    gboolean (*wants)(const Scan *scan, const KymoInterval *flow);
    gconstpointer data;
    guint most_found;
    gint64 most_read, n_read;
    KymoProgress progress;
    gpointer progress_data;
    GArray *found;
    gboolean is_cut_short;
};

static gboolean is_within(const Scan *scan, gint64 time_ns)
{
    return time_ns >= scan->from_ns && time_ns <= scan->to_ns;
}

static void scan_pile(KymoTrace *trace, const KymoLaneInfo *pile, Scan *scan, GError **error)
{
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, pile->thread, scan->from_ns, scan->to_ns + pile->reach_ns);
    KymoInterval flow;
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, error)) != NULL &&
                                 kymo_interval_read(&flow, scan->info, block, cursor, error);) {
        gboolean is_wanted = flow.start_ns <= scan->to_ns && scan->wants(scan, &flow);
        scan->is_cut_short =
            ++scan->n_read > scan->most_read || (is_wanted && scan->found->len == scan->most_found);
        if (scan->is_cut_short)
            return;
        if (is_wanted)
            g_array_append_val(scan->found, flow);
        if (scan->n_read % READ_BETWEEN_REPORTS == 0 &&
            !kymo_report_progress(scan->progress, scan->progress_data,
                                  (double)scan->n_read / (double)scan->info->n_flows,
                                  scan->info->path, error))
            return;
    }
}

/* Row 0 holds the flows that never arrived, which lead nowhere. */
static gboolean scan_flows(KymoTrace *trace, Scan *scan, GError **error)
{
    const KymoTraceInfo *info = scan->info = kymo_trace_get_info(trace);
    GError *failure = NULL;
    for (guint32 i = 0; i < info->n_lanes && failure == NULL && !scan->is_cut_short; i++)
        if (kymo_lane_kind(info, &info->lanes[i]) == KYMO_KIND_FLOW_OUT && info->lanes[i].row > 0)
            scan_pile(trace, &info->lanes[i], scan, &failure);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

static gboolean touches_wanted_thread(const Scan *scan, const KymoInterval *flow)
{
    const guint8 *wanted = scan->data;
    return (wanted[flow->begin_thread] && is_within(scan, flow->start_ns)) ||
           (wanted[flow->end_thread] && is_within(scan, flow->end_ns));
}

GArray *kymo_flows_in_sight(KymoTrace *trace, gint64 from_ns, gint64 to_ns, const guint8 *wanted,
                            gboolean *is_crowded, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(KymoInterval));
    Scan scan = {NULL,
                 from_ns,
                 to_ns,
                 touches_wanted_thread,
                 wanted,
                 KYMO_MOST_ARROWS,
                 MOST_READ_FOR_ARROWS,
                 .found = found};
    if (!scan_flows(trace, &scan, error))
        return NULL;
    *is_crowded = scan.is_cut_short;
    if (scan.is_cut_short)
        g_array_set_size(found, 0);
    return g_steal_pointer(&found);
}

static gboolean is_in_process_of(const Scan *scan, guint32 thread, const KymoInterval *span)
{
    const KymoThread *threads = scan->info->threads;
    return threads[thread].process == threads[span->begin_thread].process ||
           threads[thread].process == threads[span->end_thread].process;
}

static gboolean belongs_to_span(const Scan *scan, const KymoInterval *flow)
{
    const KymoInterval *span = scan->data;
    return flow->id == span->id && (is_in_process_of(scan, flow->begin_thread, span) ||
                                    is_in_process_of(scan, flow->end_thread, span));
}

static gboolean add_block_at(KymoTrace *trace, guint32 thread, gint64 time_ns, GArray *blocks,
                             GError **error)
{
    if (thread == 0)
        return TRUE;
    KymoRunQuery query = {thread, KYMO_STREAM_BLOCKS, time_ns, time_ns, 1, 0, G_MAXUINT32};
    g_autoptr(KymoRuns) around = kymo_trace_query_runs(trace, &query, error);
    if (around == NULL || around->n_runs == 0)
        return around != NULL;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_at(trace, thread, around->runs[around->n_runs - 1].lane, time_ns, 0);
    GError *failure = NULL;
    const KymoBlock *block = kymo_block_cursor_next(cursor, &failure);
    for (guint i = 0; block != NULL && i < blocks->len; i++)
        if (g_array_index(blocks, KymoBlock, i).thread == thread &&
            g_array_index(blocks, KymoBlock, i).ordinal == block->ordinal)
            return TRUE;
    if (block != NULL) {
        KymoBlock kept = *block;
        kept.text = NULL;
        g_array_append_val(blocks, kept);
    }
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

/* An end that lies in own, which may be NULL, is left out. */
static gboolean add_ends(KymoTrace *trace, const KymoInterval *interval, const KymoBlock *own,
                         GArray *blocks, GError **error)
{
    const guint32 threads[] = {interval->begin_thread, interval->end_thread};
    const gint64 times[] = {interval->start_ns, interval->end_ns};
    for (int i = 0; i < 2; i++) {
        gboolean is_own = own != NULL && threads[i] == own->thread && times[i] >= own->start_ns &&
                          times[i] <= own->end_ns;
        if (!is_own && !add_block_at(trace, threads[i], times[i], blocks, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_span(KymoTrace *trace, const KymoBlock *subject, KymoInterval *span,
                          GError **error)
{
    g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new_for_ordinals(
        trace, subject->thread, subject->ordinal, subject->ordinal);
    GError *failure = NULL;
    const KymoBlock *block = kymo_block_cursor_next(cursor, &failure);
    if (block != NULL)
        kymo_interval_read(span, kymo_trace_get_info(trace), block, cursor, &failure);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    gint64 left = ((const KymoBlock *)a)->start_ns, right = ((const KymoBlock *)b)->start_ns;
    return (left > right) - (left < right);
}

KymoLinks *kymo_links_find(KymoTrace *trace, const KymoBlock *subject, KymoProgress progress,
                           gpointer progress_data, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    const KymoLaneInfo *lane = kymo_lane_of(info, subject->thread);
    g_autoptr(KymoLinks) links = g_new(KymoLinks, 1);
    *links = (KymoLinks){lane != NULL && kymo_lane_kind(info, lane) == KYMO_KIND_SPAN,
                         g_array_new(FALSE, FALSE, sizeof(KymoBlock)),
                         g_array_new(FALSE, FALSE, sizeof(KymoInterval)), FALSE};
    if (subject->thread > info->n_threads && !links->is_of_span)
        return g_steal_pointer(&links);

    g_autofree guint8 *wanted = g_new0(guint8, info->n_threads + 1);
    Scan scan = {info,     subject->start_ns,      subject->end_ns, touches_wanted_thread,
                 wanted,   KYMO_MOST_LINKED_FLOWS, G_MAXINT64,      0,
                 progress, progress_data,          links->flows,    FALSE};
    KymoInterval span = {0};
    if (links->is_of_span) {
        if (!read_span(trace, subject, &span, error) ||
            !add_ends(trace, &span, NULL, links->blocks, error))
            return NULL;
        scan.from_ns = span.start_ns;
        scan.wants = belongs_to_span;
        scan.data = &span;
    } else {
        wanted[subject->thread] = TRUE;
    }
    if (!scan_flows(trace, &scan, error))
        return NULL;
    for (guint i = 0; i < links->flows->len; i++)
        if (!add_ends(trace, &g_array_index(links->flows, KymoInterval, i), subject, links->blocks,
                      error))
            return NULL;
    links->is_partial = scan.is_cut_short;
    g_array_sort(links->blocks, compare_starts);
    return g_steal_pointer(&links);
}

void kymo_links_free(KymoLinks *links)
{
    g_array_unref(links->blocks);
    g_array_unref(links->flows);
    g_free(links);
}
