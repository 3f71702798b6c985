/* Saving what a page shows: its view as PNG or SVG, and a table as CSV. The window's actions
 * save-view and save-table serve whichever page is shown. */
#pragma once

#include <adwaita.h>

#include "viewer/analysis/sheet.h"
#include "viewer/draw/picture.h"

/* Calls kymo_picture_begin() and draws, or does nothing if there is nothing to show yet. */
typedef void (*KymoViewDrawer)(gpointer owner, KymoPicture *picture);

/* Makes a widget in a page serve save-view. Of several, the one around the focus serves, or else
 * the first in sight. */
void kymo_export_offer_view(gpointer owner, KymoViewDrawer draw);

/* A drawer for a KymoCanvas that saves it just as it is seen. */
void kymo_export_draw_canvas(gpointer canvas, KymoPicture *picture);

/* Sets the rows' order, which the caller frees, unless it is the sheet's own. It may return NULL.
 * (transfer full) */
typedef KymoSheet *(*KymoSheetGetter)(gpointer owner, GArray **rows);

/* The same for save-table and copy-table. A KymoDataTable does it by itself. */
void kymo_export_offer_table(gpointer owner, KymoSheetGetter get);

void kymo_export_copy_table(GtkWidget *owner);
void kymo_export_save_table(GtkWidget *owner);

/* Adds save-view, save-table and copy-table. They report through the window's actions "toast" and
 * "fail", which take a string. */
void kymo_export_add_actions(GtkApplicationWindow *window);
