/* The colours of every picture. */
#pragma once

#include <cairo.h>

#include "schema/model.h"

typedef guint32 KymoColor; /* 0xRRGGBB */

typedef struct {
    gboolean dark;
    KymoColor background, panel, grid;
    KymoColor text, dim_text;
    KymoColor accent, warning, error;
    KymoColor switched;       /* changes of flags */
    KymoColor neutral;        /* a fill that stands for no one descriptor */
    KymoColor slower, faster; /* told apart without telling red from green */
} KymoTheme;

const KymoTheme *kymo_theme_get(gboolean dark);

/* own_color, or for KYMO_NO_COLOR one that is the same for this name in every trace. */
KymoColor kymo_name_color(const KymoTheme *theme, const char *name, gint32 own_color);
KymoColor kymo_descriptor_color(const KymoTheme *theme, const KymoDescriptor *descriptor);

/* Black or white, whichever reads better on fill. */
KymoColor kymo_label_color(KymoColor fill);

/* from at an amount of 0, to at 1. */
KymoColor kymo_color_mix(KymoColor from, KymoColor to, double amount);

void kymo_set_color(cairo_t *cr, KymoColor color, double alpha);
void kymo_fill_rectangle(cairo_t *cr, KymoColor color, double x, double y, double width,
                         double height);
