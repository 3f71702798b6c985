#include "viewer/ui/swatch.h"

#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"

#define SWATCH_PX 12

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
