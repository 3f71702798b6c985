/* A flame graph that scrolls, and zooms by pointer or keyboard. Signals, each with a node as a
 * guint: "chosen" when the user outlines it, and "zoomed" when it is made to fill the width. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/flame.h"

#define KYMO_TYPE_FLAME_VIEW (kymo_flame_view_get_type())
G_DECLARE_FINAL_TYPE(KymoFlameView, kymo_flame_view, KYMO, FLAME_VIEW, AdwBin)

/* Borrows the tree. The zoom stays on its path, so the old tree must still exist. */
void kymo_flame_view_set_tree(KymoFlameView *self, const KymoCallTree *tree, gboolean bottom_up);

/* Colours and describes each node by its change from the tree's base. */
void kymo_flame_view_show_changes(KymoFlameView *self);

/* Borrows flags by node of the current tree, or takes NULL. */
void kymo_flame_view_set_matches(KymoFlameView *self, const guint8 *matches);

void kymo_flame_view_outline(KymoFlameView *self, guint32 node);
void kymo_flame_view_zoom(KymoFlameView *self, guint32 node);
