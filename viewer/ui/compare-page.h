/* Two runs compared: verdicts and distributions, the differential flame graph, and environments. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_COMPARE_PAGE (kymo_compare_page_get_type())
G_DECLARE_FINAL_TYPE(KymoComparePage, kymo_compare_page, KYMO, COMPARE_PAGE, AdwBin)

GtkWidget *kymo_compare_page_new(void);

/* Reads both traces off the main thread, and shows them or the error. It replaces an earlier load.
 */
void kymo_compare_page_load(KymoComparePage *self, const char *base_path, const char *new_path);

/* Leaves descriptors out of the flame graph. hidden holds a flag for each descriptor id of the new
 * trace, or is NULL. The base's descriptors of the same names go with them. */
void kymo_compare_page_set_hidden(KymoComparePage *self, GBytes *hidden);
