/* The timeline's commands, for its keys, buttons and menus. */
#include "viewer/analysis/relatives.h"
#include "viewer/draw/timeline-track.h"
#include "viewer/ui/timeline-private.h"

#define KEY_STEP_PX 80.0

static void act_zoom(KymoTimelinePage *self, GVariant *factor)
{
    kymo_timeline_page_zoom(self, g_variant_get_double(factor));
}

static void act_pan(KymoTimelinePage *self, GVariant *steps)
{
    int right, down;
    g_variant_get(steps, "(ii)", &right, &down);
    kymo_timeline_page_pan(self, right * KEY_STEP_PX, down * KEY_STEP_PX);
}

static KymoRange range_of(const KymoBlock *block)
{
    return (KymoRange){block->start_ns, block->end_ns};
}

static void act_fit_selection(KymoTimelinePage *self, GVariant *unused)
{
    const KymoDocument *document = self->document;
    if (kymo_document_has_range(document))
        kymo_timeline_page_fit(self, document->range);
    else if (document->block != NULL)
        kymo_timeline_page_fit(self, range_of(document->block));
}

static void act_fit_all(KymoTimelinePage *self, GVariant *unused)
{
    gboolean follows = self->following != KYMO_FOLLOW_NOTHING;
    kymo_timeline_page_fit(self, self->view->whole);
    if (follows)
        kymo_timeline_page_set_following(self, KYMO_FOLLOW_ALL);
}

static void act_end(KymoTimelinePage *self, GVariant *unused)
{
    kymo_timeline_page_go_to_end(self);
}

static void act_back(KymoTimelinePage *self, GVariant *unused)
{
    kymo_timeline_page_travel(self, TRUE);
}

static void act_forward(KymoTimelinePage *self, GVariant *unused)
{
    kymo_timeline_page_travel(self, FALSE);
}

static void act_measure(KymoTimelinePage *self, GVariant *unused)
{
    const KymoBlock *block = self->document->block;
    kymo_document_select_range(self->document, block ? range_of(block) : self->view->visible);
}

static void act_deselect(KymoTimelinePage *self, GVariant *unused)
{
    if (kymo_search_bar_cancel(self->search))
        return;
    kymo_document_select_range(self->document, (KymoRange){0});
    kymo_document_select_block(self->document, NULL);
    kymo_document_highlight(self->document, 0);
    kymo_search_bar_clear(self->search);
    gtk_widget_grab_focus(self->canvas);
}

static void act_highlight(KymoTimelinePage *self, GVariant *unused)
{
    KymoDocument *document = self->document;
    guint32 name_id =
        document->block ? document->info->descriptors[document->block->descriptor].name_id : 0;
    kymo_search_bar_clear(self->search);
    kymo_document_highlight(document, name_id == document->highlight ? 0 : name_id);
}

static void act_bookmark(KymoTimelinePage *self, GVariant *unused)
{
    const KymoDocument *document = self->document;
    const KymoRange visible = self->view->visible;
    gint64 time_ns = self->pointer_x >= KYMO_TIMELINE_GUTTER_PX
                         ? kymo_timeline_view_time(self->view, self->pointer_x)
                         : visible.from_ns + (visible.to_ns - visible.from_ns) / 2;
    if (kymo_document_has_range(document))
        kymo_bookmarks_button_add(self->bookmarks, document->range, "");
    else if (document->block != NULL)
        kymo_bookmarks_button_add(self->bookmarks, range_of(document->block),
                                  document->info->descriptors[document->block->descriptor].name);
    else
        kymo_bookmarks_button_add(self->bookmarks, (KymoRange){time_ns, time_ns}, "");
}

static void act_list_bookmarks(KymoTimelinePage *self, GVariant *unused)
{
    kymo_bookmarks_button_open(self->bookmarks);
}

static void act_focus(KymoTimelinePage *self, GVariant *unused)
{
    gtk_widget_grab_focus(self->canvas);
}

static void act_search(KymoTimelinePage *self, GVariant *unused)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void find(KymoTimelinePage *self, KymoSearchGoal goal)
{
    const KymoBlock *block = self->document->block;
    const KymoRange visible = self->view->visible;
    KymoMatch from = {.start_ns = goal == KYMO_SEARCH_NEXT ? visible.from_ns : visible.to_ns};
    if (block != NULL && block->end_ns >= visible.from_ns && block->start_ns <= visible.to_ns)
        from = (KymoMatch){block->start_ns, block->thread, block->ordinal};
    kymo_search_bar_find(self->search, goal, from);
}

static void act_find_next(KymoTimelinePage *self, GVariant *unused)
{
    find(self, KYMO_SEARCH_NEXT);
}

static void act_find_previous(KymoTimelinePage *self, GVariant *unused)
{
    find(self, KYMO_SEARCH_PREVIOUS);
}

static void act_find_slowest(KymoTimelinePage *self, GVariant *unused)
{
    find(self, KYMO_SEARCH_SLOWEST);
}

typedef struct {
    KymoBlock block;
    KymoRelative relative;
    gboolean found;
} StepJob;

static gboolean run_step_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                             GError **error)
{
    StepJob *job = data;
    job->found = kymo_block_step(trace, &job->block, job->relative, error);
    return *error == NULL;
}

static void finish_step_job(gpointer data, gpointer self)
{
    const StepJob *job = data;
    if (job->found)
        kymo_timeline_page_go_to_block(self, &job->block);
}

/* The top-level block nearest to the middle, on the marked thread or the next below it. */
static void choose_first_block(KymoTimelinePage *self)
{
    const KymoTimelineView *view = self->view;
    guint track = kymo_timeline_view_step_track(view, view->current, 0);
    for (guint i = 0; i < view->n_rows; i++) {
        const KymoThread *thread = view->timeline->tracks[track].thread;
        if (thread != NULL && thread->n_blocks > 0) {
            kymo_timeline_page_choose_at(self, thread->id, 0,
                                         view->visible.from_ns / 2 + view->visible.to_ns / 2,
                                         view->whole.to_ns - view->whole.from_ns, KYMO_THEN_SHOW);
            return;
        }
        track = kymo_timeline_view_step_track(view, track, 1);
    }
}

static void step_block(KymoTimelinePage *self, KymoRelative relative)
{
    static const KymoJobOps ops = {run_step_job, finish_step_job, g_free};
    if (self->document->block == NULL) {
        choose_first_block(self);
        return;
    }
    StepJob job = {*self->document->block, relative, FALSE};
    kymo_worker_submit(self->document->workers[KYMO_WORKER_CHOICE], &ops,
                       g_memdup2(&job, sizeof job), self);
}

static void act_step_along(KymoTimelinePage *self, GVariant *steps)
{
    step_block(self, g_variant_get_int32(steps) < 0 ? KYMO_RELATIVE_PREVIOUS : KYMO_RELATIVE_NEXT);
}

static void act_step_down(KymoTimelinePage *self, GVariant *steps)
{
    step_block(self,
               g_variant_get_int32(steps) < 0 ? KYMO_RELATIVE_PARENT : KYMO_RELATIVE_FIRST_CHILD);
}

/* The marked track, or else the first in sight; KYMO_NO_TRACK if none is shown. */
static guint current_track(KymoTimelinePage *self)
{
    return kymo_timeline_view_step_track(self->view, self->view->current, 0);
}

static void act_step_track(KymoTimelinePage *self, GVariant *steps)
{
    KymoHit hit = {.kind = KYMO_HIT_TRACK_NAME,
                   .track = kymo_timeline_view_step_track(self->view, self->view->current,
                                                          g_variant_get_int32(steps))};
    if (hit.track == KYMO_NO_TRACK)
        return;
    kymo_document_select_block(self->document, NULL);
    kymo_timeline_page_go_to_track(self, hit.track, 0);
    g_autoptr(KymoDescription) description = kymo_describe_hit(self->document->timeline, &hit);
    kymo_details_pane_show(self->details, description);
}

void kymo_timeline_page_toggle_track(KymoTimelinePage *self, guint track)
{
    if (track == KYMO_NO_TRACK)
        return;
    self->view->states[track].collapsed ^= TRUE;
    kymo_timeline_page_go_to_track(self, track, 0);
}

static void act_collapse(KymoTimelinePage *self, GVariant *unused)
{
    kymo_timeline_page_toggle_track(self, current_track(self));
}

static void act_collapse_all(KymoTimelinePage *self, GVariant *collapses)
{
    const KymoTimeline *timeline = self->view->timeline;
    for (guint i = 0; i < timeline->n_tracks; i++)
        self->view->states[i].collapsed =
            g_variant_get_boolean(collapses) && timeline->tracks[i].kind != KYMO_TRACK_PROCESS;
    kymo_timeline_page_rearrange(self);
}

static void act_pin(KymoTimelinePage *self, GVariant *unused)
{
    guint track = current_track(self);
    if (track == KYMO_NO_TRACK || self->view->timeline->tracks[track].kind == KYMO_TRACK_PROCESS)
        return;
    self->view->states[track].pinned ^= TRUE;
    kymo_timeline_page_go_to_track(self, track, 0);
}

static void act_hide(KymoTimelinePage *self, GVariant *unused)
{
    guint track = current_track(self);
    if (track == KYMO_NO_TRACK)
        return;
    guint next = kymo_timeline_view_step_track(self->view, track, 1);
    self->view->states[track].hidden = TRUE;
    self->view->current = next != track ? next : KYMO_NO_TRACK;
    kymo_timeline_page_rearrange(self);
}

static void act_show_hidden(KymoTimelinePage *self, GVariant *unused)
{
    for (guint i = 0; i < self->view->timeline->n_tracks; i++)
        self->view->states[i].hidden = FALSE;
    gtk_widget_grab_focus(self->canvas);
    kymo_timeline_page_rearrange(self);
}

static void act_move(KymoTimelinePage *self, GVariant *steps)
{
    const KymoTrack *tracks = self->view->timeline->tracks;
    guint track = current_track(self), target = track;
    if (track == KYMO_NO_TRACK)
        return;
    /* A heading passes its own tracks, to reach another process. */
    for (guint i = 0; i < self->view->n_rows; i++) {
        target = kymo_timeline_view_step_track(self->view, target, g_variant_get_int32(steps));
        if (tracks[track].kind != KYMO_TRACK_PROCESS ||
            tracks[target].process != tracks[track].process)
            break;
    }
    kymo_timeline_view_move_track(self->view, track, target);
    kymo_timeline_page_go_to_track(self, track, 0);
}

static void act_filter(KymoTimelinePage *self, GVariant *unused)
{
    gtk_widget_grab_focus(self->filter);
}

void kymo_timeline_page_offer_track_menu(KymoTimelinePage *self, double x, double y)
{
    if (self->track_popover == NULL) {
        self->track_popover = gtk_popover_menu_new_from_model(self->track_menu);
        g_object_set(self->track_popover, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
        gtk_widget_set_parent(self->track_popover, GTK_WIDGET(self));
    }
    gtk_widget_translate_coordinates(self->canvas, GTK_WIDGET(self), x, y, &x, &y);
    gtk_popover_set_pointing_to(GTK_POPOVER(self->track_popover),
                                &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(self->track_popover));
}

static void act_track_menu(KymoTimelinePage *self, GVariant *unused)
{
    guint track = current_track(self);
    if (track == KYMO_NO_TRACK)
        return;
    kymo_timeline_page_go_to_track(self, track, 0);
    int top = kymo_timeline_view_place(self->view, NULL, track).top;
    kymo_timeline_page_offer_track_menu(self, KYMO_TIMELINE_GUTTER_PX / 2.0,
                                        top + KYMO_TIMELINE_LANE_PX);
}

static const struct {
    const char *name, *type;
    void (*act)(KymoTimelinePage *self, GVariant *parameter);
} actions[] = {
    {"timeline.zoom", "d", act_zoom},
    {"timeline.pan", "(ii)", act_pan},
    {"timeline.fit-selection", NULL, act_fit_selection},
    {"timeline.fit-all", NULL, act_fit_all},
    {"timeline.end", NULL, act_end},
    {"timeline.back", NULL, act_back},
    {"timeline.forward", NULL, act_forward},
    {"timeline.measure", NULL, act_measure},
    {"timeline.deselect", NULL, act_deselect},
    {"timeline.highlight", NULL, act_highlight},
    {"timeline.bookmark", NULL, act_bookmark},
    {"timeline.list-bookmarks", NULL, act_list_bookmarks},
    {"timeline.focus", NULL, act_focus},
    {"timeline.search", NULL, act_search},
    {"timeline.find-next", NULL, act_find_next},
    {"timeline.find-previous", NULL, act_find_previous},
    {"timeline.find-slowest", NULL, act_find_slowest},
    {"timeline.step-along", "i", act_step_along},
    {"timeline.step-down", "i", act_step_down},
    {"timeline.step-track", "i", act_step_track},
    {"timeline.collapse", NULL, act_collapse},
    {"timeline.collapse-all", "b", act_collapse_all},
    {"timeline.pin", NULL, act_pin},
    {"timeline.hide", NULL, act_hide},
    {"timeline.show-hidden", NULL, act_show_hidden},
    {"timeline.move", "i", act_move},
    {"timeline.filter", NULL, act_filter},
    {"timeline.track-menu", NULL, act_track_menu},
};

static void activate(GtkWidget *widget, const char *name, GVariant *parameter)
{
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(name, actions[i].name))
            actions[i].act(KYMO_TIMELINE_PAGE(widget), parameter);
}

void kymo_timeline_page_install_actions(GtkWidgetClass *widget_class)
{
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++)
        gtk_widget_class_install_action(widget_class, actions[i].name, actions[i].type, activate);
}
