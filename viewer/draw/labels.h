/* One-line labels. Each text is shaped once per thread, and is never read as markup. */
#pragma once

#include <cairo.h>
#include <glib.h>

typedef enum { KYMO_FONT_NORMAL, KYMO_FONT_BOLD, KYMO_FONT_SMALL, KYMO_FONT_COUNT } KymoFont;

double kymo_label_width(KymoFont font, const char *text);

/* Draws text in the current source from x, centred on middle_y, cut with an ellipsis if it is wider
 * than max_width. Returns the width drawn, which is 0 if not even one letter fits. */
double kymo_label_draw(cairo_t *cr, KymoFont font, const char *text, double x, double middle_y,
                       double max_width);

void kymo_label_draw_centered(cairo_t *cr, KymoFont font, const char *text, double middle_x,
                              double middle_y);
