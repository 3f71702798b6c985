/* Why one row of a comparison changed: its samples, the differential flame graph, and the names
 * that explain most of it. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/compare.h"
#include "viewer/ui/document.h"

#define KYMO_TYPE_COMPARE_DETAILS (kymo_compare_details_get_type())
G_DECLARE_FINAL_TYPE(KymoCompareDetails, kymo_compare_details, KYMO, COMPARE_DETAILS, AdwBin)

/* Borrows them all until the next call, when the old tree must still exist. document is the new
 * run's, where a chosen name is highlighted. */
void kymo_compare_details_show(KymoCompareDetails *self, const KymoChangeList *list,
                               const KymoExplanation *explanation, KymoDocument *document);
