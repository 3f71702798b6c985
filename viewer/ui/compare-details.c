#include "viewer/ui/compare-details.h"

#include "viewer/ui/canvas.h"
#include "viewer/ui/compare-pane.h"
#include "viewer/ui/flame-view.h"
#include "viewer/ui/template.h"

struct _KymoCompareDetails {
    AdwBin parent_instance;
    GtkWidget *figures, *samples, *paths, *flame_heading;
    KymoFlameView *flame;
    KymoComparePane *causes, *costs;

    const KymoChangeList *list;
    const KymoExplanation *explanation;
    KymoDocument *document;
    GPtrArray *cost_rows;   /* or NULL */
    const KymoCause *cause; /* the selected one, or NULL */
    guint8 *matches;        /* its boxes */
};

G_DEFINE_FINAL_TYPE(KymoCompareDetails, kymo_compare_details, ADW_TYPE_BIN)

static void draw_samples(KymoCompareDetails *self, cairo_t *cr)
{
    KymoCompareView view = kymo_compare_view_of(self->samples);
    if (self->list != NULL)
        kymo_compare_samples_draw(&view, self->list, cr);
}

static void draw_flame_heading(KymoCompareDetails *self, cairo_t *cr)
{
    if (self->explanation != NULL)
        kymo_compare_flame_draw_heading(cr, kymo_current_theme(),
                                        gtk_widget_get_width(self->flame_heading),
                                        kymo_compare_flame_caption(self->explanation));
}

static void draw_causes(gpointer data, const KymoCompareView *view, cairo_t *cr)
{
    KymoCompareDetails *self = data;
    kymo_compare_causes_draw(view, self->explanation, self->cause, cr);
}

static char *describe_cause(gpointer data, gconstpointer row)
{
    return kymo_compare_cause_describe(KYMO_COMPARE_DETAILS(data)->explanation->tree, row);
}

static void draw_costs(gpointer data, const KymoCompareView *view, cairo_t *cr)
{
    KymoCompareDetails *self = data;
    kymo_compare_costs_draw(view, self->list, self->cost_rows, cr);
}

static char *describe_cost(gpointer data, gconstpointer row)
{
    return kymo_compare_cost_describe(row);
}

static void on_node_chosen(KymoCompareDetails *self, guint node)
{
    guint32 descriptor = self->explanation->tree->nodes[node].descriptor;
    kymo_document_highlight(self->document, descriptor);
}

/* The widest box of a name, or the root. */
static guint32 find_widest(const KymoCallTree *tree, const char *name)
{
    guint32 best = KYMO_CALL_ROOT;
    for (guint32 i = 1; i < tree->n_nodes; i++)
        if (g_str_equal(tree->nodes[i].name, name) &&
            (best == KYMO_CALL_ROOT ||
             kymo_call_width(&tree->nodes[i]) > kymo_call_width(&tree->nodes[best])))
            best = i;
    return best;
}

static void mark_cause(KymoCompareDetails *self, const KymoCause *cause)
{
    const KymoCallTree *tree = self->explanation->tree;
    self->cause = cause;
    g_free(self->matches);
    self->matches = cause != NULL ? g_new0(guint8, tree->n_nodes) : NULL;
    for (guint32 i = 1; i < tree->n_nodes && cause != NULL; i++)
        self->matches[i] = g_str_equal(tree->nodes[i].name, cause->name);
    kymo_flame_view_set_matches(self->flame, self->matches);
    kymo_compare_pane_show(self->causes, self->explanation->causes, cause);
}

static void choose_cause(gpointer data, gconstpointer row)
{
    KymoCompareDetails *self = data;
    mark_cause(self, row);
    guint32 node =
        row != NULL ? find_widest(self->explanation->tree, self->cause->name) : KYMO_CALL_ROOT;
    kymo_flame_view_zoom(self->flame, KYMO_CALL_ROOT);
    kymo_flame_view_outline(self->flame, node);
    on_node_chosen(self, node);
}

static guint32 find_path(const KymoCallTree *tree, const KymoNameChange *path)
{
    g_autofree const char **names = g_new(const char *, path->depth + 1);
    for (const KymoNameChange *step = path; step != NULL; step = step->parent)
        names[step->depth] = step->name;
    guint32 node = kymo_call_tree_find_child(tree, KYMO_CALL_ROOT, names[0]);
    for (guint depth = 1; depth <= path->depth && node != KYMO_CALL_ROOT; depth++)
        node = kymo_call_tree_find_child(tree, node, names[depth]);
    return node;
}

void kymo_compare_details_show(KymoCompareDetails *self, const KymoChangeList *list,
                               const KymoExplanation *explanation, KymoDocument *document)
{
    const KymoCallTree *tree = explanation->tree;
    const KymoNameChange *name = kymo_change_list_name(list);
    gboolean is_other = explanation != self->explanation;
    self->list = list;
    self->explanation = explanation;
    self->document = document;
    if (is_other)
        kymo_flame_view_set_tree(self->flame, tree, FALSE);
    mark_cause(self, NULL);
    if (name != NULL) {
        kymo_flame_view_zoom(self->flame, KYMO_CALL_ROOT);
        if (name->kind == KYMO_KIND_BLOCK)
            kymo_flame_view_outline(self->flame, list->kind == KYMO_LIST_PATHS
                                                     ? find_path(tree, name)
                                                     : find_widest(tree, name->name));
    }
    g_autoptr(GPtrArray) old_rows G_GNUC_UNUSED = self->cost_rows;
    self->cost_rows = kymo_compare_costs_of_selected(list);
    kymo_compare_pane_show(self->costs, self->cost_rows, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->costs), self->cost_rows->len > 0);
    gtk_widget_set_visible(self->figures, tree->weight_scale == 0);
    gtk_widget_set_visible(self->paths, tree->n_nodes > 1);
    gtk_widget_queue_draw(self->samples);
    gtk_widget_queue_draw(self->flame_heading);
}

static void kymo_compare_details_finalize(GObject *object)
{
    g_free(KYMO_COMPARE_DETAILS(object)->matches);
    g_clear_pointer(&KYMO_COMPARE_DETAILS(object)->cost_rows, g_ptr_array_unref);
    G_OBJECT_CLASS(kymo_compare_details_parent_class)->finalize(object);
}

static void kymo_compare_details_class_init(KymoCompareDetailsClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = kymo_compare_details_finalize;
    g_type_ensure(KYMO_TYPE_CANVAS);
    g_type_ensure(KYMO_TYPE_COMPARE_PANE);
    g_type_ensure(KYMO_TYPE_FLAME_VIEW);
    KYMO_TEMPLATE("compare-details");
    KYMO_CHILD(KymoCompareDetails, figures);
    KYMO_CHILD(KymoCompareDetails, costs);
    KYMO_CHILD(KymoCompareDetails, samples);
    KYMO_CHILD(KymoCompareDetails, paths);
    KYMO_CHILD(KymoCompareDetails, flame_heading);
    KYMO_CHILD(KymoCompareDetails, flame);
    KYMO_CHILD(KymoCompareDetails, causes);
    KYMO_CALLBACK(draw_samples);
    KYMO_CALLBACK(draw_flame_heading);
    KYMO_CALLBACK(on_node_chosen);
}

static void kymo_compare_details_init(KymoCompareDetails *self)
{
    static const KymoComparePaneOps causes = {draw_causes, describe_cause, choose_cause, NULL};
    static const KymoComparePaneOps costs = {draw_costs, describe_cost, NULL, NULL};
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_flame_view_show_changes(self->flame);
    kymo_compare_pane_set_ops(self->causes, "Where the change lies", &causes, self);
    kymo_compare_pane_set_ops(self->costs, "Counts", &costs, self);
}
