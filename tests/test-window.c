/* The real viewer, driven by real input. */
#include "tests/support/desktop.h"

/* The differential flame graph's fullest colours in the light theme. */
#define GREW 0xe46d16
#define SHRANK 0x458ce3

/* The viewer opens a.kymo, or with data compares it to base.kymo. */
static void set_up(KymoDesktop *desktop, gconstpointer data)
{
    if (!kymo_desktop_start(desktop, 1360, 820))
        return;
    const char *staged = kymo_test_program("staged-run");
    if (data == NULL) {
        kymo_test_record_scene("a.kymo");
        kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    } else {
        kymo_test_record("base.kymo",
                         KYMO_WORDS(staged, "block:grew:1000000", "block:shrank:4000000"));
        kymo_test_record("a.kymo",
                         KYMO_WORDS(staged, "block:grew:3000000", "block:shrank:1000000"));
        kymo_desktop_view(desktop, KYMO_WORDS("base.kymo", "a.kymo"));
    }
    KYMO_AWAIT(kymo_desktop_see(desktop, data ? GREW : FIRST).width > 0);
}

static void test_keys_and_wheel_move_the_timeline(KymoDesktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    cairo_rectangle_int_t first = kymo_desktop_see(desktop, FIRST),
                          second = kymo_desktop_see(desktop, SECOND);
    kymo_desktop_point_at(desktop, first.x + first.width / 2, first.y + 8);
    kymo_xdotool(desktop, "key", "w", "w", "w", "w", "w", "w", "w", "w");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width == 0);
    kymo_xdotool(desktop, "key", "0");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width == second.width);
    kymo_xdotool(desktop, "keydown", "ctrl", "click", "4", "keyup", "ctrl");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).x > second.x);
    kymo_xdotool(desktop, "key", "0");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).x == second.x);

    /* The details pane shows the chosen block's colour. */
    kymo_desktop_point_at(desktop, second.x + second.width / 2, second.y + 8);
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).height > 100);
    kymo_desktop_await(desktop, "label", "Self time");
    kymo_xdotool(desktop, "key", "f");
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).width < desktop->width / 10);
}

static void test_flame_graph_follows_the_range(KymoDesktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    cairo_rectangle_int_t second = kymo_desktop_see(desktop, SECOND);
    kymo_desktop_point_at(desktop, second.x + 20, second.y + 8);
    kymo_xdotool(desktop, "mousedown", "3", "mousemove_relative", "40", "0", "mousemove_relative",
                 "40", "0", "mouseup", "3");
    kymo_desktop_await(desktop, "label", "Selected range");
    /* The overview's frame alone has that colour too. */
    KYMO_AWAIT(kymo_desktop_see(desktop, 0x1c71d8).height > 100);
    kymo_desktop_click(desktop, NULL, "Flame Graph");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, NULL, "Zoom In*"));
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width > 1200 &&
               kymo_desktop_see(desktop, FIRST).width == 0);
    kymo_xdotool(desktop, "key", "alt+1", "Escape", "alt+2");
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).height > 100);
    cairo_rectangle_int_t first = kymo_desktop_see(desktop, FIRST);
    kymo_desktop_point_at(desktop, first.x + first.width - 10, first.y + 8);
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width < 20 &&
               kymo_desktop_see(desktop, FIRST).width > 1200);
}

static void test_saved_switches_change_the_next_run(KymoDesktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    kymo_xdotool(desktop, "key", "alt+5");
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).width > 0 &&
               kymo_desktop_see(desktop, FIRST).width < 20);
    kymo_xdotool(desktop, "type", "FIRST");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width == 0 &&
               kymo_desktop_see(desktop, FIRST).width > 0);
    kymo_desktop_point_at(desktop, 30, kymo_desktop_see(desktop, FIRST).y + 6);
    kymo_desktop_click_here(desktop, 1);
    kymo_xdotool(desktop, "sleep", "0.5", "key", "alt+1");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width > 20 &&
               kymo_desktop_see(desktop, FIRST).width == 0);

    kymo_xdotool(desktop, "key", "ctrl+s");
    kymo_desktop_focus(desktop, "Save Flags");
    kymo_desktop_confirm_saving(desktop, "kymo.flags");
    g_free(kymo_test_kymo_output("record", "--flags", "kymo.flags", "-o", "b.kymo", "--",
                                 kymo_test_program("scene")));
    kymo_assert_query(kymo_test_path("b.kymo"), "SELECT name FROM blocks ORDER BY ts",
                      "outer <b>&\nsecond");
}

static void test_comparison_zooms_on_a_click(KymoDesktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    KYMO_AWAIT(kymo_desktop_see(desktop, SHRANK).width > 100);
    cairo_rectangle_int_t grew = kymo_desktop_see(desktop, GREW),
                          shrank = kymo_desktop_see(desktop, SHRANK);
    /* Each is as wide as on its longer side: 3 ms and 4 ms. */
    g_assert_cmpint(ABS(4 * grew.width - 3 * shrank.width), <, 20);
    kymo_desktop_point_at(desktop, shrank.x + 20, shrank.y + 8);
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(kymo_desktop_see(desktop, GREW).width == 0 &&
               kymo_desktop_see(desktop, SHRANK).width > grew.width);
}

static void test_search_reaches_before_a_flights_start(KymoDesktop *desktop, gconstpointer data)
{
    if (!kymo_desktop_start(desktop, 1360, 820))
        return;
    kymo_test_record_scene("a.kymo");
    g_autofree char *start =
        kymo_test_query("a.kymo", "SELECT ts + 1 FROM blocks WHERE name = 'second'");
    g_autofree char *edit = g_strdup_printf("INSERT INTO meta VALUES ('start_ns', %s)", start);
    kymo_test_edit_trace("a.kymo", edit);
    kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width > 1000);
    kymo_xdotool(desktop, "key", "ctrl+f", "f", "i", "r");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width == 0);
    kymo_xdotool(desktop, "key", "ctrl+Return");
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).width > 300);
}

/* Each pinch doubles the distance of SECOND from the pointer. */
static void check_pinches(KymoDesktop *desktop)
{
    cairo_rectangle_int_t second;
    KYMO_AWAIT((second = kymo_desktop_see(desktop, SECOND)).width > 100);
    kymo_desktop_point_at(desktop, second.x - 20, second.y + 8);
    kymo_xdotool(desktop, "click", "--repeat", "4", "--delay", "10", "10");
    KYMO_AWAIT(ABS(kymo_desktop_see(desktop, SECOND).x - (second.x + 20)) <= 4);
    kymo_xdotool(desktop, "click", "--repeat", "6", "--delay", "10", "10");
    KYMO_AWAIT(ABS(kymo_desktop_see(desktop, SECOND).x - (second.x + 60)) <= 8);
}

static void test_pinches_zoom_the_timelines(KymoDesktop *desktop, gconstpointer data)
{
    if (!kymo_desktop_start(desktop, 1360, 820))
        return;
    kymo_test_record_scene("a.kymo");
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", kymo_test_program("fingers"), NULL);
    desktop->viewer = kymo_desktop_launch(
        desktop, KYMO_WORDS("env", preload, "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0",
                            kymo_test_program("kymo-viewer"), "a.kymo", "a.kymo"));
    kymo_desktop_focus(desktop, " Kymo$");
    KYMO_AWAIT(
        (kymo_xdotool(desktop, "key", "alt+t"), kymo_desktop_see(desktop, SECOND).height > 100));
    check_pinches(desktop);
    kymo_xdotool(desktop, "key", "alt+1");
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).height < 50);
    check_pinches(desktop);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/window/keys-and-wheel-move-the-timeline", set_up,
                     test_keys_and_wheel_move_the_timeline);
    kymo_desktop_add("/window/flame-graph-follows-the-range", set_up,
                     test_flame_graph_follows_the_range);
    kymo_desktop_add("/window/saved-switches-change-the-next-run", set_up,
                     test_saved_switches_change_the_next_run);
    g_test_add("/window/comparison-zooms-on-a-click", KymoDesktop, "two runs", set_up,
               test_comparison_zooms_on_a_click, NULL);
    kymo_desktop_add("/window/search-reaches-before-a-flights-start", NULL,
                     test_search_reaches_before_a_flights_start);
    kymo_desktop_add("/window/pinches-zoom-the-timelines", NULL, test_pinches_zoom_the_timelines);
    return g_test_run();
}
