/* Blends cairo's current colour straight into an image surface. Cairo takes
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

/* How much of each dot in a rectangle is covered, up to 255. */
typedef struct {
    const guint16 *coverage; /* not bytes, of which the compiler would want 32 at a time */
    int stride;
    int left, top, width, height; /* in dots */
} KymoStencil;

/* It is quickest if the width is a multiple of this. */
#define KYMO_STENCIL_STEP 8

void kymo_ink_stamp(const KymoInk *ink, KymoStencil stencil);

/* Diagonal stripes over a rectangle, in the current source. */
void kymo_hatch_rectangle(cairo_t *cr, double x, double y, double width, double height);
