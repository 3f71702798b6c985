/* However the program, the recorder or the disk gives out, the trace has what was finished. */
#include "tests/support/recording.h"

#include <signal.h>
#include <sys/utsname.h>

typedef struct {
    const char *how;
    int signal_number; /* that the test sends */
    int status;
    const char *ending;
} Ending;

static const Ending endings[] = {
    {"exit", 0, 3, "exit 3"},
    {"_exit", 0, 4, "exit 4"},
    {"exec", 0, 0, "exec"},
    {"abort", 0, 128 + SIGABRT, "signal 6 (SIGABRT)"},
    {"segfault", 0, 128 + SIGSEGV, "signal 11 (SIGSEGV)"},
    {"interrupt", SIGINT, 128 + SIGINT, "signal 2 (SIGINT)"},
    {"terminate", SIGTERM, 128 + SIGTERM, "signal 15 (SIGTERM)"},
    {"kill", SIGKILL, 128 + SIGKILL, "signal 9 (SIGKILL)"},
};

static void check_everything_is_there(void)
{
    kymo_assert_query(TRACE,
                      "SELECT text, unfinished, value FROM blocks b JOIN args ON id = block_id",
                      "label,1,42");
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE name = 'work' AND NOT unfinished",
                      "50000");
    kymo_assert_query(TRACE, "SELECT count(*) FROM events WHERE name = 'last'", "1");
    kymo_assert_no_losses(TRACE);

    /* The thread may have ended between finishing a block and counting it. */
    g_autofree char *finished = kymo_test_read("finished");
    gint64 extra =
        kymo_test_query_number(
            TRACE, "SELECT count(*) FROM blocks WHERE name = 'background' AND NOT unfinished") -
        *(gint64 *)finished;
    /* Or, at exit, it may have been writing an end just as the trace took its last. */
    g_assert_cmpint(extra, >=,
                    -kymo_test_query_number(
                        TRACE,
                        "SELECT count(*) FROM blocks, processes"
                        " WHERE blocks.name = 'background' AND unfinished AND ending = 'exit 3'"));
    g_assert_cmpint(extra, <=, 1);
    g_assert_cmpuint(kymo_test_count_files("kymo-*"), ==, 0);
}

static void run_to_ending(const Ending *ending, const char *const *argv)
{
    g_autoptr(KymoTestRun) run = NULL;
    if (ending->signal_number == 0) {
        run = kymo_test_run(argv, KYMO_WORDS(TO_TRACE));
    } else {
        GSubprocess *program = kymo_test_start(argv, KYMO_WORDS(TO_TRACE));
        if (ending->signal_number == SIGTERM) /* as a service manager does */
            kill(kymo_test_recorder(), SIGTERM);
        kill(-kymo_test_pid(program), ending->signal_number);
        run = kymo_test_finish(program);
    }
    g_assert_cmpint(run->status, ==, ending->status);
}

static void test_ending_alone(gconstpointer data)
{
    const Ending *ending = data;
    run_to_ending(ending, SCENARIO("ending", ending->how));
    if (ending->status == 3)
        kymo_assert_query(TRACE, "SELECT ending FROM processes", ending->ending);
    check_everything_is_there();
}

static void test_ending_under_record(gconstpointer data)
{
    const Ending *ending = data;
    run_to_ending(ending, KYMO_RECORD(kymo_test_scenarios(), "ending", ending->how));
    /* That signal takes kymo record too, and with it the only sure witness. */
    if (ending->signal_number != SIGKILL)
        kymo_assert_query(TRACE, "SELECT ending FROM processes WHERE id = 1", ending->ending);
    check_everything_is_there();
}

static void test_ending_at_the_very_start_is_known(void)
{
    struct utsname system;
    uname(&system);
    if (strverscmp(system.release, "6.15") < 0) {
        g_test_skip("only Linux 6.15 keeps the status of a process that has been reaped");
        return;
    }
    for (int i = 0; i < 10; i++) {
        kymo_test_run_free(kymo_test_run(SCENARIO("quit-at-once"), KYMO_WORDS(TO_TRACE)));
        kymo_assert_query(TRACE, "SELECT ending FROM processes", "exit 4");
    }
}

static void test_exit_from_a_signal_handler_loses_nothing(void)
{
    for (int i = 0; i < 5; i++) {
        kymo_test_run_quietly(SCENARIO("exit-in-handler"), KYMO_WORDS(TO_TRACE));
        kymo_assert_no_losses(TRACE);
    }
}

static void recover(void)
{
    g_autofree char *said = kymo_test_kymo_output("recover", TRACE);
    kymo_assert_one_line(said, "Recovered");
    g_assert_cmpuint(kymo_test_count_files(TRACE ".rec*") + kymo_test_count_files("kymo-*"), ==, 0);
}

static void test_program_outlives_its_recorder(void)
{
    GSubprocess *program =
        kymo_test_start(SCENARIO("stages", "100000", "3000000"), KYMO_WORDS(TO_TRACE));
    kymo_test_kill(kymo_test_recorder());
    kymo_test_resume(program);
    g_autoptr(KymoTestRun) run = kymo_test_finish(program);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "kymo recover");
    recover();
    kymo_assert_query(TRACE,
                      "SELECT count(*) + (SELECT sum(count) FROM losses), count(*) > 100000"
                      " FROM blocks WHERE name = 'work'",
                      "3100000,1");
}

static void kill_both(GSubprocess *program)
{
    kymo_test_kill(kymo_test_recorder());
    g_subprocess_force_exit(program);
    kymo_test_run_free(kymo_test_finish(program));
}

static void test_recovery_after_both_died(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("ending", "wait"), KYMO_WORDS(TO_TRACE));
    g_autoptr(KymoTestRun) early = kymo_test_kymo("recover", TRACE);
    kymo_assert_refused(early, "still being recorded");
    kill(kymo_test_pid(program), SIGSTOP);
    kill_both(program);
    recover();
    check_everything_is_there();
    g_autofree char *again = kymo_test_kymo_output("recover", TRACE);
    kymo_assert_one_line(again, "nothing to recover");
}

static void test_reader_waits_for_the_newer_trace(void)
{
    kymo_test_record(TRACE, SCENARIO("work", "1"));
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "10", "10"), KYMO_WORDS(TO_TRACE));
    g_autofree char *recorder = g_strdup_printf("%d", kymo_test_recorder());
    kill(kymo_test_recorder(), SIGSTOP);
    g_subprocess_force_exit(program);
    kymo_test_run_free(kymo_test_finish(program));
    g_autofree char *rows = kymo_test_output(
        KYMO_WORDS("sh", "-c", "(sleep 0.1; kill -CONT $1) & $0 report run.kymo --format csv",
                   kymo_test_program("kymo"), recorder),
        NULL);
    kymo_assert_contains(rows, "work,10,");
}

static void test_reader_is_told_of_an_unfinished_recording(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "10", "10"), KYMO_WORDS(TO_TRACE));
    g_autoptr(KymoTestRun) running = kymo_test_kymo("info", TRACE);
    kymo_assert_refused(running, "still recording");
    kill_both(program);
    g_autoptr(KymoTestRun) left = kymo_test_kymo("report", TRACE);
    kymo_assert_refused(left, "kymo recover " TRACE);
    g_autoptr(KymoTestRun) merged = kymo_test_kymo("merge", "-o", "all.kymo", TRACE);
    kymo_assert_refused(merged, "kymo recover " TRACE);

    /* With its spool elsewhere, this run leaves the recording alone. */
    g_assert_no_errno(g_mkdir_with_parents(kymo_test_path("spools"), 0700));
    kymo_test_run_quietly(SCENARIO("work", "1"), KYMO_WORDS(TO_TRACE, "KYMO_SPOOL_DIR=spools"));
    g_autofree char *warned = kymo_test_kymo_output("report", TRACE);
    kymo_assert_contains(warned, "kymo recover " TRACE);
}

static void test_quiet_program_is_committed_without_its_spool(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "10", "10"), KYMO_WORDS(TO_TRACE));
    /* Counted in the recorder's rounds, so that a busy machine cannot fail it: the first sees the
     * records, and one that starts 0.7 s after its end must commit them. */
    kymo_test_await_round();
    gint64 seen_ns = kymo_test_await_round();
    while (kymo_test_await_round() - seen_ns < 700000000)
        continue;
    kymo_test_await_round();
    kill_both(program);
    g_auto(GStrv) spools = kymo_test_list("kymo-*");
    g_assert_no_errno(unlink(kymo_test_path(spools[0])));
    recover();
    kymo_assert_counts(TRACE, "open,1\nwork,10");
    kymo_assert_query(TRACE,
                      "SELECT value LIKE 'without%' FROM environment WHERE key = 'recovered'", "1");
}

static void test_abandoned_spool_is_recovered_by_the_next_run(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "10", "10"), KYMO_WORDS(TO_TRACE));
    kymo_test_kill(kymo_test_recorder());
    kymo_test_record("other.kymo", SCENARIO("work", "1"));
    g_assert_cmpuint(kymo_test_count_files("kymo-*"), ==, 1);
    g_subprocess_force_exit(program);
    kymo_test_run_free(kymo_test_finish(program));
    kymo_test_record("other.kymo", SCENARIO("work", "1"));
    g_assert_cmpuint(kymo_test_count_files("kymo-*"), ==, 0);
    kymo_assert_counts(TRACE, "open,1\nwork,10");
}

static void test_pid_1_loses_nothing(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m",
        TO_TRACE " unshare -pf --mount-proc $0 work 100000;"
                 "$1 record -o outer.kymo sh -c \"unshare -pf $0 work 10; $0 work 5\" >/dev/null");
    if (run == NULL)
        return;
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpstr(run->out, ==, "1\n");
    kymo_assert_counts(TRACE, "work,100000");
    kymo_assert_counts("outer.kymo", "work,15");
}

static void check_cut_short(const KymoTestRun *run)
{
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "the rest of the run is not recorded");
    /* Labels are records too, so more may be counted than there were blocks. */
    kymo_assert_query(TRACE,
                      "SELECT count(*) > 1000, max(CAST(text AS INT)) + 1 = count(text),"
                      " count(*) + (SELECT sum(count) FROM losses) >= 1000000"
                      " FROM blocks WHERE name = 'labelled'",
                      "1,1,1");
    g_assert_cmpuint(kymo_test_count_files("kymo-*"), ==, 0);
}

static void test_full_disk_leaves_a_trace_that_opens(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m", "mkdir disk; mount -t tmpfs -o size=8M none disk;"
              "KYMO_OUTPUT=disk/run.kymo $0 labels 1000000; cp disk/run.kymo .");
    if (run != NULL)
        check_cut_short(run);
}

static void test_file_size_limit_leaves_a_trace_that_opens(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(
        KYMO_WORDS("prlimit", "--fsize=4000000", kymo_test_scenarios(), "labels", "1000000"),
        KYMO_WORDS(TO_TRACE));
    check_cut_short(run);
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    for (const Ending *ending = endings; ending < endings + G_N_ELEMENTS(endings); ending++) {
        g_autofree char *alone = g_strconcat("/endings/alone/", ending->how, NULL);
        g_autofree char *recorded = g_strconcat("/endings/under-record/", ending->how, NULL);
        g_test_add_data_func(alone, ending, test_ending_alone);
        g_test_add_data_func(recorded, ending, test_ending_under_record);
    }
    g_test_add_func("/endings/ending-at-the-very-start-is-known",
                    test_ending_at_the_very_start_is_known);
    g_test_add_func("/endings/exit-from-a-signal-handler-loses-nothing",
                    test_exit_from_a_signal_handler_loses_nothing);
    g_test_add_func("/endings/program-outlives-its-recorder", test_program_outlives_its_recorder);
    g_test_add_func("/endings/recovery-after-both-died", test_recovery_after_both_died);
    g_test_add_func("/endings/reader-waits-for-the-newer-trace",
                    test_reader_waits_for_the_newer_trace);
    g_test_add_func("/endings/reader-is-told-of-an-unfinished-recording",
                    test_reader_is_told_of_an_unfinished_recording);
    g_test_add_func("/endings/quiet-program-is-committed-without-its-spool",
                    test_quiet_program_is_committed_without_its_spool);
    g_test_add_func("/endings/abandoned-spool-is-recovered-by-the-next-run",
                    test_abandoned_spool_is_recovered_by_the_next_run);
    g_test_add_func("/endings/pid-1-loses-nothing", test_pid_1_loses_nothing);
    g_test_add_func("/endings/full-disk-leaves-a-trace-that-opens",
                    test_full_disk_leaves_a_trace_that_opens);
    g_test_add_func("/endings/file-size-limit-leaves-a-trace-that-opens",
                    test_file_size_limit_leaves_a_trace_that_opens);
    return g_test_run();
}
