#include "viewer/draw/ink.h"

#define STRIPE_SPACING_PX 8

gboolean kymo_ink_begin(KymoInk *ink, cairo_t *cr)
{
    KymoPixels pixels = kymo_pixels_begin(cr);
    double red, green, blue, alpha;
    if (pixels.image == NULL || cairo_pattern_get_rgba(cairo_get_source(cr), &red, &green, &blue,
                                                       &alpha) != CAIRO_STATUS_SUCCESS)
        return FALSE;
    const int scale = pixels.scale;
    *ink = (KymoInk){
        .surface = cairo_get_group_target(cr),
        .origin = pixels.image + ((gssize)pixels.origin_y * pixels.stride +
                                  pixels.origin_x * (gssize)sizeof(guint32)) *
                                     scale,
        .stride = pixels.stride,
        .scale = scale,
        .left = pixels.clip_left * scale,
        .top = pixels.clip_top * scale,
        .right = pixels.clip_right * scale,
        .bottom = pixels.clip_bottom * scale,
        .color = 0xff000000 | (guint32)(red * 255) << 16 | (guint32)(green * 255) << 8 |
                 (guint32)(blue * 255),
        .alpha = (guint32)(alpha * 256),
    };
    return TRUE;
}

void kymo_ink_end(const KymoInk *ink)
{
    cairo_surface_mark_dirty(ink->surface);
}

static void stroke_stripes(cairo_t *cr, double x, double y, double width, double height)
{
    cairo_save(cr);
    cairo_rectangle(cr, x, y, width, height);
    cairo_clip(cr);
    double left, top, right, bottom;
    cairo_clip_extents(cr, &left, &top, &right, &bottom);
    for (int sum = (int)(left + top) / STRIPE_SPACING_PX * STRIPE_SPACING_PX; sum < right + bottom;
         sum += STRIPE_SPACING_PX) {
        cairo_move_to(cr, sum - top + 1, top - 1);
        cairo_line_to(cr, sum - bottom - 1, bottom + 1);
    }
    cairo_set_line_width(cr, 1.5);
    cairo_stroke(cr);
    cairo_restore(cr);
}

/* Stripes keep to one grid, so those of neighbours line up. */
void kymo_hatch_rectangle(cairo_t *cr, double x, double y, double width, double height)
{
    KymoInk ink;
    if (!kymo_ink_begin(&ink, cr)) {
        stroke_stripes(cr, x, y, width, height);
        return;
    }
    const int spacing = STRIPE_SPACING_PX * ink.scale;
    ink.left = (int)MAX(ink.left, x * ink.scale);
    ink.right = (int)MIN(ink.right, (x + width) * ink.scale);
    ink.bottom = (int)MIN(ink.bottom, (y + height) * ink.scale);
    for (int row = (int)MAX(ink.top, y * ink.scale), shift = (ink.left + row) % spacing;
         row < ink.bottom; row++, shift = shift + 1 < spacing ? shift + 1 : 0)
        for (int first = ink.left - shift; first < ink.right; first += spacing)
            for (int column = first; column < first + 2 * ink.scale; column++)
                kymo_ink_dot(&ink, column, row, 0xff);
    kymo_ink_end(&ink);
}
