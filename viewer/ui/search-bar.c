#include "viewer/ui/search-bar.h"

#include "schema/intervals.h"
#include "schema/totals.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/relatives.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/template.h"

struct _KymoSearchBar {
    GtkBox parent_instance;
    GtkEditable *entry;
    GtkToggleButton *by_label;
    GtkLabel *status;
    KymoActivity *activity;

    KymoDocument *document;
    guint8 *matching; /* by descriptor id */
    KymoSearchGoal last_goal;
    KymoMatch last_from;
    gboolean is_finding;
};

G_DEFINE_FINAL_TYPE(KymoSearchBar, kymo_search_bar, GTK_TYPE_BOX)

typedef struct {
    KymoSearch search; /* it owns the descriptors and the label */
    gboolean only_counts;
    gint64 count, n_spans; /* of blocks and spans with the descriptors */
    KymoBlock block;
} SearchJob;

static gboolean count_matches(SearchJob *job, KymoTrace *trace, GError **error)
{
    KymoTotalsQuery query = KYMO_TOTALS_QUERY_ALL;
    query.progress = job->search.progress;
    query.progress_data = job->search.progress_data;
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &query, error);
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++)
        if (job->search.descriptors[totals->rows[i].descriptor])
            job->count += totals->rows[i].count;
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (const KymoLaneInfo *lane = info->lanes; lane < info->lanes + info->n_lanes; lane++)
        if (kymo_lane_kind(info, lane) == KYMO_KIND_SPAN &&
            job->search.descriptors[lane->descriptor])
            job->n_spans += info->threads[lane->thread].n_blocks;
    return totals != NULL;
}

static gboolean run_search_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                               GError **error)
{
    SearchJob *job = data;
    KymoSearch *search = &job->search;
    KymoMatch match = {0};
    search->progress = kymo_job_report;
    search->progress_data = cancellable;
    if ((search->label == NULL && !count_matches(job, trace, error)) ||
        (!job->only_counts && !kymo_trace_search(trace, search, &match, error)))
        return FALSE;
    if (!job->only_counts && match.thread == 0 && search->goal != KYMO_SEARCH_SLOWEST) {
        search->from.start_ns = search->goal == KYMO_SEARCH_NEXT ? G_MININT64 : G_MAXINT64;
        if (!kymo_trace_search(trace, search, &match, error))
            return FALSE;
    }
    KymoBlock block = {.thread = match.thread, .ordinal = match.ordinal};
    if (match.thread != 0 && kymo_block_step(trace, &block, KYMO_RELATIVE_SELF, error))
        job->block = block;
    return *error == NULL;
}

static void finish_search_job(gpointer data, gpointer listener)
{
    const SearchJob *job = data;
    KymoSearchBar *self = listener;
    gboolean found = job->block.thread != 0;
    g_autofree char *count =
        job->n_spans == 0 ? kymo_format_quantity(job->count, "block", "blocks")
        : job->count == 0 ? kymo_format_quantity(job->n_spans, "span", "spans")
                          : kymo_format_quantity(job->count + job->n_spans, "match", "matches");
    gtk_label_set_text(self->status, job->count + job->n_spans > 0 ? count
                                     : found                       ? ""
                                                                   : "No match");
    self->is_finding = FALSE;
    if (found)
        g_signal_emit_by_name(self, "found", &job->block);
}

static void free_search_job(gpointer data)
{
    g_autofree SearchJob *job = data;
    g_free((gpointer)job->search.descriptors);
    g_free((gpointer)job->search.label);
}

static void submit(KymoSearchBar *self, gboolean only_counts)
{
    static const KymoJobOps ops = {run_search_job, finish_search_job, free_search_job};
    SearchJob job = {
        .search = {.goal = self->last_goal,
                   .from = self->last_from,
                   .descriptors =
                       g_memdup2(self->matching, self->document->info->n_descriptors + 1),
                   .label = g_strdup(kymo_search_bar_get_emphasis(self).label)},
        .only_counts = only_counts,
    };
    self->is_finding = !only_counts;
    kymo_activity_run(self->activity, self->document->workers[KYMO_WORKER_SEARCH], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static void on_retry(KymoSearchBar *self)
{
    submit(self, FALSE);
}

KymoEmphasis kymo_search_bar_get_emphasis(KymoSearchBar *self)
{
    const char *text = gtk_editable_get_text(self->entry);
    if (*text == '\0')
        return (KymoEmphasis){0};
    return (KymoEmphasis){self->matching,
                          gtk_toggle_button_get_active(self->by_label) ? text : NULL};
}

static void on_changed(KymoSearchBar *self)
{
    const KymoDocument *document = self->document;
    g_free(self->matching);
    self->matching = g_new0(guint8, document->info->n_descriptors + 1);
    KymoEmphasis emphasis = kymo_search_bar_get_emphasis(self);
    if (emphasis.descriptors != NULL)
        kymo_names_match(document->info, document->folded_names, document->hidden,
                         emphasis.label ? "" : gtk_editable_get_text(self->entry), self->matching);
    kymo_worker_cancel(document->workers[KYMO_WORKER_SEARCH]);
    gtk_widget_set_visible(GTK_WIDGET(self->activity), FALSE);
    self->is_finding = FALSE;
    gtk_label_set_text(self->status, "");
    if (emphasis.descriptors != NULL && emphasis.label == NULL)
        submit(self, TRUE);
    g_signal_emit_by_name(self, "changed");
}

void kymo_search_bar_find(KymoSearchBar *self, KymoSearchGoal goal, KymoMatch from)
{
    const KymoDocument *document = self->document;
    const KymoDescriptor *descriptors = document->info->descriptors;
    if (*gtk_editable_get_text(self->entry) == '\0') {
        guint32 name_id = document->highlight == 0 && document->block != NULL
                              ? descriptors[document->block->descriptor].name_id
                              : document->highlight;
        /* With nothing to go by, any block will do. */
        for (guint32 id = 1; id <= document->info->n_descriptors; id++)
            self->matching[id] =
                !document->hidden[id] && (name_id == 0 ? !kymo_kind_is_paired(descriptors[id].kind)
                                                       : descriptors[id].name_id == name_id);
    }
    self->last_goal = goal;
    self->last_from = from;
    submit(self, FALSE);
}

gboolean kymo_search_bar_cancel(KymoSearchBar *self)
{
    return self->is_finding && kymo_activity_cancel(self->activity);
}

void kymo_search_bar_clear(KymoSearchBar *self)
{
    gtk_editable_set_text(self->entry, "");
    on_changed(self);
}

void kymo_search_bar_copy(KymoSearchBar *self, KymoSearchBar *other)
{
    gtk_toggle_button_set_active(self->by_label, gtk_toggle_button_get_active(other->by_label));
    gtk_editable_set_text(self->entry, gtk_editable_get_text(other->entry));
}

void kymo_search_bar_set_document(KymoSearchBar *self, KymoDocument *document)
{
    self->document = g_object_ref(document);
    self->matching = g_new0(guint8, document->info->n_descriptors + 1);
    kymo_listen_to(document, "hidden-changed", on_changed, self);
}

static void on_activate(GtkWidget *self)
{
    gtk_widget_activate_action(self, "timeline.find-next", NULL);
}

static void on_previous(GtkWidget *self)
{
    gtk_widget_activate_action(self, "timeline.find-previous", NULL);
}

/* The first Escape only gives the keyboard back to the timeline, where the matches stay lit. */
static void on_stop(KymoSearchBar *self)
{
    if (!kymo_search_bar_cancel(self))
        g_signal_emit_by_name(self, "left");
}

static gboolean kymo_search_bar_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_SEARCH_BAR(widget)->entry));
}

static void kymo_search_bar_dispose(GObject *object)
{
    KymoSearchBar *self = KYMO_SEARCH_BAR(object);
    G_OBJECT_CLASS(kymo_search_bar_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_SEARCH]);
    g_clear_pointer(&self->matching, g_free);
    g_clear_object(&self->document);
}

static void kymo_search_bar_class_init(KymoSearchBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_search_bar_dispose;
    widget_class->grab_focus = kymo_search_bar_grab_focus;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    KYMO_TEMPLATE("search-bar");
    KYMO_CHILD(KymoSearchBar, entry);
    KYMO_CHILD(KymoSearchBar, by_label);
    KYMO_CHILD(KymoSearchBar, status);
    KYMO_CHILD(KymoSearchBar, activity);
    KYMO_CALLBACK(on_changed);
    KYMO_CALLBACK(on_activate);
    KYMO_CALLBACK(on_previous);
    KYMO_CALLBACK(on_stop);
    KYMO_CALLBACK(on_retry);
    KYMO_SIGNAL("changed", 0);
    KYMO_SIGNAL("left", 0);
    KYMO_SIGNAL("found", 1, G_TYPE_POINTER);
}

static void kymo_search_bar_init(KymoSearchBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
