/* Finds blocks by name or label. Signals: "changed" when other blocks match, "left" when the user
 * is done typing, and "found" with the KymoBlock. Its buttons use the timeline's find actions. */
#pragma once

#include <adwaita.h>

#include "schema/search.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_SEARCH_BAR (kymo_search_bar_get_type())
G_DECLARE_FINAL_TYPE(KymoSearchBar, kymo_search_bar, KYMO, SEARCH_BAR, GtkBox)

void kymo_search_bar_set_document(KymoSearchBar *self, KymoDocument *document);

/* It lasts until "changed". */
KymoEmphasis kymo_search_bar_get_emphasis(KymoSearchBar *self);

/* Goes round at the trace's ends. With nothing typed it looks for the document's highlighted name,
 * or else the selected block's. */
void kymo_search_bar_find(KymoSearchBar *self, KymoSearchGoal goal, KymoMatch from);

/* FALSE if no search was running. */
gboolean kymo_search_bar_cancel(KymoSearchBar *self);
void kymo_search_bar_clear(KymoSearchBar *self);
void kymo_search_bar_copy(KymoSearchBar *self, KymoSearchBar *other);
