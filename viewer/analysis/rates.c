#include "viewer/analysis/rates.h"

#include "schema/store.h"

/* Points are counted from runs, and one at the range's edge by the share of it that is inside. */
enum { POINT_RUNS = 256 };

static gboolean count_blocks(KymoTrace *trace, gint64 from_ns, gint64 to_ns, int sign,
                             double *counts, GError **error)
{
    KymoTotalsQuery query = {.from_ns = from_ns, .to_ns = to_ns};
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &query, error);
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++)
        counts[totals->rows[i].descriptor] += sign * (double)totals->rows[i].count;
    return totals != NULL;
}

static gboolean count_points(KymoTrace *trace, guint32 thread, gint64 from_ns, gint64 pixel_ns,
                             double *counts, GError **error)
{
    KymoRunQuery query = {thread, KYMO_STREAM_POINTS, from_ns, G_MAXINT64, pixel_ns,
                          0,      G_MAXUINT32};
    g_autoptr(KymoRuns) runs = kymo_trace_query_runs(trace, &query, error);
    for (gsize i = 0; runs != NULL && i < runs->n_runs; i++) {
        const KymoRun *run = &runs->runs[i];
        if (run->start_ns >= from_ns)
            counts[run->lane] += (double)run->count;
        else if (run->end_ns >= from_ns)
            counts[run->lane] += (double)run->count * (double)(run->end_ns - from_ns) /
                                 (double)(run->end_ns - run->start_ns);
    }
    return runs != NULL;
}

GArray *kymo_rates_read(KymoTrace *trace, gint64 span_ns, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(kymo_trace_get_store(trace));
    g_autoptr(GArray) rates =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), info->n_descriptors + 1);
    double *counts = &g_array_index(rates, double, 0);
    gboolean is_all = span_ns >= info->end_ns - info->start_ns;
    span_ns = MAX(MIN(span_ns, info->end_ns - info->start_ns), 1);
    gint64 from_ns = is_all ? G_MININT64 : info->end_ns - span_ns;

    /* Totals also count the blocks that had begun before. */
    if (!count_blocks(trace, from_ns, G_MAXINT64, 1, counts, error) ||
        (!is_all && !count_blocks(trace, from_ns, from_ns + 1, -1, counts, error)))
        return NULL;
    gint64 pixel_ns = is_all ? span_ns : span_ns / POINT_RUNS + 1;
    for (guint32 id = 1; id <= info->n_threads; id++)
        if (info->threads[id].n_points > 0 && info->threads[id].end_ns >= from_ns &&
            !count_points(trace, id, from_ns, pixel_ns, counts, error))
            return NULL;
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        counts[id] *= 1e9 / (double)span_ns;
    return g_steal_pointer(&rates);
}
