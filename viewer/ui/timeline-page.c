#include "viewer/ui/canvas.h"
#include "viewer/ui/export.h"
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-private.h"

#define MAX_HISTORY 200
#define PAUSE_US 700000 /* after this, a step starts a new entry of the history */
#define LEAST_VISIBLE_PX 6
#define OVERVIEW_STEPS 64 /* it is read again when the recording has grown by one such part */

G_DEFINE_FINAL_TYPE(KymoTimelinePage, kymo_timeline_page, ADW_TYPE_BIN)

static void describe_canvas(KymoTimelinePage *self)
{
    const KymoTimelineView *view = self->view;
    g_autofree char *visible = kymo_timeline_describe_visible(view);
    g_autoptr(GString) text = g_string_new(visible);
    if (view->current != KYMO_NO_TRACK) {
        const KymoTrackState *state = &view->states[view->current];
        g_string_append_printf(text, "; track %s%s%s", view->timeline->tracks[view->current].name,
                               state->pinned ? ", pinned" : "",
                               state->collapsed ? ", collapsed" : "");
    }
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text->str, -1);
}

void kymo_timeline_page_refresh(KymoTimelinePage *self)
{
    if (self->view->width == 0)
        return;
    gtk_adjustment_set_value(self->scroll, self->view->scroll_y);
    self->view->scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    kymo_slices_request(&self->slices);
    describe_canvas(self);
    gtk_widget_queue_draw(self->canvas);
    kymo_overview_strip_update(self->overview);
}

static void on_scrolled(KymoTimelinePage *self)
{
    if (self->view->scroll_y == (int)gtk_adjustment_get_value(self->scroll))
        return;
    self->view->scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    kymo_timeline_page_refresh(self);
}

static void fit_scrollbar(KymoTimelinePage *self)
{
    KymoTimelineView *view = self->view;
    int scroll_y = view->scroll_y;
    kymo_scrollbar_fit(self->scrollbar, kymo_timeline_view_measure(view), view->height);
    view->scroll_y = scroll_y;
}

static void on_resize(KymoTimelinePage *self)
{
    KymoTimelineView *view = self->view;
    view->width = gtk_widget_get_width(self->canvas);
    view->height = gtk_widget_get_height(self->canvas);
    if (view->width == 0)
        return;
    if (self->wanted_track != KYMO_NO_TRACK)
        kymo_timeline_view_scroll_to(view, self->wanted_track, self->wanted_depth);
    self->wanted_track = KYMO_NO_TRACK;
    fit_scrollbar(self);
    kymo_timeline_page_refresh(self);
}

void kymo_timeline_page_show_growth(KymoTimelinePage *self)
{
    const KymoRange whole = self->view->whole;
    if (self->view->width == 0)
        return;
    fit_scrollbar(self);
    self->view->scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    kymo_slices_request(&self->slices);
    if (g_get_monotonic_time() < self->overview_due_us)
        return;
    gint64 step_us = (whole.to_ns - whole.from_ns) / OVERVIEW_STEPS / 1000;
    self->overview_due_us =
        g_get_monotonic_time() + CLAMP(step_us, G_USEC_PER_SEC / 5, 2 * G_USEC_PER_SEC);
    kymo_overview_strip_read(self->overview);
    describe_canvas(self);
}

void kymo_timeline_page_rearrange(KymoTimelinePage *self)
{
    guint n_hidden = 0;
    for (guint i = 0; i < self->view->timeline->n_tracks; i++)
        n_hidden += self->view->states[i].hidden;
    g_autofree char *label = g_strdup_printf("Show %u Hidden", n_hidden);
    gtk_button_set_label(GTK_BUTTON(self->show_hidden), label);
    gtk_widget_set_visible(self->show_hidden, n_hidden > 0);
    kymo_timeline_view_lay_out(self->view);
    on_resize(self);
}

static void on_highlight_changed(KymoTimelinePage *self)
{
    const KymoTraceInfo *info = self->document->info;
    self->highlighted = g_renew(guint8, self->highlighted, info->n_descriptors + 1);
    for (guint32 id = 0; id <= info->n_descriptors; id++)
        self->highlighted[id] = info->descriptors[id].name_id == self->document->highlight;
    gtk_widget_queue_draw(self->canvas);
}

static void on_hidden_changed(KymoTimelinePage *self)
{
    on_highlight_changed(self);
    kymo_timeline_view_set_hidden(self->view, self->document->hidden);
    gtk_widget_queue_allocate(self->canvas);
}

static void on_filter_changed(KymoTimelinePage *self)
{
    kymo_timeline_view_set_filter(self->view, gtk_editable_get_text(GTK_EDITABLE(self->filter)));
    self->view->scroll_y = 0;
    on_resize(self);
}

static void leave_entry(KymoTimelinePage *self)
{
    gtk_widget_grab_focus(self->canvas);
}

static void clear_filter(KymoTimelinePage *self)
{
    gtk_editable_set_text(GTK_EDITABLE(self->filter), "");
    leave_entry(self);
}

static void on_draw(KymoTimelinePage *self, cairo_t *cr)
{
    KymoTimelineView *view = self->view;
    view->chosen = self->document->block;
    view->links = self->document->links;
    view->emphasis = kymo_search_bar_get_emphasis(self->search);
    if (view->emphasis.descriptors == NULL && self->document->highlight != 0)
        view->emphasis.descriptors = self->highlighted;
    kymo_timeline_view_set_theme(view, kymo_current_theme());
    kymo_timeline_view_draw(view, self->slices.newest, cr);
}

static void redraw(KymoTimelinePage *self)
{
    self->view->selection = self->document->range;
    self->view->bookmarks = kymo_bookmarks_button_get(self->bookmarks);
    gtk_widget_queue_draw(self->canvas);
    kymo_overview_strip_update(self->overview);
}

static void enable_history(KymoTimelinePage *self)
{
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "timeline.back", self->back->len > 0);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "timeline.forward", self->forward->len > 0);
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
    const int gutter = KYMO_TIMELINE_GUTTER_PX;
    double x = self->pointer_x < gutter ? (gutter + self->view->width) / 2.0 : self->pointer_x;
    gboolean follows = self->following != KYMO_FOLLOW_NOTHING;
    if (follows)
        self->following = KYMO_FOLLOW_END;
    else
        kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_view_zoom(self->view, x, factor);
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

void kymo_timeline_page_fit(KymoTimelinePage *self, KymoRange range)
{
    kymo_timeline_page_remember(self, TRUE);
    kymo_timeline_view_fit(self->view, range);
    kymo_timeline_page_refresh(self);
}

static void on_overview_moved(KymoTimelinePage *self, gint64 middle_ns)
{
    kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_view_center(self->view, middle_ns);
    kymo_timeline_page_refresh(self);
}

static void on_overview_spanned(KymoTimelinePage *self, const KymoRange *range)
{
    kymo_timeline_page_remember(self, FALSE);
    kymo_timeline_view_fit(self->view, *range);
    kymo_timeline_page_refresh(self);
}

static void on_bookmark_chosen(KymoTimelinePage *self, const KymoBookmark *bookmark)
{
    if (bookmark->to_ns > bookmark->from_ns) {
        kymo_document_reveal_range(self->document, (KymoRange){bookmark->from_ns, bookmark->to_ns});
        return;
    }
    kymo_timeline_page_remember(self, TRUE);
    kymo_timeline_view_center(self->view, bookmark->from_ns);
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
    if (length_ns < least_ns || length_ns > span_ns) {
        kymo_timeline_page_fit(self,
                               (KymoRange){block->start_ns - length_ns, block->end_ns + length_ns});
    } else if (block->start_ns < visible.from_ns || block->end_ns > visible.to_ns) {
        kymo_timeline_page_remember(self, TRUE);
        kymo_timeline_view_center(self->view, block->start_ns + length_ns / 2);
    }
    uncover(self, block);
}

static void on_reveal_range(KymoTimelinePage *self)
{
    kymo_timeline_page_fit(self, self->document->range);
}

static void on_reveal_block(KymoTimelinePage *self)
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

static gboolean kymo_timeline_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_TIMELINE_PAGE(widget)->canvas);
}

static void kymo_timeline_page_dispose(GObject *object)
{
    KymoTimelinePage *self = KYMO_TIMELINE_PAGE(object);
    g_clear_pointer(&self->track_popover, gtk_widget_unparent);
    G_OBJECT_CLASS(kymo_timeline_page_parent_class)->dispose(object);
    if (self->document != NULL) {
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_TIMELINE]);
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_CHOICE]);
    }
    g_clear_pointer(&self->slices.newest, kymo_slice_free);
    g_clear_pointer(&self->view, kymo_timeline_view_free);
    g_clear_pointer(&self->edition, kymo_edition_unref);
    g_clear_pointer(&self->highlighted, g_free);
    g_clear_pointer(&self->back, g_array_unref);
    g_clear_pointer(&self->forward, g_array_unref);
    g_clear_object(&self->document);
}

static void kymo_timeline_page_class_init(KymoTimelinePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_timeline_page_dispose;
    widget_class->grab_focus = kymo_timeline_page_grab_focus;
    g_type_ensure(KYMO_TYPE_BOOKMARKS_BUTTON);
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_DETAILS_PANE);
    g_type_ensure(KYMO_TYPE_OVERVIEW_STRIP);
    g_type_ensure(KYMO_TYPE_SEARCH_BAR);
    KYMO_TEMPLATE("timeline-page");
    KYMO_CHILD(KymoTimelinePage, canvas);
    KYMO_CHILD(KymoTimelinePage, filter);
    KYMO_CHILD(KymoTimelinePage, show_hidden);
    KYMO_CHILD(KymoTimelinePage, follow_button);
    KYMO_CHILD(KymoTimelinePage, track_menu);
    KYMO_CHILD(KymoTimelinePage, scrollbar);
    KYMO_CHILD(KymoTimelinePage, scroll);
    KYMO_CHILD(KymoTimelinePage, details);
    KYMO_CHILD(KymoTimelinePage, search);
    KYMO_CHILD(KymoTimelinePage, overview);
    KYMO_CHILD(KymoTimelinePage, bookmarks);
    KYMO_CALLBACK(on_scrolled);
    KYMO_CALLBACK(on_resize);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(redraw);
    KYMO_CALLBACK(on_filter_changed);
    KYMO_CALLBACK(leave_entry);
    KYMO_CALLBACK(clear_filter);
    KYMO_CALLBACK(on_overview_moved);
    KYMO_CALLBACK(on_overview_spanned);
    KYMO_CALLBACK(on_bookmark_chosen);
    KYMO_CALLBACK(kymo_timeline_page_go_to_block);
    kymo_timeline_page_install_actions(widget_class);
}

static void kymo_timeline_page_init(KymoTimelinePage *self)
{
    self->pointer_x = -1;
    self->wanted_track = KYMO_NO_TRACK;
    self->back = g_array_new(FALSE, FALSE, sizeof(KymoOutlook));
    self->forward = g_array_new(FALSE, FALSE, sizeof(KymoOutlook));
    gtk_widget_init_template(GTK_WIDGET(self));
    enable_history(self);
    kymo_timeline_page_listen_to_keys(self);
    kymo_timeline_page_listen_to_pointer(self);
    kymo_export_offer_view(self->canvas, kymo_export_draw_canvas);
}

GtkWidget *kymo_timeline_page_new(KymoDocument *document)
{
    KymoTimelinePage *self = g_object_new(KYMO_TYPE_TIMELINE_PAGE, NULL);
    self->document = g_object_ref(document);
    self->view = kymo_timeline_view_new(document->timeline);
    self->edition = kymo_edition_ref(document->edition);
    self->slices = (KymoSlices){document->workers[KYMO_WORKER_TIMELINE], self->view, self->edition,
                                .canvas = self->canvas};
    if (kymo_document_is_followed(document))
        kymo_timeline_page_start_following(self);
    kymo_details_pane_set_document(self->details, document);
    kymo_search_bar_set_document(self->search, document);
    kymo_overview_strip_set_view(self->overview, document, self->view);
    kymo_bookmarks_button_set_document(self->bookmarks, document);
    on_hidden_changed(self);
    redraw(self);
    kymo_listen_to(document, "hidden-changed", on_hidden_changed, self);
    kymo_listen_to(document, "highlight-changed", on_highlight_changed, self);
    kymo_listen_to(document, "block-changed", redraw, self);
    kymo_listen_to(document, "links-changed", redraw, self);
    kymo_listen_to(document, "range-changed", redraw, self);
    kymo_listen_to(document, "reveal-range", on_reveal_range, self);
    kymo_listen_to(document, "reveal-block", on_reveal_block, self);
    return GTK_WIDGET(self);
}

void kymo_timeline_page_copy_place(KymoTimelinePage *self, KymoTimelinePage *old)
{
    const KymoRange visible = old->view->visible, whole = old->view->whole;
    gtk_editable_set_text(GTK_EDITABLE(self->filter),
                          gtk_editable_get_text(GTK_EDITABLE(old->filter)));
    kymo_search_bar_copy(self->search, old->search);
    kymo_timeline_view_copy_tracks(self->view, old->view);
    /* Whoever saw all of a recording wants to see all of the next. */
    if (visible.from_ns == whole.from_ns && visible.to_ns == whole.to_ns)
        self->view->visible = self->view->whole;
    else if (old->following != KYMO_FOLLOW_NOTHING)
        kymo_timeline_view_show(
            self->view, (KymoRange){self->view->whole.to_ns - (visible.to_ns - visible.from_ns),
                                    self->view->whole.to_ns});
    else

        kymo_timeline_view_show(self->view, visible);
    self->view->scroll_y = old->view->scroll_y;
    kymo_timeline_page_rearrange(self);
}
