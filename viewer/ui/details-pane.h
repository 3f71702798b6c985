/* The facts of what was clicked on the timeline. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/description.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_DETAILS_PANE (kymo_details_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoDetailsPane, kymo_details_pane, KYMO, DETAILS_PANE, AdwBin)

/* From then on it shows the document's selected block, or else its range. */
void kymo_details_pane_set_document(KymoDetailsPane *self, KymoDocument *document);

/* Shows something else until the selection changes. NULL shows how to use the timeline. */
void kymo_details_pane_show(KymoDetailsPane *self, const KymoDescription *description);
