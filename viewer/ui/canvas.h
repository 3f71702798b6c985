/* A widget drawn on a cairo image surface, so that pictures can write pixels straight into it.
 * Signals: "draw" with the cairo_t, "resize", and "pinch" with the x between the fingers and the
 * factor since the last. It is redrawn when the theme changes. */
#pragma once

#include <adwaita.h>

#include "viewer/draw/theme.h"

#define KYMO_DRAG_THRESHOLD_PX 4 /* a press that moves less is a click */
#define KYMO_ZOOM_PER_PX 1.005

#define KYMO_TYPE_CANVAS (kymo_canvas_get_type())
G_DECLARE_FINAL_TYPE(KymoCanvas, kymo_canvas, KYMO, CANVAS, GtkWidget)

/* Light or dark, as the application is now. */
const KymoTheme *kymo_current_theme(void);

/* Sets the heights of a picture and of its window. A scrollbar with no use fades out. */
void kymo_scrollbar_fit(GtkScrollbar *bar, double content_px, double window_px);

/* How far a scroll event's delta moves a picture. */
double kymo_scroll_distance_px(GtkEventControllerScroll *controller, double delta);

/* Returns GDK_EVENT_STOP, for an event's handler. */
gboolean kymo_scroll_by(GtkAdjustment *scroll, double distance_px);
