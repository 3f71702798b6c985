#include "viewer/ui/overview-strip.h"

#include <math.h>

#include "schema/store.h"
#include "viewer/draw/overview.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"

struct _KymoOverviewStrip {
    AdwBin parent_instance;
    GtkWidget *canvas;
    KymoDocument *document;
    const KymoTimelineView *view;
    KymoOverview overview;
    gboolean holds_range, has_dragged;
    gint64 held_middle_ns;
};

G_DEFINE_FINAL_TYPE(KymoOverviewStrip, kymo_overview_strip, ADW_TYPE_BIN)

typedef struct {
    KymoRange whole;
    KymoOverview overview;
} OverviewJob;

static gboolean run_overview_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                                 GError **error)
{
    OverviewJob *job = data;
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(kymo_trace_get_store(trace));

    return kymo_overview_read(&job->overview, trace, job->whole.from_ns, job->whole.to_ns, error);
}

static void finish_overview_job(gpointer job, gpointer listener)
{
    KymoOverviewStrip *self = listener;
    self->overview = ((OverviewJob *)job)->overview;
    kymo_overview_strip_update(self);
}

void kymo_overview_strip_read(KymoOverviewStrip *self)
{
    static const KymoJobOps ops = {run_overview_job, finish_overview_job, g_free};
    OverviewJob *job = g_new0(OverviewJob, 1);
    job->whole = self->view->whole;
    kymo_worker_submit(self->document->workers[KYMO_WORKER_OVERVIEW], &ops, job, self);
}

void kymo_overview_strip_set_view(KymoOverviewStrip *self, KymoDocument *document,
                                  const KymoTimelineView *view)
{
    self->document = g_object_ref(document);
    self->view = view;
    kymo_overview_strip_read(self);
}

void kymo_overview_strip_update(KymoOverviewStrip *self)
{
    gtk_widget_queue_draw(self->canvas);
}

static KymoOverviewPicture picture_of(KymoOverviewStrip *self)
{
    return (KymoOverviewPicture){&self->overview, self->view, kymo_current_theme(),
                                 gtk_widget_get_width(self->canvas),
                                 gtk_widget_get_height(self->canvas)};
}

static void on_draw(KymoOverviewStrip *self, cairo_t *cr)
{
    KymoOverviewPicture picture = picture_of(self);
    kymo_overview_draw(&picture, cr);
}

static gboolean is_on_range(KymoOverviewStrip *self, double x)
{
    KymoOverviewPicture picture = picture_of(self);
    double left, right;
    kymo_overview_find_range(&picture, &left, &right);
    /* All of the trace has nowhere to go. */
    return right - left < picture.width - 1 && x >= left - KYMO_DRAG_THRESHOLD_PX &&
           x <= right + KYMO_DRAG_THRESHOLD_PX;
}

static void on_drag_begin(KymoOverviewStrip *self, double x)
{
    const KymoRange visible = self->view->visible;
    self->holds_range = is_on_range(self, x);
    self->has_dragged = FALSE;
    self->held_middle_ns = visible.from_ns + (visible.to_ns - visible.from_ns) / 2;
}

static void on_drag_update(KymoOverviewStrip *self, double dx, double dy, GtkGestureDrag *gesture)
{
    KymoOverviewPicture picture = picture_of(self);
    double x;
    gtk_gesture_drag_get_start_point(gesture, &x, NULL);
    gint64 start_ns = kymo_overview_time(&picture, x),
           now_ns = kymo_overview_time(&picture, x + dx);
    self->has_dragged |= fabs(dx) >= KYMO_DRAG_THRESHOLD_PX;
    if (self->has_dragged && self->holds_range)
        g_signal_emit_by_name(self, "moved", self->held_middle_ns + (now_ns - start_ns));
    else if (self->has_dragged)
        g_signal_emit_by_name(self, "spanned",
                              &(KymoRange){MIN(start_ns, now_ns), MAX(start_ns, now_ns)});
}

static void on_drag_end(KymoOverviewStrip *self, double dx, double dy, GtkGestureDrag *gesture)
{
    KymoOverviewPicture picture = picture_of(self);
    double x;
    gtk_gesture_drag_get_start_point(gesture, &x, NULL);
    if (!self->has_dragged)
        g_signal_emit_by_name(self, "moved", kymo_overview_time(&picture, x));
}

static void on_motion(KymoOverviewStrip *self, double x)
{
    gtk_widget_set_cursor_from_name(self->canvas, is_on_range(self, x) ? "grab" : "text");
}

static void kymo_overview_strip_dispose(GObject *object)
{
    KymoOverviewStrip *self = KYMO_OVERVIEW_STRIP(object);
    G_OBJECT_CLASS(kymo_overview_strip_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_OVERVIEW]);
    g_clear_object(&self->document);
}

static void kymo_overview_strip_class_init(KymoOverviewStripClass *class)
{
    G_OBJECT_CLASS(class)->dispose = kymo_overview_strip_dispose;
    KYMO_SIGNAL("moved", 1, G_TYPE_INT64);
    KYMO_SIGNAL("spanned", 1, G_TYPE_POINTER);
}

static void kymo_overview_strip_init(KymoOverviewStrip *self)
{
    GtkEventController *drag = GTK_EVENT_CONTROLLER(gtk_gesture_drag_new());
    GtkEventController *motion = gtk_event_controller_motion_new();
    self->canvas = g_object_new(KYMO_TYPE_CANVAS, NULL);
    adw_bin_set_child(ADW_BIN(self), self->canvas);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Overview", -1);
    kymo_listen_to(self->canvas, "draw", on_draw, self);
    kymo_listen_to(drag, "drag-begin", on_drag_begin, self);
    kymo_listen_to(drag, "drag-update", on_drag_update, self);
    kymo_listen_to(drag, "drag-end", on_drag_end, self);
    kymo_listen_to(motion, "motion", on_motion, self);
    gtk_widget_add_controller(self->canvas, drag);
    gtk_widget_add_controller(self->canvas, motion);
}
