/* Blends cairo's current colour straight into an image surface, a dot at a time. Cairo takes
 * microseconds for each small text or stripe, and a frame has thousands. */
#pragma once

#include "viewer/draw/pixels.h"

typedef struct {
    cairo_surface_t *surface;
    guint8 *origin; /* the dot at 0, 0 */
    int stride;
    int scale;                    /* dots to the unit */
    int left, top, right, bottom; /* the clip, in dots */
    guint32 color, alpha;         /* alpha goes up to 256 */
} KymoInk;

/* FALSE if cr has to be drawn on by cairo. Its clip must be a rectangle. */
gboolean kymo_ink_begin(KymoInk *ink, cairo_t *cr);
void kymo_ink_end(const KymoInk *ink);

static inline void kymo_ink_dot(const KymoInk *ink, int x, int y, guint8 coverage)
{
    if (x < ink->left || x >= ink->right || y < ink->top || y >= ink->bottom)
        return;
    const guint32 pair = 0x00ff00ff;
    guint32 *dot = (guint32 *)(ink->origin + (gssize)y * ink->stride) + x;
    guint32 over = (coverage + (coverage >> 7)) * ink->alpha >> 8, under = 256 - over;
    guint32 red_blue = ((ink->color & pair) * over + (*dot & pair) * under) >> 8;
    guint32 alpha_green = (ink->color >> 8 & pair) * over + (*dot >> 8 & pair) * under;
    *dot = (red_blue & pair) | (alpha_green & ~pair);
}

/* Diagonal stripes over a rectangle, in the current source. */
void kymo_hatch_rectangle(cairo_t *cr, double x, double y, double width, double height);
