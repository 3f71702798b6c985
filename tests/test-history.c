/* A folder of runs. */
#include "tests/support/support.h"
#include "viewer/draw/history.h"
#include "viewer/formats/import.h"

#include <glib/gstdio.h>

static gint n_prepared;

static gboolean prepare_counting(const char *path, KymoProgress progress, gpointer data,
                                 GError **error)
{
    g_atomic_int_inc(&n_prepared);
    return kymo_prepare_trace(path, progress, data, error);
}

static void write_run(const char *name, int day, int cores, const char *rows)
{
    g_autofree char *json =
        g_strdup_printf("{\"context\": {\"date\": \"2026-01-%02dT12:00:00+00:00\", \"num_cpus\": "
                        "%d}, \"benchmarks\": [%s]}",
                        day, cores, rows);
    kymo_test_write(name, json);
}

/* A line for each series, after one of the runs, where ! marks another machine. */
static void check_history(const char *expected, guint n_skipped)
{
    n_prepared = 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoHistory) history =
        kymo_history_read(kymo_test_folder(), prepare_counting, NULL, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint run = 0; run < history->runs->len; run++)
        g_string_append_printf(text, "%s%s ", kymo_history_changes_machine(history, run) ? "!" : "",
                               kymo_history_run(history, run)->title);
    for (guint i = 0; i < history->series->len; i++) {
        const KymoHistorySeries *series = history->series->pdata[i];
        g_string_append_printf(text, "\n%s", series->name);
        for (const KymoHistoryPoint *point = series->points;
             point < series->points + history->runs->len; point++)
            g_string_append_printf(text,
                                   point->has_failed       ? " failed"
                                   : isnan(point->typical) ? " -"
                                                           : " %.0f",
                                   point->typical);
    }
    g_assert_cmpstr(text->str, ==, expected);
    g_assert_cmpuint(g_strv_length(history->skipped), ==, n_skipped);
}

#define TIME(name, ns) "{\"name\": \"" name "\", \"iterations\": 10, \"real_time\": " #ns "}"

/* It comes first, as GLib looks the cache's folder up only once. */
static void test_orders_runs_and_reads_each_once(void)
{
    g_setenv("XDG_CACHE_HOME", kymo_test_path("cache"), TRUE);
    write_run("z", 1, 4, TIME("gone", 5) "," TIME("a", 100));
    write_run("y", 2, 4, "{\"name\": \"a\", \"error_occurred\": true, \"real_time\": 0}");
    write_run("x", 3, 8, TIME("a", 130) "," TIME("fresh", 7));
    write_run("x.old", 3, 8, TIME("a", 1));
    kymo_test_write("notes.txt", "hello\n");
    check_history("z y !x \na 100 failed 130\nfresh - - 7\ngone 5 - -", 1);
    g_assert_cmpint(n_prepared, ==, 4);

    g_assert_cmpint(g_remove(kymo_test_path("notes.txt")), ==, 0);
    write_run("y", 2, 4, TIME("a", 110));
    check_history("z y !x \na 100 110 130\nfresh - - 7\ngone 5 - -", 0);
    g_assert_cmpint(n_prepared, ==, 1);
}

static void test_plain_traces_give_their_blocks(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(kymo_history_read(kymo_test_folder(), kymo_prepare_trace, NULL, NULL, &error));
    kymo_assert_contains(error->message, "holds no traces");

    const char *staged = kymo_test_program("staged-run");
    kymo_test_record("b.kymo", KYMO_WORDS(staged, "block:load:1000", "block:load:3000"));
    kymo_test_record("a.kymo", KYMO_WORDS(staged, "block:load:5000"));
    check_history("b.kymo a.kymo \nload 2000 5000", 0);
    write_run("results", 1, 4, TIME("a", 100));
    check_history("results \na 100", 2);
}

static void test_labels_tell_close_runs_apart(void)
{
    write_run("a", 1, 4, TIME("a", 100));
    write_run("b", 2, 4, TIME("a", 100));
    g_autoptr(KymoHistory) history =
        kymo_history_read(kymo_test_folder(), kymo_prepare_trace, NULL, NULL, NULL);
    g_autofree char *apart = kymo_history_label_run(history, 1);
    g_assert_cmpuint(strlen(apart), ==, strlen("2026-01-02 12:00"));
    KymoHistoryRun *second = (KymoHistoryRun *)kymo_history_run(history, 1);
    second->wall_ns = kymo_history_run(history, 0)->wall_ns + INT64_C(7000000000);
    g_autofree char *near = kymo_history_label_run(history, 1);
    g_assert_true(g_str_has_suffix(near, ":07"));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/history/orders-runs-and-reads-each-once",
                    test_orders_runs_and_reads_each_once);
    g_test_add_func("/history/plain-traces-give-their-blocks", test_plain_traces_give_their_blocks);
    g_test_add_func("/history/labels-tell-close-runs-apart", test_labels_tell_close_runs_apart);
    return g_test_run();
}
