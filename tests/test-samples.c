/* Sampling a program that knows nothing of Kymo, as an unprivileged user. */
#include "sdk/recorder/symbols.h"
#include "tests/support/confinement.h"

#define HOT "work::hot(unsigned int)"
#define PROGRAMS KYMO_TEST_SOURCE_ROOT "/tests/programs/"

static gboolean record_hot(const char *frame_option)
{
    if (!kymo_test_can_count("cpu-clock"))
        return FALSE;
    g_free(kymo_test_output(
        KYMO_WORDS("g++", "-O2", "-g", frame_option, "-o", "hot", PROGRAMS "hot.cpp"), NULL));
    g_free(kymo_test_output(
        KYMO_WORDS("gcc", "-O2", "-shared", "-fPIC", "-o", "late.so", PROGRAMS "hot-library.c"),
        NULL));
    kymo_test_run_quietly(RECORD_CONFINED(0, "--sample", "--switches", "./hot", "./late.so"), NULL);
    /* As on another machine. */
    g_assert_cmpint(unlink(kymo_test_path("hot")) + unlink(kymo_test_path("late.so")), ==, 0);
    return TRUE;
}

#define LEADERS                                                                                \
    "SELECT function, count(DISTINCT pid), count(DISTINCT tid) FROM samples GROUP BY function" \
    " HAVING count(*) > 20 ORDER BY function"

static void test_hot_function_leads(void)
{
    if (!record_hot("-fno-omit-frame-pointer"))
        return;
    kymo_assert_query(TRACE, LEADERS,
                      "spin_in_library,1,1\n" HOT ",1,1\nwork::warm(unsigned int),2,2");
    g_assert_cmpint(
        kymo_test_query_number(TRACE, "SELECT count(*) FROM samples WHERE function = '" HOT "'"), >,
        100);
    kymo_assert_query(TRACE,
                      "SELECT file GLOB '*/hot.cpp', line FROM descriptors WHERE name = '" HOT "'",
                      "1,15");
    kymo_assert_no_losses(TRACE);

    g_autoptr(KymoTestRun) run = kymo_test_kymo("report", TRACE, "--format", "csv");
    g_assert_cmpstr(run->err, ==, "");
    g_autofree char *count =
        kymo_test_query(TRACE, "SELECT count(*) FROM samples WHERE function = '" HOT "'");
    g_autofree char *first = g_strconcat(HOT ",", count, ",", NULL);
    g_assert_true(g_str_has_prefix(strchr(run->out, '\n') + 1, first));
    /* A function without a frame still has its caller. */
    g_autofree char *folded =
        kymo_test_kymo_output("export", TRACE, "--samples", "--to", "folded", "-o", "stacks");
    g_autofree char *stacks = kymo_test_read("stacks");
    kymo_assert_contains(stacks,
                         "main;work::repeat(unsigned int (*)(unsigned int), double);" HOT " ");

    g_free(kymo_test_kymo_output(
        "merge", "-o", "merged.kymo",
        kymo_test_record("other.kymo", KYMO_WORDS(kymo_test_program("perf-cases"), "touch-much")),
        TRACE));
    g_autofree char *before = kymo_test_query(TRACE, LEADERS);
    kymo_assert_query("merged.kymo", LEADERS, before);
}

static void test_missing_frame_pointers(void)
{
    if (!record_hot("-fomit-frame-pointer"))
        return;
    g_autofree char *report = kymo_test_kymo_output("report", TRACE);
    kymo_assert_contains(report, "lack callers, most often because hot was built without");
    kymo_assert_contains(report, "[callers missing]");
    kymo_assert_query(
        TRACE, "SELECT function FROM samples GROUP BY 1 ORDER BY count(*) DESC LIMIT 1", HOT);
}

static void test_replaced_file_gives_no_names(void)
{
    const char *path = kymo_test_path("program");
    KymoSymbols *symbols = kymo_symbols_new();
    g_assert_cmpint(symlink(kymo_test_program("confine"), path), ==, 0);
    KymoModule *loaded = kymo_symbols_get_module(symbols, path);
    g_assert_cmpint(unlink(path), ==, 0);
    g_assert_cmpint(symlink(kymo_test_program("perf-cases"), path), ==, 0);
    KymoModule *rebuilt = kymo_symbols_get_module(symbols, path);
    g_assert_null(kymo_module_next_function(loaded, &(guint){0}));
    g_assert_nonnull(kymo_module_next_function(rebuilt, &(guint){0}));
    kymo_symbols_free(symbols);
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/samples/hot-function-leads", test_hot_function_leads);
    g_test_add_func("/samples/missing-frame-pointers", test_missing_frame_pointers);
    g_test_add_func("/samples/replaced-file-gives-no-names", test_replaced_file_gives_no_names);
    return g_test_run();
}
