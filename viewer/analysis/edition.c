#include "viewer/analysis/edition.h"

#include "schema/index-map.h"

static KymoTrack track_new(KymoTrackKind kind, const char *name, const KymoProcess *process)
{
    return (KymoTrack){kind, name, process,
                       .series = g_array_new(FALSE, FALSE, sizeof(KymoSeries))};
}

static int compare_threads(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const KymoSeries *)a)->thread, right = ((const KymoSeries *)b)->thread;
    return (left > right) - (left < right);
}

/* Until a recording is finished its frames have no lanes, only the points between them. */
static GArray *list_boundary_tracks(const KymoTraceInfo *info)
{
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(KymoTrack));
    g_auto(KymoIndexMap) indices = {0};
    for (guint32 i = 0; i < info->n_series && !info->is_paired; i++) {
        const KymoDescriptor *descriptor = &info->descriptors[info->series[i].descriptor];
        guint32 process = info->threads[info->series[i].thread].process;
        if (descriptor->kind != KYMO_KIND_FRAME)
            continue;
        guint32 index =
            kymo_index_map_add(&indices, (guint64)process << 32 | descriptor->name_id, tracks->len);
        if (index == tracks->len) {
            KymoTrack track =
                track_new(KYMO_TRACK_FRAMES, descriptor->name, &info->processes[process]);
            g_array_append_val(tracks, track);
        }
        g_array_append_val(g_array_index(tracks, KymoTrack, index).series, info->series[i]);
    }
    for (guint i = 0; i < tracks->len; i++)
        g_array_sort(g_array_index(tracks, KymoTrack, i).series, compare_threads);
    return tracks;
}

static void add_tracks(KymoTimeline *timeline)
{
    g_autoptr(GArray) boundaries = list_boundary_tracks(timeline->info);
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(KymoTrack));
    if (timeline->changes->flags->len > 0 || timeline->changes->pauses->len > 0) {
        KymoTrack track = track_new(KYMO_TRACK_CHANGES, "Switches", NULL);
        g_array_append_val(tracks, track);
    }
    const KymoProcess *begun = NULL;
    for (const KymoTrack *track = timeline->tracks; track < timeline->tracks + timeline->n_tracks;
         track++) {
        if (track->kind == KYMO_TRACK_THREAD && track->process != begun) {
            begun = track->process;
            for (guint i = 0; i < boundaries->len; i++)
                if (g_array_index(boundaries, KymoTrack, i).process == begun)
                    g_array_append_val(tracks, g_array_index(boundaries, KymoTrack, i));
        }
        if (track->kind == KYMO_TRACK_THREAD)
            timeline->track_of[track->thread->id] = tracks->len;
        g_array_append_val(tracks, *track);
    }
    g_free(timeline->tracks);
    timeline->n_tracks = tracks->len;
    timeline->tracks = (KymoTrack *)g_array_free(tracks, FALSE);
}

KymoEdition *kymo_edition_read(KymoTrace *trace, const KymoEdition *earlier, GError **error)
{
    g_autoptr(KymoEdition) self = g_atomic_rc_box_new0(KymoEdition);
    self->info = kymo_trace_info_ref(kymo_trace_get_info(trace));
    self->changes = kymo_changes_read(trace, earlier ? earlier->changes : NULL, error);
    self->timeline = self->changes ? kymo_timeline_new(trace, error) : NULL;
    if (self->timeline == NULL)
        return NULL;
    self->timeline->changes = self->changes;
    add_tracks(self->timeline);
    return g_steal_pointer(&self);
}

KymoEdition *kymo_edition_ref(KymoEdition *edition)
{
    return g_atomic_rc_box_acquire(edition);
}

static void edition_clear(gpointer data)
{
    KymoEdition *self = data;
    g_clear_pointer(&self->timeline, kymo_timeline_free);
    g_clear_pointer(&self->changes, kymo_changes_free);
    kymo_trace_info_unref(self->info);
}

void kymo_edition_unref(KymoEdition *edition)
{
    g_atomic_rc_box_release_full(edition, edition_clear);
}

static guint process_of(const KymoTrack *track)
{
    return track->process ? track->process->id : 0;
}

static guint hash_track(gconstpointer data)
{
    const KymoTrack *track = data;
    return process_of(track) * 31 + (track->thread ? track->thread->id : g_str_hash(track->name));
}

/* A thread may have been renamed. */
static gboolean are_same_track(gconstpointer a, gconstpointer b)
{
    const KymoTrack *left = a, *right = b;
    if (left->kind != right->kind || process_of(left) != process_of(right))
        return FALSE;
    if (left->thread != NULL && right->thread != NULL)
        return left->thread->id == right->thread->id && left->thread->tid == right->thread->tid;
    return g_str_equal(left->name, right->name);
}

guint *kymo_timeline_map_tracks(const KymoTimeline *earlier, const KymoTimeline *later)
{
    gboolean is_same = earlier->n_tracks == later->n_tracks;
    for (guint i = 0; is_same && i < later->n_tracks; i++)
        is_same = are_same_track(&earlier->tracks[i], &later->tracks[i]);
    if (is_same)
        return NULL;
    g_autoptr(GHashTable) tracks = g_hash_table_new(hash_track, are_same_track);
    for (guint i = 0; i < later->n_tracks; i++)
        g_hash_table_add(tracks, &later->tracks[i]);
    guint *map = g_new(guint, earlier->n_tracks + 1);
    for (guint i = 0; i < earlier->n_tracks; i++) {
        const KymoTrack *track = g_hash_table_lookup(tracks, &earlier->tracks[i]);
        map[i] = track ? (guint)(track - later->tracks) : G_MAXUINT;
    }
    return map;
}
