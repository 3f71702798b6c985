/* A folder of runs: each benchmark over time, and any two runs picked to be compared. Signal:
 * "compare", with the base's path, the new run's path and the name that the user chose or NULL. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_HISTORY_PAGE (kymo_history_page_get_type())
G_DECLARE_FINAL_TYPE(KymoHistoryPage, kymo_history_page, KYMO, HISTORY_PAGE, AdwBin)

GtkWidget *kymo_history_page_new(const char *folder);

/* Reads the folder again. */
void kymo_history_page_reload(KymoHistoryPage *self);

const char *kymo_history_page_get_folder(KymoHistoryPage *self);
