/* Programs of every shape and size, in unfriendly places. */
#include "tests/support/recording.h"

static void test_forked_and_execed_children_join(void)
{
    kymo_test_run_quietly(SCENARIO("forks"), KYMO_WORDS(TO_TRACE));
    kymo_assert_query(TRACE,
                      "SELECT count(*), count(DISTINCT pid), count(DISTINCT process), max(depth)"
                      " FROM blocks WHERE name = 'work'",
                      "25000,20,30,0");
    kymo_assert_query(TRACE, "SELECT count(*) FROM processes WHERE ending = 'exec'", "10");
    g_autofree char *finished = kymo_test_read("finished");
    g_assert_cmpint(
        kymo_test_query_number(TRACE, "SELECT count(*) FROM blocks WHERE name = 'background'"), ==,
        *(gint64 *)finished);
    kymo_assert_no_losses(TRACE);
}

static void test_trace_ends_with_the_last_process(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("outlived"), KYMO_WORDS(TO_TRACE));
    g_assert_true(g_subprocess_wait_check(program, NULL, NULL));
    g_assert_cmpuint(kymo_test_count_files(TRACE), ==, 0);
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks GROUP BY process", "10\n100");
}

static void test_recorder_is_no_child_and_holds_no_pipe(void)
{
    kymo_test_run_quietly(SCENARIO("no-child"), NULL);
    kymo_assert_counts(TRACE, "work,1");
}

static void test_stop_and_start_while_threads_record(void)
{
    kymo_test_run_quietly(SCENARIO("restarts"), NULL);
    g_auto(GStrv) traces = kymo_test_list("*");
    g_assert_cmpuint(g_strv_length(traces), ==, 10);
    for (char **trace = traces; *trace != NULL; trace++) {
        kymo_assert_query(*trace, "SELECT count, parent_id FROM paths WHERE name = 'round'", "1,0");
        /* Only a block that began in the trace before can leave its label astray. */
        kymo_assert_query(*trace,
                          "SELECT * FROM losses WHERE reason NOT LIKE 'a label%' OR count > 1", "");
    }
}

static void test_exit_while_a_thread_holds_the_loader(void)
{
    for (int i = 0; i < 5; i++) {
        kymo_test_run_quietly(SCENARIO("exit-beside-the-loader"), KYMO_WORDS(TO_TRACE));
        kymo_assert_query(TRACE, "SELECT name FROM events", "last");
    }
}

static void test_recorder_leaves_the_working_folder(void)
{
    g_assert_no_errno(g_mkdir_with_parents(kymo_test_path("local"), 0700));
    GSubprocess *program =
        kymo_test_start(SCENARIO("stages", "1", "1"),
                        KYMO_WORDS(TO_TRACE, "KYMO_LOCAL_DIR=local", "KYMO_TRIGGER=open>1ns"));
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", kymo_test_recorder());
    g_autofree char *folder = g_file_read_link(link, NULL);
    g_assert_cmpstr(folder, ==, "/");
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
    /* Relative paths still mean what they did. */
    kymo_assert_counts(TRACE, "open,1\nwork,2");
    kymo_assert_counts("run-1.kymo", "open,1\nwork,2");
}

static void test_programs_of_a_script_join(void)
{
    static const char script[] = "$0 work 1; $0 work 10 | cat; (sleep 0.05; $0 work 100) & exit 7";
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_RECORD("sh", "-c", script, kymo_test_scenarios()), NULL);
    g_assert_cmpint(run->status, ==, 7);
    g_assert_cmpstr(run->err, ==, "");
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks GROUP BY process", "1\n10\n100");
}

static void test_late_job_of_a_script_joins(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(
        KYMO_RECORD("sh", "-c", "$0 work 1; (sleep 1.2; $0 work 10) &", kymo_test_scenarios()),
        NULL);
    g_assert_cmpint(run->status, ==, 0);
    g_assert_null(strstr(run->err, "not in"));
    kymo_assert_counts(TRACE, "work,11");
}

static void test_process_that_outlasts_the_trace_is_reported(void)
{
    static const char script[] = "mkfifo left go; $0 work 1;"
                                 "setsid sh -c ': >left; : <go' >/dev/null 2>&1 & : <left";
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_RECORD("sh", "-c", script, kymo_test_scenarios()), NULL);
    kymo_test_run_quietly(KYMO_WORDS("sh", "-c", ": >go"), NULL);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "what they start from now on is not in");
    kymo_assert_counts(TRACE, "work,1");
}

static void test_daemon_keeps_recording(void)
{
    kymo_test_run_quietly(SCENARIO("daemon"), KYMO_WORDS(TO_TRACE));
    kymo_test_await(kymo_test_count_files(TRACE) == 1);
    kymo_assert_counts(TRACE, "work,100010");
}

static void test_main_may_leave_by_pthread_exit(void)
{
    kymo_test_run_quietly(SCENARIO("main-leaves"), KYMO_WORDS(TO_TRACE));
    kymo_assert_counts(TRACE, "work,1010");
    kymo_assert_query(TRACE, "SELECT ending FROM processes", "exit 0");
}

static void test_10000_threads_1000_at_once(void)
{
    kymo_test_run_quietly(SCENARIO("waves", "10", "1000"), KYMO_WORDS(TO_TRACE));
    kymo_assert_counts(TRACE, "thread,10000\nwork,30000");
    kymo_assert_query(TRACE, "SELECT count(*) FROM threads WHERE tid != pid", "10000");
    kymo_assert_no_losses(TRACE);
}

static void test_200000_descriptors(void)
{
    kymo_test_run_quietly(SCENARIO("descriptors", "200000"), KYMO_WORDS(TO_TRACE));
    kymo_assert_query(TRACE, "SELECT count(*), count(DISTINCT name) FROM blocks WHERE" NOT_A_WAIT,
                      "200000,200000");
}

static void test_millions_of_distinct_labels(void)
{
    kymo_test_run_quietly(SCENARIO("labels", "2000000"), KYMO_WORDS(TO_TRACE));
    kymo_assert_query(TRACE, "SELECT count(text), sum(CAST(text AS INT)) FROM blocks",
                      "2000000,1999999000000");
}

static void test_100_runs_at_once_in_a_64_mb_shm(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m", "mount -t tmpfs -o size=64M none /dev/shm; unset KYMO_SPOOL_DIR;"
              /* Each waits in the middle for a line, and the lines come when all have started. */
              "mkfifo go ready; exec 3<>go 4<>ready; for i in $(seq 100); do"
              " KYMO_OUTPUT=%p.kymo $0 stages 10000 10000 <&3 >&4 & done;"
              "timeout 60 head -c 100 <&4 >lines; cat lines >&3; wait; ls /dev/shm");
    if (run == NULL)
        return;
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpstr(run->out, ==, "");
    g_auto(GStrv) traces = kymo_test_list("*.kymo");
    g_assert_cmpuint(g_strv_length(traces), ==, 100);
    for (char **trace = traces; *trace != NULL; trace++)
        kymo_assert_query(*trace, "SELECT count FROM paths WHERE name = 'work'", "20000");
}

static void test_full_shm_is_an_error_at_the_start(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m", "mount -t tmpfs -o size=64K none /dev/shm; unset KYMO_SPOOL_DIR;" TO_TRACE
              " $0 work 100000 >/dev/null; ls . /dev/shm -A | grep -c kymo || true");
    if (run == NULL)
        return;
    kymo_assert_one_line(run->err, "/dev/shm: cannot make the spool here: No space");
    g_assert_cmpstr(run->out, ==, "0\n");
}

static void test_1000_threads_fit_in_an_8_mb_shm(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m", "mount -t tmpfs -o size=8M none /dev/shm; unset KYMO_SPOOL_DIR;"
              "yes | " TO_TRACE " $0 flood 1000 400");
    if (run == NULL)
        return;
    g_assert_cmpstr(run->err, ==, "");
    kymo_assert_counts(TRACE, "outer,400000\nwork,400000");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/any-program/forked-and-execed-children-join",
                    test_forked_and_execed_children_join);
    g_test_add_func("/any-program/trace-ends-with-the-last-process",
                    test_trace_ends_with_the_last_process);
    g_test_add_func("/any-program/recorder-is-no-child-and-holds-no-pipe",
                    test_recorder_is_no_child_and_holds_no_pipe);
    g_test_add_func("/any-program/recorder-leaves-the-working-folder",
                    test_recorder_leaves_the_working_folder);
    g_test_add_func("/any-program/programs-of-a-script-join", test_programs_of_a_script_join);
    g_test_add_func("/any-program/late-job-of-a-script-joins", test_late_job_of_a_script_joins);
    g_test_add_func("/any-program/process-that-outlasts-the-trace-is-reported",
                    test_process_that_outlasts_the_trace_is_reported);
    g_test_add_func("/any-program/daemon-keeps-recording", test_daemon_keeps_recording);
    g_test_add_func("/any-program/main-may-leave-by-pthread-exit",
                    test_main_may_leave_by_pthread_exit);
    g_test_add_func("/any-program/10000-threads-1000-at-once", test_10000_threads_1000_at_once);
    g_test_add_func("/any-program/200000-descriptors", test_200000_descriptors);
    g_test_add_func("/any-program/millions-of-distinct-labels", test_millions_of_distinct_labels);
    g_test_add_func("/any-program/100-runs-at-once-in-a-64-mb-shm",
                    test_100_runs_at_once_in_a_64_mb_shm);
    g_test_add_func("/any-program/full-shm-is-an-error-at-the-start",
                    test_full_shm_is_an_error_at_the_start);
    g_test_add_func("/any-program/1000-threads-fit-in-an-8-mb-shm",
                    test_1000_threads_fit_in_an_8_mb_shm);
    g_test_add_func("/any-program/stop-and-start-while-threads-record",
                    test_stop_and_start_while_threads_record);
    g_test_add_func("/any-program/exit-while-a-thread-holds-the-loader",
                    test_exit_while_a_thread_holds_the_loader);
    return g_test_run();
}
