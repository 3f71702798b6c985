/* Lists a trace's bookmarks and edits their notes. Signals: "changed", "left" when the list closes,
 * and "chosen" with the KymoBookmark to go to. */
#pragma once

#include <adwaita.h>

#include "viewer/analysis/bookmarks.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_BOOKMARKS_BUTTON (kymo_bookmarks_button_get_type())
G_DECLARE_FINAL_TYPE(KymoBookmarksButton, kymo_bookmarks_button, KYMO, BOOKMARKS_BUTTON, AdwBin)

void kymo_bookmarks_button_set_document(KymoBookmarksButton *self, KymoDocument *document);

/* KymoBookmark rows, or NULL. They last until "changed". */
const GArray *kymo_bookmarks_button_get(KymoBookmarksButton *self);

/* Saves a bookmark unless the range has one, and opens the list at its note. */
void kymo_bookmarks_button_add(KymoBookmarksButton *self, KymoRange range, const char *note);
void kymo_bookmarks_button_open(KymoBookmarksButton *self);
