/* A PNG or SVG file in the making. */
#pragma once

#include <cairo.h>
#include <glib.h>

#define KYMO_PICTURE_MAX_SIDE_PX 16384

typedef struct KymoPicture KymoPicture;

/* The path's ending chooses the format. A PNG gets scale pixels to the unit. */
KymoPicture *kymo_picture_new(const char *path, int scale, GError **error);
void kymo_picture_free(KymoPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoPicture, kymo_picture_free)

/* Call it once. A side beyond the limit is cut. (transfer none) */
cairo_t *kymo_picture_begin(KymoPicture *picture, double width, double height);

/* Encodes what was drawn and saves it as kymo_save_file() does, on any thread. */
gboolean kymo_picture_save(KymoPicture *picture, GError **error);
