#include "viewer/analysis/compare-tree.h"

#include "schema/cursors.h"

/* One side of one benchmark's traced pass, or of the whole trace. */
typedef struct {
    const KymoBenchmarkChange *benchmark; /* or NULL */
    KymoSide side;
    KymoTotals *totals;
    double scale;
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

static gboolean add_part(KymoPathComparison *self, KymoTrace *trace, Part part,
                         const KymoTotalsQuery *query, GError **error)
{
    part.totals = kymo_trace_query_totals(trace, query, error);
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
        Part part = {benchmark, side, NULL, 1 / (double)benchmark->runs[side].traced_iterations};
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
    for (int side = 0; side < KYMO_SIDES && !self->per_iteration; side++)
        if (!add_part(self, traces[side], (Part){.side = side, .scale = 1}, &scopes[side], error))
            return NULL;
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
    return tree;
}
