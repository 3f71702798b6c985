/* The timeline under a mouse, a touchpad or fingers. */
#include <math.h>

#include "viewer/ui/canvas.h"
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-private.h"

#define CHOICE_SLACK_PX 8

enum { BUTTON_BACK = 8, BUTTON_FORWARD = 9 };

static guint button_of(gpointer gesture)
{
    return gtk_gesture_single_get_current_button(gesture);
}

static GdkModifierType modifiers_of(gpointer controller)
{
    return gtk_event_controller_get_current_event_state(controller);
}

static void choose_block(KymoTimelinePage *self, const KymoHit *hit, double x, KymoThen then)
{
    const KymoRun *run = hit->run;
    gint64 time_ns = kymo_timeline_view_time(self->view, x);
    guint32 depth = run->lane;
    guint32 thread = kymo_track_find_thread(&self->document->timeline->tracks[hit->track], &depth);
    kymo_timeline_page_choose_at(
        self, thread, depth,
        run->count == 1 ? run->start_ns + (run->end_ns / 2 - run->start_ns / 2) : time_ns,
        kymo_timeline_view_time(self->view, x + CHOICE_SLACK_PX) - time_ns + 1, then);
}

static void on_primary_click(KymoTimelinePage *self, int n_presses, double x, const KymoHit *hit)
{
    if (hit->kind == KYMO_HIT_TRACK_NAME) {
        kymo_timeline_page_toggle_track(self, hit->track);
        return;
    }
    kymo_document_select_range(self->document, (KymoRange){0});
    if (hit->kind == KYMO_HIT_BLOCKS) {
        choose_block(self, hit, x, n_presses == 2 ? KYMO_THEN_FIT : KYMO_THEN_STAY);
        return;
    }
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_CHOICE]);
    kymo_document_select_block(self->document, NULL);
    g_autoptr(KymoDescription) description = kymo_describe_hit(self->document->timeline, hit);
    kymo_details_pane_show(self->details, description);
}

static void on_click(KymoTimelinePage *self, int n_presses, double x, double y, gpointer gesture)
{
    if (self->drag != KYMO_DRAG_NONE)
        return;
    guint button = button_of(gesture);
    if (button == BUTTON_BACK || button == BUTTON_FORWARD) {
        kymo_timeline_page_travel(self, button == BUTTON_BACK);
        return;
    }
    KymoHit hit = kymo_timeline_view_pick(self->view, self->slices.newest, x, y);
    self->view->current = hit.track;
    kymo_timeline_page_refresh(self);
    if (button == GDK_BUTTON_PRIMARY)
        on_primary_click(self, n_presses, x, &hit);
    else if (button == GDK_BUTTON_SECONDARY && hit.track != KYMO_NO_TRACK)
        kymo_timeline_page_offer_track_menu(self, x, y);
}

static void on_drag_begin(KymoTimelinePage *self)
{
    gtk_widget_grab_focus(self->canvas);
    self->drag = KYMO_DRAG_NONE;
    self->is_held = TRUE;
    self->drag_start = (KymoOutlook){self->view->visible, self->view->scroll_y};
}

static KymoDrag start_drag(KymoTimelinePage *self, double x, double y, GtkGestureDrag *gesture)
{
    KymoHit hit = kymo_timeline_view_pick(self->view, NULL, x, y);
    if (hit.kind == KYMO_HIT_TRACK_NAME) {
        self->view->current = hit.track;
        gtk_widget_set_cursor_from_name(self->canvas, "grabbing");
        return KYMO_DRAG_TRACK;
    }
    return kymo_timeline_drag_selects(gesture, y) ? KYMO_DRAG_SELECT : KYMO_DRAG_PAN;
}

static void on_drag_update(KymoTimelinePage *self, double dx, double dy, GtkGestureDrag *gesture)
{
    double x, y;
    gtk_gesture_drag_get_start_point(gesture, &x, &y);
    if (self->drag == KYMO_DRAG_NONE && hypot(dx, dy) >= KYMO_DRAG_THRESHOLD_PX)
        self->drag = start_drag(self, x, y, gesture);
    if (self->drag == KYMO_DRAG_PAN) {
        self->view->visible = self->drag_start.visible;
        self->view->scroll_y = self->drag_start.scroll_y;
        kymo_timeline_page_pan(self, -dx, -dy);
    } else if (self->drag == KYMO_DRAG_SELECT) {
        kymo_timeline_page_set_following(self, KYMO_FOLLOW_NOTHING);
        kymo_document_select_range(
            self->document, (KymoRange){kymo_timeline_view_time(self->view, MIN(x, x + dx)),
                                        kymo_timeline_view_time(self->view, MAX(x, x + dx))});
    } else if (self->drag == KYMO_DRAG_TRACK) {
        gtk_widget_queue_draw(self->canvas);
    }
}

static void on_drag_end(KymoTimelinePage *self, double dx, double dy, GtkGestureDrag *gesture)
{
    double y;
    self->is_held = FALSE;
    if (self->drag != KYMO_DRAG_TRACK || self->view->current == KYMO_NO_TRACK)
        return;
    gtk_gesture_drag_get_start_point(gesture, NULL, &y);
    y = CLAMP(y + dy, KYMO_TIMELINE_RULER_PX, kymo_timeline_view_measure(self->view) - 1);
    guint target = kymo_timeline_view_pick(self->view, NULL, 0, y).track;
    if (target != KYMO_NO_TRACK)
        kymo_timeline_view_move_track(self->view, self->view->current, target);
    gtk_widget_set_cursor(self->canvas, NULL);
    kymo_timeline_page_rearrange(self);
}

static void nudge(KymoTimelinePage *self, double dx, double dy)
{
    if (dx != 0)
        kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_view_nudge(self->view, dx, dy);
    kymo_timeline_page_refresh(self);
}

static gboolean on_scroll(KymoTimelinePage *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    KymoWheelTurn turn = kymo_timeline_read_wheel(controller, dx, dy);
    if (turn.factor > 0)
        kymo_timeline_page_zoom(self, turn.factor);
    else
        nudge(self, turn.dx, turn.dy);
    return GDK_EVENT_STOP;
}

static void on_pinch(KymoTimelinePage *self, double x, double factor)
{
    self->pointer_x = x;
    kymo_timeline_page_zoom(self, factor);
}

static void on_motion(KymoTimelinePage *self, double x, double y, GtkEventController *controller)
{
    self->pointer_x = x;
    if (!(modifiers_of(controller) & GDK_BUTTON1_MASK))
        gtk_widget_set_cursor_from_name(self->canvas, y < KYMO_TIMELINE_RULER_PX ? "text" : NULL);
}

static void on_leave(KymoTimelinePage *self)
{
    self->pointer_x = -1;
}

static gboolean on_tooltip(KymoTimelinePage *self, int x, int y, gboolean by_key,
                           GtkTooltip *tooltip)
{
    return kymo_slices_fill_tooltip(&self->slices, x, y, tooltip);
}

void kymo_timeline_page_listen_to_pointer(KymoTimelinePage *self)
{
    GtkEventController *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", 0, NULL);
    GtkEventController *drag = g_object_new(GTK_TYPE_GESTURE_DRAG, "button", 0, NULL);
    GtkEventController *scroll =
        gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
    GtkEventController *motion = gtk_event_controller_motion_new();
    kymo_listen_to(click, "released", on_click, self);
    kymo_listen_to(drag, "drag-begin", on_drag_begin, self);
    kymo_listen_to(drag, "drag-update", on_drag_update, self);
    kymo_listen_to(drag, "drag-end", on_drag_end, self);
    kymo_listen_to(self->canvas, "pinch", on_pinch, self);
    kymo_listen_to(scroll, "scroll", on_scroll, self);
    kymo_listen_to(motion, "enter", on_motion, self);
    kymo_listen_to(motion, "motion", on_motion, self);
    kymo_listen_to(motion, "leave", on_leave, self);
    kymo_listen_to(self->canvas, "query-tooltip", on_tooltip, self);
    GtkEventController *const controllers[] = {click, drag, scroll, motion};
    for (gsize i = 0; i < G_N_ELEMENTS(controllers); i++)
        gtk_widget_add_controller(self->canvas, controllers[i]);
}
