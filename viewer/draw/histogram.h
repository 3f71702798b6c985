/* The durations of blocks as bars, on logarithmic axes, under a line of figures. */
#pragma once

#include "viewer/analysis/durations.h"
#include "viewer/draw/theme.h"

#define KYMO_NO_BAR (-1)

typedef struct {
    const KymoDurations *durations;
    const KymoDescriptor *descriptor; /* gives the title and the colour */
    const KymoTheme *theme;
    double width, height;
    int picked;       /* a bar, or KYMO_NO_BAR */
    gint64 marked_ns; /* the selected block's duration, or below 0 */
} KymoHistogram;

/* Fills the rectangle from the origin to width and height, background included. */
void kymo_histogram_draw(const KymoHistogram *histogram, cairo_t *cr);

/* The bar whose column holds x, or KYMO_NO_BAR if that is empty. */
int kymo_histogram_pick(const KymoHistogram *histogram, double x);

/* The texts below are (transfer full). */

/* "12 blocks" or "12 spans" */
char *kymo_durations_format_count(const KymoDurations *durations, gint64 count);

/* "12 blocks from 1.00 ms to 1.20 ms" */
char *kymo_bar_describe(const KymoDurations *durations, const KymoBar *bar);

/* The count, percentiles and extremes in one line. */
char *kymo_durations_describe(const KymoDurations *durations);
