#include "viewer/ui/canvas.h"
#include "viewer/ui/export.h"
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-private.h"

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

static void on_reveal_range(KymoTimelinePage *self)
{
    kymo_timeline_page_fit(self, self->document->range);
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

    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_timeline_page_start_history(self);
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
    kymo_listen_to(document, "reveal-block", kymo_timeline_page_fit_chosen, self);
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
