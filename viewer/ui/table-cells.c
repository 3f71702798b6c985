#include "viewer/ui/table-cells.h"

#include "schema/short-names.h"
#include "viewer/ui/swatch.h"
#include "viewer/ui/template.h"

#define INDENT_PX 14
#define MAX_INDENTS 32
#define MAX_SHOWN_CHARACTERS 1000

typedef struct {
    KymoListing *listing;
    guint column;
    KymoSwitchReader is_on;
    gpointer owner;
} Column;

static const Column *column_of(GtkListItem *item)
{
    return g_object_get_data(G_OBJECT(item), "kymo-column");
}

static guint32 row_of(GtkListItem *item)
{
    return kymo_listing_row_at(column_of(item)->listing, gtk_list_item_get_position(item));
}

static void fill_lead(GtkListItem *item)
{
    const KymoListing *listing = column_of(item)->listing;
    GtkWidget *box = gtk_list_item_get_child(item);
    guint32 index = row_of(item);
    if (index == KYMO_NO_ROW || box == NULL)
        return;
    static const char *const icons[] = {NULL, "pan-end-symbolic", "pan-down-symbolic"};
    const KymoSheetRow *row = kymo_sheet_row(listing->sheet, index);
    GtkWidget *arrow = gtk_widget_get_first_child(box),
              *swatch = gtk_widget_get_next_sibling(arrow);
    gtk_widget_set_visible(arrow, listing->sheet->is_tree);
    gtk_widget_set_visible(swatch, row->descriptor != NULL);
    kymo_swatch_set_descriptor(swatch, row->descriptor);
    if (!listing->sheet->is_tree)
        return;
    gtk_widget_set_margin_start(arrow, (int)MIN(row->depth, MAX_INDENTS) * INDENT_PX);
    gtk_image_set_from_icon_name(GTK_IMAGE(arrow), icons[listing->branches[index]]);
}

/* In place. */
static char *make_line(char *text)
{
    if (g_utf8_strlen(text, -1) > MAX_SHOWN_CHARACTERS)
        memcpy(g_utf8_offset_to_pointer(text, MAX_SHOWN_CHARACTERS - 3), "…", sizeof "…");
    return g_strdelimit(text, "\r\n", ' ');
}

static gboolean fits(GtkWidget *cell, const char *text)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(cell, text);
    int width;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width <= gtk_widget_get_width(cell);
}

static char *fit_name(GtkWidget *cell, const char *name)
{
    char *form = kymo_name_shorten(name, MAX_SHOWN_CHARACTERS);
    for (;;) {
        g_autofree char *shorter = kymo_name_shorten_once(form);
        if (shorter == NULL || fits(cell, form))
            return form;
        g_free(form);
        form = g_steal_pointer(&shorter);
    }
}

/* A new width calls this during layout, when nothing may change its size: GTK would not draw it. */
static void fill_text(GtkListItem *item)
{
    const Column *column = column_of(item);
    const KymoSheet *sheet = column->listing->sheet;
    guint32 row = row_of(item);
    GtkWidget *cell = gtk_list_item_get_child(item);
    if (row == KYMO_NO_ROW || cell == NULL || column->column >= sheet->n_columns)
        return;
    if (column->column == 0)
        cell = gtk_widget_get_last_child(cell);
    g_autofree char *text = kymo_sheet_format(sheet, row, column->column);
    gboolean is_name = GTK_IS_OVERLAY(cell);
    cell = is_name ? gtk_overlay_get_child(GTK_OVERLAY(cell)) : cell;
    g_autofree char *shown = is_name ? fit_name(cell, text) : g_strdup(text);
    gtk_inscription_set_text(GTK_INSCRIPTION(cell), make_line(shown));
    gtk_accessible_update_property(GTK_ACCESSIBLE(cell), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   make_line(text), -1);
    g_object_set_data_full(G_OBJECT(cell), "kymo-text", g_steal_pointer(&text), g_free);
}

static void act_at_item(GtkListItem *item, const char *action)
{
    gtk_widget_activate_action(gtk_list_item_get_child(item), action, "u",
                               gtk_list_item_get_position(item));
}

static void on_arrow_pressed(GtkListItem *item, int n_presses, double x, double y,
                             GtkGesture *gesture)
{
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
    act_at_item(item, "table.toggle");
}

static GtkWidget *lead_new(GtkListItem *item, GtkWidget *text)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *swatch = gtk_drawing_area_new();
    GtkWidget *arrow = gtk_image_new();
    GtkGesture *click = gtk_gesture_click_new();
    kymo_listen_to(click, "pressed", on_arrow_pressed, item);
    gtk_widget_add_controller(arrow, GTK_EVENT_CONTROLLER(click));
    kymo_swatch_init(swatch);
    gtk_box_append(GTK_BOX(box), arrow);
    gtk_box_append(GTK_BOX(box), swatch);
    gtk_box_append(GTK_BOX(box), text);
    return box;
}

static gboolean on_tooltip(GtkInscription *cell, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
    const char *text = g_object_get_data(G_OBJECT(cell), "kymo-text");
    gtk_tooltip_set_text(tooltip, text);
    return !fits(GTK_WIDGET(cell), text);
}

/* An inscription does not tell of a new width, so a drawing area lies over it. */
static GtkWidget *name_cell_new(GtkListItem *item, GtkWidget *text)
{
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", text, NULL);
    GtkWidget *gauge = g_object_new(GTK_TYPE_DRAWING_AREA, "can-target", FALSE, NULL);
    kymo_listen_to(gauge, "resize", fill_text, item);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), gauge);
    return overlay;
}

static void set_up_text(GtkListItem *item, const Column *column)
{
    const KymoSheetColumn *shown = &column->listing->sheet->columns[column->column];
    gboolean is_text = shown->unit == KYMO_UNIT_TEXT;
    GtkWidget *cell = g_object_new(GTK_TYPE_INSCRIPTION, "xalign", is_text ? 0.0F : 1.0F,
                                   "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_MIDDLE,
                                   "min-chars", 8, "hexpand", TRUE, "has-tooltip", TRUE, NULL);
    g_signal_connect(cell, "query-tooltip", G_CALLBACK(on_tooltip), NULL);
    if (g_strcmp0(shown->key, "name") == 0)
        cell = name_cell_new(item, cell);
    gtk_list_item_set_child(item, column->column == 0 ? lead_new(item, cell) : cell);
}

static gboolean is_row_on(GtkListItem *item)
{
    const Column *column = column_of(item);
    return column->is_on(column->owner, kymo_sheet_row(column->listing->sheet, row_of(item))->id);
}

static void fill_switch(GtkListItem *item)
{
    GtkWidget *cell = gtk_list_item_get_child(item);
    if (row_of(item) == KYMO_NO_ROW || cell == NULL)
        return;
    g_autofree char *name = kymo_sheet_format(column_of(item)->listing->sheet, row_of(item), 0);
    g_autofree char *modes = g_strconcat("Modes of ", name, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(gtk_widget_get_last_child(cell)),
                                   GTK_ACCESSIBLE_PROPERTY_LABEL, modes, -1);
    cell = gtk_widget_get_first_child(cell);

    gtk_accessible_update_property(GTK_ACCESSIBLE(cell), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    gtk_check_button_set_active(GTK_CHECK_BUTTON(cell), is_row_on(item));
}

static void on_toggled(GtkListItem *item, GtkCheckButton *button)
{
    if (row_of(item) != KYMO_NO_ROW && gtk_check_button_get_active(button) != is_row_on(item))
        act_at_item(item, "table.flip");
}

static void on_menu_pressed(GtkListItem *item, int n_presses, double x, double y,
                            GtkGesture *gesture)
{
    GtkWidget *arrow = gtk_event_controller_get_widget(GTK_EVENT_CONTROLLER(gesture));
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_activate_action(arrow, "list.select-item", "(ubb)", gtk_list_item_get_position(item),
                               FALSE, FALSE);
    g_signal_emit_by_name(gtk_widget_get_ancestor(arrow, KYMO_TYPE_DATA_TABLE), "menu-wanted",
                          arrow);
}

static void set_up_switch(GtkListItem *item)
{
    GtkWidget *cell = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "focusable", FALSE, NULL);
    GtkWidget *arrow = gtk_image_new_from_icon_name("pan-down-symbolic");
    GtkGesture *click = gtk_gesture_click_new();
    kymo_listen_to(check, "toggled", on_toggled, item);
    kymo_listen_to(click, "pressed", on_menu_pressed, item);
    gtk_widget_add_controller(arrow, GTK_EVENT_CONTROLLER(click));
    gtk_box_append(GTK_BOX(cell), check);
    gtk_box_append(GTK_BOX(cell), arrow);
    gtk_list_item_set_child(item, cell);
}

static void fill(GtkListItem *item)
{
    const Column *column = column_of(item);
    if (column->is_on != NULL) {
        fill_switch(item);
        return;
    }
    if (column->column == 0)
        fill_lead(item);
    fill_text(item);
}

static void on_setup(const Column *column, GtkListItem *item)
{
    g_object_set_data_full(G_OBJECT(item), "kymo-column", g_memdup2(column, sizeof *column),
                           g_free);
    if (column->is_on != NULL)
        set_up_switch(item);
    else
        set_up_text(item, column);
    kymo_listen_to(column->listing, "changed", fill, item);
}

static void on_bind(GtkListItemFactory *factory, GtkListItem *item, gpointer data)
{
    fill(item);
}

static GtkListItemFactory *cells_new(Column column)
{
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    Column *kept = g_memdup2(&column, sizeof column);
    g_object_set_data_full(G_OBJECT(factory), "kymo-column", kept, g_free);
    g_signal_connect_swapped(factory, "setup", G_CALLBACK(on_setup), kept);
    g_signal_connect(factory, "bind", G_CALLBACK(on_bind), NULL);
    return factory;
}

GtkListItemFactory *kymo_text_cells_new(KymoListing *listing, guint column)
{
    return cells_new((Column){.listing = listing, .column = column});
}

GtkListItemFactory *kymo_switch_cells_new(KymoListing *listing, KymoSwitchReader is_on,
                                          gpointer owner)
{
    return cells_new((Column){.listing = listing, .is_on = is_on, .owner = owner});
}
