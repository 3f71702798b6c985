/* Call graphs, neighbours and durations of random traces, against a plain scan of their blocks. */
#include "schema/cursors.h"
#include "tests/support/support.h"
#include "viewer/analysis/sheets.h"
#include "viewer/formats/csv.h"

typedef struct {
    KymoBlock block;
    int parent;     /* an index, or -1 */
    gint64 self_ns; /* inside the range */
    gboolean overlaps;
} Plain;

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    GArray *blocks;
    guint8 *hidden;
    KymoTotalsQuery query;
    KymoTotals *totals;
    GRand *random;
} Sample;

#define PLAIN(sample, index) (&g_array_index((sample)->blocks, Plain, index))

/* words are the numbers of sites, levels and blocks. */
static void set_up(Sample *sample, gconstpointer words)
{
    g_auto(GStrv) size = g_strsplit(words, " ", 3);
    const char *path = kymo_test_record(
        "a.kymo", KYMO_WORDS(kymo_test_program("calls"), "7", size[0], size[1], size[2]));
    sample->trace = kymo_trace_open(path, NULL);
    sample->info = kymo_trace_get_info(sample->trace);
    sample->blocks = g_array_new(FALSE, FALSE, sizeof(Plain));
    sample->hidden = g_new0(guint8, sample->info->n_descriptors + 1);
    sample->random = g_rand_new_with_seed(4);
    for (guint32 id = 1; id <= sample->info->n_threads; id++) {
        g_autoptr(KymoBlockCursor) cursor =
            kymo_block_cursor_new(sample->trace, id, G_MININT64, G_MAXINT64);
        int first = (int)sample->blocks->len;
        for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, NULL)) != NULL;) {
            Plain plain = {.block = *block,
                           .parent = block->depth ? first + (int)block->parent : -1};
            g_array_append_val(sample->blocks, plain);
        }
    }
}

static void tear_down(Sample *sample, gconstpointer words)
{
    kymo_totals_free(sample->totals);
    g_rand_free(sample->random);
    g_free(sample->hidden);
    g_array_unref(sample->blocks);
    kymo_trace_free(sample->trace);
}

static const char *name_at(const Sample *sample, int index)
{
    return sample->info->descriptors[PLAIN(sample, index)->block.descriptor].name;
}

static gint64 random_time(Sample *sample)
{
    int index = g_rand_int_range(sample->random, 0, (int)sample->blocks->len);
    return PLAIN(sample, index)->block.start_ns + g_rand_int_range(sample->random, 0, 2);
}

/* Round 0 is the whole trace. Later ones have a random range, and odd ones may hide a name. */
static void begin_round(Sample *sample, int round, gboolean may_hide)
{
    gint64 a = random_time(sample), b = random_time(sample);
    sample->query = round == 0 ? KYMO_TOTALS_QUERY_ALL
                               : (KymoTotalsQuery){.from_ns = MIN(a, b), .to_ns = MAX(a, b) + 1};
    sample->query.hidden = sample->hidden;
    for (guint32 id = 1; id <= sample->info->n_descriptors; id++)
        sample->hidden[id] =
            may_hide && round % 2 &&
            g_str_equal(sample->info->descriptors[id].name, round == 1 ? "f3" : "endless");
    g_clear_pointer(&sample->totals, kymo_totals_free);
    sample->totals = kymo_trace_query_totals(sample->trace, &sample->query, NULL);
    for (guint i = 0; i < sample->blocks->len; i++) {
        Plain *plain = PLAIN(sample, i);
        gint64 from = sample->query.from_ns, to = sample->query.to_ns;
        plain->overlaps = plain->block.start_ns < to &&
                          (plain->block.end_ns > from || plain->block.start_ns >= from);
        plain->self_ns =
            plain->overlaps ? MIN(plain->block.end_ns, to) - MAX(plain->block.start_ns, from) : 0;
        if (plain->parent >= 0)
            PLAIN(sample, plain->parent)->self_ns -= plain->self_ns;
    }
}

enum { MAX_DEPTH = 32 };

/* The shown names around a block's self time, innermost first. */
static int stack_of(const Sample *sample, int index, const char **names)
{
    int depth = 0;
    for (; index >= 0; index = PLAIN(sample, index)->parent)
        if (!sample->hidden[PLAIN(sample, index)->block.descriptor])
            names[depth++] = name_at(sample, index);
    return depth;
}

static KymoCallTree *graph_of(Sample *sample, KymoCallShape shape)
{
    return kymo_call_graph_query(sample->trace, &sample->query, sample->totals, shape, NULL);
}

static guint32 node_of_thread(const KymoCallTree *tree, guint32 thread)
{
    guint32 node = tree->nodes->first_child;
    while (node != 0 && tree->nodes[node].thread != thread)
        node = tree->nodes[node].next_sibling;
    return node;
}

static void check_graph(Sample *sample, KymoCallShape shape)
{
    g_autoptr(KymoCallTree) tree = graph_of(sample, shape);
    g_autofree gint64 *expected_ns = g_new0(gint64, tree->n_nodes);
    gint64 matching_ns = 0;
    for (int i = 0; i < (int)sample->blocks->len; i++) {
        const char *names[MAX_DEPTH];
        int depth = stack_of(sample, i, names);
        gint64 self_ns = PLAIN(sample, i)->self_ns;
        if (depth == 0 || self_ns == 0)
            continue;
        guint32 node = shape.by_thread ? node_of_thread(tree, PLAIN(sample, i)->block.thread) : 0;
        gboolean matches = FALSE;
        expected_ns[0] += self_ns;
        expected_ns[node] += node != 0 ? self_ns : 0;
        for (int step = 0; step < depth; step++) {
            const char *name = names[shape.bottom_up ? step : depth - 1 - step];
            node = kymo_call_tree_find_child(tree, node, name);
            g_assert_cmpuint(node, !=, KYMO_CALL_ROOT);
            expected_ns[node] += self_ns;
            matches |= g_str_equal(name, "f2");
        }
        matching_ns += matches ? self_ns : 0;
    }
    for (guint32 i = 0; i < tree->n_nodes; i++)
        g_assert_cmpint((gint64)tree->nodes[i].total_ns, ==, expected_ns[i]);
    KymoCallMatches found = kymo_call_graph_search(tree, "F2");
    g_assert_cmpfloat_with_epsilon(found.share * (double)expected_ns[0], (double)matching_ns, 0.5);
    g_assert_false(found.at_least);
    g_free(found.nodes);
}

static void test_every_shape_matches_the_stacks(Sample *sample, gconstpointer words)
{
    for (int round = 0; round < 5; round++) {
        begin_round(sample, round, TRUE);
        for (int shape = 0; shape < 4; shape++)
            check_graph(sample, (KymoCallShape){shape & 1, shape >> 1});
    }
}

static const KymoNeighbour *find_neighbour(const GArray *rows, const char *name)
{
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(g_array_index(rows, KymoNeighbour, i).name, name))
            return &g_array_index(rows, KymoNeighbour, i);
    return NULL;
}

static void take_away(const GArray *rows, const char *name, gint64 count, gint64 time_ns)
{
    KymoNeighbour *row = (KymoNeighbour *)find_neighbour(rows, name);
    g_assert_true(row != NULL || (count == 0 && time_ns == 0));
    if (row != NULL) {
        row->count -= count;
        row->total_ns -= (double)time_ns;
    }
}

static void check_neighbours(const Sample *sample, const KymoCallTree *tree,
                             const KymoNameTotal *name)
{
    g_autoptr(GArray) callers = kymo_call_graph_callers(tree, name);
    g_autoptr(GArray) callees = kymo_call_graph_callees(tree, name);
    for (int i = 0; i < (int)sample->blocks->len; i++) {
        const char *names[MAX_DEPTH];
        const Plain *plain = PLAIN(sample, i);
        int depth = stack_of(sample, i, names), inner = -1, outer = -1;
        for (int step = 0; step < depth; step++) {
            outer = g_str_equal(names[step], name->name) ? step : outer;
            inner = inner < 0 ? outer : inner;
        }
        if (inner < 0)
            continue;
        names[depth] = "(top level)";
        take_away(callers, names[outer + 1], 0, plain->self_ns);
        take_away(callees, inner > 0 ? names[inner - 1] : "(self)", 0, plain->self_ns);
        gboolean counts = plain->overlaps && !sample->hidden[plain->block.descriptor];
        take_away(callers, names[1], counts && inner == 0, 0);
        take_away(callees, names[0], counts && g_str_equal(names[1], name->name), 0);
    }
    g_array_append_vals(callers, callees->data, callees->len);
    for (guint i = 0; i < callers->len; i++) {
        g_assert_cmpint(g_array_index(callers, KymoNeighbour, i).count, ==, 0);
        g_assert_cmpfloat(g_array_index(callers, KymoNeighbour, i).total_ns, ==, 0);
    }
}

static void test_neighbours_count_recursion_once(Sample *sample, gconstpointer words)
{
    for (int round = 0; round < 4; round++) {
        begin_round(sample, round, TRUE);
        g_autoptr(KymoCallTree) tree = graph_of(sample, (KymoCallShape){0});
        g_autoptr(GArray) names = kymo_totals_by_name(sample->info, sample->totals, sample->hidden);
        for (guint i = 0; i < names->len; i++)
            check_neighbours(sample, tree, &g_array_index(names, KymoNameTotal, i));
    }
}

static void check_sum(const GArray *rows, const KymoNameTotal *name)
{
    double sum_ns = 0;
    for (guint i = 0; i < rows->len; i++)
        sum_ns += g_array_index(rows, KymoNeighbour, i).total_ns;
    g_assert_cmpint((gint64)sum_ns, ==, name->total_ns);
}

static void test_folded_time_stays_in_sight(Sample *sample, gconstpointer words)
{
    for (int round = 0; round < 2; round++) {
        begin_round(sample, round, FALSE);
        g_autoptr(KymoCallTree) down = graph_of(sample, (KymoCallShape){0});
        g_autoptr(KymoCallTree) up = graph_of(sample, (KymoCallShape){.bottom_up = TRUE});
        g_autoptr(GArray) names = kymo_totals_by_name(sample->info, sample->totals, NULL);
        g_assert_cmpfloat(up->nodes->total_ns, ==, down->nodes->total_ns);
        guint n_with_folded_callers = 0;
        for (guint i = 0; i < names->len; i++) {
            const KymoNameTotal *name = &g_array_index(names, KymoNameTotal, i);
            guint32 node = kymo_call_tree_find_child(up, KYMO_CALL_ROOT, name->name);
            g_assert_cmpint(node ? (gint64)up->nodes[node].total_ns : 0, ==, name->self_ns);
            g_autoptr(GArray) callers = kymo_call_graph_callers(down, name);
            g_autoptr(GArray) callees = kymo_call_graph_callees(down, name);
            check_sum(callers, name);
            check_sum(callees, name);
            n_with_folded_callers += find_neighbour(callers, KYMO_CALL_FOLDED_NAME) &&
                                     kymo_call_tree_find_child(up, node, NULL);
        }
        KymoCallMatches found = kymo_call_graph_search(down, "f17");
        g_assert_true(round > 0 || (n_with_folded_callers > 0 && found.at_least));
        g_free(found.nodes);
    }
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static void check_listed(const Sample *sample, const GArray *listed, const char *name, KymoBar bar)
{
    for (guint i = 0; i < listed->len; i++) {
        const KymoFoundBlock *found = &g_array_index(listed, KymoFoundBlock, i);
        gint64 index = found->ordinal;
        for (guint32 id = 1; id < found->thread; id++)
            index += sample->info->threads[id].n_blocks;
        const Plain *plain = PLAIN(sample, index);
        g_assert_true(plain->overlaps && found->dur_ns >= bar.low_ns &&
                      found->dur_ns < bar.high_ns);
        g_assert_cmpstr(name_at(sample, (int)index), ==, name);
        g_assert_cmpint(found->dur_ns, ==, plain->block.end_ns - plain->block.start_ns);
    }
}

static void check_durations(const Sample *sample, const char *name)
{
    g_autofree guint8 *wanted = g_new0(guint8, sample->info->n_descriptors + 1);
    for (guint32 id = 1; id <= sample->info->n_descriptors; id++)
        wanted[id] = g_str_equal(sample->info->descriptors[id].name, name);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < sample->blocks->len; i++) {
        const KymoBlock *block = &PLAIN(sample, i)->block;
        if (PLAIN(sample, i)->overlaps && wanted[block->descriptor])
            g_array_append_vals(all, &(gint64){block->end_ns - block->start_ns}, 1);
    }
    g_array_sort(all, compare_numbers);
    const gint64 *sorted = (const gint64 *)all->data;

    KymoDurationQuery query = {wanted, sample->query.from_ns, sample->query.to_ns, NULL, NULL, 0};
    g_autoptr(KymoDurations) durations = kymo_durations_query(sample->trace, &query, NULL);
    g_assert_cmpint(durations->count, ==, all->len);
    for (int i = 0; i < KYMO_N_PERCENTILES && all->len > 0; i++) {
        gsize rank = (all->len * (const gsize[]){50, 90, 99}[i] + 99) / 100;
        double exact = (double)sorted[rank - 1];
        g_assert_cmpfloat(fabs(durations->percentiles[i].ns - exact), <=,
                          durations->percentiles[i].error_ns);
        g_assert_cmpfloat(durations->percentiles[i].error_ns, <=, exact < 256 ? 0 : exact * 0.004);
    }
    g_assert_cmpuint(durations->slowest->len, ==, MIN(all->len, KYMO_SLOWEST_KEPT));
    for (guint i = 0; i < durations->slowest->len; i++)
        g_assert_cmpint(g_array_index(durations->slowest, KymoFoundBlock, i).dur_ns, ==,
                        sorted[all->len - 1 - i]);
    check_listed(sample, durations->slowest, name, (KymoBar){.high_ns = G_MAXINT64});
    guint next = 0;
    for (guint i = 0; i < durations->bars->len; i++) {
        KymoBar bar = g_array_index(durations->bars, KymoBar, i);
        guint first = next;
        while (next < all->len && sorted[next] >= bar.low_ns && sorted[next] < bar.high_ns)
            next++;
        g_assert_cmpint(bar.count, ==, next - first);
        if (i % 32 != 0 && i + 1 < durations->bars->len)
            continue;
        g_autoptr(GArray) listed = kymo_durations_list(sample->trace, &query, bar, 50, NULL);
        g_assert_cmpint(listed->len, ==, MIN(bar.count, 50));
        check_listed(sample, listed, name, bar);
    }
    g_assert_cmpuint(next, ==, all->len);
}

static gboolean refuse(double fraction, gpointer data)
{
    return FALSE;
}

static void test_durations_match_a_sorted_list(Sample *sample, gconstpointer words)
{
    for (int round = 0; round < 3; round++) {
        begin_round(sample, round, FALSE);
        for (const char *const *name = KYMO_WORDS("f1", "early", "long", "endless"); *name; name++)
            check_durations(sample, *name);
    }
    g_autoptr(GError) error = NULL;
    KymoDurationQuery query = {sample->hidden, G_MININT64, G_MAXINT64, refuse, NULL, 0};
    g_assert_null(kymo_durations_query(sample->trace, &query, &error));
    g_assert_error(error, KYMO_ERROR, KYMO_ERROR_CANCELLED);
}

static void test_a_tree_sorts_among_siblings(void)
{
    static const KymoSheetColumn columns[] = {{"Name", "name", KYMO_UNIT_TEXT, 0},
                                              {"Time", "ns", KYMO_UNIT_DURATION, 0}};
    static const struct {
        guint32 parent;
        const char *name;
        gint64 ns;
    } rows[] = {
        {KYMO_NO_ROW, "a,b", 5}, {KYMO_NO_ROW, "=c", 9000}, {0, "d", 1}, {0, "e", 3}, {2, "F", 1}};
    g_autoptr(KymoSheet) sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        kymo_sheet_add_child(
            sheet, rows[i].parent, 0, NULL,
            (KymoValue[]){kymo_text_cell(rows[i].name), kymo_int_cell(rows[i].ns)});
    g_autoptr(GArray) sorted = kymo_sheet_arrange(sheet, &(KymoSheetOrder){1, TRUE, NULL});
    g_autofree char *all = kymo_csv_format_sheet(sheet, sorted);
    g_assert_cmpstr(all, ==, "depth,name,ns\n0,'=c,9000\n0,\"a,b\",5\n1,e,3\n1,d,1\n2,F,1\n");
    g_autoptr(GArray) found = kymo_sheet_arrange(sheet, &(KymoSheetOrder){-1, FALSE, "f"});
    g_autofree char *some = kymo_csv_format_sheet(sheet, found);
    g_assert_cmpstr(some, ==, "depth,name,ns\n0,\"a,b\",5\n1,d,1\n2,F,1\n");
}

static void test_names_match_in_any_case(void)
{
    char every_byte[128] = "";
    for (int i = 1; i < 128; i++)
        every_byte[i - 1] = (char)i;
    const KymoDescriptor descriptors[] = {
        {0},          {.name = every_byte}, {.name = "Große Tür"}, {.name = "GROSSE"},
        {.name = ""}, {.name = "grosse"}};
    const guint8 hidden[G_N_ELEMENTS(descriptors)] = {[5] = TRUE};
    const KymoTraceInfo info = {.descriptors = descriptors, .n_descriptors = 5};
    g_autoptr(GPtrArray) folded = g_ptr_array_new_with_free_func(g_free);
    kymo_names_fold(folded, &info, 0);
    const char *const cases[][2] = {{every_byte, "10000"}, {"@abc", "10000"}, {"xyz[", "10000"},
                                    {"`ABC", "10000"},     {"oße", "01100"},  {"TÜR", "01000"},
                                    {"grosse!", "00000"},  {"", "11110"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        guint8 matching[G_N_ELEMENTS(descriptors)];
        kymo_names_match(&info, folded, hidden, cases[i][0], matching);
        for (guint32 id = 1; id <= info.n_descriptors; id++)
            g_assert_cmpint(matching[id], ==, cases[i][1][id - 1] - '0');
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
#define ADD(path, test, size) g_test_add(path, Sample, size, set_up, test, tear_down)
    ADD("/call-graph/every-shape-matches-the-stacks", test_every_shape_matches_the_stacks,
        "4 4 70000");
    ADD("/call-graph/neighbours-count-recursion-once", test_neighbours_count_recursion_once,
        "4 4 70000");
    ADD("/call-graph/folded-time-stays-in-sight", test_folded_time_stays_in_sight, "40 9 200000");
    ADD("/durations/of-one-page", test_durations_match_a_sorted_list, "4 4 300");
    ADD("/durations/on-two-cores", test_durations_match_a_sorted_list, "40 3 2200000");
    g_test_add_func("/sheet/a-tree-sorts-among-siblings", test_a_tree_sorts_among_siblings);
    g_test_add_func("/names/match-in-any-case", test_names_match_in_any_case);
    return g_test_run();
}
