#include "viewer/ui/data-table.h"

#include "viewer/ui/export.h"
#include "viewer/ui/table-cells.h"
#include "viewer/ui/template.h"
#include "viewer/ui/worker.h"

/* So many rows are arranged well within a frame. */
#define FEW_ROWS 4096
#define MAX_SHOWN_COLUMNS 64
#define MENU_PX 28
#define NO_ID G_MININT64

struct _KymoDataTable {
    AdwBin parent_instance;
    GtkColumnView *view;
    GtkWidget *placeholder, *menu_button;
    GMenu *sort_menu;
    KymoListing *listing;
    GtkSingleSelection *selection;
    guint n_switch_columns;

    KymoSheet *wanted; /* the newest sheet, which the listing gets once it is arranged */
    KymoSheetOrder order;
    gboolean is_reversed; /* its heading was clicked twice */
    GCancellable *arranging;
    gint64 selected_id;
    gboolean owes_selection; /* its row is not announced yet */
    gboolean keeps_place;    /* for the rows that are being arranged */
    gboolean is_updating;    /* so changes of selection and sorting are not the user's */
};

G_DEFINE_FINAL_TYPE(KymoDataTable, kymo_data_table, ADW_TYPE_BIN)

enum { PROP_LABEL = 1, PROP_PLACEHOLDER };

static GtkWidget *list_of(KymoDataTable *self)
{
    return gtk_widget_get_last_child(GTK_WIDGET(self->view));
}

static void show_selection(KymoDataTable *self, gboolean scroll)
{
    self->is_updating = TRUE;
    self->owes_selection = FALSE;
    guint position = kymo_listing_reveal(self->listing, self->selected_id);
    gboolean is_there = position < self->listing->n_announced;
    gtk_single_selection_set_selected(self->selection,
                                      is_there ? position : GTK_INVALID_LIST_POSITION);
    if (is_there && scroll)
        gtk_widget_activate_action(list_of(self), "list.scroll-to-item", "u", position);
    self->owes_selection = !is_there && position != G_MAXUINT;
    self->is_updating = FALSE;
}

static void on_announced(KymoDataTable *self)
{
    if (self->owes_selection && !self->is_updating)
        show_selection(self, TRUE);
}

static void on_selected(KymoDataTable *self)
{
    guint32 row =
        kymo_listing_row_at(self->listing, gtk_single_selection_get_selected(self->selection));
    if (self->is_updating || row == KYMO_NO_ROW)
        return;
    self->selected_id = kymo_sheet_row(self->listing->sheet, row)->id;
    g_signal_emit_by_name(self, "selected", row);
}

static void activate_position(KymoDataTable *self, guint position)
{
    guint32 row = kymo_listing_row_at(self->listing, position);
    if (row != KYMO_NO_ROW)
        g_signal_emit_by_name(self, "activated", row);
}

static gboolean have_same_columns(const KymoSheet *a, const KymoSheet *b)
{
    gboolean same = a != NULL && b != NULL && a->n_columns == b->n_columns;
    for (guint i = 0; same && i < a->n_columns; i++)
        same = g_str_equal(a->columns[i].title, b->columns[i].title) &&
               a->columns[i].unit == b->columns[i].unit;
    return same;
}

/* GTK 4.8 does not say which column sorts. Asked to compare, that column's sorter notes itself. */
static int note_column(gconstpointer table, gconstpointer unused, gpointer column)
{
    ((KymoDataTable *)table)->order.column = GPOINTER_TO_INT(column);
    return GTK_ORDERING_SMALLER;
}

static void add_column(KymoDataTable *self, const KymoSheet *sheet, guint index)
{
    const KymoSheetColumn *spec = &sheet->columns[index];
    int width_px = spec->width_px + (index + 1 == sheet->n_columns ? MENU_PX : 0);
    g_autoptr(GtkColumnViewColumn) column =
        gtk_column_view_column_new(spec->title, kymo_text_cells_new(self->listing, index));
    g_autoptr(GtkCustomSorter) sorter =
        gtk_custom_sorter_new(note_column, GUINT_TO_POINTER(index), NULL);
    g_object_set(column, "resizable", TRUE, "expand", spec->width_px == 0, "fixed-width",
                 spec->width_px > 0 ? width_px : 120, "sorter", sorter, NULL);
    gtk_column_view_append_column(self->view, column);
    /* GTK has no property for it: a title is a box in a button in the table's first child. */
    GtkWidget *title =
        gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(self->view)));
    if (spec->unit != KYMO_UNIT_TEXT && title != NULL && gtk_widget_get_first_child(title) != NULL)
        gtk_widget_set_halign(gtk_widget_get_first_child(title), GTK_ALIGN_END);

    g_autoptr(GString) label = g_string_new(spec->title);
    g_string_replace(label, "_", "__", 0);
    g_autofree char *action = g_strdup_printf("table.sort(uint32 %u)", index);
    g_menu_append(self->sort_menu, label->str, action);
}

static void make_columns(KymoDataTable *self, KymoSheet *sheet)
{
    GListModel *columns = gtk_column_view_get_columns(self->view);
    kymo_listing_set(self->listing, sheet, g_array_new(FALSE, FALSE, sizeof(guint32)), FALSE);
    gtk_column_view_sort_by_column(self->view, NULL, GTK_SORT_ASCENDING);
    while (g_list_model_get_n_items(columns) > self->n_switch_columns) {
        g_autoptr(GtkColumnViewColumn) last =
            g_list_model_get_item(columns, g_list_model_get_n_items(columns) - 1);
        gtk_column_view_remove_column(self->view, last);
    }
    g_menu_remove_all(self->sort_menu);
    for (guint i = 0; sheet != NULL && i < MIN(sheet->n_columns, MAX_SHOWN_COLUMNS); i++)
        add_column(self, sheet, i);
    gtk_widget_set_visible(self->menu_button, sheet != NULL);
}

static void show_rows(KymoDataTable *self, GArray *rows)
{
    gboolean is_new = self->wanted != self->listing->sheet;
    g_clear_object(&self->arranging);
    self->is_updating = TRUE;
    kymo_listing_set(self->listing, self->wanted, rows,
                     self->order.search != NULL && *self->order.search != '\0');
    gtk_widget_set_visible(self->placeholder, rows->len == 0);
    if (!self->keeps_place)
        gtk_adjustment_set_value(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view)), 0);
    show_selection(self, is_new && !self->keeps_place);
    g_signal_emit_by_name(self, "arranged");
}

typedef struct {
    KymoSheet *sheet;
    KymoSheetOrder order;
} Arrangement;

static void arrangement_free(gpointer data)
{
    g_autofree Arrangement *arrangement = data;
    kymo_sheet_unref(arrangement->sheet);
    g_free(arrangement->order.search);
}

static void arrange_in_thread(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    const Arrangement *arrangement = data;
    g_task_return_pointer(task, kymo_sheet_arrange(arrangement->sheet, &arrangement->order),
                          (GDestroyNotify)g_array_unref);
}

static void on_arranged(GObject *source, GAsyncResult *result, gpointer self)
{
    GArray *rows = g_task_propagate_pointer(G_TASK(result), NULL);
    if (rows != NULL)
        show_rows(self, rows);
}

static void arrange(KymoDataTable *self, gboolean keeps_place)
{
    self->keeps_place = keeps_place && (self->arranging == NULL || self->keeps_place);
    g_cancellable_cancel(self->arranging);
    g_clear_object(&self->arranging);
    if (self->wanted == NULL || kymo_sheet_count(self->wanted) <= FEW_ROWS) {
        show_rows(self, self->wanted ? kymo_sheet_arrange(self->wanted, &self->order)
                                     : g_array_new(FALSE, FALSE, sizeof(guint32)));
        return;
    }
    Arrangement arrangement = {kymo_sheet_ref(self->wanted), self->order};
    arrangement.order.search = g_strdup(self->order.search);
    self->arranging = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->arranging, on_arranged, self);
    g_task_set_task_data(task, g_memdup2(&arrangement, sizeof arrangement), arrangement_free);
    g_task_run_in_thread(task, arrange_in_thread);
}

/* The first click on a number's heading puts the greatest first. */
static void on_sorter_changed(KymoDataTable *self)
{
    if (self->is_updating)
        return;
    self->order.column = -1;
    self->is_reversed =
        gtk_sorter_compare(gtk_column_view_get_sorter(self->view), self, self->view) > 0;
    if (self->order.column >= 0) {
        KymoUnit unit = self->wanted->columns[self->order.column].unit;
        self->order.descending =
            self->is_reversed == (unit == KYMO_UNIT_TEXT || unit == KYMO_UNIT_INSTANT);
    }
    arrange(self, FALSE);
}

void kymo_data_table_set_sheet(KymoDataTable *self, KymoSheet *sheet)
{
    g_autoptr(KymoSheet) old = self->wanted;
    self->wanted = sheet ? kymo_sheet_ref(sheet) : NULL;
    if (!have_same_columns(old, sheet)) {
        self->is_updating = TRUE;
        self->order.column = -1;
        make_columns(self, sheet);
    }
    arrange(self, FALSE);
}

void kymo_data_table_renew_sheet(KymoDataTable *self, KymoSheet *sheet)
{
    KymoSheet *old = self->wanted;
    if (!have_same_columns(old, sheet)) {
        kymo_data_table_set_sheet(self, sheet);
        return;
    }
    self->wanted = kymo_sheet_ref(sheet);
    gboolean is_hovered = gtk_widget_get_state_flags(list_of(self)) & GTK_STATE_FLAG_PRELIGHT;
    if (is_hovered && self->arranging == NULL && kymo_sheet_count(old) == kymo_sheet_count(sheet)) {
        self->keeps_place = TRUE;
        show_rows(self, g_array_ref(self->listing->rows));
    } else {
        arrange(self, TRUE);
    }
    kymo_free_in_thread(old, (GDestroyNotify)kymo_sheet_unref);
}

const KymoSheet *kymo_data_table_get_sheet(KymoDataTable *self)
{
    return self->listing->sheet;
}

const GArray *kymo_data_table_get_rows(KymoDataTable *self)
{
    return self->listing->rows;
}

void kymo_data_table_set_search(KymoDataTable *self, const char *text)
{
    g_free(self->order.search);
    self->order.search = g_strdup(text);
    arrange(self, FALSE);
}

void kymo_data_table_select_id(KymoDataTable *self, gint64 id)
{
    if (id == self->selected_id)
        return;
    self->selected_id = id;
    show_selection(self, TRUE);
}

void kymo_data_table_add_switches(KymoDataTable *self, KymoSwitchReader is_on, gpointer owner)
{
    g_autoptr(GtkColumnViewColumn) column =
        gtk_column_view_column_new("On", kymo_switch_cells_new(self->listing, is_on, owner));
    gtk_column_view_append_column(self->view, column);
    self->n_switch_columns++;
}

void kymo_data_table_refresh(KymoDataTable *self)
{
    g_signal_emit_by_name(self->listing, "changed");
}

static KymoSheet *ref_sheet(gpointer owner, GArray **rows)
{
    KymoDataTable *self = owner;
    if (self->wanted == NULL)
        return NULL;
    *rows = self->arranging ? kymo_sheet_arrange(self->wanted, &self->order)
                            : g_array_ref(self->listing->rows);
    return kymo_sheet_ref(self->wanted);
}

static void sort_by(KymoDataTable *self, guint index)
{
    g_autoptr(GtkColumnViewColumn) column = g_list_model_get_item(
        gtk_column_view_get_columns(self->view), self->n_switch_columns + index);
    if (column == NULL)
        return;
    gboolean again = self->order.column == (int)index && !self->is_reversed;
    gtk_column_view_sort_by_column(self->view, column,
                                   again ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
}

static gboolean set_open(KymoDataTable *self, guint position, KymoBranch state)
{
    guint32 row = kymo_listing_row_at(self->listing, position);
    if (row == KYMO_NO_ROW || self->listing->branches[row] == KYMO_BRANCH_NONE ||
        self->listing->branches[row] == state)
        return FALSE;
    gtk_single_selection_set_selected(self->selection, position);
    kymo_listing_set_open(self->listing, row, state == KYMO_BRANCH_OPEN);
    return TRUE;
}

static void act(GtkWidget *widget, const char *name, GVariant *parameter)
{
    KymoDataTable *self = KYMO_DATA_TABLE(widget);
    guint index = parameter ? g_variant_get_uint32(parameter) : 0;
    if (g_str_equal(name, "table.copy"))
        kymo_export_copy_table(widget);
    else if (g_str_equal(name, "table.save"))
        kymo_export_save_table(widget);
    else if (g_str_equal(name, "table.sort"))
        sort_by(self, index);
    else if (g_str_equal(name, "table.flip"))
        activate_position(self, index);
    else if (!set_open(self, index, KYMO_BRANCH_OPEN))
        set_open(self, index, KYMO_BRANCH_CLOSED);
}

/* GTK 4.8 makes every row a stop for Tab. */
static gboolean kymo_data_table_focus(GtkWidget *widget, GtkDirectionType direction)
{
    if (direction != GTK_DIR_TAB_FORWARD && direction != GTK_DIR_TAB_BACKWARD)
        return GTK_WIDGET_CLASS(kymo_data_table_parent_class)->focus(widget, direction);
    return gtk_widget_get_focus_child(widget) == NULL && gtk_widget_grab_focus(widget);
}

static gboolean kymo_data_table_grab_focus(GtkWidget *widget)
{
    KymoDataTable *self = KYMO_DATA_TABLE(widget);
    GtkWidget *first = NULL;
    for (GtkWidget *row = gtk_widget_get_first_child(list_of(self)); row != NULL;
         row = gtk_widget_get_next_sibling(row)) {
        if (gtk_widget_get_state_flags(row) & GTK_STATE_FLAG_SELECTED)
            return gtk_widget_grab_focus(row);
        first = first ? first : row;
    }
    return first != NULL && gtk_widget_grab_focus(first);
}

static gboolean on_key(KymoDataTable *self, guint key, guint code, GdkModifierType state)
{
    guint position = gtk_single_selection_get_selected(self->selection);
    state &= gtk_accelerator_get_default_mod_mask();
    if (gtk_widget_get_focus_child(GTK_WIDGET(self->view)) == NULL)
        return FALSE;
    if (state == GDK_CONTROL_MASK && key >= GDK_KEY_1 && key <= GDK_KEY_9)
        sort_by(self, key - GDK_KEY_1);
    else if (state == GDK_CONTROL_MASK && key == GDK_KEY_c)
        kymo_export_copy_table(GTK_WIDGET(self));
    else if (key == GDK_KEY_Menu || (state == GDK_SHIFT_MASK && key == GDK_KEY_F10))
        gtk_menu_button_popup(GTK_MENU_BUTTON(self->menu_button));
    else if (state == 0 && (key == GDK_KEY_Right || key == GDK_KEY_Left))
        set_open(self, position, key == GDK_KEY_Right ? KYMO_BRANCH_OPEN : KYMO_BRANCH_CLOSED);
    else
        return FALSE;
    return TRUE;
}

static void kymo_data_table_set_property(GObject *object, guint id, const GValue *value,
                                         GParamSpec *spec)
{
    KymoDataTable *self = KYMO_DATA_TABLE(object);
    if (id == PROP_PLACEHOLDER)
        gtk_label_set_text(GTK_LABEL(self->placeholder), g_value_get_string(value));
    else
        gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                       g_value_get_string(value), -1);
}

static void kymo_data_table_dispose(GObject *object)
{
    KymoDataTable *self = KYMO_DATA_TABLE(object);
    self->is_updating = TRUE;
    g_cancellable_cancel(self->arranging);
    g_clear_object(&self->arranging);
    g_clear_pointer(&self->wanted, kymo_sheet_unref);
    g_clear_pointer(&self->order.search, g_free);
    G_OBJECT_CLASS(kymo_data_table_parent_class)->dispose(object);
}

static void kymo_data_table_class_init(KymoDataTableClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    object_class->dispose = kymo_data_table_dispose;
    object_class->set_property = kymo_data_table_set_property;
    widget_class->focus = kymo_data_table_focus;
    widget_class->grab_focus = kymo_data_table_grab_focus;
    g_object_class_install_property(object_class, PROP_LABEL,
                                    g_param_spec_string("label", NULL, NULL, "", G_PARAM_WRITABLE));
    g_object_class_install_property(
        object_class, PROP_PLACEHOLDER,
        g_param_spec_string("placeholder", NULL, NULL, "", G_PARAM_WRITABLE));
    KYMO_SIGNAL("selected", 1, G_TYPE_UINT);
    KYMO_SIGNAL("activated", 1, G_TYPE_UINT);
    KYMO_SIGNAL("arranged", 0);
    KYMO_SIGNAL("menu-wanted", 1, GTK_TYPE_WIDGET);
    KYMO_TEMPLATE("data-table");
    KYMO_CHILD(KymoDataTable, view);
    KYMO_CHILD(KymoDataTable, placeholder);
    KYMO_CHILD(KymoDataTable, menu_button);
    KYMO_CHILD(KymoDataTable, sort_menu);
    KYMO_CALLBACK(activate_position);
    KYMO_CALLBACK(on_key);
    gtk_widget_class_install_action(widget_class, "table.copy", NULL, act);
    gtk_widget_class_install_action(widget_class, "table.save", NULL, act);
    gtk_widget_class_install_action(widget_class, "table.sort", "u", act);
    gtk_widget_class_install_action(widget_class, "table.toggle", "u", act);
    gtk_widget_class_install_action(widget_class, "table.flip", "u", act);
}

static void kymo_data_table_init(KymoDataTable *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->order.column = -1;
    self->selected_id = NO_ID;
    self->listing = g_object_new(KYMO_TYPE_LISTING, NULL);
    g_autoptr(GtkSingleSelection) selection = gtk_single_selection_new(G_LIST_MODEL(self->listing));
    g_object_set(selection, "autoselect", FALSE, "can-unselect", TRUE, NULL);
    self->selection = selection;
    gtk_column_view_set_model(self->view, GTK_SELECTION_MODEL(selection));
    kymo_listen_to(selection, "notify::selected", on_selected, self);
    kymo_listen_to(selection, "items-changed", on_announced, self);
    kymo_listen_to(gtk_column_view_get_sorter(self->view), "changed", on_sorter_changed, self);
    kymo_export_offer_table(self, ref_sheet);
}
