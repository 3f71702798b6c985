/* Asking for a recording, and where it goes. */
#include "tests/support/recording.h"

#include <sqlite3.h>

static void test_nothing_happens_unless_asked(void)
{
    kymo_test_run_quietly(SCENARIO("not-asked"), NULL);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 0);
}

static void test_names_take_pid_and_time(void)
{
    g_autofree char *pid =
        kymo_test_output(SCENARIO("work", "1"), KYMO_WORDS("KYMO_OUTPUT=a%%-%p-%t.kymo"));
    g_autofree char *glob = g_strdup_printf("a%%-%s-2*-??????.kymo", g_strchomp(pid));
    g_assert_cmpuint(kymo_test_count_files(glob), ==, 1);

    g_autoptr(KymoTestRun) run = kymo_test_kymo("record", kymo_test_scenarios(), "work", "1");
    g_autofree char *usual = g_strdup_printf("scenarios-2*-%s.kymo", g_strchomp(run->out));
    g_auto(GStrv) names = kymo_test_list(usual);
    g_assert_cmpuint(g_strv_length(names), ==, 1);
    kymo_assert_one_line(run->err, names[0]);
}

static void test_flags_switch_descriptors(void)
{
    static const char *const files[] = {
        "disable net *\nenable net send\nenable détail\n",
        "disable net *\renable net send\renable détail\r",
        "\357\273\277disable net *\r\n\r\n# why\r\n  Enable\tnet send \r\nenable détail",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        kymo_test_write("flags", files[i]);
        kymo_test_run_quietly(SCENARIO("switches"),
                              KYMO_WORDS("KYMO_OUTPUT=own.kymo", "KYMO_FLAGS=flags"));
        kymo_test_run_quietly(KYMO_RECORD("--flags", "flags", kymo_test_scenarios(), "switches"),
                              NULL);
        kymo_assert_query("own.kymo", "SELECT name FROM events", "net send\ndétail\nplain");
        kymo_assert_query(TRACE, "SELECT name FROM events", "net send\ndétail\nplain");
    }
    kymo_test_write("flags", "disable rules.c:*\nenable quiet\n");
    kymo_test_run_quietly(SCENARIO("switches"), KYMO_WORDS(TO_TRACE, "KYMO_FLAGS=flags"));
    kymo_assert_query(TRACE, "SELECT name FROM events", "quiet");
}

static void test_bad_settings_are_refused_before_the_run(void)
{
    static const char *const cases[][3] = {
        {"--flags", "flags", "flags:2: expected"},
        {"--flags", "missing", "missing: No such"},
        {"--meta", "commit", "KEY=VALUE"},
        {"--flight", "1K", "at least 256K"},
        {"--flight", "big", "--flight"},
        {"--trigger", "frame", "frame>33ms"},
        {"--buffer", "-1", "--buffer"},
        {"--spool-dir", "missing", "missing: cannot"},
        {"--recorder-cpus", "x", "--recorder-cpus"},
        {"--recorder-nice", "99", "-20 to 19"},
    };
    kymo_test_write("flags", "enable a\nenabel b\n");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KymoTestRun) run =
            kymo_test_run(KYMO_RECORD(cases[i][0], cases[i][1], "touch", "ran"), NULL);
        kymo_assert_refused(run, cases[i][2]);
        g_assert_cmpuint(kymo_test_count_files("*"), ==, 1);
    }
    g_autoptr(KymoTestRun) clock =
        kymo_test_run(KYMO_RECORD("true"), KYMO_WORDS("KYMO_CLOCK=sundial"));
    kymo_assert_refused(clock, "KYMO_CLOCK");
    g_autoptr(KymoTestRun) missing = kymo_test_run(KYMO_RECORD("./no-such-program"), NULL);
    kymo_assert_refused(missing, "no-such-program: command not found");
}

static void test_meta_describes_the_build(void)
{
    kymo_test_run_quietly(KYMO_RECORD("--meta", "commit=1a2b", "--meta", "note=a=b",
                                      kymo_test_scenarios(), "work", "1"),
                          NULL);
    kymo_assert_query(TRACE,
                      "SELECT value FROM environment WHERE section = 'build'"
                      " AND key IN ('commit', 'note') ORDER BY key",
                      "1a2b\na=b");
}

static void check_output_is_refused(const char *output, const char *cause)
{
    g_autoptr(KymoTestRun) refused = kymo_test_kymo("record", "-o", output, "touch", "ran");
    kymo_assert_refused(refused, output);
    kymo_assert_contains(refused->err, cause);
    g_assert_cmpuint(kymo_test_count_files("ran"), ==, 0);

    g_autofree char *setting = g_strconcat("KYMO_OUTPUT=", output, NULL);
    g_autoptr(KymoTestRun) run = kymo_test_run(SCENARIO("work", "1"), KYMO_WORDS(setting));
    g_assert_cmpint(run->status, ==, 0);
    g_assert_cmpstr(run->out, !=, "");
    kymo_assert_one_line(run->err, cause);
}

static void test_unwritable_output_is_reported_and_the_program_runs(void)
{
    check_output_is_refused("missing/run.kymo", "No such file");
    check_output_is_refused(".", "not a Kymo trace");
}

static void test_other_files_are_never_replaced(void)
{
    kymo_test_write("notes.txt", "precious");
    check_output_is_refused("notes.txt", "not a Kymo trace");
    g_assert_cmpint(kymo_test_file_size("notes.txt"), ==, 8);

    kymo_test_record(TRACE, SCENARIO("work", "1"));
    kymo_test_edit_trace(TRACE, "PRAGMA journal_mode = WAL");
    check_output_is_refused(TRACE, "kymo recover");
}

static void test_existing_trace_becomes_old(void)
{
    kymo_test_record(TRACE, SCENARIO("work", "1"));
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "1", "1"), KYMO_WORDS(TO_TRACE));
    kymo_assert_counts(TRACE, "work,1");
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
    kymo_assert_counts(TRACE ".old", "work,1");
    kymo_assert_counts(TRACE, "open,1\nwork,2");

    kymo_test_write(TRACE ".old", "precious");
    kymo_test_record(TRACE, SCENARIO("work", "3"));
    g_assert_cmpint(kymo_test_file_size(TRACE ".old"), ==, 8);
    kymo_assert_counts(TRACE ".old2", "open,1\nwork,2");
}

static void test_missing_recorder_harms_nothing(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_test_run(SCENARIO("work", "1"), KYMO_WORDS(TO_TRACE, "KYMO_RECORDER=./missing"));
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "./missing: No such file");
}

static void test_two_runs_share_an_output(void)
{
    GSubprocess *first = kymo_test_start(SCENARIO("stages", "10", "10"), KYMO_WORDS(TO_TRACE));
    GSubprocess *second = kymo_test_start(SCENARIO("stages", "300", "300"), KYMO_WORDS(TO_TRACE));
    kymo_test_resume(first);
    kymo_test_resume(second);
    kymo_test_run_free(kymo_test_finish(first));
    kymo_test_run_free(kymo_test_finish(second));
    static const char count[] = "SELECT count(*) FROM blocks WHERE name = 'work'";
    gint64 newer = kymo_test_query_number(TRACE, count);
    gint64 older = kymo_test_query_number(TRACE ".old", count);
    g_assert_cmpint(MIN(newer, older), ==, 20);
    g_assert_cmpint(MAX(newer, older), ==, 600);
}

static void test_reader_may_hold_the_recording_as_it_finishes(void)
{
    GSubprocess *program =
        kymo_test_start(SCENARIO("stages", "10", "100000"), KYMO_WORDS(TO_TRACE));
    g_auto(GStrv) recordings = kymo_test_list(TRACE ".recording-??????");
    sqlite3 *reader;
    sqlite3_open_v2(kymo_test_path(recordings[0]), &reader, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(reader, 10000);
    g_assert_cmpint(sqlite3_exec(reader, "BEGIN; SELECT * FROM meta", NULL, NULL, NULL), ==, 0);
    kymo_test_resume(program);
    g_autoptr(KymoTestRun) run = kymo_test_finish(program);
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(sqlite3_exec(reader, "SELECT * FROM threads", NULL, NULL, NULL), ==, 0);
    sqlite3_close(reader);
    kymo_assert_counts(TRACE, "open,1\nwork,100010");
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 1);
}

static void test_local_recording_is_copied_and_recovered(void)
{
    const char *const *settings = KYMO_WORDS(TO_TRACE, "KYMO_LOCAL_DIR=local");
    g_assert_no_errno(g_mkdir_with_parents(kymo_test_path("local"), 0700));
    GSubprocess *program = kymo_test_start(SCENARIO("stages", "10", "10"), settings);
    g_assert_cmpuint(kymo_test_count_files(TRACE "*"), ==, 0);
    kymo_test_kill(kymo_test_recorder());
    g_subprocess_force_exit(program);
    kymo_test_run_free(kymo_test_finish(program));
    kymo_test_run_quietly(KYMO_WORDS(kymo_test_program("kymo"), "recover", TRACE), settings);
    kymo_test_run_quietly(SCENARIO("work", "5"), settings);
    kymo_assert_counts(TRACE ".old", "open,1\nwork,10");
    kymo_assert_counts(TRACE, "work,5");
    g_autofree char *left = kymo_test_output(KYMO_WORDS("find", "local", "-type", "f"), NULL);
    g_assert_cmpstr(left, ==, "");
}

static void test_network_folder_gets_only_the_finished_trace(void)
{
    if (!kymo_test_has_tool("bindfs"))
        return;
    g_autoptr(KymoTestRun) run = kymo_test_run_unshared(
        "-m", "mkdir server mounted; bindfs server mounted || exit 77; trap 'umount -l mounted' 0;"
              "mount -t tmpfs none /var/tmp;"
              "$1 record -o mounted/run.kymo sh -c"
              " \"$0 work 100 >/dev/null; ls mounted; ls /var/tmp/kymo-0 | wc -l\";"
              "ls mounted; ls /var/tmp/kymo-0");
    if (run != NULL && run->status == 77)
        g_test_skip("FUSE cannot be mounted here");
    if (run == NULL || run->status == 77)
        return;
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpstr(run->out, ==, "3\nrun.kymo\n");
    kymo_assert_counts("server/run.kymo", "work,100");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/outputs/nothing-happens-unless-asked", test_nothing_happens_unless_asked);
    g_test_add_func("/outputs/names-take-pid-and-time", test_names_take_pid_and_time);
    g_test_add_func("/outputs/flags-switch-descriptors", test_flags_switch_descriptors);
    g_test_add_func("/outputs/bad-settings-are-refused-before-the-run",
                    test_bad_settings_are_refused_before_the_run);
    g_test_add_func("/outputs/meta-describes-the-build", test_meta_describes_the_build);
    g_test_add_func("/outputs/unwritable-output-is-reported-and-the-program-runs",
                    test_unwritable_output_is_reported_and_the_program_runs);
    g_test_add_func("/outputs/other-files-are-never-replaced", test_other_files_are_never_replaced);
    g_test_add_func("/outputs/existing-trace-becomes-old", test_existing_trace_becomes_old);
    g_test_add_func("/outputs/missing-recorder-harms-nothing", test_missing_recorder_harms_nothing);
    g_test_add_func("/outputs/two-runs-share-an-output", test_two_runs_share_an_output);
    g_test_add_func("/outputs/reader-may-hold-the-recording-as-it-finishes",
                    test_reader_may_hold_the_recording_as_it_finishes);
    g_test_add_func("/outputs/local-recording-is-copied-and-recovered",
                    test_local_recording_is_copied_and_recovered);
    g_test_add_func("/outputs/network-folder-gets-only-the-finished-trace",
                    test_network_folder_gets_only_the_finished_trace);
    return g_test_run();
}
