#include "viewer/analysis/point-pools.h"

#include <string.h>

#include "schema/node.h"

enum { MOST_SINGLE_POINTS = 1 << 16, CELLS_A_PIXEL = 8, KEPT_BYTES = 48 << 20 };

typedef struct {
    const KymoTrack *track;
    gint64 from_ns, to_ns;
    gint64 grain_ns; /* its widest run */
    KymoRuns *runs;
    gsize bytes;
} Pool;

struct KymoPointPools {
    GMutex mutex;
    GQueue by_use;
    gsize bytes;
};

static void pool_free(gpointer data)
{
    g_autofree Pool *pool = data;
    kymo_runs_free(pool->runs);
}

KymoPointPools *kymo_point_pools_new(void)
{
    KymoPointPools *pools = g_new0(KymoPointPools, 1);
    g_mutex_init(&pools->mutex);
    return pools;
}

void kymo_point_pools_free(KymoPointPools *pools)
{
    g_queue_clear_full(&pools->by_use, pool_free);
    g_mutex_clear(&pools->mutex);
    g_free(pools);
}

void kymo_point_pools_make_room(KymoPointPools *pools, guint n_tracks)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pools->mutex);
    while (pools->bytes > KEPT_BYTES && pools->by_use.length > n_tracks) {
        Pool *oldest = g_queue_pop_tail(&pools->by_use);
        pools->bytes -= oldest->bytes;
        pool_free(oldest);
    }
}

static int compare_runs(gconstpointer a, gconstpointer b)
{
    const KymoRun *left = a, *right = b;
    return left->lane != right->lane
               ? (left->lane > right->lane) - (left->lane < right->lane)
               : (left->end_ns > right->end_ns) - (left->end_ns < right->end_ns);
}

static gint64 count_points(const KymoTraceInfo *info, const KymoTrack *track)
{
    gint64 count = 0;
    const KymoSeries *end = track->series + track->n_series;
    for (const KymoSeries *own = track->series; own < end; own += kymo_series_count_own(own, end))
        count += kymo_thread_is_pooled(info, own->thread) ? info->threads[own->thread].n_points : 0;
    return count;
}

/* Without cells it is of single points, and is NULL without error if those are too many. */
static Pool *fill_pool(KymoTrace *trace, const KymoTrack *track, KymoRunQuery window,
                       gint64 margin_ns, gint64 cell_ns, GError **error)
{
    window.from_ns -= margin_ns;
    window.to_ns += margin_ns;
    window.pixel_ns = MAX(cell_ns, 1);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(KymoRun));
    g_autoptr(KymoRuns) runs = g_new0(KymoRuns, 1);
    runs->texts = g_string_chunk_new(1024);
    g_auto(KymoPointMerger) merger = {window, cell_ns, found, runs->texts, {0}};
    const KymoSeries *end = track->series + track->n_series;
    for (const KymoSeries *own = track->series; own < end; own += kymo_series_count_own(own, end)) {
        if (kymo_thread_is_pooled(kymo_trace_get_info(trace), own->thread) &&
            !kymo_point_merger_add_thread(&merger, trace, own, kymo_series_count_own(own, end),
                                          &(KymoAllowance){.blocks = G_MAXINT64}, error))
            return NULL;
        if (cell_ns == 0 && found->len > MOST_SINGLE_POINTS + track->n_series)
            return NULL;
    }
    g_array_sort(found, compare_runs);
    runs->runs = g_array_steal(found, &runs->n_runs);
    Pool pool = {track, window.from_ns, window.to_ns, 0, g_steal_pointer(&runs), sizeof pool};
    for (gsize i = 0; i < pool.runs->n_runs; i++) {
        const KymoRun *run = &pool.runs->runs[i];
        if (run->end_ns >= pool.from_ns)
            pool.grain_ns = MAX(pool.grain_ns, run->end_ns - run->start_ns);
        pool.bytes += sizeof *run + (run->text ? strlen(run->text) : 0);
    }
    return g_memdup2(&pool, sizeof pool);
}

/* Single points serve every closer view, so it takes those if they are likely to fit. */
static Pool *make_pool(KymoTrace *trace, const KymoTrack *track, KymoRunQuery window,
                       GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    gint64 n_points = count_points(info, track), span_ns = window.to_ns - window.from_ns;
    gint64 margin_ns = n_points <= MOST_SINGLE_POINTS
                           ? 2 * KYMO_MAX_TIME_NS
                           : (info->end_ns - info->start_ns) / (4 * n_points / MOST_SINGLE_POINTS);
    GError *failure = NULL;
    Pool *pool =
        margin_ns >= span_ns ? fill_pool(trace, track, window, margin_ns, 0, &failure) : NULL;
    if (failure != NULL)
        g_propagate_error(error, failure);
    else if (pool == NULL)
        pool = fill_pool(trace, track, window, span_ns,
                         kymo_cell_within(window.pixel_ns / CELLS_A_PIXEL), error);
    return pool;
}

static Pool *get_pool(KymoPointPools *pools, KymoTrace *trace, const KymoTrack *track,
                      KymoRunQuery window, GError **error)
{
    window.from_ns = CLAMP(window.from_ns, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS);
    window.to_ns = CLAMP(window.to_ns, window.from_ns, KYMO_MAX_TIME_NS);
    for (GList *link = pools->by_use.head; link != NULL; link = link->next) {
        Pool *pool = link->data;
        if (pool->track == track && pool->from_ns <= window.from_ns &&
            pool->to_ns >= window.to_ns && pool->grain_ns <= window.pixel_ns) {
            g_queue_unlink(&pools->by_use, link);
            g_queue_push_head_link(&pools->by_use, link);
            return pool;
        }
    }
    Pool *pool = make_pool(trace, track, window, error);
    if (pool == NULL)
        return NULL;
    g_queue_push_head(&pools->by_use, pool);
    pools->bytes += pool->bytes;
    return pool;
}

gboolean kymo_point_pools_pour(KymoPointPools *pools, KymoTrace *trace, const KymoTrack *track,
                               KymoPointMerger *merger, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pools->mutex);
    const KymoRunQuery *window = &merger->window;
    const Pool *pool = get_pool(pools, trace, track, *window, error);
    if (pool == NULL)
        return FALSE;
    const KymoRun *runs = pool->runs->runs;
    for (gsize first = 0, end; first < pool->runs->n_runs; first = end) {
        guint32 lane = runs[first].lane;
        gsize i = kymo_runs_count_before(pool->runs, first, lane, window->from_ns);
        end = kymo_runs_count_before(pool->runs, i, lane, G_MAXINT64);
        if (i > first && track->kind == KYMO_TRACK_COUNTER)
            kymo_point_merger_add(merger, &runs[i - 1]);
        for (; i < end && runs[i].end_ns - pool->grain_ns <= window->to_ns; i++)
            if (runs[i].start_ns <= window->to_ns)
                kymo_point_merger_add(merger, &runs[i]);
    }
    return TRUE;
}
