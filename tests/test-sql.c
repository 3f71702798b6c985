/* The virtual tables, through kymo sql and the extension. */
#include "tests/support/support.h"

static const char *record_sample(void)
{
    return kymo_test_record("sample.kymo", KYMO_WORDS(kymo_test_program("sql-sample")));
}

static void test_blocks(void)
{
    const char *trace = record_sample();
    kymo_assert_query(trace,
                      "SELECT b.thread, b.name, b.depth, p.name, b.unfinished FROM blocks b"
                      " LEFT JOIN blocks p ON p.id = b.parent_id ORDER BY b.id",
                      "main,outer,0,,0\nmain,recurse,1,outer,0\nmain,recurse,2,recurse,0\n"
                      "main,recurse,3,recurse,0\nmain,twin,1,outer,0\nmain,twin,1,outer,0");
    kymo_assert_query(trace,
                      "SELECT count(*) FROM blocks p WHERE self_dur ="
                      " dur - (SELECT total(dur) FROM blocks WHERE parent_id = p.id)",
                      "6");
    kymo_assert_query(trace,
                      "SELECT count(*), count(text) FROM blocks b"
                      " JOIN descriptors d ON d.id = b.descriptor AND d.name = b.name"
                      " JOIN threads t ON t.id = b.thread_id AND t.tid = b.tid"
                      " JOIN processes p ON p.id = b.process AND p.pid = b.pid",
                      "6,1");
}

static void test_values_keep_their_types(void)
{
    const char *trace = record_sample();
    kymo_assert_query(trace, "SELECT name, key, value, typeof(value) FROM args",
                      "outer,bytes,9223372036854775807,integer\nouter,ratio,0.1,real\n"
                      "outer,path,a.txt,text");
    kymo_assert_query(trace, "SELECT name, value, unit FROM counters",
                      "queue,9007199254740993,jobs\nlevel,2.5,\nlevel,Inf,\nlevel,,");
}

static void test_events_and_markers(void)
{
    kymo_assert_query(record_sample(),
                      "SELECT e.thread, e.name, e.text, m.name, e.ts <= m.ts"
                      " FROM events e, markers m WHERE e.pid = m.pid",
                      "main,miss,,loaded,1");
}

static void test_scripts(void)
{
    const char *trace = record_sample();
    kymo_assert_query(trace,
                      "\xef\xbb\xbf"
                      "CREATE TEMP VIEW deep AS SELECT * FROM blocks WHERE depth > 1;\r\n"
                      "CREATE TEMP TABLE copy AS SELECT * FROM deep;\r\n"
                      "SELECT count(*) FROM copy; -- the end\r\n",
                      "2");
    g_autofree char *piped = kymo_test_output(
        KYMO_WORDS("sh", "-c", "echo 'SELECT 7 AS n' | \"$0\" sql --format csv \"$1\" -",
                   kymo_test_program("kymo"), trace),
        NULL);
    g_assert_cmpstr(piped, ==, "n\n7\n");
}

static void test_bad_queries(void)
{
    static const char *const cases[][2] = {
        {"SELEC 1", "syntax error"},
        {"SELECT nothing_like_it FROM blocks", "no such column"},
        {"SELECT abs(-9223372036854775807 - 1)", "overflow"},
        {" -- only a comment", "empty"},
        {"SELECT 1; SELECT 2", "only the last"},
    };
    const char *trace = record_sample();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", "--format", "json", trace, cases[i][0]);
        kymo_assert_refused(run, cases[i][1]);
        g_assert_cmpstr(run->out, ==, "");
    }
}

static void test_never_writes(void)
{
    static const char *const writes[] = {
        "DELETE FROM descriptors",
        "DELETE FROM blocks",
        "CREATE TABLE more (x)",
        "PRAGMA user_version = 9",
        "PRAGMA query_only = 0; DROP TABLE nodes",
        "ATTACH 'sample.kymo' AS again; DELETE FROM again.threads",
        "VACUUM",
    };
    const char *trace = record_sample();
    g_autofree char *before = kymo_test_output(KYMO_WORDS("sha256sum", trace), NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(writes); i++) {
        g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", trace, writes[i]);
        kymo_assert_refused(run, "sample.kymo");
    }
    g_autofree char *after = kymo_test_output(KYMO_WORDS("sha256sum", trace), NULL);
    g_assert_cmpstr(before, ==, after);
}

static void test_damaged_page_is_an_error(void)
{
    static const char *const tables[] = {"blocks", "args", "events", "markers", "counters"};
    const char *trace =
        kymo_test_record("damaged.kymo", KYMO_WORDS(kymo_test_program("sql-sample"), "500"));
    kymo_test_edit_trace(trace, "UPDATE nodes SET data = substr(data, 1, length(data) / 2)"
                                " WHERE level = 0 AND thread = (SELECT max(id) FROM threads)");
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *query = g_strconcat("SELECT count(*) FROM ", tables[i], NULL);
        g_autoptr(KymoTestRun) run = kymo_test_kymo("sql", trace, query);
        kymo_assert_refused(run, "damaged.kymo: the trace is damaged");
        g_assert_cmpstr(run->out, ==, "");
    }
}

/* A host that was built without AddressSanitizer must load it before a module that was not. */
static KymoTestRun *run_host(const char *const *argv)
{
#ifdef __SANITIZE_ADDRESS__
    g_autofree char *library =
        kymo_test_output(KYMO_WORDS("gcc", "-print-file-name=libasan.so"), NULL);
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", g_strchomp(library), NULL);
    return kymo_test_run(argv, KYMO_WORDS(preload, "ASAN_OPTIONS=detect_leaks=0"));
#else
    return kymo_test_run(argv, NULL);
#endif
}

static KymoTestRun *run_shell(const char *database, const char *query)
{
    g_autofree char *load = g_strdup_printf(".load \"%s\"", kymo_test_program("extension"));
    return run_host(
        KYMO_WORDS("sqlite3", "-init", "/dev/null", "-readonly", database, load, query));
}

static void test_extension_in_the_shell(void)
{
    g_autoptr(KymoTestRun) run =
        run_shell(record_sample(), "SELECT count(*), (SELECT count(*) FROM args) FROM blocks");
    g_assert_cmpstr(run->err, ==, ""); /* such as a connection that cannot close */
    g_assert_cmpstr(run->out, ==, "6|3\n");
    g_assert_cmpint(run->status, ==, 0);
}

static void test_extension_on_another_database(void)
{
    g_free(kymo_test_output(KYMO_WORDS("sqlite3", "other.db", "CREATE TABLE t (x)"), NULL));
    g_autoptr(KymoTestRun) run = run_shell("other.db", "SELECT * FROM blocks");
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->err, "other.db: not a Kymo trace");
}

static void test_extension_in_python(void)
{
    const char *script = "import sqlite3, sys\n"
                         "for _ in range(2):\n"
                         "    db = sqlite3.connect(sys.argv[1])\n"
                         "    db.enable_load_extension(True)\n"
                         "    db.load_extension(sys.argv[2])\n"
                         "    print(db.execute('SELECT name FROM markers').fetchall())\n"
                         "    db.close()\n";
    /* The system's Python: one built by hand often cannot load extensions. */
    g_autoptr(KymoTestRun) run = run_host(KYMO_WORDS(
        "/usr/bin/python3", "-c", script, record_sample(), kymo_test_program("extension")));
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpstr(run->out, ==, "[('loaded',)]\n[('loaded',)]\n");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/sql/blocks", test_blocks);
    g_test_add_func("/sql/values-keep-their-types", test_values_keep_their_types);
    g_test_add_func("/sql/events-and-markers", test_events_and_markers);
    g_test_add_func("/sql/scripts", test_scripts);
    g_test_add_func("/sql/bad-queries", test_bad_queries);
    g_test_add_func("/sql/never-writes", test_never_writes);
    g_test_add_func("/sql/damaged-page-is-an-error", test_damaged_page_is_an_error);
    g_test_add_func("/sql/extension/in-the-shell", test_extension_in_the_shell);
    g_test_add_func("/sql/extension/on-another-database", test_extension_on_another_database);
    g_test_add_func("/sql/extension/in-python", test_extension_in_python);
    return g_test_run();
}
