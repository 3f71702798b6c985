#include "tests/support/recording.h"

#include <string.h>

#define QUICK "--time", "0.1", "--processes", "4"
#define run_benchmarks(settings, ...) \
    kymo_test_run(KYMO_WORDS(kymo_test_program("benchmarks"), __VA_ARGS__), settings)

static void test_samples_come_from_fresh_interleaved_processes(void)
{
    const char *trace = kymo_test_path("run.kymo");
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, QUICK, "--filter", "good_*", "-o", trace, "--meta", "commit=a=b");
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->out, trace);
    kymo_assert_query(trace,
                      "SELECT group_concat(substr(benchmark, 6, 1), '') FROM (SELECT benchmark"
                      " FROM benchmark_samples GROUP BY pid ORDER BY min(rowid))",
                      "bvsbvsbvsbvs");
    /* Timing processes record nothing. */
    kymo_assert_query(trace,
                      "SELECT count(*) FROM benchmark_samples WHERE pid IN"
                      " (SELECT pid FROM processes)",
                      "0");
    /* A sleep of 1 ms takes at least that, and quick code is repeated. */
    kymo_assert_query(trace,
                      "SELECT benchmark, min(dur / iterations) >= 1000000, max(iterations) > 1000"
                      " FROM benchmark_samples GROUP BY 1",
                      "good_blocks,0,1\ngood_sleep,1,0\ngood_values,0,1");
    kymo_assert_query(
        trace, "SELECT value FROM environment WHERE section = 'build' AND key = 'commit'", "a=b");
}

static void test_traced_pass_holds_just_the_measured_region(void)
{
    const char *trace = kymo_test_path("run.kymo");
    g_autoptr(KymoTestRun) run = run_benchmarks(NULL, QUICK, "--filter", "good_b*", "-o", trace);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_query(trace,
                      "SELECT name, depth, count(*) = CASE depth WHEN 0 THEN 1 ELSE"
                      " (SELECT 2 * traced_iterations FROM benchmarks) END FROM blocks"
                      " WHERE name IN ('set-up', 'good_blocks', 'inner') GROUP BY 1, 2",
                      "good_blocks,0,1\ninner,1,1");
    kymo_assert_query(trace, "SELECT traced_iterations BETWEEN 1 AND 10000 FROM benchmarks", "1");
}

static void test_failures_keep_the_rest(void)
{
    const char *trace = kymo_test_path("run.kymo");
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, QUICK, "--filter", "bad_*", "--filter", "good_values", "-o", trace);
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "failed: killed by signal 9");
    kymo_assert_query(trace, "SELECT name, failure FROM benchmarks ORDER BY name",
                      "bad_break,left KYMO_MEASURE early\n"
                      "bad_crash,killed by signal 9 (Killed)\n"
                      "bad_exit,exited with status 0 before its end\n"
                      "bad_parameter,has no parameter named size\n"
                      "bad_thread/threads:3,never reached KYMO_MEASURE\n"
                      "bad_twice,reached KYMO_MEASURE a second time\n"
                      "bad_unmeasured,never reached KYMO_MEASURE\n"
                      "bad_when_traced,was traced\n"
                      "good_values,");
}

static void test_hang_fails_and_keeps_the_rest(void)
{
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, "--time", "0.02", "--processes", "1", "--timeout", "3", "--filter",
                       "hang", "--filter", "good_values", "-o", "run.kymo");
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_query("run.kymo", "SELECT name, failure FROM benchmarks ORDER BY name",
                      "good_values,\nhang,hung for 3 s; --timeout allows more");
}

static void test_parameters_expand(void)
{
    static const char *const cases[][2] = {
        {"a=-1,2..5+2 b=1M",
         "told/a:-1/b:1048576\ntold/a:2/b:1048576\ntold/a:4/b:1048576\ntold/a:5/b:1048576\n"},
        {" threads=1..32*8 ", "told/threads:1\ntold/threads:8\ntold/threads:32\n"},
        {"n=4611686018427387904..9223372036854775807",
         "told/n:4611686018427387904\ntold/n:9223372036854775807\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *setting = g_strconcat("PARAMETERS=", cases[i][0], NULL);
        g_autoptr(KymoTestRun) run =
            run_benchmarks(KYMO_WORDS(setting), "--list", "--filter", "told*");
        g_assert_cmpstr(run->out, ==, cases[i][1]);
    }
    for (const char *const *bad =
             KYMO_WORDS("a", "=1", "a=", "a= 1", "a=1,", "a=1x", "a=4..2", "a=1..4*1", "a=1..4+0",
                        "a=1,1", "a=9999999999999G", "threads=0", "a=0..99999+1");
         *bad != NULL; bad++) {
        g_autofree char *setting = g_strconcat("PARAMETERS=", *bad, NULL);
        g_autoptr(KymoTestRun) run = run_benchmarks(KYMO_WORDS(setting), "--list");
        kymo_assert_refused(run, "told.c:7");
    }
}

static void test_traits_threads_and_pauses_are_stored(void)
{
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, "--time", "0.03", "--processes", "1", "--filter", "ranged/size:1024/*",
                       "--filter", "team*", "--filter", "paused", "-o", "run.kymo");
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->out, "skipped: too high");
    kymo_assert_contains(run->out, "items/s");
    kymo_assert_query(
        "run.kymo",
        "SELECT name, skipped, threads, CAST(bytes AS INT), CAST(items AS INT) FROM benchmarks",
        "ranged/size:1024/level:1,,1,1024,2\nranged/size:1024/level:4,,1,1024,2\nranged/size:1024/"
        "level:10,too high,1,,\n"
        "team/threads:1,,1,,1\nteam/threads:8,,8,,8\nteam/threads:32,,32,,32\npaused,,1,,");
    kymo_assert_query("run.kymo",
                      "SELECT count(DISTINCT tid) FROM blocks WHERE name = 'team/threads:8'", "8");
    kymo_assert_query("run.kymo",
                      "SELECT min((dur - stolen_dur) / iterations) < 1000000, min(cpu_dur) >= 0 "
                      "FROM benchmark_samples WHERE benchmark = 'paused'",
                      "1,1");
    kymo_assert_query(
        "run.kymo",
        "SELECT count(*), min(value) > 0 FROM benchmark_references WHERE benchmark = 'paused'"
        " AND name != 'fresh kilobytes'",
        "12,1");
}

static void test_total_time_bounds_the_suite(void)
{
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, "--total-time", "0.001", "--filter", "ranged*", "-o", "run.kymo");
    kymo_assert_query(
        "run.kymo", "SELECT count(*) >= 14 FROM benchmarks WHERE skipped = '--total-time ran out'",
        "1");
}

static void test_callgrind_counts_just_the_measured_region(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("valgrind cannot run a sanitized program");
#else
    if (!kymo_test_has_tool("valgrind"))
        return;
    g_autoptr(KymoTestRun) run =
        run_benchmarks(NULL, "--callgrind", "--filter", "counted*", "-o", "run.kymo");
    g_assert_cmpint(run->status, ==, 0);
    /* Two processes agree within 0.1%, and twice the steps are twice the instructions. */
    kymo_assert_query(
        "run.kymo",
        "WITH counts AS (SELECT count(*) AS n, min(1.0 * instructions / iterations) AS low,"
        " max(1.0 * instructions / iterations) AS high FROM benchmark_samples GROUP BY benchmark)"
        " SELECT min(n), max(high / low) < 1.001, round(max(low) / min(low), 2) FROM counts",
        "2,1,2.0");
    g_autofree char *table = kymo_test_kymo_output("compare", "run.kymo", "run.kymo");
    kymo_assert_contains(table, " instr ");
    kymo_assert_contains(table, "2 same");
#endif
}

static void test_joins_a_recording_that_is_under_way(void)
{
    const char *trace = kymo_test_path("outer.kymo"), *unused = kymo_test_path("unused.kymo");
    g_autofree char *setting = g_strconcat("KYMO_OUTPUT=", trace, NULL);
    g_autoptr(KymoTestRun) run =
        run_benchmarks(KYMO_WORDS(setting), QUICK, "--filter", "good_values", "-o", unused);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->err, "unused.kymo is not written");
    g_assert_false(g_file_test(unused, G_FILE_TEST_EXISTS));
    kymo_assert_query(trace, "SELECT count(DISTINCT pid) FROM benchmark_samples", "4");
    kymo_assert_query(trace, "SELECT name FROM blocks", "good_values");
}

static void test_names_its_trace_by_default(void)
{
    g_autoptr(KymoTestRun) run = run_benchmarks(NULL, QUICK, "--filter", "good_values");
    kymo_assert_contains(run->out, "Wrote benchmarks-");
    const char *name = g_strchomp(strstr(run->out, "benchmarks-"));
    kymo_assert_query(kymo_test_path(name), "SELECT name FROM benchmarks", "good_values");
}

static void test_lists_and_refuses_without_running(void)
{
    g_autoptr(KymoTestRun) list = run_benchmarks(NULL, "--list", "--filter", "good_[bs]*");
    g_assert_cmpstr(list->out, ==, "good_blocks\ngood_sleep\n");
    g_autoptr(KymoTestRun) help = run_benchmarks(NULL, "--help");
    g_assert_cmpint(help->status, ==, 0);
    kymo_assert_contains(help->out, "--filter GLOB");

    static const char *const refusals[][3] = {
        {"-o", "missing/run.kymo", "missing/run.kymo"},
        {"--filter", "nothing", "no benchmark matches"},
        {"--meta", "commit", "KEY=VALUE"},
        {"--time", "nan", "--time"},
        {"--processes", "0", "--processes"},
        {"--list", "stray", "stray"},
        {"--unknown", "--list", "--unknown"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(KymoTestRun) run = run_benchmarks(NULL, refusals[i][0], refusals[i][1]);
        kymo_assert_refused(run, refusals[i][2]);
        g_assert_cmpstr(run->out, ==, "");
    }
    g_autoptr(GDir) folder = g_dir_open(kymo_test_folder(), 0, NULL);
    g_assert_null(g_dir_read_name(folder));
}

static void test_header_is_clean_in_every_language(void)
{
    static const char *const compilers[][3] = {
        {"gcc", "c", "-std=c11"},
        {"clang", "c", "-std=c11"},
        {"g++", "c++", "-std=c++17"},
        {"clang++", "c++", "-std=c++17"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(compilers); i++) {
#define COMPILE(...)                                                                              \
    g_free(kymo_test_output(KYMO_WORDS(compilers[i][0], "-x", compilers[i][1], compilers[i][2],   \
                                       "-O2", "-Wall", "-Wextra", "-Werror", "-D_DEFAULT_SOURCE", \
                                       "-I" KYMO_TEST_SOURCE_ROOT "/include",                     \
                                       KYMO_TEST_SOURCE_ROOT "/tests/programs/benchmarks.c",      \
                                       __VA_ARGS__),                                              \
                            NULL))
        COMPILE("-c");
        COMPILE("-DKYMO_DISABLE", "-o", "disabled");
        g_autoptr(KymoTestRun) run = kymo_test_run(KYMO_WORDS(kymo_test_path("disabled")), NULL);
        kymo_assert_refused(run, "KYMO_DISABLE");
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/bench/samples-come-from-fresh-interleaved-processes",
                    test_samples_come_from_fresh_interleaved_processes);
    g_test_add_func("/bench/traced-pass-holds-just-the-measured-region",
                    test_traced_pass_holds_just_the_measured_region);
    g_test_add_func("/bench/failures-keep-the-rest", test_failures_keep_the_rest);
    g_test_add_func("/bench/joins-a-recording-that-is-under-way",
                    test_joins_a_recording_that_is_under_way);
    g_test_add_func("/bench/names-its-trace-by-default", test_names_its_trace_by_default);
    g_test_add_func("/bench/lists-and-refuses-without-running",
                    test_lists_and_refuses_without_running);
    g_test_add_func("/bench/header-is-clean-in-every-language",
                    test_header_is_clean_in_every_language);
    g_test_add_func("/bench/hang-fails-and-keeps-the-rest", test_hang_fails_and_keeps_the_rest);
    g_test_add_func("/bench/parameters-expand", test_parameters_expand);
    g_test_add_func("/bench/traits-threads-and-pauses-are-stored",
                    test_traits_threads_and_pauses_are_stored);
    g_test_add_func("/bench/total-time-bounds-the-suite", test_total_time_bounds_the_suite);
    g_test_add_func("/bench/callgrind-counts-just-the-measured-region",
                    test_callgrind_counts_just_the_measured_region);
    return g_test_run();
}
