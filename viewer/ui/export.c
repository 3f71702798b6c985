#include "viewer/ui/export.h"

#include "viewer/analysis/save.h"
#include "viewer/analysis/units.h"
#include "viewer/formats/csv.h"
#include "viewer/ui/file-chooser.h"
#include "viewer/ui/messages.h"

#define VIEW_KEY "kymo-view-drawer"
#define TABLE_KEY "kymo-sheet-getter"

/* Encoded off the main thread: a picture, or else a table, which without a path is copied. */
typedef struct {
    KymoPicture *picture;
    KymoSheet *sheet;
    GArray *rows;
    char *path, *csv;
} Export;

static void export_free(gpointer data)
{
    g_autofree Export *export = data;
    g_clear_pointer(&export->picture, kymo_picture_free);
    g_clear_pointer(&export->sheet, kymo_sheet_unref);
    g_clear_pointer(&export->rows, g_array_unref);
    g_free(export->path);
    g_free(export->csv);
}

static void export_in_thread(GTask *task, gpointer window, gpointer data, GCancellable *cancellable)
{
    Export *export = data;
    GError *error = NULL;
    if (export->picture != NULL) {
        kymo_picture_save(export->picture, &error);
    } else {
        export->csv = kymo_csv_format_sheet(export->sheet, export->rows);
        if (export->path != NULL)
            kymo_save_file(export->path, export->csv, strlen(export->csv), &error);
    }
    if (error != NULL)
        g_task_return_error(task, error);
    else
        g_task_return_boolean(task, TRUE);
}

static void on_exported(GObject *window, GAsyncResult *result, gpointer data)
{
    const Export *export = g_task_get_task_data(G_TASK(result));
    g_autoptr(GError) error = NULL;
    g_application_release(g_application_get_default());
    if (!g_task_propagate_boolean(G_TASK(result), &error)) {
        kymo_tell_failure(window, error->message);
    } else if (export->path != NULL) {
        kymo_tell_saved(window, export->path);
    } else {
        g_autofree char *rows = kymo_format_quantity(export->rows->len, "row", "rows");
        g_autofree char *message = g_strconcat("Copied ", rows, NULL);
        gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(window)), export->csv);
        kymo_tell(window, message);
    }
}

static void start_export(GtkWidget *owner, Export export)
{
    /* Closing the window must not cut a file short. */
    g_application_hold(g_application_get_default());
    g_autoptr(GTask) task = g_task_new(gtk_widget_get_root(owner), NULL, on_exported, NULL);
    g_task_set_task_data(task, g_memdup2(&export, sizeof export), export_free);
    g_task_run_in_thread(task, export_in_thread);
}

static void export_table(gpointer owner, const char *path)
{
    KymoSheetGetter get = (KymoSheetGetter)g_object_get_data(G_OBJECT(owner), TABLE_KEY);
    GArray *rows = NULL;
    KymoSheet *sheet = get(owner, &rows);
    if (sheet == NULL) {
        kymo_tell(owner, "The table is empty");
        return;
    }
    if (rows == NULL)
        rows = kymo_sheet_arrange(sheet, &(KymoSheetOrder){.column = -1});
    start_export(owner, (Export){.sheet = sheet, .rows = rows, .path = g_strdup(path)});
}

static void export_view(gpointer owner, const char *path)
{
    g_autoptr(GError) error = NULL;
    KymoPicture *picture = kymo_picture_new(path, gtk_widget_get_scale_factor(owner), &error);
    if (picture == NULL) {
        kymo_tell_failure(owner, error->message);
        return;
    }
    ((KymoViewDrawer)g_object_get_data(G_OBJECT(owner), VIEW_KEY))(owner, picture);
    start_export(owner, (Export){.picture = picture, .path = g_strdup(path)});
}

void kymo_export_offer_view(gpointer owner, KymoViewDrawer draw)
{
    g_object_set_data(owner, VIEW_KEY, (gpointer)draw);
}

void kymo_export_draw_canvas(gpointer canvas, KymoPicture *picture)
{
    g_signal_emit_by_name(
        canvas, "draw",
        kymo_picture_begin(picture, gtk_widget_get_width(canvas), gtk_widget_get_height(canvas)));
}

void kymo_export_offer_table(gpointer owner, KymoSheetGetter get)
{
    g_object_set_data(owner, TABLE_KEY, (gpointer)get);
}

void kymo_export_copy_table(GtkWidget *owner)
{
    export_table(owner, NULL);
}

void kymo_export_save_table(GtkWidget *owner)
{
    kymo_choose_file(owner, (KymoFileRequest){"Save Table as CSV", GTK_FILE_CHOOSER_ACTION_SAVE,
                                              NULL, "table.csv", export_table});
}

static GtkWidget *find_in_sight(GtkWidget *widget, const char *key)
{
    if (!gtk_widget_get_mapped(widget))
        return NULL;
    GtkWidget *found = g_object_get_data(G_OBJECT(widget), key) ? widget : NULL;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL && found == NULL;
         child = gtk_widget_get_next_sibling(child))
        found = find_in_sight(child, key);
    return found;
}

static GtkWidget *find_owner(gpointer window, const char *key, const char *lack)
{
    for (GtkWidget *at = gtk_root_get_focus(window); at != NULL; at = gtk_widget_get_parent(at))
        if (g_object_get_data(G_OBJECT(at), key) != NULL && gtk_widget_get_mapped(at))
            return at;
    GtkWidget *owner = find_in_sight(window, key);
    if (owner == NULL)
        kymo_tell(window, lack);
    return owner;
}

static void act_save_view(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    GtkWidget *owner = find_owner(window, VIEW_KEY, "This page has no picture");
    if (owner != NULL)
        kymo_choose_file(owner,
                         (KymoFileRequest){"Save View as PNG or SVG", GTK_FILE_CHOOSER_ACTION_SAVE,
                                           NULL, "view.png", export_view});
}

static void act_on_table(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    GtkWidget *owner = find_owner(window, TABLE_KEY, "This page has no table");
    if (owner != NULL && g_str_equal(g_action_get_name(G_ACTION(action)), "copy-table"))
        kymo_export_copy_table(owner);
    else if (owner != NULL)
        kymo_export_save_table(owner);
}

void kymo_export_add_actions(GtkApplicationWindow *window)
{
    static const GActionEntry actions[] = {
        {.name = "save-view", .activate = act_save_view},
        {.name = "save-table", .activate = act_on_table},
        {.name = "copy-table", .activate = act_on_table},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
}
