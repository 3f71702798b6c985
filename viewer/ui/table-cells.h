/* The cells of a KymoDataTable. They act through its actions table.toggle and table.flip, which
 * take a position. */
#pragma once

#include "viewer/ui/data-table.h"
#include "viewer/ui/listing.h"

/* The first column also shows the rows' colours and branches. (transfer full) */
GtkListItemFactory *kymo_text_cells_new(KymoListing *listing, guint column);

GtkListItemFactory *kymo_switch_cells_new(KymoListing *listing, KymoSwitchReader is_on,
                                          gpointer owner);
