/* Says which time a page covers, with a button to go back to the whole trace. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_SCOPE_LABEL (kymo_scope_label_get_type())
G_DECLARE_FINAL_TYPE(KymoScopeLabel, kymo_scope_label, KYMO, SCOPE_LABEL, GtkBox)

/* The document must outlive the widget. */
void kymo_scope_label_follow(KymoScopeLabel *self, KymoDocument *document);

/* Makes it name the selected block instead. */
void kymo_scope_label_show_block(KymoScopeLabel *self, KymoDocument *document,
                                 gboolean shows_block);

/* The selected range, or else all time. */
KymoRange kymo_scope_of(const KymoDocument *document);

/* The same in words. (transfer full) */
char *kymo_scope_describe(const KymoDocument *document);
