/* The traces that the window shows, and their pages. */
#include "schema/stand-in.h"
#include "viewer/analysis/frames.h"
#include "viewer/ui/compare-page.h"
#include "viewer/ui/descriptors-page.h"
#include "viewer/ui/environment-page.h"
#include "viewer/ui/flame-page.h"
#include "viewer/ui/frames-page.h"
#include "viewer/ui/recent-list.h"
#include "viewer/ui/sql-page.h"
#include "viewer/ui/statistics-page.h"
#include "viewer/ui/template.h"
#include "viewer/ui/timeline-page.h"
#include "viewer/ui/window-private.h"

static const struct {
    const char *name;
    GtkWidget *(*create)(KymoDocument *document);
} page_kinds[] = {
    {"timeline", kymo_timeline_page_new},
    {"frames", kymo_frames_page_new},
    {"flame", kymo_flame_page_new},
    {"statistics", kymo_statistics_page_new},
    {"sql", kymo_sql_page_new},
    {"descriptors", kymo_descriptors_page_new},
    {"environment", kymo_environment_page_new},
};

G_STATIC_ASSERT(G_N_ELEMENTS(page_kinds) == KYMO_N_PAGE_KINDS);

static void enable_trace_actions(KymoWindow *self, gboolean is_enabled)
{
    static const char *const names[] = {"reload", "compare", "save-flags"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_simple_action_set_enabled(kymo_window_find_action(self, names[i]), is_enabled);
}

/* AdwViewStack leaves the pages that it does not show in a screen reader's view. */
static void hide_other_pages(KymoWindow *self)
{
    for (GtkWidget *bin = gtk_widget_get_first_child(GTK_WIDGET(self->pages)); bin != NULL;
         bin = gtk_widget_get_next_sibling(bin))
        gtk_accessible_update_state(GTK_ACCESSIBLE(bin), GTK_ACCESSIBLE_STATE_HIDDEN,
                                    bin != adw_view_stack_get_visible_child(self->pages), -1);
}

void kymo_window_show_page(KymoWindow *self)
{
    const char *name = self->n_runs > 0 ? adw_view_stack_get_visible_child_name(self->pages) : NULL;
    if (name == NULL)
        return;
    Run *run = &self->runs[self->shown_run];
    gboolean compares = g_str_equal(name, "compare");
    hide_other_pages(self);
    kymo_live_bar_make_room(self->live_bar, g_str_equal(name, "timeline"));
    if (kymo_document_is_followed(run->document))
        g_signal_emit_by_name(run->document, "renewed");
    gtk_widget_set_sensitive(self->run_switch, !compares);
    /* The comparison lists both runs' warnings itself. */
    kymo_window_show_warnings(self, compares ? NULL : run->document);
    if (compares && adw_bin_get_child(self->compare_bin) != NULL)
        gtk_widget_grab_focus(adw_bin_get_child(self->compare_bin));
    for (gsize i = 0; i < G_N_ELEMENTS(page_kinds); i++) {
        if (!g_str_equal(name, page_kinds[i].name))
            continue;
        if (run->pages[i] == NULL)
            run->pages[i] = g_object_ref_sink(page_kinds[i].create(run->document));
        adw_bin_set_child(ADW_BIN(adw_view_stack_get_visible_child(self->pages)), run->pages[i]);
        gtk_widget_grab_focus(run->pages[i]);
    }
}

static void show_run(KymoWindow *self, guint index)
{
    self->shown_run = index;
    const KymoTraceInfo *info = self->runs[index].document->info;
    gboolean has_times = info->weight_scale == 0;
    if (!has_times &&
        g_strcmp0(adw_view_stack_get_visible_child_name(self->pages), "timeline") == 0)
        adw_view_stack_set_visible_child_name(self->pages, "flame");
    adw_view_stack_page_set_visible(self->timeline_tab, has_times);
    adw_view_stack_page_set_visible(self->statistics_tab, has_times);
    adw_view_stack_page_set_visible(self->frames_tab,
                                    has_times && kymo_trace_may_have_frames(info));
    g_simple_action_set_state(kymo_window_find_action(self, "run"),
                              g_variant_new_int32((int)index));
    const KymoLive *live = self->runs[index].document->live;
    const char *name = !live            ? NULL
                       : info->finished ? live->program->finished
                                        : live->program->output;
    kymo_window_show_title(self, name ? name : info->path);
    kymo_window_show_page(self);
}

static void drop_page(gpointer page)
{
    if (gtk_widget_get_parent(page) != NULL)
        adw_bin_set_child(ADW_BIN(gtk_widget_get_parent(page)), NULL);
    g_object_unref(page);
}

/* One at a time, as a table's widgets take tens of milliseconds to destroy. */
static gboolean drop_closed_page(gpointer data)
{
    KymoWindow *self = data;
    drop_page(g_queue_pop_head(&self->closed_pages));
    if (g_queue_is_empty(&self->closed_pages))
        self->dropping = 0;
    return self->dropping != 0;
}

static void close_runs(KymoWindow *self)
{
    for (; self->n_runs > 0; self->n_runs--) {
        Run *run = &self->runs[self->n_runs - 1];
        for (gsize i = 0; i < G_N_ELEMENTS(page_kinds); i++) {
            if (run->pages[i] == NULL)
                continue;
            g_queue_push_tail(&self->closed_pages, g_steal_pointer(&run->pages[i]));
            if (self->dropping == 0)
                self->dropping = g_idle_add(drop_closed_page, self);
        }
        g_signal_handlers_disconnect_by_data(run->document, self);
        kymo_document_stop_following(run->document);
        g_clear_object(&run->document);
    }
}

static void show_timeline(KymoWindow *self)
{
    if (adw_view_stack_page_get_visible(self->timeline_tab))
        adw_view_stack_set_visible_child_name(self->pages, "timeline");
}

/* Gives a reloaded document the old one's state, and its timeline if it had one. The timeline is
 * the first of the page kinds. (transfer full) */
static GtkWidget *carry_over(const Run *old, KymoDocument *document)
{
    kymo_document_copy_state(document, old->document);
    if (old->pages[0] == NULL)
        return NULL;
    GtkWidget *page = g_object_ref_sink(kymo_timeline_page_new(document));
    kymo_timeline_page_copy_place(KYMO_TIMELINE_PAGE(page), KYMO_TIMELINE_PAGE(old->pages[0]));
    return page;
}

static GtkWidget *new_compare_page(KymoWindow *self)
{
    GtkWidget *page = kymo_compare_page_new(self->runs[0].document, self->runs[1].document);
    GtkWidget *old = adw_bin_get_child(self->compare_bin);
    if (self->is_reloading && old != NULL)
        kymo_compare_page_copy_place(KYMO_COMPARE_PAGE(page), KYMO_COMPARE_PAGE(old));
    else
        kymo_compare_page_select(KYMO_COMPARE_PAGE(page), self->history_subject);
    return page;
}

/* An imported file that is no longer shown gives its room on the disk back. documents, or NULL,
 * are those that will be shown. */
static void drop_stand_ins(const KymoWindow *self, const GPtrArray *documents)
{
    for (guint i = 0; i < self->n_runs; i++) {
        const char *path = self->runs[i].document->info->path;
        gboolean stays = FALSE;
        for (guint next = 0; documents != NULL && next < documents->len; next++)
            stays |= g_str_equal(path, KYMO_DOCUMENT(documents->pdata[next])->info->path);
        if (!stays)
            kymo_stand_in_set(path, -1);
    }
}

void kymo_window_show_documents(KymoWindow *self, const GPtrArray *documents)
{
    gboolean compares = documents->len == MAX_RUNS;
    g_autofree char *page =
        g_strdup(self->is_reloading ? adw_view_stack_get_visible_child_name(self->pages)
                 : compares         ? "compare"
                                    : "timeline");
    guint shown_run = self->is_reloading ? self->shown_run : documents->len - 1;
    GtkWidget *timelines[MAX_RUNS] = {NULL};
    kymo_window_follow(self, documents);
    for (guint i = 0; i < documents->len && self->is_reloading; i++)
        timelines[i] = carry_over(&self->runs[i], documents->pdata[i]);
    drop_stand_ins(self, documents);
    close_runs(self);
    self->warned = NULL;
    kymo_window_hide_banner(self);
    adw_view_stack_page_set_visible(self->compare_tab, compares);
    adw_view_stack_page_set_visible(self->timeline_tab, TRUE);
    adw_view_stack_set_visible_child_name(self->pages, page);
    for (guint i = 0; i < documents->len; i++) {
        self->runs[i].pages[0] = timelines[i];
        const KymoDocument *document = documents->pdata[i];
        if (document->info->finished && kymo_document_is_kept(document))
            kymo_recent_add(document->info->path);
        self->runs[self->n_runs++].document = g_object_ref(documents->pdata[i]);
        kymo_listen_to(documents->pdata[i], "failed", kymo_window_show_failure, self);
        kymo_listen_to(documents->pdata[i], "timeline-wanted", show_timeline, self);
    }
    adw_bin_set_child(self->compare_bin, compares ? new_compare_page(self) : NULL);
    if (self->history_subject == NULL)
        adw_bin_set_child(self->history_bin, NULL);
    gtk_widget_set_visible(self->history_button, self->history_subject != NULL);
    gtk_widget_set_visible(self->run_switch, compares);
    gtk_widget_set_visible(self->switcher, TRUE);
    enable_trace_actions(self, TRUE);
    gtk_stack_set_visible_child_name(self->screens, "trace");
    show_run(self, shown_run);
}

void kymo_window_empty(KymoWindow *self)
{
    g_cancellable_cancel(self->opening);
    drop_stand_ins(self, NULL);
    close_runs(self);
    kymo_window_hide_banner(self);
    adw_bin_set_child(self->compare_bin, NULL);
    gtk_widget_set_visible(self->history_button, FALSE);
    gtk_widget_set_visible(self->run_switch, FALSE);
    gtk_widget_set_visible(self->switcher, FALSE);
    enable_trace_actions(self, FALSE);
}

static void act_page(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoWindow *self = data;
    const char *name = g_variant_get_string(parameter, NULL);
    GtkWidget *bin = adw_view_stack_get_child_by_name(self->pages, name);
    if (bin != NULL && adw_view_stack_page_get_visible(adw_view_stack_get_page(self->pages, bin)))
        adw_view_stack_set_visible_child_name(self->pages, name);
}

static void change_run(GSimpleAction *action, GVariant *state, gpointer data)
{
    KymoWindow *self = data;
    if ((guint)g_variant_get_int32(state) < self->n_runs)
        show_run(self, g_variant_get_int32(state));
}

static void act_swap(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoWindow *self = data;
    if (self->n_runs < MAX_RUNS)
        return;
    Run base = self->runs[0];
    self->runs[0] = self->runs[1];
    self->runs[1] = base;
    kymo_compare_page_swap(KYMO_COMPARE_PAGE(adw_bin_get_child(self->compare_bin)));
    show_run(self, self->shown_run);
}

void kymo_window_set_up_runs(KymoWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "swap", .activate = act_swap},
        {.name = "page", .activate = act_page, .parameter_type = "s"},
        {.name = "run", .parameter_type = "i", .state = "0", .change_state = change_run},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    enable_trace_actions(self, FALSE);
}

void kymo_window_dispose_runs(KymoWindow *self)
{
    close_runs(self);
    g_clear_handle_id(&self->dropping, g_source_remove);
    g_queue_clear_full(&self->closed_pages, drop_page);
}
