/* Finding colours in pictures. */
#pragma once

#include <cairo.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)

/* The colours of tests/programs/scene.c. */
enum { OUTER = 0x0000ff, FIRST = 0xff0000, SECOND = 0x00ff00, COUNTER = 0xff00ff };

/* The box around all pixels of exactly this colour; its width is 0 if there are none. */
static inline cairo_rectangle_int_t find_color(cairo_surface_t *picture, guint32 color)
{
    g_assert_cmpint(cairo_surface_status(picture), ==, CAIRO_STATUS_SUCCESS);
    cairo_surface_flush(picture);
    int left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
    const guint8 *row = cairo_image_surface_get_data(picture);
    for (int y = 0; y < cairo_image_surface_get_height(picture); y++) {
        for (int x = 0, width = cairo_image_surface_get_width(picture); x < width; x++) {
            if ((((const guint32 *)row)[x] & 0xffffff) != color)
                continue;
            left = MIN(left, x);
            top = MIN(top, y);
            right = MAX(right, x + 1);
            bottom = y + 1;
        }
        row += cairo_image_surface_get_stride(picture);
    }
    return (cairo_rectangle_int_t){left, top, MAX(right - left, 0), MAX(bottom - top, 0)};
}
