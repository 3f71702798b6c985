/* Call paths merged by name, of one trace or of two. It may outlive them. */
#pragma once

#include "schema/totals.h"

#define KYMO_CALL_ROOT 0
#define KYMO_CALL_FOLDED_NAME "(smaller paths)"

typedef enum { KYMO_CALL_NEW, KYMO_CALL_BASE } KymoCallSide;

typedef struct {
    /* Indexes. The root is no node's child or sibling, so 0 there means none. */
    guint32 parent, first_child, next_sibling;
    guint32 depth; /* the root's is 0 */
    const char *name;
    guint32 descriptor;    /* one of this name in the new trace, or 0 */
    guint32 thread;        /* the thread that the node stands for, or 0 */
    gint32 color;          /* its own, or KYMO_NO_COLOR */
    gboolean is_wait;      /* for the recorder */
    gboolean folded;       /* stands for the parent's paths that were too light to keep */
    gboolean base_unknown; /* the base has no such path, unless among its folded ones */
    gboolean new_unknown;  /* the same of the new side, once the tree is widened */
    gint64 count, base_count;
    double total_ns, base_ns;
    double self_ns, base_self_ns;
    double offset_ns; /* of its left edge from the root's; children lie heaviest first */
    double spare_ns;  /* width beyond total_ns, for what the base had more of */
    double inner_ns;  /* the width of its children */
} KymoCallNode;

static inline double kymo_call_width(const KymoCallNode *node)
{
    return node->total_ns + node->spare_ns;
}

typedef struct {
    KymoCallNode *nodes; /* a parent comes before its children */
    guint32 n_nodes;
    gint64 weight_scale; /* as in KymoTraceInfo */
    /*< private >*/
    guint32 capacity;
    GStringChunk *names;
    GHashTable *children;
} KymoCallTree;

/* Just the root. */
KymoCallTree *kymo_call_tree_new(void);
void kymo_call_tree_free(KymoCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoCallTree, kymo_call_tree_free)

/* Adds paths to one side, with their times multiplied by scale. hidden is by descriptor id, or
 * NULL: such a block's children and self time go to its parent. */
void kymo_call_tree_add(KymoCallTree *tree, KymoCallSide side, const KymoTraceInfo *info,
                        const KymoTotals *totals, const guint8 *hidden, double scale);

/* These build the new side a node at a time, and return the node. A NULL descriptor stands for the
 * folded remainder. Arrange the tree afterwards. */
guint32 kymo_call_tree_add_thread(KymoCallTree *tree, const KymoThread *thread);
guint32 kymo_call_tree_add_child(KymoCallTree *tree, guint32 parent,
                                 const KymoDescriptor *descriptor, gint64 count, double time_ns);
void kymo_call_tree_arrange(KymoCallTree *tree);

/* Makes each node as wide as its children and the greater of its two self times, so that what
 * shrank or is gone keeps its room. Call it last. */
void kymo_call_tree_widen(KymoCallTree *tree);

/* The child of that name, or KYMO_CALL_ROOT if there is none. */
guint32 kymo_call_tree_find_child(const KymoCallTree *tree, guint32 parent, const char *name);

/* The node with the path that node has in another tree, or else its nearest ancestor. */
guint32 kymo_call_tree_find_same(const KymoCallTree *tree, const KymoCallTree *other, guint32 node);

/* The name_ids from the top level down to node, for KymoTotalsQuery.focus. thread gets the thread
 * that it lies under, or 0. (transfer full) */
GArray *kymo_call_tree_dup_focus(const KymoCallTree *tree, const KymoTraceInfo *info, guint32 node,
                                 guint32 *thread);

/* Whether node is folded or has a folded node below it. */
gboolean kymo_call_tree_has_folded(const KymoCallTree *tree, guint32 node);
