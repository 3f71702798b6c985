#include "viewer/ui/flame-page.h"

#include "viewer/analysis/costs.h"
#include "viewer/analysis/layer-tracks.h"
#include "viewer/analysis/sheets.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/flame-job.h"
#include "viewer/ui/flame-view.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

struct _KymoFlamePage {
    AdwBin parent_instance;
    KymoScopeLabel *scope;
    KymoActivity *activity;
    GtkToggleButton *bottom_up, *by_thread, *samples;
    GtkEditable *search;
    GtkLabel *match_label, *subject_label;
    KymoFlameView *view;
    GtkStack *tables;
    KymoDataTable *names_table, *tree_table, *callers_table, *callees_table;

    KymoDocument *document;
    KymoFlameSums *sums;
    KymoCallTree *tree;
    KymoCallShape shape; /* of tree */
    guint8 *matches;
    gboolean is_stale;    /* sums is of another range, or other hidden descriptors */
    gboolean lacks_costs; /* the table of names is yet to get their columns */
    gboolean is_focused;  /* the newest query folds the paths off its focus */
};

G_DEFINE_FINAL_TYPE(KymoFlamePage, kymo_flame_page, ADW_TYPE_BIN)

static void show_matches(KymoFlamePage *self)
{
    const char *text = gtk_editable_get_text(self->search);
    g_clear_pointer(&self->matches, g_free);
    gtk_widget_set_visible(GTK_WIDGET(self->match_label), self->tree != NULL && *text != '\0');
    if (self->tree != NULL && *text != '\0') {
        KymoCallMatches matches = kymo_call_graph_search(self->tree, text);
        g_autofree char *share = kymo_call_matches_describe(&matches);
        self->matches = matches.nodes;
        gtk_label_set_text(self->match_label, share);
    }
    kymo_flame_view_set_matches(self->view, self->matches);
}

static void on_search_changed(KymoFlamePage *self)
{
    show_matches(self);
    kymo_data_table_set_search(self->names_table, gtk_editable_get_text(self->search));
    kymo_data_table_set_search(self->tree_table, gtk_editable_get_text(self->search));
}

static void on_search_stopped(KymoFlamePage *self)
{
    gtk_editable_set_text(self->search, "");
    gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

/* The subject's totals, or without one those of the heaviest name. */
static const KymoNameTotal *find_subject(const KymoFlamePage *self)
{
    for (guint i = 0; self->sums != NULL && i < self->sums->names->len; i++) {
        const KymoNameTotal *name = &g_array_index(self->sums->names, KymoNameTotal, i);
        if (name->name_id == self->document->subject || self->document->subject == 0)
            return name;
    }
    return NULL;
}

static void show_subject(KymoFlamePage *self)
{
    if (self->document == NULL || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    kymo_data_table_select_id(self->names_table, self->document->subject);
    const KymoNameTotal *name = find_subject(self);
    gboolean shows_neighbours = g_str_equal(gtk_stack_get_visible_child_name(self->tables), "near");
    gtk_label_set_text(self->subject_label, name && shows_neighbours ? name->name : "");
    for (int are_callers = 0; are_callers < 2 && shows_neighbours; are_callers++) {
        g_autoptr(GArray) rows = name == NULL  ? g_array_new(FALSE, FALSE, sizeof(KymoNeighbour))
                                 : are_callers ? kymo_call_graph_callers(self->sums->merged, name)
                                               : kymo_call_graph_callees(self->sums->merged, name);
        g_autoptr(KymoSheet) sheet = kymo_neighbours_sheet(self->document->info, rows, are_callers);
        kymo_data_table_set_sheet(are_callers ? self->callers_table : self->callees_table, sheet);
    }
}

typedef struct {
    KymoTotalsQuery query;
    KymoSheet *names, *sheet;
} CostsJob;

static gboolean run_costs_job(gpointer data, KymoTrace *trace, GCancellable *cancellable,
                              GError **error)
{
    CostsJob *job = data;
    job->query.progress = kymo_job_report;
    job->query.progress_data = cancellable;
    g_autoptr(KymoCosts) costs = kymo_costs_of_names(trace, &job->query, error);
    job->sheet = costs ? kymo_costs_extend_sheet(costs, job->names) : NULL;
    return costs != NULL;
}

static void finish_costs_job(gpointer data, gpointer listener)
{
    KymoFlamePage *self = listener;
    self->lacks_costs = FALSE;
    kymo_data_table_set_sheet(self->names_table, ((CostsJob *)data)->sheet);
}

static void free_costs_job(gpointer data)
{
    g_autofree CostsJob *job = data;
    kymo_sheet_unref(job->names);
    g_clear_pointer(&job->sheet, kymo_sheet_unref);
}

/* They need every block read, so they follow the graph. */
static void query_costs(KymoFlamePage *self, const KymoTotalsQuery *query)
{
    static const KymoJobOps ops = {run_costs_job, finish_costs_job, free_costs_job};
    if (!self->lacks_costs)
        return;
    CostsJob job = {{.from_ns = query->from_ns, .to_ns = query->to_ns},
                    kymo_sheet_ref(self->sums->sheet),
                    NULL};
    kymo_activity_run(self->activity, self->document->workers[KYMO_WORKER_TOTALS], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static void finish_job(gpointer data, gpointer listener)
{
    KymoFlameJob *job = data;
    KymoFlamePage *self = listener;
    KymoCallTree *old = self->tree;
    self->tree = job->tree;
    job->tree = old;
    self->shape = job->shape;
    kymo_flame_view_set_tree(self->view, self->tree, self->shape.bottom_up);
    kymo_data_table_select_id(self->tree_table, KYMO_CALL_ROOT);
    kymo_data_table_set_sheet(self->tree_table, job->sheet);
    show_matches(self);
    if (!self->is_stale) {
        query_costs(self, &job->query);
        return;
    }
    self->is_stale = FALSE;
    kymo_fade_results(GTK_WIDGET(self), FALSE);
    kymo_free_in_thread(self->sums, kymo_flame_sums_unref);
    self->sums = g_steal_pointer(&job->sums);
    kymo_data_table_set_sheet(self->names_table, self->sums->sheet);
    show_subject(self);
    self->lacks_costs = job->query.layer == KYMO_LAYER_BLOCKS && kymo_trace_has_costs(job->info);
    query_costs(self, &job->query);
}

/* The block whose samples are shown, or NULL. A range goes before it. */
static const KymoBlock *find_sampled_block(const KymoFlamePage *self)
{
    return gtk_toggle_button_get_active(self->samples) && !kymo_document_has_range(self->document)
               ? self->document->block
               : NULL;
}

/* Resolves what is folded below the node, unless that is the root. */
static void query(KymoFlamePage *self, guint32 node)
{
    static const KymoJobOps ops = {kymo_flame_job_run, finish_job, kymo_flame_job_free};
    const KymoDocument *document = self->document;
    KymoRange scope = kymo_scope_of(document);
    KymoFlameJob job = {.info = document->info,
                        .query = {.from_ns = scope.from_ns, .to_ns = scope.to_ns},
                        .shape = {gtk_toggle_button_get_active(self->bottom_up),
                                  gtk_toggle_button_get_active(self->by_thread)},
                        .hidden = kymo_document_dup_hidden(document),
                        .sums = self->is_stale ? NULL : g_atomic_rc_box_acquire(self->sums)};
    if (gtk_toggle_button_get_active(self->samples))
        job.query.layer = KYMO_LAYER_SAMPLES;
    if (find_sampled_block(self) != NULL)
        kymo_query_samples_of_block(&job.query, document->info, document->block);
    job.only_thread = job.query.thread;
    job.shape.by_thread &= job.only_thread == 0;
    self->is_focused = node != KYMO_CALL_ROOT && !job.shape.bottom_up &&
                       job.shape.by_thread == self->shape.by_thread;
    if (self->is_focused)
        job.focus = kymo_call_tree_dup_focus(self->tree, document->info, node, &job.query.thread);
    if (job.only_thread != 0)
        job.query.thread = job.only_thread;
    kymo_activity_run(self->activity, document->workers[KYMO_WORKER_TOTALS], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static void query_all(KymoFlamePage *self)
{
    query(self, KYMO_CALL_ROOT);
}

/* A mnemonic leaves the focus on its button, where the arrow keys are of no use. */
static void on_shape_toggled(KymoFlamePage *self)
{
    if (GTK_IS_TOGGLE_BUTTON(gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(self)))))
        gtk_widget_grab_focus(GTK_WIDGET(self->view));
    query_all(self);
}

static void update(KymoFlamePage *self)
{
    if (self->is_stale && gtk_widget_get_mapped(GTK_WIDGET(self)))
        query_all(self);
    show_subject(self);
}

static void invalidate(KymoFlamePage *self)
{
    gtk_widget_set_visible(GTK_WIDGET(self->samples), self->document->info->n_samples > 0);
    kymo_scope_label_show_block(self->scope, self->document, find_sampled_block(self) != NULL);
    self->is_stale = TRUE;
    kymo_fade_results(GTK_WIDGET(self), TRUE);
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_TOTALS]);
    update(self);
}

static void on_block_changed(KymoFlamePage *self)
{
    if (gtk_toggle_button_get_active(self->samples))
        invalidate(self);
}

static void on_zoomed(KymoFlamePage *self, guint32 node)
{
    if (self->shape.bottom_up)
        return;
    if (node != KYMO_CALL_ROOT && kymo_call_tree_has_folded(self->tree, node))
        query(self, node);
    else if (node == KYMO_CALL_ROOT && self->is_focused)
        query_all(self);
}

static void on_node_chosen(KymoFlamePage *self, guint32 node)
{
    guint32 descriptor = self->tree->nodes[node].descriptor;
    kymo_data_table_select_id(self->tree_table, node);
    kymo_document_highlight(self->document, descriptor);
}

/* The root while the table still lists an older tree. */
static guint32 node_of_row(KymoFlamePage *self, guint row)
{
    const KymoSheet *sheet = kymo_data_table_get_sheet(self->tree_table);
    return kymo_sheet_count(sheet) + 1 == self->tree->n_nodes ? kymo_sheet_row(sheet, row)->id
                                                              : KYMO_CALL_ROOT;
}

static void on_node_selected(KymoFlamePage *self, guint row)
{
    kymo_flame_view_outline(self->view, node_of_row(self, row));
    on_node_chosen(self, node_of_row(self, row));
}

static void on_node_activated(KymoFlamePage *self, guint row)
{
    kymo_flame_view_zoom(self->view, node_of_row(self, row));
}

static void choose_name(KymoFlamePage *self, guint row, KymoDataTable *table)
{
    gint64 name_id = kymo_sheet_row(kymo_data_table_get_sheet(table), row)->id;
    if (name_id != 0)
        kymo_document_highlight(self->document, name_id);
}

static void on_name_activated(KymoFlamePage *self, guint row, KymoDataTable *table)
{
    choose_name(self, row, table);
    gtk_stack_set_visible_child_name(self->tables, "near");
    gtk_widget_grab_focus(GTK_WIDGET(self->callers_table));
}

static void act_reset_zoom(GtkWidget *widget, const char *name, GVariant *parameter)
{
    KymoFlamePage *self = KYMO_FLAME_PAGE(widget);
    if (self->tree != NULL)
        kymo_flame_view_zoom(self->view, KYMO_CALL_ROOT);
}

static gboolean kymo_flame_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_FLAME_PAGE(widget)->view));
}

static void kymo_flame_page_dispose(GObject *object)
{
    KymoFlamePage *self = KYMO_FLAME_PAGE(object);
    G_OBJECT_CLASS(kymo_flame_page_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_TOTALS]);
    kymo_free_in_thread(g_steal_pointer(&self->tree), (GDestroyNotify)kymo_call_tree_free);
    kymo_free_in_thread(g_steal_pointer(&self->sums), kymo_flame_sums_unref);
    g_clear_pointer(&self->matches, g_free);
    g_clear_object(&self->document);
}

static void kymo_flame_page_class_init(KymoFlamePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_flame_page_dispose;
    widget_class->grab_focus = kymo_flame_page_grab_focus;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    g_type_ensure(KYMO_TYPE_FLAME_VIEW);
    g_type_ensure(KYMO_TYPE_SCOPE_LABEL);
    KYMO_TEMPLATE("flame-page");
    KYMO_CHILD(KymoFlamePage, scope);
    KYMO_CHILD(KymoFlamePage, activity);
    KYMO_CHILD(KymoFlamePage, bottom_up);
    KYMO_CHILD(KymoFlamePage, by_thread);
    KYMO_CHILD(KymoFlamePage, samples);
    KYMO_CHILD(KymoFlamePage, search);
    KYMO_CHILD(KymoFlamePage, match_label);
    KYMO_CHILD(KymoFlamePage, subject_label);
    KYMO_CHILD(KymoFlamePage, view);
    KYMO_CHILD(KymoFlamePage, tables);
    KYMO_CHILD(KymoFlamePage, names_table);
    KYMO_CHILD(KymoFlamePage, tree_table);
    KYMO_CHILD(KymoFlamePage, callers_table);
    KYMO_CHILD(KymoFlamePage, callees_table);
    KYMO_CALLBACK(update);
    KYMO_CALLBACK(invalidate);
    KYMO_CALLBACK(query_all);
    KYMO_CALLBACK(on_shape_toggled);
    KYMO_CALLBACK(show_subject);
    KYMO_CALLBACK(choose_name);
    KYMO_CALLBACK(on_name_activated);
    KYMO_CALLBACK(on_node_activated);
    KYMO_CALLBACK(on_node_chosen);
    KYMO_CALLBACK(on_node_selected);
    KYMO_CALLBACK(on_search_changed);
    KYMO_CALLBACK(on_search_stopped);
    KYMO_CALLBACK(on_zoomed);
    gtk_widget_class_install_action(widget_class, "flame.reset-zoom", NULL, act_reset_zoom);
    kymo_bind_search_keys(widget_class);
}

static void kymo_flame_page_init(KymoFlamePage *self)
{
    self->is_stale = TRUE;
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *kymo_flame_page_new(KymoDocument *document)
{
    KymoFlamePage *self = g_object_new(KYMO_TYPE_FLAME_PAGE, NULL);
    self->document = g_object_ref(document);
    kymo_scope_label_follow(self->scope, document);
    kymo_listen_to(document, "range-changed", invalidate, self);
    kymo_listen_to(document, "hidden-changed", invalidate, self);
    kymo_listen_to(document, "renewed", invalidate, self);
    kymo_listen_to(document, "subject-changed", show_subject, self);
    kymo_listen_to(document, "block-changed", on_block_changed, self);
    gtk_widget_set_visible(GTK_WIDGET(self->samples), document->info->n_samples > 0);
    gtk_toggle_button_set_active(self->samples,
                                 document->info->n_samples > 0 && document->info->n_blocks == 0);
    return GTK_WIDGET(self);
}
