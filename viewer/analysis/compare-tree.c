#include "viewer/analysis/compare-tree.h"

#include <math.h>

#include "schema/cursors.h"
#include "sdk/bench/references.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/range-totals.h"

/* What scaling alone can make of equal self times. */
#define ROUNDING 1e-12
#define DOUBTFUL_RATIO 1.3

/* One side of one benchmark's traced pass, or of the whole trace. */
typedef struct {
    const KymoBenchmarkChange *benchmark; /* or NULL */
    KymoSide side;
    KymoTotals *totals;
    double scale;
    KymoPass pass;
} Part;

struct KymoPathComparison {
    const KymoTraceInfo *infos[KYMO_SIDES];
    GArray *parts;
    gboolean per_iteration;
};

static void part_clear(gpointer part)
{
    kymo_totals_free(((Part *)part)->totals);
}

/* Set-up is in no sample, so it is the cause of no change. The paths keep it, under its own name.
 */
static void take_set_up_from_rows(KymoTotals *totals, const KymoTraceInfo *info)
{
    g_autofree KymoTotal *set_up = g_new0(KymoTotal, (gsize)info->n_descriptors + 1);
    g_autofree guint8 *is_set_up = g_new0(guint8, totals->n_paths);
    for (gsize i = 1; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        is_set_up[i] = is_set_up[path->parent] ||
                       g_str_equal(info->descriptors[path->descriptor].name, KYMO_UNMEASURED_NAME);
        if (is_set_up[path->parent])
            set_up[totals->paths[path->parent].descriptor].self_ns -= path->total_ns;
        if (is_set_up[i]) {
            set_up[path->descriptor].self_ns += path->total_ns - path->folded_ns;
            set_up[path->descriptor].count += path->count;
        }
    }
    for (KymoTotal *row = totals->rows; row < totals->rows + totals->n_rows; row++) {
        row->self_ns -= set_up[row->descriptor].self_ns;
        row->count -= set_up[row->descriptor].count;
    }
}

static gboolean add_part(KymoPathComparison *self, KymoTrace *trace, Part part,
                         const KymoTotalsQuery *query, GError **error)
{
    part.totals = part.benchmark ? kymo_trace_query_totals(trace, query, error)
                                 : kymo_range_totals(trace, query, error);
    if (part.totals != NULL && part.benchmark != NULL)
        take_set_up_from_rows(part.totals, self->infos[part.side]);
    if (part.totals != NULL)
        g_array_append_val(self->parts, part);
    return part.totals != NULL;
}

/* Adds the first of the thread's blocks that is named after a wanted benchmark. Each traced pass
 * has a process to itself, in which little or nothing comes before that block. */
static gboolean add_pass_of_thread(KymoPathComparison *self, KymoTrace *trace, KymoSide side,
                                   guint32 thread, GHashTable *wanted, GError **error)
{
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, thread, G_MININT64, G_MAXINT64);
    GError *failure = NULL;
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, &failure)) != NULL;) {
        const char *name = self->infos[side]->descriptors[block->descriptor].name;
        const KymoBenchmarkChange *benchmark = g_hash_table_lookup(wanted, name);
        if (benchmark == NULL)
            continue;
        g_hash_table_remove(wanted, name);
        KymoPass pass = {block->start_ns, block->end_ns, benchmark->runs[side].traced_iterations,
                         self->infos[side]->threads[thread].process};
        Part part = {benchmark, side, NULL, 1 / (double)pass.iterations, pass};
        KymoTotalsQuery query = {.from_ns = block->start_ns, .to_ns = block->end_ns};
        return add_part(self, trace, part, &query, error);
    }
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

static gboolean add_passes(KymoPathComparison *self, KymoTrace *trace, KymoSide side,
                           GPtrArray *benchmarks, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < benchmarks->len; i++) {
        KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        if (benchmark->runs[KYMO_BASE].traced_iterations > 0 &&
            benchmark->runs[KYMO_NEW].traced_iterations > 0)
            g_hash_table_insert(wanted, benchmark->name, benchmark);
    }
    const KymoTraceInfo *info = self->infos[side];
    for (guint32 id = 1; id <= info->n_threads && g_hash_table_size(wanted) > 0; id++)
        if (info->threads[id].tid == info->threads[id].pid &&
            !add_pass_of_thread(self, trace, side, id, wanted, error))
            return FALSE;
    return TRUE;
}

KymoPathComparison *kymo_path_comparison_new(KymoTrace *const traces[KYMO_SIDES],
                                             const KymoTotalsQuery scopes[KYMO_SIDES],
                                             const KymoComparison *comparison, GError **error)
{
    g_autoptr(KymoPathComparison) self = g_new0(KymoPathComparison, 1);
    self->parts = g_array_new(FALSE, FALSE, sizeof(Part));
    g_array_set_clear_func(self->parts, part_clear);
    for (int side = 0; side < KYMO_SIDES; side++) {
        self->infos[side] = kymo_trace_get_info(traces[side]);
        if (!add_passes(self, traces[side], side, comparison->benchmarks, error))
            return NULL;
    }
    self->per_iteration = self->parts->len > 0;
    for (int side = 0; side < KYMO_SIDES && !self->per_iteration; side++) {
        Part whole = {.side = side, .scale = 1 / (double)MAX(self->infos[side]->weight_scale, 1)};
        if (!add_part(self, traces[side], whole, &scopes[side], error))
            return NULL;
    }
    return g_steal_pointer(&self);
}

void kymo_path_comparison_free(KymoPathComparison *paths)
{
    g_array_unref(paths->parts);
    g_free(paths);
}

gboolean kymo_path_comparison_is_per_iteration(const KymoPathComparison *paths)
{
    return paths->per_iteration;
}

KymoCallTree *kymo_path_comparison_merge(const KymoPathComparison *paths,
                                         const KymoBenchmarkChange *benchmark,
                                         guint8 *const hidden[KYMO_SIDES])
{
    KymoCallTree *tree = kymo_call_tree_new();
    for (int side = 0; side < KYMO_SIDES; side++) {
        const guint8 *flags = hidden ? hidden[side] : NULL;
        for (guint i = 0; i < paths->parts->len; i++) {
            const Part *part = &g_array_index(paths->parts, Part, i);
            if ((int)part->side == side && (benchmark == NULL || part->benchmark == benchmark))
                kymo_call_tree_add(tree, side == KYMO_BASE ? KYMO_CALL_BASE : KYMO_CALL_NEW,
                                   paths->infos[side], part->totals, flags, part->scale);
        }
    }
    tree->weight_scale = paths->infos[KYMO_NEW]->weight_scale > 0;
    kymo_call_tree_widen(tree);
    return tree;
}

const KymoPass *kymo_path_comparison_find_pass(const KymoPathComparison *paths,
                                               const KymoBenchmarkChange *benchmark, KymoSide side)
{
    const KymoPass *passes[KYMO_SIDES] = {NULL};
    for (guint i = 0; i < paths->parts->len && benchmark != NULL; i++) {
        const Part *part = &g_array_index(paths->parts, Part, i);
        if (part->benchmark == benchmark)
            passes[part->side] = &part->pass;
    }
    return passes[KYMO_BASE] != NULL && passes[KYMO_NEW] != NULL ? passes[side] : NULL;
}

static void cause_free(gpointer cause)
{
    g_free(((KymoCause *)cause)->name);
    g_free(cause);
}

static int order_causes(gconstpointer a, gconstpointer b)
{
    const KymoCause *left = *(KymoCause *const *)a, *right = *(KymoCause *const *)b;
    int order = kymo_order_doubles(&right->share, &left->share);
    return order != 0 ? order : strcmp(left->name, right->name);
}

static void add_causes(GPtrArray *causes, GHashTable *by_name, const Part *part,
                       const GArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        const KymoNameTotal *total = &g_array_index(names, KymoNameTotal, i);
        KymoCause *cause = g_hash_table_lookup(by_name, total->name);
        if (cause == NULL) {
            cause = g_new0(KymoCause, 1);
            cause->name = g_strdup(total->name);
            g_ptr_array_add(causes, cause);
            g_hash_table_insert(by_name, cause->name, cause);
        }
        cause->self_ns[part->side] += (double)total->self_ns * part->scale;
        cause->count[part->side] += (double)total->count * part->scale;
        cause->added_ns = cause->self_ns[KYMO_NEW] - cause->self_ns[KYMO_BASE];
    }
}

/* From the totals by name, which are exact where the paths are folded. */
static GPtrArray *find_causes(const KymoPathComparison *paths, const KymoBenchmarkChange *benchmark,
                              guint8 *const hidden[KYMO_SIDES])
{
    GPtrArray *causes = g_ptr_array_new_with_free_func(cause_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->parts->len; i++) {
        const Part *part = &g_array_index(paths->parts, Part, i);
        if (benchmark != NULL && part->benchmark != benchmark)
            continue;
        g_autoptr(GArray) names = kymo_totals_by_name(paths->infos[part->side], part->totals,
                                                      hidden ? hidden[part->side] : NULL);
        add_causes(causes, by_name, part, names);
    }
    double moved_ns = 0;
    for (guint i = 0; i < causes->len; i++)
        moved_ns += fabs(((KymoCause *)causes->pdata[i])->added_ns);
    for (guint i = causes->len; i-- > 0;) {
        KymoCause *cause = causes->pdata[i];
        if (fabs(cause->added_ns) <= ROUNDING * cause->self_ns[KYMO_NEW])
            g_ptr_array_remove_index_fast(causes, i);
        else
            cause->share = fabs(cause->added_ns) / moved_ns;
    }
    g_ptr_array_sort(causes, order_causes);
    return causes;
}

/* A pass is short, so one stall of the machine can turn it round. */
static gboolean is_doubtful(const KymoPathComparison *paths, const KymoBenchmarkChange *benchmark)
{
    double excess[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoPass *pass = kymo_path_comparison_find_pass(paths, benchmark, side);
        if (pass == NULL || benchmark->runs[side].counts_instructions)
            return FALSE;
        excess[side] = (double)(pass->to_ns - pass->from_ns) / (double)pass->iterations /
                       benchmark->runs[side].typical_ns;
    }
    return fabs(log(excess[KYMO_NEW] / excess[KYMO_BASE])) > log(DOUBTFUL_RATIO);
}

KymoExplanation *kymo_path_comparison_explain(const KymoPathComparison *paths,
                                              const KymoBenchmarkChange *benchmark,
                                              guint8 *const hidden[KYMO_SIDES])
{
    benchmark = paths->per_iteration ? benchmark : NULL;
    KymoExplanation explanation = {kymo_path_comparison_merge(paths, benchmark, hidden),
                                   find_causes(paths, benchmark, hidden), paths->per_iteration,
                                   is_doubtful(paths, benchmark)};
    return g_memdup2(&explanation, sizeof explanation);
}

void kymo_explanation_free(KymoExplanation *explanation)
{
    kymo_call_tree_free(explanation->tree);
    g_ptr_array_unref(explanation->causes);
    g_free(explanation);
}
