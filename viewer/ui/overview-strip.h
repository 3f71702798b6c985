/* The whole trace in a strip, with a timeline's visible range on it. Signals: "moved" with the time
 * wanted in the middle, and "spanned" with the KymoRange wanted. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_OVERVIEW_STRIP (kymo_overview_strip_get_type())
G_DECLARE_FINAL_TYPE(KymoOverviewStrip, kymo_overview_strip, KYMO, OVERVIEW_STRIP, AdwBin)

/* The view must outlive the widget. */
void kymo_overview_strip_set_view(KymoOverviewStrip *self, KymoDocument *document,
                                  const KymoTimelineView *view);

/* Call it when the view has changed. */
void kymo_overview_strip_update(KymoOverviewStrip *self);

/* Reads the trace again, once it has grown. */
void kymo_overview_strip_read(KymoOverviewStrip *self);
