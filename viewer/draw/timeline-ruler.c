#include <math.h>

#include "viewer/analysis/exact.h"
#include "viewer/draw/timeline-track.h"

#define MIN_TICK_SPACING_PX 96
#define SECOND_NS 1000000000

/* 1, 2 or 5 times a power of ten. */
static gint64 choose_step(const KymoTimelineView *view)
{
    gint64 least_ns = kymo_timeline_view_time(view, KYMO_TIMELINE_GUTTER_PX + MIN_TICK_SPACING_PX) -
                      view->visible.from_ns;
    for (gint64 power = 1;; power *= 10) {
        if (least_ns <= 5 * power)
            return power * (least_ns <= power ? 1 : least_ns <= 2 * power ? 2 : 5);
    }
}

static gint64 round_down(gint64 time_ns, gint64 step_ns)
{
    return time_ns - (time_ns % step_ns + step_ns) % step_ns;
}

KymoColor *kymo_backdrop_dup_columns(const KymoTimelineView *view, int n_spare)
{
    const KymoTheme *theme = view->theme;
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    KymoColor *colors = g_new(KymoColor, view->width + n_spare);
    for (int x = 0; x < view->width + n_spare; x++)
        colors[x] = theme->background;
    KymoColor faint = kymo_color_mix(theme->background, theme->grid, 0.55);
    gint64 step_ns = choose_step(view);
    for (gint64 tick_ns = round_down(view->visible.from_ns, step_ns);
         tick_ns <= view->visible.to_ns; tick_ns += step_ns) {
        int x = (int)floor(kymo_timeline_view_x(view, tick_ns));
        if (x >= gutter && x < view->width)
            colors[x] = faint;
    }
    return colors;
}

void kymo_backdrop_draw(const KymoTimelineView *view, cairo_t *cr, int top, int bottom)
{
    if (top >= bottom)
        return;
    g_autofree KymoColor *colors = kymo_backdrop_dup_columns(view, 0);
    KymoPixels pixels = kymo_pixels_begin(cr);
    pixels.clip_right = MIN(pixels.clip_right, view->width);
    pixels.clip_left = MAX(pixels.clip_left, KYMO_TIMELINE_GUTTER_PX);
    kymo_pixels_fill_columns(&pixels, colors, top, bottom);
    kymo_pixels_end(&pixels);
}

void kymo_ruler_draw(const KymoTimelineView *view, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    const int gutter = KYMO_TIMELINE_GUTTER_PX, height = KYMO_TIMELINE_RULER_PX;
    kymo_fill_rectangle(cr, theme->panel, 0, 0, view->width, height - 1);
    kymo_fill_rectangle(cr, theme->grid, 0, height - 1, view->width, 1);

    /* Zoomed in, the digits that all ticks share are written once, in the corner. */
    gint64 step_ns = choose_step(view), shared_ns = 1000;
    while (shared_ns <= SECOND_NS && shared_ns < step_ns * 50)
        shared_ns *= 1000;
    gint64 base_ns = shared_ns > SECOND_NS ? 0 : view->visible.from_ns / shared_ns * shared_ns;
    if (base_ns != 0) {
        g_autofree char *base = kymo_format_instant(base_ns);
        double width = MIN(kymo_label_width(KYMO_FONT_BOLD, base), gutter - 16);
        kymo_set_color(cr, theme->text, 1);
        kymo_label_draw(cr, KYMO_FONT_BOLD, base, gutter - 8 - width, height / 2.0, width);
    }

    for (gint64 tick_ns = round_down(view->visible.from_ns, step_ns);
         tick_ns <= view->visible.to_ns; tick_ns += step_ns) {
        double x = floor(kymo_timeline_view_x(view, tick_ns));
        if (x < gutter)
            continue;

        kymo_fill_rectangle(cr, theme->neutral, x, 8, 1, height - 8);
        g_autofree char *time = kymo_format_instant(tick_ns - base_ns);
        g_autofree char *label =
            g_strconcat(base_ns != 0 && tick_ns >= base_ns ? "+" : "", time, NULL);
        kymo_set_color(cr, theme->dim_text, 1);
        if (x + 5 + kymo_label_width(KYMO_FONT_SMALL, label) <= view->width)
            kymo_label_draw(cr, KYMO_FONT_SMALL, label, x + 5, height / 2.0, view->width);
    }
}
