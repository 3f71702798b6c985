/* The window's commands that ask for a file. */
#include "viewer/analysis/flags.h"
#include "viewer/analysis/save.h"
#include "viewer/ui/descriptors-page.h"
#include "viewer/ui/file-chooser.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/window-private.h"

static void open_chosen(gpointer self, const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    kymo_window_open(self, &file, 1);
}

static const KymoDocument *shown_document(const KymoWindow *self)
{
    return self->n_runs > 0 ? self->runs[self->shown_run].document : NULL;
}

static void compare_with(gpointer self, const char *path)
{
    const KymoDocument *shown = shown_document(self);
    if (shown == NULL) {
        open_chosen(self, path);
        return;
    }
    g_autoptr(GFile) base = g_file_new_for_path(shown->info->path), new = g_file_new_for_path(path);
    kymo_window_open(self, (GFile *[]){base, new}, 2);
}

static void save_flags(gpointer data, const char *path)
{
    KymoWindow *self = data;
    g_autoptr(KymoSwitches) switches =
        kymo_dup_current_switches(kymo_live_bar_get_live(self->live_bar), shown_document(self));
    g_autofree char *text = kymo_flags_format(switches ? switches : &(KymoSwitches){0});
    g_autoptr(GError) error = NULL;
    if (kymo_save_file(path, text, strlen(text), &error))
        kymo_tell(self, "Saved. Use it with kymo record --flags");
    else
        kymo_window_show_failure(self, error->message);
}

static void choose_file(KymoWindow *self, const char *title, GtkFileChooserAction action,
                        void (*use)(gpointer self, const char *path))
{
    /* The trace of another machine is in a folder that will not last. */
    gboolean has_folder = self->n_runs > 0 && kymo_document_is_kept(self->runs->document);
    g_autofree char *folder =
        has_folder ? g_path_get_dirname(self->runs->document->info->path) : g_get_current_dir();
    const char *name = action == GTK_FILE_CHOOSER_ACTION_SAVE ? "kymo.flags" : NULL;
    kymo_choose_file(self, (KymoFileRequest){title, action, folder, name, use});
}

static void act_open(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Open a Trace", GTK_FILE_CHOOSER_ACTION_OPEN, open_chosen);
}

static void act_open_folder(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Open a Folder of Runs", GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, open_chosen);
}

static void act_compare(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Compare With", GTK_FILE_CHOOSER_ACTION_OPEN, compare_with);
}

static void act_save_flags(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    choose_file(self, "Save Flags", GTK_FILE_CHOOSER_ACTION_SAVE, save_flags);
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
