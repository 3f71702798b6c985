#include "viewer/ui/recent-list.h"

#include "viewer/ui/template.h"

#define APPLICATION "kymo-viewer"
#define MAX_ROWS 6

struct _KymoRecentList {
    AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE(KymoRecentList, kymo_recent_list, ADW_TYPE_BIN)

void kymo_recent_add(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *uri = g_file_get_uri(file);
    GtkRecentData data = {.mime_type = "application/x-kymo-trace",
                          .app_name = APPLICATION,
                          .app_exec = APPLICATION " %f"};
    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static int compare_newest_first(gconstpointer a, gconstpointer b)
{
    return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                               gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

static GtkWidget *row_new(GtkRecentInfo *item)
{
    g_autofree char *path = gtk_recent_info_get_uri_display(item);
    g_autofree char *folder = g_path_get_dirname(path ? path : "");
    g_autofree char *title = g_markup_escape_text(gtk_recent_info_get_display_name(item), -1);
    g_autofree char *subtitle = g_markup_escape_text(folder, -1);
    return g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, "title-lines", 1,
                        "subtitle-lines", 1, "activatable", TRUE, "action-target",
                        g_variant_new_string(gtk_recent_info_get_uri(item)), "action-name",
                        "win.open-uri", NULL);
}

static void close_popover(GtkWidget *self)
{
    GtkWidget *popover = gtk_widget_get_ancestor(self, GTK_TYPE_POPOVER);
    if (popover != NULL)
        gtk_popover_popdown(GTK_POPOVER(popover));
}

static void fill(KymoRecentList *self)
{
    GtkListBox *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    GList *items = g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()),
                               compare_newest_first);
    guint n_rows = 0;
    for (GList *link = items; link != NULL && n_rows < MAX_ROWS; link = link->next) {
        if (gtk_recent_info_has_application(link->data, APPLICATION) &&
            gtk_recent_info_exists(link->data)) {
            gtk_list_box_append(list, row_new(link->data));
            n_rows++;
        }
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
    gtk_list_box_set_placeholder(
        list, g_object_new(GTK_TYPE_LABEL, "label", "No recent traces", "css-classes",
                           (const char *[]){"dim-label", "command", NULL}, NULL));
    gtk_widget_add_css_class(GTK_WIDGET(list), "boxed-list");
    gtk_accessible_update_property(GTK_ACCESSIBLE(list), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Recent Traces", -1);
    kymo_listen_to(list, "row-activated", close_popover, self);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(list));
}

/* Filled as it comes into sight, so that opening a trace does not wait for it. */
static void kymo_recent_list_map(GtkWidget *widget)
{
    fill(KYMO_RECENT_LIST(widget));
    GTK_WIDGET_CLASS(kymo_recent_list_parent_class)->map(widget);
}

static void kymo_recent_list_class_init(KymoRecentListClass *class)
{
    GTK_WIDGET_CLASS(class)->map = kymo_recent_list_map;
}

static void kymo_recent_list_init(KymoRecentList *self)
{
}
