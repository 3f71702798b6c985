/* Traces without benchmarks, compared by name and call path. */
#include "tests/support/support.h"
#include "viewer/analysis/compare-durations.h"
#include "viewer/analysis/duration-scan.h"
#include "viewer/analysis/durations.h"
#include "viewer/analysis/names.h"
#include "viewer/draw/compare.h"
#include "viewer/formats/import.h"

#define HIDDEN_NAME "d"

typedef struct {
    KymoKind kind;
    const char *name, *path; /* interned; the path leaves hidden names out */
    gint64 start_ns, end_ns;
} Item;

typedef struct {
    GRand *random;
    GArray *items;
    KymoImporter *importer;
    guint32 thread;
    gint64 now_ns, end_ns;
} Run;

static gint64 draw_length(Run *run)
{
    return g_rand_int_range(run->random, 1, 2 << g_rand_int_range(run->random, 1, 14));
}

static void add_blocks(Run *run, const char *above, int depth, int count)
{
    static const char *const names[] = {"a", "b", "c", HIDDEN_NAME};
    for (int i = 0; i < count; i++) {
        const char *name = depth == 0 ? "main" : names[g_rand_int_range(run->random, 0, 4)];
        g_autofree char *path = g_strconcat(above, *above ? ";" : "", name, NULL);
        Item item = {KYMO_KIND_BLOCK, name, g_intern_string(path), run->now_ns++, 0};
        if (depth < 4)
            add_blocks(run, g_str_equal(name, HIDDEN_NAME) ? above : path, depth + 1,
                       depth == 0 ? 9000 : g_rand_int_range(run->random, 0, 3));
        item.end_ns = run->now_ns += draw_length(run);
        g_array_append_val(run->items, item);
        guint32 descriptor = kymo_importer_describe(run->importer, KYMO_KIND_BLOCK, name, "", NULL);
        kymo_importer_add_block(
            run->importer,
            &(KymoImportBlock){run->thread, descriptor, item.start_ns, .end_ns = item.end_ns});
        run->now_ns++;
    }
}

static void add_point(Run *run, KymoKind kind, gint64 time_ns, gint64 id)
{
    KymoPoint point = {
        time_ns,
        kymo_importer_describe(run->importer, kind, "a", "", NULL),
        {.type = kind == KYMO_KIND_FRAME ? KYMO_VALUE_NONE : KYMO_VALUE_INT, .integer = id}};
    if (kind == KYMO_KIND_FRAME)
        kymo_importer_add_point(run->importer, run->thread, &point);
    else
        kymo_importer_add_span_half(run->importer, run->thread, &point, NULL, 0);
}

/* Spans and frames share a name with a block. So many spans overlap that some lie in piles. */
static gboolean fill(KymoImporter *importer, gpointer data, GError **error)
{
    Run *run = data;
    run->importer = importer;
    run->thread =
        kymo_importer_add_thread(importer, kymo_importer_add_process(importer, 1, "p"), 1, "t");
    add_blocks(run, "", 0, 1);
    run->end_ns = run->now_ns;
    kymo_importer_keep_times(importer, run->end_ns);
    for (int id = 1; id <= 1500; id++) {
        gint64 start_ns = g_rand_int_range(run->random, 0, (gint32)(run->end_ns / 2));
        Item span = {KYMO_KIND_SPAN, "a", "", start_ns,
                     start_ns + g_rand_int_range(run->random, 1, (gint32)(run->end_ns / 2))};
        add_point(run, KYMO_KIND_SPAN, span.start_ns, id);
        add_point(run, KYMO_KIND_SPAN_END, span.end_ns, id);
        g_array_append_val(run->items, span);
    }
    Item frame = {KYMO_KIND_FRAME, "a", "", 0, 0};
    add_point(run, KYMO_KIND_FRAME, 0, 0);
    while ((frame.end_ns += 100 * draw_length(run)) < run->end_ns) {
        add_point(run, KYMO_KIND_FRAME, frame.end_ns, 0);
        g_array_append_val(run->items, frame);
        frame.start_ns = frame.end_ns;
    }
    return TRUE;
}

static GArray *list_durations(const Run *run, const KymoTotalsQuery *scope, KymoKind kind,
                              const char *name, const char *path, gint64 *inside_ns)
{
    GArray *durations = g_array_new(FALSE, FALSE, sizeof(double));
    *inside_ns = 0;
    for (guint i = 0; i < run->items->len; i++) {
        const Item *item = &g_array_index(run->items, Item, i);
        if (item->kind != kind || (path ? item->path != path : !g_str_equal(item->name, name)) ||
            item->start_ns >= scope->to_ns || item->end_ns <= scope->from_ns)
            continue;
        g_array_append_vals(durations, &(double){(double)(item->end_ns - item->start_ns)}, 1);
        *inside_ns += MIN(item->end_ns, scope->to_ns) - MAX(item->start_ns, scope->from_ns);
    }
    g_array_sort(durations, kymo_order_doubles);
    return durations;
}

static void check_rank(double found_ns, const GArray *sorted, int percent)
{
    double true_ns = g_array_index(sorted, double, (sorted->len * percent + 99) / 100 - 1);
    g_assert_cmpfloat(fabs(found_ns - true_ns), <=,
                      sorted->len <= 512 || percent == 100 ? 0 : 0.004 * true_ns);
}

/* Returns how many it has. */
static gint64 check_row(const KymoNameChange *row, gboolean is_path, const Run *run,
                        const KymoTotalsQuery *scope, KymoSide side)
{
    g_autofree char *path = kymo_name_change_dup_path(row, ";");
    gint64 inside_ns;
    g_autoptr(GArray) sorted = list_durations(run, scope, row->kind, row->name,
                                              is_path ? g_intern_string(path) : NULL, &inside_ns);
    g_assert_cmpint(row->count[side], ==, sorted->len);
    g_assert_cmpint(row->spreads[side].count, ==, sorted->len);
    if (is_path || row->kind != KYMO_KIND_BLOCK)
        g_assert_cmpint(row->total_ns[side], ==, inside_ns);
    if (sorted->len > 0) {
        check_rank(kymo_name_figure(row, KYMO_FIGURE_MEDIAN, side), sorted, 50);
        check_rank(kymo_name_figure(row, KYMO_FIGURE_P99, side), sorted, 99);
        check_rank(kymo_name_figure(row, KYMO_FIGURE_MAX, side), sorted, 100);
    }
    return sorted->len;
}

static void check_side(const KymoComparison *comparison, const Run *run,
                       const KymoTotalsQuery *scope, KymoSide side)
{
    gint64 n_named = 0, n_on_paths = 0, self_ns = 0;
    for (guint i = 0; i < comparison->names->len; i++) {
        const KymoNameChange *row = comparison->names->pdata[i];
        gint64 count = check_row(row, FALSE, run, scope, side);
        n_named += row->kind == KYMO_KIND_BLOCK ? count : 0;
    }
    const KymoNameChange *before = NULL;
    for (guint i = 0; i < comparison->call_paths->len; i++) {
        const KymoNameChange *row = comparison->call_paths->pdata[i];
        n_on_paths += check_row(row, TRUE, run, scope, side);
        self_ns += row->self_ns[side];
        while (before != NULL && before->depth >= row->depth)
            before = before->parent;
        g_assert_true(row->parent == before);
        before = row;
    }
    g_assert_cmpint(n_on_paths, ==, n_named);
    g_assert_cmpint(self_ns, ==,
                    ((KymoNameChange *)comparison->call_paths->pdata[0])->total_ns[side]);
}

/* What the Statistics page asks. */
static void check_span_histogram(KymoTrace *trace, const Run *run, const KymoTotalsQuery *scope)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(KymoNameTotal));
    g_assert_true(kymo_spans_add_totals(trace, scope, rows, NULL));
    g_assert_cmpuint(rows->len, ==, 1);
    const KymoNameTotal *row = (const KymoNameTotal *)rows->data;
    g_autofree guint8 *wanted = g_new0(guint8, info->n_descriptors + 1);
    wanted[row->name_id] = TRUE;
    g_autoptr(KymoDurations) durations = kymo_durations_query(
        trace, &(KymoDurationQuery){wanted, scope->from_ns, .to_ns = scope->to_ns}, NULL);
    gint64 inside_ns;
    g_autoptr(GArray) sorted = list_durations(run, scope, KYMO_KIND_SPAN, "a", NULL, &inside_ns);
    g_assert_cmpint(row->total_ns, ==, inside_ns);
    g_assert_cmpint(durations->count, ==, sorted->len);
    g_assert_true(durations->are_spans);
    KymoEstimate median = durations->percentiles[KYMO_MEDIAN];
    g_assert_cmpfloat(fabs(median.ns - g_array_index(sorted, double, (sorted->len - 1) / 2)), <=,
                      median.error_ns);
    check_rank((double)g_array_index(durations->slowest, KymoFoundBlock, 0).dur_ns, sorted, 100);
}

static void test_figures_agree_with_sorting(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    Run runs[KYMO_SIDES];
    KymoTrace *traces[KYMO_SIDES];
    guint8 *hidden[KYMO_SIDES];
    for (int side = 0; side < KYMO_SIDES; side++) {
        const char *path = kymo_test_path(side == KYMO_BASE ? "base.kymo" : "new.kymo");
        runs[side] = (Run){random, .items = g_array_new(FALSE, FALSE, sizeof(Item))};
        g_assert_true(kymo_import_from(fill, &runs[side], path, NULL));
        traces[side] = kymo_trace_open(path, NULL);
        const KymoTraceInfo *info = kymo_trace_get_info(traces[side]);
        g_assert_cmpint(kymo_thread_count_pages(&info->threads[1]), >, 1);
        g_assert_cmpint(info->lanes[info->n_lanes - 1].reach_ns +
                            info->lanes[info->n_lanes - 2].reach_ns,
                        >, 0);
        hidden[side] = g_new0(guint8, info->n_descriptors + 1);
        for (guint32 id = 1; id <= info->n_descriptors; id++)
            hidden[side][id] = g_str_equal(info->descriptors[id].name, HIDDEN_NAME);
    }
    for (int trial = 0; trial < 5; trial++) {
        KymoTotalsQuery scopes[] = {KYMO_TOTALS_QUERY_ALL, KYMO_TOTALS_QUERY_ALL};
        for (int side = 0; side < KYMO_SIDES; side++) {
            gint32 end_ns = (gint32)runs[side].end_ns;
            scopes[side].hidden = hidden[side];
            if (trial > 0)
                scopes[side].from_ns = g_rand_int_range(random, 0, end_ns / 4 * 3);
            if (trial > 1)
                scopes[side].to_ns =
                    g_rand_int_range(random, (gint32)scopes[side].from_ns + 1, end_ns);
        }
        g_autoptr(KymoComparison) comparison =
            kymo_comparison_new_within(traces, scopes, KYMO_DEFAULT_LEAST_EFFECT, NULL);
        g_assert_true(kymo_comparison_read_durations(comparison, traces, scopes, NULL));
        g_assert_cmpuint(comparison->names->len, ==, 6);
        for (int side = 0; side < KYMO_SIDES; side++)
            check_side(comparison, &runs[side], &scopes[side], side);
        check_span_histogram(traces[KYMO_NEW], &runs[KYMO_NEW], &scopes[KYMO_NEW]);
    }
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_array_unref(runs[side].items);
        kymo_trace_free(traces[side]);
        g_free(hidden[side]);
    }
}

/* Each word is NAME:START:LENGTH, in microseconds. */
static const char *write_trace(const char *name, const char *const *words)
{
    g_autoptr(GString) json = g_string_new("[");
    for (; *words != NULL; words++) {
        g_auto(GStrv) parts = g_strsplit(*words, ":", 3);
        g_string_append_printf(
            json, "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"%s\",\"ts\":%s,\"dur\":%s}%s",
            parts[0], parts[1], parts[2], words[1] ? "," : "]");
    }
    return kymo_test_write(name, json->str);
}

static void test_each_side_has_its_range(void)
{
    const char *base =
        write_trace("base", KYMO_WORDS("step:0:900", "step:1000:10", "step:2000:20", "io:2001:5"));
    const char *new =
        write_trace("new", KYMO_WORDS("step:0:2900", "step:3000:30", "step:4000:500"));
    g_autofree char *csv = kymo_test_kymo_output("compare", base, new, "--from=1ms",
                                                 "--new-from=3ms", "--new-to=4ms", "--format=csv");
    kymo_assert_contains(
        csv, "\nstep,block,0.0,2,30000,25000,10000,20000,20000,1,30000,30000,30000,30000,30000");
    g_autofree char *json = kymo_test_kymo_output("compare", base, new, "--format=json");
    kymo_assert_contains(json, "\"step;io\"");
    g_autofree char *table = kymo_test_kymo_output("compare", base, new);
    kymo_assert_contains(table, "20.0 µs → 500 µs");
    kymo_assert_contains(table, "\n  io ");

    g_autoptr(KymoTestRun) outside = kymo_test_kymo("compare", base, new, "--base-from=1s");
    kymo_assert_refused(outside, "base: the range lies outside");
    g_autoptr(KymoTestRun) backwards =
        kymo_test_kymo("render", base, new, "--to=1ms", "--new-from=2ms", "-o", "a.png");
    kymo_assert_refused(backwards, "new trace's range");
}

static KymoTrace *open_imported(const char *path)
{
    g_assert_true(kymo_prepare_trace(path, NULL, NULL, NULL));
    return kymo_trace_open(path, NULL);
}

static void test_what_is_gone_keeps_its_room(void)
{
    g_autoptr(KymoTrace) base =
        open_imported(write_trace("base", KYMO_WORDS("top:0:100", "gone:0:60", "grew:60:10")));
    g_autoptr(KymoTrace) new =
        open_imported(write_trace("new", KYMO_WORDS("top:0:70", "grew:0:40")));
    KymoTrace *traces[] = {base, new};
    g_autoptr(KymoComparison) comparison =
        kymo_comparison_new(traces, KYMO_DEFAULT_LEAST_EFFECT, NULL);
    g_autoptr(KymoPathComparison) paths =
        kymo_path_comparison_new(traces, KYMO_WHOLE_TRACES, comparison, NULL);
    g_autoptr(KymoExplanation) explanation = kymo_path_comparison_explain(paths, NULL, NULL);
    /* A pixel for each microsecond: 60 that are gone, 40 that grew, and 30 of top's own. */
    KymoFlame flame = kymo_compare_flame(&(KymoCompareView){.width = 130, .height = 200},
                                         explanation->tree, KYMO_CALL_ROOT);
    const double y = 2.5 * KYMO_FLAME_ROW_PX;
    g_autofree char *gone =
        kymo_compare_flame_describe(flame.tree, kymo_flame_pick(&flame, 59.5, y));
    g_assert_true(g_str_has_prefix(gone, "gone: gone\nBase: 60.0 µs"));
    g_assert_cmpstr(flame.tree->nodes[kymo_flame_pick(&flame, 99.5, y)].name, ==, "grew");
    g_assert_cmpuint(kymo_flame_pick(&flame, 100.5, y), ==, KYMO_FLAME_NO_NODE);

    g_assert_cmpuint(explanation->causes->len, ==, 2);
    const KymoCause *first = explanation->causes->pdata[0];
    g_assert_cmpstr(first->name, ==, "gone");
    g_assert_cmpfloat(first->added_ns, ==, -60000);
    g_assert_cmpfloat_with_epsilon(first->share, 2 / 3.0, 1e-9);
}

static void test_long_names_are_shortened_for_people(void)
{
#define LONG_NAME                                                                                  \
    "store::find(std::vector<std::basic_string<char>, std::allocator<std::basic_string<char> > > " \
    "const&)"
    kymo_test_write("stacks", "main;" LONG_NAME " 10\n");
    g_autofree char *text =
        kymo_test_kymo_output("compare", "stacks", "stacks", "--format=markdown");
    kymo_assert_contains(text, "main › store::find(");
    g_assert_null(strstr(text, "allocator"));
    g_autofree char *csv = kymo_test_kymo_output("compare", "stacks", "stacks", "--format=csv");
    kymo_assert_contains(csv, LONG_NAME);
}

static void test_weights_are_not_times(void)
{
    kymo_test_write("base", "main;parse 10\nmain;draw 4\n");
    kymo_test_write("new", "main;parse 12.5\nmain;draw 4\n");
    g_autofree char *csv = kymo_test_kymo_output("compare", "base", "new", "--format=csv");
    kymo_assert_contains(csv, "\nparse,block,0.25,,10,10,,,,,12.5,12.5,,,,samples");
    g_autofree char *table = kymo_test_kymo_output("compare", "base", "new");
    g_assert_null(strstr(table, "median"));
    g_assert_null(strstr(table, " ns"));
    g_autoptr(KymoTestRun) mixed =
        kymo_test_kymo("compare", "base", write_trace("timed", KYMO_WORDS("main:0:1")));
    kymo_assert_refused(mixed, "weights");
}

static void test_environment_leads_with_causes(void)
{
    const char *staged = kymo_test_program("staged-run");
    g_autoptr(KymoTrace) base = kymo_trace_open(
        kymo_test_record(
            "base.kymo",
            KYMO_WORDS(staged, "fact:app:size:1", "fact:app:PID:7", "fact:system:load:0.1",
                       "fact:cpu:governor:performance",
                       "fact:build:flags:-g -march=x86-64 -O2 -std=c11 -fno-omit-frame-pointer")),
        NULL);
    g_autoptr(KymoTrace) new = kymo_trace_open(
        kymo_test_record(
            "new.kymo",
            KYMO_WORDS(staged, "fact:app:size:2", "fact:app:PID:8", "fact:system:load:0.3",
                       "fact:cpu:governor:powersave",
                       "fact:build:flags:-g -march=x86-64 -O0 -std=c11 -fno-omit-frame-pointer")),
        NULL);
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_test_edit_trace(
            kymo_trace_get_info(side == KYMO_BASE ? base : new)->path,
            "DELETE FROM environment WHERE pid IS NULL OR section = 'working folder'");
    g_autoptr(KymoComparison) comparison =
        kymo_comparison_new((KymoTrace *[]){base, new}, KYMO_DEFAULT_LEAST_EFFECT, NULL);
    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; i < comparison->n_differences; i++) {
        g_autofree char *value =
            kymo_fact_pair_abridge(comparison->environment->pdata[i], KYMO_NEW);
        g_string_append_printf(listed, "%s|", value);
    }
    g_assert_cmpstr(listed->str, ==, "powersave|… -march=x86-64 -O0 -std=c11 …|2|");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/compare-names/figures-agree-with-sorting", test_figures_agree_with_sorting);
    g_test_add_func("/compare-names/each-side-has-its-range", test_each_side_has_its_range);
    g_test_add_func("/compare-names/what-is-gone-keeps-its-room", test_what_is_gone_keeps_its_room);
    g_test_add_func("/compare-names/long-names-are-shortened-for-people",
                    test_long_names_are_shortened_for_people);
    g_test_add_func("/compare-names/weights-are-not-times", test_weights_are_not_times);
    g_test_add_func("/compare-names/environment-leads-with-causes",
                    test_environment_leads_with_causes);
    return g_test_run();
}
