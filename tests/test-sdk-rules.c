/* What <kymo/kymo.h> promises. These cases also run for AArch64, from test-cross.c. */
#include "tests/support/recording.h"

static void record(const char *scenario)
{
    kymo_test_run_quietly(SCENARIO(scenario), KYMO_WORDS(TO_TRACE));
}

static void test_end_closes_the_innermost_begin(void)
{
    record("pairing");
    kymo_assert_query(TRACE, "SELECT name, depth, text, unfinished FROM blocks ORDER BY id",
                      "outer,0,still open,0\nin hidden,1,kept,0\n"
                      "scope,0,,0\nafter surplus,1,,0\n"
                      "ended inside,0,,0\noutlasts,1,,0\nafter end,2,,0\n"
                      "short scope,0,,0\ncut short,1,,1\nbetween,0,,0\nlast,0,,0");
    kymo_assert_query(TRACE, "SELECT * FROM args", "");
    kymo_assert_no_losses(TRACE);
}

static void test_crossing_a_disabled_block_spares_later_ones(void)
{
    record("crossing-disabled");
    kymo_assert_query(TRACE, "SELECT name, depth, text, unfinished FROM blocks ORDER BY id",
                      "around,0,,0\noutlasts,1,,0\nlater,2,,0\nlater,1,,0\n"
                      "ended inside,1,,0\nlater,1,,0\nlater,1,,0");
    kymo_assert_query(TRACE, "SELECT name, count(*) FROM args GROUP BY name", "later,4");
}

static void test_crossing_a_disabled_block_moves_no_label(void)
{
    record("crossing-labels");
    kymo_assert_query(TRACE, "SELECT name, key, count(*) FROM args GROUP BY 1, 2",
                      "around,around,11\nbegin,begin,2\nscope,scope,3");
    kymo_assert_no_losses(TRACE);
}

static void test_deep_begins_pair_up(void)
{
    record("deep-begins");
    kymo_assert_query(TRACE,
                      "SELECT count(*), sum(value = depth), sum(unfinished)"
                      " FROM args JOIN blocks ON id = block_id",
                      "1000,1000,0");
}

static void test_pause_keeps_the_ends_of_open_blocks(void)
{
    record("pausing");
    kymo_assert_query(TRACE, "SELECT name, depth, unfinished FROM blocks ORDER BY id",
                      "block,0,0\nends while paused,0,0\nblock,0,0");
    kymo_assert_query(TRACE,
                      "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM markers),"
                      " (SELECT count(*) FROM counters)",
                      "2,2,2");
}

static void test_off_is_listed_but_not_recorded(void)
{
    record("switches");
    kymo_assert_query(TRACE, "SELECT name FROM events ORDER BY ts", "net send\nnet receive\nplain");
    kymo_assert_query(TRACE, "SELECT name FROM descriptors WHERE NOT enabled", "détail\nquiet");
}

static void test_start_may_follow_stop(void)
{
    g_free(kymo_test_output(SCENARIO("restart"), NULL));
    kymo_assert_counts("first.kymo", "across,1\nwork,10");
    kymo_assert_query("first.kymo", "SELECT name FROM blocks WHERE unfinished", "across");
    kymo_assert_query("first.kymo", "SELECT ending FROM processes", "stopped");
    kymo_assert_counts("second.kymo", "work,1000");
    kymo_assert_query("second.kymo",
                      "SELECT name, value FROM threads, environment WHERE section = 'app'",
                      "named early,early");
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 2);
}

static void test_plain_functions_and_named_tracks(void)
{
    record("plain-functions");
    kymo_assert_query(TRACE, "SELECT name, text FROM blocks WHERE tid != 0", "dynamic,label");
    kymo_assert_query(TRACE, "SELECT file, line, color FROM descriptors WHERE name = 'dynamic'",
                      "script.py,7,1193046");
    kymo_assert_query(TRACE, "SELECT value FROM args", "-1\n0.5\ntext");
    kymo_assert_query(TRACE, "SELECT e.text, m.name FROM events e, markers m", "said,marker");
    kymo_assert_query(TRACE, "SELECT value, unit FROM counters", "3,m\n3.5,m");
    kymo_assert_query(TRACE, "SELECT text, dur FROM blocks WHERE thread = 'gpu' ORDER BY ts",
                      "outer,1000\ninner,200");
    kymo_assert_query(TRACE, "SELECT count, reason LIKE '%ends before%' FROM losses", "1,1");
}

static void test_times_agree_with_the_monotonic_clock(gconstpointer setting)
{
    kymo_test_run_quietly(SCENARIO("clock"), KYMO_WORDS(TO_TRACE, setting));
    kymo_assert_query(TRACE,
                      "SELECT count(*) FROM args a JOIN blocks b ON b.id = block_id, meta m"
                      " WHERE m.key = 'monotonic_start_ns'"
                      " AND (ts + m.value - a.value) * iif(a.key = 'before', 1, -1) > -20000",
                      "80");
    if (g_str_has_suffix(setting, "monotonic"))
        kymo_assert_query(TRACE, "SELECT value FROM environment WHERE key = 'clock'",
                          "clock_gettime");
}

static void test_odd_values_come_back(void)
{
    record("odd-values");
    kymo_assert_query(TRACE, "SELECT value IS NULL, value = 9e999, value = -9e999 FROM counters",
                      "0,0,0\n1,,\n0,1,0\n0,0,1");
    kymo_assert_query(TRACE, "SELECT length(text), substr(text, 1, 5) FROM blocks",
                      "60000,xxxxx\n11,not �\n,");
    kymo_assert_query(TRACE, "SELECT count, reason FROM losses",
                      "1,the end of a long text was cut off");
}

static void test_every_byte_of_a_label_is_checked(void)
{
    record("short-labels");
    kymo_assert_query(TRACE,
                      "SELECT count(*), sum(length(b.text) * 100 + instr(b.text, '\ufffd') = value)"
                      " FROM args JOIN blocks b ON b.id = block_id",
                      "171,171");
}

static void test_threads_are_kept_apart(void)
{
    kymo_test_run_quietly(SCENARIO("waves", "4", "8"), KYMO_WORDS(TO_TRACE));
    kymo_assert_query(TRACE,
                      "SELECT name, depth, count(*), count(DISTINCT thread_id) FROM blocks"
                      " WHERE" NOT_A_WAIT "GROUP BY 1, 2",
                      "thread,0,32,32\nwork,1,96,32");
}

static void test_constructors_and_destructors_record(void)
{
    record("edges");
    kymo_assert_counts(TRACE, "at_exit,1\nconstruct,1\ndestruct,1\nend_of_thread,10\nwork,5");
    kymo_assert_query(TRACE, "SELECT count(*) FROM threads", "11");
}

static void test_signal_handlers_record_or_are_counted(void)
{
    g_autofree char *counts = kymo_test_output(SCENARIO("signals"), KYMO_WORDS(TO_TRACE));
    kymo_assert_query(TRACE,
                      "SELECT sum(name = 'handler') + (SELECT ifnull(sum(count), 0) FROM losses),"
                      " sum(name = 'work') FROM blocks WHERE NOT unfinished",
                      counts);
}

static void test_recursion_5000_deep(void)
{
    record("recursion");
    kymo_assert_query(TRACE,
                      "SELECT count(*), max(depth), sum(depth) FROM blocks WHERE name = 'recurse'",
                      "10000,4999,24995000");
}

static void test_rank_names_process_and_main_thread(void)
{
    kymo_test_run_quietly(SCENARIO("work", "1"), KYMO_WORDS(TO_TRACE, "PMIX_RANK=3"));
    kymo_assert_query(TRACE, "SELECT p.name, t.name FROM processes p, threads t",
                      "scenarios (rank 3),rank 3");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/sdk/end-closes-the-innermost-begin", test_end_closes_the_innermost_begin);
    g_test_add_func("/sdk/crossing-a-disabled-block-spares-later-ones",
                    test_crossing_a_disabled_block_spares_later_ones);
    g_test_add_func("/sdk/crossing-a-disabled-block-moves-no-label",
                    test_crossing_a_disabled_block_moves_no_label);
    g_test_add_func("/sdk/deep-begins-pair-up", test_deep_begins_pair_up);
    g_test_add_func("/sdk/pause-keeps-the-ends-of-open-blocks",
                    test_pause_keeps_the_ends_of_open_blocks);
    g_test_add_func("/sdk/off-is-listed-but-not-recorded", test_off_is_listed_but_not_recorded);
    g_test_add_func("/sdk/start-may-follow-stop", test_start_may_follow_stop);
    g_test_add_func("/sdk/plain-functions-and-named-tracks", test_plain_functions_and_named_tracks);
    g_test_add_func("/sdk/odd-values-come-back", test_odd_values_come_back);
    g_test_add_func("/sdk/every-byte-of-a-label-is-checked", test_every_byte_of_a_label_is_checked);
    g_test_add_func("/sdk/threads-are-kept-apart", test_threads_are_kept_apart);
    g_test_add_func("/sdk/constructors-and-destructors-record",
                    test_constructors_and_destructors_record);
    g_test_add_func("/sdk/signal-handlers-record-or-are-counted",
                    test_signal_handlers_record_or_are_counted);
    g_test_add_func("/sdk/recursion-5000-deep", test_recursion_5000_deep);
    g_test_add_func("/sdk/rank-names-process-and-main-thread",
                    test_rank_names_process_and_main_thread);
    g_test_add_data_func("/sdk/times-agree-with-the-monotonic-clock/counter",
                         "KYMO_CLOCK=", test_times_agree_with_the_monotonic_clock);
    g_test_add_data_func("/sdk/times-agree-with-the-monotonic-clock/system", "KYMO_CLOCK=monotonic",
                         test_times_agree_with_the_monotonic_clock);
    return g_test_run();
}
