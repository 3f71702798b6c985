#include "viewer/draw/timeline.h"

#include <math.h>
#include <string.h>

#include "schema/layers.h"
#include "viewer/draw/timeline-track.h"

#define FAR_OUTSIDE_PX 1e6
#define MOST_OPEN_SAMPLE_DEPTHS 8

static int measure_heading(const KymoTrackPlace *place)
{
    return 26;
}

static char *describe_process(const KymoTrackPlace *place)
{
    int pid = place->track->process->pid;
    return pid < KYMO_FIRST_INVENTED_ID ? g_strdup_printf("%d", pid) : NULL;
}

const KymoTrackOps *kymo_track_get_ops(const KymoTrack *track)
{
    static const KymoTrackOps heading = {.measure = measure_heading, .describe = describe_process};
    static const KymoTrackOps *const ops[KYMO_TRACK_KIND_COUNT] = {
        [KYMO_TRACK_CHANGES] = &kymo_changes_track_ops,
        [KYMO_TRACK_MARKERS] = &kymo_marker_track_ops,
        [KYMO_TRACK_PROCESS] = &heading,
        [KYMO_TRACK_FRAMES] = &kymo_thread_track_ops,
        [KYMO_TRACK_THREAD] = &kymo_thread_track_ops,
        [KYMO_TRACK_SWITCHES] = &kymo_switch_track_ops,
        [KYMO_TRACK_SAMPLES] = &kymo_thread_track_ops,
        [KYMO_TRACK_SPANS] = &kymo_thread_track_ops,
        [KYMO_TRACK_COUNTER] = &kymo_counter_track_ops,
    };
    return track->kind == KYMO_TRACK_FRAMES && track->lanes == NULL ? &kymo_boundary_track_ops
                                                                    : ops[track->kind];
}

static const KymoTrackOps *ops_of(const KymoTrackPlace *place)
{
    return kymo_track_get_ops(place->track);
}

/* The first scrolling row that ends below y in the picture, or n_rows. */
static guint find_scrolling_row(const KymoTimelineView *view, int y)
{
    return kymo_timeline_view_find_row(view, kymo_timeline_view_count_fixed_rows(view),
                                       y - KYMO_TIMELINE_RULER_PX + view->scroll_y);
}

/* A benchmark run records nothing until its timing is over. Such a trace opens at its first record,
 * if that leaves out more than half of it. */
static gint64 opening_start_ns(const KymoTraceInfo *info, KymoRange whole)
{
    gint64 first_ns = whole.to_ns;
    for (guint32 id = 1; id <= info->n_threads; id++)
        if (info->threads[id].n_blocks > 0 || info->threads[id].n_points > 0)
            first_ns = MIN(first_ns, info->threads[id].start_ns);
    gboolean is_late = first_ns < whole.to_ns && first_ns > whole.from_ns / 2 + whole.to_ns / 2;
    return is_late ? first_ns : whole.from_ns;
}

KymoTimelineView *kymo_timeline_view_new(const KymoTimeline *timeline)
{
    const KymoTraceInfo *info = timeline->info;
    KymoTimelineView *view = g_new0(KymoTimelineView, 1);
    view->timeline = timeline;
    view->visible.from_ns = CLAMP(info->start_ns, -KYMO_TIME_LIMIT_NS, KYMO_TIME_LIMIT_NS - 1);
    view->visible.to_ns = CLAMP(info->end_ns, view->visible.from_ns + 1, KYMO_TIME_LIMIT_NS);
    view->whole = view->visible;
    if (timeline->n_tracks == 0 || timeline->tracks->kind != KYMO_TRACK_CHANGES)
        view->visible.from_ns = opening_start_ns(info, view->whole);
    view->current = KYMO_NO_TRACK;
    view->states = g_new0(KymoTrackState, timeline->n_tracks);
    view->order = g_new(guint, timeline->n_tracks);
    view->rows = g_new(guint, timeline->n_tracks);
    for (guint i = 0, n_frame_tracks = 0; i < timeline->n_tracks; i++) {
        KymoTrackKind kind = timeline->tracks[i].kind;
        view->order[i] = i;
        view->states[i].pinned = kind == KYMO_TRACK_CHANGES || kind == KYMO_TRACK_MARKERS ||
                                 (kind == KYMO_TRACK_FRAMES && n_frame_tracks++ == 0);
        /* Tall stacks would push the next thread's blocks out of sight. */
        view->states[i].collapsed = kind == KYMO_TRACK_SAMPLES &&
                                    timeline->tracks[i].owner != NULL &&
                                    timeline->tracks[i].thread->depths > MOST_OPEN_SAMPLE_DEPTHS;
    }
    view->palette = g_new(KymoColor, info->n_descriptors + 1);
    kymo_timeline_view_set_theme(view, kymo_theme_get(FALSE));
    kymo_timeline_view_lay_out(view);
    return view;
}

static gboolean has_moved_tracks(const KymoTimelineView *view)
{
    for (guint i = 0; i < view->timeline->n_tracks; i++)
        if (view->order[i] != i)
            return TRUE;
    return FALSE;
}

#define TAKE(to, from) (g_free(to), (to) = g_steal_pointer(&(from)))

void kymo_timeline_view_renew(KymoTimelineView *view, const KymoTimeline *timeline,
                              const guint *map)
{
    const KymoTraceInfo *info = timeline->info;
    view->whole = (KymoRange){info->start_ns, MAX(info->end_ns, info->start_ns + 1)};
    view->hidden = NULL;
    if (map != NULL || info->n_descriptors != view->timeline->info->n_descriptors) {
        g_autoptr(KymoTimelineView) fresh = kymo_timeline_view_new(timeline);
        kymo_timeline_view_set_theme(fresh, view->theme);
        if (has_moved_tracks(view))
            kymo_timeline_view_copy_tracks(fresh, view);
        for (guint i = 0; i < view->timeline->n_tracks; i++)
            if (map == NULL || map[i] != KYMO_NO_TRACK)
                fresh->states[map ? map[i] : i] = view->states[i];
        if (map != NULL && view->current != KYMO_NO_TRACK)
            view->current = map[view->current];
        TAKE(view->states, fresh->states);
        TAKE(view->order, fresh->order);
        TAKE(view->rows, fresh->rows);
        TAKE(view->palette, fresh->palette);
    }
    view->timeline = timeline;
}

void kymo_timeline_view_free(KymoTimelineView *view)
{
    g_free(view->states);
    g_free(view->order);
    g_free(view->rows);
    g_free(view->filter);
    g_free(view->palette);
    g_free(view);
}

void kymo_timeline_view_set_theme(KymoTimelineView *view, const KymoTheme *theme)
{
    if (view->theme == theme)
        return;
    view->theme = theme;
    for (guint32 id = 0; id <= view->timeline->info->n_descriptors; id++)
        view->palette[id] = KYMO_UNKNOWN_COLOR;
}

void kymo_timeline_view_set_hidden(KymoTimelineView *view, const guint8 *hidden)
{
    gboolean hides_some =
        hidden != NULL && memchr(hidden, TRUE, view->timeline->info->n_descriptors + 1) != NULL;
    view->hidden = hides_some ? hidden : NULL;
    kymo_timeline_view_lay_out(view);
}

static double ns_per_pixel(const KymoTimelineView *view)
{
    return (double)(view->visible.to_ns - view->visible.from_ns) /
           MAX(view->width - KYMO_TIMELINE_GUTTER_PX, 1);
}

double kymo_timeline_view_x(const KymoTimelineView *view, gint64 time_ns)
{
    gint64 offset_ns =
        CLAMP(time_ns, -2 * KYMO_TIME_LIMIT_NS, 2 * KYMO_TIME_LIMIT_NS) - view->visible.from_ns;
    double x = KYMO_TIMELINE_GUTTER_PX + (double)offset_ns / ns_per_pixel(view);
    return CLAMP(x, -FAR_OUTSIDE_PX, FAR_OUTSIDE_PX);
}

gint64 kymo_timeline_view_time(const KymoTimelineView *view, double x)
{
    const double limit_ns = 2.0 * (double)KYMO_TIME_LIMIT_NS;
    double offset_ns = (x - KYMO_TIMELINE_GUTTER_PX) * ns_per_pixel(view);
    return view->visible.from_ns + llround(CLAMP(offset_ns, -limit_ns, limit_ns));
}

static void plan_row(const KymoTimelineView *view, guint row, int top, int bottom, GArray *windows)
{
    KymoTrackWindow window = {.track = view->rows[row]};
    KymoTrackPlace place = kymo_timeline_view_place(view, NULL, window.track);
    if (ops_of(&place)->find_depths != NULL)
        ops_of(&place)->find_depths(&place, top, bottom, &window);
    g_array_append_val(windows, window);
}

KymoSliceQuery *kymo_timeline_view_plan(const KymoTimelineView *view, int margin_px)
{
    KymoSliceQuery *query = g_new0(KymoSliceQuery, 1);
    query->from_ns = kymo_timeline_view_time(view, KYMO_TIMELINE_GUTTER_PX - margin_px);
    query->to_ns = kymo_timeline_view_time(view, view->width + margin_px);
    /* Runs are cut at a power of two below this, which so is the one nearest to a pixel. */
    query->pixel_ns = MAX((gint64)(ns_per_pixel(view) * G_SQRT2), 1);
    query->windows = g_array_new(FALSE, FALSE, sizeof(KymoTrackWindow));
    int top = kymo_timeline_view_scrolled_top(view), bottom = view->height + margin_px;
    for (guint row = 0; row < kymo_timeline_view_count_fixed_rows(view); row++)
        plan_row(view, row, 0, top, query->windows);
    guint end = MIN(find_scrolling_row(view, bottom - 1) + 1, view->n_rows);
    for (guint row = find_scrolling_row(view, top - margin_px); row < end; row++)
        plan_row(view, row, top - margin_px, bottom, query->windows);
    return query;
}

static void clip_to(cairo_t *cr, int left, int top, int right, int bottom)
{
    cairo_save(cr);
    cairo_rectangle(cr, left, top, MAX(right - left, 0), MAX(bottom - top, 0));
    cairo_clip(cr);
}

static void draw_track_name(const KymoTrackPlace *place, cairo_t *cr, int visible_top)
{
    const KymoTheme *theme = place->view->theme;
    const KymoTrack *track = place->track;
    /* The name stays in sight while any of its track does. */
    double middle = MIN(MAX(place->top, visible_top), place->top + place->height - 26) +
                    MIN(place->height, 30) / 2.0;
    double left = 22, right = KYMO_TIMELINE_GUTTER_PX - 8;
    kymo_set_color(cr, theme->dim_text, 1);
    if (track->kind == KYMO_TRACK_PROCESS || (track->thread != NULL && track->thread->depths > 1 &&
                                              track->kind != KYMO_TRACK_SWITCHES)) {
        cairo_move_to(cr, place->collapsed ? 9 : 7, middle - (place->collapsed ? 4 : 2));
        cairo_rel_line_to(cr, place->collapsed ? 0 : 8, place->collapsed ? 8 : 0);
        cairo_rel_line_to(cr, place->collapsed ? 5 : -4, place->collapsed ? -4 : 5);
        cairo_fill(cr);
    }
    g_autofree char *note = ops_of(place)->describe ? ops_of(place)->describe(place) : NULL;
    if (note != NULL && place->height >= 46) {
        kymo_label_draw(cr, KYMO_FONT_SMALL, note, left, middle + 16, right - left);
    } else if (note != NULL) {
        double width = kymo_label_width(KYMO_FONT_SMALL, note);
        if (kymo_label_width(KYMO_FONT_BOLD, track->name) + width + 6 <= right - left)
            kymo_label_draw(cr, KYMO_FONT_SMALL, note, right - width, middle, width);
    }
    kymo_set_color(cr, theme->text, 1);
    gboolean is_bold = track->kind == KYMO_TRACK_THREAD || track->kind == KYMO_TRACK_PROCESS;
    kymo_label_draw(cr, is_bold ? KYMO_FONT_BOLD : KYMO_FONT_NORMAL, track->name, left, middle,
                    right - left);
}

static void draw_track(const KymoTrackPlace *place, cairo_t *cr, int visible_top)
{
    const KymoTimelineView *view = place->view;
    int top = MAX(place->top, visible_top), bottom = MIN(place->top + place->height, view->height);
    if (bottom <= top)
        return;
    clip_to(cr, 0, top, view->width, bottom);
    KymoRows own = {bottom, bottom};
    if (place->slice != NULL && ops_of(place)->find_covered != NULL)
        own = ops_of(place)->find_covered(place);
    kymo_backdrop_draw(view, cr, top, own.top);
    kymo_backdrop_draw(view, cr, own.bottom, bottom);
    if (place->track->kind == KYMO_TRACK_PROCESS)
        kymo_fill_rectangle(cr, view->theme->grid, 0, top, view->width, bottom - top);
    if (bottom == place->top + place->height)
        kymo_fill_rectangle(cr, view->theme->grid, 0, bottom - 1, view->width, 1);
    if (place->track - view->timeline->tracks == view->current) {
        kymo_fill_rectangle(cr, kymo_color_mix(view->theme->panel, view->theme->accent, 0.16), 0,
                            top, KYMO_TIMELINE_GUTTER_PX - 1, place->top + place->height - 1 - top);
        kymo_fill_rectangle(cr, view->theme->accent, 0, top, 3, bottom - top);
    }
    draw_track_name(place, cr, visible_top);
    if (place->slice != NULL && ops_of(place)->draw != NULL) {
        clip_to(cr, KYMO_TIMELINE_GUTTER_PX, top, view->width, bottom);
        ops_of(place)->draw(place, cr);
        kymo_pauses_draw(place, cr);
        cairo_restore(cr);
    }
    cairo_restore(cr);
}

static void draw_rows(const KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr)
{
    int top = kymo_timeline_view_scrolled_top(view);
    guint end = MIN(find_scrolling_row(view, view->height - 1) + 1, view->n_rows);
    int bottom = top;
    for (guint row = find_scrolling_row(view, top); row < end; row++) {
        KymoTrackPlace place = kymo_timeline_view_place(view, slice, view->rows[row]);
        draw_track(&place, cr, top);
        bottom = place.top + place.height;
    }
    kymo_backdrop_draw(view, cr, bottom, view->height);
    for (guint row = kymo_timeline_view_count_fixed_rows(view); row-- > 0;) {
        KymoTrackPlace place = kymo_timeline_view_place(view, slice, view->rows[row]);
        draw_track(&place, cr, KYMO_TIMELINE_RULER_PX);
        if (place.track->kind == KYMO_TRACK_MARKERS && place.slice != NULL)
            kymo_marker_lines_draw(&place, cr);
        if (place.track->kind == KYMO_TRACK_FRAMES && place.slice != NULL)
            (place.track->lanes ? kymo_frame_lines_draw : kymo_boundary_lines_draw)(&place, cr);
    }
    if (top > KYMO_TIMELINE_RULER_PX)
        kymo_fill_rectangle(cr, view->theme->dim_text, 0, top - 1, view->width, 1);
}

/* Why the picture is empty, or NULL. */
static const char *explain_emptiness(const KymoTimelineView *view)
{
    if (view->timeline->has_only_results)
        return "Benchmark results have no timeline: compare this file with another";
    if (view->timeline->info->n_blocks == 0 && view->timeline->info->n_points == 0 &&
        kymo_last_thread(view->timeline->info) == view->timeline->info->n_threads)
        return view->timeline->info->finished ? "Nothing was recorded" : "Nothing is recorded yet";
    if (view->n_rows > 0)
        return NULL;
    return view->filter ? "No track has such a name" : "All tracks are hidden";
}

void kymo_timeline_view_draw(KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    clip_to(cr, 0, 0, view->width, view->height);

    kymo_fill_rectangle(cr, theme->panel, 0, 0, gutter, view->height);
    kymo_ruler_draw(view, cr);
    kymo_fill_rectangle(cr, theme->grid, gutter - 1, 0, 1, view->height);

    draw_rows(view, slice, cr);
    if (slice != NULL) {
        clip_to(cr, gutter, KYMO_TIMELINE_RULER_PX, view->width, view->height);
        kymo_flows_draw(view, slice, cr);
        cairo_restore(cr);
    }
    clip_to(cr, gutter, 0, view->width, view->height);
    kymo_change_lines_draw(view, cr);
    kymo_marks_draw(view, cr);
    if (explain_emptiness(view) != NULL) {
        kymo_set_color(cr, theme->dim_text, 1);
        kymo_label_draw_centered(cr, KYMO_FONT_NORMAL, explain_emptiness(view),
                                 (gutter + view->width) / 2.0, view->height / 2.0);
    }
    cairo_restore(cr);
    cairo_restore(cr);
}

const KymoRun *kymo_timeline_view_find_run(const KymoTimelineView *view, const KymoRun *runs,
                                           gsize n_runs, double x, double slack_px)
{
    const KymoRun *nearest = NULL;
    for (gsize i = 0; i < n_runs; i++) {
        double distance = MAX(kymo_timeline_view_x(view, runs[i].start_ns) - x,
                              x - kymo_timeline_view_x(view, runs[i].end_ns));
        if (distance <= slack_px && !kymo_timeline_view_hides(view, runs[i].descriptor)) {
            nearest = &runs[i];
            slack_px = distance;
        }
    }
    return nearest;
}

KymoHit kymo_timeline_view_pick(const KymoTimelineView *view, const KymoSlice *slice, double x,
                                double y)
{
    if (y < KYMO_TIMELINE_RULER_PX)
        return (KymoHit){.kind = x >= KYMO_TIMELINE_GUTTER_PX ? KYMO_HIT_RULER : KYMO_HIT_NOTHING,
                         .track = KYMO_NO_TRACK};
    guint row = y < kymo_timeline_view_scrolled_top(view)
                    ? kymo_timeline_view_find_row(view, 0, (int)y - KYMO_TIMELINE_RULER_PX)
                    : find_scrolling_row(view, (int)y);
    if (row >= view->n_rows)
        return (KymoHit){.kind = KYMO_HIT_NOTHING, .track = KYMO_NO_TRACK};
    KymoHit hit = {.track = view->rows[row]};
    KymoTrackPlace place = kymo_timeline_view_place(view, slice, hit.track);
    if (x < KYMO_TIMELINE_GUTTER_PX)
        hit.kind = KYMO_HIT_TRACK_NAME;
    else if (place.slice != NULL && ops_of(&place)->pick != NULL)
        ops_of(&place)->pick(&place, x, y, &hit);
    return hit;
}
