#include "viewer/draw/pixels.h"

#include <math.h>

KymoPixels kymo_pixels_begin(cairo_t *cr)
{
    double left, top, right, bottom;
    cairo_clip_extents(cr, &left, &top, &right, &bottom);
    KymoPixels pixels = {.cr = cr,
                         .clip_left = (int)ceil(left),
                         .clip_top = (int)ceil(top),
                         .clip_right = (int)floor(right),
                         .clip_bottom = (int)floor(bottom)};

    cairo_surface_t *surface = cairo_get_group_target(cr);
    if (cairo_surface_get_type(surface) != CAIRO_SURFACE_TYPE_IMAGE)
        return pixels;
    cairo_format_t format = cairo_image_surface_get_format(surface);
    cairo_matrix_t matrix;
    double scale_x, scale_y, offset_x, offset_y;
    cairo_get_matrix(cr, &matrix);
    cairo_surface_get_device_scale(surface, &scale_x, &scale_y);
    cairo_surface_get_device_offset(surface, &offset_x, &offset_y);
    if ((format != CAIRO_FORMAT_RGB24 && format != CAIRO_FORMAT_ARGB32) || matrix.xx != 1 ||
        matrix.yy != 1 || matrix.xy != 0 || matrix.yx != 0 || matrix.x0 != floor(matrix.x0) ||
        matrix.y0 != floor(matrix.y0) || scale_x != floor(scale_x) || scale_y != scale_x ||
        offset_x != 0 || offset_y != 0)
        return pixels;
    cairo_surface_flush(surface);
    pixels.image = cairo_image_surface_get_data(surface);
    pixels.stride = cairo_image_surface_get_stride(surface);
    pixels.scale = (int)scale_x;
    pixels.origin_x = (int)matrix.x0;
    pixels.origin_y = (int)matrix.y0;
    return pixels;
}

static guint32 *address_of(const KymoPixels *pixels, int x, int y)
{
    gsize scale = pixels->scale;
    return (guint32 *)(pixels->image + (y + pixels->origin_y) * scale * pixels->stride) +
           (x + pixels->origin_x) * scale;
}

static void repeat_first_row(const KymoPixels *pixels, guint32 *first, int width, int height)
{
    gsize scale = pixels->scale, n_columns = width * scale;
    for (gsize y = 1; y < height * scale; y++) {
        guint32 *row = (guint32 *)((guint8 *)first + y * pixels->stride);
        if (n_columns == 1)
            *row = *first;
        else
            memcpy(row, first, n_columns * sizeof *first);
    }
}

static void flush(KymoPixels *pixels)
{
    int left = MAX(pixels->left, pixels->clip_left), top = MAX(pixels->top, pixels->clip_top);
    int width = MIN(pixels->right, pixels->clip_right) - left;
    int height = MIN(pixels->bottom, pixels->clip_bottom) - top;
    if (width <= 0 || height <= 0)
        return;
    if (pixels->image == NULL) {
        kymo_fill_rectangle(pixels->cr, pixels->color, left, top, width, height);
        return;
    }
    guint32 *first = address_of(pixels, left, top), value = 0xff000000 | pixels->color;
    for (int x = 0, end = width * pixels->scale; x < end; x++)
        first[x] = value;
    repeat_first_row(pixels, first, width, height);
}

void kymo_pixels_fill(KymoPixels *pixels, KymoColor color, int left, int top, int right, int bottom)
{
    if (color != pixels->color || top != pixels->top || bottom != pixels->bottom ||
        left < pixels->left || left > pixels->right) {
        flush(pixels);
        pixels->color = color;
        pixels->left = pixels->right = left;
        pixels->top = top;
        pixels->bottom = bottom;
    }
    pixels->right = MAX(pixels->right, right);
}

void kymo_pixels_fill_columns(KymoPixels *pixels, const KymoColor *colors, int top, int bottom)
{
    const int left = pixels->clip_left, right = pixels->clip_right, scale = pixels->scale;
    if (pixels->image == NULL) {
        for (int x = left; x < right; x++)
            kymo_pixels_fill(pixels, colors[x], x, top, x + 1, bottom);
        return;
    }
    top = MAX(top, pixels->clip_top);
    bottom = MIN(bottom, pixels->clip_bottom);
    if (left >= right || top >= bottom)
        return;
    flush(pixels);
    pixels->right = pixels->left;

    guint32 *dots = address_of(pixels, left, top);
    for (int part = 0; part < scale; part++)
        for (int x = 0; x < right - left; x++)
            dots[x * scale + part] = 0xff000000 | colors[left + x];
    repeat_first_row(pixels, dots, right - left, bottom - top);
}

void kymo_pixels_end(KymoPixels *pixels)
{
    flush(pixels);

    if (pixels->image != NULL)
        cairo_surface_mark_dirty(cairo_get_group_target(pixels->cr));
}
