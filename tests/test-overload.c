/* A recorder that falls behind, which the tests bring about by stopping it. */
#include "sdk/probe/spool.h"
#include "tests/support/recording.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

static gboolean is_a_thread_waiting(void)
{
    g_auto(GStrv) spools = kymo_test_list("kymo-*");
    g_autoptr(GMappedFile) file = g_mapped_file_new(kymo_test_path(spools[0]), FALSE, NULL);
    return ((KymoSpool *)g_mapped_file_get_contents(file))->has_waited != 0;
}

/* Those with that part in their line of stat. A thread may end before it is read. */
static int count_threads(int pid, const char *part)
{
    g_autofree char *script = g_strdup_printf("cat /proc/%d/task/*/stat", pid);
    g_autoptr(KymoTestRun) run = kymo_test_run(KYMO_WORDS("sh", "-c", script), NULL);
    g_auto(GStrv) parts = g_strsplit(run->out, part, -1);
    return (int)g_strv_length(parts) - 1;
}

static void check_leads_with(const char *part)
{
    static const char *const commands[][3] = {
        {"info", TRACE}, {"report", TRACE}, {"compare", TRACE, TRACE}};
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo(commands[i][0], commands[i][1], commands[i][2]);
        g_autofree char *said = g_strconcat(run->err, run->out, NULL);
        said[strcspn(said, "\n")] = '\0';
        kymo_assert_contains(said, part);
    }
}

static void test_threads_wait_and_several_workers_catch_up(void)
{
    GSubprocess *program =
        kymo_test_start(SCENARIO("flood", "4", "100000"), KYMO_WORDS(TO_TRACE, "KYMO_BUFFER=2M"));
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_resume(program);
    /* All four, beside the main thread: one at a time would leave nothing for a helper. */
    kymo_test_await(is_a_thread_waiting() && count_threads(kymo_test_pid(program), ") S ") == 5);
    kill(recorder, SIGCONT);
    kymo_test_meet(program);
    if (g_get_num_processors() > 1)
        g_assert_cmpint(count_threads(recorder, "(pool"), >, 0);
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));

    kymo_assert_query(TRACE,
                      "SELECT name, depth, count(*), sum(unfinished) FROM blocks"
                      " WHERE" NOT_A_WAIT "GROUP BY 1, 2",
                      "outer,0,400000,0\nwork,1,400000,0");
    kymo_assert_query(TRACE, "SELECT max(total_dur) > 0 FROM paths WHERE NOT" NOT_A_WAIT, "1");
    kymo_assert_no_losses(TRACE);
    check_leads_with("wait");
}

static void test_drop_never_waits_and_counts_each_gap(void)
{
    GSubprocess *program = kymo_test_start(
        KYMO_RECORD("--drop", "--buffer", "1M", kymo_test_scenarios(), "flood", "4", "100000"),
        NULL);
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_resume(program);
    kymo_test_meet(program);
    kill(recorder, SIGCONT);
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));

    /* At most what fits in the buffer and in a megabyte of small chunks. */
    kymo_assert_query(TRACE,
                      "SELECT count(*) + (SELECT sum(count) FROM losses), count(*) < 131072,"
                      " sum(NOT" NOT_A_WAIT ") FROM blocks",
                      "800000,1,0");
    kymo_assert_query(TRACE, "SELECT DISTINCT reason FROM losses",
                      "dropped because the recorder was behind");
    check_leads_with("lost");
}

static void test_drop_resumes_after_a_gap(void)
{
    kymo_test_run_quietly(SCENARIO("work", "2000000"),
                          KYMO_WORDS(TO_TRACE, "KYMO_DROP=1", "KYMO_BUFFER=128K"));
    kymo_assert_query(TRACE,
                      "SELECT count(*) + (SELECT ifnull(sum(count), 0) FROM losses), max(depth)"
                      " FROM blocks",
                      "2000000,0");
}

static void test_smallest_buffer_serves_many_threads(void)
{
    kymo_test_run_quietly(KYMO_WORDS("sh", "-c", "yes | $0 flood 32 10000", kymo_test_scenarios()),
                          KYMO_WORDS(TO_TRACE, "KYMO_BUFFER=1"));
    kymo_assert_counts(TRACE, "outer,320000\nwork,320000");
}

static void test_recorder_takes_its_cpus_and_priority(void)
{
    int cpu = sched_getcpu();
    g_autofree char *list = g_strdup_printf("%d", cpu);
    GSubprocess *program =
        kymo_test_start(KYMO_RECORD("--recorder-cpus", list, "--recorder-nice", "19",
                                    kymo_test_scenarios(), "stages", "1", "1"),
                        NULL);
    cpu_set_t cpus;
    g_assert_no_errno(sched_getaffinity(kymo_test_recorder(), sizeof cpus, &cpus));
    g_assert_true(CPU_COUNT(&cpus) == 1 && CPU_ISSET(cpu, &cpus));
    g_assert_cmpint(getpriority(PRIO_PROCESS, kymo_test_recorder()), ==, 19);
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/overload/threads-wait-and-several-workers-catch-up",
                    test_threads_wait_and_several_workers_catch_up);
    g_test_add_func("/overload/drop-never-waits-and-counts-each-gap",
                    test_drop_never_waits_and_counts_each_gap);
    g_test_add_func("/overload/drop-resumes-after-a-gap", test_drop_resumes_after_a_gap);
    g_test_add_func("/overload/smallest-buffer-serves-many-threads",
                    test_smallest_buffer_serves_many_threads);
    g_test_add_func("/overload/recorder-takes-its-cpus-and-priority",
                    test_recorder_takes_its_cpus_and_priority);
    return g_test_run();
}
