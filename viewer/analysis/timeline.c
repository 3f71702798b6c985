#include "viewer/analysis/timeline.h"

#include "schema/store.h"
#include "viewer/analysis/facts.h"
#include "viewer/analysis/lane-tracks.h"
#include "viewer/analysis/links.h"
#include "viewer/analysis/point-pools.h"
#include "viewer/analysis/tracks.h"

#define ROUGHEST_PIXELS 12
#define LEAST_CROWD 16
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

KymoTimeline *kymo_timeline_new_after(KymoTrace *trace, const KymoChanges *changes,
                                      const KymoTimeline *earlier, GError **error)
{
    KymoLosses *losses = kymo_losses_read(trace, earlier ? earlier->losses : NULL, error);
    if (losses == NULL)
        return NULL;
    KymoTimeline timeline = {.info = kymo_trace_get_info(trace),
                             .losses = losses,
                             .changes = changes,
                             .pools = kymo_point_pools_new()};
    kymo_tracks_list(&timeline);
    timeline.has_only_results = timeline.n_tracks == 0 && kymo_facts_count_benchmarks(trace) > 0;
    return g_memdup2(&timeline, sizeof timeline);
}

KymoTimeline *kymo_timeline_new(KymoTrace *trace, GError **error)
{
    return kymo_timeline_new_after(trace, NULL, NULL, error);
}

void kymo_timeline_free(KymoTimeline *timeline)
{
    for (guint i = 0; i < timeline->n_tracks; i++)
        kymo_lane_track_clear(&timeline->tracks[i]);
    g_free(timeline->track_of);
    g_free(timeline->tracks);
    g_free(timeline->series);
    kymo_losses_free(timeline->losses);
    kymo_point_pools_free(timeline->pools);
    g_free(timeline);
}

guint32 kymo_track_find_shown_descriptor(const KymoTrack *track, const guint8 *hidden)
{
    for (guint i = 0; i < track->n_series; i++) {
        guint32 descriptor = track->series[i].descriptor;
        if (hidden == NULL || !hidden[descriptor])
            return descriptor;
    }
    return 0;
}

void kymo_slice_query_free(KymoSliceQuery *query)
{
    g_array_unref(query->windows);
    g_free(query);
}

static int compare_ends(gconstpointer a, gconstpointer b)
{
    return ORDER(((const KymoRun *)a)->end_ns, ((const KymoRun *)b)->end_ns);
}

static gboolean is_of_a_crowd(const KymoTrack *track)
{
    const KymoSeries *own = track->series, *end = own + track->n_series;
    guint n_threads = 0;
    for (; own < end && n_threads < LEAST_CROWD; own += kymo_series_count_own(own, end))
        n_threads++;
    return n_threads == LEAST_CROWD;
}

static gboolean query_points(const KymoTimeline *timeline, KymoTrace *trace, const KymoTrack *track,
                             KymoRunQuery query, KymoAllowance *allowance, GArray *points,
                             GStringChunk *texts, GError **error)
{
    gboolean is_crowd = is_of_a_crowd(track);
    g_auto(KymoPointMerger) merger = {
        query, is_crowd ? kymo_cell_within(query.pixel_ns) : 0, points, texts, {0}};
    if (is_crowd && !kymo_point_pools_pour(timeline->pools, trace, track, &merger, error))
        return FALSE;
    const KymoSeries *end = track->series + track->n_series;
    for (const KymoSeries *own = track->series; own < end; own += kymo_series_count_own(own, end))
        if (!(is_crowd && kymo_thread_is_pooled(kymo_trace_get_info(trace), own->thread)) &&
            !kymo_point_merger_add_thread(&merger, trace, own, kymo_series_count_own(own, end),
                                          allowance, error))
            return FALSE;
    g_array_sort(points, compare_ends);
    return TRUE;
}

static void collect_gaps(const KymoTimeline *timeline, const KymoThread *thread,
                         const KymoSliceQuery *query, GArray *gaps)
{
    const GArray *losses = timeline->losses->rows;
    for (guint i = 0; i < losses->len; i++) {
        const KymoLoss *loss = &g_array_index(losses, KymoLoss, i);
        if (loss->start_ns > query->to_ns)
            break;
        if ((loss->pid != 0 && loss->pid != thread->pid) ||
            (loss->tid != 0 && loss->tid != thread->tid) || loss->end_ns < query->from_ns)
            continue;
        KymoRun gap = {loss->start_ns, loss->end_ns, loss->count, .text = loss->reason};
        KymoRun *last = gaps->len > 0 ? &g_array_index(gaps, KymoRun, gaps->len - 1) : NULL;
        if (last != NULL && (double)gap.start_ns - (double)last->end_ns < (double)query->pixel_ns) {
            last->end_ns = MAX(last->end_ns, gap.end_ns);
            if (__builtin_add_overflow(last->count, gap.count, &last->count))
                last->count = G_MAXINT64;
        } else {
            g_array_append_val(gaps, gap);
        }
    }
}

static void track_slice_clear(gpointer data)
{
    KymoTrackSlice *part = data;
    g_clear_pointer(&part->blocks, kymo_runs_free);
    g_array_unref(part->points);
    g_array_unref(part->gaps);
}

static gboolean query_flows(const KymoTimeline *timeline, KymoTrace *trace,
                            const KymoSliceQuery *query, KymoSlice *slice, GError **error)
{
    g_autofree guint8 *wanted = g_new0(guint8, timeline->info->n_threads + 1);
    for (guint i = 0; i < query->windows->len; i++) {
        const KymoTrack *track =
            &timeline->tracks[g_array_index(query->windows, KymoTrackWindow, i).track];
        if (track->kind == KYMO_TRACK_THREAD && track->thread != NULL)
            wanted[track->thread->id] = TRUE;
    }
    slice->flows = kymo_flows_in_sight(trace, query->from_ns, query->to_ns, wanted,
                                       &slice->has_more_flows, error);
    return slice->flows != NULL;
}

KymoSlice *kymo_timeline_query(const KymoTimeline *timeline, KymoTrace *trace,
                               const KymoSliceQuery *query, GError **error)
{
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(kymo_trace_get_store(trace));
    g_autoptr(KymoSlice) slice = g_new0(KymoSlice, 1);
    slice->tracks = g_array_new(FALSE, TRUE, sizeof(KymoTrackSlice));
    g_array_set_clear_func(slice->tracks, track_slice_clear);
    slice->texts = g_string_chunk_new(1024);
    KymoAllowance allowance = {query->allowance > 0 ? query->allowance : G_MAXINT64,
                               ROUGHEST_PIXELS, FALSE};
    guint n_crowds = 0;
    for (guint i = 0; i < query->windows->len; i++)
        n_crowds += is_of_a_crowd(
            &timeline->tracks[g_array_index(query->windows, KymoTrackWindow, i).track]);
    kymo_point_pools_make_room(timeline->pools, n_crowds);

    for (guint i = 0; i < query->windows->len; i++) {
        const KymoTrackWindow *window = &g_array_index(query->windows, KymoTrackWindow, i);
        const KymoTrack *track = &timeline->tracks[window->track];
        KymoTrackSlice *part =
            &g_array_index(g_array_set_size(slice->tracks, i + 1), KymoTrackSlice, i);
        *part = (KymoTrackSlice){window->track, NULL, g_array_new(FALSE, FALSE, sizeof(KymoRun)),
                                 g_array_new(FALSE, FALSE, sizeof(KymoRun))};
        KymoRunQuery runs = {
            .from_ns = query->from_ns, .to_ns = query->to_ns, .pixel_ns = query->pixel_ns};
        if (!query_points(timeline, trace, track, runs, &allowance, part->points, slice->texts,
                          error))
            return NULL;
        if (track->thread == NULL)
            continue;
        if (track->lanes == NULL)
            collect_gaps(timeline, track->thread, query, part->gaps);
        if (window->n_depths == 0)
            continue;
        runs.thread = track->thread->id;
        runs.stream = KYMO_STREAM_BLOCKS;
        runs.first_lane = window->first_depth;
        runs.last_lane = window->first_depth + window->n_depths - 1;
        part->blocks = track->lanes ? kymo_lane_track_query(track, trace, runs, &allowance, error)
                                    : kymo_trace_sketch_runs(trace, &runs, &allowance, error);
        if (part->blocks == NULL)
            return NULL;
    }
    slice->is_rough = allowance.ran_out;
    if (timeline->info->n_flows > 0 && !query_flows(timeline, trace, query, slice, error))
        return NULL;
    return g_steal_pointer(&slice);
}

void kymo_slice_free(KymoSlice *slice)
{
    g_array_unref(slice->tracks);
    g_clear_pointer(&slice->flows, g_array_unref);
    g_string_chunk_free(slice->texts);
    g_free(slice);
}

const KymoTrackSlice *kymo_slice_find_track(const KymoSlice *slice, guint track)
{
    for (guint i = 0; i < slice->tracks->len; i++)
        if (g_array_index(slice->tracks, KymoTrackSlice, i).track == track)
            return &g_array_index(slice->tracks, KymoTrackSlice, i);
    return NULL;
}
