#include "schema/stand-in.h"
#include "viewer/analysis/frames.h"
#include "viewer/ui/compare-page.h"
#include "viewer/ui/descriptors-page.h"
#include "viewer/ui/environment-page.h"
#include "viewer/ui/export.h"
#include "viewer/ui/flame-page.h"
#include "viewer/ui/frames-page.h"
#include "viewer/ui/history-page.h"
#include "viewer/ui/import-dialog.h"
#include "viewer/ui/messages.h"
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

G_DEFINE_FINAL_TYPE(KymoWindow, kymo_window, ADW_TYPE_APPLICATION_WINDOW)

void kymo_window_show_banner(KymoWindow *self, const char *style, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    gtk_widget_set_css_classes(self->banner, (const char *[]){"banner", style, NULL});
    gtk_label_set_text(self->banner_text, valid);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->banner_text), valid);
    gtk_widget_set_visible(self->banner, *text != '\0');
}

static void on_banner_closed(KymoWindow *self)
{
    gtk_widget_set_visible(self->banner, FALSE);
}

void kymo_window_show_failure(KymoWindow *self, const char *message)
{
    g_printerr("kymo-viewer: %s\n", message);
    const KymoLive *live = kymo_live_bar_get_live(self->live_bar);
    if (self->n_runs > 0 || kymo_live_controls(live)) {
        kymo_window_show_banner(self, "failure", message);
        return;
    }
    g_autofree char *markup = kymo_markup_of_text(message);
    adw_status_page_set_title(self->failure,
                              live ? "Cannot Reach the Program" : "Cannot Open the Trace");
    adw_status_page_set_description(self->failure, markup);
    gtk_stack_set_visible_child_name(self->screens, "failure");
}

/* The comparison lists both runs' warnings itself. */
static void show_warnings(KymoWindow *self, const KymoDocument *document)
{
    if (document == self->warned)
        return;
    self->warned = document;
    g_autofree char *text = document ? kymo_window_dup_warnings(document) : g_strdup("");
    kymo_window_show_banner(self, "caution", text);
}

/* AdwViewStack leaves the pages that it does not show in a screen reader's view. */
static void hide_other_pages(KymoWindow *self)
{
    for (GtkWidget *bin = gtk_widget_get_first_child(GTK_WIDGET(self->pages)); bin != NULL;
         bin = gtk_widget_get_next_sibling(bin))
        gtk_accessible_update_state(GTK_ACCESSIBLE(bin), GTK_ACCESSIBLE_STATE_HIDDEN,
                                    bin != adw_view_stack_get_visible_child(self->pages), -1);
}

static void show_page(KymoWindow *self)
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
    show_warnings(self, compares ? NULL : run->document);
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

GSimpleAction *kymo_window_find_action(KymoWindow *self, const char *name)
{
    return G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), name));
}

static void show_title(KymoWindow *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *title = g_strdup_printf("%s – Kymo", name);
    gtk_label_set_text(self->file_name, name);
    gtk_window_set_title(GTK_WINDOW(self), title);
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
    show_title(self, name ? name : info->path);
    show_page(self);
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

/* An imported file that is no longer shown gives its room on the disk back. */
static void drop_stand_ins(const KymoWindow *self, const GPtrArray *documents)
{
    for (guint i = 0; i < self->n_runs; i++) {
        const char *path = self->runs[i].document->info->path;
        gboolean stays = FALSE;
        for (guint next = 0; next < documents->len; next++)
            stays |= g_str_equal(path, KYMO_DOCUMENT(documents->pdata[next])->info->path);
        if (!stays)
            kymo_stand_in_set(path, -1);
    }
}

static void show_documents(KymoWindow *self, const GPtrArray *documents)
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
    on_banner_closed(self);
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
    g_simple_action_set_enabled(kymo_window_find_action(self, "reload"), TRUE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "compare"), TRUE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "save-flags"), TRUE);
    gtk_stack_set_visible_child_name(self->screens, "trace");
    show_run(self, shown_run);
}

static void open_in_thread(GTask *task, gpointer source, gpointer paths, GCancellable *cancellable)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(g_object_unref);
    for (char **path = paths; *path != NULL; path++) {
        GError *error = NULL;
        KymoDocument *document = kymo_import_dialog_prepare(task, *path, &error)
                                     ? kymo_document_open(*path, &error)
                                     : NULL;
        if (document == NULL) {
            g_task_return_error(task, error);
            return;
        }
        g_ptr_array_add(documents, document);
    }
    g_task_return_pointer(task, g_steal_pointer(&documents), (GDestroyNotify)g_ptr_array_unref);
}

static void on_opened(GObject *source, GAsyncResult *result, gpointer self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = g_task_propagate_pointer(G_TASK(result), &error);
    if (documents != NULL)
        show_documents(self, documents);
    else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        kymo_window_show_failure(self, error->message);
}

void kymo_window_empty(KymoWindow *self)
{
    g_cancellable_cancel(self->opening);
    close_runs(self);
    on_banner_closed(self);
    adw_bin_set_child(self->compare_bin, NULL);
    gtk_widget_set_visible(self->history_button, FALSE);
    gtk_widget_set_visible(self->run_switch, FALSE);
    gtk_widget_set_visible(self->switcher, FALSE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "reload"), FALSE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "compare"), FALSE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "save-flags"), FALSE);
}

static void show_history(KymoWindow *self)
{
    GtkWidget *page = adw_bin_get_child(self->history_bin);
    if (page == NULL)
        return;
    kymo_live_bar_set_document(self->live_bar, NULL);
    kymo_window_empty(self);
    g_simple_action_set_enabled(kymo_window_find_action(self, "reload"), TRUE);
    show_title(self, kymo_history_page_get_folder(KYMO_HISTORY_PAGE(page)));
    gtk_stack_set_visible_child(self->screens, GTK_WIDGET(self->history_bin));
    gtk_widget_grab_focus(page);
}

static void compare_from_history(KymoWindow *self, const char *base, const char *new,
                                 const char *subject)
{
    g_autoptr(GFile) first = g_file_new_for_path(base), second = g_file_new_for_path(new);
    kymo_window_open(self, (GFile *[]){first, second}, MAX_RUNS);
    self->history_subject = g_strdup(subject ? subject : "");
    gtk_widget_set_visible(self->history_button, TRUE);
}

static void open_history(KymoWindow *self, const char *folder)
{
    GtkWidget *page = kymo_history_page_new(folder);
    kymo_listen_to(page, "compare", compare_from_history, self);
    adw_bin_set_child(self->history_bin, page);
    kymo_recent_add(folder);
    show_history(self);
}

static void on_import_cancelled(KymoWindow *self)
{
    if (g_str_equal(gtk_stack_get_visible_child_name(self->screens), "opening"))
        gtk_stack_set_visible_child_name(self->screens, "start");
}

void kymo_window_open(KymoWindow *self, GFile *const *files, guint n_files)
{
    g_clear_pointer(&self->history_subject, g_free);
    const char *only = n_files == 1 ? g_file_peek_path(files[0]) : NULL;
    if (only != NULL && g_file_test(only, G_FILE_TEST_IS_DIR)) {
        open_history(self, only);
        return;
    }
    if (n_files == 0 || n_files > MAX_RUNS) {
        kymo_window_show_failure(self, "Open one trace, or two to compare them.");
        return;
    }
    char **paths = g_new0(char *, n_files + 1);
    for (guint i = 0; i < n_files; i++)
        paths[i] =
            g_file_peek_path(files[i]) ? g_file_get_path(files[i]) : g_file_get_uri(files[i]);
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
    self->opening = g_cancellable_new();
    self->is_reloading = FALSE;
    if (self->n_runs == 0)
        gtk_stack_set_visible_child_name(self->screens, "opening");
    g_autoptr(GTask) task = g_task_new(NULL, self->opening, on_opened, self);
    g_task_set_task_data(task, paths, (GDestroyNotify)g_strfreev);
    kymo_listen_to(kymo_import_dialog_attach(task, GTK_WINDOW(self)), "cancelled",
                   on_import_cancelled, self);
    g_task_run_in_thread(task, open_in_thread);
}

static gboolean on_drop(KymoWindow *self, const GValue *value)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (GSList *link = g_value_get_boxed(value); link != NULL; link = link->next)
        g_ptr_array_add(files, link->data);
    kymo_window_open(self, (GFile **)files->pdata, files->len);
    return TRUE;
}

static void act_open_uri(GSimpleAction *action, GVariant *uri, gpointer self)
{
    g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(uri, NULL));
    kymo_window_open(self, &file, 1);
}

static void act_reload(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    KymoWindow *self = data;
    GtkWidget *history = adw_bin_get_child(self->history_bin);
    if (self->n_runs == 0 && history != NULL) {
        kymo_history_page_reload(KYMO_HISTORY_PAGE(history));
        return;
    }
    if (self->n_runs > 0 && kymo_document_is_followed(self->runs->document)) {
        g_signal_emit_by_name(self->runs->document, "renewed");
        return;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; i < self->n_runs; i++)
        g_ptr_array_add(files, g_file_new_for_path(self->runs[i].document->info->path));
    char *subject = g_steal_pointer(&self->history_subject);
    kymo_window_open(self, (GFile **)files->pdata, files->len);
    self->is_reloading = TRUE;
    self->history_subject = subject;
}

static void act_history(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    show_history(self);
}

static void act_toast(GSimpleAction *action, GVariant *text, gpointer data)
{
    g_autofree char *markup = g_markup_escape_text(g_variant_get_string(text, NULL), -1);
    adw_toast_overlay_add_toast(KYMO_WINDOW(data)->toasts, adw_toast_new(markup));
}

static void act_fail(GSimpleAction *action, GVariant *text, gpointer self)
{
    kymo_window_show_failure(self, g_variant_get_string(text, NULL));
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

static void kymo_window_dispose(GObject *object)
{
    KymoWindow *self = KYMO_WINDOW(object);
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
    close_runs(self);
    g_clear_pointer(&self->history_subject, g_free);
    g_clear_handle_id(&self->dropping, g_source_remove);
    g_queue_clear_full(&self->closed_pages, drop_page);
    G_OBJECT_CLASS(kymo_window_parent_class)->dispose(object);
}

static void kymo_window_class_init(KymoWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_window_dispose;
    g_type_ensure(KYMO_TYPE_LIVE_BAR);
    g_type_ensure(KYMO_TYPE_RECENT_LIST);
    KYMO_TEMPLATE("window");
    KYMO_CHILD(KymoWindow, screens);
    KYMO_CHILD(KymoWindow, pages);
    KYMO_CHILD(KymoWindow, compare_tab);
    KYMO_CHILD(KymoWindow, timeline_tab);
    KYMO_CHILD(KymoWindow, statistics_tab);
    KYMO_CHILD(KymoWindow, frames_tab);
    KYMO_CHILD(KymoWindow, compare_bin);
    KYMO_CHILD(KymoWindow, history_bin);
    KYMO_CHILD(KymoWindow, history_button);
    KYMO_CHILD(KymoWindow, failure);
    KYMO_CHILD(KymoWindow, toasts);
    KYMO_CHILD(KymoWindow, switcher);
    KYMO_CHILD(KymoWindow, run_switch);
    KYMO_CHILD(KymoWindow, banner);
    KYMO_CHILD(KymoWindow, banner_text);
    KYMO_CHILD(KymoWindow, file_name);
    KYMO_CHILD(KymoWindow, live_bar);
    KYMO_CHILD(KymoWindow, side);
    KYMO_CHILD(KymoWindow, waiting);
    KYMO_CALLBACK(show_page);
    KYMO_CALLBACK(on_banner_closed);
}

static void kymo_window_init(KymoWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "open-uri", .activate = act_open_uri, .parameter_type = "s"},
        {.name = "reload", .activate = act_reload},
        {.name = "history", .activate = act_history},
        {.name = "swap", .activate = act_swap},
        {.name = "toast", .activate = act_toast, .parameter_type = "s"},
        {.name = "fail", .activate = act_fail, .parameter_type = "s"},
        {.name = "page", .activate = act_page, .parameter_type = "s"},
        {.name = "run", .parameter_type = "i", .state = "0", .change_state = change_run},
    };
    gtk_widget_init_template(GTK_WIDGET(self));
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    kymo_window_add_dialog_actions(self);
    kymo_window_set_up_live(self);
    kymo_export_add_actions(GTK_APPLICATION_WINDOW(self));
    g_simple_action_set_enabled(kymo_window_find_action(self, "reload"), FALSE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "compare"), FALSE);
    g_simple_action_set_enabled(kymo_window_find_action(self, "save-flags"), FALSE);
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    kymo_listen_to(target, "drop", on_drop, self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
