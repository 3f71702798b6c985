/* What is drawn across tracks for frames and flows. */
#include <math.h>

#include "viewer/draw/timeline-track.h"

#define MIN_FRAME_PX 16
#define HEAD_PX 7

void kymo_frame_lines_draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    const KymoRuns *frames = place->slice->blocks;
    int top = kymo_timeline_view_scrolled_top(view);
    kymo_set_color(cr, view->theme->text, 0.25);
    for (gsize i = 0, next_unlined = 0; frames != NULL && i < frames->n_runs; i++) {
        const KymoRun *run = &frames->runs[i];
        const double edges[] = {floor(kymo_timeline_view_x(view, run->start_ns)),
                                floor(kymo_timeline_view_x(view, run->end_ns))};
        if (run->count > 1 || edges[1] - edges[0] < MIN_FRAME_PX ||
            kymo_timeline_view_hides(view, run->descriptor))
            continue;
        for (int edge = i > 0 && next_unlined == i; edge < 2; edge++) {
            if (edges[edge] >= KYMO_TIMELINE_GUTTER_PX && edges[edge] < view->width) {
                cairo_rectangle(cr, edges[edge] - 1, top, 1, view->height - top);
                cairo_fill(cr);
            }
        }
        next_unlined = i + 1;
    }
}

typedef struct {
    double x, y;
} Point;

/* FALSE if the thread's track is not shown. */
static gboolean locate(const KymoTimelineView *view, const KymoSlice *slice, guint32 thread,
                       gint64 time_ns, Point *point)
{
    KymoTrackPlace place = kymo_timeline_view_place(view, slice, view->timeline->track_of[thread]);
    if (place.height == 0)
        return FALSE;
    /* Far ends are brought nearer, since cairo's cost grows with a curve's length. */
    point->x = CLAMP(kymo_timeline_view_x(view, time_ns), -view->width, 2 * view->width);
    point->y = CLAMP(kymo_thread_track_find_y(&place, time_ns), -view->height, 2 * view->height);
    return TRUE;
}

static void draw_arrow(cairo_t *cr, Point from, Point to)
{
    double bend = CLAMP((to.x - from.x) / 2, 0, 60), lift = fabs(to.y - from.y) < 4 ? 14 : 0;
    Point last = {to.x - bend, to.y - lift - (to.y - from.y) / 4};
    double angle = atan2(to.y - last.y, to.x - last.x);
    cairo_move_to(cr, from.x, from.y);
    cairo_curve_to(cr, from.x + bend, from.y - lift + (to.y - from.y) / 4, last.x, last.y, to.x,
                   to.y);
    cairo_stroke(cr);
    cairo_arc(cr, from.x, from.y, 2, 0, 2 * G_PI);
    cairo_fill(cr);
    cairo_move_to(cr, to.x, to.y);
    for (int side = -1; side <= 1; side += 2)
        cairo_line_to(cr, to.x - HEAD_PX * cos(angle + 0.45 * side),
                      to.y - HEAD_PX * sin(angle + 0.45 * side));
    cairo_fill(cr);
}

static void draw_arrows(const KymoTimelineView *view, const KymoSlice *slice, const GArray *flows,
                        double alpha, cairo_t *cr)
{
    for (guint i = 0; i < flows->len; i++) {
        const KymoInterval *flow = &g_array_index(flows, KymoInterval, i);
        gint32 color = view->timeline->info->descriptors[flow->descriptor].color;
        Point from, to;
        if (kymo_timeline_view_hides(view, flow->descriptor) ||
            !locate(view, slice, flow->begin_thread, flow->start_ns, &from) ||
            !locate(view, slice, flow->end_thread, flow->end_ns, &to))
            continue;
        kymo_set_color(cr, color != KYMO_NO_COLOR ? (KymoColor)color : view->theme->text, alpha);
        draw_arrow(cr, from, to);
    }
}

void kymo_flows_draw(const KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr)
{
    const KymoLinks *links = view->links;
    gboolean has_own = links != NULL && (links->is_of_span || links->flows->len > 0);
    cairo_set_line_width(cr, 1);
    /* The more there are, the fainter, so that the labels under them can still be read. */
    if (slice->flows != NULL)
        draw_arrows(view, slice, slice->flows,
                    has_own ? 0.1 : 0.6 - 0.45 * sqrt((double)slice->flows->len / KYMO_MOST_ARROWS),
                    cr);
    cairo_set_line_width(cr, 1.75);
    if (has_own)
        draw_arrows(view, slice, links->flows, 1, cr);
    if (slice->has_more_flows) {
        const char *hint = "Zoom in to see flows";
        double width = ceil(kymo_label_width(KYMO_FONT_SMALL, hint)), x = view->width - width - 8;
        kymo_fill_rectangle(cr, view->theme->panel, x - 8, view->height - 18, width + 16, 18);
        kymo_set_color(cr, view->theme->dim_text, 1);
        kymo_label_draw(cr, KYMO_FONT_SMALL, hint, x, view->height - 9, width);
    }
}
