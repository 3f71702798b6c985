/* Two runs compared: a list of what changed, above the details, timelines and environments. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_COMPARE_PAGE (kymo_compare_page_get_type())
G_DECLARE_FINAL_TYPE(KymoComparePage, kymo_compare_page, KYMO, COMPARE_PAGE, AdwBin)

/* It follows both documents' ranges and hidden descriptors, and the new one's subject. */
GtkWidget *kymo_compare_page_new(KymoDocument *base, KymoDocument *new);

/* Makes the base the new run and the other way round. */
void kymo_compare_page_swap(KymoComparePage *self);

/* Has a benchmark or block selected once the runs are compared. */
void kymo_compare_page_select(KymoComparePage *self, const char *name);

/* Takes the list, search, row and tab from the page of an earlier reading of the files. */
void kymo_compare_page_copy_place(KymoComparePage *self, KymoComparePage *old);
