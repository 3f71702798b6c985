/* A counter's track. Each column of pixels spans the least and greatest value in it. */
#include <math.h>

#include "viewer/analysis/exact.h"
#include "viewer/draw/timeline-track.h"

#define HEIGHT_PX 56

typedef struct {
    double low, high; /* NaN where the counter has no value */
} Span;

static const KymoDescriptor *descriptor_of(const KymoTrackPlace *place)
{
    guint32 id = kymo_track_find_shown_descriptor(place->track, place->view->hidden);
    return id != 0 ? &place->view->timeline->info->descriptors[id] : NULL;
}

static int measure(const KymoTrackPlace *place)
{
    return descriptor_of(place) ? HEIGHT_PX : 0;
}

static int column_of(const KymoTimelineView *view, gint64 time_ns)
{
    return (int)floor(kymo_timeline_view_x(view, time_ns)) - KYMO_TIMELINE_GUTTER_PX;
}

static void widen(Span *span, double low, double high)
{
    *span = (Span){fmin(span->low, low), fmax(span->high, high)};
}

static void widen_columns(Span *columns, int n_columns, int first, int last, Span span)
{
    for (int i = MAX(first, 0); i <= last && i < n_columns; i++)
        widen(&columns[i], span.low, span.high);
}

/* A value holds until the next, or until its process ends. */
static Span *sample(const KymoTrackPlace *place, int n_columns)
{
    const KymoTimelineView *view = place->view;
    Span *columns = g_new0(Span, n_columns);
    for (int i = 0; i < n_columns; i++)
        columns[i] = (Span){NAN, NAN};
    double held = NAN;
    int held_from = 0;
    for (guint i = 0; i < place->slice->points->len; i++) {
        const KymoRun *run = &g_array_index(place->slice->points, KymoRun, i);
        if (kymo_timeline_view_hides(view, run->descriptor))
            continue;
        int first = column_of(view, run->start_ns), last = column_of(view, run->end_ns);
        if (run->end_ns == view->visible.to_ns)
            first = MIN(first, last = n_columns - 1);
        widen_columns(columns, n_columns, held_from, first, (Span){held, held});
        widen_columns(columns, n_columns, first, last, (Span){run->min, run->max});
        held = run->last;
        held_from = last;
    }
    widen_columns(columns, n_columns, held_from, column_of(view, place->track->process->end_ns),
                  (Span){held, held});
    return columns;
}

/* Zero and every finite value in sight. Infinities are drawn at the edges. */
static Span choose_scale(const Span *columns, int n_columns)
{
    Span scale = {0, 0};
    for (int i = 0; i < n_columns; i++) {
        if (isfinite(columns[i].low))
            widen(&scale, columns[i].low, columns[i].low);
        if (isfinite(columns[i].high))
            widen(&scale, columns[i].high, columns[i].high);
    }
    if (scale.high / 2 == scale.low / 2)
        scale.high = 1;
    return scale;
}

static int y_of(const KymoTrackPlace *place, Span scale, double value)
{
    /* Halved, as the difference of two doubles can overflow. */
    double share = (value / 2 - scale.low / 2) / (scale.high / 2 - scale.low / 2);
    int bottom = place->top + place->height - 4, room = place->height - 10;
    return bottom - (int)lround(CLAMP(share, 0, 1) * room);
}

static void draw_bound(const KymoTrackPlace *place, cairo_t *cr, double value, int top)
{
    g_autofree char *text = kymo_format_reading(value, descriptor_of(place)->unit);
    double width = kymo_label_width(KYMO_FONT_SMALL, text);
    kymo_set_color(cr, place->view->theme->background, 0.75);
    cairo_rectangle(cr, KYMO_TIMELINE_GUTTER_PX, top, ceil(width) + 8, 14);
    cairo_fill(cr);
    kymo_set_color(cr, place->view->theme->dim_text, 1);
    kymo_label_draw(cr, KYMO_FONT_SMALL, text, KYMO_TIMELINE_GUTTER_PX + 4, top + 7, width);
}

static void draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTheme *theme = place->view->theme;
    int n_columns = MAX(place->view->width - KYMO_TIMELINE_GUTTER_PX, 1);
    g_autofree Span *columns = sample(place, n_columns);
    Span scale = choose_scale(columns, n_columns);
    KymoColor color = kymo_timeline_view_color(place->view, descriptor_of(place)->id);
    KymoColor area = kymo_color_mix(color, theme->background, 0.65);
    KymoColor line = kymo_color_mix(color, theme->text, 0.15);
    int zero_y = y_of(place, scale, 0);

    KymoPixels pixels = kymo_pixels_begin(cr);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < n_columns; i++) {
            if (isnan(columns[i].low) || isnan(columns[i].high))
                continue;
            int x = KYMO_TIMELINE_GUTTER_PX + i;
            int top = y_of(place, scale, columns[i].high),
                bottom = y_of(place, scale, columns[i].low);
            gboolean is_infinite = isinf(columns[i].low) || isinf(columns[i].high);
            if (pass == 0)
                kymo_pixels_fill(&pixels, area, x, MIN(top, zero_y), x + 1,
                                 MAX(bottom, zero_y) + 1);
            else
                kymo_pixels_fill(&pixels, is_infinite ? theme->error : line, x, top, x + 1,
                                 bottom + 1);
        }
    }
    kymo_pixels_end(&pixels);
    draw_bound(place, cr, scale.high, place->top + 1);
    if (scale.low < 0)
        draw_bound(place, cr, scale.low, place->top + place->height - 16);
}

static void pick(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    for (guint i = 0; i < place->slice->points->len; i++) {
        const KymoRun *run = &g_array_index(place->slice->points, KymoRun, i);
        if (kymo_timeline_view_x(place->view, run->start_ns) < floor(x) + 1 &&
            !kymo_timeline_view_hides(place->view, run->descriptor))
            *hit = (KymoHit){KYMO_HIT_COUNTER, hit->track, .run = run};
    }
}

static char *describe(const KymoTrackPlace *place)
{
    return g_strdup(descriptor_of(place)->unit);
}

const KymoTrackOps kymo_counter_track_ops = {
    .measure = measure, .draw = draw, .pick = pick, .describe = describe};
