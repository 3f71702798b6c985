/* Shows a sheet of any length, flat or as a tree. It sorts and searches off the main thread, and
 * can be copied or saved as CSV. Properties: "label", its accessible name, and "placeholder", shown
 * while it has no rows. Signals: "selected" (by the user) and "activated", with the row's index in
 * the sheet as a guint, and "arranged" when the listed rows have changed. */
#pragma once

#include <adwaita.h>

#include "viewer/analysis/sheet.h"

#define KYMO_TYPE_DATA_TABLE (kymo_data_table_get_type())
G_DECLARE_FINAL_TYPE(KymoDataTable, kymo_data_table, KYMO, DATA_TABLE, AdwBin)

/* Takes a reference; NULL empties the table. With the same columns as before, the sorting stays. */
void kymo_data_table_set_sheet(KymoDataTable *self, KymoSheet *sheet);

/* The same for newer values in the same rows. It does not scroll, and under the pointer the rows
 * keep their places. */
void kymo_data_table_renew_sheet(KymoDataTable *self, KymoSheet *sheet);

/* The sheet that signals speak of, or NULL. It lags while a long one is sorted. (transfer none) */
const KymoSheet *kymo_data_table_get_sheet(KymoDataTable *self);

/* The indexes, as guint32, of the rows that the search lets through. (transfer none) */
const GArray *kymo_data_table_get_rows(KymoDataTable *self);

void kymo_data_table_set_search(KymoDataTable *self, const char *text);

/* Selects the row with this id and brings it into sight, also in the sheets that follow. */
void kymo_data_table_select_id(KymoDataTable *self, gint64 id);

/* Puts a column of switches first; call it before the first sheet. Flipping a switch activates its
 * row; the arrow beside it selects the row and emits "menu-wanted" with the arrow's widget. Call
 * kymo_data_table_refresh() when is_on would answer differently. */
typedef gboolean (*KymoSwitchReader)(gpointer owner, gint64 id);
void kymo_data_table_add_switches(KymoDataTable *self, KymoSwitchReader is_on, gpointer owner);
void kymo_data_table_refresh(KymoDataTable *self);
