#include "viewer/ui/frame-chart-view.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/export.h"
#include "viewer/ui/template.h"

#define MARGIN_PX 160

struct _KymoFrameChartView {
    AdwBin parent_instance;
    GtkWidget *canvas;
    KymoDocument *document;
    KymoFrameChart chart;
    KymoRuns *runs;
    double pointer_x;
    gboolean is_dragged;
    KymoRange drag_visible;
};

G_DEFINE_FINAL_TYPE(KymoFrameChartView, kymo_frame_chart_view, ADW_TYPE_BIN)

typedef struct {
    KymoRunQuery query;
    KymoRuns *runs;
} RunsJob;

static gboolean read_runs(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                          GError **error)
{
    RunsJob *job = data;
    job->runs = kymo_trace_query_runs(trace, &job->query, error);
    return job->runs != NULL;
}

static void take_runs(gpointer data, gpointer listener)
{
    KymoFrameChartView *self = listener;
    kymo_runs_free(self->runs);
    self->chart.runs = self->runs = g_steal_pointer(&((RunsJob *)data)->runs);
    gtk_widget_queue_draw(self->canvas);
}

static void free_runs_job(gpointer job)
{
    kymo_runs_free(((RunsJob *)job)->runs);
    g_free(job);
}

static void refresh(KymoFrameChartView *self)
{
    static const KymoJobOps ops = {read_runs, take_runs, free_runs_job};
    self->chart.view->width = gtk_widget_get_width(self->canvas);
    self->chart.view->height = gtk_widget_get_height(self->canvas);
    gtk_widget_queue_draw(self->canvas);
    if (self->chart.frames->lane == 0)
        return;
    RunsJob job = {kymo_frame_chart_plan(&self->chart, MARGIN_PX), NULL};
    kymo_worker_submit(self->document->workers[KYMO_WORKER_CHART], &ops,
                       g_memdup2(&job, sizeof job), self);
}

void kymo_frame_chart_view_show(KymoFrameChartView *self, gint64 budget_ns, KymoFoundBlock chosen)
{
    KymoTimelineView *view = self->chart.view;
    if (chosen.thread != 0 && (chosen.start_ns + chosen.dur_ns < view->visible.from_ns ||
                               chosen.start_ns > view->visible.to_ns)) {
        gint64 half_ns = (view->visible.to_ns - view->visible.from_ns) * 5 / 11;
        kymo_timeline_view_fit(view,
                               (KymoRange){chosen.start_ns - half_ns, chosen.start_ns + half_ns});
    }
    self->chart.budget_ns = budget_ns;
    self->chart.chosen = chosen;
    refresh(self);
}

static void on_draw(KymoFrameChartView *self, cairo_t *cr)
{
    KymoRange range = self->document->range;
    const KymoFoundBlock *chosen = &self->chart.chosen;
    gboolean is_frame =
        range.from_ns == chosen->start_ns && range.to_ns == chosen->start_ns + chosen->dur_ns;
    self->chart.view->selection = is_frame ? (KymoRange){0} : range;
    kymo_timeline_view_set_theme(self->chart.view, kymo_current_theme());
    kymo_frame_chart_draw(&self->chart, cr);
}

static gboolean on_tooltip(KymoFrameChartView *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    const KymoRun *run = kymo_frame_chart_pick(&self->chart, x);
    if (run == NULL)
        return FALSE;
    g_autofree char *length = kymo_format_duration((double)run->longest_ns);
    g_autofree char *count = kymo_format_count(run->count);
    g_autofree char *text = g_strdup_printf("%s, the longest of %s frames", length, count);
    gtk_tooltip_set_text(tooltip, run->count > 1 ? text : length);
    return TRUE;
}

static void on_click(KymoFrameChartView *self, int n_presses, double x, double y)
{
    const KymoRun *run = self->is_dragged ? NULL : kymo_frame_chart_pick(&self->chart, x);
    if (run != NULL && n_presses == 1)
        g_signal_emit_by_name(self, "picked", run);
    else if (run != NULL)
        g_signal_emit_by_name(self, "activated");
}

static void on_drag_begin(KymoFrameChartView *self)
{
    gtk_widget_grab_focus(self->canvas);
    self->is_dragged = FALSE;
    self->drag_visible = self->chart.view->visible;
}

static void on_drag_update(KymoFrameChartView *self, double dx)
{
    self->is_dragged |= fabs(dx) >= KYMO_DRAG_THRESHOLD_PX;
    if (!self->is_dragged)
        return;
    self->chart.view->visible = self->drag_visible;
    kymo_timeline_view_pan(self->chart.view, -dx);
    refresh(self);
}

static void zoom(KymoFrameChartView *self, double x, double factor)
{
    kymo_timeline_view_zoom(self->chart.view, x, factor);
    refresh(self);
}

static gboolean on_scroll(KymoFrameChartView *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    kymo_timeline_view_pan(self->chart.view, kymo_scroll_distance_px(controller, dx));
    zoom(self, self->pointer_x, pow(KYMO_ZOOM_PER_PX, -kymo_scroll_distance_px(controller, dy)));
    return GDK_EVENT_STOP;
}

static void on_motion(KymoFrameChartView *self, double x)
{
    self->pointer_x = x;
}

/* About the chosen frame. A factor of 0 shows everything. */
static void act_zoom(GtkWidget *widget, const char *name, GVariant *factor)
{
    KymoFrameChartView *self = KYMO_FRAME_CHART_VIEW(widget);
    zoom(self, kymo_timeline_view_x(self->chart.view, self->chart.chosen.start_ns),
         MAX(g_variant_get_double(factor), G_MINDOUBLE));
}

void kymo_frame_chart_view_attach(KymoFrameChartView *self, KymoDocument *document,
                                  const KymoFrames *frames)
{
    self->document = g_object_ref(document);
    self->chart = (KymoFrameChart){.view = kymo_timeline_view_new(document->timeline), frames};
    kymo_listen_to(document, "range-changed", gtk_widget_queue_draw, self->canvas);
}

static gboolean kymo_frame_chart_view_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_FRAME_CHART_VIEW(widget)->canvas);
}

static void kymo_frame_chart_view_dispose(GObject *object)
{
    KymoFrameChartView *self = KYMO_FRAME_CHART_VIEW(object);
    G_OBJECT_CLASS(kymo_frame_chart_view_parent_class)->dispose(object);
    if (self->document != NULL && self->document->workers[KYMO_WORKER_CHART] != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_CHART]);
    g_clear_pointer(&self->runs, kymo_runs_free);
    g_clear_pointer(&self->chart.view, kymo_timeline_view_free);
    g_clear_object(&self->document);
}

static void kymo_frame_chart_view_class_init(KymoFrameChartViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_frame_chart_view_dispose;
    widget_class->grab_focus = kymo_frame_chart_view_grab_focus;
    KYMO_SIGNAL("picked", 1, G_TYPE_POINTER);
    KYMO_SIGNAL("activated", 0);
    g_type_ensure(KYMO_TYPE_CANVAS);
    KYMO_TEMPLATE("frame-chart-view");
    KYMO_CHILD(KymoFrameChartView, canvas);
    KYMO_CALLBACK(refresh);
    KYMO_CALLBACK(on_tooltip);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_motion);
    KYMO_CALLBACK(on_click);
    KYMO_CALLBACK(on_scroll);
    KYMO_CALLBACK(on_drag_begin);
    KYMO_CALLBACK(on_drag_update);
    KYMO_CALLBACK(zoom);
    gtk_widget_class_install_action(widget_class, "chart.zoom", "d", act_zoom);
}

static void kymo_frame_chart_view_init(KymoFrameChartView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_export_offer_view(self->canvas, kymo_export_draw_canvas);
}
