/* One picture of the comparison page, with scrolling, tooltips and clicks. It draws only what is in
 * view, so the picture may be of any height. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/compare.h"

#define KYMO_TYPE_COMPARE_PANE (kymo_compare_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoComparePane, kymo_compare_pane, KYMO, COMPARE_PANE, AdwBin)

/* Each gets the view, in which the pane has filled in the theme, size and scroll. */
typedef struct {
    void (*draw)(const KymoCompareView *view, cairo_t *cr, gpointer data);
    double (*measure)(const KymoCompareView *view, gpointer data);
    /* Plain text, or NULL. (transfer full) */
    char *(*describe)(const KymoCompareView *view, double x, double y, gpointer data);
    void (*click)(const KymoCompareView *view, double x, double y, gpointer data); /* or NULL */
    gboolean (*key)(const KymoCompareView *view, guint key, gpointer data);        /* or NULL */
} KymoComparePaneOps;

/* label is its accessible name. */
void kymo_compare_pane_set_ops(KymoComparePane *self, const char *label,
                               const KymoComparePaneOps *ops, gpointer data);

/* Measures and draws again. Both are borrowed, and may be NULL. */
void kymo_compare_pane_show(KymoComparePane *self, const KymoComparison *comparison,
                            const KymoBenchmarkChange *selected);

/* Scrolls to a stretch of what lies under the heading, and has text spoken for it. */
void kymo_compare_pane_reveal(KymoComparePane *self, double top_px, double height_px,
                              const char *text);
