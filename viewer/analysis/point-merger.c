#include "viewer/analysis/point-merger.h"

#include <math.h>
#include <stdlib.h>

#include "schema/node.h"
#include "viewer/analysis/tracks.h"

void kymo_point_merger_clear(KymoPointMerger *merger)
{
    kymo_index_map_clear(&merger->cells);
}

static gint64 cell_of(const KymoPointMerger *merger, const KymoRun *run)
{
    return run->end_ns < merger->window.from_ns ? G_MININT64 + 1 : run->end_ns & -merger->cell_ns;
}

/* NULL if the run, which is about to be appended, is the first of its descriptor in its cell. */
static KymoRun *find_neighbour(KymoPointMerger *merger, const KymoRun *run)
{
    gint64 cell = cell_of(merger, run);
    guint32 number = cell >> __builtin_ctzll(merger->cell_ns);
    guint64 key = (guint64)run->lane << 33 | (guint64)(cell < -KYMO_MAX_TIME_NS) << 32 | number;
    guint32 index = kymo_index_map_add(&merger->cells, key, merger->runs->len);
    KymoRun *found =
        index < merger->runs->len ? &g_array_index(merger->runs, KymoRun, index) : NULL;
    /* A key holds only the low bits of the cell's number. */
    return found != NULL && cell_of(merger, found) == cell ? found : NULL;
}

void kymo_point_merger_add(KymoPointMerger *merger, const KymoRun *run)
{
    KymoRun *into = merger->cell_ns > 0 ? find_neighbour(merger, run) : NULL;
    if (into == NULL) {
        KymoRun copy = *run;
        copy.descriptor = run->lane;
        copy.text = run->text ? g_string_chunk_insert(merger->texts, run->text) : NULL;
        g_array_append_val(merger->runs, copy);
    } else if (run->end_ns < merger->window.from_ns) {
        if (run->end_ns >= into->end_ns)
            *into = *run;
        into->text = NULL;
    } else {
        into->start_ns = MIN(into->start_ns, run->start_ns);
        into->last = run->end_ns >= into->end_ns ? run->last : into->last;
        into->end_ns = MAX(into->end_ns, run->end_ns);
        into->min = fmin(into->min, run->min);
        into->max = fmax(into->max, run->max);
        into->text = NULL;
        if (__builtin_add_overflow(into->count, run->count, &into->count))
            into->count = G_MAXINT64;
    }
}

gboolean kymo_point_merger_add_thread(KymoPointMerger *merger, KymoTrace *trace,
                                      const KymoSeries *series, guint n_series,
                                      KymoAllowance *allowance, GError **error)
{
    KymoRunQuery query = merger->window;
    query.stream = KYMO_STREAM_POINTS;
    query.thread = series->thread;
    query.first_lane = series->descriptor;
    query.last_lane = series[n_series - 1].descriptor;
    g_autoptr(KymoRuns) runs = kymo_trace_sketch_runs(trace, &query, allowance, error);
    for (gsize i = 0; runs != NULL && i < runs->n_runs; i++)
        if (bsearch(&(KymoSeries){runs->runs[i].lane, query.thread}, series, n_series,
                    sizeof *series, kymo_series_compare))
            kymo_point_merger_add(merger, &runs->runs[i]);
    return runs != NULL;
}
