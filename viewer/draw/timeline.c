#include "viewer/draw/timeline.h"

#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/timeline-track.h"

#define UNKNOWN_COLOR G_MAXUINT32
#define FAR_OUTSIDE_PX 1e6

static int measure_heading(const KymoTrackPlace *place)
{
    return 26;
}

static char *describe_process(const KymoTrackPlace *place)
{
    return g_strdup_printf("%d", place->track->process->pid);
}

static const KymoTrackOps *ops_of(const KymoTrackPlace *place)
{
    static const KymoTrackOps heading = {.measure = measure_heading, .describe = describe_process};
    static const KymoTrackOps *const ops[KYMO_TRACK_KIND_COUNT] = {
        [KYMO_TRACK_MARKERS] = &kymo_marker_track_ops,
        [KYMO_TRACK_PROCESS] = &heading,
        [KYMO_TRACK_THREAD] = &kymo_thread_track_ops,
        [KYMO_TRACK_COUNTER] = &kymo_counter_track_ops,
    };
    return ops[place->track->kind];
}

/* The markers' track stays under the ruler while the others scroll. */
static guint count_pinned(const KymoTimelineView *view)
{
    return view->timeline->n_tracks > 0 && view->timeline->tracks->kind == KYMO_TRACK_MARKERS;
}

static int scrolled_top(const KymoTimelineView *view)
{
    return KYMO_TIMELINE_RULER_PX + view->tops[count_pinned(view)];
}

static KymoTrackPlace place_of(const KymoTimelineView *view, const KymoSlice *slice, guint track)
{
    int scroll_y = track < count_pinned(view) ? 0 : view->scroll_y;
    return (KymoTrackPlace){
        .view = view,
        .track = &view->timeline->tracks[track],
        .slice = slice ? kymo_slice_find_track(slice, track) : NULL,
        .collapsed = view->collapsed[track],
        .top = KYMO_TIMELINE_RULER_PX + view->tops[track] - scroll_y,
        .height = view->tops[track + 1] - view->tops[track],
    };
}

/* The first scrolling track that ends below y, or n_tracks. */
static guint find_track(const KymoTimelineView *view, int y)
{
    guint low = count_pinned(view), high = view->timeline->n_tracks;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (KYMO_TIMELINE_RULER_PX + view->tops[middle + 1] - view->scroll_y > y)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void lay_out(KymoTimelineView *view)
{
    for (guint i = 0; i < view->timeline->n_tracks; i++) {
        KymoTrackPlace place = place_of(view, NULL, i);
        view->tops[i + 1] = MIN(view->tops[i] + ops_of(&place)->measure(&place), G_MAXINT / 4);
    }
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
    view->visible.from_ns = opening_start_ns(info, view->whole);
    view->collapsed = g_new0(guint8, timeline->n_tracks);
    view->tops = g_new0(int, timeline->n_tracks + 1);
    view->palette = g_new(KymoColor, info->n_descriptors + 1);
    kymo_timeline_view_set_theme(view, kymo_theme_get(FALSE));
    lay_out(view);
    return view;
}

void kymo_timeline_view_free(KymoTimelineView *view)
{
    g_free(view->collapsed);
    g_free(view->tops);
    g_free(view->palette);
    g_free(view);
}

void kymo_timeline_view_set_theme(KymoTimelineView *view, const KymoTheme *theme)
{
    if (view->theme == theme)
        return;
    view->theme = theme;
    for (guint32 id = 0; id <= view->timeline->info->n_descriptors; id++)
        view->palette[id] = UNKNOWN_COLOR;
}

void kymo_timeline_view_set_hidden(KymoTimelineView *view, const guint8 *hidden)
{
    view->hidden = hidden;
    lay_out(view);
}

void kymo_timeline_view_toggle_track(KymoTimelineView *view, guint track)
{
    view->collapsed[track] = !view->collapsed[track];
    lay_out(view);
    /* A track collapsed from the middle of its depths would end up above the picture. */
    if (track >= count_pinned(view))
        view->scroll_y = MIN(view->scroll_y, view->tops[track] - view->tops[count_pinned(view)]);
}

int kymo_timeline_view_measure(const KymoTimelineView *view)
{
    return KYMO_TIMELINE_RULER_PX + view->tops[view->timeline->n_tracks];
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

KymoColor kymo_timeline_view_color(const KymoTimelineView *view, guint32 descriptor)
{
    if (view->palette[descriptor] == UNKNOWN_COLOR)
        view->palette[descriptor] =
            kymo_descriptor_color(view->theme, &view->timeline->info->descriptors[descriptor]);
    return view->palette[descriptor];
}

static void plan_track(const KymoTimelineView *view, guint track, int margin_px, GArray *windows)
{
    KymoTrackPlace place = place_of(view, NULL, track);
    KymoTrackWindow window = {.track = track};
    if (place.height == 0)
        return;
    if (ops_of(&place)->find_depths != NULL)
        ops_of(&place)->find_depths(&place, scrolled_top(view) - margin_px,
                                    view->height + margin_px, &window);
    g_array_append_val(windows, window);
}

KymoSliceQuery *kymo_timeline_view_plan(const KymoTimelineView *view, int margin_px)
{
    KymoSliceQuery *query = g_new0(KymoSliceQuery, 1);
    query->from_ns = kymo_timeline_view_time(view, KYMO_TIMELINE_GUTTER_PX - margin_px);
    query->to_ns = kymo_timeline_view_time(view, view->width + margin_px);
    query->pixel_ns = MAX((gint64)ns_per_pixel(view), 1);
    query->windows = g_array_new(FALSE, FALSE, sizeof(KymoTrackWindow));
    if (count_pinned(view) > 0)
        plan_track(view, 0, margin_px, query->windows);
    guint last = find_track(view, view->height + margin_px - 1);
    for (guint i = find_track(view, scrolled_top(view) - margin_px);
         i <= last && i < view->timeline->n_tracks; i++)
        plan_track(view, i, margin_px, query->windows);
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
    double left = track->kind == KYMO_TRACK_PROCESS ? 8 : 22, right = KYMO_TIMELINE_GUTTER_PX - 8;
    kymo_set_color(cr, theme->dim_text, 1);
    if (track->thread != NULL && track->thread->depths > 1) {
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
    if (place->track->kind == KYMO_TRACK_PROCESS)
        kymo_fill_rectangle(cr, view->theme->grid, 0, top, view->width, bottom - top);
    if (bottom == place->top + place->height)
        kymo_fill_rectangle(cr, view->theme->grid, 0, bottom - 1, view->width, 1);
    draw_track_name(place, cr, visible_top);
    if (place->slice != NULL && ops_of(place)->draw != NULL) {
        clip_to(cr, KYMO_TIMELINE_GUTTER_PX, top, view->width, bottom);
        ops_of(place)->draw(place, cr);
        cairo_restore(cr);
    }
    cairo_restore(cr);
}

static void draw_selection(const KymoTimelineView *view, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    double left = floor(kymo_timeline_view_x(view, view->selection.from_ns));
    double right = floor(kymo_timeline_view_x(view, view->selection.to_ns));
    if (right < KYMO_TIMELINE_GUTTER_PX || left > view->width)
        return;
    kymo_set_color(cr, theme->accent, 0.14);
    cairo_rectangle(cr, left, 0, right - left, view->height);
    cairo_fill(cr);
    kymo_fill_rectangle(cr, theme->accent, left, 0, 1, view->height);
    kymo_fill_rectangle(cr, theme->accent, right, 0, 1, view->height);

    g_autofree char *length =
        kymo_format_duration((double)(view->selection.to_ns - view->selection.from_ns));
    double width = ceil(kymo_label_width(KYMO_FONT_BOLD, length)) + 16;
    double middle = (MAX(left, KYMO_TIMELINE_GUTTER_PX) + MIN(right, view->width)) / 2;
    double x = floor(CLAMP(middle - width / 2, KYMO_TIMELINE_GUTTER_PX, view->width - width));
    kymo_fill_rectangle(cr, theme->accent, MIN(x, left), 4, MAX(x + width, right) - MIN(x, left),
                        20);
    kymo_set_color(cr, kymo_label_color(theme->accent), 1);
    kymo_label_draw(cr, KYMO_FONT_BOLD, length, x + 8, 14, width);
}

void kymo_timeline_view_draw(KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    clip_to(cr, 0, 0, view->width, view->height);
    kymo_fill_rectangle(cr, theme->background, gutter, 0, view->width - gutter, view->height);
    kymo_fill_rectangle(cr, theme->panel, 0, 0, gutter, view->height);
    kymo_ruler_draw(view, cr);
    kymo_fill_rectangle(cr, theme->grid, gutter - 1, 0, 1, view->height);

    guint last = find_track(view, view->height - 1);
    for (guint i = find_track(view, scrolled_top(view)); i <= last && i < view->timeline->n_tracks;
         i++) {
        KymoTrackPlace place = place_of(view, slice, i);
        draw_track(&place, cr, scrolled_top(view));
    }
    if (count_pinned(view) > 0) {
        KymoTrackPlace place = place_of(view, slice, 0);
        draw_track(&place, cr, KYMO_TIMELINE_RULER_PX);
        if (place.slice != NULL)
            kymo_marker_lines_draw(&place, cr);
    }
    clip_to(cr, gutter, 0, view->width, view->height);
    if (view->selection.to_ns > view->selection.from_ns)
        draw_selection(view, cr);
    if (view->timeline->info->n_blocks == 0 && view->timeline->info->n_points == 0) {
        kymo_set_color(cr, theme->dim_text, 1);
        kymo_label_draw_centered(cr, KYMO_FONT_NORMAL, "Nothing was recorded",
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
        return (KymoHit){.kind = x >= KYMO_TIMELINE_GUTTER_PX ? KYMO_HIT_RULER : KYMO_HIT_NOTHING};
    KymoHit hit = {.track = y < scrolled_top(view) ? 0 : find_track(view, (int)y)};
    if (hit.track >= view->timeline->n_tracks)
        return (KymoHit){.kind = KYMO_HIT_NOTHING};
    KymoTrackPlace place = place_of(view, slice, hit.track);
    if (x < KYMO_TIMELINE_GUTTER_PX)
        hit.kind = KYMO_HIT_TRACK_NAME;
    else if (place.slice != NULL && ops_of(&place)->pick != NULL)
        ops_of(&place)->pick(&place, x, y, &hit);
    return hit;
}
