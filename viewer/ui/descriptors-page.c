#include "viewer/ui/descriptors-page.h"

#include "viewer/analysis/units.h"
#include "viewer/ui/description.h"
#include "viewer/ui/rows.h"
#include "viewer/ui/template.h"

struct _KymoDescriptorsPage {
    AdwBin parent_instance;
    GtkEditable *search;
    GtkLabel *summary;
    GtkColumnView *table;
    GtkColumnViewColumn *switch_column;
    KymoRows *rows;
    KymoDocument *document;
};

G_DEFINE_FINAL_TYPE(KymoDescriptorsPage, kymo_descriptors_page, ADW_TYPE_BIN)

enum { FIELD_NAME, FIELD_KIND, FIELD_FILE, FIELD_LINE };

static const KymoDescriptor *descriptor_at(gpointer self, guint32 id)
{
    return &((KymoDescriptorsPage *)self)->document->info->descriptors[id];
}

static char *cell_text(gpointer self, guint32 id, int field)
{
    const KymoDescriptor *descriptor = descriptor_at(self, id);
    if (field == FIELD_LINE)
        return descriptor->line > 0 ? g_strdup_printf("%d", descriptor->line) : g_strdup("");
    const char *texts[] = {descriptor->name, kymo_kind_name(descriptor->kind), descriptor->file};
    return g_strdup(texts[field]);
}

static const KymoColumnSpec columns[] = {
    {"Name", 0, FALSE, FIELD_NAME, cell_text, descriptor_at, NULL},
    {"Kind", 100, FALSE, FIELD_KIND, cell_text, NULL, NULL},
    {"File", 0, FALSE, FIELD_FILE, cell_text, NULL, NULL},
    {"Line", 80, TRUE, FIELD_LINE, cell_text, NULL, NULL},
};

static void update_summary(KymoDescriptorsPage *self)
{
    const KymoDocument *document = self->document;
    guint32 n_off = 0, n_all = document->info->n_descriptors;
    for (guint32 id = 1; id <= n_all; id++)
        n_off += document->hidden[id];
    g_autofree char *listed = kymo_format_count(kymo_rows_get(self->rows)->len);
    g_autofree char *all = kymo_format_count(n_all);
    g_autofree char *off = kymo_format_count(n_off);
    g_autofree char *text = g_strdup_printf("%s of %s listed · %s off", listed, all, off);
    gtk_label_set_text(self->summary, text);
}

static void filter(KymoDescriptorsPage *self)
{
    const KymoTraceInfo *info = self->document->info;
    const char *wanted = gtk_editable_get_text(self->search);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        const KymoDescriptor *descriptor = &info->descriptors[id];
        g_autofree char *source = strchr(wanted, ':') ? kymo_describe_source(descriptor) : NULL;
        if (strcasestr(descriptor->name, wanted) ||
            strcasestr(source ? source : descriptor->file, wanted))
            g_array_append_val(ids, id);
    }
    kymo_rows_set(self->rows, ids);
    update_summary(self);
}

static void toggle(KymoDescriptorsPage *self, guint32 id)
{
    kymo_document_set_hidden(self->document, &id, 1, !self->document->hidden[id]);
}

static void on_row_activated(KymoDescriptorsPage *self, guint position)
{
    toggle(self, g_array_index(kymo_rows_get(self->rows), guint32, position));
}

/* 0 while the item shows no row. */
static guint32 id_of(GtkListItem *item)
{
    return gtk_list_item_get_item(item) ? kymo_row_index(gtk_list_item_get_item(item)) : 0;
}

static void on_switched(GtkSwitch *widget, GParamSpec *property, KymoDescriptorsPage *self)
{
    guint32 id = id_of(g_object_get_data(G_OBJECT(widget), "kymo-item"));
    if (id != 0 && gtk_switch_get_active(widget) == self->document->hidden[id])
        toggle(self, id);
}

static void show_switch(GtkListItem *item, KymoDocument *document)
{
    if (id_of(item) != 0)
        gtk_switch_set_active(GTK_SWITCH(gtk_list_item_get_child(item)),
                              !document->hidden[id_of(item)]);
}

static void set_up_switch(KymoDescriptorsPage *self, GtkListItem *item)
{
    GtkWidget *widget = g_object_new(GTK_TYPE_SWITCH, "halign", GTK_ALIGN_START, NULL);
    g_object_set_data(G_OBJECT(widget), "kymo-item", item);
    g_signal_connect(widget, "notify::active", G_CALLBACK(on_switched), self);
    kymo_listen_to(self->document, "hidden-changed", show_switch, item);
    gtk_list_item_set_child(item, widget);
}

static void bind_switch(KymoDescriptorsPage *self, GtkListItem *item)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(gtk_list_item_get_child(item)),
                                   GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   descriptor_at(self, id_of(item))->name, -1);
    show_switch(item, self->document);
}

static void act_switch_listed(GtkWidget *widget, const char *name, GVariant *on)
{
    KymoDescriptorsPage *self = KYMO_DESCRIPTORS_PAGE(widget);
    const GArray *ids = kymo_rows_get(self->rows);
    kymo_document_set_hidden(self->document, (const guint32 *)ids->data, ids->len,
                             !g_variant_get_boolean(on));
}

static gboolean kymo_descriptors_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_DESCRIPTORS_PAGE(widget)->search));
}

static void kymo_descriptors_page_dispose(GObject *object)
{
    G_OBJECT_CLASS(kymo_descriptors_page_parent_class)->dispose(object);
    g_clear_object(&KYMO_DESCRIPTORS_PAGE(object)->document);
}

static void kymo_descriptors_page_class_init(KymoDescriptorsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_descriptors_page_dispose;
    widget_class->grab_focus = kymo_descriptors_page_grab_focus;
    KYMO_TEMPLATE("descriptors-page");
    KYMO_CHILD(KymoDescriptorsPage, search);
    KYMO_CHILD(KymoDescriptorsPage, summary);
    KYMO_CHILD(KymoDescriptorsPage, table);
    KYMO_CHILD(KymoDescriptorsPage, switch_column);
    KYMO_CALLBACK(filter);
    KYMO_CALLBACK(on_row_activated);
    gtk_widget_class_install_action(widget_class, "descriptors.switch-listed", "b",
                                    act_switch_listed);
}

static void kymo_descriptors_page_init(KymoDescriptorsPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();
    kymo_listen_to(factory, "setup", set_up_switch, self);
    kymo_listen_to(factory, "bind", bind_switch, self);
    gtk_column_view_column_set_factory(self->switch_column, factory);
    self->rows = kymo_table_set_up(self->table, columns, G_N_ELEMENTS(columns), self);
}

GtkWidget *kymo_descriptors_page_new(KymoDocument *document)
{
    KymoDescriptorsPage *self = g_object_new(KYMO_TYPE_DESCRIPTORS_PAGE, NULL);
    self->document = g_object_ref(document);
    kymo_listen_to(document, "hidden-changed", update_summary, self);
    filter(self);
    return GTK_WIDGET(self);
}
