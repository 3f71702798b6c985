/* The facts of what was clicked on the timeline. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/description.h"

#define KYMO_TYPE_DETAILS_PANE (kymo_details_pane_get_type())
G_DECLARE_FINAL_TYPE(KymoDetailsPane, kymo_details_pane, KYMO, DETAILS_PANE, AdwBin)

/* NULL shows how to use the timeline. */
void kymo_details_pane_show(KymoDetailsPane *self, const KymoDescription *description);
