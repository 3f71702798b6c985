#include <string.h>

#include "viewer/analysis/call-graph.h"

typedef struct {
    GArray *rows;
    GHashTable *numbers; /* row + 1, by the address of a name, which a tree keeps only once */
    gint64 count;
    double total_ns;
} Neighbours;

static Neighbours neighbours_new(void)
{
    return (Neighbours){.rows = g_array_new(FALSE, FALSE, sizeof(KymoNeighbour)),
                        .numbers = g_hash_table_new(NULL, NULL)};
}

static void add(Neighbours *all, const char *name, guint32 descriptor, gint64 count, double time_ns)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(all->numbers, name));
    if (number == 0) {
        g_array_append_vals(all->rows, &(KymoNeighbour){name, descriptor, 0, 0}, 1);
        number = all->rows->len;
        g_hash_table_insert(all->numbers, (gpointer)name, GUINT_TO_POINTER(number));
    }
    g_array_index(all->rows, KymoNeighbour, number - 1).count += count;
    g_array_index(all->rows, KymoNeighbour, number - 1).total_ns += time_ns;
    all->count += count;
    all->total_ns += time_ns;
}

static int compare_heaviest_first(gconstpointer a, gconstpointer b)
{
    const KymoNeighbour *left = a, *right = b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    return strcmp(left->name, right->name);
}

/* What the kept paths do not explain lies in folded ones. */
static GArray *finish(Neighbours *all, const KymoNameTotal *name, gint64 missing_count)
{
    double missing_ns = (double)name->total_ns - all->total_ns;
    if (missing_ns >= 1 || missing_count > 0)
        add(all, KYMO_CALL_FOLDED_NAME, 0, MAX(missing_count, 0), MAX(missing_ns, 0));
    g_hash_table_unref(all->numbers);
    g_array_sort(all->rows, compare_heaviest_first);
    return all->rows;
}

static gboolean is_named(const KymoCallNode *node, const KymoNameTotal *name)
{
    return node->descriptor != 0 && g_str_equal(node->name, name->name);
}

GArray *kymo_call_graph_callers(const KymoCallTree *tree, const KymoNameTotal *name)
{
    Neighbours all = neighbours_new();
    g_autofree guint8 *inside = g_new0(guint8, tree->n_nodes);
    for (guint32 i = 1; i < tree->n_nodes; i++) {
        const KymoCallNode *node = &tree->nodes[i], *caller = &tree->nodes[node->parent];
        gboolean named = is_named(node, name);
        inside[i] = named || inside[node->parent];
        if (named)
            add(&all, caller->descriptor ? caller->name : "(top level)", caller->descriptor,
                node->count, inside[node->parent] ? 0 : node->total_ns);
    }
    return finish(&all, name, name->count - all.count);
}

GArray *kymo_call_graph_callees(const KymoCallTree *tree, const KymoNameTotal *name)
{
    Neighbours all = neighbours_new();
    g_autofree double *named_ns = g_new0(double, tree->n_nodes); /* in each node's subtree */
    double self_ns = 0;
    for (guint32 i = tree->n_nodes; i-- > 1;) {
        const KymoCallNode *node = &tree->nodes[i];
        if (is_named(node, name)) {
            named_ns[i] = node->total_ns;
            self_ns += node->self_ns;
        }
        named_ns[node->parent] += named_ns[i];
        if (!node->folded && is_named(&tree->nodes[node->parent], name))
            add(&all, node->name, node->descriptor, node->count, node->total_ns - named_ns[i]);
    }
    /* The tree lacks the self time in folded paths, and the totals that of hidden children. */
    double room_ns = (double)name->total_ns - all.total_ns;
    add(&all, "(self)", 0, 0, MAX(self_ns, MIN((double)name->self_ns, room_ns)));
    return finish(&all, name, 0);
}
