/* Which tracks are shown, in what order, and where. */
#include <string.h>

#include "viewer/draw/timeline-track.h"

static const KymoTrack *track_at(const KymoTimelineView *view, guint track)
{
    return &view->timeline->tracks[track];
}

static gboolean passes_filter(const KymoTimelineView *view, const char *name)
{
    if (view->filter == NULL)
        return TRUE;
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return strstr(folded, view->filter) != NULL;
}

static void add_row(KymoTimelineView *view, guint track)
{
    KymoTrackPlace place = kymo_timeline_view_place(view, NULL, track);
    int height = kymo_track_get_ops(place.track)->measure(&place);
    if (height == 0)
        return;
    view->states[track].top = view->rows_height;
    view->states[track].height = MIN(height, G_MAXINT / 4 - view->rows_height);
    view->rows_height += view->states[track].height;
    view->rows[view->n_rows++] = track;
}

/* A heading is shown if it passes the filter, or for the first of its tracks that does. */
static void add_unpinned_rows(KymoTimelineView *view)
{
    guint heading = KYMO_NO_TRACK;
    gboolean heading_passes = FALSE;
    for (guint i = 0; i < view->timeline->n_tracks; i++) {
        guint track = view->order[i];
        gboolean passes = passes_filter(view, track_at(view, track)->name);
        if (track_at(view, track)->kind == KYMO_TRACK_PROCESS) {
            heading = track;
            heading_passes = passes;
        }
        gboolean has_heading = heading != KYMO_NO_TRACK &&
                               track_at(view, heading)->process == track_at(view, track)->process;
        const KymoTrackState *state = &view->states[track];
        const KymoTrackState *group = has_heading ? &view->states[heading] : NULL;
        if (state->pinned || state->hidden || (group != NULL && group->hidden) ||
            !(passes || (has_heading && heading_passes)))
            continue;
        if (group != NULL && group->height == 0)
            add_row(view, heading);
        if (group == NULL || (track != heading && !group->collapsed))
            add_row(view, track);
    }
}

void kymo_timeline_view_lay_out(KymoTimelineView *view)
{
    view->n_rows = 0;
    view->rows_height = 0;
    for (guint i = 0; i < view->timeline->n_tracks; i++) {
        KymoTrackState *state = &view->states[view->order[i]];
        state->height = 0;
        if (state->pinned && !state->hidden)
            add_row(view, view->order[i]);
    }
    add_unpinned_rows(view);
}

static int bottom_of(const KymoTimelineView *view, guint row)
{
    return view->states[view->rows[row]].top + view->states[view->rows[row]].height;
}

guint kymo_timeline_view_count_fixed_rows(const KymoTimelineView *view)
{
    guint count = 0;
    while (count < view->n_rows && view->states[view->rows[count]].pinned &&
           bottom_of(view, count) <= (view->height - KYMO_TIMELINE_RULER_PX) * 2 / 3)
        count++;
    return count;
}

int kymo_timeline_view_scrolled_top(const KymoTimelineView *view)
{
    guint n_fixed = kymo_timeline_view_count_fixed_rows(view);
    return KYMO_TIMELINE_RULER_PX + (n_fixed > 0 ? bottom_of(view, n_fixed - 1) : 0);
}

KymoTrackPlace kymo_timeline_view_place(const KymoTimelineView *view, const KymoSlice *slice,
                                        guint track)
{
    const KymoTrackState *state = &view->states[track];
    int top = KYMO_TIMELINE_RULER_PX + state->top;
    gboolean is_fixed = state->pinned && top < kymo_timeline_view_scrolled_top(view);
    return (KymoTrackPlace){
        .view = view,
        .track = track_at(view, track),
        .slice = slice ? kymo_slice_find_track(slice, track) : NULL,
        .collapsed = state->collapsed,
        .top = is_fixed ? top : top - view->scroll_y,
        .height = state->height,
    };
}

guint kymo_timeline_view_find_row(const KymoTimelineView *view, guint first_row, int offset)
{
    for (guint high = view->n_rows; first_row < high;) {
        guint middle = first_row + (high - first_row) / 2;
        if (bottom_of(view, middle) > offset)
            high = middle;
        else
            first_row = middle + 1;
    }
    return first_row;
}

int kymo_timeline_view_measure(const KymoTimelineView *view)
{
    return KYMO_TIMELINE_RULER_PX + view->rows_height;
}

void kymo_timeline_view_set_filter(KymoTimelineView *view, const char *text)
{
    g_free(view->filter);
    view->filter = *text != '\0' ? g_utf8_casefold(text, -1) : NULL;
    kymo_timeline_view_lay_out(view);
}

guint kymo_timeline_view_step_track(const KymoTimelineView *view, guint track, int steps)
{
    if (view->n_rows == 0)
        return KYMO_NO_TRACK;
    if (track == KYMO_NO_TRACK || view->states[track].height == 0)
        return view
            ->rows[MIN(kymo_timeline_view_find_row(view, 0, view->scroll_y), view->n_rows - 1)];
    int row = (int)kymo_timeline_view_find_row(view, 0, view->states[track].top);
    return view->rows[CLAMP(row + steps, 0, (int)view->n_rows - 1)];
}

typedef struct {
    guint first, end;
} Stretch;

/* Where a track is in the order, alone or with all of its process. */
static Stretch find_stretch(const KymoTimelineView *view, guint track, gboolean with_process)
{
    Stretch stretch = {G_MAXUINT, 0};
    for (guint i = 0; i < view->timeline->n_tracks; i++) {
        if (with_process ? track_at(view, view->order[i])->process == track_at(view, track)->process
                         : view->order[i] == track)
            stretch = (Stretch){MIN(stretch.first, i), i + 1};
    }
    return stretch;
}

static void reverse(guint *order, guint first, guint end)
{
    for (; first + 1 < end; first++, end--) {
        guint kept = order[first];
        order[first] = order[end - 1];
        order[end - 1] = kept;
    }
}

/* Exchanges the part from first to middle with that from middle to end. */
static void rotate(guint *order, guint first, guint middle, guint end)
{
    reverse(order, first, middle);
    reverse(order, middle, end);
    reverse(order, first, end);
}

void kymo_timeline_view_move_track(KymoTimelineView *view, guint track, guint target)
{
    gboolean with_process = track_at(view, track)->process != track_at(view, target)->process;
    if (!with_process && track_at(view, track)->kind == KYMO_TRACK_PROCESS)
        return;
    Stretch moved = find_stretch(view, track, with_process);
    Stretch passed = find_stretch(view, target, with_process);
    if (!with_process && track_at(view, target)->kind == KYMO_TRACK_PROCESS)
        passed.first++;
    if (moved.first < passed.first)
        rotate(view->order, moved.first, moved.end, passed.end);
    else
        rotate(view->order, passed.first, moved.first, moved.end);
    kymo_timeline_view_lay_out(view);
}

void kymo_timeline_view_scroll_to(KymoTimelineView *view, guint track, guint32 depth)
{
    const int margin = 2 * KYMO_TIMELINE_LANE_PX;
    KymoTrackPlace place = kymo_timeline_view_place(view, NULL, track);
    int least = kymo_timeline_view_scrolled_top(view);
    if (place.height == 0 || KYMO_TIMELINE_RULER_PX + view->states[track].top < least)
        return;
    int top = place.top + (int)depth * KYMO_TIMELINE_LANE_PX;
    int bottom = MIN(top + 2 * margin, place.top + place.height);
    if (bottom > view->height)
        view->scroll_y += MIN(bottom - view->height, top - least);
    else if (top < least)
        view->scroll_y -= least - MAX(top - margin, place.top);
}

void kymo_timeline_view_uncover(KymoTimelineView *view, guint track, guint32 depth)
{
    view->states[track].hidden = FALSE;
    view->states[track].collapsed &= depth == 0;
    for (guint i = 0; i < view->timeline->n_tracks && !view->states[track].pinned; i++) {
        if (track_at(view, i)->kind == KYMO_TRACK_PROCESS &&
            track_at(view, i)->process == track_at(view, track)->process)
            view->states[i].hidden = view->states[i].collapsed = FALSE;
    }
    kymo_timeline_view_lay_out(view);
}

/* Names that outlast a recording. Tracks that share one are told apart by their number. */
static GPtrArray *list_keys(const KymoTimeline *timeline)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < timeline->n_tracks; i++) {
        const KymoTrack *track = &timeline->tracks[i];
        char *name = g_strdup_printf("%d\n%s\n%s", track->kind,
                                     track->process ? track->process->name : "", track->name);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        g_ptr_array_add(keys, g_strdup_printf("%u\n%s", count, name));
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
    }
    return keys;
}

typedef struct {
    const KymoTimeline *timeline;
    guint *of_track, *of_process;
} Ranks;

static gint64 process_rank(const Ranks *ranks, guint track)
{
    const KymoProcess *process = ranks->timeline->tracks[track].process;
    guint id = process ? process->id : 0;
    return (gint64)ranks->of_process[id] << 31 | id;
}

static int compare_ranks(gconstpointer a, gconstpointer b, gpointer data)
{
    const Ranks *ranks = data;
    guint left = *(const guint *)a, right = *(const guint *)b;
    if (process_rank(ranks, left) != process_rank(ranks, right))
        return process_rank(ranks, left) < process_rank(ranks, right) ? -1 : 1;
    return (ranks->of_track[left] > ranks->of_track[right]) -
           (ranks->of_track[left] < ranks->of_track[right]);
}

void kymo_timeline_view_copy_tracks(KymoTimelineView *view, const KymoTimelineView *old)
{
    const KymoTimeline *timeline = view->timeline;
    g_autoptr(GPtrArray) old_keys = list_keys(old->timeline);
    g_autoptr(GPtrArray) keys = list_keys(timeline);
    g_autoptr(GHashTable) old_places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < old_keys->len; i++)
        g_hash_table_insert(old_places, old_keys->pdata[old->order[i]], GUINT_TO_POINTER(i + 1));

    g_autofree guint *of_track = g_new(guint, timeline->n_tracks);
    g_autofree guint *of_process = g_new0(guint, timeline->info->n_processes + 1);
    for (guint i = 0; i < timeline->n_tracks; i++) {
        const KymoTrack *track = &timeline->tracks[i];
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(old_places, keys->pdata[i]));
        if (place > 0)
            view->states[i] = old->states[old->order[place - 1]];
        guint rank = place > 0 ? place : old_keys->len + 1 + i;
        of_track[i] = track->kind == KYMO_TRACK_PROCESS ? 0 : rank;
        guint *first = &of_process[track->process ? track->process->id : 0];
        *first = *first > 0 ? MIN(*first, rank) : rank;
    }
    g_qsort_with_data(view->order, (int)timeline->n_tracks, sizeof *view->order, compare_ranks,
                      &(Ranks){timeline, of_track, of_process});
    kymo_timeline_view_lay_out(view);
}
