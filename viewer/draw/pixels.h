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
} KymoPixels;

/* cr's clip must be a rectangle. Draw nothing else on it until kymo_pixels_end(). */
KymoPixels kymo_pixels_begin(cairo_t *cr);

void kymo_pixels_fill(KymoPixels *pixels, KymoColor color, int left, int top, int right,
                      int bottom);

/* Across the clip, each column in colors[x]. */
void kymo_pixels_fill_columns(KymoPixels *pixels, const KymoColor *colors, int top, int bottom);

void kymo_pixels_end(KymoPixels *pixels);
