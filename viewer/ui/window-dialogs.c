/* The window's commands that ask for a file. */
#include "viewer/analysis/flags.h"
#include "viewer/analysis/save.h"
#include "viewer/ui/descriptors-page.h"
#include "viewer/ui/template.h"
#include "viewer/ui/window-private.h"

/* NULL if the dialog was cancelled. */
static GFile *dup_chosen(KymoWindow *self, int response)
{
    return response == GTK_RESPONSE_ACCEPT
               ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(self->chooser))
               : NULL;
}

static void on_open_chosen(KymoWindow *self, int response)
{
    g_autoptr(GFile) file = dup_chosen(self, response);
    if (file != NULL)
        kymo_window_open(self, &file, 1);
}

static void on_compare_chosen(KymoWindow *self, int response)
{
    g_autoptr(GFile) file = dup_chosen(self, response);
    g_autoptr(GFile) base = g_file_new_for_path(self->runs[self->shown_run].document->info->path);
    if (file != NULL)
        kymo_window_open(self, (GFile *[]){base, file}, 2);
}

static void on_flags_chosen(KymoWindow *self, int response)
{
    g_autoptr(GFile) file = dup_chosen(self, response);
    if (file == NULL)
        return;
    g_autoptr(KymoSwitches) switches =
        kymo_dup_current_switches(kymo_live_bar_get_live(self->live_bar),
                                  self->n_runs > 0 ? self->runs[self->shown_run].document : NULL);
    g_autofree char *text = kymo_flags_format(switches ? switches : &(KymoSwitches){0});
    g_autoptr(GError) error = NULL;
    if (g_file_peek_path(file) == NULL)
        kymo_window_show_failure(self, "Flags can only be saved to a local file.");
    else if (!kymo_save_file(g_file_peek_path(file), text, strlen(text), &error))
        kymo_window_show_failure(self, error->message);
    else
        adw_toast_overlay_add_toast(self->toasts,
                                    adw_toast_new("Saved. Use it with kymo record --flags"));
}

static void choose_file(KymoWindow *self, const char *title, GtkFileChooserAction action,
                        void (*on_response)(KymoWindow *self, int response))
{
    g_clear_object(&self->chooser);
    self->chooser = gtk_file_chooser_native_new(title, GTK_WINDOW(self), action, NULL, NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(self->chooser);
    /* The trace of another machine is in a folder that will not last. */
    gboolean has_folder = self->n_runs > 0 && kymo_document_is_kept(self->runs->document);
    g_autofree char *path =
        has_folder ? g_path_get_dirname(self->runs->document->info->path) : g_get_current_dir();
    g_autoptr(GFile) folder = g_file_new_for_path(path);
    gtk_file_chooser_set_current_folder(chooser, folder, NULL);
    if (action == GTK_FILE_CHOOSER_ACTION_SAVE)
        gtk_file_chooser_set_current_name(chooser, "kymo.flags");
    kymo_listen_to(chooser, "response", on_response, self);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static void act_open(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Open a Trace", GTK_FILE_CHOOSER_ACTION_OPEN, on_open_chosen);
}

static void act_open_folder(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Open a Folder of Runs", GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                on_open_chosen);
}

static void act_compare(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Compare With", GTK_FILE_CHOOSER_ACTION_OPEN, on_compare_chosen);
}

static void act_save_flags(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Save Flags", GTK_FILE_CHOOSER_ACTION_SAVE, on_flags_chosen);
}

void kymo_window_add_dialog_actions(KymoWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "open", .activate = act_open},
        {.name = "compare", .activate = act_compare},
        {.name = "open-folder", .activate = act_open_folder},
        {.name = "save-flags", .activate = act_save_flags},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
}
