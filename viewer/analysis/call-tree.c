#include "viewer/analysis/call-tree.h"

#include <string.h>

#include "viewer/analysis/names.h"

typedef struct {
    guint32 parent, node;
    const char *name; /* NULL for the folded remainder, which no user's name can then match */
} Child;

static guint child_hash(gconstpointer data)
{
    const Child *child = data;
    return child->parent * 2654435761U + (child->name ? g_str_hash(child->name) : 0);
}

static gboolean child_equal(gconstpointer a, gconstpointer b)
{
    const Child *left = a, *right = b;
    return left->parent == right->parent && g_strcmp0(left->name, right->name) == 0;
}

KymoCallTree *kymo_call_tree_new(void)
{
    KymoCallTree *tree = g_new0(KymoCallTree, 1);
    tree->capacity = 64;
    tree->nodes = g_new(KymoCallNode, tree->capacity);
    tree->nodes[tree->n_nodes++] = (KymoCallNode){.name = "All", .color = KYMO_NO_COLOR};
    tree->names = g_string_chunk_new(4096);
    tree->children = g_hash_table_new_full(child_hash, child_equal, g_free, NULL);
    return tree;
}

void kymo_call_tree_free(KymoCallTree *tree)
{
    g_hash_table_unref(tree->children);
    g_string_chunk_free(tree->names);
    g_free(tree->nodes);
    g_free(tree);
}

guint32 kymo_call_tree_find_child(const KymoCallTree *tree, guint32 parent, const char *name)
{
    const Child *child = g_hash_table_lookup(tree->children, &(Child){parent, 0, name});
    return child ? child->node : KYMO_CALL_ROOT;
}

static guint32 ensure_child(KymoCallTree *tree, guint32 parent, const char *name)
{
    guint32 node = kymo_call_tree_find_child(tree, parent, name);
    if (node != KYMO_CALL_ROOT)
        return node;
    if (tree->n_nodes == tree->capacity) {
        tree->capacity *= 2;
        tree->nodes = g_renew(KymoCallNode, tree->nodes, tree->capacity);
    }
    Child child = {parent, tree->n_nodes++,
                   name ? g_string_chunk_insert_const(tree->names, name) : NULL};
    g_hash_table_add(tree->children, g_memdup2(&child, sizeof child));
    tree->nodes[child.node] = (KymoCallNode){
        .parent = parent,
        .depth = tree->nodes[parent].depth + 1,
        .name = name ? child.name : KYMO_CALL_FOLDED_NAME,
        .color = KYMO_NO_COLOR,
        .folded = name == NULL,
    };
    return child.node;
}

static void add_weight(KymoCallTree *tree, guint32 index, KymoCallSide side, gint64 count,
                       double time_ns)
{
    KymoCallNode *node = &tree->nodes[index];
    *(side == KYMO_CALL_NEW ? &node->count : &node->base_count) += count;
    *(side == KYMO_CALL_NEW ? &node->total_ns : &node->base_ns) += time_ns;
    /* The root is the sum of what is shown, so a hidden top-level block leaves no gap. */
    if (tree->nodes[node->parent].thread != 0)
        tree->nodes[node->parent].total_ns += time_ns;
    if (node->depth == 1 || tree->nodes[node->parent].thread != 0)
        *(side == KYMO_CALL_NEW ? &tree->nodes->total_ns : &tree->nodes->base_ns) += time_ns;
}

static int compare_lightest_first(gconstpointer a, gconstpointer b, gpointer data)
{
    const KymoCallNode *nodes = data;
    const KymoCallNode *left = &nodes[*(const guint32 *)a], *right = &nodes[*(const guint32 *)b];
    if (kymo_call_width(left) != kymo_call_width(right))
        return kymo_call_width(left) < kymo_call_width(right) ? -1 : 1;
    return strcmp(right->name, left->name);
}

void kymo_call_tree_arrange(KymoCallTree *tree)
{
    KymoCallNode *nodes = tree->nodes;
    g_autofree guint32 *order = g_new(guint32, tree->n_nodes);
    for (guint32 i = 0; i < tree->n_nodes; i++) {
        order[i] = i;
        nodes[i].first_child = 0;
        nodes[i].self_ns = nodes[i].total_ns;
        nodes[i].base_self_ns = nodes[i].base_ns;
    }
    g_qsort_with_data(order + 1, (int)tree->n_nodes - 1, sizeof *order, compare_lightest_first,
                      nodes);
    for (guint32 i = 1; i < tree->n_nodes; i++) {
        KymoCallNode *node = &nodes[order[i]], *parent = &nodes[node->parent];
        node->next_sibling = parent->first_child;
        parent->first_child = order[i];
        parent->self_ns = MAX(parent->self_ns - node->total_ns, 0);
        parent->base_self_ns = MAX(parent->base_self_ns - node->base_ns, 0);
    }
    for (guint32 i = 0; i < tree->n_nodes; i++) {
        double offset_ns = nodes[i].offset_ns;
        guint32 folded = nodes[i].base_ns > 0 ? kymo_call_tree_find_child(tree, i, NULL) : 0;
        gboolean base_is_folded = nodes[i].base_unknown || (folded && nodes[folded].base_ns > 0);
        for (guint32 child = nodes[i].first_child; child != 0; child = nodes[child].next_sibling) {
            nodes[child].offset_ns = offset_ns;
            nodes[child].base_unknown = base_is_folded && nodes[child].base_ns <= 0;
            offset_ns += kymo_call_width(&nodes[child]);
        }
        nodes[i].inner_ns = offset_ns - nodes[i].offset_ns;
    }
}

void kymo_call_tree_widen(KymoCallTree *tree)
{
    KymoCallNode *nodes = tree->nodes;
    for (guint32 i = 1; i < tree->n_nodes; i++) {
        guint32 folded = kymo_call_tree_find_child(tree, nodes[i].parent, NULL);
        nodes[i].new_unknown = nodes[i].total_ns <= 0 && (nodes[nodes[i].parent].new_unknown ||
                                                          (folded && nodes[folded].total_ns > 0));
    }
    for (guint32 i = tree->n_nodes - 1; i > 0; i--) {
        nodes[i].spare_ns += MAX(nodes[i].base_self_ns - nodes[i].self_ns, 0);
        nodes[nodes[i].parent].spare_ns += nodes[i].spare_ns;
    }
    kymo_call_tree_arrange(tree);
}

static guint32 add_named(KymoCallTree *tree, guint32 parent, KymoCallSide side,
                         const KymoDescriptor *descriptor, gint64 count, double time_ns)
{
    guint32 index = ensure_child(tree, parent, descriptor ? descriptor->name : NULL);
    add_weight(tree, index, side, count, time_ns);
    KymoCallNode *node = &tree->nodes[index];
    if (descriptor == NULL)
        return index;
    if (side == KYMO_CALL_NEW && node->descriptor == 0)
        node->descriptor = descriptor->id;
    node->is_wait |= descriptor->kind == KYMO_KIND_WAIT;
    if (node->color == KYMO_NO_COLOR)
        node->color = descriptor->color;
    return index;
}

guint32 kymo_call_tree_add_child(KymoCallTree *tree, guint32 parent,
                                 const KymoDescriptor *descriptor, gint64 count, double time_ns)
{
    return add_named(tree, parent, KYMO_CALL_NEW, descriptor, count, time_ns);
}

guint32 kymo_call_tree_add_thread(KymoCallTree *tree, const KymoThread *thread)
{
    g_autofree char *title = kymo_thread_dup_title(thread);
    /* Thread ids are reused, and a named track can be several threads. */
    g_autofree char *unique = kymo_call_tree_find_child(tree, KYMO_CALL_ROOT, title)
                                  ? g_strdup_printf("%s #%u", title, thread->id)
                                  : g_strdup(title);
    guint32 node = ensure_child(tree, KYMO_CALL_ROOT, unique);
    tree->nodes[node].thread = thread->id;
    return node;
}

void kymo_call_tree_add(KymoCallTree *tree, KymoCallSide side, const KymoTraceInfo *info,
                        const KymoTotals *totals, const guint8 *hidden, double scale)
{
    g_autofree guint32 *node_of_path = g_new0(guint32, totals->n_paths);
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        guint32 index = node_of_path[path->parent];
        if (i > 0 && !(hidden && hidden[path->descriptor])) {
            index = add_named(tree, index, side, &info->descriptors[path->descriptor], path->count,
                              (double)path->total_ns * scale);
        }
        node_of_path[i] = index;
        if (path->folded_ns > 0)
            add_weight(tree, ensure_child(tree, index, NULL), side, 0,
                       (double)path->folded_ns * scale);
    }
    kymo_call_tree_arrange(tree);
}

/* The nodes from the top level down to node, leaving out a folded one. */
static GArray *dup_path(const KymoCallTree *tree, guint32 node)
{
    if (tree->nodes[node].folded)
        node = tree->nodes[node].parent;
    GArray *path = g_array_sized_new(FALSE, FALSE, sizeof(guint32), tree->nodes[node].depth + 1);
    g_array_set_size(path, tree->nodes[node].depth);
    for (; node != KYMO_CALL_ROOT; node = tree->nodes[node].parent)
        g_array_index(path, guint32, tree->nodes[node].depth - 1) = node;
    return path;
}

guint32 kymo_call_tree_find_same(const KymoCallTree *tree, const KymoCallTree *other, guint32 node)
{
    g_autoptr(GArray) path = dup_path(other, node);
    guint32 found = KYMO_CALL_ROOT;
    for (guint i = 0; i < path->len; i++) {
        const char *name = other->nodes[g_array_index(path, guint32, i)].name;
        guint32 child = kymo_call_tree_find_child(tree, found, name);
        if (child == KYMO_CALL_ROOT)
            break;
        found = child;
    }
    return found;
}

GArray *kymo_call_tree_dup_focus(const KymoCallTree *tree, const KymoTraceInfo *info, guint32 node,
                                 guint32 *thread)
{
    GArray *path = dup_path(tree, node);
    *thread = path->len > 0 ? tree->nodes[g_array_index(path, guint32, 0)].thread : 0;
    if (*thread != 0)
        g_array_remove_index(path, 0);
    for (guint i = 0; i < path->len; i++) {
        guint32 *step = &g_array_index(path, guint32, i);
        *step = info->descriptors[tree->nodes[*step].descriptor].name_id;
    }
    return path;
}

gboolean kymo_call_tree_has_folded(const KymoCallTree *tree, guint32 node)
{
    g_autofree guint8 *inside = g_new0(guint8, tree->n_nodes);
    for (guint32 i = node; i < tree->n_nodes; i++) {
        inside[i] = i == node || inside[tree->nodes[i].parent];
        if (inside[i] && tree->nodes[i].folded)
            return TRUE;
    }
    return FALSE;
}
