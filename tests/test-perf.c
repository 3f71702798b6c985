/* Counters and context switches, for real, as an unprivileged user. */
#include "tests/support/confinement.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#define CASE(name) kymo_test_program("perf-cases"), name
#define NEEDS(event)                 \
    if (!kymo_test_can_count(event)) \
    return

#define assert_near(value, expected) \
    g_assert_cmpfloat_with_epsilon(value, expected, 0.02 * (expected))

static gint64 count_of(const char *block, const char *key)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT sum(value) FROM args WHERE name = '%s' AND key = '%s'", block, key);
    return kymo_test_query_number(TRACE, sql);
}

static gint64 figure_in(const char *json, const char *start, const char *key)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\":", key);
    kymo_assert_contains(json, start);
    kymo_assert_contains(strstr(json, start), quoted);
    return g_ascii_strtoll(strstr(strstr(json, start), quoted) + strlen(quoted), NULL, 10);
}

static gint64 reported(const char *name, const char *key)
{
    g_autofree char *json = kymo_test_kymo_output("report", TRACE, "--format", "json");
    g_autofree char *quoted = g_strdup_printf("\"%s\"", name);
    return figure_in(json, quoted, key);
}

static void check_three_ways(void)
{
    assert_near(count_of("touch", "page-faults"), 2000);
    assert_near(reported("touch", "page-faults"), 2000);
    g_assert_cmpint(count_of("all", "page-faults"), >=, count_of("touch", "page-faults"));
    g_assert_cmpint(count_of("sleep", "context-switches"), >=, 1);
    g_assert_cmpint(count_of("compute", "task-clock"), >=, 29000000);
    g_assert_cmpint(reported("sleep", "off_cpu_ns"), >=, 195000000);
    g_assert_cmpint(reported("sleep", "on_cpu_ns"), <, reported("compute", "on_cpu_ns"));
    g_assert_cmpint(reported("compute", "on_cpu_ns"), >=, 27000000);
    g_assert_cmpint(reported("all", "on_cpu_ns") + reported("all", "off_cpu_ns"), ==,
                    reported("all", "total_ns"));
    kymo_assert_no_losses(TRACE);
}

static void test_blocks_compute_fault_or_wait(void)
{
    NEEDS("page-faults");
    kymo_test_run_quietly(RECORD_CONFINED(0, "--counters",
                                          "page-faults,context-switches,task-clock", "--switches",
                                          CASE("three-ways")),
                          NULL);
    check_three_ways();
    kymo_assert_query(
        TRACE,
        "SELECT b.name, reason FROM switches s JOIN blocks b USING (pid, tid) WHERE s.dur > "
        "195000000"
        " AND b.depth = 1 AND s.ts BETWEEN b.ts AND b.ts + b.dur AND reason = 'sleeping'",
        "sleep,sleeping");
    kymo_assert_query(TRACE,
                      "SELECT count(*) FROM processes WHERE pid IN (SELECT pid FROM blocks)"
                      " UNION ALL SELECT count(*) FROM threads",
                      "1\n1");
}

static void check_forbidden(const char *const *command, const char *advice)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(command, NULL);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "not recorded: instructions, context switches, samples;");
    kymo_assert_contains(run->err, advice);
    check_three_ways();
    kymo_assert_query(TRACE,
                      "SELECT key FROM args WHERE key = 'instructions' UNION ALL SELECT ts FROM "
                      "switches UNION ALL SELECT ts FROM samples",
                      "");
    g_autofree char *report = kymo_test_kymo_output("report", TRACE);
    kymo_assert_contains(report, advice);
}

static void test_forbidden(void)
{
#define EVERYTHING                                                                               \
    "--counters=page-faults,instructions,context-switches,task-clock", "--switches", "--sample", \
        CASE("three-ways")
    check_forbidden(RECORD_CONFINED(EACCES, EVERYTHING), "kernel.perf_event_paranoid=2");
    check_forbidden(RECORD_CONFINED(EPERM, EVERYTHING), "seccomp");
    g_autofree char *events =
        kymo_test_output(CONFINED(ENOSYS, kymo_test_program("kymo"), "events"), NULL);
    kymo_assert_contains(events, "getrusage");
    kymo_assert_contains(events, "Not available: perf events are forbidden");
}

static void test_forbidden_to_the_program_alone(void)
{
    NEEDS("page-faults");
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_RECORD("--counters=page-faults", kymo_test_program("confine"),
                                  G_STRINGIFY(EPERM), CASE("relatives")),
                      NULL);
    kymo_assert_one_line(run->err, "getrusage and the thread's CPU clock: page-faults");
    assert_near(count_of("touch", "page-faults"), 2000);
}

static void test_threads_and_children(void)
{
    NEEDS("page-faults");
    kymo_test_run_quietly(CONFINED(0, CASE("relatives")),
                          KYMO_WORDS(TO_TRACE, "KYMO_COUNTERS=page-faults:u", "KYMO_SWITCHES=1"));
    kymo_assert_query(TRACE,
                      "SELECT value BETWEEN 1000 AND 1020 FROM args WHERE name = 'touch' AND key = "
                      "'page-faults:u'",
                      "1\n1");
    g_assert_cmpint(count_of("parent", "page-faults:u"), <, 1000);
    g_assert_cmpint(reported("sleep", "off_cpu_ns"), >=, 38000000);
    kymo_assert_query(
        TRACE,
        "SELECT count(DISTINCT tid), count(DISTINCT p.id) FROM on_cpu JOIN processes p USING (pid)"
        " WHERE pid IN (SELECT pid FROM blocks)",
        "3,2");
}

static void test_unruly_program(void)
{
    NEEDS("page-faults");
    kymo_test_run_quietly(RECORD_CONFINED(0, "--counters=page-faults", CASE("unruly")), NULL);
    kymo_assert_query(TRACE, "SELECT name, value / 1000 FROM args",
                      "jumped,1\nforgetful,1\ncrossing,2\ntouch,1");
    g_autoptr(KymoTestRun) run =
        kymo_test_run(RECORD_CONFINED(0, "--counters=page-faults", CASE("crowded")), NULL);
    g_assert_cmpint(run->status, ==, 0);
    assert_near(count_of("touch", "page-faults"), 2000);
}

static void test_chosen_descriptors(void)
{
    NEEDS("page-faults");
    kymo_test_run_quietly(RECORD_CONFINED(0, "--counters=faults", "--counters-for=tou*",
                                          "--counters-for=compute", CASE("three-ways")),
                          NULL);
    kymo_assert_query(TRACE, "SELECT name, key FROM args", "touch,faults\ncompute,faults");
    g_autofree char *report = kymo_test_kymo_output("report", TRACE, "--format", "json");
    kymo_assert_contains(report, "\"faults\": null");
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_RECORD("--counters=faults,cycels", "true"), NULL);
    kymo_assert_refused(run, "not 'cycels'");
}

static void test_agrees_with_perf_stat(void)
{
    NEEDS("page-faults");
    if (!kymo_test_has_tool("perf"))
        return;
    gint64 faults[2];
    const char *const cases[] = {"touch-much", "--list"};
    for (int i = 0; i < 2; i++) {
        g_autoptr(KymoTestRun) run = kymo_test_run(
            CONFINED(0, "perf", "stat", "-x,", "-e", "page-faults:u", CASE(cases[i])), NULL);
        if (run->status != 0) {
            g_test_skip_printf("perf stat does not work here: %s",
                               g_strdelimit(run->err, "\n", ' '));
            return;
        }
        faults[i] = g_ascii_strtoll(run->err, NULL, 10);
    }
    kymo_test_run_quietly(RECORD_CONFINED(0, "--counters=page-faults:u", CASE("touch-much")), NULL);
    assert_near(count_of("touch", "page-faults:u"), faults[0] - faults[1]);
}

static void test_hardware(void)
{
    NEEDS("instructions");
    NEEDS("cycles");
    kymo_test_run_quietly(RECORD_CONFINED(0, "--counters=instructions,cycles", CASE("three-ways")),
                          NULL);
    g_assert_cmpint(count_of("compute", "instructions"), >, 10 * count_of("sleep", "instructions"));
    g_autofree char *report = kymo_test_kymo_output("report", TRACE);
    kymo_assert_contains(report, "IPC");
}

static void test_sets(void)
{
    NEEDS("page-faults");
    g_autofree char *out = kymo_test_output(CONFINED(0, CASE("sets")), NULL);
    char *next = out;
    assert_near(g_ascii_strtod(next, &next), 3000);
    assert_near(g_ascii_strtod(next, &next), 4000);
    assert_near(g_ascii_strtod(next, &next), 15000);
    kymo_test_run_quietly(CONFINED(0, CASE("unruly-with-set")), NULL);
}

static void test_preemption(void)
{
    NEEDS("task-clock");
    g_autofree char *cpu = kymo_test_output(RECORD_CONFINED(0, "--switches", CASE("share")), NULL);
    kymo_assert_query(TRACE,
                      "SELECT DISTINCT cpu FROM on_cpu c JOIN blocks b USING (tid) WHERE c.ts + "
                      "c.dur BETWEEN b.ts AND b.ts + b.dur",
                      g_strchomp(cpu));
    g_assert_cmpint(reported("compete", "preempted_ns"), >=, 72000000);
    g_assert_cmpint(reported("compete", "on_cpu_ns"), >=, 72000000);
}

#define SLEEPS_WITH_A_SWITCH                                                                  \
    "SELECT EXISTS (SELECT 1 FROM switches s WHERE s.ts BETWEEN b.ts AND b.ts + b.dur) FROM " \
    "blocks b"

static void test_switched_by_the_program(void)
{
    NEEDS("task-clock");
    g_autofree char *result = kymo_test_output(RECORD_CONFINED(0, CASE("toggle")), NULL);
    g_assert_cmpstr(result, ==, "0\n");
    kymo_assert_query(TRACE, SLEEPS_WITH_A_SWITCH, "0\n1\n0\n1");
    kymo_test_run_quietly(CONFINED(0, CASE("wish")), NULL);
    kymo_assert_query(TRACE, SLEEPS_WITH_A_SWITCH, "1");
    kymo_test_run_quietly(CONFINED(0, CASE("listen")), NULL);
    kymo_assert_query("first.kymo", SLEEPS_WITH_A_SWITCH, "1");
    kymo_assert_query(TRACE, SLEEPS_WITH_A_SWITCH, "1");

    g_autoptr(KymoTestRun) run = kymo_test_run(RECORD_CONFINED(EACCES, CASE("toggle")), NULL);
    g_assert_cmpstr(run->out, ==, G_STRINGIFY(EACCES) "\n");
    kymo_assert_one_line(run->err, "not recorded: context switches");
    kymo_assert_query(TRACE,
                      "SELECT count(*) FROM args WHERE key = 'off-cpu' AND value > 29000000 AND "
                      "block_id IN (2, 4)",
                      "2");
}

static gboolean is_stopped(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, ") T ") != NULL;
}

static void test_lost_records_are_counted(void)
{
    NEEDS("task-clock");
    /* Room for small rings only. The user's shared allowance may be taken by another suite. */
    int bytes = (300 << 10) * get_nprocs_conf();
    g_autofree char *limit = g_strdup_printf("--memlock=%d:", bytes);

    struct rlimit lockable;
    if (getrlimit(RLIMIT_MEMLOCK, &lockable) == 0 && lockable.rlim_max < (rlim_t)bytes) {
        g_test_skip("too little memory may be locked");
        return;
    }
    GSubprocess *program =
        kymo_test_start(CONFINED(0, "prlimit", limit, kymo_test_program("kymo"), "record", "-o",
                                 TRACE, "--switches", CASE("many-naps")),
                        NULL);
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_await(is_stopped(recorder));
    kymo_test_resume(program);
    kymo_test_meet(program);
    kill(recorder, SIGCONT);
    kymo_test_resume(program);
    g_autoptr(KymoTestRun) run = kymo_test_finish(program);
    g_assert_null(strstr(run->err, "not recorded: context switches"));
    kymo_assert_query(TRACE, "SELECT DISTINCT reason, count > 0 FROM losses",
                      "the kernel's buffer for context switches and samples was full,1");
}

static void test_recovery_keeps_switches(void)
{
    NEEDS("task-clock");
    GSubprocess *program =
        kymo_test_start(KYMO_RECORD("--switches", "--counters=faults", CASE("many-naps")), NULL);
    g_autofree char *pid = g_strdup_printf("%d", kymo_test_pid(program));
    g_free(kymo_test_kymo_output("ctl", pid, "snapshot", "early.kymo"));
    kymo_assert_query("early.kymo", SLEEPS_WITH_A_SWITCH, "1");
    kymo_test_kill(kymo_test_recorder());
    kill(-kymo_test_pid(program), SIGKILL);
    kymo_test_run_free(kymo_test_finish(program));
    g_free(kymo_test_kymo_output("recover", TRACE));
    kymo_assert_query(TRACE, SLEEPS_WITH_A_SWITCH, "1");
    kymo_assert_query(TRACE, "SELECT key FROM args", "faults");
}

static void test_pause_stops_switches(void)
{
    NEEDS("task-clock");
    GSubprocess *program =
        kymo_test_start(KYMO_RECORD("--switches", "--paused", CASE("many-naps")), NULL);
    g_autofree char *pid = g_strdup_printf("%d", kymo_test_pid(program));
    kymo_test_resume(program);
    kymo_test_meet(program);
    g_free(kymo_test_kymo_output("ctl", pid, "start"));
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
    kymo_assert_query(TRACE, SLEEPS_WITH_A_SWITCH, "1");
    kymo_assert_query(
        TRACE, "SELECT count(*) < 10 FROM switches WHERE ts < (SELECT end_ts FROM pauses)", "1");
}

static void test_program_pauses_its_switches_and_samples(void)
{
    NEEDS("task-clock");
    kymo_test_run_quietly(KYMO_RECORD("--switches", "--sample", CASE("pause")), NULL);
    /* Not the very first: on a loaded machine, the news of the pause may be a moment late. */
    kymo_assert_query(TRACE,
                      "SELECT sum(s.ts < p.ts) > 0, sum(s.ts > p.ts AND s.ts < p.end_ts) < 3, "
                      "sum(s.ts > p.end_ts) > 0"
                      " FROM (SELECT 0 AS layer, ts FROM switches UNION ALL SELECT 1, ts FROM "
                      "samples) s, pauses p GROUP BY layer",
                      "1,1,1\n1,1,1");
}

static void test_benchmark_samples(void)
{
    NEEDS("page-faults");
    const char *const traces[] = {"base.kymo", TRACE};
    for (int i = 0; i < 2; i++)
        g_free(kymo_test_output(CONFINED(0, CASE("--counters=page-faults"), "--time=0.05",
                                         "--processes=2", "-o", traces[i]),
                                i ? KYMO_WORDS("MORE_PAGES=1") : NULL));
    kymo_assert_query(TRACE,
                      "SELECT DISTINCT event FROM benchmark_samples LEFT JOIN benchmark_counts "
                      "USING (benchmark, pid, ts, iterations)",
                      "page-faults");
    g_autoptr(KymoTestRun) run =
        kymo_test_kymo("compare", traces[0], traces[1], "--format", "json");
    assert_near(figure_in(run->out, "\"counts\"", "base"), 100);
    assert_near(figure_in(run->out, "\"counts\"", "new"), 150);
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/perf/blocks-compute-fault-or-wait", test_blocks_compute_fault_or_wait);
    g_test_add_func("/perf/forbidden", test_forbidden);
    g_test_add_func("/perf/forbidden-to-the-program-alone", test_forbidden_to_the_program_alone);
    g_test_add_func("/perf/threads-and-children", test_threads_and_children);
    g_test_add_func("/perf/unruly-program", test_unruly_program);
    g_test_add_func("/perf/chosen-descriptors", test_chosen_descriptors);
    g_test_add_func("/perf/agrees-with-perf-stat", test_agrees_with_perf_stat);
    g_test_add_func("/perf/hardware", test_hardware);
    g_test_add_func("/perf/sets", test_sets);
    g_test_add_func("/perf/preemption", test_preemption);
    g_test_add_func("/perf/switched-by-the-program", test_switched_by_the_program);
    g_test_add_func("/perf/lost-records-are-counted", test_lost_records_are_counted);
    g_test_add_func("/perf/recovery-keeps-switches", test_recovery_keeps_switches);
    g_test_add_func("/perf/pause-stops-switches", test_pause_stops_switches);
    g_test_add_func("/perf/program-pauses-its-switches-and-samples",
                    test_program_pauses_its_switches_and_samples);
    g_test_add_func("/perf/benchmark-samples", test_benchmark_samples);
    return g_test_run();
}
