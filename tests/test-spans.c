/* Frames, spans and flows, from a real program's macros to SQL. */
#include "tests/support/support.h"

#define SPAN_COUNTS "SELECT count(*), sum(unfinished) FROM spans"

static const char *record(const char *scene, const char *count)
{
    g_autofree char *name = g_strconcat(scene, ".kymo", NULL);
    return kymo_test_record(name, KYMO_WORDS(kymo_test_program("spans"), scene, count));
}

static void check_macros(const char *trace)
{
    kymo_assert_query(trace,
                      "SELECT name, printf('%x', id), text, thread, end_thread, unfinished"
                      " FROM spans ORDER BY ts",
                      "request,fedcba9876543210,/index,client,server,0\nrequest,7,,client,,1");
    kymo_assert_query(trace,
                      "SELECT text, key, value FROM spans JOIN span_args USING (span_id)"
                      " ORDER BY key",
                      "/index,bytes,42\n,inner,0.5\n/index,verb,GET");
    kymo_assert_query(trace,
                      "SELECT printf('%x', f.id), a.name, b.name FROM flows f, blocks a, blocks b"
                      " WHERE a.tid = f.tid AND f.ts BETWEEN a.ts AND a.ts + a.dur AND"
                      " b.tid = f.end_tid AND f.ts + f.dur BETWEEN b.ts AND b.ts + b.dur",
                      "fedcba9876543210,send,serve");
    kymo_assert_query(trace, "SELECT name, number FROM frames", "main,0\nmain,1");
    kymo_assert_query(trace, "SELECT sum(dur) = max(ts + dur) - min(ts) FROM frames", "1");
    kymo_assert_query(trace, "SELECT count, reason FROM losses", "1,a span's end had no begin");
}

static void test_macros_reach_their_tables_only(void)
{
    const char *trace = record("macros", NULL);
    check_macros(trace);
    kymo_assert_query(trace,
                      "SELECT (SELECT count(*) FROM blocks), (SELECT count(*) FROM args),"
                      " (SELECT count(*) FROM events), (SELECT count(*) FROM counters),"
                      " (SELECT count(*) FROM threads), (SELECT sum(count) FROM totals)",
                      "2,0,0,0,2,2");
    g_autofree char *info = kymo_test_kymo_output("info", trace, "--format", "csv");
    kymo_assert_contains(info, ",trace,frames,2\n,trace,spans,2\n,trace,flows,1\n");
}

static void compile(const char *compiler, const char *language, const char *standard,
                    const char *option)
{
    g_free(kymo_test_output(KYMO_WORDS(compiler, "-x", language, standard, option, "-Wall",
                                       "-Wextra", "-Werror", "-I", KYMO_TEST_SOURCE_ROOT "/include",
                                       "-c", KYMO_TEST_SOURCE_ROOT "/tests/programs/spans.c"),
                            NULL));
}

static void test_macros_compile_as_cpp_and_to_nothing(void)
{
    compile("c++", "c++", "-std=c++17", "-O0");
    compile("c++", "c++", "-std=c++17", "-DKYMO_DISABLE");
    compile("cc", "c", "-std=gnu11", "-DKYMO_DISABLE");
    g_free(kymo_test_output(KYMO_WORDS("cc", "-pthread", "spans.o"), NULL));
}

static void test_plain_functions(void)
{
    kymo_assert_query(
        record("functions", NULL),
        "SELECT f.name, a.name, a.id, value, w.id FROM frames f, span_args a, flows w",
        "made,made,5,9,6");
}

static void test_killed_program_keeps_open_spans(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_kymo("record", "-o", "run.kymo", "--",
                                                kymo_test_program("spans"), "killed", "50000");
    g_assert_cmpint(run->status, ==, 137);
    const char *trace = kymo_test_path("run.kymo");
    kymo_assert_query(trace, SPAN_COUNTS, "50000,3");
    kymo_assert_query(trace, "SELECT count(*) FROM span_args WHERE value = 2 * id", "50000");
    kymo_assert_query(trace, "SELECT count(*), sum(unfinished) FROM flows", "50000,1");
    kymo_assert_query(trace, "SELECT count(*) FROM frames", "49999");
}

static void test_snapshot_leaves_spans_open(void)
{
    kymo_assert_query(record("saved", "100"), SPAN_COUNTS, "100,2");
    kymo_assert_query(kymo_test_path("snapshot.kymo"), SPAN_COUNTS, "100,3");
}

static void test_no_frame_lies_across_a_pause(void)
{
    const char *traces[] = {record("pause", NULL), "part.kymo", "merged.kymo"};
    g_free(
        kymo_test_kymo_output("export", traces[0], "--to", "kymo", "--from", "1", "-o", traces[1]));
    g_free(kymo_test_kymo_output("merge", "-o", traces[2], traces[0], record("send", NULL)));
    for (gsize i = 0; i < G_N_ELEMENTS(traces); i++)
        kymo_assert_query(traces[i],
                          "SELECT count(*), sum(ts + dur < middle), sum(ts > middle) FROM frames, "
                          "(SELECT (ts + end_ts) / 2 AS middle FROM pauses)",
                          "5,3,2");
}

static void test_flight_keeps_the_newest(void)
{
    const char *earlier = record("receive", NULL);
    g_free(kymo_test_kymo_output("record", "--flight", "1M", "-o", "run.kymo", "--",
                                 kymo_test_program("spans"), "frames", "400000"));
    const char *trace = kymo_test_path("run.kymo");
    kymo_assert_query(trace,
                      "SELECT min(id) > 0, max(id), max(id) - min(id) + 1 = count(*),"
                      " sum(unfinished), (SELECT count(*) FROM losses) FROM spans",
                      "1,399999,1,3,0");

    /* A merge that reaches back into the dropped part finds no more, and misses no partner. */
    g_free(kymo_test_kymo_output("merge", "-o", "merged.kymo", earlier, trace));
    const char *counts = "SELECT count(*), sum(unfinished), (SELECT count(*) FROM frames), (SELECT "
                         "count(*) FROM flows) FROM spans";
    g_autofree char *expected = kymo_test_query(trace, counts);
    kymo_assert_query("merged.kymo", counts, expected);
    kymo_assert_query("merged.kymo", "SELECT count FROM losses WHERE reason NOT LIKE 'a flight%'",
                      "1");
}

static void test_halves_cross_processes_only_if_they_must(void)
{
    const char *trace = record("fork", NULL);
    kymo_assert_query(trace, "SELECT name, pid = end_pid FROM spans ORDER BY ts",
                      "handed,0\nown,1\nown,");
    kymo_assert_query(trace, "SELECT pid = end_pid FROM flows", "0");
}

static void test_merge_pairs_again(void)
{
    const char *merged = kymo_test_path("merged.kymo");
    const char *sent = record("send", NULL), *received = record("receive", NULL);
    kymo_assert_query(received, "SELECT reason FROM losses", "a flow's end had no start");
    g_free(kymo_test_kymo_output("merge", "-o", merged, received, sent));
    kymo_assert_query(merged, "SELECT id, pid != end_pid, (SELECT count(*) FROM losses) FROM flows",
                      "77,1,0");
    g_free(
        kymo_test_kymo_output("merge", "-o", merged, record("other", "0"), record("macros", NULL)));
    check_macros(merged);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/spans/macros-reach-their-tables-only", test_macros_reach_their_tables_only);
    g_test_add_func("/spans/macros-compile-as-cpp-and-to-nothing",
                    test_macros_compile_as_cpp_and_to_nothing);
    g_test_add_func("/spans/plain-functions", test_plain_functions);
    g_test_add_func("/spans/killed-program-keeps-open-spans", test_killed_program_keeps_open_spans);
    g_test_add_func("/spans/snapshot-leaves-spans-open", test_snapshot_leaves_spans_open);
    g_test_add_func("/spans/no-frame-lies-across-a-pause", test_no_frame_lies_across_a_pause);
    g_test_add_func("/spans/flight-keeps-the-newest", test_flight_keeps_the_newest);
    g_test_add_func("/spans/halves-cross-processes-only-if-they-must",
                    test_halves_cross_processes_only_if_they_must);
    g_test_add_func("/spans/merge-pairs-again", test_merge_pairs_again);
    return g_test_run();
}
