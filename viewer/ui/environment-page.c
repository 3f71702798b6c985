#include "viewer/ui/environment-page.h"

#include "viewer/analysis/sheets.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/template.h"

struct _KymoEnvironmentPage {
    AdwBin parent_instance;
    GtkEditable *search;
    KymoDataTable *table;
    GtkWidget *value_pane;
    GtkLabel *value;
};

G_DEFINE_FINAL_TYPE(KymoEnvironmentPage, kymo_environment_page, ADW_TYPE_BIN)

static void on_search_changed(KymoEnvironmentPage *self)
{
    kymo_data_table_set_search(self->table, gtk_editable_get_text(self->search));
}

/* A command line or a list of flags is longer than a cell. */
static void show_value(KymoEnvironmentPage *self, guint row)
{
    enum { VALUE_COLUMN = 2 };
    g_autofree char *text =
        kymo_sheet_format(kymo_data_table_get_sheet(self->table), row, VALUE_COLUMN);
    gtk_label_set_text(self->value, text);
    gtk_widget_set_visible(self->value_pane, TRUE);
}

static gboolean kymo_environment_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_ENVIRONMENT_PAGE(widget)->search));
}

static void kymo_environment_page_class_init(KymoEnvironmentPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->grab_focus = kymo_environment_page_grab_focus;
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    KYMO_TEMPLATE("environment-page");
    KYMO_CHILD(KymoEnvironmentPage, search);
    KYMO_CHILD(KymoEnvironmentPage, table);
    KYMO_CHILD(KymoEnvironmentPage, value_pane);
    KYMO_CHILD(KymoEnvironmentPage, value);
    KYMO_CALLBACK(on_search_changed);
    KYMO_CALLBACK(show_value);
    kymo_bind_search_keys(widget_class);
}

static void kymo_environment_page_init(KymoEnvironmentPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

static void list_facts(KymoEnvironmentPage *self, KymoDocument *document)
{
    g_autoptr(KymoSheet) sheet = kymo_environment_sheet(document->info, document->environment);
    kymo_data_table_set_sheet(self->table, sheet);
}

GtkWidget *kymo_environment_page_new(KymoDocument *document)
{
    KymoEnvironmentPage *self = g_object_new(KYMO_TYPE_ENVIRONMENT_PAGE, NULL);
    kymo_listen_to(document, "renewed", list_facts, self);
    list_facts(self, document);
    return GTK_WIDGET(self);
}
