#include "viewer/analysis/lane-tracks.h"

#include "schema/index-map.h"
#include "schema/intervals.h"

/* A name's lanes were made from the top down, so they come in that order. */
void kymo_lane_tracks_add(const KymoTraceInfo *info, GArray *tracks)
{
    g_auto(KymoIndexMap) indices = {0};
    for (const KymoLaneInfo *lane = info->lanes; lane < info->lanes + info->n_lanes; lane++) {
        const KymoDescriptor *descriptor = &info->descriptors[lane->descriptor];
        const KymoThread *thread = &info->threads[lane->thread];
        if (descriptor->kind != KYMO_KIND_FRAME && descriptor->kind != KYMO_KIND_SPAN)
            continue;
        guint32 index = kymo_index_map_add(
            &indices, (guint64)thread->process << 32 | descriptor->id, tracks->len);
        if (index == tracks->len) {
            KymoTrack track = {descriptor->kind == KYMO_KIND_FRAME ? KYMO_TRACK_FRAMES
                                                                   : KYMO_TRACK_SPANS,
                               descriptor->name, &info->processes[thread->process],
                               g_memdup2(thread, sizeof *thread),

                               .lanes = g_array_new(FALSE, FALSE, sizeof(guint32))};
            g_array_append_val(tracks, track);
        }
        const KymoTrack *track = &g_array_index(tracks, KymoTrack, index);
        KymoThread *all = (KymoThread *)track->thread;
        all->n_blocks += track->lanes->len > 0 ? thread->n_blocks : 0;
        all->depths = g_array_append_val(track->lanes, lane->thread)->len;
    }
}

void kymo_lane_track_clear(KymoTrack *track)
{
    if (track->lanes == NULL)
        return;
    g_array_unref(track->lanes);
    g_free((KymoThread *)track->thread);
}

KymoRuns *kymo_lane_track_query(const KymoTrack *track, KymoTrace *trace, KymoRunQuery query,
                                KymoAllowance *allowance, GError **error)
{
    g_autoptr(KymoRuns) all = g_new(KymoRuns, 1);
    *all = (KymoRuns){NULL, 0, g_string_chunk_new(256)};
    guint32 first = query.first_lane, last = query.last_lane;
    query.first_lane = query.last_lane = 0;
    for (guint32 depth = first; depth <= last && depth < track->lanes->len; depth++) {
        query.thread = g_array_index(track->lanes, guint32, depth);
        g_autoptr(KymoRuns) runs = kymo_trace_sketch_runs(trace, &query, allowance, error);
        if (runs == NULL)
            return NULL;
        all->runs = g_renew(KymoRun, all->runs, all->n_runs + runs->n_runs);
        for (gsize i = 0; i < runs->n_runs; i++) {
            KymoRun *run = &all->runs[all->n_runs++];
            *run = runs->runs[i];
            run->lane = depth;
            run->text = run->text ? g_string_chunk_insert(all->texts, run->text) : NULL;
        }
    }
    return g_steal_pointer(&all);
}

guint32 kymo_track_find_thread(const KymoTrack *track, guint32 *depth)
{
    if (track->lanes == NULL)
        return track->thread->id;
    guint32 lane = g_array_index(track->lanes, guint32, *depth);
    *depth = 0;
    return lane;
}

gint64 kymo_track_find_depth(const KymoTrack *track, const KymoBlock *block)
{
    if (track->lanes == NULL)
        return track->thread != NULL && track->thread->id == block->thread ? (gint64)block->depth
                                                                           : -1;
    for (guint depth = 0; depth < track->lanes->len; depth++)
        if (g_array_index(track->lanes, guint32, depth) == block->thread)
            return depth;
    return -1;
}
