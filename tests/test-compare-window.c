/* From a folder of runs to the comparison and its timelines, by real input. */
#include "tests/support/desktop.h"

#define await(role, pattern) kymo_desktop_await(desktop, role, pattern)
#define press(...) kymo_xdotool(desktop, "key", __VA_ARGS__)

static void set_up(KymoDesktop *desktop, gconstpointer unused)
{
    kymo_desktop_start(desktop, 1360, 820);
}

static char *read_description(KymoDesktop *desktop, const char *label)
{
    g_autofree char *tree = kymo_desktop_read(desktop);
    const char *line = strstr(tree, label);
    g_assert_nonnull(line);
    line += strlen(label);
    return g_strndup(line, strcspn(line, "\n"));
}

static gboolean has_moved(KymoDesktop *desktop, const char *label, const char *before)
{
    g_autofree char *now = read_description(desktop, label);
    return !g_str_equal(now, before);
}

static void follow_benchmarks(KymoDesktop *desktop)
{
    await("label", "3 runs, 3 benchmarks");
    await("label", "2.kymo → 3.kymo");
    press("shift+Left", "ctrl+f", "b", "Return", "Home");
    await(NULL, "b: * ns → * ns +200%");
    cairo_rectangle_int_t chart = await(NULL, "History chart");
    kymo_desktop_drag(desktop, "1", chart.x + chart.width / 2, chart.y + 100, chart.x + 120,
                      chart.y + 100);
    await("label", "1.kymo → 2.kymo");
    press("Right", "Return");

    await(NULL, "b: slower*");
    press("End");
    await(NULL, "c: same*"); /* by its least effect */
    press("Home");
    await(NULL, "b: slower*");
    press("alt+d", "Down", "Down");
    await(NULL, "step: *\nNew: *20 blocks*");
    press("alt+x");
    await("label", "3.kymo → 1.kymo");
    await(NULL, "b: faster*");
    press("alt+t");
    await("label", "the traced pass: 20 iterations*");
    press("ctrl+f");
    kymo_xdotool(desktop, "type", "slower");
    await(NULL, "c: slower*");
    kymo_desktop_click(desktop, NULL, "Back to the History");
    await("label", "3 runs, 3 benchmarks");
}

static void follow_plain_traces(KymoDesktop *desktop)
{
    await(NULL, "step\ncount: 2\n*");
    press("alt+t");
    cairo_rectangle_int_t base = await(NULL, "Base timeline");
    await(NULL, "From 0 to *");
    g_autofree char *whole = read_description(desktop, "New timeline");
    press("w");
    KYMO_AWAIT(has_moved(desktop, "New timeline", whole));
    g_autofree char *above = read_description(desktop, "Base timeline");
    g_assert_false(has_moved(desktop, "New timeline", above));

    press("0");
    kymo_desktop_drag(desktop, "1", base.x + base.width / 2, base.y + 10, base.x + base.width - 5,
                      base.y + 10);
    await("label", "warm.json (only * from *) → cold.json");
    press("alt+l");
    await(NULL, "step\ncount: 1 → 2\nmedian: 10.0 µs → 30.0 µs*");
}

static void write_steps(const char *name, int second_us)
{
    g_autofree char *json =
        g_strdup_printf("[{\"ph\":\"X\",\"name\":\"step\",\"ts\":0,\"dur\":200},"
                        "{\"ph\":\"X\",\"name\":\"step\",\"ts\":800,\"dur\":%d},{\"ph\":\"X\","
                        "\"name\":\"end\",\"ts\":999,\"dur\":1}]",
                        second_us);
    kymo_test_write(name, json);
}

static void test_history_leads_to_a_comparison(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    const char *staged = kymo_test_program("staged-run");
    g_assert_cmpint(g_mkdir_with_parents(kymo_test_path("runs"), 0700), ==, 0);
    kymo_test_record("runs/1.kymo", KYMO_WORDS(staged, "time:a:100:8:1", "time:b:100:8:0",
                                               "time:c:900:8:1", "pass:b:10"));
    kymo_test_record("runs/2.kymo", KYMO_WORDS(staged, "time:a:100:8:1", "time:b:200:8:1"));
    kymo_test_record("runs/3.kymo", KYMO_WORDS(staged, "time:a:100:8:1", "time:b:300:8:0",
                                               "time:c:100:8:1", "pass:b:20"));
    kymo_desktop_view(desktop, KYMO_WORDS("--least-effect=c=95", "runs"));
    follow_benchmarks(desktop);
    kymo_desktop_close_viewer(desktop);
}

static void test_timelines_move_as_one_and_set_the_range(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    write_steps("warm.json", 10);
    write_steps("cold.json", 30);
    kymo_desktop_view(desktop, KYMO_WORDS("warm.json", "cold.json"));
    follow_plain_traces(desktop);
    kymo_desktop_close_viewer(desktop);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/compare-window/history-leads-to-a-comparison", set_up,
                     test_history_leads_to_a_comparison);
    kymo_desktop_add("/compare-window/timelines-move-as-one-and-set-the-range", set_up,
                     test_timelines_move_as_one_and_set_the_range);
    return g_test_run();
}
