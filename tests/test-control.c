/* Listening, and what `kymo ctl` does to a running program. */
#include "tests/support/puppet.h"

#include <signal.h>
#include <sys/stat.h>

#define ONE_TREE "core,1\ninner,1\nleaf,1\nouter,1"

static void assert_state(GSubprocess *puppet, const char *state)
{
    g_autofree char *all = kymo_test_kymo_output("ctl", "--format", "csv");
    g_autofree char *row = g_strdup_printf("\n%d,puppet,1,%s,", kymo_test_pid(puppet), state);
    kymo_assert_contains(all, row);
}

static char *dup_local_via(void)
{
    g_autofree char *bin = g_path_get_dirname(kymo_test_program("kymo"));
    return g_strdup_printf("env 'PATH=%s'", bin);
}

static guint count_entries(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    guint count = 0;
    while (g_dir_read_name(entries) != NULL)
        count++;
    return count;
}

static void test_listening_leaves_no_mark(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, NULL);
    guint n_descriptors = count_entries(kymo_test_pid(puppet), "fd");
    g_autoptr(KymoTestRun) deaf = kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "list");
    kymo_assert_refused(deaf, "neither recorded nor listening");

    kymo_test_pull(puppet, "tltfx");
    assert_state(puppet, "listening");
    g_autofree char *list =
        kymo_test_kymo_output("ctl", kymo_test_pid_text(puppet), "list", "--format", "csv");
    kymo_assert_contains(list, "\nouter,block,on,");
    kymo_assert_contains(list, "\ndetail,block,off,");
    g_assert_cmpuint(count_entries(kymo_test_pid(puppet), "task"), ==, 1);
    g_assert_cmpuint(count_entries(kymo_test_pid(puppet), "fd"), ==, n_descriptors);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 0);

    kymo_test_pull(puppet, "Lt");
    g_autoptr(KymoTestRun) again = kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "list");
    kymo_assert_refused(again, "neither recorded nor listening");
    kymo_test_dismiss(puppet);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 0);
}

static void test_listening_threads_need_no_recorder(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS("KYMO_LISTEN=1", "KYMO_BUFFER=256K"));
    kymo_test_ctl(puppet, "start", "-o", "first.kymo");
    kymo_test_ctl(puppet, "finish");
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_pull(puppet, "n");
    kill(recorder, SIGCONT);
    kymo_test_ctl(puppet, "start", "-o", TRACE);
    kymo_test_pull(puppet, "tn");
    kymo_test_dismiss(puppet);
    kymo_assert_query(TRACE, "SELECT thread, count(*) FROM blocks WHERE name = 'leaf' GROUP BY 1",
                      "passer,100\nstrings,1");
}

static void test_each_action_holds_when_it_returns(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "start", "-o", TRACE);
    assert_state(puppet, "recording");
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "snapshot", "first.kymo");
    kymo_assert_counts("first.kymo", ONE_TREE);

    kymo_test_ctl(puppet, "enable", "det*");
    kymo_test_ctl(puppet, "disable", "leaf");
    kymo_test_pull(puppet, "t(");
    kymo_test_ctl(puppet, "stop");
    assert_state(puppet, "paused");
    kymo_test_pull(puppet, "t)");
    kymo_test_ctl(puppet, "start");
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "finish");
    assert_state(puppet, "listening");

    kymo_assert_counts(TRACE, "core,3\ndetail,2\ninner,3\nleaf,1\nlong,1\nouter,3");
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE unfinished", "0");
    kymo_assert_query(TRACE,
                      "SELECT name, previous, c.mode, rule, enabled, (SELECT count(*) FROM blocks b"
                      " WHERE b.name = d.name AND b.ts < c.ts) FROM flag_changes c"
                      " JOIN descriptors d ON id = descriptor ORDER BY ts",
                      "detail,off,on,det*,1,0\nleaf,on,off,leaf,0,1");
    kymo_assert_query(TRACE,
                      "SELECT pauses.pid, name FROM pauses JOIN blocks"
                      " ON blocks.ts + dur BETWEEN pauses.ts AND end_ts",
                      ",long");
    kymo_assert_no_losses(TRACE);
    kymo_test_dismiss(puppet);
}

static void test_later_traces_stand_alone(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    kymo_test_pull(puppet, "t(");
    kymo_test_ctl(puppet, "finish");
    kymo_assert_query(TRACE, "SELECT name FROM blocks WHERE unfinished", "long");
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "start");
    kymo_test_pull(puppet, ")t");
    kymo_test_dismiss(puppet);

    g_auto(GStrv) later = kymo_test_list("puppet-*-2.kymo");
    g_assert_cmpuint(g_strv_length(later), ==, 1);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 2);
    kymo_assert_counts(later[0], ONE_TREE);
    kymo_assert_query(later[0], "SELECT thread, depth FROM blocks WHERE name = 'outer'",
                      "strings,0");
    kymo_assert_query(later[0],
                      "SELECT key FROM environment WHERE key IN ('told', 'build id') ORDER BY key",
                      "build id\ntold");
    kymo_assert_query(later[0], "SELECT ending FROM processes", "exit 0");
    kymo_assert_no_losses(later[0]);
}

static gboolean has_moved_on(KymoControl *control, int first_pid)
{
    g_autoptr(KymoProgram) program = kymo_control_get_status(control, NULL);
    return program->pid != first_pid;
}

static void test_daemon_keeps_listening(void)
{
    GSubprocess *first = kymo_test_start(PUPPET, LISTENING);
    int first_pid = kymo_test_pid(first);
    g_autoptr(KymoControl) control = kymo_test_attach(NULL, first);
    kymo_test_pull(first, "d");
    g_assert_true(g_subprocess_wait(first, NULL, NULL));
    kymo_test_await(has_moved_on(control, first_pid));
    kymo_program_free(
        kymo_control_start(control, &(KymoStartOptions){.output = kymo_test_path(TRACE)}, NULL));
    kymo_test_pull(first, "t");
    kymo_program_free(kymo_control_finish(control, NULL));
    kymo_test_dismiss(first);
    kymo_assert_counts(TRACE, ONE_TREE);
    kymo_assert_query(TRACE,
                      "SELECT value FROM environment JOIN processes USING (pid) WHERE key = 'told'",
                      "once");
}

static void test_rules_cover_later_descriptors_and_children(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    kymo_test_ctl(puppet, "disable", "puppet.c:*");
    kymo_test_ctl(puppet, "start", "-o", TRACE);
    g_autoptr(KymoTestRun) early =
        kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "enable", "d*");
    g_assert_cmpint(early->status, ==, 0);
    kymo_assert_one_line(early->err, "matches no descriptor yet");
    kymo_test_pull(puppet, "xft");
    kymo_test_dismiss(puppet);
    kymo_assert_query(TRACE, "SELECT name, count(*), count(DISTINCT pid) FROM blocks GROUP BY name",
                      "detail,3,3");
    kymo_assert_query(TRACE, "SELECT descriptor, mode, rule FROM flag_changes", ",on,d*");
}

static void test_record_paused_waits_for_start(void)
{
    GSubprocess *record =
        kymo_test_start(KYMO_RECORD("--paused", kymo_test_program("puppet")), NULL);
    kymo_test_pull(record, "t");
    kymo_test_ctl(record, "start");
    kymo_test_pull(record, "tptP");
    g_autoptr(KymoTestRun) other =
        kymo_test_kymo("ctl", kymo_test_pid_text(record), "start", "-o", "other.kymo");
    kymo_assert_refused(other, "it is being recorded to");
    kymo_test_dismiss(record);
    kymo_assert_counts(TRACE, ONE_TREE);
    const char *pauses = "SELECT pid IS NULL, ts = 0, end_ts > ts FROM pauses ORDER BY ts";
    kymo_assert_query(TRACE, pauses, "1,1,1\n0,0,1");

    record = kymo_test_start(KYMO_RECORD("--paused", kymo_test_program("puppet")), NULL);
    kymo_test_ctl(record, "start", "-o", "other.kymo");
    kymo_test_ctl(record, "force", "leaf");
    kymo_test_pull(record, "t");
    kymo_test_dismiss(record);
    kymo_assert_counts("other.kymo", ONE_TREE);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 2);

    g_free(kymo_test_kymo_output("merge", "-o", "both.kymo", TRACE, "other.kymo"));
    kymo_assert_query("both.kymo", pauses, "0,1,1\n0,0,1");
    kymo_assert_query("both.kymo", "SELECT rule FROM flag_changes", "leaf");
}

static void test_paused_trace_gives_way_only_to_a_good_one(void)
{
    GSubprocess *record =
        kymo_test_start(KYMO_RECORD("--paused", kymo_test_program("puppet")), NULL);
    g_autofree char *too_long = g_strnfill(NAME_MAX - 1, 'n');
    g_autoptr(KymoTestRun) bad =
        kymo_test_kymo("ctl", kymo_test_pid_text(record), "start", "-o", too_long);
    kymo_assert_refused(bad, "File name too long");
    g_autofree char *status = kymo_test_kymo_output("ctl", kymo_test_pid_text(record));
    kymo_assert_contains(status, "paused");

    /* Only through --via does a relative name reach the recorder. Asking twice is no mistake. */
    g_autofree char *via = dup_local_via();
    for (int i = 0; i < 2; i++)
        kymo_test_ctl(record, "--via", via, "start", "-o", "other.kymo");
    kymo_test_pull(record, "t");
    kymo_test_ctl(record, "finish");
    kymo_test_ctl(record, "start");
    kymo_test_dismiss(record);
    kymo_assert_counts("other.kymo", ONE_TREE);
    g_assert_cmpuint(kymo_test_count_files("puppet-*-2.kymo"), ==, 1);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 2);
}

static void test_start_takes_duration_flight_and_drop(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS("KYMO_LISTEN=1", "KYMO_BUFFER=256K"));
    kymo_test_ctl(puppet, "start", "-o", "brief.kymo", "--duration", "50ms");
    kymo_test_await(kymo_test_count_files("brief.kymo") == 1);
    kymo_assert_query("brief.kymo", "SELECT value >= 50e6 FROM meta WHERE key = 'end_ns'", "1");

    kymo_test_ctl(puppet, "start", "-o", "flight.kymo", "--flight", "512K");
    kymo_test_pull(puppet, "m");
    kymo_test_ctl(puppet, "finish");
    g_assert_cmpint(kymo_test_file_size("flight.kymo"), <, 1 << 20);
    g_assert_cmpint(kymo_test_query_number("flight.kymo", "SELECT count(*) FROM blocks"), >, 0);

    /* It would never get through this if it waited. */
    kymo_test_ctl(puppet, "start", "-o", "drop.kymo", "--drop");
    kymo_test_ctl(puppet, "disable-with-children", "outer");
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_pull(puppet, "m");
    kill(recorder, SIGCONT);
    kymo_test_ctl(puppet, "finish");
    kymo_assert_query(
        "drop.kymo",
        "SELECT reason, sum(count) + (SELECT count(*) FROM blocks) >= 20000 FROM losses",
        "dropped because the recorder was behind,1");

    kymo_test_ctl(puppet, "start", "-o", TRACE);
    kymo_test_pull(puppet, "m");
    kymo_test_dismiss(puppet);
    kymo_assert_counts(TRACE, "many,20000");
    kymo_assert_no_losses(TRACE);
}

static void test_listening_program_may_start_itself(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, NULL);
    kymo_test_pull(puppet, "ltstSt");
    kymo_assert_counts("own.kymo", ONE_TREE);
    assert_state(puppet, "listening");
    kymo_test_dismiss(puppet);
}

static void test_later_trace_is_recovered(void)
{
    mode_t usual = umask(027);
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    umask(usual);
    kymo_test_ctl(puppet, "start", "-o", "first.kymo");
    kymo_test_pull(puppet, "m");
    kymo_test_ctl(puppet, "finish");
    kymo_test_ctl(puppet, "start", "-o", TRACE);
    kymo_test_ctl(puppet, "stop");
    kymo_test_ctl(puppet, "start");
    g_autoptr(KymoControl) control = kymo_test_attach(NULL, puppet);
    kymo_test_kill(kymo_test_recorder());
    kymo_test_pull(puppet, "t");
    g_autoptr(GError) error = NULL;
    g_assert_null(kymo_control_get_status(control, &error));
    kymo_assert_contains(error->message, "its recorder has died");
    g_subprocess_force_exit(puppet);
    kymo_test_run_free(kymo_test_finish(puppet));

    g_free(kymo_test_kymo_output("recover", TRACE));
    kymo_assert_counts(TRACE, ONE_TREE);
    kymo_assert_query(TRACE, "SELECT count(*) FROM pauses", "1");
    struct stat status;
    g_assert_no_errno(stat(kymo_test_path(TRACE), &status));
    g_assert_cmpint(status.st_mode & ACCESSPERMS, ==, 0640);
    kymo_assert_no_losses(TRACE);
}

static void test_listening_goes_on_after_a_full_disk(void)
{
    GSubprocess *puppet = kymo_test_start(
        KYMO_WORDS("prlimit", "--fsize=3000000", kymo_test_program("puppet")), LISTENING);
    kymo_test_ctl(puppet, "start", "-o", "full.kymo");
    kymo_test_pull(puppet, "m");
    g_autoptr(KymoTestRun) full = kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "finish");
    kymo_assert_refused(full, "the rest of the run is not recorded");
    kymo_assert_query("full.kymo", "SELECT sum(count) > 0 FROM losses", "1");

    kymo_test_ctl(puppet, "start", "-o", TRACE);
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "finish");
    kymo_assert_counts(TRACE, ONE_TREE);
    kymo_assert_no_losses(TRACE);
    kymo_test_resume(puppet);
    kymo_test_run_free(kymo_test_finish(puppet));
}

/* Left alone, the recorder would keep a quiet thread's records for half a second. */
static void test_refresh_takes_a_quiet_threads_records(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    g_autoptr(KymoControl) control = kymo_test_attach(NULL, puppet);
    kymo_test_pull(puppet, "t");
    g_usleep(40000);
    g_autoptr(KymoProgram) live = kymo_control_refresh(control, NULL);
    g_assert_cmpint(live->state, ==, KYMO_PROGRAM_RECORDING);
    kymo_assert_query(live->local_path, "SELECT blocks FROM threads", "4");

    g_autoptr(GArray) descriptors = kymo_control_list_descriptors(control, NULL);
    const KymoLiveDescriptor *detail = &g_array_index(descriptors, KymoLiveDescriptor, 1);
    g_assert_cmpstr(detail->name, ==, "detail");
    g_assert_true(kymo_control_set_mode(control, &detail->key, 1, KYMO_MODE_ON, NULL));
    kymo_test_pull(puppet, "t");
    g_autoptr(KymoProgram) later = kymo_test_await_blocks(control, 9);
    g_assert_cmpuint(later->flags, !=, live->flags);
    kymo_test_dismiss(puppet);

    g_autoptr(KymoProgram) ended = kymo_control_refresh(control, NULL);
    g_assert_cmpint(ended->state, ==, KYMO_PROGRAM_ENDED);
    g_assert_true(g_str_has_suffix(ended->local_path, "/" TRACE));
    kymo_assert_query(TRACE,
                      "SELECT name, rule FROM flag_changes JOIN descriptors ON id = descriptor",
                      "detail,");
}

static void test_last_trace_may_be_gone(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    kymo_test_ctl(puppet, "finish");
    g_assert_no_errno(unlink(kymo_test_path(TRACE)));
    g_autofree char *via = dup_local_via();
    for (int is_far = 0; is_far < 2; is_far++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(KymoControl) control = kymo_test_attach(is_far ? via : NULL, puppet);
        g_autoptr(KymoProgram) program = kymo_control_refresh(control, &error);
        g_assert_no_error(error);
        g_assert_cmpint(program->state, ==, KYMO_PROGRAM_LISTENING);
        g_assert_null(program->local_path);
    }
    kymo_test_dismiss(puppet);
}

static void test_mistakes_are_named(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    const char *pid = kymo_test_pid_text(puppet);
    kymo_test_write("notes", "mine");
    const struct {
        const char *words[4], *complaint;
    } cases[] = {
        {{"2147483647", "list"}, "pid 2147483647: there is no such process"},
        {{"list"}, "a pid first"},
        {{pid, "begin"}, "'begin' is not an action"},
        {{pid, "enable"}, "usage: kymo ctl PID enable GLOB"},
        {{pid, "enable", "a.c", "b.c"}, "put a glob in quotes"},
        {{pid, "enable", ""}, "takes a glob"},
        {{pid, "stop"}, "only listening"},
        {{pid, "finish"}, "only listening"},
        {{pid, "snapshot", "now.kymo"}, "only listening"},
        {{pid, "list", "--drop"}, "go only with 'start'"},
        {{pid, "start", "--duration", "soon"}, "--duration takes a time"},
        {{pid, "start", "--flight", "1K"}, "at least 256K"},
        {{pid, "start", "-o", "no/such.kymo"}, "no/such.kymo"},
        {{pid, "start", "-o", "notes"}, "notes"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const *words = cases[i].words;
        g_autoptr(KymoTestRun) run = kymo_test_kymo("ctl", words[0], words[1], words[2], words[3]);
        kymo_assert_refused(run, cases[i].complaint);
    }
    assert_state(puppet, "listening");
    kymo_test_dismiss(puppet);
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 1);
}

int main(int argc, char **argv)
{
    kymo_test_init_control(&argc, &argv);
    g_test_add_func("/control/listening-leaves-no-mark", test_listening_leaves_no_mark);
    g_test_add_func("/control/each-action-holds-when-it-returns",
                    test_each_action_holds_when_it_returns);
    g_test_add_func("/control/later-traces-stand-alone", test_later_traces_stand_alone);
    g_test_add_func("/control/rules-cover-later-descriptors-and-children",
                    test_rules_cover_later_descriptors_and_children);
    g_test_add_func("/control/record-paused-waits-for-start", test_record_paused_waits_for_start);
    g_test_add_func("/control/start-takes-duration-flight-and-drop",
                    test_start_takes_duration_flight_and_drop);
    g_test_add_func("/control/listening-program-may-start-itself",
                    test_listening_program_may_start_itself);
    g_test_add_func("/control/later-trace-is-recovered", test_later_trace_is_recovered);
    g_test_add_func("/control/listening-goes-on-after-a-full-disk",
                    test_listening_goes_on_after_a_full_disk);
    g_test_add_func("/control/refresh-takes-a-quiet-threads-records",
                    test_refresh_takes_a_quiet_threads_records);
    g_test_add_func("/control/mistakes-are-named", test_mistakes_are_named);
    g_test_add_func("/control/listening-threads-need-no-recorder",
                    test_listening_threads_need_no_recorder);
    g_test_add_func("/control/paused-trace-gives-way-only-to-a-good-one",
                    test_paused_trace_gives_way_only_to_a_good_one);
    g_test_add_func("/control/last-trace-may-be-gone", test_last_trace_may_be_gone);
    g_test_add_func("/control/daemon-keeps-listening", test_daemon_keeps_listening);
    return g_test_run();
}
