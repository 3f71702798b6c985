#include "viewer/ui/frames-page.h"

#include "viewer/analysis/units.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/flame-view.h"
#include "viewer/ui/frame-chart-view.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/template.h"

struct _KymoFramesPage {
    AdwBin parent_instance;
    GtkStack *stack;
    AdwStatusPage *status;
    GtkDropDown *lane_choice;
    GtkSpinButton *budget;
    GtkLabel *tally, *verdict;
    GtkCheckButton *all_threads;
    KymoActivity *activity;
    KymoFrameChartView *chart;
    KymoFlameView *flame;
    KymoDataTable *names;

    KymoDocument *document;
    GArray *lanes;
    KymoFrames frames;
    gint64 counted_budget_ns; /* what the tally is of */
    KymoFoundBlock chosen;
    KymoFrameDifference *difference;
    KymoRange known_range; /* the document's, when it was last acted on */
    gboolean is_stale;
};

G_DEFINE_FINAL_TYPE(KymoFramesPage, kymo_frames_page, ADW_TYPE_BIN)

/* A job brings everything up to date, so a newer one can take its place. */
typedef struct {
    guint32 lane;
    KymoFrames frames;
    gint64 budget_ns, n_over; /* below 0 until they are counted */
    gboolean wants_count;
    KymoFrameSearch search; /* moves the chosen frame, unless its range is empty */
    gboolean selects;       /* the user asked for this frame, so the other views follow */
    gboolean then_reveals;
    guint32 sought_name; /* or 0 */
    KymoFoundBlock sought;
    GArray *threads;
    guint8 *hidden;
    KymoFrameQuery query;
    KymoFrameDifference *difference;
} Job;

static gboolean run_job(gpointer data, KymoTrace *trace, GCancellable *cancellable, GError **error)
{
    Job *job = data;
    KymoFrameQuery *query = &job->query;
    query->frames = &job->frames;
    query->progress_data = cancellable;
    if (job->sought_name != 0)
        return kymo_frame_find_longest(trace, query, job->sought_name, &job->sought, error);
    if (job->frames.lane != job->lane) {
        if (!kymo_frames_summarise(trace, job->lane, &job->frames, kymo_job_report, cancellable,
                                   error))
            return FALSE;
        query->frame = job->frames.worst;
    }
    KymoFrameSearch all_over = {KYMO_FRAME_FIRST, G_MININT64, G_MAXINT64, job->budget_ns};
    if ((job->wants_count &&
         !kymo_frames_search(trace, job->lane, &all_over, &job->sought, &job->n_over, error)) ||
        (job->search.to_ns > job->search.from_ns &&
         !kymo_frames_search(trace, job->lane, &job->search, &query->frame, NULL, error)))
        return FALSE;
    job->difference = kymo_frame_compare(trace, query, error);
    return job->difference != NULL;
}

static void show_tally(KymoFramesPage *self, const Job *job)
{
    g_autofree char *n_over = kymo_format_count(job->n_over);
    g_autofree char *n_frames = kymo_format_quantity(job->frames.count, "frame", "frames");
    g_autofree char *text = g_strdup_printf("%s of %s over budget", n_over, n_frames);
    gtk_label_set_text(self->tally, text);
    self->counted_budget_ns = job->budget_ns;
}

static KymoRange range_of(const KymoFoundBlock *frame)
{
    return (KymoRange){frame->start_ns, frame->start_ns + frame->dur_ns};
}

static void finish_job(gpointer data, gpointer listener)
{
    Job *job = data;
    KymoFramesPage *self = listener;
    if (job->sought_name != 0) {
        if (job->sought.thread != 0)
            kymo_document_reveal_block(self->document, job->sought.thread, job->sought.ordinal);
        return;
    }
    g_autoptr(KymoFrameDifference) old = self->difference;
    self->difference = g_steal_pointer(&job->difference);
    self->frames = job->frames;
    self->chosen = job->query.frame;
    if (job->wants_count)
        show_tally(self, job);
    g_autofree char *verdict = kymo_frame_describe(&self->frames, &self->chosen);
    gtk_label_set_text(self->verdict, verdict);
    kymo_frame_chart_view_show(self->chart, job->budget_ns, self->chosen);
    kymo_flame_view_set_tree(self->flame, self->difference->tree, FALSE);
    kymo_data_table_set_sheet(self->names, self->difference->names);
    if (!job->selects)
        return;
    self->known_range = range_of(&self->chosen);
    if (job->then_reveals)
        kymo_document_reveal_range(self->document, self->known_range);
    else
        kymo_document_go_to_range(self->document, self->known_range);
}

static void free_job(gpointer data)
{
    g_autofree Job *job = data;
    g_array_unref(job->threads);
    g_free(job->hidden);
    g_clear_pointer(&job->difference, kymo_frame_difference_free);
}

static gint64 get_budget_ns(KymoFramesPage *self)
{
    return llround(gtk_spin_button_get_value(self->budget) * 1e6);
}

/* job says what is special about it; the rest is filled in. */
static void submit(KymoFramesPage *self, Job job)
{
    static const KymoJobOps ops = {run_job, finish_job, free_job};
    const KymoDocument *document = self->document;
    if (document == NULL || self->lanes->len == 0)
        return;
    job.lane = g_array_index(self->lanes, guint32, gtk_drop_down_get_selected(self->lane_choice));
    job.frames = self->frames;
    job.budget_ns = get_budget_ns(self);
    job.wants_count = job.lane != self->frames.lane || job.budget_ns != self->counted_budget_ns;
    job.threads = kymo_frames_list_threads(document->info, job.lane,
                                           gtk_check_button_get_active(self->all_threads));
    job.hidden = kymo_document_dup_hidden(document);
    job.query = (KymoFrameQuery){.info = document->info,
                                 .frame = self->chosen,
                                 .threads = job.threads,
                                 .hidden = job.hidden,
                                 .progress = kymo_job_report};
    kymo_activity_run(self->activity, document->workers[KYMO_WORKER_FRAMES], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static void update(KymoFramesPage *self)
{
    submit(self, (Job){0});
}

/* Of a range that another view selected, the longest frame is chosen. */
static void follow_document(KymoFramesPage *self)
{
    KymoRange range = self->document->range;
    gboolean has_moved =
        range.from_ns != self->known_range.from_ns || range.to_ns != self->known_range.to_ns;
    if (!gtk_widget_get_mapped(GTK_WIDGET(self)) ||
        !(has_moved || self->is_stale || self->difference == NULL))
        return;
    self->known_range = range;
    self->is_stale = FALSE;
    submit(self, (Job){.search = {KYMO_FRAME_LONGEST, range.from_ns,
                                  has_moved ? range.to_ns : range.from_ns, -1}});
}

static void on_hidden_changed(KymoFramesPage *self)
{
    self->is_stale = TRUE;
    follow_document(self);
}

static void choose(KymoFramesPage *self, KymoFrameSearch search)
{
    submit(self, (Job){.search = search, .selects = TRUE});
}

static void on_picked(KymoFramesPage *self, const KymoRun *run)
{
    choose(self, (KymoFrameSearch){KYMO_FRAME_LONGEST, run->start_ns, run->end_ns, -1});
}

static void show_on_timeline(KymoFramesPage *self)
{
    submit(self, (Job){.selects = TRUE, .then_reveals = TRUE});
}

static guint32 name_of_row(KymoFramesPage *self, guint row)
{
    return kymo_sheet_row(kymo_data_table_get_sheet(self->names), row)->id;
}

static void on_name_selected(KymoFramesPage *self, guint row)
{
    kymo_document_highlight(self->document, name_of_row(self, row));
}

static void on_name_activated(KymoFramesPage *self, guint row)
{
    if (name_of_row(self, row) == 0)
        show_on_timeline(self);
    else
        submit(self, (Job){.sought_name = name_of_row(self, row)});
}

static void on_node_chosen(KymoFramesPage *self, guint node)
{
    guint32 descriptor = self->difference->tree->nodes[node].descriptor;
    guint32 name_id = self->document->info->descriptors[descriptor].name_id;
    kymo_document_highlight(self->document, name_id);
    if (name_id != 0)
        kymo_data_table_select_id(self->names, name_id);
}

static void act_go(GtkWidget *widget, const char *action, GVariant *parameter)
{
    KymoFramesPage *self = KYMO_FRAMES_PAGE(widget);
    const char *goal = g_variant_get_string(parameter, NULL);
    KymoRange now = range_of(&self->chosen), worst = range_of(&self->frames.worst);
    gint64 budget_ns = get_budget_ns(self);
    if (g_str_equal(goal, "next"))
        choose(self, (KymoFrameSearch){KYMO_FRAME_FIRST, now.to_ns, now.to_ns + 1, -1});
    else if (g_str_equal(goal, "previous"))
        choose(self, (KymoFrameSearch){KYMO_FRAME_LAST, now.from_ns - 1, now.from_ns, -1});
    else if (g_str_equal(goal, "next-slow"))
        choose(self, (KymoFrameSearch){KYMO_FRAME_FIRST, now.to_ns, G_MAXINT64, budget_ns});
    else if (g_str_equal(goal, "previous-slow"))
        choose(self, (KymoFrameSearch){KYMO_FRAME_LAST, G_MININT64, now.from_ns, budget_ns});
    else if (g_str_equal(goal, "worst"))
        choose(self, (KymoFrameSearch){KYMO_FRAME_LONGEST, worst.from_ns, worst.to_ns, -1});
    else
        show_on_timeline(self);
}

static gboolean kymo_frames_page_grab_focus(GtkWidget *widget)
{
    KymoFramesPage *self = KYMO_FRAMES_PAGE(widget);
    return self->lanes->len > 0 && gtk_widget_grab_focus(GTK_WIDGET(self->chart));
}

static void kymo_frames_page_dispose(GObject *object)
{
    KymoFramesPage *self = KYMO_FRAMES_PAGE(object);
    g_autoptr(KymoDocument) document = g_steal_pointer(&self->document);
    if (document != NULL && self->lanes->len > 0)
        kymo_worker_cancel(document->workers[KYMO_WORKER_FRAMES]);
    G_OBJECT_CLASS(kymo_frames_page_parent_class)->dispose(object);
    g_clear_pointer(&self->difference, kymo_frame_difference_free);
    g_clear_pointer(&self->lanes, g_array_unref);
}

static void kymo_frames_page_class_init(KymoFramesPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_frames_page_dispose;
    widget_class->grab_focus = kymo_frames_page_grab_focus;
    g_type_ensure(KYMO_TYPE_FRAME_CHART_VIEW);
    g_type_ensure(KYMO_TYPE_FLAME_VIEW);
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    KYMO_TEMPLATE("frames-page");
    KYMO_CHILD(KymoFramesPage, stack);
    KYMO_CHILD(KymoFramesPage, status);
    KYMO_CHILD(KymoFramesPage, lane_choice);
    KYMO_CHILD(KymoFramesPage, budget);
    KYMO_CHILD(KymoFramesPage, tally);
    KYMO_CHILD(KymoFramesPage, verdict);
    KYMO_CHILD(KymoFramesPage, all_threads);
    KYMO_CHILD(KymoFramesPage, activity);
    KYMO_CHILD(KymoFramesPage, chart);
    KYMO_CHILD(KymoFramesPage, flame);
    KYMO_CHILD(KymoFramesPage, names);
    KYMO_CALLBACK(update);
    KYMO_CALLBACK(follow_document);
    KYMO_CALLBACK(on_picked);
    KYMO_CALLBACK(show_on_timeline);
    KYMO_CALLBACK(on_name_selected);
    KYMO_CALLBACK(on_name_activated);
    KYMO_CALLBACK(on_node_chosen);
    gtk_widget_class_install_action(widget_class, "frames.go", "s", act_go);
}

static void kymo_frames_page_init(KymoFramesPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_flame_view_show_changes(self->flame);
    gtk_spin_button_set_value(self->budget, KYMO_DEFAULT_BUDGET_NS / 1e6);
}

static void list_lanes(KymoFramesPage *self, const KymoTraceInfo *info)
{
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    self->lanes = kymo_frames_list_lanes(info);
    for (guint i = 0; i < self->lanes->len; i++) {
        const KymoThread *lane = &info->threads[g_array_index(self->lanes, guint32, i)];
        gtk_string_list_take(titles, info->n_processes > 1
                                         ? g_strdup_printf("%s (%d)", lane->name, lane->pid)
                                         : g_strdup(lane->name));
    }
    gtk_drop_down_set_model(self->lane_choice, G_LIST_MODEL(titles));
    gtk_widget_set_visible(GTK_WIDGET(self->lane_choice), self->lanes->len > 1);
    if (self->lanes->len == 0)
        gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
    g_autoptr(GError) error = NULL;
    if (!kymo_trace_check_paired(info, &error)) {
        g_autofree char *markup = kymo_markup_of_text(error->message);
        adw_status_page_set_description(self->status, markup);
    }
}

GtkWidget *kymo_frames_page_new(KymoDocument *document)
{
    KymoFramesPage *self = g_object_new(KYMO_TYPE_FRAMES_PAGE, NULL);
    list_lanes(self, document->info);
    self->document = g_object_ref(document);
    kymo_frame_chart_view_attach(self->chart, document, &self->frames);
    kymo_listen_to(document, "range-changed", follow_document, self);
    kymo_listen_to(document, "hidden-changed", on_hidden_changed, self);
    return GTK_WIDGET(self);
}
