#include "viewer/analysis/duration-scan.h"

#include "viewer/analysis/names.h"

enum { INTERVALS_A_REPORT = 1 << 14 };

/* FALSE if the scan is to end, with error set unless the visitor ended it. */
static gboolean scan_lane(KymoTrace *trace, const KymoLaneScan *scan, guint32 index, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    const KymoLaneInfo *lane = &info->lanes[index];
    gint64 from_ns = scan->from_ns, to_ns = MIN(scan->to_ns, KYMO_MAX_TIME_NS), n_read = 0;
    if (lane->reach_ns == 0 && from_ns > info->threads[lane->thread].start_ns) {
        g_autoptr(KymoBlockCursor) at =
            kymo_block_cursor_new_at(trace, lane->thread, 0, from_ns, 0);
        const KymoBlock *covering = kymo_block_cursor_next(at, error);
        if (*error != NULL)
            return FALSE;
        from_ns = covering != NULL ? MIN(covering->start_ns, from_ns) : from_ns;
    }
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, lane->thread, from_ns, to_ns + lane->reach_ns);
    for (const KymoBlock *next; (next = kymo_block_cursor_next(cursor, error)) != NULL;) {
        KymoBlock block = *next;
        KymoInterval interval;
        if (n_read++ % INTERVALS_A_REPORT == 0 &&
            !kymo_report_progress(scan->progress, scan->progress_data,
                                  (double)index / info->n_lanes, info->path, error))
            return FALSE;
        if (!kymo_interval_read(&interval, info, &block, cursor, error))
            return FALSE;
        block.start_ns = interval.start_ns;
        block.unfinished = interval.end_thread == 0;
        if (block.start_ns < scan->to_ns &&
            !kymo_lies_before(block.start_ns, block.end_ns, scan->from_ns) &&
            !scan->visit(&block, scan->data))
            return FALSE;
    }
    return *error == NULL;
}

gboolean kymo_lanes_scan(KymoTrace *trace, const KymoLaneScan *scan, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    GError *failure = NULL;
    for (guint32 i = 0; i < info->n_lanes; i++)
        if (kymo_lane_kind(info, &info->lanes[i]) == scan->kind &&
            !scan_lane(trace, scan, i, &failure))
            break;
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

guint32 kymo_span_name_id(const KymoTraceInfo *info, guint32 descriptor)
{
    guint32 name_id = info->descriptors[descriptor].name_id, id = name_id;
    while (id < descriptor && (info->descriptors[id].kind != KYMO_KIND_SPAN ||
                               info->descriptors[id].name_id != name_id))
        id++;
    return id;
}

typedef struct {
    const KymoTraceInfo *info;
    const KymoTotalsQuery *query;
    GArray *rows;
    guint *row_numbers; /* by name_id, from 1 */
} SpanTotals;

static gboolean add_span(const KymoBlock *span, gpointer data)
{
    SpanTotals *totals = data;
    const KymoDescriptor *descriptor = &totals->info->descriptors[span->descriptor];
    if (totals->query->hidden != NULL && totals->query->hidden[span->descriptor])
        return TRUE;
    guint *number = &totals->row_numbers[descriptor->name_id];
    if (*number == 0) {
        KymoNameTotal row = {descriptor->name, kymo_span_name_id(totals->info, descriptor->id),
                             .min_ns = G_MAXINT64};
        g_array_append_val(totals->rows, row);
        *number = totals->rows->len;
    }
    KymoNameTotal *row = &g_array_index(totals->rows, KymoNameTotal, *number - 1);
    gint64 dur_ns = kymo_length_of(span->start_ns, span->end_ns);
    row->count++;
    row->total_ns = kymo_add_saturating(
        row->total_ns, kymo_length_within(span->start_ns, span->end_ns, totals->query));
    row->sum_ns = kymo_add_saturating(row->sum_ns, dur_ns);
    row->mean_ns = (double)row->sum_ns / (double)row->count;
    row->min_ns = MIN(row->min_ns, dur_ns);
    row->max_ns = MAX(row->max_ns, dur_ns);
    return TRUE;
}

gboolean kymo_spans_add_totals(KymoTrace *trace, const KymoTotalsQuery *query, GArray *rows,
                               GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autofree guint *row_numbers = g_new0(guint, (gsize)info->n_descriptors + 1);
    SpanTotals totals = {info, query, rows, row_numbers};
    KymoLaneScan scan = {KYMO_KIND_SPAN,       query->from_ns, query->to_ns, query->progress,
                         query->progress_data, add_span,       &totals};
    return kymo_lanes_scan(trace, &scan, error);
}
