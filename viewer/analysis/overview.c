#include "viewer/analysis/overview.h"

#include "schema/runs.h"

#define DEEPEST_COUNTED 63
#define MOST_DECODED_BLOCKS 300000

static void add_run(KymoOverview *overview, const KymoRun *run, gint64 from_ns, double bin_ns)
{
    double left = ((double)run->start_ns - (double)from_ns) / bin_ns;
    double right = ((double)run->end_ns - (double)from_ns) / bin_ns;
    double share = (double)run->busy_ns / (double)MAX(run->end_ns - run->start_ns, 1);
    for (int bin = (int)CLAMP(left, 0, KYMO_OVERVIEW_BINS); bin < MIN(right, KYMO_OVERVIEW_BINS);
         bin++)
        overview->open_blocks[bin] += share * (MIN(right, bin + 1) - MAX(left, bin));
}

gboolean kymo_overview_read(KymoOverview *overview, KymoTrace *trace, gint64 from_ns, gint64 to_ns,
                            GError **error)
{
    KymoAllowance allowance = {.blocks = MOST_DECODED_BLOCKS, .worst_pixels = G_MAXINT};
    *overview = (KymoOverview){0};
    for (guint32 id = 1; id <= kymo_trace_get_info(trace)->n_threads; id++) {
        KymoRunQuery query = {.thread = id,
                              .stream = KYMO_STREAM_BLOCKS,
                              .from_ns = from_ns,
                              .to_ns = to_ns,
                              .pixel_ns = (to_ns - from_ns) / KYMO_OVERVIEW_BINS + 1,
                              .last_lane = DEEPEST_COUNTED};
        g_autoptr(KymoRuns) runs = kymo_trace_sketch_runs(trace, &query, &allowance, error);
        if (runs == NULL)
            return FALSE;
        for (gsize i = 0; i < runs->n_runs; i++)
            add_run(overview, &runs->runs[i], from_ns,
                    (double)(to_ns - from_ns) / KYMO_OVERVIEW_BINS);
    }
    return TRUE;
}
