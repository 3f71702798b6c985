#include "viewer/analysis/tracks.h"

#include <stdlib.h>

#include "schema/index-map.h"
#include "viewer/analysis/lane-tracks.h"
#include "viewer/analysis/layer-tracks.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int kymo_series_compare(gconstpointer a, gconstpointer b)
{
    const KymoSeries *left = a, *right = b;
    return left->thread != right->thread ? ORDER(left->thread, right->thread)
                                         : ORDER(left->descriptor, right->descriptor);
}

static guint add_track(GArray *tracks, KymoTrackKind kind, const char *name,
                       const KymoProcess *process)
{
    return g_array_append_vals(tracks, &(KymoTrack){kind, name, .process = process}, 1)->len - 1;
}

/* The track that shows a series, which it adds if need be, or KYMO_NO_INDEX. The threads' tracks
 * come first, by id. */
static guint find_track(const KymoTraceInfo *info, KymoSeries series, GArray *tracks,
                        KymoIndexMap *named)
{
    const KymoDescriptor *descriptor = &info->descriptors[series.descriptor];
    const KymoProcess *process = &info->processes[info->threads[series.thread].process];
    KymoTrackKind kind;
    if (descriptor->kind == KYMO_KIND_MARKER)
        kind = KYMO_TRACK_MARKERS;
    else if (descriptor->kind == KYMO_KIND_COUNTER)
        kind = KYMO_TRACK_COUNTER;
    else if (descriptor->kind == KYMO_KIND_FRAME && !info->is_paired)
        kind = KYMO_TRACK_FRAMES;
    else
        return kymo_kind_is_paired(descriptor->kind) ? KYMO_NO_INDEX : series.thread - 1;

    gboolean is_marker = kind == KYMO_TRACK_MARKERS;
    guint64 key = is_marker ? 1 : (guint64)process->id << 32 | descriptor->name_id;
    guint index = kymo_index_map_add(&named[kind], key, tracks->len);
    if (index == tracks->len)
        add_track(tracks, kind, is_marker ? "Markers" : descriptor->name,
                  is_marker ? NULL : process);
    return index;
}

static void sort_series(KymoSeries *series, guint count)
{
    guint sorted = 1;
    while (sorted < count && kymo_series_compare(&series[sorted - 1], &series[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        qsort(series, count, sizeof *series, kymo_series_compare);
}

/* Returns the one array in which each track has its stretch. (transfer full) */
static KymoSeries *assign_series(const KymoTraceInfo *info, GArray *tracks)
{
    KymoIndexMap named[KYMO_TRACK_KIND_COUNT] = {0};
    g_autofree guint *track_of = g_new(guint, info->n_series);
    for (guint32 i = 0; i < info->n_series; i++) {
        track_of[i] = find_track(info, info->series[i], tracks, named);
        if (track_of[i] != KYMO_NO_INDEX)
            g_array_index(tracks, KymoTrack, track_of[i]).n_series++;
    }
    for (int kind = 0; kind < KYMO_TRACK_KIND_COUNT; kind++)
        kymo_index_map_clear(&named[kind]);

    /* Each stretch is filled from its end. */
    KymoSeries *all = g_new(KymoSeries, info->n_series + 1), *end = all;
    KymoTrack *first = (KymoTrack *)tracks->data;
    for (guint i = 0; i < tracks->len; i++)
        first[i].series = end += first[i].n_series;
    for (guint32 i = info->n_series; i-- > 0;)
        if (track_of[i] != KYMO_NO_INDEX)
            *--first[track_of[i]].series = info->series[i];
    for (guint i = 0; i < tracks->len; i++)
        sort_series(first[i].series, first[i].n_series);
    return all;
}

/* The process with over three quarters of all threads' time, or NULL. It is what the user came to
 * see, so it goes above its helpers. */
static const KymoProcess *find_main_process(const KymoTraceInfo *info)
{
    if (info->n_processes < 2)
        return NULL;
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

/* By process, then by kind, with switches and samples beside their thread. Thread ids keep the
 * order of creation from run to run; named tracks come last. */
static guint64 rank_of(const KymoTrack *track, const KymoProcess *main_process)
{
    enum { KIND_BITS = 4 };
    G_STATIC_ASSERT(KYMO_TRACK_KIND_COUNT <= 1 << KIND_BITS);
    guint64 process = track->process == NULL           ? 0
                      : track->process == main_process ? 1
                                                       : 1 + (guint64)track->process->id;
    if (track->thread == NULL || track->lanes != NULL)
        return (process << KIND_BITS | track->kind) << 32;
    return (process << KIND_BITS | KYMO_TRACK_THREAD) << 32 | ((guint32)track->thread->tid - 1);
}

/* The indices in the order of their ranks, and else in their own: a radix sort. (transfer full) */
static guint *sort_by_rank(const guint64 *ranks, guint count)
{
    guint *order = g_new(guint, count);
    g_autofree guint *spare = g_new(guint, count);
    guint64 differing = 0;
    for (guint i = 0; i < count; i++) {
        order[i] = i;
        differing |= ranks[i] ^ ranks[0];
    }
    for (int shift = 0; shift < 64; shift += 8) {
        if ((guint8)(differing >> shift) == 0)
            continue;
        guint starts[256 + 1] = {0}, *earlier = order;
        for (guint i = 0; i < count; i++)
            starts[(guint8)(ranks[i] >> shift) + 1]++;
        for (int byte = 0; byte < 256; byte++)
            starts[byte + 1] += starts[byte];
        for (guint i = 0; i < count; i++)
            spare[starts[(guint8)(ranks[earlier[i]] >> shift)]++] = earlier[i];
        order = spare;
        spare = earlier;
    }
    return order;
}

static void sort_tracks(KymoTrack *tracks, guint count, const KymoProcess *main_process)
{
    g_autofree guint64 *ranks = g_new(guint64, count);
    for (guint i = 0; i < count; i++)
        ranks[i] = rank_of(&tracks[i], main_process);
    g_autofree guint *order = sort_by_rank(ranks, count);
    /* In place, a cycle at a time. */
    for (guint first = 0; first < count; first++) {
        KymoTrack displaced = tracks[first];
        for (guint to = first, from; order[to] != to; to = from) {
            from = order[to];
            order[to] = to;
            tracks[to] = from == first ? displaced : tracks[from];
        }
    }
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    return g_strcmp0(((const KymoTrack *)a)->name, ((const KymoTrack *)b)->name);
}

void kymo_tracks_list(KymoTimeline *timeline)
{
    const KymoTraceInfo *info = timeline->info;
    const KymoChanges *changes = timeline->changes;
    GArray *tracks = g_array_sized_new(FALSE, FALSE, sizeof(KymoTrack), kymo_last_thread(info) + 8);
    g_array_set_size(tracks, info->n_threads);
    for (guint32 id = 1; id <= info->n_threads; id++) {
        const KymoThread *thread = &info->threads[id];
        g_array_index(tracks, KymoTrack, id - 1) = (KymoTrack){
            KYMO_TRACK_THREAD, thread->name, &info->processes[thread->process], .thread = thread};
    }
    timeline->series = assign_series(info, tracks);
    kymo_lane_tracks_add(info, tracks);
    g_qsort_with_data(&g_array_index(tracks, KymoTrack, info->n_threads),
                      (int)(tracks->len - info->n_threads), sizeof(KymoTrack), compare_names, NULL);
    kymo_layer_tracks_add(info, tracks);
    for (guint32 id = 1; info->n_processes > 1 && id <= info->n_processes; id++)
        add_track(tracks, KYMO_TRACK_PROCESS, info->processes[id].name, &info->processes[id]);
    if (changes != NULL && (changes->flags->len > 0 || changes->pauses->len > 0))
        add_track(tracks, KYMO_TRACK_CHANGES, "Switches", NULL);

    timeline->n_tracks = tracks->len;
    timeline->tracks = (KymoTrack *)g_array_free(tracks, FALSE);
    sort_tracks(timeline->tracks, timeline->n_tracks, find_main_process(info));
    timeline->track_of = g_new0(guint, info->n_threads + 1);
    for (guint i = 0; i < timeline->n_tracks; i++)
        if (timeline->tracks[i].kind == KYMO_TRACK_THREAD)
            timeline->track_of[timeline->tracks[i].thread->id] = i;
}
