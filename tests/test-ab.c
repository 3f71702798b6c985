#include "tests/support/support.h"

#include <unistd.h>

/* So long that a verdict ends a run, even on a slow machine. The sides differ by more than a busy
 * one can add, so that it takes the fewest pairs. */
#define AMPLE "--time", "60"
#define kymo_ab(...) kymo_test_kymo("ab", "-o", "runs", "--format", "csv", __VA_ARGS__)

/* The string lasts for good. */
static const char *contender(const char *arguments)
{
    g_autofree char *program = g_shell_quote(kymo_test_program("contender"));
    g_autofree char *command = g_strjoin(" ", program, arguments, NULL);
    return g_intern_string(command);
}

static void test_benchmarks_take_turns_where_that_is_safe(void)
{
    /* More time would make each process longer. */
    g_autoptr(KymoTestRun) run =
        kymo_ab("--time", "20", contender("harness 100"), contender("harness 10000"));
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "works,slower,");
    kymo_assert_contains(run->out, "locks,slower,");
    /* Each pair is two fresh processes, and the kept traces give the same verdicts again. */
    kymo_assert_query("runs/new.kymo",
                      "SELECT count(DISTINCT pid) = count(DISTINCT pair), count(DISTINCT pair) >= "
                      "10 FROM benchmark_samples GROUP BY benchmark",
                      "1,1\n1,1");
    kymo_assert_query("runs/base.kymo", "SELECT count(*) > 0 FROM blocks WHERE name = 'work'", "1");
    g_autoptr(KymoTestRun) again =
        kymo_test_kymo("compare", "runs/base.kymo", "runs/new.kymo", "--format", "csv");
    g_assert_cmpstr(again->out, ==, run->out);

    /* The samples of a pair overlap in time only if they took turns. */
    g_autofree char *starts = kymo_test_query(
        "runs/new.kymo", "SELECT min(ts) || ' AND ' || max(ts) FROM benchmark_samples WHERE "
                         "benchmark = 'works' AND pair = 0");
    g_autofree char *between =
        g_strdup_printf("SELECT count(*) > 0 FROM benchmark_samples WHERE ts BETWEEN %s", starts);
    kymo_assert_query("runs/base.kymo", between, "1");
}

static void test_disturbed_calibration_favours_no_side(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab(AMPLE, "--least-effect", "50", contender("disturbed 1000 --filter works"),
                contender("harness 1000 --filter works"));
    const char *last = "SELECT iterations FROM benchmark_samples ORDER BY pair DESC LIMIT 1";
    g_autofree char *iterations = kymo_test_query("runs/base.kymo", last);
    g_assert_cmpstr(iterations, !=, "");
    kymo_assert_query("runs/new.kymo", last, iterations);
}

static void test_pages_move_on_both_sides_or_neither(void)
{
    if (getpagesize() != 4096) {
        g_test_skip("pages of this size are never moved");
        return;
    }
    g_autofree char *eager = g_shell_quote(kymo_test_program("page-holder"));
    g_autofree char *lazy = g_strconcat("env LAZY=1 ", eager, NULL);
    /* A process on each side calibrates, and then there is time for one pair. */
    g_autoptr(KymoTestRun) unlike = kymo_ab("--time", "0.001", eager, lazy);
    g_autofree char *calibrating = kymo_test_read("moved");
    g_assert_cmpstr(calibrating, ==, "m");
    kymo_test_write("moved", "");
    g_autoptr(KymoTestRun) alike = kymo_ab("--time", "0.001", eager, eager);
    g_autofree char *all = kymo_test_read("moved");
    g_assert_cmpstr(all, ==, "mmmm");
}

static void test_warnings_name_no_file_that_is_gone(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_kymo("ab", "--whole", "true", contender("plain 0"));
    kymo_assert_contains(run->out, "Warning: New: ");
    g_assert_null(strstr(run->out, ".kymo"));
}

static void test_crash_is_a_regression(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab(contender("harness 10 --filter works"), contender("harness 0 --filter works"));
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "works,failed,");
    g_autoptr(KymoTestRun) whole = kymo_ab("true", "echo oh no >&2; exit 3");
    g_assert_cmpint(whole->status, ==, 1);
    kymo_assert_contains(whole->out, "in new: exited with status 3: oh no");
}

static void test_first_run_that_hangs_or_crashes_fails_all(void)
{
    g_autoptr(KymoTestRun) hang = kymo_ab("--timeout", "2", "true", "sleep 100; :");
    g_assert_cmpint(hang->status, ==, 1);
    kymo_assert_contains(hang->out, "command,failed,");
    kymo_assert_contains(hang->out, "in new: hung for 2 s");
    g_autoptr(KymoTestRun) crash = kymo_ab(contender("harness 10"), "kill -KILL $$");
    g_assert_cmpint(crash->status, ==, 1);
    kymo_assert_contains(crash->out, "works,failed,");
    kymo_assert_contains(crash->out, "locks,failed,");
}

static void test_whole_commands_run_in_pairs(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab(AMPLE, "--least-effect", "20", "printf a >>order; sleep 0.1", "printf b >>order");
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->out, "command,faster,");
    g_autofree char *order = kymo_test_read("order");
    for (const char *pair = order; *pair != '\0'; pair += 2)
        g_assert_cmpint(pair[0] + pair[1], ==, 'a' + 'b');
}

static void test_metrics_come_from_blocks(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab(AMPLE, "--metric", "app::request:p99", "--metric", "app::request:median",
                "--metric", "nothing:max", contender("blocks 1000"), contender("blocks 2000"));
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "app::request:p99,slower,");
    kymo_assert_contains(run->out, "app::request:median,same,");
    kymo_assert_contains(run->out, "in both: nothing of that name was recorded");
    kymo_assert_query("runs/new.kymo", "SELECT DISTINCT benchmark, dur FROM benchmark_samples",
                      "app::request:p99,2000\napp::request:median,100");
}

static void test_misspelt_metric_passes_no_gate(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab(AMPLE, "--metric", "app::request:max", "--metric", "app::reqest:max",
                contender("blocks 1"), contender("blocks 1"));
    kymo_assert_refused(run, "--metric app::reqest:max: neither command recorded");
    kymo_assert_contains(run->out, "app::request:max,same,");
}

static void test_takes_a_harness_of_ones_own(void)
{
    g_autoptr(KymoTestRun) run = kymo_ab(AMPLE, contender("plain 10"), contender("plain 200000"));
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "named late,slower,");
}

static void test_own_benchmark_that_never_ends_fails(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_ab("--time", "0.001", contender("quitter 3"), contender("quitter 1"));
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "in new: did not reach kymo_benchmark_end()");

    /* The steps of processes that run in turn, and what they leave. */
    const char *const cases[][2] = {{"3 3", ""}, {"0 3", "did not reach"}, {"1 2 3", "wrong"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script =
            g_strdup_printf("for n in %s; do %s; done", cases[i][0], contender("quitter $n"));
        g_autoptr(KymoTestRun) recorded =
            kymo_test_kymo("record", "-o", "run.kymo", "--", "sh", "-c", script);
        g_autofree char *expected = g_strconcat("first,\nsecond,", cases[i][1], NULL);
        kymo_assert_query("run.kymo",
                          "SELECT name, substr(failure, 1, 13) FROM benchmarks ORDER BY name",
                          expected);
    }
}

static void test_takes_google_benchmark(void)
{
#if HAS_GOOGLE_BENCHMARK
    g_autofree char *program = g_shell_quote(kymo_test_program("google-client"));
    g_autofree char *base =
        g_strconcat("NANOSECONDS=1000 ", program,
                    " '--benchmark_filter=hash|sort' --benchmark_min_time=0.001", NULL);
    g_autofree char *new = g_strconcat("NANOSECONDS=1500  ", program,
                                       " --benchmark_filter=hash --benchmark_min_time=0.001", NULL);
    g_autoptr(KymoTestRun) run = kymo_ab(AMPLE, base, new);
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "hash/manual_time,slower,");
    kymo_assert_contains(run->out, "sort/manual_time,removed,");
    g_assert_null(strstr(run->out, "unwanted"));
#else
    g_test_skip("Google Benchmark is not installed");
#endif
}

static void test_takes_google_benchmarks_aggregates(void)
{
    kymo_test_write(
        "summarised",
        "echo sum; printf '{\"benchmarks\": [{\"name\": \"sum_mean\","
        " \"run_name\": \"sum\", \"run_type\": \"aggregate\", \"aggregate_name\": \"mean\","
        " \"real_time\": %s, \"time_unit\": \"ns\"}]}' $1 > \"$BENCHMARK_OUT\"");
    g_autoptr(KymoTestRun) run = kymo_ab(AMPLE, "sh summarised 0.25", "sh summarised 0.375");
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "sum,slower,");

    for (const char *const *left = KYMO_WORDS("", "{\"context\": {}, \"benchmarks\": [");
         *left != NULL; left++) {
        g_autofree char *command =
            g_strdup_printf("echo sum; printf '%s' > \"$BENCHMARK_OUT\"", *left);
        g_autoptr(KymoTestRun) quitter = kymo_ab(AMPLE, "sh summarised 1", command);
        g_assert_cmpint(quitter->status, ==, 1);
        kymo_assert_contains(quitter->out, "in new: exited without a result");
    }
}

static void test_budget_that_is_too_small_passes_no_gate(void)
{
    g_autoptr(KymoTestRun) run = kymo_ab("--time", "0.001", "true", "true");
    kymo_assert_refused(run, "nothing could be compared");
    kymo_assert_contains(run->out, "time for only 1 of");
    g_autoptr(KymoTestRun) total = kymo_ab("--total-time", "0.001", "true", "true");
    kymo_assert_refused(total, "nothing could be compared");
    kymo_assert_contains(total->out, "--total-time ran out");
}

static void test_refuses_mistakes(void)
{
    const char *const cases[][4] = {
        {"--whole", "true", "no-such-program", "the new command: exited with status 127"},
        {"--whole", "false", "true", "the base command: exited with status 1"},
        {"--timeout=0.1", "sleep 100; :", "true", "hung for 0.1 s"},
        {"--time=1", "true", contender("plain 1"), "--whole"},
        {"--metric=request:p101", "true", "true", "--metric"},
        {"--time=-1", "true", "true", "--time"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo("ab", cases[i][0], cases[i][1], cases[i][2]);
        kymo_assert_refused(run, cases[i][3]);
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/ab/benchmarks-take-turns-where-that-is-safe",
                    test_benchmarks_take_turns_where_that_is_safe);
    g_test_add_func("/ab/disturbed-calibration-favours-no-side",
                    test_disturbed_calibration_favours_no_side);
    g_test_add_func("/ab/pages-move-on-both-sides-or-neither",
                    test_pages_move_on_both_sides_or_neither);
    g_test_add_func("/ab/warnings-name-no-file-that-is-gone",
                    test_warnings_name_no_file_that_is_gone);
    g_test_add_func("/ab/crash-is-a-regression", test_crash_is_a_regression);
    g_test_add_func("/ab/first-run-that-hangs-or-crashes-fails-all",
                    test_first_run_that_hangs_or_crashes_fails_all);
    g_test_add_func("/ab/whole-commands-run-in-pairs", test_whole_commands_run_in_pairs);
    g_test_add_func("/ab/metrics-come-from-blocks", test_metrics_come_from_blocks);
    g_test_add_func("/ab/takes-a-harness-of-ones-own", test_takes_a_harness_of_ones_own);
    g_test_add_func("/ab/own-benchmark-that-never-ends-fails",
                    test_own_benchmark_that_never_ends_fails);
    g_test_add_func("/ab/misspelt-metric-passes-no-gate", test_misspelt_metric_passes_no_gate);
    g_test_add_func("/ab/takes-google-benchmarks-aggregates",
                    test_takes_google_benchmarks_aggregates);
    g_test_add_func("/ab/takes-google-benchmark", test_takes_google_benchmark);
    g_test_add_func("/ab/budget-that-is-too-small-passes-no-gate",
                    test_budget_that_is_too_small_passes_no_gate);
    g_test_add_func("/ab/refuses-mistakes", test_refuses_mistakes);
    return g_test_run();
}
