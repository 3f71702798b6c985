#include "viewer/ui/compare-pane.h"

#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"

struct _KymoComparePane {
    AdwBin parent_instance;
    GtkWidget *area, *scrollbar;
    GtkAdjustment *scroll;
    const KymoComparePaneOps *ops;
    gpointer data;
    const GPtrArray *rows;
    gconstpointer selected;
};

G_DEFINE_FINAL_TYPE(KymoComparePane, kymo_compare_pane, ADW_TYPE_BIN)

KymoCompareView kymo_compare_view_of(GtkWidget *canvas)
{
    return (KymoCompareView){kymo_current_theme(), gtk_widget_get_width(canvas),
                             gtk_widget_get_height(canvas), 0};
}

static KymoCompareView current_view(KymoComparePane *self)
{
    KymoCompareView view = kymo_compare_view_of(self->area);
    view.scroll_y = gtk_adjustment_get_value(self->scroll);
    return view;
}

/* -1 if there is none. */
static int selected_index(const KymoComparePane *self)
{
    guint index;
    return self->rows != NULL && g_ptr_array_find((GPtrArray *)self->rows, self->selected, &index)
               ? (int)index
               : -1;
}

static void update_scroll(KymoComparePane *self)
{
    KymoCompareView view = current_view(self);
    double page = view.height, needed = self->rows ? kymo_compare_rows_measure(self->rows) : 0;
    gtk_adjustment_configure(self->scroll, view.scroll_y, 0, MAX(needed, page), page * 0.1,
                             page * 0.9, page);
    /* Hiding it would ask for a new layout in the middle of one. */
    gtk_widget_set_opacity(self->scrollbar, needed > page);
    gtk_widget_set_can_target(self->scrollbar, needed > page);
    double top = selected_index(self) * (double)KYMO_COMPARE_ROW_PX;
    if (top >= 0 && page > 0)
        gtk_adjustment_clamp_page(self->scroll, top,
                                  top + KYMO_COMPARE_ROW_PX + KYMO_COMPARE_HEADING_PX);
}

static void on_draw(KymoComparePane *self, cairo_t *cr)
{
    KymoCompareView view = current_view(self);
    if (self->rows != NULL)
        self->ops->draw(self->data, &view, cr);
}

static gconstpointer row_at(KymoComparePane *self, double y)
{
    KymoCompareView view = current_view(self);
    return self->rows != NULL ? kymo_compare_row_at(&view, self->rows, y) : NULL;
}

static gboolean on_query_tooltip(KymoComparePane *self, int x, int y, gboolean by_keyboard,
                                 GtkTooltip *tooltip)
{
    gconstpointer row = row_at(self, y);
    g_autofree char *text = row ? self->ops->describe(self->data, row) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

static void on_pressed(KymoComparePane *self, int n_presses, double x, double y)
{
    gconstpointer row = row_at(self, y);
    gtk_widget_grab_focus(self->area);
    if (row != NULL && n_presses == 2 && self->ops->activate != NULL)
        self->ops->activate(self->data);
    else if (row != NULL && self->ops->choose != NULL)
        self->ops->choose(self->data, row);
}

static gboolean on_scroll(KymoComparePane *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    return kymo_scroll_by(self->scroll, kymo_scroll_distance_px(controller, dy));
}

/* How many rows a key moves by, or 0. */
static int count_steps(KymoComparePane *self, guint key)
{
    int page = MAX(gtk_widget_get_height(self->area) / KYMO_COMPARE_ROW_PX - 2, 1);
    int all = (int)self->rows->len;
    const struct {
        guint key;
        int steps;
    } moves[] = {{GDK_KEY_Up, -1},          {GDK_KEY_Down, 1},    {GDK_KEY_Page_Up, -page},
                 {GDK_KEY_Page_Down, page}, {GDK_KEY_Home, -all}, {GDK_KEY_End, all}};
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++)
        if (moves[i].key == key)
            return moves[i].steps;
    return 0;
}

static gboolean on_key_pressed(KymoComparePane *self, guint key, guint code, GdkModifierType state)
{
    if (self->rows == NULL || self->rows->len == 0 || state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return FALSE;
    int steps = count_steps(self, key), wanted = selected_index(self) + steps;
    if (self->ops->choose == NULL)
        return steps != 0 && kymo_scroll_by(self->scroll, steps * (double)KYMO_COMPARE_ROW_PX);
    if (steps != 0)
        self->ops->choose(self->data,
                          self->rows->pdata[CLAMP(wanted, 0, (int)self->rows->len - 1)]);
    else if (key == GDK_KEY_Escape)
        self->ops->choose(self->data, NULL);
    else if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && self->ops->activate != NULL)
        self->ops->activate(self->data);
    else
        return FALSE;
    return TRUE;
}

void kymo_compare_pane_set_ops(KymoComparePane *self, const char *label,
                               const KymoComparePaneOps *ops, gpointer data)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->area), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                   -1);
    self->ops = ops;
    self->data = data;
}

void kymo_compare_pane_show(KymoComparePane *self, const GPtrArray *rows, gconstpointer selected)
{
    if (rows != self->rows)
        gtk_adjustment_set_value(self->scroll, 0);
    self->rows = rows;
    self->selected = selected;
    g_autofree char *text =
        selected != NULL ? self->ops->describe(self->data, selected) : g_strdup("");
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   text, -1);
    update_scroll(self);
    gtk_widget_queue_draw(self->area);
}

static gboolean kymo_compare_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_COMPARE_PANE(widget)->area);
}

static void kymo_compare_pane_class_init(KymoComparePaneClass *class)
{
    GTK_WIDGET_CLASS(class)->grab_focus = kymo_compare_pane_grab_focus;
}

static void add_controller(KymoComparePane *self, GtkEventController *controller,
                           const char *signal, GCallback callback)
{
    g_signal_connect_swapped(controller, signal, callback, self);
    gtk_widget_add_controller(self->area, controller);
}

static void kymo_compare_pane_init(KymoComparePane *self)
{
    self->area = g_object_new(KYMO_TYPE_CANVAS, "has-tooltip", TRUE, "focusable", TRUE, NULL);
    gtk_widget_add_css_class(self->area, "plot");
    self->scroll = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->scroll);
    gtk_widget_add_css_class(self->scrollbar, "overlay-indicator");
    gtk_widget_set_halign(self->scrollbar, GTK_ALIGN_END);
    gtk_widget_set_margin_top(self->scrollbar, KYMO_COMPARE_HEADING_PX);
    GtkWidget *overlay = gtk_overlay_new();
    gtk_overlay_set_child(GTK_OVERLAY(overlay), self->area);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), self->scrollbar);
    adw_bin_set_child(ADW_BIN(self), overlay);

    kymo_listen_to(self->area, "draw", on_draw, self);
    kymo_listen_to(self->area, "resize", update_scroll, self);
    kymo_listen_to(self->area, "query-tooltip", on_query_tooltip, self);
    kymo_listen_to(self->scroll, "value-changed", gtk_widget_queue_draw, self->area);
    add_controller(self, GTK_EVENT_CONTROLLER(gtk_gesture_click_new()), "pressed",
                   G_CALLBACK(on_pressed));
    add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL),
                   "scroll", G_CALLBACK(on_scroll));
    add_controller(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key_pressed));
}
