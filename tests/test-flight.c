/* The flight recorder, snapshots and triggers. */
#include "tests/support/recording.h"

#include <signal.h>

enum { FLIGHT_BYTES = 1 << 20 };

static void check_newest_is_kept(const char *trace, const char *last_label)
{
    g_assert_cmpint(kymo_test_file_size(trace), <=, FLIGHT_BYTES + FLIGHT_BYTES / 16);
    g_assert_cmpint(kymo_test_file_size(trace), >, FLIGHT_BYTES / 4);
    kymo_assert_query(trace,
                      "SELECT max(n) FROM (SELECT CAST(text AS INT) n FROM blocks"
                      " WHERE name = 'labelled' AND depth = 1)"
                      " HAVING min(n) > 0 AND max(n) - min(n) + 1 = count(*)",
                      last_label);
    kymo_assert_query(trace,
                      "SELECT name, text, thread = 'idle' FROM blocks WHERE depth = 0"
                      " AND" NOT_A_WAIT "ORDER BY name",
                      "session,first,0\nwaiting,for ever,1");
    kymo_assert_query(trace, "SELECT name, key, value FROM args", "session,user,7");
    kymo_assert_query(trace, "SELECT value FROM meta WHERE key = 'finished'", "1");
}

static void test_newest_is_kept_inside_its_open_blocks(void)
{
    g_autoptr(KymoTestRun) run =
        kymo_test_run(SCENARIO("flight"), KYMO_WORDS(TO_TRACE, "KYMO_FLIGHT=1M"));
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "no/such/folder.kymo: No such file");
    kymo_assert_counts("early.kymo", "session,1\nwaiting,1");
    check_newest_is_kept("middle.kymo", "299999");
    check_newest_is_kept(TRACE, "599999");
    kymo_assert_query(TRACE, "SELECT name FROM blocks WHERE unfinished", "waiting");
}

static void test_crash_saves_too(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(
        KYMO_RECORD("--flight", "1M", kymo_test_scenarios(), "flight", "crash"), NULL);
    g_assert_cmpint(run->status, ==, 1);
    check_newest_is_kept(TRACE, "599999");
}

static void test_snapshot_leaves_a_whole_recording_whole(void)
{
    g_free(kymo_test_output(SCENARIO("flight"), KYMO_WORDS(TO_TRACE)));
    kymo_assert_counts("middle.kymo", "labelled,300000\nsession,1\nwaiting,1");
    kymo_assert_counts(TRACE, "labelled,600000\nsession,1\nwaiting,1");
}

static void test_backlog_does_not_push_out_newer_records(void)
{
    /* With --drop the whole buffer is there from the start. */
    GSubprocess *program = kymo_test_start(SCENARIO("last-word"),
                                           KYMO_WORDS(TO_TRACE, "KYMO_FLIGHT=256K", "KYMO_DROP=1"));
    int recorder = kymo_test_recorder();
    kill(recorder, SIGSTOP);
    kymo_test_resume(program);
    kymo_test_meet(program);
    g_subprocess_force_exit(program);
    kymo_test_run_free(kymo_test_finish(program));
    kill(recorder, SIGCONT);
    kymo_test_await(kymo_test_count_files(TRACE) == 1);
    kymo_assert_query(TRACE, "SELECT count(*) FROM events WHERE name = 'last'", "1");
    kymo_assert_query(TRACE, "SELECT max(CAST(text AS INT)), count(*) < 60000 FROM blocks",
                      "59999,1");
}

static void test_triggered_snapshots_hold_every_slow_block(void)
{
    gint64 start_us = g_get_monotonic_time();
    kymo_test_run_quietly(KYMO_RECORD("--flight", "256K", "--trigger", "fr*>20ms",
                                      kymo_test_scenarios(), "slow-frames"),
                          NULL);
    gint64 seconds = (g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    guint count = kymo_test_count_files("run-*.kymo");
    g_assert_cmpuint(count, >=, 3);
    g_assert_cmpuint(count, <=, seconds + 2);

    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 1; i <= count; i++) {
        g_autofree char *name = g_strdup_printf("run-%u.kymo", i);
        g_autofree char *rows =
            kymo_test_query(name, "SELECT ts FROM blocks WHERE name = 'frame' AND NOT unfinished");
        g_assert_cmpstr(rows, !=, "");
        g_auto(GStrv) times = g_strsplit(rows, "\n", -1);
        for (char **time = times; *time != NULL; time++)
            g_hash_table_add(frames, g_strdup(*time));
    }
    g_assert_cmpuint(g_hash_table_size(frames), ==, 7);
}

static void test_fast_blocks_set_off_no_trigger(void)
{
    kymo_test_run_quietly(SCENARIO("work", "1000"), KYMO_WORDS(TO_TRACE, "KYMO_TRIGGER=work>100s"));
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 1);
}

static gint64 heap_kib(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
    g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
    return g_ascii_strtoll(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10);
}

static void test_thread_churn_grows_neither_file_nor_recorder(void)
{
    GSubprocess *program = kymo_test_start(SCENARIO("churn", "5000", "20000"),
                                           KYMO_WORDS(TO_TRACE, "KYMO_FLIGHT=256K"));
    gint64 early_kib = heap_kib(kymo_test_recorder());
    kymo_test_resume(program);
    kymo_test_meet(program);
    gint64 growth_kib = heap_kib(kymo_test_recorder()) - early_kib;
    kymo_test_resume(program);
    kymo_test_run_free(kymo_test_finish(program));
    g_test_message("the recorder grew by %" G_GINT64_FORMAT " KiB", growth_kib);
#ifndef __SANITIZE_ADDRESS__ /* which holds on to freed memory */
    g_assert_cmpint(growth_kib, <, 2048);
#endif
    g_assert_cmpint(kymo_test_file_size(TRACE), <, 300 << 10);
    kymo_assert_query(TRACE,
                      "SELECT count(*) > 400, sum(name = 'work') = 3 * sum(name = 'thread')"
                      " FROM blocks",
                      "1,1");
}

static void test_process_churn_does_not_crowd_out_records(void)
{
    kymo_test_run_quietly(SCENARIO("fork-many", "3000"), KYMO_WORDS(TO_TRACE, "KYMO_FLIGHT=256K"));
    kymo_assert_query(TRACE, "SELECT count(*) < 2000 FROM processes", "1");
    kymo_assert_query(TRACE,
                      "SELECT count(*) > 400, count(*) = 3 * count(DISTINCT process),"
                      " min(b.pid = p.pid) FROM blocks b JOIN processes p ON p.id = process"
                      " WHERE b.name = 'work'",
                      "1,1,1");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/flight/newest-is-kept-inside-its-open-blocks",
                    test_newest_is_kept_inside_its_open_blocks);
    g_test_add_func("/flight/crash-saves-too", test_crash_saves_too);
    g_test_add_func("/flight/snapshot-leaves-a-whole-recording-whole",
                    test_snapshot_leaves_a_whole_recording_whole);
    g_test_add_func("/flight/backlog-does-not-push-out-newer-records",
                    test_backlog_does_not_push_out_newer_records);
    g_test_add_func("/flight/triggered-snapshots-hold-every-slow-block",
                    test_triggered_snapshots_hold_every_slow_block);
    g_test_add_func("/flight/fast-blocks-set-off-no-trigger", test_fast_blocks_set_off_no_trigger);
    g_test_add_func("/flight/thread-churn-grows-neither-file-nor-recorder",
                    test_thread_churn_grows_neither_file_nor_recorder);
    g_test_add_func("/flight/process-churn-does-not-crowd-out-records",
                    test_process_churn_does_not_crowd_out_records);
    return g_test_run();
}
