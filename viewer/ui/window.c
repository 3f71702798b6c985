#include "viewer/ui/export.h"
#include "viewer/ui/recent-list.h"
#include "viewer/ui/template.h"
#include "viewer/ui/window-private.h"

G_DEFINE_FINAL_TYPE(KymoWindow, kymo_window, ADW_TYPE_APPLICATION_WINDOW)

GSimpleAction *kymo_window_find_action(KymoWindow *self, const char *name)
{
    return G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), name));
}

void kymo_window_show_title(KymoWindow *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *title = g_strdup_printf("%s – Kymo", name);
    gtk_label_set_text(self->file_name, name);
    gtk_window_set_title(GTK_WINDOW(self), title);
}

static void act_toast(GSimpleAction *action, GVariant *text, gpointer data)
{
    g_autofree char *markup = g_markup_escape_text(g_variant_get_string(text, NULL), -1);
    adw_toast_overlay_add_toast(KYMO_WINDOW(data)->toasts, adw_toast_new(markup));
}

static void act_fail(GSimpleAction *action, GVariant *text, gpointer self)
{
    kymo_window_show_failure(self, g_variant_get_string(text, NULL));
}

static void kymo_window_dispose(GObject *object)
{
    KymoWindow *self = KYMO_WINDOW(object);
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
    kymo_window_dispose_runs(self);
    g_clear_pointer(&self->history_subject, g_free);
    G_OBJECT_CLASS(kymo_window_parent_class)->dispose(object);
}

static void kymo_window_class_init(KymoWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_window_dispose;
    g_type_ensure(KYMO_TYPE_LIVE_BAR);
    g_type_ensure(KYMO_TYPE_RECENT_LIST);
    KYMO_TEMPLATE("window");
    KYMO_CHILD(KymoWindow, screens);
    KYMO_CHILD(KymoWindow, pages);
    KYMO_CHILD(KymoWindow, compare_tab);
    KYMO_CHILD(KymoWindow, timeline_tab);
    KYMO_CHILD(KymoWindow, statistics_tab);
    KYMO_CHILD(KymoWindow, frames_tab);
    KYMO_CHILD(KymoWindow, compare_bin);
    KYMO_CHILD(KymoWindow, history_bin);
    KYMO_CHILD(KymoWindow, history_button);
    KYMO_CHILD(KymoWindow, failure);
    KYMO_CHILD(KymoWindow, toasts);
    KYMO_CHILD(KymoWindow, switcher);
    KYMO_CHILD(KymoWindow, run_switch);
    KYMO_CHILD(KymoWindow, banner);
    KYMO_CHILD(KymoWindow, banner_text);
    KYMO_CHILD(KymoWindow, file_name);
    KYMO_CHILD(KymoWindow, live_bar);
    KYMO_CHILD(KymoWindow, side);
    KYMO_CHILD(KymoWindow, waiting);
    KYMO_CALLBACK(kymo_window_show_page);
    KYMO_CALLBACK(kymo_window_hide_banner);
}

static void kymo_window_init(KymoWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "toast", .activate = act_toast, .parameter_type = "s"},
        {.name = "fail", .activate = act_fail, .parameter_type = "s"},
    };
    gtk_widget_init_template(GTK_WIDGET(self));
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    kymo_window_add_dialog_actions(self);
    kymo_window_set_up_opening(self);
    kymo_window_set_up_runs(self);
    kymo_window_set_up_live(self);
    kymo_export_add_actions(GTK_APPLICATION_WINDOW(self));
}
