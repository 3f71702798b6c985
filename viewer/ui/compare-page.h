/* Two runs compared: verdicts and distributions, the differential flame graph, and environments. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_COMPARE_PAGE (kymo_compare_page_get_type())
G_DECLARE_FINAL_TYPE(KymoComparePage, kymo_compare_page, KYMO, COMPARE_PAGE, AdwBin)

/* It follows both documents' ranges and hidden descriptors, and the new one's subject. */
GtkWidget *kymo_compare_page_new(KymoDocument *base, KymoDocument *new);
