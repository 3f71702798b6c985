/* What every command shares, and info and report. */
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <unistd.h>

static const char *record_sample(void)
{
    return kymo_test_record("sample.kymo", KYMO_WORDS(kymo_test_program("sql-sample")));
}

/* Python's strict reading of json is the value j in the expression. */
static void check_json(const char *json, const char *expression, const char *expected)
{
    g_autofree char *script =
        g_strdup_printf("import json, sys\n"
                        "j = json.loads(sys.argv[1], parse_constant=sys.exit)\n"
                        "print(%s, end='')",
                        expression);
    g_autofree char *answer = kymo_test_output(KYMO_WORDS("python3", "-c", script, json), NULL);
    g_assert_cmpstr(answer, ==, expected);
}

static void test_every_command_has_help(void)
{
    g_autofree char *help = kymo_test_kymo_output("--help");
    g_auto(GStrv) pieces = g_regex_split_simple("^  ([a-z]+)  ", help, G_REGEX_MULTILINE, 0);
    g_assert_cmpuint(g_strv_length(pieces), >=, 7);
    for (guint i = 1; i < g_strv_length(pieces); i += 2) {
        g_autofree char *own_help = kymo_test_kymo_output(pieces[i], "--help");
        g_autofree char *usage = g_strdup_printf("Usage:\n  kymo %s ", pieces[i]);
        kymo_assert_contains(own_help, usage);
    }
}

static void test_bad_usage(void)
{
    static const char *const cases[][5] = {
        {"no command"},
        {"'frob\\n' is not a command", "frob\n"},
        {"too few", "info"},
        {"too many", "info", "a", "b"},
        {"--frob", "info", "--frob", "a"},
        {"table|json|csv, not 'markdown'", "report", "a", "--format=markdown"},
        {"not '5 parsecs'", "report", "a", "--from=5 parsecs"},
        {"not 'nan'", "report", "a", "--from=nan"},
        {"not '1e30'", "report", "a", "--to=1e30"},
        {"before --to", "report", "a", "--from=1s", "--to=999ms"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KymoTestRun) run =
            kymo_test_kymo(cases[i][1], cases[i][2], cases[i][3], cases[i][4]);
        kymo_assert_refused(run, cases[i][0]);
    }
}

static void test_bad_files(void)
{
    static const char *const cases[][2] = {
        {"missing", "No such file"}, {"empty", "empty"},           {"cut", "truncated"},
        {"cut-late", "truncated"},   {"text", "not a Kymo trace"}, {"foreign", "not a Kymo trace"},
        {"newer", "newer"},          {"folder", "folder"},         {"device", "not a"},
    };
    record_sample();
    const char *script =
        ": >empty; head -c 5000 sample.kymo >cut; head -c -100 sample.kymo >cut-late;"
        "seq 1000 >text; sqlite3 foreign 'CREATE TABLE t (x)'; mkdir folder;"
        "ln -s /dev/null device; cp sample.kymo newer; sqlite3 newer 'PRAGMA user_version = 99'";
    g_free(kymo_test_output(KYMO_WORDS("sh", "-ec", script), NULL));

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *file = cases[i][0];
        const char *const commands[][2] = {{"info"}, {"report"}, {"sql", "SELECT 1"}};
        for (gsize j = 0; j < G_N_ELEMENTS(commands); j++) {
            g_autoptr(KymoTestRun) run = kymo_test_kymo(commands[j][0], file, commands[j][1]);
            kymo_assert_refused(run, file);
            kymo_assert_contains(strstr(run->err, file) + strlen(file), cases[i][1]);
            g_assert_cmpstr(run->out, ==, "");
        }
    }
    g_assert_false(g_file_test(kymo_test_path("missing"), G_FILE_TEST_EXISTS));
}

static void test_read_only_folder(void)
{
    const char *trace = kymo_test_path("file:a b?#%20é");
    g_assert_no_errno(g_rename(record_sample(), trace));
    g_assert_no_errno(g_chmod(trace, 0444));
    g_assert_no_errno(g_chmod(kymo_test_folder(), 0555));
    /* Root obeys permissions only without this capability. */
    const char *const *argv =
        KYMO_WORDS("setpriv", "--bounding-set=-dac_override", kymo_test_program("kymo"), "sql",
                   "--format=csv", "file:a b?#%20é", "SELECT count(*) AS n FROM blocks");
    g_autofree char *answer = kymo_test_output(geteuid() == 0 ? argv : argv + 2, NULL);
    g_assert_no_errno(g_chmod(kymo_test_folder(), 0755));
    g_assert_cmpstr(answer, ==, "n\n6\n");
}

static void test_failed_write_is_an_error(void)
{
    static const char *const commands[] = {
        "--help", "info --help", "report sample.kymo",
        ("sql sample.kymo 'WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless)"
         " SELECT n FROM endless'")};
    record_sample();
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *script = g_strdup_printf("\"$0\" %s >/dev/full", commands[i]);
        g_autoptr(KymoTestRun) run =
            kymo_test_run(KYMO_WORDS("sh", "-c", script, kymo_test_program("kymo")), NULL);
        kymo_assert_refused(run, "standard output: No space left");
    }
}

static void test_json_is_always_valid(void)
{
    const char *trace = record_sample();
    g_autofree char *json = kymo_test_kymo_output(
        "sql", "--format=json", trace,
        "SELECT 1e999 AS a, 0.1 + 0.2 AS a, 2.0 AS \"q\"\"\", x'00ff' AS blob, NULL AS n,"
        " CAST(x'41ff5c0a1bc29b' AS TEXT) AS t");
    check_json(json, "ascii(j)",
               "[{'a': inf, 'a:1': 0.30000000000000004, 'q\"': 2.0, 'blob': '00ff', 'n': None,"
               " 't': 'A\\ufffd\\\\\\n\\x1b\\x9b'}]");
    g_autofree char *none =
        kymo_test_kymo_output("sql", "--format=json", trace, "SELECT 1 WHERE 0");
    g_assert_cmpstr(none, ==, "[]\n");
}

static void test_csv_text_stays_text(void)
{
    kymo_assert_query(record_sample(),
                      "SELECT 'a,\"b\"', 'c' || char(10), '', NULL, '=1+1', '-2', -3",
                      "\"a,\"\"b\"\"\",\"c\n\",\"\",,'=1+1,-2,-3");
}

static void test_table_aligns_and_escapes(void)
{
    g_autofree char *table =
        kymo_test_kymo_output("sql", record_sample(),
                              "SELECT text, 1 AS n, NULL AS end FROM blocks WHERE depth = 0 UNION "
                              "ALL SELECT '日本', 100, 'x'");
    g_assert_cmpstr(table, ==,
                    "text                   n  end\n"
                    "a \"label\", \\x1b[31m    1\n"
                    "日本                 100  x\n");
}

static void test_report(void)
{
    const char *trace = record_sample();
    g_autofree char *json = kymo_test_kymo_output("report", "--format=json", trace);
    check_json(json, "*j[0]", "name count total_ns self_ns mean_ns max_ns min_ns");

    g_autofree char *csv = kymo_test_kymo_output("report", "--format=csv", trace);
    g_autofree char *expected = kymo_test_query(
        trace, "SELECT name, count(*), sum(iif(depth <= 1, dur, 0)) AS total, sum(self_dur),"
               " round(avg(dur), 3), max(dur), min(dur) FROM blocks GROUP BY name ORDER BY total "
               "DESC, name");
    g_assert_cmpstr(g_strchomp(strchr(csv, '\n') + 1), ==, expected);

    g_autofree char *table = kymo_test_kymo_output("report", trace);
    g_assert_true(
        g_regex_match_simple("^Name +Count +Total.*\nouter +1 +[0-9.]+ [nµm]?s ", table, 0, 0));
}

static void test_report_by_self(void)
{
    kymo_test_write("stacks", "a 1\na;b 2\na;b;c 4\n");
    g_autofree char *csv = kymo_test_kymo_output("report", "--format=csv", "--self", "stacks");
    kymo_assert_contains(csv, "\nc,1,4,4,samples\nb,1,6,2,samples\na,1,7,1,samples\n");
}

static void test_report_of_a_range(void)
{
    const char *trace = record_sample();
    g_autofree char *from = kymo_test_query(trace, "SELECT ts + 1 FROM blocks WHERE depth = 0");
    g_autofree char *to = kymo_test_query(trace, "SELECT ts + 3 FROM blocks WHERE depth = 0");
    g_autofree char *json =
        kymo_test_kymo_output("report", "--format=json", "--from", from, "--to", to, trace);
    check_json(json, "j[0]['name'], j[0]['total_ns']", "outer 2");
    g_autofree char *later = kymo_test_kymo_output("report", "--format=json", "--from=1e4s", trace);
    g_assert_cmpstr(later, ==, "[]\n");
}

static void test_info(void)
{
    const char *trace = record_sample();
    g_autofree char *json = kymo_test_kymo_output("info", "--format=json", trace);
    check_json(json,
               "j['warnings'], j['finished'], j['lost'], j['blocks'], j['points'], "
               "j['threads'][0]['name'],"
               " {f['section'] for f in j['environment']} >= {'cpu', 'build', 'libraries'}",
               "[] True 0 6 6 main True");
    g_autofree char *csv = kymo_test_kymo_output("info", "--format=csv", trace);
    kymo_assert_contains(csv, "\n,trace,blocks,6\n");
    g_autofree char *table = kymo_test_kymo_output("info", trace);
    kymo_assert_contains(table, "\nBlocks       6\n");
    kymo_assert_contains(table, "libc.so.6");
}

static void test_warnings_come_first(void)
{
    static const char *const commands[] = {"info", "report"};
    const char *trace = record_sample();
    kymo_test_edit_trace(
        trace,
        "INSERT INTO losses VALUES (1, 1, 0, 1200, 'no room', 0), (1, 2, 5, 34, 'no room', 0);"
        "UPDATE descriptors SET kind = 'wait' WHERE name = 'twin';"
        "UPDATE processes SET ending = 'signal 11 (SIGSEGV)'");
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *table = kymo_test_kymo_output(commands[i], "sample.kymo");
        g_assert_true(g_regex_match_simple("^Warning: .*1,234 records were lost: no room\n"
                                           "Warning: .*waited for the recorder 2 times.*\n"
                                           "Warning: .*ended with signal 11 \\(SIGSEGV\\)\n\n",
                                           table, 0, 0));
        g_autoptr(KymoTestRun) run = kymo_test_kymo(commands[i], "--format=json", trace);
        g_assert_cmpint(run->status, ==, 0);
        kymo_assert_contains(run->err, "1,234 records were lost");
        check_json(run->out, "len(j) > 0", "True");
    }
    g_autofree char *json = kymo_test_kymo_output("info", "--format=json", trace);
    check_json(json, "len(j['warnings']), j['lost'], j['waits'], j['processes'][0]['abnormal']",
               "3 1234 2 True");
}

static void test_trace_names_no_one(void)
{
    const char *folder = kymo_test_path("secret-user");
    g_assert_no_errno(g_mkdir(folder, 0755));
    g_autofree char *home = g_strconcat("HOME=", folder, NULL);
    g_autofree char *program = g_build_filename(folder, "program", NULL);
    g_autofree char *libraries =
        g_strconcat("LD_LIBRARY_PATH=", KYMO_TEST_BUILD_ROOT "/sdk/probe", NULL);
    g_free(kymo_test_output(KYMO_WORDS("cp", kymo_test_program("sql-sample"), program), NULL));
    g_free(kymo_test_output(KYMO_WORDS(program),
                            KYMO_WORDS("KYMO_OUTPUT=secret-user/a.kymo", home, libraries,
                                       "USER=secret-user", "TOKEN=secret-token")));

    g_autofree char *dump =
        kymo_test_output(KYMO_WORDS("sqlite3", "secret-user/a.kymo", ".dump"), NULL);
    kymo_assert_contains(dump, "'compiler'");
    g_assert_null(strstr(dump, "secret"));
    g_assert_null(strstr(dump, "/home/"));
    g_autofree char *host = g_strdup_printf("'%s'", g_get_host_name());
    g_assert_null(strstr(dump, host));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/command-line/every-command-has-help", test_every_command_has_help);
    g_test_add_func("/command-line/bad-usage", test_bad_usage);
    g_test_add_func("/command-line/bad-files", test_bad_files);
    g_test_add_func("/command-line/read-only-folder", test_read_only_folder);
    g_test_add_func("/command-line/failed-write-is-an-error", test_failed_write_is_an_error);
    g_test_add_func("/command-line/json-is-always-valid", test_json_is_always_valid);
    g_test_add_func("/command-line/csv-text-stays-text", test_csv_text_stays_text);
    g_test_add_func("/command-line/table-aligns-and-escapes", test_table_aligns_and_escapes);
    g_test_add_func("/command-line/report", test_report);
    g_test_add_func("/command-line/report-by-self", test_report_by_self);
    g_test_add_func("/command-line/report-of-a-range", test_report_of_a_range);
    g_test_add_func("/command-line/info", test_info);
    g_test_add_func("/command-line/warnings-come-first", test_warnings_come_first);
    g_test_add_func("/command-line/trace-names-no-one", test_trace_names_no_one);
    return g_test_run();
}
