/* Shows how far an import is, with a button to cancel it. It appears only if that takes a while. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_IMPORT_DIALOG (kymo_import_dialog_get_type())
G_DECLARE_FINAL_TYPE(KymoImportDialog, kymo_import_dialog, KYMO, IMPORT_DIALOG, GObject)

/* It watches over the task until that is done or cancelled, and emits "cancelled" after the user
 * has cancelled it. (transfer none) */
KymoImportDialog *kymo_import_dialog_attach(GTask *task, GtkWindow *parent);

/* kymo_prepare_trace(), for the thread of such a task. */
gboolean kymo_import_dialog_prepare(GTask *task, const char *path, GError **error);
