/* What the pictures of a comparison share. */
#pragma once

#include "viewer/draw/compare.h"
#include "viewer/draw/labels.h"

/* Fills the view and its heading, and clips to it until cairo_restore(). */
void kymo_compare_begin_view(const KymoCompareView *view, cairo_t *cr);

/* Clips the heading away, so that rows scroll under it. */
void kymo_compare_clip_to_rows(const KymoCompareView *view, cairo_t *cr);

/* Draws text from x, cut off at right. Returns where it ends. */
double kymo_compare_text(cairo_t *cr, KymoColor color, KymoFont font, const char *text, double x,
                         double middle_y, double right);

/* Both runs' samples on one logarithmic axis, with a tick for each process. */
void kymo_compare_draw_distributions(cairo_t *cr, const KymoTheme *theme,
                                     const KymoBenchmarkChange *benchmark,
                                     const KymoColor colors[KYMO_SIDES], cairo_rectangle_t area);

/* The item shown at y, of rows that start at top before scrolling; or NULL. */
gconstpointer kymo_compare_row_at(const KymoCompareView *view, const GPtrArray *items, double top,
                                  double row_px, double y);

/* "Base" or "New" */
const char *kymo_side_title(KymoSide side);

/* Adds a line on one side's blocks to a description. */
void kymo_compare_append_totals(GString *text, KymoSide side, gint64 count, double total_ns,
                                double self_ns);
