/* The timeline of a recording that grows. It keeps the newest data in sight until the user moves.
 */
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-private.h"

#define MOST_REST_US 200000
#define FIRST_SPAN_NS G_GINT64_CONSTANT(3000000000)

void kymo_timeline_page_keep_up(KymoTimelinePage *self)
{
    KymoTimelineView *view = self->view;
    gint64 span_ns = view->visible.to_ns - view->visible.from_ns;
    gint64 end_ns = view->timeline->info->end_ns;
    if (self->following == KYMO_FOLLOW_NOTHING || self->is_held)
        kymo_timeline_view_show(view, view->visible);
    else if (self->following == KYMO_FOLLOW_ALL)
        view->visible = view->whole;
    else
        kymo_timeline_view_show(view, (KymoRange){end_ns - span_ns, end_ns});
}

void kymo_timeline_page_set_following(KymoTimelinePage *self, KymoFollowing following)
{
    self->following = gtk_widget_get_visible(self->follow_button) ? following : KYMO_FOLLOW_NOTHING;
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->follow_button),
                                 self->following != KYMO_FOLLOW_NOTHING);
}

static void on_follow_toggled(KymoTimelinePage *self)
{
    gboolean follows = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->follow_button));
    if (follows == (self->following != KYMO_FOLLOW_NOTHING))
        return;
    if (follows)
        kymo_timeline_page_go_to_end(self);
    else
        self->following = KYMO_FOLLOW_NOTHING;
}

void kymo_timeline_page_go_to_end(KymoTimelinePage *self)
{
    kymo_timeline_page_remember(self, TRUE);
    kymo_timeline_view_center(self->view, self->view->whole.to_ns);
    kymo_timeline_page_set_following(self, KYMO_FOLLOW_END);
    kymo_timeline_page_keep_up(self);
    kymo_timeline_page_refresh(self);
}

/* A young recording fills the picture from the left, so that its scale holds still. */
static void leave_room(KymoTimelineView *view)
{
    view->whole.to_ns = MAX(view->whole.to_ns, view->whole.from_ns + FIRST_SPAN_NS);
}

static void on_grown(KymoTimelinePage *self)
{
    g_autoptr(KymoEdition) earlier = self->edition;
    self->edition = kymo_edition_ref(self->document->edition);
    g_autofree guint *map = kymo_timeline_map_tracks(earlier->timeline, self->edition->timeline);
    kymo_timeline_view_renew(self->view, self->edition->timeline, map);
    kymo_timeline_view_set_hidden(self->view, self->document->hidden);
    kymo_slices_move_on(&self->slices, self->edition, map);
    if (map != NULL && self->wanted_track != KYMO_NO_TRACK)
        self->wanted_track = map[self->wanted_track];
    leave_room(self->view);
    kymo_timeline_page_keep_up(self);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)))
        kymo_timeline_page_show_growth(self);
}

static void on_before_paint(KymoTimelinePage *self)
{
    self->painting_since_us = g_get_monotonic_time();
}

/* Where drawing is slow, following leaves half of the time to the user's input. */
static void on_after_paint(KymoTimelinePage *self)
{
    if (self->document != NULL && self->painting_since_us != 0)
        kymo_document_rest(self->document,
                           MIN(g_get_monotonic_time() - self->painting_since_us, MOST_REST_US));
}

static void on_realize(KymoTimelinePage *self)
{
    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(self));
    kymo_listen_to(clock, "before-paint", on_before_paint, self);
    kymo_listen_to(clock, "after-paint", on_after_paint, self);
}

void kymo_timeline_page_start_following(KymoTimelinePage *self)
{
    KymoTimelineView *view = self->view;
    gtk_widget_set_visible(self->follow_button, TRUE);
    leave_room(view);
    view->visible = (KymoRange){view->whole.to_ns - FIRST_SPAN_NS, view->whole.to_ns};
    kymo_timeline_page_set_following(self, KYMO_FOLLOW_END);
    kymo_listen_to(self->follow_button, "toggled", on_follow_toggled, self);
    kymo_listen_to(self->document, "grown", on_grown, self);
    g_signal_connect_after(self, "realize", G_CALLBACK(on_realize), NULL);
    g_signal_connect(self, "map", G_CALLBACK(kymo_timeline_page_show_growth), NULL);
}
