#include "viewer/ui/compare-page.h"

#include "viewer/ui/compare-pane.h"
#include "viewer/ui/template.h"

/* The list starts no taller than this, and leaves the rest to the flame graph. */
#define MAX_ROWS_PX 520

/* What a worker reads. Once it is handed over, only the main thread uses it. */
typedef struct {
    KymoTrace *traces[KYMO_SIDES];
    KymoComparison *comparison;
    KymoPathComparison *paths;
} Loaded;

struct _KymoComparePage {
    AdwBin parent_instance;
    GtkStack *stack;
    AdwStatusPage *status;
    GtkWidget *spinner, *content;
    GtkLabel *warnings, *summary, *files, *explanation;
    GtkPaned *above_and_below;
    KymoComparePane *rows, *flame, *environment;

    GCancellable *pending;
    Loaded *loaded;
    GBytes *hidden;
    const KymoBenchmarkChange *selected;
    KymoCallTree *tree;
    guint32 zoom;
};

G_DEFINE_FINAL_TYPE(KymoComparePage, kymo_compare_page, ADW_TYPE_BIN)

static void loaded_free(gpointer data)
{
    Loaded *loaded = data;
    g_clear_pointer(&loaded->paths, kymo_path_comparison_free);
    g_clear_pointer(&loaded->comparison, kymo_comparison_free);
    g_clear_pointer(&loaded->traces[KYMO_BASE], kymo_trace_free);
    g_clear_pointer(&loaded->traces[KYMO_NEW], kymo_trace_free);
    g_free(loaded);
}

static void show_panes(KymoComparePage *self)
{
    const KymoComparison *comparison = self->loaded ? self->loaded->comparison : NULL;
    kymo_compare_pane_show(self->rows, comparison, self->selected);
    kymo_compare_pane_show(self->flame, comparison, self->selected);
    kymo_compare_pane_show(self->environment, comparison, self->selected);
}

static void rebuild_tree(KymoComparePage *self)
{
    g_autoptr(KymoCallTree) old = self->tree;
    gsize n_flags = 0;
    const guint8 *hidden = self->hidden ? g_bytes_get_data(self->hidden, &n_flags) : NULL;
    /* Flags of another size belong to a trace that is not loaded yet. */
    if (n_flags != kymo_trace_get_info(self->loaded->traces[KYMO_NEW])->n_descriptors + 1)
        hidden = NULL;
    self->tree = kymo_path_comparison_merge(self->loaded->paths, self->selected, hidden);
    self->zoom = old ? kymo_call_tree_find_same(self->tree, old, self->zoom) : KYMO_CALL_ROOT;
    show_panes(self);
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
    self->selected = picked != self->selected ? picked : NULL;
    self->zoom = KYMO_CALL_ROOT;
    rebuild_tree(self);
}

static KymoFlame flame_of(KymoComparePage *self, const KymoCompareView *view)
{
    return kymo_compare_flame(view, self->tree, self->zoom);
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

static void click_node(const KymoCompareView *view, double x, double y, gpointer data)
{
    KymoComparePage *self = data;
    guint32 node = pick_node(self, view, x, y);
    self->zoom = node != KYMO_FLAME_NO_NODE ? node : KYMO_CALL_ROOT;
    show_panes(self);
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

static void show_comparison(KymoComparePage *self)
{
    const KymoComparison *comparison = self->loaded->comparison;
    g_autofree char *summary = kymo_comparison_summarise(comparison);
    g_autofree char *base = g_path_get_basename(comparison->paths[KYMO_BASE]);
    g_autofree char *new = g_path_get_basename(comparison->paths[KYMO_NEW]);
    g_auto(GStrv) sentences = kymo_comparison_explain(comparison);
    gboolean ambiguous = g_str_equal(base, new);
    gtk_label_set_text(self->summary, summary);
    set_lines(self->files, " → ",
              (char *[]){ambiguous ? comparison->paths[KYMO_BASE] : base,
                         ambiguous ? comparison->paths[KYMO_NEW] : new, NULL});
    set_lines(self->warnings, "\n", comparison->warnings);
    set_lines(self->explanation, " ", sentences);
    gtk_paned_set_position(self->above_and_below,
                           (int)MIN(kymo_compare_rows_measure(comparison), MAX_ROWS_PX));
    rebuild_tree(self);
    gtk_stack_set_visible_child(self->stack, self->content);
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

static void load_in_thread(GTask *task, gpointer source, gpointer paths, GCancellable *cancellable)
{
    GError *error = NULL;
    Loaded *loaded = g_new0(Loaded, 1);
    for (int side = 0; side < KYMO_SIDES && error == NULL; side++)
        loaded->traces[side] = kymo_trace_open(((GStrv)paths)[side], &error);
    if (error == NULL)
        loaded->comparison = kymo_comparison_new(loaded->traces, KYMO_DEFAULT_LEAST_EFFECT, &error);
    if (error == NULL && !g_cancellable_set_error_if_cancelled(cancellable, &error))
        loaded->paths = kymo_path_comparison_new(loaded->traces, loaded->comparison, &error);
    if (error == NULL) {
        g_task_return_pointer(task, loaded, loaded_free);
    } else {
        loaded_free(loaded);
        g_task_return_error(task, error);
    }
}

/* The task holds no reference to the page, whose disposal cancels it. */
static void on_loaded(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(GError) error = NULL;
    Loaded *loaded = g_task_propagate_pointer(G_TASK(result), &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    KymoComparePage *self = data;
    gtk_spinner_stop(GTK_SPINNER(self->spinner));
    self->loaded = loaded;
    if (loaded != NULL)
        show_comparison(self);
    else
        show_error(self, error);
}

static void forget(KymoComparePage *self)
{
    g_cancellable_cancel(self->pending);
    g_clear_object(&self->pending);
    g_clear_pointer(&self->tree, kymo_call_tree_free);
    g_clear_pointer(&self->loaded, loaded_free);
    self->selected = NULL;
}

void kymo_compare_page_load(KymoComparePage *self, const char *base_path, const char *new_path)
{
    forget(self);
    show_panes(self);
    gtk_spinner_start(GTK_SPINNER(self->spinner));
    gtk_stack_set_visible_child(self->stack, self->spinner);

    self->pending = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->pending, on_loaded, self);
    g_task_set_task_data(task, g_strdupv((char *[]){(char *)base_path, (char *)new_path, NULL}),
                         (GDestroyNotify)g_strfreev);
    g_task_run_in_thread(task, load_in_thread);
}

void kymo_compare_page_set_hidden(KymoComparePage *self, GBytes *hidden)
{
    g_autoptr(GBytes) old = self->hidden;
    self->hidden = hidden != NULL ? g_bytes_ref(hidden) : NULL;
    if (self->loaded != NULL)
        rebuild_tree(self);
}

GtkWidget *kymo_compare_page_new(void)
{
    return g_object_new(KYMO_TYPE_COMPARE_PAGE, NULL);
}

static void kymo_compare_page_dispose(GObject *object)
{
    KymoComparePage *self = KYMO_COMPARE_PAGE(object);
    forget(self);
    g_clear_pointer(&self->hidden, g_bytes_unref);
    G_OBJECT_CLASS(kymo_compare_page_parent_class)->dispose(object);
}

static void kymo_compare_page_class_init(KymoComparePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_compare_page_dispose;
    g_type_ensure(KYMO_TYPE_COMPARE_PANE);
    KYMO_TEMPLATE("compare-page");
    KYMO_CHILD(KymoComparePage, stack);
    KYMO_CHILD(KymoComparePage, status);
    KYMO_CHILD(KymoComparePage, spinner);
    KYMO_CHILD(KymoComparePage, content);
    KYMO_CHILD(KymoComparePage, warnings);
    KYMO_CHILD(KymoComparePage, summary);
    KYMO_CHILD(KymoComparePage, files);
    KYMO_CHILD(KymoComparePage, explanation);
    KYMO_CHILD(KymoComparePage, above_and_below);
    KYMO_CHILD(KymoComparePage, rows);
    KYMO_CHILD(KymoComparePage, flame);
    KYMO_CHILD(KymoComparePage, environment);
}

static void kymo_compare_page_init(KymoComparePage *self)
{
    static const KymoComparePaneOps rows = {draw_rows, measure_rows, describe_row, click_row};
    static const KymoComparePaneOps flame = {draw_flame, measure_flame, describe_node, click_node};
    static const KymoComparePaneOps environment = {draw_environment, measure_environment,
                                                   describe_fact, NULL};
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_compare_pane_set_ops(self->rows, &rows, self);
    kymo_compare_pane_set_ops(self->flame, &flame, self);
    kymo_compare_pane_set_ops(self->environment, &environment, self);
}
