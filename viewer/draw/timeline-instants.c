/* Events and markers. */
#include <math.h>

#include "viewer/draw/pixels.h"
#include "viewer/draw/timeline-track.h"

#define RADIUS_PX 5
#define MIN_LINE_SPACING_PX 24

static GPtrArray *list_shown(const KymoTrackPlace *place)
{
    GPtrArray *shown = g_ptr_array_new();
    for (guint i = 0; i < place->slice->points->len; i++) {
        KymoRun *run = &g_array_index(place->slice->points, KymoRun, i);
        double x = kymo_timeline_view_x(place->view, run->end_ns);
        if (x >= KYMO_TIMELINE_GUTTER_PX && x <= place->view->width &&
            !kymo_timeline_view_hides(place->view, run->descriptor))
            g_ptr_array_add(shown, run);
    }
    return shown;
}

/* What lies on the right edge is drawn on the last pixel. */
static int x_of(const KymoTimelineView *view, gint64 time_ns)
{
    return MIN((int)floor(kymo_timeline_view_x(view, time_ns)), view->width - 1);
}

static void draw_name(const KymoTimelineView *view, cairo_t *cr, const KymoRun *run, double x,
                      double end, int middle_y)
{
    if (end - x < 24)
        return;
    kymo_set_color(cr, view->theme->text, 0.85);
    x += kymo_label_draw(cr, KYMO_FONT_SMALL,
                         view->timeline->info->descriptors[run->descriptor].name, x, middle_y,
                         end - x) +
         6;
    kymo_set_color(cr, view->theme->dim_text, 1);
    if (run->text != NULL && end - x >= 24)
        kymo_label_draw(cr, KYMO_FONT_SMALL, run->text, x, middle_y, end - x);
}

void kymo_instants_draw(const KymoTrackPlace *place, cairo_t *cr, int middle_y)
{
    const KymoTimelineView *view = place->view;
    g_autoptr(GPtrArray) shown = list_shown(place);
    KymoPixels pixels = kymo_pixels_begin(cr);
    for (guint i = 0; i < shown->len; i++) {
        const KymoRun *run = shown->pdata[i];
        kymo_pixels_fill(&pixels, kymo_timeline_view_color(view, run->descriptor),
                         x_of(view, run->start_ns), middle_y - RADIUS_PX + 1,
                         x_of(view, run->end_ns) + 1, middle_y + RADIUS_PX - 1);
    }
    kymo_pixels_end(&pixels);

    /* Crowded ones stay ticks. */
    for (guint i = 0; i < shown->len; i++) {
        const KymoRun *run = shown->pdata[i];
        int x = x_of(view, run->end_ns), next = view->width + 2 * RADIUS_PX;
        if (i + 1 < shown->len)
            next = x_of(view, ((const KymoRun *)shown->pdata[i + 1])->start_ns);
        if (next - x < 2 * RADIUS_PX)
            continue;
        kymo_set_color(cr, kymo_timeline_view_color(view, run->descriptor), 1);
        cairo_move_to(cr, x + 0.5, middle_y - RADIUS_PX);
        cairo_rel_line_to(cr, RADIUS_PX, RADIUS_PX);
        cairo_rel_line_to(cr, -RADIUS_PX, RADIUS_PX);
        cairo_rel_line_to(cr, -RADIUS_PX, -RADIUS_PX);
        cairo_fill(cr);
        draw_name(view, cr, run, x + RADIUS_PX + 4, next - 2 * RADIUS_PX, middle_y);
    }
}

void kymo_instants_pick(const KymoTrackPlace *place, double x, KymoHit *hit)
{
    const GArray *points = place->slice->points;
    hit->run = kymo_timeline_view_find_run(place->view, (const KymoRun *)points->data, points->len,
                                           x, RADIUS_PX + 1);
    hit->kind = hit->run ? KYMO_HIT_INSTANTS : KYMO_HIT_NOTHING;
}

void kymo_marker_lines_draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    g_autoptr(GPtrArray) shown = list_shown(place);
    int top = place->top + place->height / 2 + RADIUS_PX, previous_x = -MIN_LINE_SPACING_PX;
    for (guint i = 0; i < shown->len; i++) {
        const KymoRun *run = shown->pdata[i];
        int x = x_of(view, run->end_ns);
        /* Of a crowd only the first gets a line, or they would cover the tracks. */
        if (x - previous_x >= MIN_LINE_SPACING_PX) {
            KymoColor color = kymo_timeline_view_color(view, run->descriptor);
            kymo_set_color(cr, kymo_color_mix(color, view->theme->text, 0.3), 0.7);
            cairo_rectangle(cr, x, top, 1, view->height - top);
            cairo_fill(cr);
        }
        previous_x = x;
    }
}

static int measure_markers(const KymoTrackPlace *place)
{
    return kymo_track_find_shown_descriptor(place->track, place->view->hidden) ? 26 : 0;
}

static void draw_markers(const KymoTrackPlace *place, cairo_t *cr)
{
    kymo_instants_draw(place, cr, place->top + place->height / 2);
}

static void pick_marker(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    kymo_instants_pick(place, x, hit);
}

const KymoTrackOps kymo_marker_track_ops = {
    .measure = measure_markers, .draw = draw_markers, .pick = pick_marker};
