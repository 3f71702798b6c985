/* Flag changes, pauses and rates, as they are read, listed and drawn. */
#include "tests/picture.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"
#include "viewer/analysis/changes.h"
#include "viewer/analysis/rates.h"

enum { SWITCHED = 0x813d9c, PAUSED = 0xd5d6dc, N_SITES = 4 };

static KymoTrace *open_trace(const char *path)
{
    g_autoptr(GError) error = NULL;
    KymoTrace *trace = kymo_trace_open(path, &error);
    g_assert_no_error(error);
    return trace;
}

static void test_changes_are_listed_and_drawn(void)
{
    const char *path = kymo_test_record_scene("a.kymo");
    kymo_test_edit_trace(path,
                         "REPLACE INTO meta VALUES ('end_ns', 1000000000000);"
                         "INSERT INTO flag_changes SELECT 250000000000, id, 'off', 'on', '*s*'"
                         " FROM descriptors WHERE name GLOB 'first*' OR name = 'second';"
                         "INSERT INTO pauses VALUES (NULL, 750000000000, NULL)");
    g_autofree char *json = kymo_test_kymo_output("info", "--format", "json", "a.kymo");
    kymo_assert_contains(json, "{\"ts\": 250000000000, \"mode\": \"off\", \"subject\": \"*s*\", "
                               "\"descriptors\": 2}");
    kymo_assert_contains(json, "{\"pid\": null, \"ts\": 750000000000, \"dur\": 250000000000}");
    g_autofree char *table = kymo_test_kymo_output("info", "a.kymo");
    kymo_assert_contains(table, "paused for 4 min 10 s");

    /* The plot is 1000 pixels wide, after 168 of names. */
    g_free(kymo_test_kymo_output("render", "a.kymo", "--size", "1168x300", "-o", "a.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("a.png"));
    cairo_rectangle_int_t line = find_color(picture, SWITCHED), pause = find_color(picture, PAUSED);
    g_assert_cmpint(line.x, ==, 168 + 250);
    g_assert_cmpint(line.height, >, 250);
    g_assert_cmpint(pause.x + pause.width, ==, 1168);
}

static void check_same_pauses(const GArray *pauses, const GArray *wanted)
{
    g_assert_cmpuint(pauses->len, ==, wanted->len);
    for (guint i = 0; i < wanted->len; i++) {
        const KymoPause *pause = &g_array_index(pauses, KymoPause, i);
        g_assert_cmpint(pause->start_ns, ==, g_array_index(wanted, KymoPause, i).start_ns);
        g_assert_cmpint(pause->end_ns, ==, g_array_index(wanted, KymoPause, i).end_ns);
    }
}

static void test_later_readings_agree(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    const char *path = kymo_test_record_scene("a.kymo");
    g_autoptr(KymoTrace) trace = open_trace(path);
    g_autoptr(KymoChanges) changes = kymo_changes_read(trace, NULL, NULL);
    guint changed = 0, silent = 0, n_changes = 0;
    for (int ts = 1; ts <= 40; ts++) {
        int id = g_rand_int_range(random, 1, N_SITES + 1), act = g_rand_int_range(random, 0, 3);
        const KymoModeWords *mode = &kymo_modes[g_rand_int_range(random, 0, KYMO_N_MODES)];
        g_autofree char *sql =
            act == 0 ? g_strdup_printf("INSERT INTO pauses VALUES (%d, %d, NULL)", id, ts)
            : act == 1
                ? g_strdup_printf("UPDATE pauses SET end_ts = %d WHERE end_ts IS NULL"
                                  " AND pid <= %d",
                                  ts, id)
                : g_strdup_printf("INSERT INTO flag_changes VALUES (%d, %d, '%s', 'on', NULL)", ts,
                                  id, mode->name);
        kymo_test_edit_trace(path, sql);
        if (act == 2) {
            n_changes++;
            changed = id;
            gboolean records_all = mode->mode == KYMO_MODE_ON || mode->mode == KYMO_MODE_FORCED;
            silent = records_all ? silent & ~(1U << id) : silent | 1U << id;
        }
        g_autoptr(KymoChanges) earlier = changes;
        g_autoptr(KymoChanges) fresh = kymo_changes_read(trace, NULL, NULL);
        changes = kymo_changes_read(trace, earlier, NULL);
        check_same_pauses(changes->pauses, fresh->pauses);
        g_assert_cmpuint(changes->flags->len, ==, n_changes);
        if (n_changes == 0)
            continue;
        const KymoFlagChange *last = &g_array_index(changes->flags, KymoFlagChange, n_changes - 1);
        g_assert_cmpuint(last->changed.ids[0], ==, changed);
        g_assert_cmpint(last->silent.count, ==, __builtin_popcount(silent));
    }
}

static void test_rates_count_what_begins(void)
{
    const char *path = kymo_test_record("a.kymo", KYMO_WORDS(kymo_test_program("sql-sample")));
    g_autoptr(KymoTrace) trace = open_trace(path);
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autofree char *middle = kymo_test_query(
        path, "SELECT ts FROM blocks ORDER BY ts LIMIT 1 OFFSET (SELECT count(*) / 2 FROM blocks)");
    const gint64 starts_ns[] = {0, g_ascii_strtoll(middle, NULL, 10) - 1};
    for (gsize i = 0; i < G_N_ELEMENTS(starts_ns); i++) {
        gint64 span_ns = info->end_ns - starts_ns[i];
        g_autoptr(GArray) rates = kymo_rates_read(trace, span_ns, NULL);
        double counts[KYMO_KIND_COUNT] = {0};
        for (guint32 id = 1; id <= info->n_descriptors; id++)
            counts[info->descriptors[id].kind] +=
                g_array_index(rates, double, id) * (double)span_ns / 1e9;
        g_autofree char *sql = g_strdup_printf(
            "SELECT count(*) FROM blocks WHERE ts > %" G_GINT64_FORMAT, starts_ns[i]);
        g_autofree char *blocks =
            g_strdup_printf("%.0f", counts[KYMO_KIND_BLOCK] + counts[KYMO_KIND_WAIT]);
        kymo_assert_query(path, sql, blocks);
        g_autofree char *events = g_strdup_printf("%.0f", counts[KYMO_KIND_EVENT]);
        if (i == 0)
            kymo_assert_query(path, "SELECT count(*) FROM events", events);
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/changes/are-listed-and-drawn", test_changes_are_listed_and_drawn);
    kymo_test_add_seeds("/changes/later-readings-agree-with-fresh-ones", 3,
                        test_later_readings_agree);
    g_test_add_func("/changes/rates-count-what-begins", test_rates_count_what_begins);
    return g_test_run();
}
