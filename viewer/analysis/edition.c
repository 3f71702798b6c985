#include "viewer/analysis/edition.h"

KymoEdition *kymo_edition_read(KymoTrace *trace, const KymoEdition *earlier, GError **error)
{
    g_autoptr(KymoEdition) self = g_atomic_rc_box_new0(KymoEdition);
    self->info = kymo_trace_info_ref(kymo_trace_get_info(trace));
    self->changes = kymo_changes_read(trace, earlier ? earlier->changes : NULL, error);
    if (self->changes != NULL)
        self->timeline = kymo_timeline_new_after(trace, self->changes,
                                                 earlier ? earlier->timeline : NULL, error);
    return self->timeline ? g_steal_pointer(&self) : NULL;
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
