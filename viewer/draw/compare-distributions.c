#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

#define AXIS_PX 22 /* under the curves: ticks, then labels */

typedef struct {
    double log_from, log_to;
    cairo_rectangle_t area;
} Axis;

static double quantile_of(const GArray *sorted, double q)
{
    return kymo_quantile((const double *)sorted->data, sorted->len, q);
}

static double offset_of(const Axis *axis, double ns)
{
    return (log(ns) - axis->log_from) / (axis->log_to - axis->log_from) * axis->area.width;
}

/* The slowest few samples are left off, or they would squeeze the rest into a line. */
static Axis fit_axis(const KymoBenchmarkChange *benchmark, cairo_rectangle_t area)
{
    double from = INFINITY, to = -INFINITY;
    for (int side = 0; side < KYMO_SIDES; side++) {
        const GArray *samples = benchmark->runs[side].sample_ns;
        if (!isnan(benchmark->runs[side].typical_ns)) {
            from = fmin(from, log(quantile_of(samples, 0)));
            to = fmax(to, log(quantile_of(samples, 0.95)));
        }
    }
    double padding = fmax((to - from) * 0.1, 0.01);
    return (Axis){from - padding, to + padding, area};
}

/* A Gaussian density for each pixel, with a peak of 1. */
static double *estimate_density(const Axis *axis, const GArray *samples, int width)
{
    g_autofree double *counts = g_new0(double, width);
    for (guint i = 0; i < samples->len; i++) {
        double x = offset_of(axis, g_array_index(samples, double, i));
        if (x >= 0 && x < width)
            counts[(int)x]++;
    }
    double spread_px =
        offset_of(axis, quantile_of(samples, 0.75)) - offset_of(axis, quantile_of(samples, 0.25));
    double bandwidth_px = CLAMP(0.5 * spread_px * pow(samples->len, -0.2), 2.5, 12);
    int reach_px = (int)(3.5 * bandwidth_px);
    double *density = g_new0(double, width), peak = 0;
    for (int from = 0; from < width; from++)
        for (int x = MAX(from - reach_px, 0); counts[from] > 0 && x < MIN(from + reach_px, width);
             x++) {
            density[x] += counts[from] * exp(-0.5 * pow((x - from) / bandwidth_px, 2));
            peak = fmax(peak, density[x]);
        }
    for (int x = 0; x < width && peak > 0; x++)
        density[x] /= peak;
    return density;
}

static void draw_run(cairo_t *cr, const Axis *axis, const KymoBenchmarkRun *run, KymoSide side,
                     KymoColor color)
{
    int width = (int)axis->area.width;
    double left = axis->area.x, rise = axis->area.height - AXIS_PX, floor_y = axis->area.y + rise;
    g_autofree double *density = estimate_density(axis, run->sample_ns, width);
    cairo_move_to(cr, left, floor_y);
    for (int x = 0; x < width; x++)
        cairo_line_to(cr, left + x + 0.5, floor_y - density[x] * rise);
    cairo_line_to(cr, left + width, floor_y);
    kymo_set_color(cr, color, side == KYMO_BASE ? 0.42 : 0.14);
    cairo_fill_preserve(cr);
    /* Only the new run has an outline, so the two differ by more than their colour. */
    if (side == KYMO_NEW) {
        kymo_set_color(cr, color, 1);
        cairo_set_line_width(cr, 1.25);
        cairo_stroke(cr);
    }
    cairo_new_path(cr);
    for (guint i = 0; i < run->process_ns->len; i++) {
        double x = offset_of(axis, g_array_index(run->process_ns, double, i));
        if (x < width)
            kymo_fill_rectangle(cr, color, round(left + x), floor_y + 2 + 4 * side, 1, 4);
    }
}

void kymo_compare_draw_distributions(cairo_t *cr, const KymoTheme *theme,
                                     const KymoBenchmarkChange *benchmark,
                                     const KymoColor colors[KYMO_SIDES], cairo_rectangle_t area)
{
    Axis axis = fit_axis(benchmark, area);
    if (!isfinite(axis.log_from) || area.width < 20)
        return;
    kymo_fill_rectangle(cr, theme->grid, area.x, area.y + area.height - AXIS_PX, area.width, 1);
    gint64 n_beyond = 0;
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoBenchmarkRun *run = &benchmark->runs[side];
        if (isnan(run->typical_ns))
            continue;
        draw_run(cr, &axis, run, side, colors[side]);
        for (guint i = 0; i < run->sample_ns->len; i++)
            n_beyond += log(g_array_index(run->sample_ns, double, i)) > axis.log_to;
    }

    double label_y = area.y + area.height - 5, right = area.x + area.width;
    g_autofree char *from = kymo_format_duration(exp(axis.log_from));
    g_autofree char *to = kymo_format_duration(exp(axis.log_to));
    g_autofree char *end = n_beyond > 0
                               ? g_strdup_printf("%s, %" G_GINT64_FORMAT " beyond", to, n_beyond)
                               : g_strdup(to);
    double x =
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_SMALL, from, area.x, label_y, right);
    x = fmax(x + 8, right - kymo_label_width(KYMO_FONT_SMALL, end));
    kymo_compare_text(cr, theme->dim_text, KYMO_FONT_SMALL, end, x, label_y, right + 1);
}
