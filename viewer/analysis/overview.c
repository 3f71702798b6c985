#include "viewer/analysis/overview.h"

#include "schema/layers.h"
#include "schema/runs.h"

#define DEEPEST_COUNTED 63
#define MOST_DECODED_BLOCKS 300000

/* The lanes of some threads that tell how busy those were. */
typedef struct {
    guint32 first_thread, last_thread;
    KymoStream stream;
    guint32 first_lane, last_lane;
} Source;

static void add_blocks(KymoOverview *overview, const KymoRun *run, double left, double right)
{
    double share = (double)run->busy_ns / (double)MAX(run->end_ns - run->start_ns, 1);
    for (int bin = (int)CLAMP(left, 0, KYMO_OVERVIEW_BINS); bin < MIN(right, KYMO_OVERVIEW_BINS);
         bin++)
        overview->activity[bin] += share * (MIN(right, bin + 1) - MAX(left, bin));
}

static void add_points(KymoOverview *overview, const KymoRun *run, double left, double right)
{
    if (right < 0 || left > KYMO_OVERVIEW_BINS)
        return;
    int first = (int)CLAMP(left, 0, KYMO_OVERVIEW_BINS - 1);
    int last = (int)CLAMP(right, first, KYMO_OVERVIEW_BINS - 1);
    for (int bin = first; bin <= last; bin++)
        overview->activity[bin] += (double)run->count / (last - first + 1);
}

static gboolean add_source(KymoOverview *overview, KymoTrace *trace, const Source *source,
                           gint64 from_ns, gint64 to_ns, GError **error)
{
    KymoAllowance allowance = {.blocks = MOST_DECODED_BLOCKS, .worst_pixels = G_MAXINT};
    const double bin_ns = (double)MAX(to_ns - from_ns, 1) / KYMO_OVERVIEW_BINS;
    for (guint32 id = source->first_thread; id <= source->last_thread; id++) {
        KymoRunQuery query = {.thread = id,
                              .stream = source->stream,
                              .from_ns = from_ns,
                              .to_ns = to_ns,
                              .pixel_ns = (to_ns - from_ns) / KYMO_OVERVIEW_BINS + 1,
                              .first_lane = source->first_lane,
                              .last_lane = source->last_lane};
        g_autoptr(KymoRuns) runs = kymo_trace_sketch_runs(trace, &query, &allowance, error);
        if (runs == NULL)
            return FALSE;
        for (gsize i = 0; i < runs->n_runs; i++) {
            const KymoRun *run = &runs->runs[i];
            (source->stream == KYMO_STREAM_BLOCKS ? add_blocks : add_points)(
                overview, run, ((double)run->start_ns - (double)from_ns) / bin_ns,
                ((double)run->end_ns - (double)from_ns) / bin_ns);
        }
    }
    return TRUE;
}

static gboolean is_empty(const KymoOverview *overview)
{
    for (int bin = 0; bin < KYMO_OVERVIEW_BINS; bin++)
        if (overview->activity[bin] > 0)
            return FALSE;
    return TRUE;
}

static Source source_of_layer(const KymoTraceInfo *info, KymoLayer layer, guint32 first_depth,
                              guint32 last_depth)
{
    return (Source){kymo_layer_first(info, layer), kymo_layer_last(info, layer), KYMO_STREAM_BLOCKS,
                    first_depth, last_depth};
}

gboolean kymo_overview_read(KymoOverview *overview, KymoTrace *trace, gint64 from_ns, gint64 to_ns,
                            GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    const Source sources[] = {
        source_of_layer(info, KYMO_LAYER_BLOCKS, 0, DEEPEST_COUNTED),
        source_of_layer(info, KYMO_LAYER_SWITCHES, 1, 1), /* turns on a CPU */
        source_of_layer(info, KYMO_LAYER_SAMPLES, 0, 0),
        {info->n_threads + 1, info->n_threads + info->n_lanes, KYMO_STREAM_BLOCKS, 0, 0},
        {1, info->n_threads, KYMO_STREAM_POINTS, 0, info->n_descriptors},
    };
    *overview = (KymoOverview){0};
    for (gsize i = 0; i < G_N_ELEMENTS(sources) && is_empty(overview); i++)
        if (!add_source(overview, trace, &sources[i], from_ns, to_ns, error))
            return FALSE;
    return TRUE;
}
