#include "viewer/ui/rows.h"

#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"

#define SWATCH_PX 12

G_DECLARE_FINAL_TYPE(KymoRow, kymo_row, KYMO, ROW, GObject)

struct _KymoRow {
    GObject parent_instance;
    guint32 index;
};

G_DEFINE_FINAL_TYPE(KymoRow, kymo_row, G_TYPE_OBJECT)

static void kymo_row_class_init(KymoRowClass *class)
{
}

static void kymo_row_init(KymoRow *self)
{
}

guint32 kymo_row_index(gconstpointer item)
{
    return ((const KymoRow *)item)->index;
}

struct _KymoRows {
    GObject parent_instance;
    GArray *indexes;
};

static GType get_item_type(GListModel *model)
{
    return kymo_row_get_type();
}

static guint get_n_items(GListModel *model)
{
    return KYMO_ROWS(model)->indexes->len;
}

static gpointer get_item(GListModel *model, guint position)
{
    if (position >= get_n_items(model))
        return NULL;
    KymoRow *row = g_object_new(kymo_row_get_type(), NULL);
    row->index = g_array_index(KYMO_ROWS(model)->indexes, guint32, position);
    return row;
}

static void list_model_init(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(KymoRows, kymo_rows, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

static void kymo_rows_finalize(GObject *object)
{
    g_array_unref(KYMO_ROWS(object)->indexes);
    G_OBJECT_CLASS(kymo_rows_parent_class)->finalize(object);
}

static void kymo_rows_class_init(KymoRowsClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kymo_rows_finalize;
}

static void kymo_rows_init(KymoRows *self)
{
    self->indexes = g_array_new(FALSE, FALSE, sizeof(guint32));
}

void kymo_rows_set(KymoRows *self, GArray *indexes)
{
    g_autoptr(GArray) old = self->indexes;
    self->indexes = indexes;
    g_list_model_items_changed(G_LIST_MODEL(self), 0, old->len, indexes->len);
}

void kymo_rows_set_count(KymoRows *self, guint32 count)
{
    GArray *indexes = g_array_sized_new(FALSE, FALSE, sizeof(guint32), count);
    for (guint32 i = 0; i < count; i++)
        g_array_append_val(indexes, i);
    kymo_rows_set(self, indexes);
}

const GArray *kymo_rows_get(KymoRows *self)
{
    return self->indexes;
}

static void draw_swatch(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
    if (data == NULL)
        return;
    kymo_set_color(cr, kymo_descriptor_color(kymo_current_theme(), data), 1);
    cairo_rectangle(cr, 3, (height - SWATCH_PX) / 2.0 + 3, SWATCH_PX - 6, SWATCH_PX - 6);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_width(cr, 6);
    cairo_stroke(cr);
}

void kymo_swatch_init(GtkWidget *area)
{
    g_object_set(area, "content-width", SWATCH_PX, "content-height", SWATCH_PX, "valign",
                 GTK_ALIGN_CENTER, NULL);
    kymo_listen_to(adw_style_manager_get_default(), "notify::dark", gtk_widget_queue_draw, area);
}

void kymo_swatch_set_descriptor(GtkWidget *area, const KymoDescriptor *descriptor)
{
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw_swatch, (gpointer)descriptor, NULL);
}

typedef struct {
    const KymoColumnSpec *spec;
    gpointer owner;
} Column;

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *item, const Column *column)
{
    gboolean is_number = column->spec->is_number;
    GtkWidget *cell = g_object_new(GTK_TYPE_LABEL, "xalign", is_number ? 1.0F : 0.0F, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, "single-line-mode", TRUE,
                                   "max-width-chars", 12, "hexpand", TRUE, NULL);
    if (is_number)
        gtk_widget_add_css_class(cell, "numeric");
    if (column->spec->swatch != NULL) {
        GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8), *area = gtk_drawing_area_new();
        kymo_swatch_init(area);
        gtk_box_append(GTK_BOX(box), area);
        gtk_box_append(GTK_BOX(box), cell);
        cell = box;
    }
    gtk_list_item_set_child(item, cell);
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *item, const Column *column)
{
    const KymoColumnSpec *spec = column->spec;
    guint32 index = kymo_row_index(gtk_list_item_get_item(item));
    GtkWidget *cell = gtk_list_item_get_child(item);
    if (spec->swatch != NULL) {
        kymo_swatch_set_descriptor(gtk_widget_get_first_child(cell),
                                   spec->swatch(column->owner, index));
        cell = gtk_widget_get_last_child(cell);
    }
    g_autofree char *text = spec->text(column->owner, index, spec->field);
    gtk_label_set_text(GTK_LABEL(cell), text);
}

static int compare_rows(gconstpointer a, gconstpointer b, gpointer data)
{
    const Column *column = data;
    return column->spec->compare(column->owner, kymo_row_index(a), kymo_row_index(b),
                                 column->spec->field);
}

/* GTK has no property for it: a title is a box in a button in the table's first child. */
static void align_last_title_right(GtkColumnView *table)
{
    GtkWidget *button = gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(table)));
    if (button != NULL && gtk_widget_get_first_child(button) != NULL)
        gtk_widget_set_halign(gtk_widget_get_first_child(button), GTK_ALIGN_END);
}

KymoRows *kymo_table_set_up(GtkColumnView *table, const KymoColumnSpec *specs, gsize n_specs,
                            gpointer owner)
{
    for (const KymoColumnSpec *spec = specs; spec < specs + n_specs; spec++) {
        GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
        Column *data = g_memdup2(&(Column){spec, owner}, sizeof *data);
        g_object_set_data_full(G_OBJECT(factory), "kymo-column", data, g_free);
        g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), data);
        g_signal_connect(factory, "bind", G_CALLBACK(bind_cell), data);
        g_autoptr(GtkColumnViewColumn) column = gtk_column_view_column_new(spec->title, factory);
        g_object_set(column, "resizable", TRUE, "expand", spec->width == 0, "fixed-width",
                     spec->width > 0 ? spec->width : -1, NULL);
        if (spec->compare != NULL) {
            g_autoptr(GtkCustomSorter) sorter = gtk_custom_sorter_new(compare_rows, data, NULL);
            gtk_column_view_column_set_sorter(column, GTK_SORTER(sorter));
        }
        gtk_column_view_append_column(table, column);
        if (spec->is_number)
            align_last_title_right(table);
    }
    KymoRows *rows = g_object_new(KYMO_TYPE_ROWS, NULL);
    GtkSortListModel *sorted = gtk_sort_list_model_new(
        G_LIST_MODEL(rows), g_object_ref(gtk_column_view_get_sorter(table)));
    g_autoptr(GtkNoSelection) model = gtk_no_selection_new(G_LIST_MODEL(sorted));
    gtk_column_view_set_model(table, GTK_SELECTION_MODEL(model));
    return rows;
}
