/* A drawn list under a heading, with scrolling, tooltips and a selection. It draws only what is in
 * view, so the list may be of any length. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/compare.h"

#define KYMO_TYPE_COMPARE_PANE (kymo_compare_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoComparePane, kymo_compare_pane, KYMO, COMPARE_PANE, AdwBin)

typedef struct {
    void (*draw)(gpointer data, const KymoCompareView *view, cairo_t *cr);
    /* Plain text. (transfer full) */
    char *(*describe)(gpointer data, gconstpointer row);
    /* The user wants a row selected, or with Escape none. NULL if rows cannot be. */
    void (*choose)(gpointer data, gconstpointer row);
    void (*activate)(gpointer data); /* by Enter or a double click; or NULL */
} KymoComparePaneOps;

/* label is its accessible name. */
void kymo_compare_pane_set_ops(KymoComparePane *self, const char *label,
                               const KymoComparePaneOps *ops, gpointer data);

/* Draws again, and brings the selected row into sight. Both are borrowed, and may be NULL. */
void kymo_compare_pane_show(KymoComparePane *self, const GPtrArray *rows, gconstpointer selected);

/* The view of a whole KymoCanvas. */
KymoCompareView kymo_compare_view_of(GtkWidget *canvas);
