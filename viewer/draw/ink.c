#include "viewer/draw/ink.h"

#include "schema/packing.h"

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

KYMO_VECTORISED void kymo_ink_stamp(const KymoInk *ink, KymoStencil stencil)
{
    const int left = MAX(stencil.left, ink->left), top = MAX(stencil.top, ink->top);
    const int width = MIN(stencil.left + stencil.width, ink->right) - left;
    const int bottom = MIN(stencil.top + stencil.height, ink->bottom);
    const guint32 pair = 0x00ff00ff, color = ink->color, alpha = ink->alpha;
    for (int y = top; y < bottom && width > 0; y++) {
        guint32 *restrict dots = (guint32 *)(ink->origin + (gssize)y * ink->stride) + left;
        const guint16 *restrict coverage =
            stencil.coverage + (gssize)(y - stencil.top) * stencil.stride + (left - stencil.left);

        for (int x = 0; x < width; x++) {
            guint32 over = (coverage[x] + (coverage[x] >> 7)) * alpha >> 8, under = 256 - over;
            guint32 red_blue = ((color & pair) * over + (dots[x] & pair) * under) >> 8;
            guint32 alpha_green = (color >> 8 & pair) * over + (dots[x] >> 8 & pair) * under;
            dots[x] = (red_blue & pair) | (alpha_green & ~pair);
        }
    }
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
    KymoStencil stripes = {.stride = 1, /* each row is the one above, moved a dot to the left */
                           .left = (int)MAX(ink.left, x * ink.scale),
                           .top = (int)MAX(ink.top, y * ink.scale)};
    stripes.width = (int)MIN(ink.right, (x + width) * ink.scale) - stripes.left;
    stripes.height = (int)MIN(ink.bottom, (y + height) * ink.scale) - stripes.top;
    if (stripes.width <= 0 || stripes.height <= 0)
        return;
    int length = stripes.width + stripes.height;
    g_autofree guint16 *coverage = g_new(guint16, length);
    for (int i = 0, phase = ((stripes.left + stripes.top) % spacing + spacing) % spacing;
         i < length; i++) {
        coverage[i] = phase < 2 * ink.scale ? 0xff : 0;
        phase = phase + 1 < spacing ? phase + 1 : 0;
    }
    stripes.coverage = coverage;
    kymo_ink_stamp(&ink, stripes);
}
