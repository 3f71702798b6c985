/* What every timeline widget does alike: it keeps the slice of its view coming, and tells of it. */
#pragma once

#include <gtk/gtk.h>

#include "viewer/analysis/edition.h"
#include "viewer/draw/timeline.h"
#include "viewer/ui/worker.h"

/* Its owner cancels the worker and frees the slice. */
typedef struct {
    KymoWorker *worker;
    KymoTimelineView *view;
    KymoEdition *edition; /* the view's; borrowed */
    GtkWidget *canvas;    /* is drawn again when a slice arrives */
    KymoSlice *newest;    /* or NULL */
    guint n_queries;
} KymoSlices;

/* Asks for what the view shows now: roughly at first, if all of it would take long. */
void kymo_slices_request(KymoSlices *slices);

/* After kymo_timeline_view_renew(), with the same map. */
void kymo_slices_move_on(KymoSlices *slices, KymoEdition *edition, const guint *map);

/* FALSE if there is nothing to say of that point. */
gboolean kymo_slices_fill_tooltip(const KymoSlices *slices, double x, double y,
                                  GtkTooltip *tooltip);

/* "From 1.2 s to 1.5 s" (transfer full) */
char *kymo_timeline_describe_visible(const KymoTimelineView *view);

/* Whether a drag that began at y selects a range, and does not pan. */
gboolean kymo_timeline_drag_selects(gpointer gesture, double y);

/* What a scroll event asks for: with Ctrl a zoom, and else a move, which Shift turns sideways. */
typedef struct {
    double factor; /* of a zoom, or 0 */
    double dx, dy;
} KymoWheelTurn;
KymoWheelTurn kymo_timeline_read_wheel(GtkEventControllerScroll *controller, double dx, double dy);

/* Zooms about the pointer, or about the middle if that is not over the plot. */
void kymo_timeline_zoom_at_pointer(KymoTimelineView *view, double pointer_x, double factor);
