#include "viewer/analysis/timeline.h"

#include <stdlib.h>

#include "viewer/analysis/facts.h"
#include "viewer/analysis/lane-tracks.h"
#include "viewer/analysis/layer-tracks.h"
#include "viewer/analysis/links.h"

#define ROUGHEST_PIXELS 12
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static KymoTrack track_new(KymoTrackKind kind, const char *name, const KymoProcess *process)
{
    return (KymoTrack){kind, name, process,
                       .series = g_array_new(FALSE, FALSE, sizeof(KymoSeries))};
}

static int compare_series(gconstpointer a, gconstpointer b)
{
    const KymoSeries *left = a, *right = b;
    return left->thread != right->thread ? ORDER(left->thread, right->thread)
                                         : ORDER(left->descriptor, right->descriptor);
}

/* The process with over three quarters of all threads' time, or NULL. It is what the user came to
 * see, so it goes above its helpers. */
static const KymoProcess *find_main_process(const KymoTraceInfo *info)
{
    g_autofree double *process_ns = g_new0(double, info->n_processes + 1);
    double all_ns = 0;
    for (guint32 id = 1; id <= info->n_threads; id++) {
        double span_ns = (double)info->threads[id].end_ns - (double)info->threads[id].start_ns;
        process_ns[info->threads[id].process] += span_ns;
        all_ns += span_ns;
    }
    for (guint32 id = 1; id <= info->n_processes; id++)
        if (process_ns[id] > 0.75 * all_ns)
            return &info->processes[id];
    return NULL;
}

static KymoTrackKind group_of(const KymoTrack *track)
{
    return track->thread != NULL && track->thread->layer != KYMO_LAYER_BLOCKS ? KYMO_TRACK_THREAD
                                                                              : track->kind;
}

static int compare_tracks(gconstpointer a, gconstpointer b, gpointer main_process)
{
    const KymoTrack *left = a, *right = b;
    if (left->process == NULL || right->process == NULL)
        return ORDER(left->kind, right->kind);
    if ((left->process == main_process) != (right->process == main_process))
        return left->process == main_process ? -1 : 1;
    if (left->process != right->process)
        return ORDER(left->process->id, right->process->id);
    if (group_of(left) != group_of(right))
        return ORDER(left->kind, right->kind);
    if (group_of(left) != KYMO_TRACK_THREAD)
        return g_strcmp0(left->name, right->name);
    /* Thread ids keep the order of creation from run to run; named tracks come last. */
    guint left_tid = (guint)left->thread->tid - 1, right_tid = (guint)right->thread->tid - 1;
    return left_tid != right_tid ? ORDER(left_tid, right_tid)
                                 : ORDER(left->thread->id, right->thread->id);
}

/* Before the sort, tracks[0] is the markers' and tracks[id] is that thread's. */
static void assign_series(const KymoTraceInfo *info, GArray *tracks)
{
    g_autoptr(GHashTable) counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint32 i = 0; i < info->n_series; i++) {
        KymoSeries series = info->series[i];
        const KymoDescriptor *descriptor = &info->descriptors[series.descriptor];
        if (kymo_kind_is_paired(descriptor->kind))
            continue;
        guint index = descriptor->kind == KYMO_KIND_MARKER ? 0 : series.thread;
        if (descriptor->kind == KYMO_KIND_COUNTER) {
            const KymoProcess *process = &info->processes[info->threads[series.thread].process];
            g_autofree char *key = g_strdup_printf("%u %s", process->id, descriptor->name);
            index = GPOINTER_TO_UINT(g_hash_table_lookup(counters, key));
            if (index == 0) {
                index = tracks->len;
                KymoTrack track = track_new(KYMO_TRACK_COUNTER, descriptor->name, process);
                g_array_append_val(tracks, track);
                g_hash_table_insert(counters, g_steal_pointer(&key), GUINT_TO_POINTER(index));
            }
        }
        g_array_append_val(g_array_index(tracks, KymoTrack, index).series, series);
    }
}

static void list_tracks(KymoTimeline *timeline)
{
    const KymoTraceInfo *info = timeline->info;
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(KymoTrack));
    KymoTrack track = track_new(KYMO_TRACK_MARKERS, "Markers", NULL);
    g_array_append_val(tracks, track);
    for (guint32 id = 1; id <= info->n_threads; id++) {
        const KymoThread *thread = &info->threads[id];
        track = track_new(KYMO_TRACK_THREAD, thread->name, &info->processes[thread->process]);
        track.thread = thread;
        g_array_append_val(tracks, track);
    }
    assign_series(info, tracks);
    kymo_lane_tracks_add(info, tracks);
    kymo_layer_tracks_add(info, tracks);
    for (guint32 id = 1; info->n_processes > 1 && id <= info->n_processes; id++) {
        track = track_new(KYMO_TRACK_PROCESS, info->processes[id].name, &info->processes[id]);
        g_array_append_val(tracks, track);
    }
    if (g_array_index(tracks, KymoTrack, 0).series->len == 0) {
        g_array_unref(g_array_index(tracks, KymoTrack, 0).series);
        g_array_remove_index(tracks, 0);
    }
    g_array_sort_with_data(tracks, compare_tracks, (gpointer)find_main_process(info));
    timeline->n_tracks = tracks->len;
    timeline->tracks = (KymoTrack *)g_array_free(tracks, FALSE);
    timeline->track_of = g_new0(guint, info->n_threads + 1);
    for (guint i = 0; i < timeline->n_tracks; i++) {
        g_array_sort(timeline->tracks[i].series, compare_series);
        if (timeline->tracks[i].kind == KYMO_TRACK_THREAD)
            timeline->track_of[timeline->tracks[i].thread->id] = i;
    }
}

KymoTimeline *kymo_timeline_new(KymoTrace *trace, GError **error)
{
    g_autoptr(KymoTimeline) timeline = g_new0(KymoTimeline, 1);
    timeline->info = kymo_trace_get_info(trace);
    list_tracks(timeline);
    timeline->losses = kymo_facts_read_losses(trace, error);
    if (timeline->losses == NULL)
        return NULL;
    return g_steal_pointer(&timeline);
}

void kymo_timeline_free(KymoTimeline *timeline)
{
    for (guint i = 0; i < timeline->n_tracks; i++) {
        g_array_unref(timeline->tracks[i].series);
        kymo_lane_track_clear(&timeline->tracks[i]);
    }
    g_free(timeline->track_of);
    g_free(timeline->tracks);
    g_clear_pointer(&timeline->losses, g_array_unref);
    g_free(timeline);
}

guint32 kymo_track_find_shown_descriptor(const KymoTrack *track, const guint8 *hidden)
{
    for (guint i = 0; i < track->series->len; i++) {
        guint32 descriptor = g_array_index(track->series, KymoSeries, i).descriptor;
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

/* One query for each thread, over the lanes from its first descriptor to its last. */
static gboolean query_points(KymoTrace *trace, const GArray *series, KymoRunQuery query,
                             KymoAllowance *allowance, GArray *points, GStringChunk *texts,
                             GError **error)
{
    query.stream = KYMO_STREAM_POINTS;
    for (guint first = 0, end = 0; first < series->len; first = end) {
        const KymoSeries *own = &g_array_index(series, KymoSeries, first);
        while (end < series->len && g_array_index(series, KymoSeries, end).thread == own->thread)
            end++;
        query.thread = own->thread;
        query.first_lane = own->descriptor;
        query.last_lane = own[end - first - 1].descriptor;
        g_autoptr(KymoRuns) runs = kymo_trace_sketch_runs(trace, &query, allowance, error);
        if (runs == NULL)
            return FALSE;
        for (gsize i = 0; i < runs->n_runs; i++) {
            KymoRun run = runs->runs[i];
            if (!bsearch(&(KymoSeries){run.lane, own->thread}, own, end - first, sizeof *own,
                         compare_series))
                continue;
            run.descriptor = run.lane;
            run.text = run.text ? g_string_chunk_insert(texts, run.text) : NULL;
            g_array_append_val(points, run);
        }
    }
    g_array_sort(points, compare_ends);
    return TRUE;
}

static void collect_gaps(const KymoTimeline *timeline, const KymoThread *thread,
                         const KymoSliceQuery *query, GArray *gaps)
{
    for (guint i = 0; i < timeline->losses->len; i++) {
        const KymoLoss *loss = &g_array_index(timeline->losses, KymoLoss, i);
        KymoRun gap = {.start_ns = loss->start_ns, .count = loss->count, .text = loss->reason};
        if (__builtin_add_overflow(loss->start_ns, MAX(loss->dur_ns, 0), &gap.end_ns))
            gap.end_ns = G_MAXINT64;
        /* What an import skipped has no place in time. */
        gboolean is_unplaced = loss->pid == 0 && loss->start_ns == 0 && loss->dur_ns == 0;
        if (is_unplaced || (loss->pid != 0 && loss->pid != thread->pid) ||
            (loss->tid != 0 && loss->tid != thread->tid) || gap.end_ns < query->from_ns ||
            gap.start_ns > query->to_ns || g_str_has_prefix(loss->reason, KYMO_SHORT_CALLS_REASON))
            continue;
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
    g_autoptr(KymoSlice) slice = g_new0(KymoSlice, 1);
    slice->tracks = g_array_new(FALSE, TRUE, sizeof(KymoTrackSlice));
    g_array_set_clear_func(slice->tracks, track_slice_clear);
    slice->texts = g_string_chunk_new(1024);
    KymoAllowance allowance = {query->allowance > 0 ? query->allowance : G_MAXINT64,
                               ROUGHEST_PIXELS, FALSE};

    for (guint i = 0; i < query->windows->len; i++) {
        const KymoTrackWindow *window = &g_array_index(query->windows, KymoTrackWindow, i);
        const KymoTrack *track = &timeline->tracks[window->track];
        KymoTrackSlice *part =
            &g_array_index(g_array_set_size(slice->tracks, i + 1), KymoTrackSlice, i);
        *part = (KymoTrackSlice){window->track, NULL, g_array_new(FALSE, FALSE, sizeof(KymoRun)),
                                 g_array_new(FALSE, FALSE, sizeof(KymoRun))};
        KymoRunQuery runs = {
            .from_ns = query->from_ns, .to_ns = query->to_ns, .pixel_ns = query->pixel_ns};
        if (!query_points(trace, track->series, runs, &allowance, part->points, slice->texts,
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
