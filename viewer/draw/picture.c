#include "viewer/draw/picture.h"

#include <cairo-svg.h>

#include "schema/model.h"
#include "viewer/analysis/save.h"

struct KymoPicture {
    char *path;
    int scale;
    gboolean is_svg;
    GByteArray *bytes;
    cairo_t *cr;
};

KymoPicture *kymo_picture_new(const char *path, int scale, GError **error)
{
    g_autofree char *lower_case = g_ascii_strdown(path, -1);
    gboolean is_svg = g_str_has_suffix(lower_case, ".svg");
    if (!is_svg && !g_str_has_suffix(lower_case, ".png")) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: a picture's name must end in .png or .svg", path);
        return NULL;
    }
    KymoPicture picture = {g_strdup(path), is_svg ? 1 : scale, is_svg, g_byte_array_new(), NULL};
    return g_memdup2(&picture, sizeof picture);
}

void kymo_picture_free(KymoPicture *picture)
{
    g_clear_pointer(&picture->cr, cairo_destroy);
    g_byte_array_unref(picture->bytes);
    g_free(picture->path);
    g_free(picture);
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

cairo_t *kymo_picture_begin(KymoPicture *picture, double width, double height)
{
    int width_px = (int)CLAMP(width * picture->scale, 1, KYMO_PICTURE_MAX_SIDE_PX);
    int height_px = (int)CLAMP(height * picture->scale, 1, KYMO_PICTURE_MAX_SIDE_PX);
    cairo_surface_t *surface =
        picture->is_svg
            ? cairo_svg_surface_create_for_stream(append_bytes, picture->bytes, width_px, height_px)
            : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width_px, height_px);
    if (picture->is_svg)
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
    else
        cairo_surface_set_device_scale(surface, picture->scale, picture->scale);
    picture->cr = cairo_create(surface);
    cairo_surface_destroy(surface);
    return picture->cr;
}

gboolean kymo_picture_save(KymoPicture *picture, GError **error)
{
    if (picture->cr == NULL) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: there is nothing to draw yet",
                    picture->path);
        return FALSE;
    }
    cairo_surface_t *surface = cairo_get_target(picture->cr);
    cairo_status_t status = cairo_status(picture->cr);
    if (status == CAIRO_STATUS_SUCCESS && !picture->is_svg)
        status = cairo_surface_write_to_png_stream(surface, append_bytes, picture->bytes);
    cairo_surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        return kymo_save_file(picture->path, picture->bytes->data, picture->bytes->len, error);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", picture->path,
                cairo_status_to_string(status));
    return FALSE;
}
