/* Moving about the timeline: zooming, panning, going to a block or track, and going back. */
#include "viewer/ui/messages.h"
#include "viewer/ui/timeline-private.h"

#define MAX_HISTORY 200
#define PAUSE_US 700000 /* after this, a step starts a new entry of the history */
#define LEAST_VISIBLE_PX 6

static void enable_history(KymoTimelinePage *self)
{
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "timeline.back", self->back->len > 0);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "timeline.forward", self->forward->len > 0);
}

void kymo_timeline_page_start_history(KymoTimelinePage *self)
{
    self->back = g_array_new(FALSE, FALSE, sizeof(KymoOutlook));
    self->forward = g_array_new(FALSE, FALSE, sizeof(KymoOutlook));
    enable_history(self);
}

static void push_outlook(KymoTimelinePage *self, GArray *history)
{
    KymoOutlook outlook = {self->view->visible, self->view->scroll_y};
    if (history->len == MAX_HISTORY)
        g_array_remove_index(history, 0);
    g_array_append_val(history, outlook);
}

void kymo_timeline_page_remember(KymoTimelinePage *self, gboolean is_jump)
{
    gint64 now_us = g_get_monotonic_time();
    kymo_timeline_page_set_following(self, KYMO_FOLLOW_NOTHING);
    if (is_jump || now_us - self->moved_us > PAUSE_US)
        push_outlook(self, self->back);
    self->moved_us = is_jump ? 0 : now_us;
    g_array_set_size(self->forward, 0);
    enable_history(self);
}

void kymo_timeline_page_travel(KymoTimelinePage *self, gboolean goes_back)
{
    GArray *history = goes_back ? self->back : self->forward;
    const KymoRange visible = self->view->visible;
    while (history->len > 0) {
        KymoOutlook outlook = g_array_index(history, KymoOutlook, history->len - 1);
        g_array_set_size(history, history->len - 1);
        /* A step that met the end of the trace went nowhere. */
        if (outlook.visible.from_ns == visible.from_ns && outlook.visible.to_ns == visible.to_ns)
            continue;
        kymo_timeline_page_set_following(self, KYMO_FOLLOW_NOTHING);
        push_outlook(self, goes_back ? self->forward : self->back);
        self->view->visible = outlook.visible;
        self->view->scroll_y = outlook.scroll_y;
        break;
    }
    self->moved_us = 0;
    enable_history(self);
    kymo_timeline_page_refresh(self);
}

void kymo_timeline_page_zoom(KymoTimelinePage *self, double factor)
{
    gboolean follows = self->following != KYMO_FOLLOW_NOTHING;
    if (follows)
        self->following = KYMO_FOLLOW_END;
    else
        kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_zoom_at_pointer(self->view, self->pointer_x, factor);
    if (follows)
        kymo_timeline_page_keep_up(self);
    kymo_timeline_page_refresh(self);
}

void kymo_timeline_page_pan(KymoTimelinePage *self, double dx, double dy)
{
    if (dx != 0)
        kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_view_pan(self->view, dx);
    self->view->scroll_y = (int)(self->view->scroll_y + dy + 0.5);
    kymo_timeline_page_refresh(self);
}

/* A flight recording starts where it has every thread, but some have older records. */
static void reach_back(KymoTimelinePage *self, KymoRange range)
{
    if (range.from_ns < 0 || range.to_ns >= self->view->whole.from_ns)
        return;
    self->view->whole.from_ns = range.from_ns;
    kymo_overview_strip_read(self->overview);
    kymo_tell(self, "This far back, the records of other threads may have been dropped");
}

void kymo_timeline_page_fit(KymoTimelinePage *self, KymoRange range)
{
    reach_back(self, range);
    kymo_timeline_page_remember(self, TRUE);
    kymo_timeline_view_fit(self->view, range);
    kymo_timeline_page_refresh(self);
}

void kymo_timeline_page_go_to_track(KymoTimelinePage *self, guint track, guint32 depth)
{
    self->view->current = self->wanted_track = track;
    self->wanted_depth = depth;
    kymo_timeline_page_rearrange(self);
}

static void uncover(KymoTimelinePage *self, const KymoBlock *block)
{
    const KymoTimeline *timeline = self->view->timeline;
    for (guint i = 0; i < timeline->n_tracks; i++) {
        gint64 depth = kymo_track_find_depth(&timeline->tracks[i], block);
        if (depth < 0)
            continue;
        kymo_timeline_view_uncover(self->view, i, depth);
        if (self->view->states[i].height == 0)
            gtk_editable_set_text(GTK_EDITABLE(self->filter), "");
        kymo_timeline_page_go_to_track(self, i, depth);
    }
}

void kymo_timeline_page_go_to_block(KymoTimelinePage *self, const KymoBlock *block)
{
    const KymoRange visible = self->view->visible;
    gint64 length_ns = block->end_ns - block->start_ns, span_ns = visible.to_ns - visible.from_ns;
    gint64 least_ns = span_ns / MAX(self->view->width / LEAST_VISIBLE_PX, 1);
    kymo_timeline_page_set_following(self, KYMO_FOLLOW_NOTHING);
    kymo_document_select_block(self->document, block);
    reach_back(self, (KymoRange){block->start_ns, block->end_ns});
    if (length_ns < least_ns || length_ns > span_ns) {
        kymo_timeline_page_fit(self,
                               (KymoRange){block->start_ns - length_ns, block->end_ns + length_ns});
    } else if (block->start_ns < visible.from_ns || block->end_ns > visible.to_ns) {
        kymo_timeline_page_remember(self, TRUE);
        kymo_timeline_view_center(self->view, block->start_ns + length_ns / 2);
    }
    uncover(self, block);
}

void kymo_timeline_page_fit_chosen(KymoTimelinePage *self)
{
    const KymoBlock *block = self->document->block;
    kymo_timeline_page_fit(self, (KymoRange){block->start_ns, block->end_ns});
    uncover(self, block);
}

typedef struct {
    guint32 thread, depth;
    gint64 time_ns, slack_ns;
    KymoThen then;
    KymoBlock block; /* its thread is 0 if there is none */
} ChoiceJob;

static gboolean run_choice_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                               GError **error)
{
    ChoiceJob *job = data;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_at(trace, job->thread, job->depth, job->time_ns, job->slack_ns);
    const KymoBlock *block = kymo_block_cursor_next(cursor, error);
    if (block != NULL)
        job->block = *block;
    return *error == NULL;
}

static void finish_choice_job(gpointer data, gpointer listener)
{
    const ChoiceJob *job = data;
    KymoTimelinePage *self = listener;
    if (job->block.thread == 0 || self->document->hidden[job->block.descriptor])
        return;
    if (job->then == KYMO_THEN_SHOW)
        kymo_timeline_page_go_to_block(self, &job->block);
    else
        kymo_document_select_block(self->document, &job->block);
    if (job->then == KYMO_THEN_FIT)
        kymo_document_reveal_range(self->document,
                                   (KymoRange){job->block.start_ns, job->block.end_ns});
}

void kymo_timeline_page_choose_at(KymoTimelinePage *self, guint32 thread, guint32 depth,
                                  gint64 time_ns, gint64 slack_ns, KymoThen then)
{
    static const KymoJobOps ops = {run_choice_job, finish_choice_job, g_free};
    ChoiceJob job = {thread, depth, time_ns, slack_ns, then, {0}};
    kymo_worker_submit(self->document->workers[KYMO_WORKER_CHOICE], &ops,
                       g_memdup2(&job, sizeof job), self);
}
