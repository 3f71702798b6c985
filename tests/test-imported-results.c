/* Google Benchmark and hyperfine JSON, as they are imported and compared. */
#include "tests/comparison.h"

#define VERDICTS                                                                                  \
    "SELECT value->>'name', value->>'verdict', round(value->>'change', 2), value->>'base_ns' IS " \
    "NULL FROM input, json_each(j, '$.benchmarks')"
#define SAMPLES "SELECT benchmark, pid, iterations, dur, cpu_dur FROM benchmark_samples"
#define METRICS "SELECT benchmark, name, value, unit, summary FROM benchmark_metrics"

static void test_only_repetitions_are_samples(void)
{
    const char *path = kymo_test_write_json(
        "run", "{'benchmarks': ["
               "{'name': 'a', 'run_type': 'iteration', 'threads': 1, 'iterations': 1000, "
               "'real_time': 0.25, 'cpu_time': 0.2, 'time_unit': 'ns', 'CYCLES/ BYTE': 3, "
               "'items_per_second': 4, 'odd': NaN},"
               "{'name': 'a_cv', 'run_name': 'a', 'run_type': 'aggregate', 'aggregate_name': "
               "'cv', 'aggregate_unit': 'percentage', 'real_time': 0.5, 'time_unit': 'ms'},"
               "{'name': 'old', 'iterations': '2', 'real_time': '1.5', 'cpu_time': -Infinity, "
               "'time_unit': 's'},"
               "{'name': 'old_mean', 'iterations': 2, 'real_time': 2, 'time_unit': 'us'},"
               "{'name': 'takes_mean', 'iterations': 1, 'real_time': 7},"
               "{'name': 'takes_mean', 'iterations': 1, 'real_time': nan},"
               "{'name': 'fit_BigO', 'real_coefficient': 6, 'big_o': 'N'}, {'name': "
               "'fit_RMS', 'rms': 0.5},"
               "{'name': 'cut', 'iterations': 1, 'real_time': 12");
    kymo_assert_query(path, SAMPLES, "a,1,1000,250,200\nold,1,2,3000000000,\ntakes_mean,1,1,7,");
    kymo_assert_query(
        path, METRICS,
        "a,CYCLES/ BYTE,3.0,,0\na,items_per_second,4.0,per second,0\na,cv,0.5,ratio,1\n"
        "old,mean,2000.0,ns,1\nfit,BigO N,6.0,,1\nfit,RMS,0.5,ratio,1");
    kymo_assert_query(path, "SELECT name, failure FROM benchmarks", "a,\nold,\ntakes_mean,\nfit,");
    kymo_assert_query(path, "SELECT count, reason LIKE '%cut off%' FROM losses ORDER BY 2",
                      "1,0\n1,1");

    g_autofree char *info = kymo_test_kymo_output("info", path, "--format", "csv");
    kymo_assert_contains(info, ",benchmarks,4\n");
    g_autoptr(KymoTestRun) report = kymo_test_kymo("report", path);
    kymo_assert_contains(report->err, "no blocks, but benchmark results");

    g_autoptr(KymoTestRun) foreign = kymo_test_kymo(
        "info", kymo_test_write_json("other", "{'benchmarks': [{'name': 'a', 'stats': {}}]}"));
    kymo_assert_refused(foreign, "not those of Google Benchmark");
}

/* Ten tight repetitions of "a", and then other rows. */
static const char *save_repetitions(const char *name, const char *context, int ns, const char *rows)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "{'context': {%s}, 'benchmarks': [", context);
    for (int i = 0; i < 10; i++)
        g_string_append_printf(
            text, "%s{'name': 'a', 'iterations': 1000, 'real_time': %d.%d, 'bytes_per_second': %d}",
            i > 0 ? "," : "", ns, i, 1200000 / ns);
    g_string_append_printf(text, "%s]}", rows);
    return kymo_test_write_json(name, text->str);
}

static void test_one_process_needs_a_wide_change(void)
{
    const char *base = save_repetitions(
        "base", "'date': '2026-01-01 10:00:00', 'load_avg': [0.1, 2, 3]", 1000, "");
    const char *near = save_repetitions(
        "near", "'date': '2026-01-02 10:00:00', 'load_avg': [0.2, 1, 1]", 1040, "");
    const char *far = save_repetitions("far", "'load_avg': [6, 1, 1], 'flavour': 'x'", 1200, "");
    check_json(base, near, 0, VERDICTS, "a,inconclusive,0.04,0");
    check_json(base, near, 0,
               "SELECT json_array_length(j, '$.environment'), j->>'$.benchmarks[0].note' LIKE "
               "'%one process%' FROM input",
               "0,1");
    check_json(base, far, 1, VERDICTS, "a,slower,0.2,0");
    check_json(base, far, 1,
               "SELECT value->>'key', value->>'new' FROM input, json_each(j, '$.environment')",
               "load,6\nflavour,x");
    check_json(base, far, 1,
               "SELECT value->>'name', round(value->>'change', 2), value->>'better' FROM input, "
               "json_each(j, '$.metrics')",
               "bytes_per_second,-0.17,higher");
}

static void test_another_machine_is_no_regression(void)
{
    static const char *const contexts[] = {"'num_cpus': 8",
                                           "'caches': [{'level': 1, 'size': 2048}]",
                                           "'host_name': 'b', 'mhz_per_cpu': 2000"};
    const char *base = save_repetitions("base",
                                        "'num_cpus': 4, 'host_name': 'a', 'mhz_per_cpu': 3000, "
                                        "'caches': [{'level': 1, 'size': 1024}]",
                                        1000, "");
    for (gsize i = 0; i < G_N_ELEMENTS(contexts); i++)
        check_json(base, save_repetitions("new", contexts[i], 2000, ""), 2, VERDICTS,
                   "a,inconclusive,1.0,0");
    check_json(base, save_repetitions("new", "'host_name': 'b', 'mhz_per_cpu': 3001", 2000, ""), 1,
               VERDICTS, "a,slower,1.0,0");
}

static void test_failures_and_summaries_are_no_speed_up(void)
{
    const char *base =
        save_repetitions("base", "", 1000,
                         ", {'name': 'b', 'real_time': 50},"
                         "{'name': 'c_median', 'run_name': 'c', 'run_type': 'aggregate', "
                         "'aggregate_name': 'median', 'real_time': 1, 'time_unit': 'us'},"
                         "{'name': 'd', 'run_type': 'aggregate', 'aggregate_name': 'zz', "
                         "'aggregate_unit': 'percentage', 'real_time': 0.01, 'time_unit': 'ns'}");
    const char *new = save_repetitions(
        "new", "", 1000,
        ", {'name': 'a', 'error_occurred': true, 'error_message': 'no disk', 'real_time': 0},"
        "{'name': 'b', 'skipped': true, 'iterations': 0, 'real_time': 0},"
        "{'name': 'c_median', 'run_name': 'c', 'run_type': 'aggregate', 'aggregate_name': "
        "'median', 'real_time': 250},"
        "{'name': 'd', 'run_type': 'aggregate', 'aggregate_name': 'zz', 'aggregate_unit': "
        "'percentage', 'real_time': 0.005, 'time_unit': 'ns'}");
    check_json(base, new, 1, VERDICTS " ORDER BY 1",
               "a,failed,,0\nb,inconclusive,,0\nc,inconclusive,-0.75,0\nd,inconclusive,-0.5,1");
    g_autoptr(KymoTestRun) table = kymo_test_kymo("compare", base, new);
    kymo_assert_contains(table->out, "no disk");
    kymo_assert_contains(table->out, "no samples");
    g_free(kymo_test_kymo_output("render", base, new, "--search", "c", "-o", "summary.png"));
}

static void test_hyperfine_runs_are_processes(void)
{
    const char *base = kymo_test_write_json(
        "base",
        "{'results': ["
        "{'command': 'x \\'y\\'', 'stddev': null, 'user': 0.5, 'times': [1.5], "
        "'memory_usage_byte': [4096]},"
        "{'command': 'z', 'times': [2, 3], 'exit_codes': [0, '0'], 'parameters': {'n': '1'}},"
        "{'command': 'z', 'times': [4], 'exit_codes': [0], 'parameters': {'n': '2'}}]}");
    kymo_assert_query(base, SAMPLES,
                      "\"x \"\"y\"\"\",1,1,1500000000,\nz (n=1),2,1,2000000000,\nz "
                      "(n=1),3,1,3000000000,\nz (n=2),4,1,4000000000,");
    kymo_assert_query(base, "SELECT name, value FROM benchmark_metrics",
                      "user,500000000.0\nmemory,4096.0");
    kymo_assert_query(base, "SELECT count(*) FROM environment", "0");
    const char *new = kymo_test_write_json(
        "new",
        "{'results': ["
        "{'command': 'z', 'times': [0.1, 0.1], 'exit_codes': [0, null], 'parameters': {'n': '1'}},"
        "{'command': 'z', 'times': [0.1], 'exit_codes': [127], 'parameters': {'n': '2'}}]}");
    check_json(base, new, 1,
               "SELECT value->>'note' FROM input, json_each(j, '$.benchmarks') WHERE "
               "value->>'verdict' = 'failed'",
               "\"in new: 1 of 2 runs failed, the first by a signal\"\n\"in new: 1 of 1 runs "
               "failed, the first with exit status 127\"");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/imported-results/only-repetitions-are-samples",
                    test_only_repetitions_are_samples);
    g_test_add_func("/imported-results/one-process-needs-a-wide-change",
                    test_one_process_needs_a_wide_change);
    g_test_add_func("/imported-results/another-machine-is-no-regression",
                    test_another_machine_is_no_regression);
    g_test_add_func("/imported-results/failures-and-summaries-are-no-speed-up",
                    test_failures_and_summaries_are_no_speed_up);
    g_test_add_func("/imported-results/hyperfine-runs-are-processes",
                    test_hyperfine_runs_are_processes);
    return g_test_run();
}
