#include "viewer/ui/canvas.h"

#include "viewer/ui/template.h"

#define WHEEL_STEP_PX 60

struct _KymoCanvas {
    GtkWidget parent_instance;
    double pinch_x, pinch_scale;
};

G_DEFINE_FINAL_TYPE(KymoCanvas, kymo_canvas, GTK_TYPE_WIDGET)

const KymoTheme *kymo_current_theme(void)
{
    return kymo_theme_get(adw_style_manager_get_dark(adw_style_manager_get_default()));
}

void kymo_scrollbar_fit(GtkScrollbar *bar, double content_px, double window_px)
{
    GtkAdjustment *scroll = gtk_scrollbar_get_adjustment(bar);
    gtk_adjustment_configure(scroll, gtk_adjustment_get_value(scroll), 0,
                             MAX(content_px, window_px), WHEEL_STEP_PX, window_px * 0.9, window_px);
    gtk_widget_set_opacity(gtk_widget_get_first_child(GTK_WIDGET(bar)), content_px > window_px);
}

double kymo_scroll_distance_px(GtkEventControllerScroll *controller, double delta)
{
    gboolean is_wheel = gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL;
    return is_wheel ? delta * WHEEL_STEP_PX : delta;
}

gboolean kymo_scroll_by(GtkAdjustment *scroll, double distance_px)
{
    gtk_adjustment_set_value(scroll, gtk_adjustment_get_value(scroll) + distance_px);
    return GDK_EVENT_STOP;
}

static void append_as_texture(GtkSnapshot *snapshot, cairo_surface_t *image,
                              const graphene_rect_t *bounds)
{
    int height = cairo_image_surface_get_height(image);
    gsize stride = cairo_image_surface_get_stride(image);
    cairo_surface_flush(image);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(
        cairo_image_surface_get_data(image), stride * height, (GDestroyNotify)cairo_surface_destroy,
        cairo_surface_reference(image));
    g_autoptr(GdkTexture) texture = gdk_memory_texture_new(
        cairo_image_surface_get_width(image), height, GDK_MEMORY_DEFAULT, bytes, stride);
    gtk_snapshot_append_texture(snapshot, texture, bounds);
}

static void append_as_drawing(GtkSnapshot *snapshot, cairo_surface_t *image,
                              const graphene_rect_t *bounds)
{
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, bounds);
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
}

static void kymo_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    int scale = gtk_widget_get_scale_factor(widget);
    if (width <= 0 || height <= 0)
        return;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width * scale, height * scale);
    cairo_surface_set_device_scale(image, scale, scale);
    cairo_t *cr = cairo_create(image);
    g_signal_emit_by_name(widget, "draw", cr);
    cairo_destroy(cr);

    /* Without a GPU, GTK 4.8 converts every pixel of a texture whenever any of it is exposed. */
    if (GSK_IS_CAIRO_RENDERER(gtk_native_get_renderer(gtk_widget_get_native(widget))))
        append_as_drawing(snapshot, image, &GRAPHENE_RECT_INIT(0, 0, width, height));
    else
        append_as_texture(snapshot, image, &GRAPHENE_RECT_INIT(0, 0, width, height));
    cairo_surface_destroy(image);
}

static void kymo_canvas_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    g_signal_emit_by_name(widget, "resize");
}

static void on_pinch_begin(KymoCanvas *self, GdkEventSequence *sequence, GtkGesture *gesture)
{
    double y;
    gtk_gesture_get_bounding_box_center(gesture, &self->pinch_x, &y);
    self->pinch_scale = 1;
}

static void on_pinch(KymoCanvas *self, double scale)
{
    g_signal_emit_by_name(self, "pinch", self->pinch_x, scale / self->pinch_scale);
    self->pinch_scale = scale;
}

static void kymo_canvas_class_init(KymoCanvasClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = kymo_canvas_snapshot;
    GTK_WIDGET_CLASS(class)->size_allocate = kymo_canvas_size_allocate;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    KYMO_SIGNAL("draw", 1, G_TYPE_POINTER);
    KYMO_SIGNAL("resize", 0);
    KYMO_SIGNAL("pinch", 2, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void kymo_canvas_init(KymoCanvas *self)
{
    GtkGesture *pinch = gtk_gesture_zoom_new();
    kymo_listen_to(pinch, "begin", on_pinch_begin, self);
    kymo_listen_to(pinch, "scale-changed", on_pinch, self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(pinch));
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
}
