/* Two runs' timelines, one above the other, that zoom and pan as one. */
#pragma once

#include <adwaita.h>

#include "viewer/analysis/compare-tree.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_COMPARE_TIMELINES (kymo_compare_timelines_get_type())
G_DECLARE_FINAL_TYPE(KymoCompareTimelines, kymo_compare_timelines, KYMO, COMPARE_TIMELINES, GtkBox)

GtkWidget *kymo_compare_timelines_new(KymoDocument *const documents[KYMO_SIDES]);

/* Lines the two up at the starts of the passes; or, if those are NULL, of the documents' ranges,
 * which the user may then select here. Blocks called name stand out, unless it is NULL. */
void kymo_compare_timelines_show(KymoCompareTimelines *self,
                                 const KymoPass *const passes[KYMO_SIDES], const char *name);
