#include "viewer/ui/statistics-page.h"

#include "viewer/analysis/duration-scan.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/analysis/sheets.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/histogram-pane.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

struct _KymoStatisticsPage {
    AdwBin parent_instance;
    KymoScopeLabel *scope;
    KymoActivity *activity;
    GtkEditable *search;
    GtkDropDown *source_chooser;
    KymoDataTable *table;
    KymoHistogramPane *pane;

    KymoDocument *document;
    gboolean is_stale;       /* the names are of another range, or other hidden descriptors */
    guint32 heaviest, shown; /* a name_id or a span's descriptor, or 0 */
    guint32 span;            /* the one that was chosen since the last block, or 0 */
    GArray *sources;         /* the descriptors of the shown name */
};

G_DEFINE_FINAL_TYPE(KymoStatisticsPage, kymo_statistics_page, ADW_TYPE_BIN)

static void show_histogram(KymoStatisticsPage *self)
{
    const KymoTraceInfo *info = self->document->info;
    guint chosen = gtk_drop_down_get_selected(self->source_chooser);
    if (self->shown == 0)
        return;
    guint8 *wanted = g_new0(guint8, info->n_descriptors + 1);
    for (guint i = 0; i < self->sources->len; i++)
        wanted[g_array_index(self->sources, guint32, i)] = chosen == 0 || chosen == i + 1;
    kymo_histogram_pane_show(self->pane, &info->descriptors[self->shown], wanted);
}

static void list_sources(KymoStatisticsPage *self, guint32 name_id)
{
    const KymoDocument *document = self->document;
    g_autoptr(GtkStringList) titles = gtk_string_list_new((const char *[]){"All Sources", NULL});
    const KymoDescriptor *named = &document->info->descriptors[name_id];
    g_array_set_size(self->sources, 0);
    for (guint32 id = 1; id <= document->info->n_descriptors; id++) {
        const KymoDescriptor *descriptor = &document->info->descriptors[id];
        if (descriptor->name_id != named->name_id || document->hidden[id] ||
            (descriptor->kind == KYMO_KIND_SPAN) != (named->kind == KYMO_KIND_SPAN))
            continue;
        g_autofree char *file = g_path_get_basename(descriptor->file);
        g_array_append_val(self->sources, id);
        gtk_string_list_take(titles, descriptor->line > 0
                                         ? g_strdup_printf("%s:%d", file, descriptor->line)
                                         : g_steal_pointer(&file));
    }
    gtk_drop_down_set_model(self->source_chooser, G_LIST_MODEL(titles));
    gtk_widget_set_visible(GTK_WIDGET(self->source_chooser), self->sources->len > 1);
}

static void show_subject(KymoStatisticsPage *self)
{
    guint32 name_id = self->span                ? self->span
                      : self->document->subject ? self->document->subject
                                                : self->heaviest;
    if (self->is_stale || name_id == self->shown || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    self->shown = 0;
    list_sources(self, name_id);
    self->shown = name_id;
    kymo_data_table_select_id(self->table, name_id);
    show_histogram(self);
}

static void on_subject_changed(KymoStatisticsPage *self)
{
    self->span = 0;
    show_subject(self);
}

/* The document's subject is always a block, so spans are followed here. */
static void choose(KymoStatisticsPage *self, guint32 descriptor)
{
    const KymoTraceInfo *info = self->document->info;
    self->span = info->descriptors[descriptor].kind == KYMO_KIND_SPAN
                     ? kymo_span_name_id(info, descriptor)
                     : 0;
    show_subject(self);
}

static void on_block_changed(KymoStatisticsPage *self)
{
    if (self->document->block != NULL)
        choose(self, self->document->block->descriptor);
}

typedef struct {
    const KymoTraceInfo *info;
    KymoRange scope;
    guint8 *hidden;
    KymoSheet *sheet;
} NamesJob;

static gboolean run_job(gpointer data, KymoTrace *trace, GCancellable *cancellable, GError **error)
{
    NamesJob *job = data;
    KymoTotalsQuery query = {job->scope.from_ns, job->scope.to_ns, .hidden = job->hidden,
                             .progress = kymo_job_report, .progress_data = cancellable};
    g_autoptr(KymoTotals) totals = kymo_range_totals(trace, &query, error);
    if (totals == NULL)
        return FALSE;
    g_autoptr(GArray) names = kymo_totals_by_name(job->info, totals, job->hidden);
    if (!kymo_spans_add_totals(trace, &query, names, error))
        return FALSE;
    job->sheet = kymo_names_sheet(job->info, names, TRUE);
    return TRUE;
}

static void finish_job(gpointer data, gpointer listener)
{
    const NamesJob *job = data;
    KymoStatisticsPage *self = listener;
    self->is_stale = FALSE;
    self->heaviest = kymo_sheet_count(job->sheet) > 0 ? kymo_sheet_row(job->sheet, 0)->id : 0;
    kymo_fade_results(GTK_WIDGET(self), FALSE);
    kymo_data_table_set_sheet(self->table, job->sheet);
    show_subject(self);
}

static void free_job(gpointer data)
{
    g_autofree NamesJob *job = data;
    g_free(job->hidden);
    g_clear_pointer(&job->sheet, kymo_sheet_unref);
}

static void update(KymoStatisticsPage *self)
{
    static const KymoJobOps ops = {run_job, finish_job, free_job};
    const KymoDocument *document = self->document;
    show_subject(self);
    if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    NamesJob job = {document->info, kymo_scope_of(document), kymo_document_dup_hidden(document),
                    NULL};
    kymo_activity_run(self->activity, document->workers[KYMO_WORKER_DURATIONS], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static void invalidate(KymoStatisticsPage *self)
{
    self->is_stale = TRUE;
    self->shown = 0;
    kymo_fade_results(GTK_WIDGET(self), TRUE);
    kymo_histogram_pane_clear(self->pane);
    update(self);
}

static void on_name_selected(KymoStatisticsPage *self, guint row)
{
    guint32 id = kymo_sheet_row(kymo_data_table_get_sheet(self->table), row)->id;
    kymo_document_highlight(self->document, id);
    choose(self, id);
}

static void on_name_activated(KymoStatisticsPage *self, guint row)
{
    on_name_selected(self, row);
    gtk_widget_grab_focus(GTK_WIDGET(self->pane));
}

static void on_search_changed(KymoStatisticsPage *self)
{
    kymo_data_table_set_search(self->table, gtk_editable_get_text(self->search));
}

static void on_search_activated(KymoStatisticsPage *self)
{
    const GArray *rows = kymo_data_table_get_rows(self->table);
    if (rows->len > 0)
        on_name_activated(self, g_array_index(rows, guint32, 0));
}

static gboolean kymo_statistics_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_STATISTICS_PAGE(widget)->pane));
}

static void kymo_statistics_page_dispose(GObject *object)
{
    KymoStatisticsPage *self = KYMO_STATISTICS_PAGE(object);
    self->shown = 0;
    G_OBJECT_CLASS(kymo_statistics_page_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_DURATIONS]);
    g_clear_pointer(&self->sources, g_array_unref);
    g_clear_object(&self->document);
}

static void kymo_statistics_page_class_init(KymoStatisticsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_statistics_page_dispose;
    widget_class->grab_focus = kymo_statistics_page_grab_focus;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    g_type_ensure(KYMO_TYPE_HISTOGRAM_PANE);
    g_type_ensure(KYMO_TYPE_SCOPE_LABEL);
    KYMO_TEMPLATE("statistics-page");
    KYMO_CHILD(KymoStatisticsPage, scope);
    KYMO_CHILD(KymoStatisticsPage, activity);
    KYMO_CHILD(KymoStatisticsPage, search);
    KYMO_CHILD(KymoStatisticsPage, source_chooser);
    KYMO_CHILD(KymoStatisticsPage, table);
    KYMO_CHILD(KymoStatisticsPage, pane);
    KYMO_CALLBACK(update);
    KYMO_CALLBACK(show_histogram);
    KYMO_CALLBACK(on_name_selected);
    KYMO_CALLBACK(on_name_activated);
    KYMO_CALLBACK(on_search_changed);
    KYMO_CALLBACK(on_search_activated);
    kymo_bind_search_keys(widget_class);
}

static void kymo_statistics_page_init(KymoStatisticsPage *self)
{
    self->is_stale = TRUE;
    self->sources = g_array_new(FALSE, FALSE, sizeof(guint32));
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *kymo_statistics_page_new(KymoDocument *document)
{
    KymoStatisticsPage *self = g_object_new(KYMO_TYPE_STATISTICS_PAGE, NULL);
    self->document = g_object_ref(document);
    kymo_scope_label_follow(self->scope, document);
    kymo_histogram_pane_attach(self->pane, document, self->activity);
    kymo_listen_to(document, "range-changed", invalidate, self);
    kymo_listen_to(document, "hidden-changed", invalidate, self);
    kymo_listen_to(document, "renewed", invalidate, self);
    kymo_listen_to(document, "subject-changed", on_subject_changed, self);
    kymo_listen_to(document, "block-changed", on_block_changed, self);
    on_block_changed(self);
    return GTK_WIDGET(self);
}
