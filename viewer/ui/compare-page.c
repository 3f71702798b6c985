#include "viewer/ui/compare-page.h"

#include "viewer/analysis/sheets.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/compare-pane.h"
#include "viewer/ui/export.h"
#include "viewer/ui/flame-view.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

/* The list starts no taller than this, and leaves the rest to the flame graph. */
#define MAX_ROWS_PX 520

/* A job, and then its result. */
typedef struct {
    KymoComparePage *page;
    KymoTotalsQuery scopes[KYMO_SIDES];
    guint8 *hidden[KYMO_SIDES];
    KymoComparison *comparison;
    KymoPathComparison *paths;
    KymoCallTree *tree;
    KymoSheet *changes, *environments;
    GError *failure;
} Loaded;

struct _KymoComparePage {
    AdwBin parent_instance;
    GtkStack *stack;
    AdwStatusPage *status;
    GtkWidget *content;
    KymoActivity *activity;
    GtkLabel *warnings, *summary, *files, *explanation;
    GtkPaned *above_and_below;
    KymoComparePane *rows, *flame, *environment;

    KymoDocument *documents[KYMO_SIDES];
    KymoWorker *worker;
    KymoTrace *traces[KYMO_SIDES]; /* the worker's */
    gboolean is_stale;
    Loaded *loaded;
    const KymoBenchmarkChange *selected;
    KymoCallTree *tree;
    guint32 zoom, outlined;
};

G_DEFINE_FINAL_TYPE(KymoComparePage, kymo_compare_page, ADW_TYPE_BIN)

static void loaded_free(gpointer data)
{
    Loaded *loaded = data;
    g_clear_pointer(&loaded->paths, kymo_path_comparison_free);
    g_clear_pointer(&loaded->comparison, kymo_comparison_free);
    g_clear_pointer(&loaded->tree, kymo_call_tree_free);
    g_clear_pointer(&loaded->changes, kymo_sheet_unref);
    g_clear_pointer(&loaded->environments, kymo_sheet_unref);
    g_clear_error(&loaded->failure);
    g_free(loaded->hidden[KYMO_BASE]);
    g_free(loaded->hidden[KYMO_NEW]);
    g_free(loaded);
}

static void show_panes(KymoComparePage *self)
{
    const KymoComparison *comparison = self->loaded->comparison;
    kymo_compare_pane_show(self->rows, comparison, self->selected);
    kymo_compare_pane_show(self->flame, comparison, self->selected);
    kymo_compare_pane_show(self->environment, comparison, self->selected);
}

/* Takes the tree. */
static void show_tree(KymoComparePage *self, KymoCallTree *tree)
{
    g_autoptr(KymoCallTree) old = self->tree;
    self->tree = tree;
    self->zoom = old ? kymo_call_tree_find_same(tree, old, self->zoom) : KYMO_CALL_ROOT;
    self->outlined = KYMO_CALL_ROOT;
    show_panes(self);
}

static void choose_benchmark(KymoComparePage *self, const KymoBenchmarkChange *benchmark)
{
    if (benchmark == self->selected)
        return;
    self->selected = benchmark;
    self->zoom = KYMO_CALL_ROOT;
    show_tree(self,
              kymo_path_comparison_merge(self->loaded->paths, benchmark, self->loaded->hidden));
}

static void draw_rows(const KymoCompareView *view, cairo_t *cr, gpointer data)
{
    kymo_compare_rows_draw(view, cr);
}

static double measure_rows(const KymoCompareView *view, gpointer data)
{
    return kymo_compare_rows_measure(view->comparison);
}

static char *describe_row(const KymoCompareView *view, double x, double y, gpointer data)
{
    return kymo_compare_rows_describe(view, y);
}

static void click_row(const KymoCompareView *view, double x, double y, gpointer data)
{
    KymoComparePage *self = data;
    const KymoBenchmarkChange *picked = kymo_compare_rows_pick(view, y);
    choose_benchmark(self, picked != self->selected ? picked : NULL);
}

/* Past the last benchmark, Down scrolls on to the names. */
static gboolean press_in_rows(const KymoCompareView *view, guint key, gpointer data)
{
    KymoComparePage *self = data;
    GPtrArray *benchmarks = view->comparison->benchmarks;
    guint index = 0;
    if (g_ptr_array_find(benchmarks, self->selected, &index))
        index += key == GDK_KEY_Up ? -1 : 1;
    if (key == GDK_KEY_Escape) {
        choose_benchmark(self, NULL);
        return TRUE;
    }
    if ((key != GDK_KEY_Up && key != GDK_KEY_Down) || index >= benchmarks->len)
        return FALSE;
    double top = (double)index * KYMO_COMPARE_BENCHMARK_PX;
    KymoCompareView at_row = *view;
    at_row.scroll_y = top;
    g_autofree char *text = kymo_compare_rows_describe(&at_row, KYMO_COMPARE_HEADING_PX + 1);
    choose_benchmark(self, benchmarks->pdata[index]);
    kymo_compare_pane_reveal(self->rows, top, KYMO_COMPARE_BENCHMARK_PX, text);
    return TRUE;
}

static KymoFlame flame_of(KymoComparePage *self, const KymoCompareView *view)
{
    KymoFlame flame = kymo_compare_flame(view, self->tree, self->zoom);
    flame.outlined = self->outlined;
    return flame;
}

static void draw_flame(const KymoCompareView *view, cairo_t *cr, gpointer data)
{
    KymoComparePage *self = data;
    KymoFlame flame = flame_of(self, view);
    kymo_compare_flame_draw(&flame, cr, kymo_path_comparison_is_per_iteration(self->loaded->paths));
}

static double measure_flame(const KymoCompareView *view, gpointer data)
{
    KymoFlame flame = flame_of(data, view);
    return KYMO_COMPARE_HEADING_PX + kymo_flame_measure(&flame);
}

static guint32 pick_node(KymoComparePage *self, const KymoCompareView *view, double x, double y)
{
    KymoFlame flame = flame_of(self, view);
    y -= KYMO_COMPARE_HEADING_PX;
    return y >= 0 ? kymo_flame_pick(&flame, x, y) : KYMO_FLAME_NO_NODE;
}

static char *describe_node(const KymoCompareView *view, double x, double y, gpointer data)
{
    KymoComparePage *self = data;
    guint32 node = pick_node(self, view, x, y);
    return node != KYMO_FLAME_NO_NODE ? kymo_compare_flame_describe(&self->tree->nodes[node])
                                      : NULL;
}

static guint32 name_id_of(const KymoComparePage *self, guint32 node)
{
    guint32 descriptor = self->tree->nodes[node].descriptor;
    return descriptor ? self->documents[KYMO_NEW]->info->descriptors[descriptor].name_id : 0;
}

static void outline(KymoComparePage *self, guint32 index)
{
    const KymoCallNode *node = &self->tree->nodes[index];
    g_autofree char *text = kymo_compare_flame_describe(node);
    self->outlined = index;
    show_panes(self);
    kymo_compare_pane_reveal(self->flame, node->depth * (double)KYMO_FLAME_ROW_PX,
                             KYMO_FLAME_ROW_PX, text);
}

static void choose_node(KymoComparePage *self, guint32 zoom, guint32 outlined)
{
    self->zoom = zoom;
    outline(self, outlined);
    kymo_document_highlight(self->documents[KYMO_NEW], name_id_of(self, outlined));
}

/* Outlines the heaviest box of the name that was chosen on another page. */
static void show_subject(KymoComparePage *self)
{
    guint32 subject = self->documents[KYMO_NEW]->subject, best = KYMO_CALL_ROOT;
    if (subject == 0 || name_id_of(self, self->outlined) == subject)
        return;
    for (guint32 i = 1; i < self->tree->n_nodes; i++)
        if (name_id_of(self, i) == subject &&
            (best == KYMO_CALL_ROOT ||
             self->tree->nodes[i].total_ns > self->tree->nodes[best].total_ns))
            best = i;
    self->zoom = KYMO_CALL_ROOT;
    outline(self, best);
}

static void click_node(const KymoCompareView *view, double x, double y, gpointer data)
{
    guint32 node = pick_node(data, view, x, y);
    if (node == KYMO_FLAME_NO_NODE)
        node = KYMO_CALL_ROOT;
    choose_node(data, node, node);
}

static gboolean press_in_flame(const KymoCompareView *view, guint key, gpointer data)
{
    KymoFlame flame = flame_of(data, view);
    if (!kymo_flame_take_key(&flame, key))
        return FALSE;
    choose_node(data, flame.zoom, flame.outlined);
    return TRUE;
}

static void draw_environment(const KymoCompareView *view, cairo_t *cr, gpointer data)
{
    kymo_compare_environment_draw(view, cr);
}

static double measure_environment(const KymoCompareView *view, gpointer data)
{
    return kymo_compare_environment_measure(view->comparison);
}

static char *describe_fact(const KymoCompareView *view, double x, double y, gpointer data)
{
    return kymo_compare_environment_describe(view, y);
}

static void set_lines(GtkLabel *label, const char *separator, GStrv lines)
{
    g_autofree char *joined = g_strjoinv(separator, lines);
    g_autofree char *text = g_utf8_make_valid(joined, -1);
    gtk_label_set_text(label, text);
    gtk_widget_set_visible(GTK_WIDGET(label), lines[0] != NULL);
}

static char *title_of(const KymoComparePage *self, KymoSide side, const char *name)
{
    g_autofree char *scope = kymo_scope_describe(self->documents[side]);
    gboolean is_cut = kymo_document_has_range(self->documents[side]) &&
                      !kymo_path_comparison_is_per_iteration(self->loaded->paths);
    return is_cut ? g_strdup_printf("%s (only %s)", name, scope) : g_strdup(name);
}

static void show_comparison(KymoComparePage *self)
{
    const KymoComparison *comparison = self->loaded->comparison;
    g_autofree char *summary = kymo_comparison_summarise(comparison);
    g_autofree char *base = g_path_get_basename(comparison->paths[KYMO_BASE]);
    g_autofree char *new = g_path_get_basename(comparison->paths[KYMO_NEW]);
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    gboolean ambiguous = g_str_equal(base, new);
    gtk_label_set_text(self->summary, summary);
    g_autofree char *before =
        title_of(self, KYMO_BASE, ambiguous ? comparison->paths[KYMO_BASE] : base);
    g_autofree char *after =
        title_of(self, KYMO_NEW, ambiguous ? comparison->paths[KYMO_NEW] : new);
    set_lines(self->files, " → ", (char *[]){before, after, NULL});
    set_lines(self->warnings, "\n", comparison->warnings);
    set_lines(self->explanation, " ", sentences);
    double room_px = MIN(gtk_widget_get_height(GTK_WIDGET(self)) * 0.55, MAX_ROWS_PX);
    if (self->tree == NULL)
        gtk_paned_set_position(
            self->above_and_below,
            (int)MIN(kymo_compare_rows_measure(comparison), room_px > 0 ? room_px : MAX_ROWS_PX));
    show_tree(self, g_steal_pointer(&self->loaded->tree));
    show_subject(self);
    gtk_stack_set_visible_child(self->stack, self->content);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)))
        gtk_widget_grab_focus(GTK_WIDGET(self->rows));
}

static void show_error(KymoComparePage *self, const GError *error)
{
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    g_autofree char *markup = g_markup_escape_text(message, -1);
    adw_status_page_set_icon_name(self->status, "dialog-error-symbolic");
    adw_status_page_set_title(self->status, "Cannot Compare");
    adw_status_page_set_description(self->status, markup);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
}

static gboolean open_traces(KymoComparePage *self, GError **error)
{
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoTraceInfo *info = self->documents[side]->info;
        if (self->traces[side] == NULL)
            self->traces[side] = kymo_trace_open(info->path, error);
        if (self->traces[side] == NULL)
            return FALSE;
        if (!kymo_trace_infos_agree(info, kymo_trace_get_info(self->traces[side]))) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: it has changed; open it again",
                        info->path);
            return FALSE;
        }
    }
    return TRUE;
}

/* A failure is kept for the page to show. */
static gboolean load(gpointer data, KymoTrace *unused, GCancellable *cancellable, GError **error)
{
    Loaded *job = data;
    KymoComparePage *self = job->page;
    if (!open_traces(self, &job->failure))
        return TRUE;
    kymo_hide_names_alike((const KymoTraceInfo *[]){self->documents[KYMO_BASE]->info,
                                                    self->documents[KYMO_NEW]->info},
                          job->hidden);
    for (int side = 0; side < KYMO_SIDES; side++)
        job->scopes[side].progress_data = cancellable;
    job->comparison = kymo_comparison_new_within(self->traces, job->scopes,
                                                 KYMO_DEFAULT_LEAST_EFFECT, &job->failure);
    if (job->comparison != NULL)
        job->paths =
            kymo_path_comparison_new(self->traces, job->scopes, job->comparison, &job->failure);
    if (job->paths == NULL)
        return TRUE;
    job->tree = kymo_path_comparison_merge(job->paths, NULL, job->hidden);
    job->changes = kymo_comparison_sheet(job->comparison);
    job->environments = kymo_environments_sheet(job->comparison);
    return TRUE;
}

/* The old result leaves with the job. */
static void on_loaded(gpointer data, gpointer listener)
{
    Loaded *job = data;
    KymoComparePage *self = listener;
    self->is_stale = FALSE;
    if (job->failure != NULL) {
        show_error(self, job->failure);
        return;
    }
    Loaded old = *self->loaded;
    *self->loaded = *job;
    *job = old;
    self->selected = NULL;
    show_comparison(self);
}

static void update(KymoComparePage *self)
{
    static const KymoJobOps ops = {load, on_loaded, loaded_free};
    if (!self->is_stale && self->tree != NULL)
        show_subject(self);
    if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    Loaded *job = g_new0(Loaded, 1);
    job->page = self;
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoDocument *document = self->documents[side];
        KymoRange scope = kymo_scope_of(document);
        job->hidden[side] = g_memdup2(document->hidden, document->info->n_descriptors + 1);
        job->scopes[side] = (KymoTotalsQuery){
            scope.from_ns, scope.to_ns, .hidden = job->hidden[side], .progress = kymo_job_report};
    }
    kymo_activity_run(self->activity, self->worker, &ops, job, self);
}

static void invalidate(KymoComparePage *self)
{
    self->is_stale = TRUE;
    kymo_worker_cancel(self->worker);
    g_object_set(self->status, "title", "Comparing", "description", NULL, "icon-name", NULL, NULL);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
    update(self);
}

static void draw_picture(gpointer owner, KymoPicture *picture)
{
    KymoComparePage *self = owner;
    KymoCompareView view = {self->loaded->comparison,
                            kymo_current_theme(),
                            gtk_widget_get_width(owner),
                            gtk_widget_get_height(owner),
                            0,
                            self->selected};
    if (view.comparison != NULL)
        kymo_compare_draw_all(&view, self->tree, self->zoom,
                              kymo_path_comparison_is_per_iteration(self->loaded->paths),
                              kymo_picture_begin(picture, view.width, view.height));
}

static KymoSheet *ref_sheet(gpointer pane, GArray **rows)
{
    KymoComparePage *self =
        KYMO_COMPARE_PAGE(gtk_widget_get_ancestor(pane, KYMO_TYPE_COMPARE_PAGE));
    return kymo_sheet_ref(pane == self->rows ? self->loaded->changes : self->loaded->environments);
}

GtkWidget *kymo_compare_page_new(KymoDocument *base, KymoDocument *new)
{
    KymoComparePage *self = g_object_new(KYMO_TYPE_COMPARE_PAGE, NULL);
    for (int side = 0; side < KYMO_SIDES; side++) {
        self->documents[side] = g_object_ref(side == KYMO_BASE ? base : new);
        kymo_listen_to(self->documents[side], "range-changed", invalidate, self);
        kymo_listen_to(self->documents[side], "hidden-changed", invalidate, self);
    }
    return GTK_WIDGET(self);
}

static gboolean kymo_compare_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_COMPARE_PAGE(widget)->rows));
}

/* A running job keeps the page alive, so disposal would come too late. */
static void kymo_compare_page_unroot(GtkWidget *widget)
{
    kymo_worker_cancel(KYMO_COMPARE_PAGE(widget)->worker);
    GTK_WIDGET_CLASS(kymo_compare_page_parent_class)->unroot(widget);
}

static void kymo_compare_page_finalize(GObject *object)
{
    KymoComparePage *self = KYMO_COMPARE_PAGE(object);
    kymo_worker_free(self->worker);
    g_clear_pointer(&self->tree, kymo_call_tree_free);
    loaded_free(self->loaded);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_clear_pointer(&self->traces[side], kymo_trace_free);
        g_object_unref(self->documents[side]);
    }
    G_OBJECT_CLASS(kymo_compare_page_parent_class)->finalize(object);
}

static void kymo_compare_page_class_init(KymoComparePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = kymo_compare_page_finalize;
    widget_class->grab_focus = kymo_compare_page_grab_focus;
    widget_class->unroot = kymo_compare_page_unroot;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_COMPARE_PANE);
    KYMO_TEMPLATE("compare-page");
    KYMO_CHILD(KymoComparePage, stack);
    KYMO_CHILD(KymoComparePage, status);
    KYMO_CHILD(KymoComparePage, activity);
    KYMO_CHILD(KymoComparePage, content);
    KYMO_CHILD(KymoComparePage, warnings);
    KYMO_CHILD(KymoComparePage, summary);
    KYMO_CHILD(KymoComparePage, files);
    KYMO_CHILD(KymoComparePage, explanation);
    KYMO_CHILD(KymoComparePage, above_and_below);
    KYMO_CHILD(KymoComparePage, rows);
    KYMO_CHILD(KymoComparePage, flame);
    KYMO_CHILD(KymoComparePage, environment);
    KYMO_CALLBACK(update);
}

static void kymo_compare_page_init(KymoComparePage *self)
{
    static const KymoComparePaneOps rows = {draw_rows, measure_rows, describe_row, click_row,
                                            press_in_rows};
    static const KymoComparePaneOps flame = {draw_flame, measure_flame, describe_node, click_node,
                                             press_in_flame};
    static const KymoComparePaneOps environment = {draw_environment, measure_environment,
                                                   describe_fact, NULL, NULL};
    gtk_widget_init_template(GTK_WIDGET(self));
    self->is_stale = TRUE;
    self->loaded = g_new0(Loaded, 1);
    self->worker = kymo_worker_new(NULL, G_OBJECT(self));
    kymo_compare_pane_set_ops(self->rows, "Changes", &rows, self);
    kymo_compare_pane_set_ops(self->flame, "Differential flame graph", &flame, self);
    kymo_compare_pane_set_ops(self->environment, "Environments", &environment, self);
    kymo_export_offer_view(self, draw_picture);
    kymo_export_offer_table(self->rows, ref_sheet);
    kymo_export_offer_table(self->environment, ref_sheet);
}
