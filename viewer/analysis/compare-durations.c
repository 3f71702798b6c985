#include "viewer/analysis/compare-durations.h"

#include "schema/index-map.h"
#include "viewer/analysis/duration-scan.h"

#define TOP_LEVEL 0
#define LEFT_OUT KYMO_NO_INDEX

/* Names and paths are numbered from 1, alike on both sides. */
typedef struct {
    KymoComparison *comparison;
    KymoTrace *const *traces;
    GHashTable *numbers[KYMO_KIND_COUNT]; /* of names, by their text */
    KymoIndexMap children;                /* of paths, by parent and name */
    gboolean has_left_out;

    KymoSide side;
    KymoTrace *trace;
    const KymoTotalsQuery *scope;
    guint32 *name_of; /* by descriptor; 0 if it is hidden */
    GArray *path_of;  /* by block of the page */
    const KymoThread *thread;
    gint64 kept_ns; /* where its oldest page starts, if earlier ones were dropped */
    gint64 pages_read, all_pages;
} Scan;

static guint32 number_name(Scan *scan, KymoKind kind, const char *name)
{
    GPtrArray *names = scan->comparison->names;
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(scan->numbers[kind], name));
    if (number != 0)
        return number;
    KymoNameChange *row = kymo_name_change_new(scan->traces, kind, name);
    g_ptr_array_add(names, row);
    g_hash_table_insert(scan->numbers[kind], row->name, GUINT_TO_POINTER(names->len));
    return names->len;
}

static KymoNameChange *name_at(const Scan *scan, guint32 number)
{
    return scan->comparison->names->pdata[number - 1];
}

static KymoNameChange *path_at(const Scan *scan, guint32 number)
{
    return number != TOP_LEVEL ? scan->comparison->call_paths->pdata[number - 1] : NULL;
}

static guint32 find_path(Scan *scan, guint32 parent, guint32 name)
{
    if (parent == LEFT_OUT)
        return LEFT_OUT;
    guint64 key = (guint64)parent << 32 | name;
    guint32 path = kymo_index_map_find(&scan->children, key);
    if (path != KYMO_NO_INDEX)
        return path;
    GPtrArray *paths = scan->comparison->call_paths;
    const KymoNameChange *above = path_at(scan, parent);
    guint depth = above != NULL ? above->depth + 1 : 0;
    if (paths->len == KYMO_MAX_COMPARED_PATHS || depth == KYMO_MAX_COMPARED_DEPTH) {
        scan->has_left_out = TRUE;
        return LEFT_OUT;
    }
    KymoNameChange *row =
        kymo_name_change_new(scan->traces, KYMO_KIND_BLOCK, name_at(scan, name)->name);
    row->parent = above;
    row->depth = depth;
    g_ptr_array_add(paths, row);
    return kymo_index_map_add(&scan->children, key, paths->len);
}

static void add_timed(const Scan *scan, KymoNameChange *row, gint64 dur_ns, gint64 inside_ns)
{
    KymoSide side = scan->side;
    row->count[side]++;
    row->total_ns[side] = kymo_add_saturating(row->total_ns[side], inside_ns);
    row->self_ns[side] = kymo_add_saturating(row->self_ns[side], inside_ns);
    kymo_spread_add(&row->spreads[side], dur_ns);
}

static void add_block(Scan *scan, const KymoPageBlock *block, guint32 name, guint32 path,
                      guint32 parent)
{
    gint64 dur_ns = kymo_length_of(block->start_ns, block->end_ns);
    gint64 inside_ns =
        kymo_length_within(MAX(block->start_ns, scan->kept_ns), block->end_ns, scan->scope);
    if (path != LEFT_OUT)
        add_timed(scan, path_at(scan, path), dur_ns, inside_ns);
    else
        kymo_spread_add(&name_at(scan, name)->spreads[scan->side], dur_ns);
    if (parent != LEFT_OUT && parent != TOP_LEVEL) {
        gint64 *self_ns = &path_at(scan, parent)->self_ns[scan->side];
        *self_ns = kymo_add_saturating(*self_ns, -inside_ns);
    }
}

static void scan_page(Scan *scan, const KymoBlockPage *page, gboolean is_last)
{
    guint32 later = is_last ? 0 : KYMO_BLOCK_OPEN;
    guint32 *path_of = (guint32 *)g_array_set_size(scan->path_of, page->n_blocks)->data;
    path_of[0] = TOP_LEVEL;
    for (guint32 i = 1; i < page->n_blocks && page->blocks[i].start_ns < scan->scope->to_ns; i++) {
        const KymoPageBlock *block = &page->blocks[i];
        guint32 name = scan->name_of[page->descriptors[block->code]];
        guint32 parent = path_of[i] = path_of[block->parent];
        if (name == 0 || kymo_lies_before(block->start_ns, block->end_ns, scan->scope->from_ns))
            continue;
        path_of[i] = find_path(scan, parent, name);
        if (!(block->flags & later))
            add_block(scan, block, name, path_of[i], parent);
    }
}

static KymoVisit scan_node(const KymoNode *node, gpointer data, GError **error)
{
    Scan *scan = data;
    const KymoTotalsQuery *scope = scan->scope;
    if (node->start_ns >= scope->to_ns)
        return KYMO_STOP;
    if (node->end_ns < scope->from_ns)
        return KYMO_GO_ON;
    if (node->place.level > 0)
        return KYMO_DESCEND;
    double done = (scan->side + (double)scan->pages_read++ / (double)scan->all_pages) / KYMO_SIDES;
    if (!kymo_report_progress(scope->progress, scope->progress_data, done,
                              kymo_trace_get_info(scan->trace)->path, error))
        return KYMO_STOP;
    g_autoptr(KymoPage) page =
        kymo_store_ref_page(kymo_trace_get_store(scan->trace), node->place, FALSE, error);
    if (page != NULL)
        scan_page(scan, &page->blocks, kymo_node_is_last(node, scan->thread, scope->to_ns));
    return KYMO_GO_ON;
}

static gboolean add_interval(const KymoBlock *block, gpointer data)
{
    Scan *scan = data;
    if (scan->name_of[block->descriptor] != 0)
        add_timed(scan, name_at(scan, scan->name_of[block->descriptor]),
                  kymo_length_of(block->start_ns, block->end_ns),
                  kymo_length_within(block->start_ns, block->end_ns, scan->scope));
    return TRUE;
}

static void finish_spreads(GPtrArray *rows, KymoSide side)
{
    for (guint i = 0; i < rows->len; i++)
        kymo_spread_finish(&((KymoNameChange *)rows->pdata[i])->spreads[side]);
}

static gboolean scan_side(Scan *scan, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(scan->trace);
    const KymoTotalsQuery *scope = scan->scope;
    g_autofree guint32 *name_of = scan->name_of = g_new0(guint32, (gsize)info->n_descriptors + 1);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        KymoKind kind = info->descriptors[id].kind;
        kind = kind == KYMO_KIND_WAIT ? KYMO_KIND_BLOCK : kind;
        if (scan->numbers[kind] != NULL && !(scope->hidden != NULL && scope->hidden[id]))
            name_of[id] = number_name(scan, kind, info->descriptors[id].name);
    }
    scan->pages_read = scan->all_pages = 0;
    for (guint32 id = 1; id <= info->n_threads; id++)
        scan->all_pages += kymo_thread_count_pages(&info->threads[id]);
    for (guint32 id = 1; id <= info->n_threads; id++) {
        scan->thread = &info->threads[id];
        if (!kymo_trace_find_kept_start(scan->trace, id, &scan->kept_ns, error) ||
            !kymo_store_walk(kymo_trace_get_store(scan->trace), id, KYMO_STREAM_BLOCKS, scan_node,
                             scan, error))
            return FALSE;
    }
    for (KymoKind kind = KYMO_KIND_FRAME; kind <= KYMO_KIND_SPAN; kind++) {
        KymoLaneScan lanes = {
            kind, scope->from_ns, scope->to_ns, scope->progress, scope->progress_data, add_interval,
            scan};
        if (!kymo_lanes_scan(scan->trace, &lanes, error))
            return FALSE;
    }
    /* A name gets its paths' durations only now, which halves the work for each block. */
    for (guint32 number = 1; number <= scan->comparison->call_paths->len; number++) {
        const KymoNameChange *path = path_at(scan, number);
        kymo_spread_merge(
            &name_at(scan, number_name(scan, KYMO_KIND_BLOCK, path->name))->spreads[scan->side],
            &path->spreads[scan->side]);
    }
    finish_spreads(scan->comparison->names, scan->side);
    finish_spreads(scan->comparison->call_paths, scan->side);
    return TRUE;
}

/* Sorting left each path's children in order; this puts them behind it. */
static void arrange_as_tree(GPtrArray *paths)
{
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = paths->len; i-- > 0;) {
        const KymoNameChange *parent = ((KymoNameChange *)paths->pdata[i])->parent;
        if (parent != NULL && !g_hash_table_contains(children, parent))
            g_hash_table_insert(children, (gpointer)parent, g_ptr_array_new());
        g_ptr_array_add(parent ? g_hash_table_lookup(children, parent) : pending, paths->pdata[i]);
    }
    for (guint i = 0; pending->len > 0; i++) {
        paths->pdata[i] = g_ptr_array_steal_index(pending, pending->len - 1);
        GPtrArray *below = g_hash_table_lookup(children, paths->pdata[i]);
        if (below != NULL)
            g_ptr_array_extend(pending, below, NULL, NULL);
    }
}

static void scan_clear(Scan *scan)
{
    for (int kind = 0; kind < KYMO_KIND_COUNT; kind++)
        g_clear_pointer(&scan->numbers[kind], g_hash_table_unref);
    kymo_index_map_clear(&scan->children);
    g_array_unref(scan->path_of);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

static void warn_of_left_out(KymoComparison *comparison)
{
    guint count = g_strv_length(comparison->warnings);
    comparison->warnings = g_renew(char *, comparison->warnings, count + 2);
    comparison->warnings[count] =
        g_strdup_printf("Only the first %d call paths, down to %d levels, are compared; "
                        "the figures by name cover every block",
                        KYMO_MAX_COMPARED_PATHS, KYMO_MAX_COMPARED_DEPTH);
    comparison->warnings[count + 1] = NULL;
}

gboolean kymo_comparison_read_durations(KymoComparison *comparison,
                                        KymoTrace *const traces[KYMO_SIDES],
                                        const KymoTotalsQuery scopes[KYMO_SIDES], GError **error)
{
    static const KymoKind kinds[] = {KYMO_KIND_BLOCK, KYMO_KIND_SPAN, KYMO_KIND_FRAME};
    if (!comparison->is_by_name)
        return TRUE;
    g_auto(Scan) scan = {comparison, traces, .path_of = g_array_new(FALSE, FALSE, sizeof(guint32))};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        scan.numbers[kinds[i]] = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 number = 1; number <= comparison->names->len; number++)
        g_hash_table_insert(scan.numbers[KYMO_KIND_BLOCK], name_at(&scan, number)->name,
                            GUINT_TO_POINTER(number));
    for (scan.side = 0; scan.side < KYMO_SIDES; scan.side++) {
        scan.trace = traces[scan.side];
        scan.scope = &scopes[scan.side];
        if (!scan_side(&scan, error))
            return FALSE;
    }
    for (guint32 number = comparison->names->len; number > 0; number--) {
        const KymoNameChange *row = name_at(&scan, number);
        if (row->count[KYMO_BASE] == 0 && row->count[KYMO_NEW] == 0)
            g_ptr_array_remove_index_fast(comparison->names, number - 1);
    }
    kymo_name_changes_sort(comparison->names);
    kymo_name_changes_sort(comparison->call_paths);
    arrange_as_tree(comparison->call_paths);
    if (scan.has_left_out)
        warn_of_left_out(comparison);
    return TRUE;
}

gboolean kymo_comparison_check_ranges(const KymoComparison *comparison,
                                      KymoTrace *const traces[KYMO_SIDES],
                                      const KymoTotalsQuery scopes[KYMO_SIDES], GError **error)
{
    for (int side = 0; side < KYMO_SIDES; side++) {
        const KymoTraceInfo *info = kymo_trace_get_info(traces[side]);
        gboolean is_whole = scopes[side].from_ns == G_MININT64 && scopes[side].to_ns == G_MAXINT64;
        gboolean is_inside =
            scopes[side].from_ns <= info->end_ns && scopes[side].to_ns > info->start_ns;
        gboolean has_times = comparison->is_by_name && info->weight_scale == 0;
        if (is_whole || (is_inside && has_times))
            continue;
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", comparison->paths[side],
                    has_times ? "the range lies outside the trace"
                              : "benchmarks and folded stacks are compared whole, without a range");
        return FALSE;
    }
    return TRUE;
}
