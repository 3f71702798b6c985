/* Cold rounds: that the harness makes them harmlessly, and what verdicts make of them. */
#include "sdk/bench/caches.h"
#include "tests/comparison.h"
#include "viewer/cli/ab-turns.h"

#define COLD_BATCHES "FROM benchmark_references WHERE name GLOB 'cold batch *'"

static gboolean can_evict(void)
{
#ifdef __SANITIZE_ADDRESS__
    gboolean can = FALSE;
#else
    gboolean can = kymo_caches_can_evict();
#endif
    if (!can)
        g_test_skip("this build or processor makes no cold rounds");
    return can;
}

static void test_rounds_harm_no_benchmark(void)
{
    if (!can_evict())
        return;
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_WORDS(kymo_test_program("cold-holder"), "--time", "0.45", "--processes",
                                 "1", "-o", "run.kymo"),
                      NULL);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_query("run.kymo",
                      "SELECT benchmark, min(value) > 0 " COLD_BATCHES " GROUP BY 1 ORDER BY 1",
                      "guarded,1\nstill,1");
    kymo_assert_query(
        "run.kymo",
        "SELECT count(*), sum(substr(name, 12)) * 8 = max(0 + substr(name, 12)) * 15 " COLD_BATCHES
        " AND benchmark = 'still'",
        "4,1");
    kymo_assert_query("run.kymo",
                      "SELECT benchmark, count(*) FROM benchmark_references"
                      " WHERE name IN ('cold latency', 'cold bandwidth') AND value > 0"
                      " GROUP BY 1 ORDER BY 1",
                      "guarded,2\nstill,2");
    kymo_assert_query("run.kymo",
                      "SELECT benchmark, value > 256 FROM benchmark_references"
                      " WHERE name = 'fresh kilobytes' ORDER BY 1",
                      "guarded,1\nstill,0\nthreaded,0");
}

static void test_both_sides_of_a_pair_make_the_same_batches(void)
{
    if (!can_evict())
        return;
    g_autofree char *program = g_shell_quote(kymo_test_program("cold-holder"));
    g_autofree char *command = g_strconcat(program, " --filter still", NULL);
    /* More time makes each process longer, and so leaves room for rounds on a slow machine. */
    g_autoptr(KymoTestRun) run = kymo_test_kymo("ab", "-o", "runs", "--time", "40",
                                                "--least-effect", "90", command, command);
    g_autofree char *names =
        kymo_test_query("runs/base.kymo", "SELECT DISTINCT name " COLD_BATCHES);
    kymo_assert_contains(names, "cold batch ");
    kymo_assert_query("runs/new.kymo", "SELECT DISTINCT name " COLD_BATCHES, names);
    kymo_assert_query(
        "runs/new.kymo",
        "SELECT count(*) FROM benchmark_references WHERE name GLOB 'cold *' AND value = 0", "0");
}

static void test_processes_time_different_iterations(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_WORDS(kymo_test_program("cold-holder"), "--time", "0.2", "--processes",
                                 "4", "--filter", "threaded", "-o", "run.kymo"),
                      NULL);
    g_assert_cmpint(run->status, ==, 0);
    /* Without a lead-in, a process's iterations would be a whole number of its samples. */
    g_autofree char *made = kymo_test_read("made");
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(DISTINCT pid), max(column2 %% iterations) > 0 FROM benchmark_samples"
        " JOIN (VALUES %s (0, 0)) ON column1 = pid",
        made);
    kymo_assert_query("run.kymo", sql, "4,1");
}

/* Processes that hold 32 MiB. times is as staged-run takes it. An iteration of their cold
 * batches takes cold_ns, and the largest has that many. */
static const char *stage(const char *name, const char *times, int cold_ns, int largest)
{
    const char *trace =
        kymo_test_record(name, KYMO_WORDS(kymo_test_program("staged-run"), "machine:1000", times));
    g_autofree char *sql = g_strdup_printf(
        "INSERT INTO benchmark_references SELECT 'a', pid, column1, column2"
        " FROM (SELECT DISTINCT pid FROM benchmark_samples),"
        " (VALUES ('kilobytes', 32768), ('scattered kilobytes', 0), ('cold latency', 1000),"
        " ('cold bandwidth', 1000), ('cold batch %d', %d), ('cold batch %d', %d))",
        largest, largest * cold_ns, largest / 2, largest / 2 * cold_ns);
    kymo_test_edit_trace(trace, sql);
    return trace;
}

static void check(const char *base, const char *new, int status, const char *expected)
{
    check_json(base, new, status,
               "SELECT value->>'verdict', round(value->>'change', 2), round(value->>'drift', 2),"
               " value->>'note' FROM input, json_each(j, '$.benchmarks')",
               expected);
}

#define UNSTEADY(ns) "time:a:" #ns ":12:300"

static void test_settles_what_unsteady_times_leave_open(void)
{
    const char *base = stage("base.kymo", UNSTEADY(100), 1000, 64);
    const char *new = stage("new.kymo", UNSTEADY(90), 1200, 32);
    check(base, new, 1, "slower,0.2,-0.25,with cold caches");
    check(new, base, 0, "faster,-0.17,0.33,with cold caches");
    g_autoptr(KymoTestRun) table = kymo_test_kymo("compare", base, new);
    kymo_assert_contains(table->out, "slower (with cold caches)");
    kymo_assert_contains(table->out, "Cold: ");
    check(base, stage("other-batches.kymo", UNSTEADY(90), 1200, 16), 0, "inconclusive,-0.1,0.0,");
}

static void test_slower_memory_is_no_change(void)
{
    const char *base = stage("base.kymo", UNSTEADY(100), 1000, 64);
    const char *new = stage("new.kymo", UNSTEADY(100), 1200, 64);
    kymo_test_edit_trace(new, "UPDATE benchmark_references SET value = 1200"
                              " WHERE name IN ('cold latency', 'cold bandwidth')");
    check(base, new, 0, "inconclusive,0.0,0.0,");
}

static void test_never_shows_sameness(void)
{
    check(stage("base.kymo", UNSTEADY(100), 1000, 64), stage("new.kymo", UNSTEADY(150), 1000, 64),
          0, "inconclusive,0.5,0.0,");
}

static void test_steady_times_have_the_last_word(void)
{
    const char *base = stage("base.kymo", "time:a:100:12:0", 1000, 64);
    check(base, stage("faster.kymo", "time:a:80:12:0", 1200, 64), 0, "faster,-0.2,0.0,");
    check(base, stage("alike.kymo", "time:a:100:12:0", 1200, 64), 0, "inconclusive,0.0,0.0,");
}

/* As in a long run of `kymo ab`, where the last pair has the pids of the first. */
static void make_pairs(const char *trace)
{
    kymo_test_edit_trace(
        trace, "INSERT INTO benchmarks (name, traced_iterations, pairing) VALUES ('a', 0, 'one');"
               "UPDATE benchmark_samples SET pair = pid - 100;"
               "UPDATE benchmark_samples SET pid = 100 WHERE pid = 123;"
               "UPDATE benchmark_references SET pid = 100 WHERE pid = 123");
}

static void test_settles_pairs(void)
{
    const char *base = stage("base.kymo", "time:a:150:24:0", 1000, 64);
    const char *new = stage("new.kymo", "time:a:100:24:100", 1030, 64);
    make_pairs(base);
    make_pairs(new);
    check_json(base, new, 1,
               "SELECT value->>'verdict', round(value->>'change', 2), value->>'pairs',"
               " value->>'note' FROM input, json_each(j, '$.benchmarks')",
               "slower,0.03,24,with cold caches");
}

/* The base's cold rounds take 1000 ns, and the new side's wobble round cold_ns. */
static void check_turns(int cold_ns, int wobble_ns, int n_pairs, int base_turn, int new_turn)
{
    KymoAbTurns turns;
    kymo_ab_turns_init(&turns, TRUE, FALSE);
    KymoJob base = {.iterations = 100, .cold_ns = {1000}}, new = base;
    for (int pair = 0; pair < n_pairs; pair++) {
        new.cold_ns[0] = cold_ns + (pair % 2 == 0 ? wobble_ns : -wobble_ns);
        kymo_ab_turns_learn(&turns, TRUE, &base, &new);
    }
    g_assert_true(kymo_ab_turns_plan(&turns, &base, &new));
    g_assert_cmpint(base.iterations, ==, base_turn);
    g_assert_cmpint(new.iterations, ==, new_turn);
    kymo_ab_turns_clear(&turns);
}

static void test_turns_are_evened_out_once_a_change_shows(void)
{
    check_turns(1030, 10, 10, 103, 100);
    check_turns(970, 10, 10, 100, 103);
    check_turns(2000, 10, 10, 105, 100);
    check_turns(1030, 10, 9, 100, 100);
    check_turns(1030, 100, 10, 100, 100);
    check_turns(0, 0, 10, 100, 100);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/cold/rounds-harm-no-benchmark", test_rounds_harm_no_benchmark);
    g_test_add_func("/cold/both-sides-of-a-pair-make-the-same-batches",
                    test_both_sides_of_a_pair_make_the_same_batches);
    g_test_add_func("/cold/processes-time-different-iterations",
                    test_processes_time_different_iterations);
    g_test_add_func("/cold/settles-what-unsteady-times-leave-open",
                    test_settles_what_unsteady_times_leave_open);
    g_test_add_func("/cold/slower-memory-is-no-change", test_slower_memory_is_no_change);
    g_test_add_func("/cold/never-shows-sameness", test_never_shows_sameness);
    g_test_add_func("/cold/steady-times-have-the-last-word", test_steady_times_have_the_last_word);
    g_test_add_func("/cold/settles-pairs", test_settles_pairs);
    g_test_add_func("/cold/turns-are-evened-out-once-a-change-shows",
                    test_turns_are_evened_out_once_a_change_shows);
    return g_test_run();
}
