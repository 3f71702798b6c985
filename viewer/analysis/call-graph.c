#include "viewer/analysis/call-graph.h"

#include <string.h>

#include "schema/layers.h"
#include "schema/store.h"
#include "viewer/analysis/units.h"

/* A bottom-up tree can have as many nodes as the sum of all paths' depths. */
#define MAX_CALLER_STEPS 400000
#define FEWEST_CALLERS 4
/* What the threads of one tree share. */
#define MAX_THREAD_PATHS 100000

typedef struct {
    KymoCallTree *tree;
    guint32 top; /* the root, or a thread's node */
    const KymoTraceInfo *info;
    const guint8 *hidden;
    double least_ns; /* lighter paths are folded */
    guint64 max_steps;
} Graft;

static gboolean is_hidden(const Graft *graft, guint32 descriptor)
{
    return graft->hidden != NULL && graft->hidden[descriptor];
}

static guint32 add_named(const Graft *graft, guint32 parent, guint32 descriptor, gint64 count,
                         double time_ns)
{
    return kymo_call_tree_add_child(graft->tree, parent, &graft->info->descriptors[descriptor],
                                    count, time_ns);
}

typedef struct {
    guint32 shown;           /* the path itself, or its nearest ancestor that is not hidden */
    guint32 depth;           /* of shown */
    gint64 self_ns, lent_ns; /* its own, and that of hidden blocks below it */
} Step;

static Step *measure_steps(const Graft *graft, const KymoTotals *totals)
{
    Step *steps = g_new0(Step, totals->n_paths);
    for (guint32 i = 1; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        Step *parent = &steps[path->parent];
        gboolean hidden = is_hidden(graft, path->descriptor);
        steps[i] = (Step){hidden ? parent->shown : i, parent->depth + !hidden,
                          path->total_ns - path->folded_ns, 0};
        parent->self_ns -= path->total_ns;
    }
    for (guint32 i = 1; i < totals->n_paths; i++)
        if (steps[i].shown != i)
            steps[steps[i].shown].lent_ns += steps[i].self_ns;
    return steps;
}

static guint32 affordable_depth(const Graft *graft, const Step *steps, gsize n_steps)
{
    for (guint32 limit = 1 << 17;; limit /= 2) {
        guint64 sum = 0;
        for (gsize i = 0; i < n_steps; i++)
            sum += MIN(steps[i].depth, limit);
        if (sum <= graft->max_steps || limit <= FEWEST_CALLERS)
            return limit;
    }
}

/* Self time is known exactly for each name. What the kept paths do not explain has a folded
 * caller. */
static void graft_bottom_up(const Graft *graft, const KymoTotals *totals)
{
    g_autofree Step *steps = measure_steps(graft, totals);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autofree KymoTotal *rest = g_memdup2(totals->rows, totals->n_rows * sizeof *rest);
    for (gsize i = 0; i < totals->n_rows; i++)
        g_hash_table_insert(rows, GUINT_TO_POINTER(rest[i].descriptor), &rest[i]);

    guint32 max_depth = affordable_depth(graft, steps, totals->n_paths);
    for (guint32 i = 1; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        KymoTotal *row = g_hash_table_lookup(rows, GUINT_TO_POINTER(path->descriptor));
        double time_ns = (double)steps[i].self_ns + (double)steps[i].lent_ns;
        if (row == NULL || (steps[i].shown == i && time_ns < graft->least_ns && !steps[i].lent_ns))
            continue;
        row->self_ns -= steps[i].self_ns;
        row->count -= path->count;
        guint32 node = graft->top, at = steps[i].shown == i ? i : 0;
        for (guint32 depth = 0; at != 0 && depth < max_depth; depth++) {
            node = add_named(graft, node, totals->paths[at].descriptor, path->count, time_ns);
            at = steps[totals->paths[at].parent].shown;
        }
        if (at != 0)
            kymo_call_tree_add_child(graft->tree, node, NULL, 0, time_ns);
    }
    for (const KymoTotal *row = rest; row < rest + totals->n_rows; row++) {
        double time_ns = (double)row->self_ns;
        if (time_ns <= 0)
            continue;
        gboolean is_named = !is_hidden(graft, row->descriptor) && time_ns >= graft->least_ns;
        guint32 node = is_named ? add_named(graft, graft->top, row->descriptor, row->count, time_ns)
                                : graft->top;
        kymo_call_tree_add_child(graft->tree, node, NULL, 0, time_ns);
    }
}

static void graft_top_down(const Graft *graft, const KymoTotals *totals)
{
    enum { FOLDED = G_MAXINT32 };
    g_autofree guint32 *nodes = g_new(guint32, totals->n_paths);
    nodes[0] = graft->top;
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        guint32 above = nodes[path->parent];
        gboolean is_light = i > 0 && (double)path->total_ns < graft->least_ns;
        double folded_ns = (double)(is_light ? path->total_ns : path->folded_ns);
        if (above != FOLDED && i > 0 && !is_light && !is_hidden(graft, path->descriptor))
            above = add_named(graft, above, path->descriptor, path->count, (double)path->total_ns);
        if (above != FOLDED && folded_ns > 0)
            kymo_call_tree_add_child(graft->tree, above, NULL, 0, folded_ns);
        nodes[i] = is_light ? FOLDED : above;
    }
}

static void graft_totals(const Graft *graft, const KymoTotals *totals, KymoCallShape shape)
{
    if (shape.bottom_up)
        graft_bottom_up(graft, totals);
    else
        graft_top_down(graft, totals);
}

typedef struct {
    const KymoTotalsQuery *whole;
    guint32 thread, n_threads;
} ThreadProgress;

static gboolean report_thread(double fraction, gpointer data)
{
    const ThreadProgress *at = data;
    return at->whole->progress == NULL ||
           at->whole->progress((at->thread - 1 + fraction) / at->n_threads,
                               at->whole->progress_data);
}

static gboolean graft_threads(Graft graft, KymoTrace *trace, const KymoTotalsQuery *query,
                              const KymoTotals *merged, KymoCallShape shape, GError **error)
{
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(kymo_trace_get_store(trace));
    guint32 first = kymo_layer_first(graft.info, query->layer),
            n_threads = graft.info->n_in_layer[query->layer];
    for (guint32 id = first; id < first + n_threads; id++) {
        KymoTotalsQuery own = *query;
        own.thread = id;
        own.progress = report_thread;
        own.progress_data = &(ThreadProgress){query, id + 1 - first, n_threads};
        if (id != query->thread)
            own.focus = NULL;
        g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &own, error);
        if (totals == NULL)
            return FALSE;
        if (totals->n_rows == 0)
            continue;
        gboolean is_trimmed = id != query->thread && totals->n_paths > MAX_THREAD_PATHS / n_threads;
        graft.least_ns = is_trimmed ? (double)merged->paths[0].total_ns / MAX_THREAD_PATHS : 0;
        graft.max_steps = MAX_CALLER_STEPS / n_threads;
        graft.top = kymo_call_tree_add_thread(graft.tree, &graft.info->threads[id]);
        graft_totals(&graft, totals, shape);
    }
    return TRUE;
}

KymoCallTree *kymo_call_graph_query(KymoTrace *trace, const KymoTotalsQuery *query,
                                    const KymoTotals *merged, KymoCallShape shape, GError **error)
{
    g_autoptr(KymoCallTree) tree = kymo_call_tree_new();
    tree->weight_scale = kymo_trace_get_info(trace)->weight_scale;
    Graft graft = {tree, KYMO_CALL_ROOT,  kymo_trace_get_info(trace), query->hidden,
                   0,    MAX_CALLER_STEPS};
    if (shape.by_thread) {
        if (!graft_threads(graft, trace, query, merged, shape, error))
            return NULL;
    } else if (query->focus != NULL) {
        g_autoptr(KymoTotals) focused = kymo_trace_query_totals(trace, query, error);
        if (focused == NULL)
            return NULL;
        graft_totals(&graft, focused, shape);
    } else {
        graft_totals(&graft, merged, shape);
    }
    kymo_call_tree_arrange(tree);
    return g_steal_pointer(&tree);
}

KymoCallMatches kymo_call_graph_search(const KymoCallTree *tree, const char *text)
{
    KymoCallMatches matches = {.nodes = g_new0(guint8, tree->n_nodes)};
    g_autofree guint8 *covered = g_new0(guint8, tree->n_nodes);
    for (guint32 i = 1; i < tree->n_nodes; i++) {
        const KymoCallNode *node = &tree->nodes[i];
        matches.nodes[i] = node->descriptor != 0 && strcasestr(node->name, text) != NULL;
        covered[i] = covered[node->parent] || matches.nodes[i];
        if (matches.nodes[i] && !covered[node->parent] && node->total_ns > 0)
            matches.share += node->total_ns / tree->nodes->total_ns;
        matches.at_least |= node->folded && !covered[i];
    }
    return matches;
}

char *kymo_call_matches_describe(const KymoCallMatches *matches)
{
    if (matches->share == 0)
        return g_strdup(matches->at_least ? "No match outside smaller paths" : "No match");
    g_autofree char *share = kymo_format_share(matches->share);
    return g_strconcat(matches->at_least ? "At least " : "", share, " matches", NULL);
}
