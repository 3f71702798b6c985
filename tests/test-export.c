/* `kymo export`, against plain SQL on the same trace, and read by other programs. */
#include "schema/flight.h"
#include "tests/proof/seeds.h"
#include "tests/proof/story.h"
#include "tests/support/recording.h"

#define BLOCKS "SELECT tid, thread, name, text, ts, dur, depth, unfinished FROM blocks"
#define IN_ORDER " ORDER BY tid, id"
/* JSON has no NaN, and SQL reads one as NULL. */
#define ARGS                                                                 \
    "SELECT tid, ts, depth, key, value, typeof(value) FROM args JOIN blocks" \
    " ON id = block_id ORDER BY tid, id, key, 5"
#define POINTS                                                                                 \
    "SELECT tid, ts, name, text FROM events UNION ALL SELECT tid, ts, name, text FROM markers" \
    " UNION ALL SELECT tid, ts, name, value FROM counters ORDER BY 1, 2, 3, 4"
#define SPANS \
    "SELECT name, id, ts, dur, text, unfinished, thread, end_thread FROM spans ORDER BY 3, 2"

#define export_as(format, output, ...) \
    g_free(kymo_test_kymo_output("export", "--to", format, "-o", output, __VA_ARGS__))

#define assert_answers_agree(one, sql, other, other_sql)                \
    G_STMT_START                                                        \
    {                                                                   \
        g_autofree char *expected_ = kymo_test_query(other, other_sql); \
        kymo_assert_query(one, sql, expected_);                         \
    }                                                                   \
    G_STMT_END

static void write_random_trace(GRand *random)
{
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(TRACE));
    KymoStoryShape shape = kymo_story_random_shape(random, 100);
    shape.page_records = MIN(shape.page_records, 200);
    g_autoptr(KymoStory) story = kymo_story_new(g_rand_int(random), shape, writer);
    kymo_story_write_random(story, 40);
    kymo_story_finish(story, writer, kymo_test_path(TRACE));
}

static char *shell_output(const char *script)
{
    return g_strchomp(kymo_test_script(script));
}

#define assert_shell_prints(script, expected) kymo_assert_text(shell_output(script), expected)

static void test_chrome_json_comes_back_the_same(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    write_random_trace(random);
    export_as("chrome", "out.json.gz", TRACE);
    g_free(kymo_test_kymo_output("import", "out.json.gz", "-o", "back.kymo"));
    g_assert_cmpint(kymo_test_query_number(TRACE, "SELECT count(*) FROM blocks"), >, 0);
    assert_answers_agree("back.kymo", BLOCKS IN_ORDER, TRACE, BLOCKS IN_ORDER);
    assert_answers_agree("back.kymo", ARGS, TRACE, ARGS);
    assert_answers_agree("back.kymo", POINTS, TRACE, POINTS);
}

/* Often the very time at which a block begins or ends. */
static gint64 pick_time(GRand *random)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT ts + dur * %d + %d FROM blocks LIMIT 1 OFFSET %d %% (SELECT count(*) FROM blocks)",
        g_rand_boolean(random), g_rand_int_range(random, 0, 3) == 0,
        g_rand_int_range(random, 0, 1 << 30));
    return kymo_test_query_number(TRACE, sql);
}

static void test_range_has_the_blocks_that_overlap_it(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    write_random_trace(random);
    gint64 one_ns = pick_time(random), other_ns = pick_time(random);
    g_autofree char *from = g_strdup_printf("%" G_GINT64_FORMAT, MIN(one_ns, other_ns));
    g_autofree char *to = g_strdup_printf("%" G_GINT64_FORMAT, MAX(one_ns, other_ns) + 1);
    export_as("kymo", "part.kymo", TRACE, "--from", from, "--to", to, "--thread", "100");
    g_autofree char *cut = g_strdup_printf(
        "SELECT name, text, max(ts, %s), min(ts + dur, %s), unfinished FROM blocks WHERE tid = 100"
        " AND ts < %s AND (ts + dur > %s OR ts >= %s)" IN_ORDER,
        from, to, to, from, from);
    assert_answers_agree("part.kymo",
                         "SELECT name, text, ts, ts + dur, unfinished FROM blocks" IN_ORDER, TRACE,
                         cut);

    export_as("folded", "part.folded", TRACE, "--from", from, "--to", to, "--thread", "100");
    g_autofree char *lines = shell_output("LC_ALL=C sort part.folded");
    kymo_assert_query("part.kymo",
                      "WITH RECURSIVE b AS MATERIALIZED (SELECT * FROM blocks),"
                      " p(id, path, self) AS (SELECT id, name, self_dur FROM b WHERE depth = 0"
                      "  UNION ALL SELECT b.id, path || ';' || name, self_dur FROM p"
                      "  JOIN b ON parent_id = p.id)"
                      " SELECT path || ' ' || sum(self) FROM p GROUP BY path HAVING sum(self) > 0"
                      " ORDER BY 1",
                      lines);
}

/* The time of the children that were dropped must not become their parent's own. */
static void test_flight_agrees_with_its_totals(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(TRACE));
    KymoStoryShape shape = kymo_story_random_shape(random, 100);
    shape.page_records = MIN(shape.page_records, 200);
    g_autoptr(KymoStory) story = kymo_story_new(g_rand_int(random), shape, writer);
    kymo_story_write_random(story, 400);
    g_assert_true(kymo_writer_start_flight(writer, NULL));
    kymo_writer_keep_newest(writer, 110 << 10);
    kymo_story_finish(story, writer, kymo_test_path(TRACE));
    g_assert_cmpint(kymo_test_query_number(TRACE, "SELECT sum(first_block_page) FROM threads"), >,
                    0);

    static const char totals[] = "SELECT name, sum(count), sum(self_dur) FROM totals"
                                 " JOIN descriptors ON id = descriptor GROUP BY 1";
    export_as("kymo", "copy.kymo", TRACE);
    assert_answers_agree("copy.kymo", totals, TRACE, totals);
    export_as("chrome", "out.json", TRACE);
    assert_answers_agree("out.json", totals, TRACE, totals);
    export_as("folded", "out.folded", TRACE);
    g_autofree char *weight =
        shell_output("awk '{ all += $NF } END { printf \"%.0f\", all }' out.folded");
    kymo_assert_query(TRACE, "SELECT sum(self_dur) FROM totals", weight);
}

static void record_spans(void)
{
    kymo_test_record(TRACE, KYMO_WORDS(kymo_test_program("spans"), "macros"));
}

static void test_spans_and_flows_come_back(void)
{
    record_spans();
    export_as("chrome", "out.json", TRACE);
    assert_answers_agree("out.json",
                         "SELECT name, id, ts, dur, text, unfinished, thread, end_thread FROM spans"
                         " WHERE name != 'main' ORDER BY 3, 2",
                         TRACE, SPANS);
    static const char flows[] = "SELECT ts, dur, thread, end_thread FROM flows";
    assert_answers_agree("out.json", flows, TRACE, flows);
    assert_answers_agree("out.json", "SELECT ts, dur FROM spans WHERE name = 'main'", TRACE,
                         "SELECT ts, dur FROM frames");
    export_as("kymo", "whole.kymo", TRACE);
    assert_answers_agree("whole.kymo", SPANS, TRACE, SPANS);
}

static void test_range_keeps_what_began_before_it(void)
{
    kymo_test_write(
        "in.json",
        "[{\"ph\":\"b\",\"name\":\"load\",\"id\":1,\"ts\":0,\"pid\":1,\"tid\":1,\"args\":{\"n\":4}}"
        ","
        "{\"ph\":\"C\",\"name\":\"queue\",\"ts\":1,\"pid\":1,\"tid\":2,\"args\":{\"value\":3}},"
        "{\"ph\":\"C\",\"name\":\"queue\",\"ts\":2,\"pid\":1,\"tid\":1,\"args\":{\"value\":5}},"
        "{\"ph\":\"e\",\"name\":\"load\",\"id\":1,\"ts\":20,\"pid\":1,\"tid\":2},"
        "{\"ph\":\"C\",\"name\":\"queue\",\"ts\":40,\"pid\":1,\"tid\":2,\"args\":{\"value\":9}}]");
    export_as("kymo", "part.kymo", "in.json", "--from", "10us", "--to", "30us");
    kymo_assert_query("part.kymo", "SELECT name, ts, value FROM counters", "queue,10000,5");
    kymo_assert_query("part.kymo",
                      "SELECT ts, dur, key, value FROM spans JOIN span_args USING (span_id)",
                      "10000,10000,n,4");
    kymo_assert_no_losses("part.kymo");
}

#define COUNT(name, ts, value) \
    "{'ph':'C','name':'" name "','ts':" #ts ",'args':{'value':" #value "}},"

static void test_carried_over_counter_is_exact(void)
{
    kymo_test_write_json("in.json", "[" COUNT("wide", 0, 1) COUNT("wide", 1, 2)
                                        COUNT("wide", 1, 9007199254740993)
                                            COUNT("least", 1, -9223372036854775807)
                                                COUNT("real", 2, 5.0) COUNT("end", 40, 0));
    static const char *const formats[] = {"kymo", "chrome"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        export_as(formats[i], formats[i], "in.json", "--from", "10us", "--to", "30us");
        kymo_assert_query(formats[i], "SELECT name, value, typeof(value) FROM counters ORDER BY 1",
                          "least,-9223372036854775807,integer\nreal,5.0,real\n"
                          "wide,9007199254740993,integer");
    }
}

#define HALF(phase, pid, tid, ts) \
    "{'ph':'" phase "','name':'a','bp':'e','id':1,'pid':" #pid ",'tid':" #tid ",'ts':" #ts "},"

static void test_part_leaves_no_half_alone(void)
{
    static const char both[] = "SELECT 'span', ts, dur, unfinished FROM spans UNION ALL"
                               " SELECT 'flow', ts, dur, unfinished FROM flows";
    kymo_test_write_json("in.json", "[" HALF("b", 1, 1, 0) HALF("s", 1, 1, 1) HALF("f", 1, 1, 2)
                                        HALF("s", 1, 1, 3) HALF("f", 1, 2, 8) HALF("e", 1, 2, 9));
    export_as("kymo", "part.kymo", "in.json", "--to", "5us");
    kymo_assert_query("part.kymo", both, "span,0,5000,0\nflow,1000,1000,0");
    export_as("kymo", "part.kymo", "in.json", "--thread", "1");
    kymo_assert_query("part.kymo", both, "span,0,9000,0\nflow,1000,1000,0");
    export_as("kymo", "part.kymo", "in.json", "--thread", "2");
    kymo_assert_no_losses("part.kymo");

    record_spans();
    export_as("kymo", "part.kymo", TRACE, "--from", "0");
    assert_answers_agree("part.kymo", SPANS, TRACE, SPANS);
    export_as("kymo", "part.kymo", TRACE, "--thread", "server");
    static const char frames[] = "SELECT name, ts, dur FROM frames";
    assert_answers_agree("part.kymo", frames, TRACE, frames);
}

static void test_processes_keep_their_spans_apart(void)
{
    kymo_test_write_json("in.json", "[" HALF("b", 1, 1, 0) HALF("b", 2, 2, 1) HALF("e", 1, 1, 2)
                                        HALF("e", 2, 2, 9));
    export_as("chrome", "out.json", "in.json");
    assert_shell_prints("grep -c '\"id2\":{\"local\":\"0x1\"}' out.json", "4");
    kymo_assert_query("out.json", "SELECT pid, id, dur FROM spans", "1,1,2000\n2,1,8000");
}

static void test_other_programs_read_the_exports(void)
{
    if (!kymo_test_has_tool("protoc") || !kymo_test_has_tool("sqlite3"))
        return;
    record_spans();
    assert_shell_prints("\"$0\" export " TRACE " --to chrome -o - | python3 -c 'import json, sys;"
                        "print(*sorted(e[\"name\"] for e in json.load(sys.stdin)[\"traceEvents\"]"
                        " if e[\"ph\"] == \"X\"))'",
                        "send serve");

    export_as("perfetto", "out.pb", TRACE);
    g_autofree char *slices =
        kymo_test_query(TRACE, "SELECT count(*) + (SELECT count(*) FROM spans)"
                               " + (SELECT count(*) FROM frames) FROM blocks");
    assert_shell_prints("protoc --decode_raw <out.pb | grep -c '^    9: 1$'", slices);
    assert_shell_prints("protoc --decode_raw <out.pb | grep -c '^    9: 2$'", slices);
    assert_shell_prints("protoc --decode_raw <out.pb | grep -E '^ +(4[78]: |6: \"(GET|/index)\")'"
                        " | tr -d ' ' | sort | xargs",
                        "47:0x0000000000000001 48:0x0000000000000001 6:/index 6:GET");

    for (int again = 0; again < 2; again++)
        export_as("sqlite", "out.db", TRACE, "--thread", "ser*");
    assert_shell_prints("sqlite3 out.db 'SELECT name, thread, typeof(ts) FROM blocks;"
                        " SELECT name FROM threads; SELECT count(*) FROM spans'",
                        "serve|server|integer\nserver\n0");
}

static void test_sqlite_has_a_row_for_everything(void)
{
    if (!kymo_test_has_tool("sqlite3"))
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    write_random_trace(random);
    export_as("sqlite", "out.db", TRACE);
#define SUMS                                                                                   \
    "SELECT count(*), sum(id + ts % 1000 + self_dur % 1000), (SELECT count(value) FROM args)," \
    " (SELECT count(*) FROM counters), (SELECT count(text) FROM events) FROM blocks"
    g_autofree char *expected = kymo_test_query(TRACE, SUMS);
    assert_shell_prints("sqlite3 -csv out.db '" SUMS "'", expected);
}

static void test_mistakes_harm_nothing(void)
{
    record_spans();
    g_free(shell_output("cp " TRACE " other.kymo; cp " TRACE " copy"));
    const struct {
        const char *format, *output, *option, *complaint;
    } mistakes[] = {
        {"chrome", TRACE, "--from=0", "would replace this input"},
        {"kymo", TRACE, "--from=0", "would replace this input"},
        {"sqlite", "other.kymo", "--from=0", "holds a trace"},
        {"json", "out", "--from=0", "chrome|perfetto"},
        {"folded", "out", "--thread=nobody", "no thread has the name or tid 'nobody'"},
        {"perfetto", "missing/out", "--from=0", "missing/out"},
        {"folded", "out", "--samples", "it has no samples"},
        {"sqlite", "-", "--from=0", "needs a file"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo("export", TRACE, "--to", mistakes[i].format,
                                                    "-o", mistakes[i].output, mistakes[i].option);
        kymo_assert_refused(run, mistakes[i].complaint);
    }
    assert_shell_prints("! \"$0\" export " TRACE " --to chrome -o - 2>told >/dev/full;"
                        "cmp copy " TRACE "; cmp copy other.kymo; cat told",
                        "kymo: stdout: No space left on device");
    g_assert_cmpuint(kymo_test_count_files("out*"), ==, 0);
}

static void test_damage_names_the_trace(void)
{
    record_spans();
    kymo_test_edit_trace(TRACE, "UPDATE nodes SET data = x'00' WHERE level = 0");
    g_autoptr(KymoTestRun) run = kymo_test_kymo("export", TRACE, "--to", "sqlite", "-o", "out.db");
    kymo_assert_refused(run, TRACE ": the trace is damaged");
    g_assert_null(strstr(run->err, "out.db"));
    g_assert_false(g_file_test(kymo_test_path("out.db"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    kymo_test_add_seeds("/export/chrome-json-comes-back-the-same", 4,
                        test_chrome_json_comes_back_the_same);
    kymo_test_add_seeds("/export/range-has-the-blocks-that-overlap-it", 6,
                        test_range_has_the_blocks_that_overlap_it);
    kymo_test_add_seeds("/export/flight-agrees-with-its-totals", 4,
                        test_flight_agrees_with_its_totals);
    g_test_add_func("/export/spans-and-flows-come-back", test_spans_and_flows_come_back);
    g_test_add_func("/export/range-keeps-what-began-before-it",
                    test_range_keeps_what_began_before_it);
    g_test_add_func("/export/carried-over-counter-is-exact", test_carried_over_counter_is_exact);
    g_test_add_func("/export/part-leaves-no-half-alone", test_part_leaves_no_half_alone);
    g_test_add_func("/export/processes-keep-their-spans-apart",
                    test_processes_keep_their_spans_apart);
    g_test_add_func("/export/other-programs-read-the-exports",
                    test_other_programs_read_the_exports);
    g_test_add_func("/export/sqlite-has-a-row-for-everything",
                    test_sqlite_has_a_row_for_everything);
    g_test_add_func("/export/mistakes-harm-nothing", test_mistakes_harm_nothing);
    g_test_add_func("/export/damage-names-the-trace", test_damage_names_the_trace);
    return g_test_run();
}
