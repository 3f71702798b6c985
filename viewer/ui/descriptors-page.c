#include "viewer/ui/descriptors-page.h"

#include "viewer/analysis/sheets.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/template.h"

struct _KymoDescriptorsPage {
    AdwBin parent_instance;
    GtkEditable *search;
    GtkLabel *summary;
    KymoDataTable *table;
    KymoDocument *document;
    GCancellable *listing;
};

G_DEFINE_FINAL_TYPE(KymoDescriptorsPage, kymo_descriptors_page, ADW_TYPE_BIN)

static void update_summary(KymoDescriptorsPage *self)
{
    const KymoDocument *document = self->document;
    guint32 n_off = 0, n_all = document->info->n_descriptors;
    for (guint32 id = 1; id <= n_all; id++)
        n_off += document->hidden[id];
    g_autofree char *listed = kymo_format_count(kymo_data_table_get_rows(self->table)->len);
    g_autofree char *all = kymo_format_count(n_all);
    g_autofree char *off = kymo_format_count(n_off);
    g_autofree char *text = g_strdup_printf("%s of %s listed · %s off", listed, all, off);
    gtk_label_set_text(self->summary, text);
}

static void on_hidden_changed(KymoDescriptorsPage *self)
{
    kymo_data_table_refresh(self->table);
    update_summary(self);
}

static void filter(KymoDescriptorsPage *self)
{
    kymo_data_table_set_search(self->table, gtk_editable_get_text(self->search));
}

static gboolean is_on(gpointer document, gint64 id)
{
    return !((KymoDocument *)document)->hidden[id];
}

static guint32 id_of(KymoDescriptorsPage *self, guint row)
{
    return kymo_sheet_row(kymo_data_table_get_sheet(self->table), row)->id;
}

static void on_row_activated(KymoDescriptorsPage *self, guint row)
{
    guint32 id = id_of(self, row);
    kymo_document_set_hidden(self->document, &id, 1, !self->document->hidden[id]);
}

static void on_row_selected(KymoDescriptorsPage *self, guint row)
{
    const KymoDescriptor *descriptor = &self->document->info->descriptors[id_of(self, row)];
    if (descriptor->kind == KYMO_KIND_BLOCK)
        kymo_document_highlight(self->document, descriptor->name_id);
}

static void show_subject(KymoDescriptorsPage *self)
{
    const KymoDocument *document = self->document;
    const KymoBlock *block = document->block;
    gboolean is_of_block =
        block && document->info->descriptors[block->descriptor].name_id == document->subject;
    kymo_data_table_select_id(self->table, is_of_block ? block->descriptor : document->subject);
}

static void act_switch_listed(GtkWidget *widget, const char *name, GVariant *on)
{
    KymoDescriptorsPage *self = KYMO_DESCRIPTORS_PAGE(widget);
    const GArray *rows = kymo_data_table_get_rows(self->table);
    g_autofree guint32 *ids = g_new(guint32, rows->len);
    for (guint i = 0; i < rows->len; i++)
        ids[i] = id_of(self, g_array_index(rows, guint32, i));
    kymo_document_set_hidden(self->document, ids, rows->len, !g_variant_get_boolean(on));
}

static void list_in_thread(GTask *task, gpointer document, gpointer data, GCancellable *unused)
{
    g_task_return_pointer(task, kymo_descriptors_sheet(KYMO_DOCUMENT(document)->info),
                          (GDestroyNotify)kymo_sheet_unref);
}

static void on_listed(GObject *document, GAsyncResult *result, gpointer self)
{
    g_autoptr(KymoSheet) sheet = g_task_propagate_pointer(G_TASK(result), NULL);
    if (sheet != NULL)
        kymo_data_table_set_sheet(KYMO_DESCRIPTORS_PAGE(self)->table, sheet);
}

static gboolean kymo_descriptors_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_DESCRIPTORS_PAGE(widget)->search));
}

static void kymo_descriptors_page_dispose(GObject *object)
{
    G_OBJECT_CLASS(kymo_descriptors_page_parent_class)->dispose(object);
    KymoDescriptorsPage *self = KYMO_DESCRIPTORS_PAGE(object);
    g_cancellable_cancel(self->listing);
    g_clear_object(&self->listing);
    g_clear_object(&self->document);
}

static void kymo_descriptors_page_class_init(KymoDescriptorsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_descriptors_page_dispose;
    widget_class->grab_focus = kymo_descriptors_page_grab_focus;
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    kymo_bind_search_keys(widget_class);
    KYMO_TEMPLATE("descriptors-page");
    KYMO_CHILD(KymoDescriptorsPage, search);
    KYMO_CHILD(KymoDescriptorsPage, summary);
    KYMO_CHILD(KymoDescriptorsPage, table);
    KYMO_CALLBACK(show_subject);
    KYMO_CALLBACK(update_summary);
    KYMO_CALLBACK(on_row_selected);
    KYMO_CALLBACK(filter);
    KYMO_CALLBACK(on_row_activated);
    gtk_widget_class_install_action(widget_class, "descriptors.switch-listed", "b",
                                    act_switch_listed);
}

static void kymo_descriptors_page_init(KymoDescriptorsPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *kymo_descriptors_page_new(KymoDocument *document)
{
    KymoDescriptorsPage *self = g_object_new(KYMO_TYPE_DESCRIPTORS_PAGE, NULL);
    self->document = g_object_ref(document);
    self->listing = g_cancellable_new();
    kymo_data_table_add_switches(self->table, is_on, document);
    kymo_listen_to(document, "hidden-changed", on_hidden_changed, self);
    g_autoptr(GTask) task = g_task_new(document, self->listing, on_listed, self);
    g_task_run_in_thread(task, list_in_thread);
    return GTK_WIDGET(self);
}
