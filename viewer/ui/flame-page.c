#include "viewer/ui/flame-page.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/flame.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/rows.h"
#include "viewer/ui/template.h"

struct _KymoFlamePage {
    AdwBin parent_instance;
    GtkWidget *canvas, *whole_button;
    GtkScrollbar *scrollbar;
    GtkAdjustment *scroll;
    GtkLabel *scope;
    GtkSpinner *spinner;
    GtkColumnView *table;
    KymoRows *rows;

    KymoDocument *document;
    KymoCallTree *tree;
    KymoFlame flame;
    GArray *names;       /* of KymoNameTotal */
    gboolean is_stale;   /* the range or what is hidden changed since names was made */
    gboolean is_focused; /* the newest query folds the paths off its focus */
};

G_DEFINE_FINAL_TYPE(KymoFlamePage, kymo_flame_page, ADW_TYPE_BIN)

typedef struct {
    const KymoTraceInfo *info;
    KymoTotalsQuery query;
    guint8 *hidden;
    GArray *focus; /* or NULL */
    KymoCallTree *tree;
    GArray *names;
} TotalsJob;

static gboolean keep_going(double fraction, gpointer cancellable)
{
    return !g_cancellable_is_cancelled(cancellable);
}

static gboolean run_job(gpointer data, KymoTrace *trace, GCancellable *cancellable, GError **error)
{
    TotalsJob *job = data;
    job->query.hidden = job->hidden;
    job->query.progress = keep_going;
    job->query.progress_data = cancellable;
    if (job->focus != NULL) {
        job->query.focus = (const guint32 *)job->focus->data;
        job->query.focus_depth = job->focus->len;
    }
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &job->query, error);
    if (totals == NULL)
        return FALSE;
    job->tree = kymo_call_tree_new();
    kymo_call_tree_add(job->tree, KYMO_CALL_NEW, job->info, totals, job->hidden, 1);
    job->names = kymo_totals_by_name(job->info, totals, job->hidden);
    return TRUE;
}

static void lay_out(KymoFlamePage *self)
{
    KymoFlame *flame = &self->flame;
    flame->width = gtk_widget_get_width(self->canvas);
    flame->height = gtk_widget_get_height(self->canvas);
    double height = self->tree ? kymo_flame_measure(flame) : 0;
    kymo_scrollbar_fit(self->scrollbar, height, flame->height);
    gtk_widget_queue_draw(self->canvas);
}

static void finish_job(gpointer data, gpointer listener)
{
    TotalsJob *job = data;
    KymoFlamePage *self = listener;
    g_autoptr(KymoCallTree) old = self->tree;
    self->flame.tree = self->tree = g_steal_pointer(&job->tree);
    self->flame.zoom = old ? kymo_call_tree_find_same(self->tree, old, self->flame.zoom) : 0;
    self->flame.outlined = KYMO_CALL_ROOT;
    gtk_spinner_stop(self->spinner);
    lay_out(self);
    if (!self->is_stale)
        return;
    self->is_stale = FALSE;
    kymo_rows_set_count(self->rows, 0);
    g_clear_pointer(&self->names, g_array_unref);
    self->names = g_steal_pointer(&job->names);
    kymo_rows_set_count(self->rows, self->names->len);
}

static void free_job(gpointer data)
{
    g_autofree TotalsJob *job = data;
    g_free(job->hidden);
    g_clear_pointer(&job->focus, g_array_unref);
    g_clear_pointer(&job->tree, kymo_call_tree_free);
    g_clear_pointer(&job->names, g_array_unref);
}

/* Takes focus, which may be NULL. */
static void query(KymoFlamePage *self, GArray *focus)
{
    static const KymoJobOps ops = {run_job, finish_job, free_job};
    const KymoDocument *document = self->document;
    TotalsJob job = {.info = document->info,
                     .query = KYMO_TOTALS_QUERY_ALL,
                     .hidden = g_memdup2(document->hidden, document->info->n_descriptors + 1),
                     .focus = focus};
    if (kymo_document_has_range(document)) {
        job.query.from_ns = document->range.from_ns;
        job.query.to_ns = document->range.to_ns;
    }
    self->is_focused = focus != NULL;
    gtk_spinner_start(self->spinner);
    kymo_worker_cancel(document->workers[KYMO_WORKER_TOTALS]);
    kymo_worker_submit(document->workers[KYMO_WORKER_TOTALS], &ops, g_memdup2(&job, sizeof job),
                       self);
}

static void update(KymoFlamePage *self)
{
    const KymoDocument *document = self->document;
    if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    g_autofree char *from = kymo_format_instant(document->range.from_ns);
    g_autofree char *length =
        kymo_format_duration((double)document->range.to_ns - (double)document->range.from_ns);
    g_autofree char *range = g_strdup_printf("Selected range: %s from %s", length, from);
    gtk_label_set_text(self->scope, kymo_document_has_range(document) ? range : "Whole trace");
    gtk_widget_set_visible(self->whole_button, kymo_document_has_range(document));
    query(self, NULL);
}

static void invalidate(KymoFlamePage *self)
{
    self->is_stale = TRUE;
    kymo_worker_cancel(self->document->workers[KYMO_WORKER_TOTALS]);
    update(self);
}

static void zoom_to(KymoFlamePage *self, guint32 node)
{
    const KymoCallNode *clicked = &self->tree->nodes[node];
    self->flame.zoom = clicked->folded ? clicked->parent : node;
    lay_out(self);
    if (node != KYMO_CALL_ROOT && kymo_call_tree_has_folded(self->tree, node))
        query(self, kymo_call_tree_dup_focus(self->tree, self->document->info, node));
    else if (node == KYMO_CALL_ROOT && self->is_focused)
        query(self, NULL);
}

static guint32 pick(KymoFlamePage *self, double x, double y)
{
    return self->tree ? kymo_flame_pick(&self->flame, x, y) : KYMO_FLAME_NO_NODE;
}

static void on_click(KymoFlamePage *self, int n_presses, double x, double y)
{
    gtk_widget_grab_focus(self->canvas);
    guint32 node = pick(self, x, y);
    if (node != KYMO_FLAME_NO_NODE)
        zoom_to(self, node);
}

static void on_motion(KymoFlamePage *self, double x, double y)
{
    guint32 node = pick(self, x, y);
    gtk_widget_set_cursor_from_name(self->canvas, node != KYMO_FLAME_NO_NODE ? "pointer" : NULL);
}

static gboolean on_scroll(KymoFlamePage *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    gtk_adjustment_set_value(self->scroll, gtk_adjustment_get_value(self->scroll) +
                                               kymo_scroll_distance_px(controller, dy));
    return GDK_EVENT_STOP;
}

static void on_draw(KymoFlamePage *self, cairo_t *cr)
{
    self->flame.theme = kymo_current_theme();
    self->flame.scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    if (self->tree != NULL)
        kymo_flame_draw(&self->flame, cr);
}

static gboolean on_tooltip(KymoFlamePage *self, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
    guint32 index = pick(self, x, y);
    if (index == KYMO_FLAME_NO_NODE)
        return FALSE;
    const KymoCallNode *node = &self->tree->nodes[index];
    g_autofree char *total = kymo_format_duration(node->total_ns);
    g_autofree char *own = kymo_format_duration(node->self_ns);
    g_autofree char *count = kymo_format_quantity(node->count, "block", "blocks");
    g_autofree char *more = node->count > 0 ? g_strdup_printf("\n%s self\n%s", own, count)
                                            : g_strdup(node->folded ? "\nClick to resolve" : "");
    g_autofree char *markup =
        g_markup_printf_escaped("<b>%s</b>\n%s, %.1f%% of all%s", node->name, total,
                                100 * node->total_ns / self->tree->nodes->total_ns, more);
    gtk_tooltip_set_markup(tooltip, markup);
    return TRUE;
}

static void act_reset_zoom(GtkWidget *widget, const char *name, GVariant *parameter)
{
    if (KYMO_FLAME_PAGE(widget)->tree != NULL)
        zoom_to(KYMO_FLAME_PAGE(widget), KYMO_CALL_ROOT);
}

static void act_show_whole(GtkWidget *widget, const char *name, GVariant *parameter)
{
    kymo_document_select_range(KYMO_FLAME_PAGE(widget)->document, (KymoRange){0});
}

enum { FIELD_NAME, FIELD_COUNT, FIELD_TOTAL, FIELD_SELF, FIELD_MEAN, FIELD_MAX };

static const KymoNameTotal *row_at(gpointer self, guint32 index)
{
    return &g_array_index(((KymoFlamePage *)self)->names, KymoNameTotal, index);
}

static double number_of(const KymoNameTotal *row, int field)
{
    const double numbers[] = {[FIELD_COUNT] = (double)row->count,
                              [FIELD_TOTAL] = (double)row->total_ns,
                              [FIELD_SELF] = (double)row->self_ns,
                              [FIELD_MEAN] = row->mean_ns,
                              [FIELD_MAX] = (double)row->max_ns};
    return numbers[field];
}

static char *cell_text(gpointer self, guint32 index, int field)
{
    const KymoNameTotal *row = row_at(self, index);
    if (field == FIELD_NAME)
        return g_strdup(row->name);
    return field == FIELD_COUNT ? kymo_format_count(row->count)
                                : kymo_format_duration(number_of(row, field));
}

static const KymoDescriptor *cell_swatch(gpointer self, guint32 index)
{
    return &((KymoFlamePage *)self)->document->info->descriptors[row_at(self, index)->name_id];
}

/* The first click on a number's heading puts the greatest first. */
static int compare_cells(gpointer self, guint32 a, guint32 b, int field)
{
    if (field == FIELD_NAME)
        return gtk_ordering_from_cmpfunc(
            g_ascii_strcasecmp(row_at(self, a)->name, row_at(self, b)->name));
    double left = number_of(row_at(self, a), field), right = number_of(row_at(self, b), field);
    return (left < right) - (left > right);
}

static const KymoColumnSpec columns[] = {
    {"Name", 0, FALSE, FIELD_NAME, cell_text, cell_swatch, compare_cells},
    {"Count", 130, TRUE, FIELD_COUNT, cell_text, NULL, compare_cells},
    {"Total", 110, TRUE, FIELD_TOTAL, cell_text, NULL, compare_cells},
    {"Self", 110, TRUE, FIELD_SELF, cell_text, NULL, compare_cells},
    {"Mean", 110, TRUE, FIELD_MEAN, cell_text, NULL, compare_cells},
    {"Max", 110, TRUE, FIELD_MAX, cell_text, NULL, compare_cells},
};

static gboolean kymo_flame_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_FLAME_PAGE(widget)->canvas);
}

static void kymo_flame_page_dispose(GObject *object)
{
    KymoFlamePage *self = KYMO_FLAME_PAGE(object);
    G_OBJECT_CLASS(kymo_flame_page_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_TOTALS]);
    g_clear_pointer(&self->tree, kymo_call_tree_free);
    g_clear_pointer(&self->names, g_array_unref);
    g_clear_object(&self->document);
}

static void kymo_flame_page_class_init(KymoFlamePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_flame_page_dispose;
    widget_class->grab_focus = kymo_flame_page_grab_focus;
    g_type_ensure(KYMO_TYPE_CANVAS);
    KYMO_TEMPLATE("flame-page");
    KYMO_CHILD(KymoFlamePage, canvas);
    KYMO_CHILD(KymoFlamePage, whole_button);
    KYMO_CHILD(KymoFlamePage, scrollbar);
    KYMO_CHILD(KymoFlamePage, scroll);
    KYMO_CHILD(KymoFlamePage, scope);
    KYMO_CHILD(KymoFlamePage, spinner);
    KYMO_CHILD(KymoFlamePage, table);
    KYMO_CALLBACK(update);
    KYMO_CALLBACK(lay_out);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_click);
    KYMO_CALLBACK(on_motion);
    KYMO_CALLBACK(on_scroll);
    KYMO_CALLBACK(on_tooltip);
    gtk_widget_class_install_action(widget_class, "flame.reset-zoom", NULL, act_reset_zoom);
    gtk_widget_class_install_action(widget_class, "flame.show-whole", NULL, act_show_whole);
}

static void kymo_flame_page_init(KymoFlamePage *self)
{
    self->is_stale = TRUE;
    gtk_widget_init_template(GTK_WIDGET(self));
    self->rows = kymo_table_set_up(self->table, columns, G_N_ELEMENTS(columns), self);
    kymo_listen_to(self->scroll, "value-changed", gtk_widget_queue_draw, self->canvas);
}

GtkWidget *kymo_flame_page_new(KymoDocument *document)
{
    KymoFlamePage *self = g_object_new(KYMO_TYPE_FLAME_PAGE, NULL);
    self->document = g_object_ref(document);
    kymo_listen_to(document, "range-changed", invalidate, self);
    kymo_listen_to(document, "hidden-changed", invalidate, self);
    kymo_listen_to(document, "failed", gtk_spinner_stop, self->spinner);
    return GTK_WIDGET(self);
}
