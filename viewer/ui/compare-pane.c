#include "viewer/ui/compare-pane.h"

#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"

struct _KymoComparePane {
    AdwBin parent_instance;
    GtkWidget *area, *scrollbar;
    GtkAdjustment *scroll;
    const KymoComparePaneOps *ops;
    gpointer data;
    KymoCompareView view;
};

G_DEFINE_FINAL_TYPE(KymoComparePane, kymo_compare_pane, ADW_TYPE_BIN)

/* NULL while there is nothing to show. */
static const KymoCompareView *current_view(KymoComparePane *self)
{
    self->view.theme = kymo_current_theme();
    self->view.width = gtk_widget_get_width(self->area);
    self->view.height = gtk_widget_get_height(self->area);
    self->view.scroll_y = gtk_adjustment_get_value(self->scroll);
    return self->view.comparison != NULL ? &self->view : NULL;
}

static void update_scroll(KymoComparePane *self)
{
    const KymoCompareView *view = current_view(self);
    double page = self->view.height, needed = view ? self->ops->measure(view, self->data) : 0;
    gtk_adjustment_configure(self->scroll, self->view.scroll_y, 0, MAX(needed, page), page * 0.1,
                             page * 0.9, page);
    /* Hiding it would ask for a new layout in the middle of one. */
    gtk_widget_set_opacity(self->scrollbar, needed > page);
    gtk_widget_set_can_target(self->scrollbar, needed > page);
}

static void on_draw(KymoComparePane *self, cairo_t *cr)
{
    const KymoCompareView *view = current_view(self);
    if (view != NULL)
        self->ops->draw(view, cr, self->data);
}

static gboolean on_query_tooltip(KymoComparePane *self, int x, int y, gboolean by_keyboard,
                                 GtkTooltip *tooltip)
{
    const KymoCompareView *view = current_view(self);
    g_autofree char *text = view ? self->ops->describe(view, x, y, self->data) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

static void on_released(KymoComparePane *self, int n_presses, double x, double y)
{
    const KymoCompareView *view = current_view(self);
    gtk_widget_grab_focus(self->area);
    if (view != NULL && self->ops->click != NULL)
        self->ops->click(view, x, y, self->data);
}

static gboolean scroll_by(KymoComparePane *self, double distance_px)
{
    gtk_adjustment_set_value(self->scroll, gtk_adjustment_get_value(self->scroll) + distance_px);
    return TRUE;
}

static gboolean on_scroll(KymoComparePane *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    return scroll_by(self, kymo_scroll_distance_px(controller, dy));
}

static gboolean on_key_pressed(KymoComparePane *self, guint key, guint code, GdkModifierType state)
{
    const KymoCompareView *view = current_view(self);
    if (view == NULL || state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return FALSE;
    if (self->ops->key != NULL && self->ops->key(view, key, self->data))
        return TRUE;
    if (key == GDK_KEY_Up || key == GDK_KEY_Down)
        return scroll_by(self, view->height * (key == GDK_KEY_Up ? -0.1 : 0.1));
    if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
        return scroll_by(self, view->height * (key == GDK_KEY_Page_Up ? -0.8 : 0.8));
    if (key == GDK_KEY_Home || key == GDK_KEY_End)
        return scroll_by(self,
                         gtk_adjustment_get_upper(self->scroll) * (key == GDK_KEY_End ? 1 : -1));
    return FALSE;
}

void kymo_compare_pane_reveal(KymoComparePane *self, double top_px, double height_px,
                              const char *text)
{
    if (self->view.height > 0)
        gtk_adjustment_clamp_page(self->scroll, top_px,
                                  top_px + height_px + KYMO_COMPARE_HEADING_PX);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   text, -1);
}

void kymo_compare_pane_set_ops(KymoComparePane *self, const char *label,
                               const KymoComparePaneOps *ops, gpointer data)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->area), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                   -1);
    self->ops = ops;
    self->data = data;
}

void kymo_compare_pane_show(KymoComparePane *self, const KymoComparison *comparison,
                            const KymoBenchmarkChange *selected)
{
    if (comparison != self->view.comparison)
        gtk_adjustment_set_value(self->scroll, 0);
    self->view.comparison = comparison;
    self->view.selected = selected;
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
    add_controller(self, GTK_EVENT_CONTROLLER(gtk_gesture_click_new()), "released",
                   G_CALLBACK(on_released));
    add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL),
                   "scroll", G_CALLBACK(on_scroll));
    add_controller(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key_pressed));
}
