/* What the pictures of a comparison share. */
#pragma once

#include "viewer/draw/compare.h"
#include "viewer/draw/labels.h"

/* Fills the view and its heading, and clips to it until cairo_restore(). */
void kymo_compare_begin_view(const KymoCompareView *view, cairo_t *cr);

/* Writes a heading from x, and a fainter remark or NULL after it. */
void kymo_compare_heading(const KymoCompareView *view, cairo_t *cr, const char *title,
                          const char *remark, double x, double right);

/* Draws the rows that are in sight, or else the placeholder, and ends the view. */
typedef void (*KymoRowDrawer)(const KymoCompareView *view, cairo_t *cr, gconstpointer row,
                              double middle_y, gconstpointer data);
typedef struct {
    const GPtrArray *rows;
    gconstpointer selected; /* or NULL */
    const char *placeholder;
    KymoRowDrawer draw;
    gconstpointer data;
} KymoCompareRows;
void kymo_compare_end_with_rows(const KymoCompareView *view, cairo_t *cr,
                                const KymoCompareRows *rows);

/* Draws text from x, cut off at right. Returns where it ends. */
double kymo_compare_text(cairo_t *cr, KymoColor color, KymoFont font, const char *text, double x,
                         double middle_y, double right);

/* The same, but it ends at right. Returns where it starts. */
double kymo_compare_text_right(cairo_t *cr, KymoColor color, KymoFont font, const char *text,
                               double left, double middle_y, double right);

/* Where a first column ends whose longest name has so many bytes. */
double kymo_compare_name_right(double width, gsize longest);

void kymo_compare_dot(cairo_t *cr, KymoColor color, double alpha, double x, double y,
                      double radius);

/* Orange for slower, blue for faster, red for failed, and otherwise the text's. */
KymoColor kymo_verdict_color(const KymoTheme *theme, KymoVerdict verdict);

/* Logarithms from one end of an axis to the other. */
typedef struct {
    double from, to;
} KymoLogAxis;

/* With some room at both ends, and never narrower than 2%. */
KymoLogAxis kymo_log_axis_around(double low, double high);

/* 0 at the axis's start and 1 at its end. */
double kymo_log_axis_share(KymoLogAxis axis, double value);

/* Round values on the axis, at least least_share apart, as doubles. (transfer full) */
GArray *kymo_log_axis_ticks(KymoLogAxis axis, double least_share);

/* Covers both sides' values up to a quantile. Each side is sorted doubles, or NULL. */
KymoLogAxis kymo_distributions_fit(const GArray *const sorted[KYMO_SIDES], double quantile);

/* The base as a grey shape and the new side outlined over it, standing on the area's floor. */
void kymo_distributions_draw(cairo_t *cr, const KymoTheme *theme,
                             const GArray *const sorted[KYMO_SIDES], KymoLogAxis axis,
                             KymoColor new_color, cairo_rectangle_t area);

void kymo_compare_forest_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr);
void kymo_compare_names_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr);

/* "Base" or "New" */
const char *kymo_side_title(KymoSide side);
