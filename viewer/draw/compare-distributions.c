#include <math.h>

#include "viewer/draw/compare-parts.h"

/* Fewer than this are smoothed into one shape, as their bumps mean nothing. */
#define FEW_SAMPLES 20

static double quantile_of(const GArray *sorted, double q)
{
    return kymo_quantile((const double *)sorted->data, sorted->len, q);
}

KymoLogAxis kymo_distributions_fit(const GArray *const sorted[KYMO_SIDES], double quantile)
{
    double low = INFINITY, high = 0;
    for (int side = 0; side < KYMO_SIDES; side++)
        if (sorted[side] != NULL) {
            low = fmin(low, quantile_of(sorted[side], 0));
            high = fmax(high, quantile_of(sorted[side], quantile));
        }
    return high > 0 ? kymo_log_axis_around(low, high) : (KymoLogAxis){0, 1};
}

/* A Gaussian density for each pixel, with a peak of 1. */
static double *estimate_density(KymoLogAxis axis, const GArray *samples, int width)
{
    g_autofree double *counts = g_new0(double, width);
    for (guint i = 0; i < samples->len; i++) {
        double x = kymo_log_axis_share(axis, g_array_index(samples, double, i)) * width;
        if (x >= 0 && x < width)
            counts[(int)x]++;
    }
    double spread_px = width * (kymo_log_axis_share(axis, quantile_of(samples, 0.75)) -
                                kymo_log_axis_share(axis, quantile_of(samples, 0.25)));
    double bandwidth_px = samples->len < FEW_SAMPLES
                              ? spread_px / 2
                              : fmin(spread_px * pow(samples->len, -0.2) / 2, width / 40.0);
    bandwidth_px = fmax(bandwidth_px, 1.5 + width / 400.0);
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

void kymo_distributions_draw(cairo_t *cr, const KymoTheme *theme,
                             const GArray *const sorted[KYMO_SIDES], KymoLogAxis axis,
                             KymoColor new_color, cairo_rectangle_t area)
{
    int width = (int)area.width;
    double floor_y = area.y + area.height;
    for (int side = 0; side < KYMO_SIDES && width >= 20; side++) {
        if (sorted[side] == NULL)
            continue;
        g_autofree double *density = estimate_density(axis, sorted[side], width);
        cairo_move_to(cr, area.x, floor_y);
        for (int x = 0; x < width; x++)
            if (density[MAX(x - 1, 0)] + density[x] + density[MIN(x + 1, width - 1)] > 0)
                cairo_line_to(cr, area.x + x + 0.5, floor_y - density[x] * area.height);
        cairo_line_to(cr, area.x + width, floor_y);
        kymo_set_color(cr, side == KYMO_BASE ? theme->dim_text : new_color,
                       side == KYMO_BASE ? 0.42 : 0.14);
        cairo_fill_preserve(cr);
        /* Only the new run has an outline, so the two differ by more than their colour. */
        if (side == KYMO_NEW) {
            kymo_set_color(cr, new_color, 1);
            cairo_set_line_width(cr, 1.25);
            cairo_stroke(cr);
        }
        cairo_new_path(cr);
    }
}
