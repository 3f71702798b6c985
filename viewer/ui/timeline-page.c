#include "viewer/ui/timeline-page.h"

#include <math.h>

#include "viewer/ui/canvas.h"
#include "viewer/ui/details-pane.h"
#include "viewer/ui/template.h"

#define QUERY_MARGIN_PX 160 /* so that a pan has something to show before its query returns */
#define DRAG_THRESHOLD_PX 4
#define ZOOM_PER_PX 1.005
#define KEY_STEP_PX 80.0

typedef enum { DRAG_NONE, DRAG_PAN, DRAG_SELECT } Drag;

struct _KymoTimelinePage {
    AdwBin parent_instance;
    GtkWidget *canvas;
    GtkScrollbar *scrollbar;
    GtkAdjustment *scroll;
    KymoDetailsPane *details;

    KymoDocument *document;
    KymoTimelineView *view;
    KymoSlice *slice; /* the newest that has arrived */
    double pointer_x; /* negative when the pointer is elsewhere */
    Drag drag;
    KymoRange drag_visible;
    int drag_scroll_y;
    double pinch_scale;
};

G_DEFINE_FINAL_TYPE(KymoTimelinePage, kymo_timeline_page, ADW_TYPE_BIN)

typedef struct {
    const KymoTimeline *timeline;
    KymoSliceQuery *query;
    KymoSlice *slice;
} SliceJob;

static gboolean run_slice_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    SliceJob *job = data;
    job->slice = kymo_timeline_query(job->timeline, trace, job->query, error);
    return job->slice != NULL;
}

static void finish_slice_job(gpointer data, gpointer listener)
{
    KymoTimelinePage *self = listener;
    g_clear_pointer(&self->slice, kymo_slice_free);
    self->slice = g_steal_pointer(&((SliceJob *)data)->slice);
    gtk_widget_queue_draw(self->canvas);
}

static void free_slice_job(gpointer data)
{
    g_autofree SliceJob *job = data;
    kymo_slice_query_free(job->query);
    g_clear_pointer(&job->slice, kymo_slice_free);
}

static void refresh(KymoTimelinePage *self)
{
    static const KymoJobOps ops = {run_slice_job, finish_slice_job, free_slice_job};
    self->view->scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    SliceJob job = {self->document->timeline, kymo_timeline_view_plan(self->view, QUERY_MARGIN_PX),
                    NULL};
    kymo_worker_submit(self->document->workers[KYMO_WORKER_TIMELINE], &ops,
                       g_memdup2(&job, sizeof job), self);
    gtk_widget_queue_draw(self->canvas);
}

static void on_resize(KymoTimelinePage *self)
{
    KymoTimelineView *view = self->view;
    view->width = gtk_widget_get_width(self->canvas);
    view->height = gtk_widget_get_height(self->canvas);
    gtk_adjustment_set_value(self->scroll, view->scroll_y);
    kymo_scrollbar_fit(self->scrollbar, kymo_timeline_view_measure(view), view->height);
    refresh(self);
}

static void on_hidden_changed(KymoTimelinePage *self)
{
    kymo_timeline_view_set_hidden(self->view, self->document->hidden);
    gtk_widget_queue_allocate(self->canvas);
}

static void on_draw(KymoTimelinePage *self, cairo_t *cr)
{
    self->view->selection = self->document->range;
    self->view->chosen = self->document->block;
    kymo_timeline_view_set_theme(self->view, kymo_current_theme());
    kymo_timeline_view_draw(self->view, self->slice, cr);
}

static void zoom(KymoTimelinePage *self, double factor)
{
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    double x = self->pointer_x < gutter ? (gutter + self->view->width) / 2.0 : self->pointer_x;
    kymo_timeline_view_zoom(self->view, x, factor);
    refresh(self);
}

static void pan(KymoTimelinePage *self, double dx, double dy)
{
    kymo_timeline_view_pan(self->view, dx);
    gtk_adjustment_set_value(self->scroll, self->view->scroll_y + dy);
    refresh(self);
}

static void fit(KymoTimelinePage *self, gint64 from_ns, gint64 to_ns)
{
    kymo_timeline_view_fit(self->view, (KymoRange){from_ns, to_ns});
    refresh(self);
}

typedef struct {
    const KymoTraceInfo *info;
    guint32 thread, depth;
    gint64 time_ns, slack_ns;
    gboolean then_fit;
    KymoBlock block;
    KymoDescription *description; /* NULL if there is no block */
} BlockJob;

static gboolean run_block_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    BlockJob *job = data;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_at(trace, job->thread, job->depth, job->time_ns, job->slack_ns);
    const KymoBlock *block = kymo_block_cursor_next(cursor, error);
    if (block != NULL) {
        job->block = *block;
        job->description = kymo_describe_block(job->info, block, cursor, error);
    }
    return *error == NULL;
}

static void finish_block_job(gpointer data, gpointer listener)
{
    const BlockJob *job = data;
    KymoTimelinePage *self = listener;
    if (job->description == NULL || self->document->hidden[job->block.descriptor])
        return;
    kymo_document_select_block(self->document, &job->block);
    kymo_details_pane_show(self->details, job->description);
    if (job->then_fit) {
        kymo_document_select_range(self->document,
                                   (KymoRange){job->block.start_ns, job->block.end_ns});
        fit(self, job->block.start_ns, job->block.end_ns);
    }
}

static void free_block_job(gpointer data)
{
    g_autofree BlockJob *job = data;
    g_clear_pointer(&job->description, kymo_description_free);
}

static void choose_block(KymoTimelinePage *self, const KymoHit *hit, double x, gboolean then_fit)
{
    static const KymoJobOps ops = {run_block_job, finish_block_job, free_block_job};
    const KymoRun *run = hit->run;
    gint64 time_ns = kymo_timeline_view_time(self->view, x);
    BlockJob job = {
        .info = self->document->info,
        .thread = self->document->timeline->tracks[hit->track].thread->id,
        .depth = run->lane,
        .time_ns =
            run->count == 1 ? run->start_ns + (run->end_ns / 2 - run->start_ns / 2) : time_ns,
        .slack_ns = kymo_timeline_view_time(self->view, x + 8) - time_ns + 1,
        .then_fit = then_fit,
    };
    kymo_worker_submit(self->document->workers[KYMO_WORKER_DETAILS], &ops,
                       g_memdup2(&job, sizeof job), self);
}

static void on_block_changed(KymoTimelinePage *self)
{
    if (self->document->block == NULL)
        kymo_details_pane_show(self->details, NULL);
    gtk_widget_queue_draw(self->canvas);
}

static void on_click(KymoTimelinePage *self, int n_presses, double x, double y)
{
    if (self->drag != DRAG_NONE)
        return;
    KymoHit hit = kymo_timeline_view_pick(self->view, self->slice, x, y);
    if (hit.kind == KYMO_HIT_TRACK_NAME) {
        self->view->states[hit.track].collapsed ^= TRUE;
        kymo_timeline_view_lay_out(self->view);
        on_resize(self);
        return;
    }
    kymo_document_select_range(self->document, (KymoRange){0});
    if (hit.kind == KYMO_HIT_BLOCKS) {
        choose_block(self, &hit, x, n_presses == 2);
        return;
    }
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_DETAILS]);
    kymo_document_select_block(self->document, NULL);
    g_autoptr(KymoDescription) description = kymo_describe_hit(self->document->timeline, &hit);
    kymo_details_pane_show(self->details, description);
}

static void on_reveal(KymoTimelinePage *self)
{
    fit(self, self->document->range.from_ns, self->document->range.to_ns);
}

static void on_reveal_block(KymoTimelinePage *self)
{
    const KymoBlock *block = self->document->block;
    fit(self, block->start_ns, block->end_ns);
}

static GdkModifierType modifiers_of(gpointer controller)
{
    return gtk_event_controller_get_current_event_state(controller);
}

static void on_drag_begin(KymoTimelinePage *self)
{
    gtk_widget_grab_focus(self->canvas);
    self->drag = DRAG_NONE;
    self->drag_visible = self->view->visible;
    self->drag_scroll_y = self->view->scroll_y;
}

static void on_drag_update(KymoTimelinePage *self, double dx, double dy, GtkGestureDrag *gesture)
{
    double x, y;
    gtk_gesture_drag_get_start_point(gesture, &x, &y);
    if (self->drag == DRAG_NONE && hypot(dx, dy) >= DRAG_THRESHOLD_PX) {
        gboolean selects = y < KYMO_TIMELINE_RULER_PX || (modifiers_of(gesture) & GDK_SHIFT_MASK) ||
                           gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture)) ==
                               GDK_BUTTON_SECONDARY;
        self->drag = selects ? DRAG_SELECT : DRAG_PAN;
    }
    if (self->drag == DRAG_PAN) {
        self->view->visible = self->drag_visible;
        pan(self, -dx, self->drag_scroll_y - dy - self->view->scroll_y);
    } else if (self->drag == DRAG_SELECT) {
        kymo_document_select_range(
            self->document, (KymoRange){kymo_timeline_view_time(self->view, MIN(x, x + dx)),
                                        kymo_timeline_view_time(self->view, MAX(x, x + dx))});
    }
}

static gboolean on_scroll(KymoTimelinePage *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    dx = kymo_scroll_distance_px(controller, dx);
    dy = kymo_scroll_distance_px(controller, dy);
    if (modifiers_of(controller) & GDK_CONTROL_MASK)
        zoom(self, pow(ZOOM_PER_PX, -dy));
    else if (modifiers_of(controller) & GDK_SHIFT_MASK)
        pan(self, dx + dy, 0);
    else
        pan(self, dx, dy);
    return GDK_EVENT_STOP;
}

static void on_pinch_begin(KymoTimelinePage *self)
{
    self->pinch_scale = 1;
}

static void on_pinch(KymoTimelinePage *self, double scale)
{
    zoom(self, scale / self->pinch_scale);
    self->pinch_scale = scale;
}

static void on_motion(KymoTimelinePage *self, double x, double y)
{
    self->pointer_x = x;
    gtk_widget_set_cursor_from_name(self->canvas, y < KYMO_TIMELINE_RULER_PX ? "text" : NULL);
}

static void on_leave(KymoTimelinePage *self)
{
    self->pointer_x = -1;
}

static gboolean on_tooltip(KymoTimelinePage *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    KymoHit hit = kymo_timeline_view_pick(self->view, self->slice, x, y);
    g_autoptr(KymoDescription) description = kymo_describe_hit(self->document->timeline, &hit);
    if (description == NULL)
        return FALSE;
    g_autofree char *markup = kymo_description_to_markup(description);
    gtk_tooltip_set_markup(tooltip, markup);
    return TRUE;
}

static void act_zoom(GtkWidget *widget, const char *name, GVariant *factor)
{
    zoom(KYMO_TIMELINE_PAGE(widget), g_variant_get_double(factor));
}

static void act_pan(GtkWidget *widget, const char *name, GVariant *steps)
{
    int right, down;
    g_variant_get(steps, "(ii)", &right, &down);
    pan(KYMO_TIMELINE_PAGE(widget), right * KEY_STEP_PX, down * KEY_STEP_PX);
}

static void act_fit_selection(GtkWidget *widget, const char *name, GVariant *parameter)
{
    KymoTimelinePage *self = KYMO_TIMELINE_PAGE(widget);
    const KymoDocument *document = self->document;
    if (kymo_document_has_range(document))
        fit(self, document->range.from_ns, document->range.to_ns);
    else if (document->block != NULL)
        fit(self, document->block->start_ns, document->block->end_ns);
}

static void act_fit_all(GtkWidget *widget, const char *name, GVariant *parameter)
{
    KymoTimelinePage *self = KYMO_TIMELINE_PAGE(widget);
    self->view->visible = self->view->whole;
    refresh(self);
}

static void act_deselect(GtkWidget *widget, const char *name, GVariant *parameter)
{
    KymoDocument *document = KYMO_TIMELINE_PAGE(widget)->document;
    kymo_document_select_range(document, (KymoRange){0});
    kymo_document_select_block(document, NULL);
}

static gboolean kymo_timeline_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_TIMELINE_PAGE(widget)->canvas);
}

static void kymo_timeline_page_dispose(GObject *object)
{
    KymoTimelinePage *self = KYMO_TIMELINE_PAGE(object);
    G_OBJECT_CLASS(kymo_timeline_page_parent_class)->dispose(object);
    if (self->document != NULL) {
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_TIMELINE]);
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_DETAILS]);
    }
    g_clear_pointer(&self->slice, kymo_slice_free);
    g_clear_pointer(&self->view, kymo_timeline_view_free);
    g_clear_object(&self->document);
}

static void kymo_timeline_page_class_init(KymoTimelinePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_timeline_page_dispose;
    widget_class->grab_focus = kymo_timeline_page_grab_focus;
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_DETAILS_PANE);
    KYMO_TEMPLATE("timeline-page");
    KYMO_CHILD(KymoTimelinePage, canvas);
    KYMO_CHILD(KymoTimelinePage, scrollbar);
    KYMO_CHILD(KymoTimelinePage, scroll);
    KYMO_CHILD(KymoTimelinePage, details);
    KYMO_CALLBACK(refresh);
    KYMO_CALLBACK(on_resize);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_click);
    KYMO_CALLBACK(on_drag_begin);
    KYMO_CALLBACK(on_drag_update);
    KYMO_CALLBACK(on_scroll);
    KYMO_CALLBACK(on_pinch_begin);
    KYMO_CALLBACK(on_pinch);
    KYMO_CALLBACK(on_motion);
    KYMO_CALLBACK(on_leave);
    KYMO_CALLBACK(on_tooltip);
    gtk_widget_class_install_action(widget_class, "timeline.zoom", "d", act_zoom);
    gtk_widget_class_install_action(widget_class, "timeline.pan", "(ii)", act_pan);
    gtk_widget_class_install_action(widget_class, "timeline.fit-selection", NULL,
                                    act_fit_selection);
    gtk_widget_class_install_action(widget_class, "timeline.fit-all", NULL, act_fit_all);
    gtk_widget_class_install_action(widget_class, "timeline.deselect", NULL, act_deselect);
}

static void kymo_timeline_page_init(KymoTimelinePage *self)
{
    self->pointer_x = -1;
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *kymo_timeline_page_new(KymoDocument *document)
{
    KymoTimelinePage *self = g_object_new(KYMO_TYPE_TIMELINE_PAGE, NULL);
    self->document = g_object_ref(document);
    self->view = kymo_timeline_view_new(document->timeline);
    on_hidden_changed(self);
    kymo_listen_to(document, "hidden-changed", on_hidden_changed, self);
    kymo_listen_to(document, "block-changed", on_block_changed, self);
    kymo_listen_to(document, "reveal-range", on_reveal, self);
    kymo_listen_to(document, "reveal-block", on_reveal_block, self);
    kymo_listen_to(document, "range-changed", gtk_widget_queue_draw, self->canvas);
    return GTK_WIDGET(self);
}
