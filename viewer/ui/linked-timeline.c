#include "viewer/ui/linked-timeline.h"

#include <math.h>

#include "viewer/ui/canvas.h"

#include "viewer/ui/export.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-slices.h"

#define KEY_ZOOM 1.5
#define KEY_PAN_PX 120

struct _KymoLinkedTimeline {
    AdwBin parent_instance;
    GtkWidget *canvas;
    GtkLabel *title, *caption;
    KymoScopeLabel *scope;
    GtkScrollbar *scrollbar;
    GtkAdjustment *scroll;

    KymoDocument *document;
    KymoTimelineView *view;
    KymoSlices slices;
    guint32 process;
    guint8 *emphasised;
    double pointer_x; /* negative when the pointer is elsewhere */
    gboolean drag_selects;
    KymoRange drag_visible;
    int drag_scroll_y;
};

G_DEFINE_FINAL_TYPE(KymoLinkedTimeline, kymo_linked_timeline, ADW_TYPE_BIN)

KymoTimelineView *kymo_linked_timeline_get_view(KymoLinkedTimeline *self)
{
    return self->view;
}

void kymo_linked_timeline_refresh(KymoLinkedTimeline *self)
{
    KymoTimelineView *view = self->view;
    view->width = gtk_widget_get_width(self->canvas);
    view->height = gtk_widget_get_height(self->canvas);
    /* The timeline page has the same worker while it is the one in sight. */
    if (view->width == 0 || !gtk_widget_get_mapped(self->canvas))
        return;
    view->scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    kymo_slices_request(&self->slices);
    g_autofree char *range = kymo_timeline_describe_visible(view);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, range, -1);
    gtk_widget_queue_draw(self->canvas);
}

static void on_resize(KymoLinkedTimeline *self)
{
    kymo_scrollbar_fit(self->scrollbar, kymo_timeline_view_measure(self->view),
                       gtk_widget_get_height(self->canvas));
    kymo_linked_timeline_refresh(self);
}

static void on_hidden_changed(KymoLinkedTimeline *self)
{
    kymo_timeline_view_set_hidden(self->view, self->document->hidden);
    on_resize(self);
}

static void on_range_changed(KymoLinkedTimeline *self)
{
    self->view->selection = self->process == 0 ? self->document->range : (KymoRange){0};
    gtk_widget_queue_draw(self->canvas);
}

void kymo_linked_timeline_confine(KymoLinkedTimeline *self, guint32 process, const char *caption)
{
    const KymoTimeline *timeline = self->view->timeline;
    self->process = process;
    for (guint i = 0; i < timeline->n_tracks; i++) {
        const KymoProcess *owner = timeline->tracks[i].process;
        self->view->states[i].hidden = process != 0 && (owner == NULL || owner->id != process);
    }
    gtk_label_set_text(self->caption, caption);
    gtk_widget_set_visible(GTK_WIDGET(self->scope), process == 0);
    kymo_timeline_view_lay_out(self->view);
    on_range_changed(self);
    on_resize(self);
}

void kymo_linked_timeline_emphasise(KymoLinkedTimeline *self, const char *name)
{
    const KymoTraceInfo *info = self->document->info;
    for (guint32 id = 1; id <= info->n_descriptors && name != NULL; id++)
        self->emphasised[id] = g_str_equal(info->descriptors[id].name, name);
    self->view->emphasis.descriptors = name != NULL ? self->emphasised : NULL;
    gtk_widget_queue_draw(self->canvas);
}

static void on_draw(KymoLinkedTimeline *self, cairo_t *cr)
{
    kymo_timeline_view_set_theme(self->view, kymo_current_theme());
    kymo_timeline_view_draw(self->view, self->slices.newest, cr);
}

static gboolean move_to(KymoLinkedTimeline *self, double scroll_y)
{
    gtk_adjustment_set_value(self->scroll, scroll_y);
    kymo_linked_timeline_refresh(self);
    g_signal_emit_by_name(self, "moved");
    return TRUE;
}

static gboolean zoom(KymoLinkedTimeline *self, double factor)
{
    kymo_timeline_zoom_at_pointer(self->view, self->pointer_x, factor);
    return move_to(self, self->view->scroll_y);
}

static gboolean nudge(KymoLinkedTimeline *self, double dx, double dy)
{
    kymo_timeline_view_nudge(self->view, dx, dy);
    return move_to(self, self->view->scroll_y);
}

static gboolean on_scroll(KymoLinkedTimeline *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    KymoWheelTurn turn = kymo_timeline_read_wheel(controller, dx, dy);
    return turn.factor > 0 ? zoom(self, turn.factor) : nudge(self, turn.dx, turn.dy);
}

static void on_pinch(KymoLinkedTimeline *self, double x, double factor)
{
    self->pointer_x = x;
    zoom(self, factor);
}

static gboolean on_key(KymoLinkedTimeline *self, guint key, guint code, GdkModifierType state)
{
    if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return FALSE;
    switch (gdk_keyval_to_lower(key)) {
    case GDK_KEY_w:
    case GDK_KEY_plus:
        return zoom(self, KEY_ZOOM);
    case GDK_KEY_s:
    case GDK_KEY_minus:
        return zoom(self, 1 / KEY_ZOOM);
    case GDK_KEY_a:
    case GDK_KEY_Left:
        return nudge(self, -KEY_PAN_PX, 0);
    case GDK_KEY_d:
    case GDK_KEY_Right:
        return nudge(self, KEY_PAN_PX, 0);
    case GDK_KEY_Up:
    case GDK_KEY_Down:
        return nudge(self, 0, (key == GDK_KEY_Up ? -2.0 : 2.0) * KYMO_TIMELINE_LANE_PX);
    case GDK_KEY_0:
        return zoom(self, G_MINDOUBLE);
    default:
        return FALSE;
    }
}

static void on_drag_begin(KymoLinkedTimeline *self, double x, double y, gpointer gesture)
{
    gtk_widget_grab_focus(self->canvas);
    self->drag_selects = self->process == 0 && kymo_timeline_drag_selects(gesture, y);
    self->drag_visible = self->view->visible;
    self->drag_scroll_y = self->view->scroll_y;
}

static void on_drag_update(KymoLinkedTimeline *self, double dx, double dy, GtkGestureDrag *gesture)
{
    KymoTimelineView *view = self->view;
    double x;
    gtk_gesture_drag_get_start_point(gesture, &x, NULL);
    if (self->drag_selects) {
        view->selection = (KymoRange){kymo_timeline_view_time(view, MIN(x, x + dx)),
                                      kymo_timeline_view_time(view, MAX(x, x + dx))};
        gtk_widget_queue_draw(self->canvas);
        return;
    }
    view->visible = self->drag_visible;
    kymo_timeline_view_pan(view, -dx);
    move_to(self, self->drag_scroll_y - dy);
}

/* Only now, as a new range has the runs compared and lined up again. */
static void on_drag_end(KymoLinkedTimeline *self, double dx, double dy)
{
    if (self->drag_selects)
        kymo_document_select_range(self->document, fabs(dx) < KYMO_DRAG_THRESHOLD_PX
                                                       ? (KymoRange){0}
                                                       : self->view->selection);
    on_range_changed(self);
}

static void on_motion(KymoLinkedTimeline *self, double x, double y)
{
    self->pointer_x = x;
}

static void on_leave(KymoLinkedTimeline *self)
{
    self->pointer_x = -1;
}

static gboolean on_tooltip(KymoLinkedTimeline *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    return kymo_slices_fill_tooltip(&self->slices, x, y, tooltip);
}

static gboolean kymo_linked_timeline_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_LINKED_TIMELINE(widget)->canvas);
}

static void kymo_linked_timeline_unroot(GtkWidget *widget)
{
    kymo_worker_cancel(KYMO_LINKED_TIMELINE(widget)->slices.worker);
    GTK_WIDGET_CLASS(kymo_linked_timeline_parent_class)->unroot(widget);
}

static void kymo_linked_timeline_finalize(GObject *object)
{
    KymoLinkedTimeline *self = KYMO_LINKED_TIMELINE(object);
    g_clear_pointer(&self->slices.newest, kymo_slice_free);
    kymo_timeline_view_free(self->view);
    g_free(self->emphasised);
    g_object_unref(self->document);
    G_OBJECT_CLASS(kymo_linked_timeline_parent_class)->finalize(object);
}

static void kymo_linked_timeline_class_init(KymoLinkedTimelineClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = kymo_linked_timeline_finalize;
    widget_class->grab_focus = kymo_linked_timeline_grab_focus;
    widget_class->unroot = kymo_linked_timeline_unroot;
    KYMO_SIGNAL("moved", 0);
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_SCOPE_LABEL);
    KYMO_TEMPLATE("linked-timeline");
    KYMO_CHILD(KymoLinkedTimeline, canvas);
    KYMO_CHILD(KymoLinkedTimeline, title);
    KYMO_CHILD(KymoLinkedTimeline, caption);
    KYMO_CHILD(KymoLinkedTimeline, scope);
    KYMO_CHILD(KymoLinkedTimeline, scrollbar);
    KYMO_CHILD(KymoLinkedTimeline, scroll);
    KYMO_CALLBACK(kymo_linked_timeline_refresh);
    KYMO_CALLBACK(on_resize);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_scroll);
    KYMO_CALLBACK(on_pinch);
    KYMO_CALLBACK(on_key);
    KYMO_CALLBACK(on_drag_begin);
    KYMO_CALLBACK(on_drag_update);
    KYMO_CALLBACK(on_drag_end);
    KYMO_CALLBACK(on_motion);
    KYMO_CALLBACK(on_leave);
    KYMO_CALLBACK(on_tooltip);
}

static void kymo_linked_timeline_init(KymoLinkedTimeline *self)
{
    self->pointer_x = -1;
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_export_offer_view(self->canvas, kymo_export_draw_canvas);
}

KymoLinkedTimeline *kymo_linked_timeline_new(KymoDocument *document, const char *title)
{
    KymoLinkedTimeline *self = g_object_new(KYMO_TYPE_LINKED_TIMELINE, NULL);
    g_autofree char *label = g_strconcat(title, " timeline", NULL);
    self->document = g_object_ref(document);
    self->view = kymo_timeline_view_new(document->timeline);
    self->slices = (KymoSlices){document->workers[KYMO_WORKER_TIMELINE], self->view,
                                document->edition, .canvas = self->canvas};
    self->emphasised = g_new0(guint8, document->info->n_descriptors + 1);
    gtk_label_set_text(self->title, title);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   label, -1);
    kymo_scope_label_follow(self->scope, document);
    kymo_listen_to(document, "hidden-changed", on_hidden_changed, self);
    kymo_listen_to(document, "range-changed", on_range_changed, self);
    on_hidden_changed(self);
    return self;
}
