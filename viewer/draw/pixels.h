/* Many small opaque rectangles on whole pixels. They are written straight into an image surface,
 * which is several times faster than filling each, and filled by cairo on any other surface. */
#pragma once

#include "viewer/draw/theme.h"

typedef struct {
    cairo_t *cr;
    guint8 *image; /* or NULL */
    int stride, scale, origin_x, origin_y;
    int clip_left, clip_top, clip_right, clip_bottom;
    int left, top, right, bottom; /* a rectangle that the next may extend */
    KymoColor color;
    gboolean in_bands;
    int band_left, band_top, band_right, band_bottom; /* only its first row is drawn yet */
} KymoPixels;

/* cr's clip must be a rectangle. Draw nothing else on it until kymo_pixels_end(). */
KymoPixels kymo_pixels_begin(cairo_t *cr);

/* Faster, where what lies under and between rectangles of one top and bottom is the same in each
 * of their rows: only the first row is drawn, and then copied. */
KymoPixels kymo_pixels_begin_bands(cairo_t *cr);

void kymo_pixels_fill(KymoPixels *pixels, KymoColor color, int left, int top, int right,
                      int bottom);
void kymo_pixels_end(KymoPixels *pixels);
