#include "tests/comparison.h"
#include "tests/picture.h"
#include "tests/support/support.h"
#include "viewer/draw/compare-parts.h"
#include "viewer/draw/compare.h"
#include "viewer/draw/timeline.h"

#include <string.h>

#define STEADY "machine:1000"
#define stage(name, ...) \
    kymo_test_record(name, KYMO_WORDS(kymo_test_program("staged-run"), __VA_ARGS__))

static void check_verdicts(const char *base, const char *new, int status, const char *expected)
{
    check_json(base, new, status,
               "SELECT value->>'name', value->>'verdict', round(value->>'change', 2),"
               " value->>'low' <= value->>'change' AND value->>'change' <= value->>'high'"
               " FROM input, json_each(j, '$.benchmarks')",
               expected);
}

static void test_gives_every_verdict(void)
{
    const char *base = stage("base.kymo", STEADY, "time:up:100:8:1", "time:down:100:8:1",
                             "time:level:100:8:0", "time:noisy:100:8:40", "time:few:100:1:0",
                             "time:gone:100:8:1", "time:broken:100:8:1");
    const char *new = stage("new.kymo", STEADY, "time:up:150:8:1", "time:down:90:8:1",
                            "time:level:100:8:0", "time:noisy:105:8:40", "time:few:200:1:0",
                            "time:fresh:100:8:1", "time:broken:1:8:1", "fail:broken:crashed");
    kymo_test_edit_trace(base,
                         "DELETE FROM benchmark_samples WHERE benchmark = 'few' AND rowid % 5 < 2");
    check_verdicts(base, new, 1,
                   "broken,failed,,\nup,slower,0.5,1\ndown,faster,-0.1,1\nlevel,same,0.0,1\n"
                   "noisy,inconclusive,0.05,1\nfew,inconclusive,1.0,\nfresh,added,,\n"
                   "gone,removed,,");
    g_autoptr(KymoTestRun) table = kymo_test_kymo("compare", base, new);
    kymo_assert_contains(table->out, "+50.0%");
    kymo_assert_contains(table->out, "failed (in new: crashed)");
    kymo_assert_contains(table->out, "1 slower, 1 faster, 1 same, 2 inconclusive");
    g_autoptr(KymoTestRun) csv = kymo_test_kymo("compare", base, new, "--format", "csv");
    g_assert_cmpint(csv->status, ==, 1);
    kymo_assert_contains(csv->out, "fresh,added,,,,,0,100.");
}

/* How many kilobytes of 32 MiB were scattered, in one process and in another. */
static void hold_memory(const char *trace, int in_one, int in_another)
{
    g_autofree char *sql =
        g_strdup_printf("INSERT INTO benchmark_references (benchmark, pid, name, value) VALUES"
                        " ('a', 1, 'kilobytes', 32768), ('a', 1, 'scattered kilobytes', %d),"
                        " ('a', 2, 'scattered kilobytes', %d)",
                        in_one, in_another);
    kymo_test_edit_trace(trace, sql);
}

static void test_pages_in_order_on_one_side_explain_a_change(void)
{
    const char *ordered = stage("ordered.kymo", STEADY, "time:a:100:8:0");
    const char *scattered = stage("scattered.kymo", STEADY, "time:a:125:8:0");
    const char *slow = stage("slow.kymo", STEADY, "time:a:125:8:0");
    hold_memory(ordered, 0, 0);
    hold_memory(scattered, 32768, 32768);
    hold_memory(slow, 0, 32768);
    check_verdicts(ordered, scattered, 0, "a,inconclusive,0.25,1");
    check_verdicts(scattered, ordered, 0, "a,inconclusive,-0.2,1");
    check_verdicts(ordered, slow, 1, "a,slower,0.25,1");
}

static void test_fight_for_the_cache_is_told(void)
{
    const char *calm = stage("calm.kymo", STEADY, "time:a:100:8:0");
    const char *fought = stage("fought.kymo", STEADY, "time:a:900:8:0");
    hold_memory(calm, 0, 0);
    hold_memory(fought, 0, 0);
    kymo_test_edit_trace(
        fought,
        "UPDATE benchmark_references SET value = 2 * value WHERE name IN ('latency', 'bandwidth')");
    g_autofree char *table = kymo_test_kymo_output("compare", calm, fought);
    kymo_assert_contains(table, "inconclusive (others fought for the cache");
}

static void test_useless_interval_is_put_in_words(void)
{
    const char *wild = stage("wild.kymo", STEADY, "time:a:100:8:0");
    kymo_test_edit_trace(wild, "UPDATE benchmark_samples SET dur = dur <<"
                               " (SELECT count(DISTINCT pid) FROM benchmark_samples o WHERE o.pid "
                               "< benchmark_samples.pid)");
    g_autofree char *table = kymo_test_kymo_output("compare", wild, wild);
    kymo_assert_contains(table, "too wide to tell  inconclusive");
}

static void test_ticks_below_a_nanosecond_differ_in_their_labels(void)
{
    g_autoptr(GArray) ticks = kymo_log_axis_ticks((KymoLogAxis){log(0.225), log(0.275)}, 0.02);
    g_assert_cmpuint(ticks->len, ==, 5);
}

static void test_exits_with_1_only_on_a_regression(void)
{
    const char *good = stage("good.kymo", STEADY, "time:a:100:8:0");
    const char *slow = stage("slow.kymo", STEADY, "time:a:104:8:0");
    const char *broken = stage("broken.kymo", STEADY, "fail:a:crashed");
    check_verdicts(good, slow, 1, "a,slower,0.04,1");
    check_verdicts(slow, good, 0, "a,faster,-0.04,1");
    check_verdicts(good, broken, 1, "a,failed,,");
    check_verdicts(broken, good, 2, "a,failed,,");
    check_verdicts(broken, broken, 2, "a,failed,,");
    g_autofree char *lenient = kymo_test_kymo_output("compare", good, slow, "--least-effect", "5%");
    kymo_assert_contains(lenient, "1 same");

    g_autoptr(KymoTestRun) bad = kymo_test_kymo("compare", good, slow, "--least-effect", "-1");
    kymo_assert_refused(bad, "--least-effect");
    g_autoptr(KymoTestRun) missing = kymo_test_kymo("compare", good, "missing.kymo");
    kymo_assert_refused(missing, "missing.kymo");
}

static void test_run_that_was_cut_short_passes_no_gate(void)
{
    const char *whole = stage("whole.kymo", STEADY, "time:a:100:8:0", "time:b:100:8:0");
    const char *cut = stage("cut.kymo", STEADY, "time:a:100:8:0", "time:b:100:8:0");
    kymo_test_edit_trace(cut, "DELETE FROM benchmark_samples WHERE benchmark = 'b'");
    g_autoptr(KymoTestRun) run = kymo_test_kymo("compare", whole, cut);
    kymo_assert_refused(run, "incomplete: b has no samples");
    kymo_test_edit_trace(cut, "REPLACE INTO benchmarks (name, traced_iterations, skipped)"
                              " VALUES ('b', 0, 'no disk')");
    check_verdicts(whole, cut, 0, "b,inconclusive,,\na,same,0.0,1");

    const char *fewer = stage("fewer.kymo", STEADY, "time:a:100:8:0");
    check_verdicts(whole, fewer, 0, "a,same,0.0,1\nb,removed,,");
    kymo_test_edit_trace(fewer, "UPDATE processes SET ending = 'signal 11 (SIGSEGV)'");
    check_verdicts(whole, fewer, 2, "a,same,0.0,1\nb,removed,,");

#define ROW(name) "{'name': '" name "', 'iterations': 1, 'real_time': 7},"
#define START "{'benchmarks': [" ROW("a") ROW("a") ROW("a") ROW("a")
    g_autoptr(KymoTestRun) imported = kymo_test_kymo(
        "compare",
        kymo_test_write_json("whole", START "{'name': 'b', 'iterations': 1, 'real_time': 7}]}"),
        kymo_test_write_json("cut", START));
    g_assert_cmpint(imported->status, ==, 2);
    kymo_assert_contains(imported->err, "incomplete: b has no samples");
}

static void test_slower_machine_is_no_regression(void)
{
    const char *base = stage("base.kymo", STEADY, "time:a:100:8:0", "time:b:100:8:0");
    const char *new = stage("new.kymo", "machine:1200", "time:a:120:8:0", "time:b:240:8:0");
    check_verdicts(base, new, 1, "a,inconclusive,0.0,1\nb,slower,1.0,1");
    check_json(base, new, 1, "SELECT round(j->>'drift', 2) FROM input", "0.2");
}

static void test_gate_never_passes_by_accident(void)
{
    const char *base = stage("base.kymo", STEADY, "time:a:100:8:0", "time:gone:100:8:0");
    const char *same = stage("same.kymo", STEADY, "time:a:100:8:0");
    const char *plain = stage("plain.kymo", "block:a:100");
    const char *unrelated = stage("unrelated.kymo", STEADY, "time:b:100:8:0");
    const struct {
        const char *base, *new, *fail_on;
        int status;
    } cases[] = {{base, same, "faster", 0},      {base, same, "faster,removed", 1},
                 {base, same, "worse", 2},       {base, plain, "faster", 2},
                 {base, unrelated, "faster", 2}, {plain, plain, "faster", 2}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KymoTestRun) run =
            kymo_test_kymo("compare", cases[i].base, cases[i].new, "--fail-on", cases[i].fail_on);
        g_assert_cmpint(run->status, ==, cases[i].status);
    }
}

static void test_another_machine_is_no_regression(void)
{
    const char *base = stage("base.kymo", STEADY, "time:a:100:8:0");
    for (const char *const *key = KYMO_WORDS("model", "cores"); *key != NULL; key++) {
        const char *new = stage("new.kymo", "machine:2000", "time:a:200:8:0");
        g_autofree char *edit = g_strdup_printf(
            "UPDATE environment SET value = '999' WHERE section = 'cpu' AND key = '%s'", *key);
        kymo_test_edit_trace(new, edit);
        check_verdicts(base, new, 2, "a,inconclusive,1.0,1");
        g_autoptr(KymoTestRun) table = kymo_test_kymo("compare", base, new);
        g_assert_true(g_str_has_prefix(table->out, "Warning: the runs differ"));
        kymo_assert_refused(table, "different machines");
    }
}

static void test_least_effects_come_from_a_file(void)
{
    const char *base =
        stage("base.kymo", STEADY, "time:a[1]:100:8:0", "time:io read:100:8:0", "time:c:100:8:0");
    const char *new =
        stage("new.kymo", STEADY, "time:a[1]:104:8:0", "time:io read:104:8:0", "time:c:104:8:0");
    const char *file = kymo_test_path("effects");
    g_assert_true(g_file_set_contents(
        file, "\xef\xbb\xbf# noisy ones\r\n\r\n* 2\r\nio r*\t10%  # disk\r\na[1] = 5", -1, NULL));
    g_autoptr(KymoTestRun) run = kymo_test_kymo("compare", base, new, "--least-effects", file);
    kymo_assert_contains(run->out, "1 slower, 2 same");
    g_autofree char *overruled = kymo_test_kymo_output("compare", base, new, "--least-effects",
                                                       file, "--least-effect", "c=4.5");
    kymo_assert_contains(overruled, "3 same");

    g_assert_true(g_file_set_contents(file, "\xef\xbb\xbf* 2\r\nio five\r\n", -1, NULL));
    g_autoptr(KymoTestRun) bad = kymo_test_kymo("compare", base, new, "--least-effects", file);
    kymo_assert_refused(bad, "effects: line 2");
}

static void test_one_process_gets_a_wider_margin(void)
{
    const char *base =
        stage("base.kymo", "time:many:100:8:0", "time:one:100:1:0", "time:far:100:1:0");
    const char *new =
        stage("new.kymo", "time:many:114:8:0", "time:one:114:1:0", "time:far:120:1:0");
    check_verdicts(base, new, 1, "many,slower,0.14,1\none,inconclusive,0.14,1\nfar,slower,0.2,1");
}

static void test_waits_and_rare_costs_are_found(void)
{
    const char *base = stage("base.kymo", STEADY, "time:waits:100:8:0", "time:rare:100:8:0");
    const char *new = stage("new.kymo", STEADY, "time:waits:100:8:0", "time:rare:100:8:0");
    kymo_test_edit_trace(new, "UPDATE benchmark_samples SET dur = dur + 50000 WHERE benchmark = "
                              "'waits' OR rowid % 5 = 0");
    check_verdicts(base, new, 1, "waits,slower,0.5,1\nrare,slower,0.1,1");
}

static void test_lists_only_real_differences_of_environment(void)
{
    const char *base = stage("base.kymo", STEADY, "fact:s:both:1", "fact:s:old:x", "fact:s:k:1");
    const char *new = stage("new.kymo", "fact:s:k:2", "fact:s:both:1", "fact:s:recent:y");
    check_json(base, new, 2,
               "SELECT value->>'key', value->>'base', value->>'new'"
               " FROM input, json_each(j, '$.environment')"
               " WHERE value->>'section' NOT IN ('system', 'working folder')",
               "k,1,2\nold,x,\nrecent,,y");
}

static void test_plain_traces_compare_by_name(void)
{
    const char *base = stage("base.kymo", "block:grew:1000000", "block:gone:300000");
    const char *new = stage("new.kymo", "block:grew:3000000", "block:fresh:500000");
    check_json(base, new, 0,
               "SELECT value->>'name', round(value->>'change', 2), value->>'base_count',"
               " value->>'new_count' FROM input, json_each(j, '$.names')",
               "grew,2.0,1,1\nfresh,,0,1\ngone,,1,0");
    g_autofree char *table = kymo_test_kymo_output("compare", base, new);
    kymo_assert_contains(table, "may be noise");
    g_assert_null(strstr(table, "slower"));

    g_autoptr(KymoTrace) before = kymo_trace_open(base, NULL), after = kymo_trace_open(new, NULL);
    KymoTrace *traces[] = {before, after};
    g_autoptr(KymoComparison) comparison = kymo_comparison_new(traces, 0.01, NULL);
    g_autoptr(KymoPathComparison) paths =
        kymo_path_comparison_new(traces, KYMO_WHOLE_TRACES, comparison, NULL);
    g_autoptr(KymoExplanation) explanation = kymo_path_comparison_explain(paths, NULL, NULL);
    kymo_assert_contains(kymo_compare_flame_caption(explanation), "only a hint");
}

static void test_leads_with_losses_and_keeps_text_plain(void)
{
    const char *trace = stage("run.kymo", "time:<b>a|b</b>\n\033[1m@all:100:8:0");
    g_autoptr(sqlite3) db = NULL;
    g_assert_cmpint(sqlite3_open(trace, &db), ==, SQLITE_OK);
    g_assert_true(kymo_db_exec(db, "INSERT INTO losses VALUES (1, 1, 0, 777, 'full', 0)", NULL));

    g_autofree char *table = kymo_test_kymo_output("compare", trace, trace);
    g_assert_true(g_str_has_prefix(table, "Warning: "));
    kymo_assert_contains(table, "777");
    g_assert_null(strchr(table, '\033'));
    g_autofree char *markdown = kymo_test_kymo_output("compare", trace, trace, "--format=markdown");
    g_assert_true(g_str_has_prefix(markdown, "**Warning:** "));
    kymo_assert_contains(markdown, "| \\<b\\>a\\|b\\</b\\>\\\\n\\\\x1b\\[1m@&#8203;all | 100 ns |");
}

static void test_markdown_keeps_the_news_and_fits_a_comment(void)
{
    const char *traces[] = {stage("base.kymo", "time:zz:100:8:0"),
                            stage("new.kymo", "time:zz:200:8:0")};
    for (int side = 0; side < 2; side++)
        kymo_test_edit_trace(
            traces[side], "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i "
                          "< 3000) INSERT INTO benchmarks (name, traced_iterations) SELECT "
                          "'unmeasured ' || i, 0 FROM n");
    g_autoptr(KymoTestRun) run =
        kymo_test_kymo("compare", traces[0], traces[1], "--format=markdown");
    g_assert_cmpint(run->status, ==, 1);
    g_assert_cmpuint(strlen(run->out), <, 65536);
    kymo_assert_contains(run->out, "| zz | 100 ns |");
    kymo_assert_contains(run->out, "2800 more that are the same or inconclusive");
}

static void test_set_up_is_no_cause(void)
{
    /* The base's times are scaled to almost nothing, so that every name differs. */
    kymo_test_edit_trace(stage("base.kymo", "pass:a:1"),
                         "UPDATE benchmarks SET traced_iterations = 1 << 50");
    g_autoptr(KymoTrace) base = kymo_trace_open(kymo_test_path("base.kymo"), NULL);
    g_autoptr(KymoTrace) new = kymo_trace_open(stage("new.kymo", "set-up:a:1"), NULL);
    KymoTrace *traces[] = {base, new};
    g_autoptr(KymoComparison) comparison = kymo_comparison_new(traces, 0.01, NULL);
    g_autoptr(KymoPathComparison) paths =
        kymo_path_comparison_new(traces, KYMO_WHOLE_TRACES, comparison, NULL);
    g_autoptr(KymoExplanation) explanation =
        kymo_path_comparison_explain(paths, comparison->benchmarks->pdata[0], NULL);
    g_assert_cmpuint(explanation->causes->len, >, 0);
    for (guint i = 0; i < explanation->causes->len; i++) {
        const KymoCause *cause = explanation->causes->pdata[i];
        g_autofree char *sql = g_strdup_printf(
            "SELECT sum(self_dur) FROM blocks WHERE name = '%s' AND depth = (name = 'step')",
            cause->name);
        g_assert_true(g_strv_contains(KYMO_WORDS("a", "step"), cause->name));
        g_assert_cmpfloat(cause->count[KYMO_NEW], ==, 1);
        g_autofree char *self_ns = kymo_test_query("new.kymo", sql);
        g_assert_cmpfloat(cause->self_ns[KYMO_NEW], ==, g_ascii_strtod(self_ns, NULL));
    }
}

static void test_paths_are_per_iteration(void)
{
    g_autoptr(KymoTrace) base = kymo_trace_open(stage("base.kymo", "pass:a:10"), NULL);
    g_autoptr(KymoTrace) new = kymo_trace_open(stage("new.kymo", "pass:a:500", "pass:b:5"), NULL);
    KymoTrace *traces[] = {base, new};
    g_autoptr(KymoComparison) comparison = kymo_comparison_new(traces, 0.01, NULL);
    g_autoptr(KymoPathComparison) paths =
        kymo_path_comparison_new(traces, KYMO_WHOLE_TRACES, comparison, NULL);
    g_assert_true(kymo_path_comparison_is_per_iteration(paths));
    /* Samples that changed a billionfold cannot have come from these passes. */
    KymoBenchmarkChange *traced = comparison->benchmarks->pdata[0];
    traced->runs[KYMO_BASE].typical_ns = 1;
    traced->runs[KYMO_NEW].typical_ns = 1e9;
    g_autoptr(KymoExplanation) explanation = kymo_path_comparison_explain(paths, traced, NULL);
    g_assert_true(explanation->is_doubtful);
    g_autoptr(KymoCallTree) tree = kymo_path_comparison_merge(paths, NULL, NULL);
    g_assert_cmpuint(kymo_call_tree_find_child(tree, KYMO_CALL_ROOT, "b"), ==, KYMO_CALL_ROOT);

    guint32 pass = kymo_call_tree_find_child(tree, KYMO_CALL_ROOT, "a");
    const KymoCallNode *step = &tree->nodes[kymo_call_tree_find_child(tree, pass, "step")];
    g_assert_cmpint(step->base_count, ==, 10);
    g_assert_cmpint(step->count, ==, 500);
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_autofree char *total =
            kymo_test_query(comparison->paths[side], "SELECT dur FROM blocks WHERE name = 'a'");
        const KymoCallNode *node = &tree->nodes[pass];
        g_assert_cmpfloat_with_epsilon(side == KYMO_BASE ? node->base_ns * 10
                                                         : node->total_ns * 500,
                                       g_ascii_strtod(total, NULL), 1);
    }

    g_autofree guint8 *hidden = g_new0(guint8, kymo_trace_get_info(new)->n_descriptors + 1);
    hidden[step->descriptor] = TRUE;
    const KymoTraceInfo *infos[] = {kymo_trace_get_info(traces[0]), kymo_trace_get_info(traces[1])};
    g_autofree guint8 *hidden_in_base = g_new0(guint8, infos[KYMO_BASE]->n_descriptors + 1);
    guint8 *both[] = {hidden_in_base, hidden};
    kymo_hide_names_alike(infos, both);
    g_autoptr(KymoCallTree) without_step = kymo_path_comparison_merge(paths, NULL, both);
    g_assert_cmpuint(without_step->n_nodes, ==, 2);
}

static guint count_pixels(const char *base, const char *new, KymoColor color)
{
    enum { WIDTH = 1000, HEIGHT = 500 };
    g_free(kymo_test_kymo_output("render", base, new, "--size=1000x500", "-o", "both.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("both.png"));
    const guint32 *pixels = (const guint32 *)cairo_image_surface_get_data(picture);
    guint count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        count += (pixels[i] & 0xffffff) == color;
    return count;
}

static void test_picture_shows_the_verdict(void)
{
    const char *quick = stage("quick.kymo", STEADY, "time:a:100:8:5", "time:gone:5:1:0");
    const char *slow = stage("slow.kymo", STEADY, "time:a:200:8:5", "fail:b:crashed");
    const KymoTheme *theme = kymo_theme_get(FALSE);
    g_assert_cmpuint(count_pixels(quick, slow, theme->slower), >, 50);
    g_assert_cmpuint(count_pixels(quick, slow, theme->faster), ==, 0);
    g_assert_cmpuint(count_pixels(slow, quick, theme->faster), >, 50);
    g_assert_cmpuint(count_pixels(slow, quick, theme->slower), ==, 0);
}

static void test_timeline_opens_on_what_was_traced(void)
{
    const char *path = kymo_test_path("run.kymo");
    g_free(kymo_test_kymo_output("record", "-o", path, "--", "sh", "-c",
                                 "\"$0\" block:short:1000 && \"$0\" block:long:9000000",
                                 kymo_test_program("staged-run")));
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, NULL);
    g_autoptr(KymoTimeline) timeline = kymo_timeline_new(trace, NULL);
    g_assert_cmpuint(timeline->n_tracks, ==, 4);
    g_assert_cmpstr(timeline->tracks[1].name, ==, "long");

    KymoThread threads[] = {{0}, {.start_ns = 400, .n_blocks = 1}};
    KymoTraceInfo info = {.end_ns = 1000, .threads = threads, .n_threads = 1};
    KymoTimeline bare = {.info = &info};
    g_autoptr(KymoTimelineView) early = kymo_timeline_view_new(&bare);
    g_assert_cmpint(early->visible.from_ns, ==, 0);
    threads[1].start_ns = 900;
    g_autoptr(KymoTimelineView) late = kymo_timeline_view_new(&bare);
    g_assert_cmpint(late->visible.from_ns, ==, 900);
    g_assert_cmpint(late->whole.from_ns, ==, 0);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/compare/gives-every-verdict", test_gives_every_verdict);
    g_test_add_func("/compare/exits-with-1-only-on-a-regression",
                    test_exits_with_1_only_on_a_regression);
    g_test_add_func("/compare/slower-machine-is-no-regression",
                    test_slower_machine_is_no_regression);
    g_test_add_func("/compare/lists-only-real-differences-of-environment",
                    test_lists_only_real_differences_of_environment);
    g_test_add_func("/compare/plain-traces-compare-by-name", test_plain_traces_compare_by_name);
    g_test_add_func("/compare/leads-with-losses-and-keeps-text-plain",
                    test_leads_with_losses_and_keeps_text_plain);
    g_test_add_func("/compare/useless-interval-is-put-in-words",
                    test_useless_interval_is_put_in_words);
    g_test_add_func("/compare/ticks-below-a-nanosecond-differ-in-their-labels",
                    test_ticks_below_a_nanosecond_differ_in_their_labels);
    g_test_add_func("/compare/set-up-is-no-cause", test_set_up_is_no_cause);
    g_test_add_func("/compare/paths-are-per-iteration", test_paths_are_per_iteration);
    g_test_add_func("/compare/picture-shows-the-verdict", test_picture_shows_the_verdict);
    g_test_add_func("/compare/timeline-opens-on-what-was-traced",
                    test_timeline_opens_on_what_was_traced);
    g_test_add_func("/compare/run-that-was-cut-short-passes-no-gate",
                    test_run_that_was_cut_short_passes_no_gate);
    g_test_add_func("/compare/gate-never-passes-by-accident", test_gate_never_passes_by_accident);
    g_test_add_func("/compare/another-machine-is-no-regression",
                    test_another_machine_is_no_regression);
    g_test_add_func("/compare/least-effects-come-from-a-file", test_least_effects_come_from_a_file);
    g_test_add_func("/compare/one-process-gets-a-wider-margin",
                    test_one_process_gets_a_wider_margin);
    g_test_add_func("/compare/waits-and-rare-costs-are-found", test_waits_and_rare_costs_are_found);
    g_test_add_func("/compare/markdown-keeps-the-news-and-fits-a-comment",
                    test_markdown_keeps_the_news_and_fits_a_comment);
    g_test_add_func("/compare/pages-in-order-on-one-side-explain-a-change",
                    test_pages_in_order_on_one_side_explain_a_change);
    g_test_add_func("/compare/fight-for-the-cache-is-told", test_fight_for_the_cache_is_told);
    return g_test_run();
}
