/* Adds up every block that overlaps the range, with no limit on the number of paths. */
#include "schema/tally.h"
#include "tests/proof/expected.h"
#include "viewer/analysis/range-totals.h"

typedef struct {
    gint64 key; /* of its parent and descriptor */
    guint32 parent, descriptor;
    guint32 matched; /* how many names of the focus lead to it, or OFF_FOCUS */
    gint64 count, total_ns, children_ns;
    const KymoPath *found;
} Path;

#define OFF_FOCUS G_MAXUINT32

typedef struct {
    const KymoTraceInfo *info;
    const KymoTotalsQuery *query;
    KymoTotal *rows; /* by descriptor */
    GPtrArray *paths;
    GHashTable *index_of_key;
} Sums;

static Path *path_at(const Sums *sums, guint32 index)
{
    return sums->paths->pdata[index];
}

/* 0 if there is none. */
static guint32 find_path(const Sums *sums, guint32 parent, guint32 descriptor)
{
    gint64 key = (gint64)parent * (sums->info->n_descriptors + 1) + descriptor;
    return GPOINTER_TO_UINT(g_hash_table_lookup(sums->index_of_key, &key));
}

static guint32 find_or_add_path(Sums *sums, guint32 parent, guint32 descriptor)
{
    guint32 index = find_path(sums, parent, descriptor), matched = path_at(sums, parent)->matched;
    if (index > 0)
        return index;
    const KymoTotalsQuery *query = sums->query;
    if (matched < query->focus_depth && !(query->hidden && query->hidden[descriptor]))
        matched = sums->info->descriptors[descriptor].name_id == query->focus[matched] ? matched + 1
                                                                                       : OFF_FOCUS;
    Path *path = g_new(Path, 1);
    *path = (Path){.key = (gint64)parent * (sums->info->n_descriptors + 1) + descriptor,
                   .parent = parent,
                   .descriptor = descriptor,
                   .matched = matched};
    g_hash_table_insert(sums->index_of_key, &path->key, GUINT_TO_POINTER(sums->paths->len));
    g_ptr_array_add(sums->paths, path);
    return sums->paths->len - 1;
}

static gboolean is_inside_its_name(const Sums *sums, const Path *path)
{
    const KymoDescriptor *descriptors = sums->info->descriptors;
    for (guint32 above = path->parent; above > 0; above = path_at(sums, above)->parent)
        if (descriptors[path_at(sums, above)->descriptor].name_id ==
            descriptors[path->descriptor].name_id)
            return TRUE;
    return FALSE;
}

static void add_block(Sums *sums, Path *path, gint64 inside_ns, gint64 whole_ns)
{
    KymoTotal *row = &sums->rows[path->descriptor];
    row->min_ns = row->count > 0 ? MIN(row->min_ns, whole_ns) : whole_ns;
    row->max_ns = MAX(row->max_ns, whole_ns);
    row->count++;
    row->sum_ns += inside_ns;
    row->self_ns += inside_ns;
    row->total_ns += is_inside_its_name(sums, path) ? 0 : inside_ns;
    path->count++;
    path->total_ns += inside_ns;
    path_at(sums, path->parent)->children_ns += inside_ns;
    sums->rows[path_at(sums, path->parent)->descriptor].self_ns -= inside_ns;
}

static void add_thread(Sums *sums, const KymoExpectedThread *thread, guint32 depths)
{
    gint64 from_ns = sums->query->from_ns, to_ns = sums->query->to_ns;
    gint64 low_ns = MAX(from_ns, thread->kept_from_ns);
    g_autofree guint32 *path_by_depth = g_new0(guint32, depths + 1);
    for (gsize i = 0; i < thread->n_blocks && low_ns < to_ns; i++) {
        const KymoBlock *block = &thread->blocks[i].block;
        guint32 index = path_by_depth[block->depth + 1] =
            find_or_add_path(sums, path_by_depth[block->depth], block->descriptor);
        if (block->start_ns < to_ns && (block->start_ns >= from_ns || block->end_ns > from_ns))
            add_block(sums, path_at(sums, index),
                      MIN(block->end_ns, to_ns) - MAX(block->start_ns, low_ns),
                      block->end_ns - block->start_ns);
    }
}

static void check_rows(const Sums *sums, const KymoTotals *totals)
{
    gsize n_rows = 0;
    for (guint32 id = 1; id <= sums->info->n_descriptors; id++)
        n_rows += sums->rows[id].count > 0;
    g_assert_cmpuint(totals->n_rows, ==, n_rows);
    for (const KymoTotal *row = totals->rows; row < totals->rows + n_rows; row++) {
        const KymoTotal *wanted = &sums->rows[row->descriptor];
        g_assert_cmpint(row->count, ==, wanted->count);
        g_assert_cmpint(row->sum_ns, ==, wanted->sum_ns);
        g_assert_cmpint(row->total_ns, ==, wanted->total_ns);
        g_assert_cmpint(row->self_ns, ==, wanted->self_ns);
        g_assert_cmpint(row->min_ns, ==, wanted->min_ns);
        g_assert_cmpint(row->max_ns, ==, wanted->max_ns);
    }
}

/* However much is folded, no path is made up, doubled or too heavy, and no time goes missing. */
static void check_kept_paths(const Sums *sums, const KymoTotals *totals)
{
    g_autofree guint32 *index_of = g_new0(guint32, totals->n_paths);
    g_autofree gint64 *children_ns = g_new0(gint64, totals->n_paths);
    g_assert_cmpint(totals->paths[0].total_ns, ==, path_at(sums, 0)->children_ns);
    for (gsize i = 1; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        g_assert_cmpuint(path->parent, <, i);
        index_of[i] = find_path(sums, index_of[path->parent], path->descriptor);
        g_assert_cmpuint(index_of[i], >, 0);
        Path *wanted = path_at(sums, index_of[i]);
        g_assert_null(wanted->found);
        wanted->found = path;
        g_assert_cmpint(path->count, <=, wanted->count);
        g_assert_cmpint(path->total_ns, <=, wanted->total_ns);
        children_ns[path->parent] += path->total_ns;
    }
    g_assert_cmpint(totals->paths[0].total_ns, ==, totals->paths[0].folded_ns + children_ns[0]);
    for (gsize i = 1; i < totals->n_paths; i++) {
        const Path *wanted = path_at(sums, index_of[i]);
        gint64 below_ns = totals->paths[i].folded_ns + children_ns[i];
        g_assert_cmpint(below_ns, <=, MIN(wanted->children_ns, totals->paths[i].total_ns));
        if (totals->paths[i].total_ns == wanted->total_ns)
            g_assert_cmpint(below_ns, ==, wanted->children_ns);
    }
}

/* While there is room, every path is exact, unless a focus leaves it out. */
static void check_unfolded_paths(const Sums *sums)
{
    guint n_wanted = 0;
    for (guint32 i = 1; i < sums->paths->len; i++)
        n_wanted += path_at(sums, i)->matched != OFF_FOCUS;
    for (guint32 i = 1; i < sums->paths->len; i++) {
        const Path *path = path_at(sums, i);
        if (path->matched == OFF_FOCUS) {
            g_assert_null(path->found);
        } else if (n_wanted < KYMO_STORED_PATHS / 3) {
            g_assert_cmpint(path->found ? path->found->count : 0, ==, path->count);
            g_assert_cmpint(path->found ? path->found->total_ns : 0, ==, path->total_ns);
        }
    }
}

KymoTotals *kymo_check_totals(const KymoExpected *expected, const KymoTotalsQuery *query)
{
    const KymoTraceInfo *info = expected->info;
    g_autofree KymoTotal *rows = g_new0(KymoTotal, info->n_descriptors + 1);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index_of_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    Sums sums = {info, query, rows, paths, index_of_key};
    g_ptr_array_add(paths, g_new0(Path, 1));
    for (guint32 id = 1; id <= info->n_threads; id++)
        if (query->thread == 0 || query->thread == id)
            add_thread(&sums, &expected->threads[id], info->threads[id].depths);

    g_autoptr(GError) error = NULL;
    KymoTotals *totals = kymo_range_totals_in_parts(expected->trace, query,
                                                    1 + kymo_expected_pick(expected, 3), &error);
    g_assert_no_error(error);
    check_rows(&sums, totals);
    check_kept_paths(&sums, totals);
    check_unfolded_paths(&sums);
    return totals;
}

/* The names on the way down to some block. */
static gsize pick_focus(const KymoExpected *expected, const KymoExpectedThread *thread,
                        const guint8 *hidden, guint32 *focus)
{
    gsize last = kymo_expected_pick(expected, thread->n_blocks), depth = 0;
    for (gsize i = 0; i <= last; i++)
        focus[thread->blocks[i].block.depth] = thread->blocks[i].block.descriptor;
    for (guint32 i = 0; i <= thread->blocks[last].block.depth; i++)
        if (hidden == NULL || !hidden[focus[i]])
            focus[depth++] = expected->info->descriptors[focus[i]].name_id;
    return depth;
}

void kymo_check_random_totals(const KymoExpected *expected, guint32 thread)
{
    KymoTotalsQuery query = {.thread = kymo_expected_pick(expected, 2) ? thread : 0};
    kymo_expected_pick_range(expected, thread, &query.from_ns, &query.to_ns);
    g_autofree guint32 *focus = g_new0(guint32, expected->info->threads[thread].depths + 1);
    g_autofree guint8 *hidden = g_new0(guint8, expected->info->n_descriptors + 1);
    if (kymo_expected_pick(expected, 4) == 0 && expected->threads[thread].n_blocks > 0) {
        for (guint32 id = 1; id <= expected->info->n_descriptors; id++)
            hidden[id] = kymo_expected_pick(expected, 4) == 0;
        query.hidden = kymo_expected_pick(expected, 2) ? hidden : NULL;
        query.focus = focus;
        query.focus_depth = pick_focus(expected, &expected->threads[thread], query.hidden, focus);
    }
    kymo_totals_free(kymo_check_totals(expected, &query));
}
