#include "viewer/analysis/layer-tracks.h"

static void add_layer(const KymoTraceInfo *info, KymoLayer layer, KymoTrackKind kind,
                      GArray *tracks)
{
    guint32 first = kymo_layer_first(info, layer);
    g_autofree guint32 *owners = g_new0(guint32, info->n_in_layer[layer]);
    for (guint32 id = 1; id <= info->n_threads && info->n_in_layer[layer] > 0; id++) {
        const KymoThread *thread = kymo_layer_find(info, layer, &info->threads[id]);
        if (thread != NULL)
            owners[thread->id - first] = id;
    }
    for (guint32 i = 0; i < info->n_in_layer[layer]; i++) {
        const KymoThread *thread = &info->threads[first + i];
        const KymoThread *named = &info->threads[owners[i] ? owners[i] : first + i];
        KymoTrack track = {.kind = kind,
                           .name = named->name,
                           .process = &info->processes[named->process],
                           .thread = thread,

                           .owner = owners[i] ? named : NULL};
        g_array_append_val(tracks, track);
    }
}

void kymo_layer_tracks_add(const KymoTraceInfo *info, GArray *tracks)
{
    add_layer(info, KYMO_LAYER_SWITCHES, KYMO_TRACK_SWITCHES, tracks);
    add_layer(info, KYMO_LAYER_SAMPLES, KYMO_TRACK_SAMPLES, tracks);
}

void kymo_query_samples_of_block(KymoTotalsQuery *query, const KymoTraceInfo *info,
                                 const KymoBlock *block)
{
    /* A frame or span is on no one thread. */
    const KymoThread *thread = &info->threads[block->thread];
    const KymoThread *samples = kymo_layer_find(info, KYMO_LAYER_SAMPLES, thread);
    query->layer = KYMO_LAYER_SAMPLES;
    query->thread = samples ? samples->id : 0;
    query->from_ns = block->start_ns;
    query->to_ns = samples || thread->tid == 0 ? block->end_ns : block->start_ns;
}
