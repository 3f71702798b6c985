#include "viewer/ui/import-dialog.h"

#include "viewer/formats/import.h"
#include "viewer/ui/template.h"

#define TASK_KEY "import-dialog"

enum { UPDATE_MS = 100, UPDATES_BEFORE_SHOWN = 3 };

struct _KymoImportDialog {
    GObject parent_instance;
    GCancellable *cancellable;

    /* The main thread's. The parent cancels the task before it goes. */
    GtkWindow *parent, *window;
    GtkProgressBar *bar;
    guint n_updates;

    GMutex lock;
    char *name; /* of the file that is being imported, or NULL */
    double fraction;
};

G_DEFINE_FINAL_TYPE(KymoImportDialog, kymo_import_dialog, G_TYPE_OBJECT)

typedef struct {
    KymoImportDialog *dialog;
    const char *path;
} Import;

static gboolean note_progress(double fraction, gpointer data)
{
    const Import *import = data;
    KymoImportDialog *self = import->dialog;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_free(self->name);
    self->name = g_filename_display_basename(import->path);
    self->fraction = fraction;
    return !g_cancellable_is_cancelled(self->cancellable);
}

gboolean kymo_import_dialog_prepare(GTask *task, const char *path, GError **error)
{
    Import import = {g_object_get_data(G_OBJECT(task), TASK_KEY), path};
    return kymo_prepare_trace(path, note_progress, &import, error);
}

static void on_response(KymoImportDialog *self)
{
    self->window = NULL;
    if (g_cancellable_is_cancelled(self->cancellable))
        return;
    g_cancellable_cancel(self->cancellable);
    g_signal_emit_by_name(self, "cancelled");
}

static void show(KymoImportDialog *self)
{
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(self->parent, "Importing", NULL));
    self->window = GTK_WINDOW(dialog);
    self->bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "show-text", TRUE, NULL);
    adw_message_dialog_set_extra_child(dialog, GTK_WIDGET(self->bar));
    adw_message_dialog_add_response(dialog, "cancel", "_Cancel");
    adw_message_dialog_set_close_response(dialog, "cancel");
    gtk_window_set_destroy_with_parent(self->window, FALSE);
    kymo_listen_to(dialog, "response", on_response, self);
    gtk_window_present(self->window);
}

static gboolean update(gpointer task)
{
    KymoImportDialog *self = g_object_get_data(task, TASK_KEY);
    if (g_task_get_completed(task) || g_cancellable_is_cancelled(self->cancellable)) {
        if (self->window != NULL)
            gtk_window_destroy(g_steal_pointer(&self->window));
        return G_SOURCE_REMOVE;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->name == NULL || ++self->n_updates < UPDATES_BEFORE_SHOWN)
        return G_SOURCE_CONTINUE;
    if (self->window == NULL)
        show(self);
    adw_message_dialog_set_body(ADW_MESSAGE_DIALOG(self->window), self->name);
    gtk_progress_bar_set_fraction(self->bar, self->fraction);
    return G_SOURCE_CONTINUE;
}

KymoImportDialog *kymo_import_dialog_attach(GTask *task, GtkWindow *parent)
{
    KymoImportDialog *self = g_object_new(KYMO_TYPE_IMPORT_DIALOG, NULL);
    self->cancellable = g_object_ref(g_task_get_cancellable(task));
    self->parent = parent;
    g_object_set_data_full(G_OBJECT(task), TASK_KEY, self, g_object_unref);
    g_timeout_add_full(G_PRIORITY_DEFAULT, UPDATE_MS, update, g_object_ref(task), g_object_unref);
    return self;
}

static void kymo_import_dialog_finalize(GObject *object)
{
    KymoImportDialog *self = KYMO_IMPORT_DIALOG(object);
    g_object_unref(self->cancellable);
    g_mutex_clear(&self->lock);
    g_free(self->name);
    G_OBJECT_CLASS(kymo_import_dialog_parent_class)->finalize(object);
}

static void kymo_import_dialog_class_init(KymoImportDialogClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kymo_import_dialog_finalize;
    KYMO_SIGNAL("cancelled", 0);
}

static void kymo_import_dialog_init(KymoImportDialog *self)
{
    g_mutex_init(&self->lock);
}
