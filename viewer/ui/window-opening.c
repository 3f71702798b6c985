/* Opening traces and folders of runs in the window, and opening them again. */
#include "viewer/ui/history-page.h"
#include "viewer/ui/import-dialog.h"
#include "viewer/ui/recent-list.h"
#include "viewer/ui/template.h"
#include "viewer/ui/window-private.h"

static void open_in_thread(GTask *task, gpointer source, gpointer paths, GCancellable *cancellable)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(g_object_unref);
    for (char **path = paths; *path != NULL; path++) {
        GError *error = NULL;
        KymoDocument *document = kymo_import_dialog_prepare(task, *path, &error)
                                     ? kymo_document_open(*path, &error)
                                     : NULL;
        if (document == NULL) {
            g_task_return_error(task, error);
            return;
        }
        g_ptr_array_add(documents, document);
    }
    g_task_return_pointer(task, g_steal_pointer(&documents), (GDestroyNotify)g_ptr_array_unref);
}

static void on_opened(GObject *source, GAsyncResult *result, gpointer self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = g_task_propagate_pointer(G_TASK(result), &error);
    if (documents != NULL)
        kymo_window_show_documents(self, documents);
    else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        kymo_window_show_failure(self, error->message);
}

static void show_history(KymoWindow *self)
{
    GtkWidget *page = adw_bin_get_child(self->history_bin);
    if (page == NULL)
        return;
    kymo_live_bar_set_document(self->live_bar, NULL);
    kymo_window_empty(self);
    g_simple_action_set_enabled(kymo_window_find_action(self, "reload"), TRUE);
    kymo_window_show_title(self, kymo_history_page_get_folder(KYMO_HISTORY_PAGE(page)));
    gtk_stack_set_visible_child(self->screens, GTK_WIDGET(self->history_bin));
    gtk_widget_grab_focus(page);
}

static void compare_from_history(KymoWindow *self, const char *base, const char *new,
                                 const char *subject)
{
    g_autoptr(GFile) first = g_file_new_for_path(base), second = g_file_new_for_path(new);
    kymo_window_open(self, (GFile *[]){first, second}, MAX_RUNS);
    self->history_subject = g_strdup(subject ? subject : "");
    gtk_widget_set_visible(self->history_button, TRUE);
}

static void open_history(KymoWindow *self, const char *folder)
{
    GtkWidget *page = kymo_history_page_new(folder);
    kymo_listen_to(page, "compare", compare_from_history, self);
    adw_bin_set_child(self->history_bin, page);
    kymo_recent_add(folder);
    show_history(self);
}

static void on_import_cancelled(KymoWindow *self)
{
    if (g_str_equal(gtk_stack_get_visible_child_name(self->screens), "opening"))
        gtk_stack_set_visible_child_name(self->screens, "start");
}

void kymo_window_open(KymoWindow *self, GFile *const *files, guint n_files)
{
    g_clear_pointer(&self->history_subject, g_free);
    const char *only = n_files == 1 ? g_file_peek_path(files[0]) : NULL;
    if (only != NULL && g_file_test(only, G_FILE_TEST_IS_DIR)) {
        open_history(self, only);
        return;
    }
    if (n_files == 0 || n_files > MAX_RUNS) {
        kymo_window_show_failure(self, "Open one trace, or two to compare them.");
        return;
    }
    char **paths = g_new0(char *, n_files + 1);
    for (guint i = 0; i < n_files; i++)
        paths[i] =
            g_file_peek_path(files[i]) ? g_file_get_path(files[i]) : g_file_get_uri(files[i]);
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
    self->opening = g_cancellable_new();
    self->is_reloading = FALSE;
    if (self->n_runs == 0)
        gtk_stack_set_visible_child_name(self->screens, "opening");
    g_autoptr(GTask) task = g_task_new(NULL, self->opening, on_opened, self);
    g_task_set_task_data(task, paths, (GDestroyNotify)g_strfreev);
    kymo_listen_to(kymo_import_dialog_attach(task, GTK_WINDOW(self)), "cancelled",
                   on_import_cancelled, self);
    g_task_run_in_thread(task, open_in_thread);
}

static gboolean on_drop(KymoWindow *self, const GValue *value)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (GSList *link = g_value_get_boxed(value); link != NULL; link = link->next)
        g_ptr_array_add(files, link->data);
    kymo_window_open(self, (GFile **)files->pdata, files->len);
    return TRUE;
}

static void act_open_uri(GSimpleAction *action, GVariant *uri, gpointer self)
{
    g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(uri, NULL));
    kymo_window_open(self, &file, 1);
}

static void act_reload(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoWindow *self = data;
    GtkWidget *history = adw_bin_get_child(self->history_bin);
    if (self->n_runs == 0 && history != NULL) {
        kymo_history_page_reload(KYMO_HISTORY_PAGE(history));
        return;
    }
    if (self->n_runs > 0 && kymo_document_is_followed(self->runs->document)) {
        g_signal_emit_by_name(self->runs->document, "renewed");
        return;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; i < self->n_runs; i++)
        g_ptr_array_add(files, g_file_new_for_path(self->runs[i].document->info->path));
    char *subject = g_steal_pointer(&self->history_subject);
    kymo_window_open(self, (GFile **)files->pdata, files->len);
    self->is_reloading = TRUE;
    self->history_subject = subject;
}

static void act_history(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    show_history(self);
}

void kymo_window_set_up_opening(KymoWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "open-uri", .activate = act_open_uri, .parameter_type = "s"},
        {.name = "reload", .activate = act_reload},
        {.name = "history", .activate = act_history},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    kymo_listen_to(target, "drop", on_drop, self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
