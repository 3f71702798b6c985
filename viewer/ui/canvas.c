#include "viewer/ui/canvas.h"

#define WHEEL_STEP_PX 60

struct _KymoCanvas {
    GtkWidget parent_instance;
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

static void kymo_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    int scale = gtk_widget_get_scale_factor(widget);
    if (width <= 0 || height <= 0)
        return;
    int stride = cairo_format_stride_for_width(CAIRO_FORMAT_ARGB32, width * scale);
    gsize size = (gsize)stride * height * scale;
    guint8 *pixels = g_malloc0(size);
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        pixels, CAIRO_FORMAT_ARGB32, width * scale, height * scale, stride);
    cairo_surface_set_device_scale(surface, scale, scale);
    cairo_t *cr = cairo_create(surface);
    g_signal_emit_by_name(widget, "draw", cr);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);

    g_autoptr(GBytes) bytes = g_bytes_new_take(pixels, size);
    g_autoptr(GdkTexture) texture =
        gdk_memory_texture_new(width * scale, height * scale, GDK_MEMORY_DEFAULT, bytes, stride);
    gtk_snapshot_append_texture(snapshot, texture, &GRAPHENE_RECT_INIT(0, 0, width, height));
}

static void kymo_canvas_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    g_signal_emit_by_name(widget, "resize");
}

static void kymo_canvas_class_init(KymoCanvasClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = kymo_canvas_snapshot;
    GTK_WIDGET_CLASS(class)->size_allocate = kymo_canvas_size_allocate;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    g_signal_new("draw", KYMO_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_POINTER);
    g_signal_new("resize", KYMO_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
}

static void kymo_canvas_init(KymoCanvas *self)
{
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), self, G_CONNECT_SWAPPED);
}
