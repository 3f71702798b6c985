#include "viewer/ui/environment-page.h"

#include "viewer/analysis/facts.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/template.h"

#define MAX_ROWS 600

struct _KymoEnvironmentPage {
    AdwBin parent_instance;
    GtkBox *groups;
};

G_DEFINE_FINAL_TYPE(KymoEnvironmentPage, kymo_environment_page, ADW_TYPE_BIN)

static void add_heading(KymoEnvironmentPage *self, const char *text)
{
    GtkWidget *heading = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0F, "margin-top",
                                      18, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
    gtk_widget_add_css_class(heading, "heading");
    gtk_box_append(self->groups, heading);
}

static GtkListBox *add_group(KymoEnvironmentPage *self, const char *title)
{
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_widget_add_css_class(list, "boxed-list");
    add_heading(self, title);
    gtk_box_append(self->groups, list);
    return GTK_LIST_BOX(list);
}

/* Takes value. */
static void add_row(GtkListBox *list, const char *key, char *value)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 18);
    gtk_widget_add_css_class(box, "fact");
    for (int is_value = 0; is_value <= 1; is_value++) {
        GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", is_value ? value : key, "xalign",
                                        0.0F, "yalign", 0.0F, "wrap", TRUE, "wrap-mode",
                                        PANGO_WRAP_WORD_CHAR, "selectable", is_value, "hexpand",
                                        is_value, "width-chars", 26, "max-width-chars", 26, NULL);
        gtk_widget_add_css_class(label, is_value ? "numeric" : "dim-label");
        gtk_box_append(GTK_BOX(box), label);
    }
    gtk_list_box_append(
        list, g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE, NULL));
    g_free(value);
}

static void add_summary(KymoEnvironmentPage *self, const KymoTraceInfo *info)
{
    GtkListBox *list = add_group(self, "Trace");
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(info->wall_start_ns / 1000000000);
    add_row(list, "file", g_filename_display_name(info->path));
    if (start != NULL && info->wall_start_ns != 0)
        add_row(list, "recorded", g_date_time_format(start, "%F %T %Z"));
    add_row(list, "duration", kymo_format_duration((double)info->end_ns - (double)info->start_ns));
    add_row(list, "blocks", kymo_format_count(info->n_blocks));
    add_row(list, "threads", kymo_format_count(info->n_threads));
    add_row(list, "processes", kymo_format_count(info->n_processes));
}

static void kymo_environment_page_class_init(KymoEnvironmentPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    KYMO_TEMPLATE("environment-page");
    KYMO_CHILD(KymoEnvironmentPage, groups);
}

static void kymo_environment_page_init(KymoEnvironmentPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *kymo_environment_page_new(KymoDocument *document)
{
    KymoEnvironmentPage *self = g_object_new(KYMO_TYPE_ENVIRONMENT_PAGE, NULL);
    const GArray *facts = document->environment;
    add_summary(self, document->info);
    GtkListBox *list = NULL;
    for (guint i = 0; i < MIN(facts->len, MAX_ROWS); i++) {
        const KymoFact *fact = &g_array_index(facts, KymoFact, i);
        if (i == 0 || !g_str_equal(fact->section, fact[-1].section)) {
            g_autofree char *title =
                g_strdup(g_str_equal(fact->section, "cpu") ? "CPU" : fact->section);
            title[0] = g_ascii_toupper(title[0]);
            list = add_group(self, title);
        }
        g_autofree char *key = fact->pid != 0 && document->info->n_processes > 1
                                   ? g_strdup_printf("%s (%d)", fact->key, fact->pid)
                                   : g_strdup(fact->key);
        add_row(list, key, g_strdup(fact->value));
    }
    if (facts->len > MAX_ROWS) {
        g_autofree char *rest = g_strdup_printf("%u more rows are in the table “environment” of "
                                                "kymo sql.",
                                                facts->len - MAX_ROWS);
        add_heading(self, rest);
    }
    return GTK_WIDGET(self);
}
