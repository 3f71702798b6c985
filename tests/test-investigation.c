/* The walk of docs/tour.md, from "a frame was slow" to the line of code, with real input.
 * What the window must say is worked out from the trace by SQL, so no step depends on speed. */
#include "tests/support/desktop.h"
#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"

enum { WIDTH = 1360, HEIGHT = 820, FIRST_ROW_PX = 42 };
enum { OVER_BUDGET = 0xe66100, TILE = 0x33b5a6, BOOKMARK = 0xb5720a, MARKED_LINE = 0xfbf1c2 };

#define TRACE "game.kymo"
#define SOURCE "data/examples/game-flock.c"
#define SLOW_FRAME "(SELECT * FROM frames WHERE number = 60)"
#define CULPRIT "(SELECT * FROM blocks WHERE name = 'raise_alarm' ORDER BY dur DESC LIMIT 1)"
#define FIRST_TILE "(SELECT * FROM spans ORDER BY ts LIMIT 1)"

static gint64 ask(const char *sql)
{
    g_autofree char *answer = kymo_test_query(kymo_test_path(TRACE), sql);
    return g_ascii_strtoll(answer, NULL, 10);
}

/* Takes text. */
static void await_label(KymoDesktop *desktop, const char *before, char *text, const char *after)
{
    g_autofree char *pattern = g_strconcat(before, text, after, NULL);
    kymo_desktop_await(desktop, "label", pattern);
    g_free(text);
}

/* A busy machine may stall some other frame for longer than the planted fault does. */
static void record_game(void)
{
    enum { ATTEMPTS = 10 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        kymo_test_record(TRACE, KYMO_WORDS(kymo_test_program("game"), "100"));
        if (ask("SELECT f.dur > 1.2 * (SELECT max(dur) FROM frames WHERE number != 60)"
                " AND b.dur > 0.6 * f.dur AND b.ts BETWEEN f.ts AND f.ts + f.dur AND NOT "
                "s.unfinished"
                " FROM " SLOW_FRAME " f, " CULPRIT " b, " FIRST_TILE " s"))
            return;
    }
    g_error("the planted frame was never the slowest");
}

static void find_the_spike(KymoDesktop *desktop)
{
    kymo_xdotool(desktop, "key", "alt+f");
    kymo_desktop_await(desktop, "label", "* of 100 frames over budget");
    gint64 slow_ns = ask("SELECT dur FROM " SLOW_FRAME);
    g_autofree char *budget = g_strdup_printf("%.3f\t", (double)slow_ns / 1.1e6);
    kymo_xdotool(desktop, "key", "alt+g", "ctrl+a", "type", budget);
    kymo_desktop_await(desktop, "label", "1 of 100 frames over budget");

    cairo_rectangle_int_t chart = kymo_desktop_await(desktop, NULL, "Frame times"), spike;
    KYMO_AWAIT((spike = kymo_desktop_see(desktop, OVER_BUDGET)).width > 0 &&
               spike.width < chart.width * slow_ns / ask("SELECT sum(dur) FROM frames"));
    kymo_desktop_point_at(desktop, spike.x - 40, spike.y + 40);
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(!kymo_desktop_shows(desktop, "label", "Frame 60 took *"));
    kymo_xdotool(desktop, "key", "n");
    kymo_desktop_await(desktop, "label", "Frame 60 took *");
    kymo_xdotool(desktop, "key", "Right");
    kymo_desktop_await(desktop, "label", "Frame 61 took *");
    kymo_xdotool(desktop, "key", "w");
    kymo_desktop_await(desktop, "label", "Frame 60 took *");
    kymo_xdotool(desktop, "key", "Left");
    kymo_desktop_await(desktop, "label", "Frame 59 took *");
    kymo_desktop_point_at(desktop, spike.x + spike.width / 2, spike.y + 40);
    kymo_desktop_click_here(desktop, 1);
    await_label(desktop, "Frame 60 took ", kymo_format_duration((double)slow_ns), ", * the median");
}

static void name_the_culprit(KymoDesktop *desktop)
{
    cairo_rectangle_int_t flame = kymo_desktop_await(desktop, NULL, "Flame graph");
    kymo_desktop_point_at(desktop, flame.x + 50, flame.y + 55);
    kymo_desktop_click_here(desktop, 1);
    kymo_desktop_await(desktop, NULL, "raise_alarm: ×*\nBase: *\nNew: *");

    g_autofree char *csv = kymo_desktop_save_as(desktop, "ctrl+shift+e", "names.csv");
    g_autofree char *expected = g_strdup_printf(
        "name,extra_self_ns,self_ns,typical_self_ns,count\nraise_alarm,*,%" G_GINT64_FORMAT ",*",
        ask("SELECT self_dur FROM " CULPRIT));
    g_assert_true(g_pattern_match_simple(expected, csv));
}

static void go_to_the_timeline(KymoDesktop *desktop)
{
    kymo_desktop_click(desktop, NULL, "Show on Timeline");
    kymo_desktop_await(desktop, "label", "Selected range");
    await_label(desktop, "", kymo_format_instant(ask("SELECT ts FROM " SLOW_FRAME)), "");
    kymo_xdotool(desktop, "key", "Escape", "0");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, "label", "Selected range"));
}

static void await_the_culprit(KymoDesktop *desktop)
{
    await_label(desktop, "", kymo_format_instant(ask("SELECT ts FROM " CULPRIT)), "");
    await_label(desktop, "",
                kymo_format_count(ask("SELECT max(value) FROM args WHERE key = 'startled'")), "");
}

static void search_and_read_the_source(KymoDesktop *desktop)
{
    kymo_xdotool(desktop, "key", "slash", "type", "alarm");
    kymo_desktop_await(desktop, "label", "100 blocks");
    kymo_xdotool(desktop, "key", "ctrl+Return");
    await_the_culprit(desktop);

    gint64 line = ask("SELECT line FROM descriptors WHERE name = 'raise_alarm'");
    await_label(desktop, "*game-flock.c, line ", g_strdup_printf("%d", (int)line), "");
    KYMO_AWAIT(kymo_desktop_see(desktop, MARKED_LINE).width > 200);
    kymo_xdotool(desktop, "key", "ctrl+f", "BackSpace", "Escape", "Escape");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, "label", "startled"));
}

static void pick_from_the_histogram(KymoDesktop *desktop)
{
    kymo_xdotool(desktop, "key", "alt+3");
    kymo_desktop_await(desktop, NULL, "100 blocks*median *");
    kymo_xdotool(desktop, "key", "End");
    kymo_desktop_await(desktop, "label", "1 block from *");
    kymo_xdotool(desktop, "key", "Return", "Return");
    await_the_culprit(desktop);
}

static void bookmark_and_save(KymoDesktop *desktop)
{
    kymo_xdotool(desktop, "key", "b");
    kymo_desktop_await(desktop, NULL, "Note");
    kymo_xdotool(desktop, "type", "use the grid");
    kymo_xdotool(desktop, "key", "Return");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, NULL, "Note"));
    KYMO_AWAIT(kymo_desktop_see(desktop, BOOKMARK).width > WIDTH / 2);
    g_free(kymo_desktop_save_as(desktop, "ctrl+e", "alarm.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("alarm.png"));
    g_assert_cmpint(find_color(picture, BOOKMARK).width, >, WIDTH / 2);
}

/* In the lanes only, since the details show that colour too. */
static int count_rows_of_tiles(KymoDesktop *desktop, cairo_rectangle_int_t lanes)
{
    enum { LANE_PX = 20 };
    g_autoptr(cairo_surface_t) screen = kymo_desktop_screenshot(desktop);
    g_autoptr(cairo_surface_t) top = cairo_image_surface_create_for_data(
        cairo_image_surface_get_data(screen), cairo_image_surface_get_format(screen), WIDTH,
        lanes.y + lanes.height, cairo_image_surface_get_stride(screen));
    return (find_color(top, TILE).height + LANE_PX - 1) / LANE_PX;
}

static void follow_a_span_from_sql(KymoDesktop *desktop)
{
    kymo_xdotool(desktop, "key", "Escape", "alt+4");
    kymo_desktop_click(desktop, NULL, "Query");
    kymo_xdotool(desktop, "key", "ctrl+a", "type",
                 "SELECT text, ts, dur FROM spans ORDER BY ts LIMIT 1");
    kymo_xdotool(desktop, "key", "ctrl+Return");
    kymo_desktop_await(desktop, "label", "1 row in *");
    kymo_desktop_point_at(desktop, 60,
                          kymo_desktop_await(desktop, NULL, "Results").y + FIRST_ROW_PX);
    kymo_desktop_click_here(desktop, 2);
    await_label(desktop, "", kymo_format_instant(ask("SELECT ts FROM " FIRST_TILE)), "");

    kymo_xdotool(desktop, "key", "Escape", "ctrl+t", "type", "load");
    kymo_xdotool(desktop, "key", "Return");
    cairo_rectangle_int_t tiles;
    KYMO_AWAIT((tiles = kymo_desktop_see(desktop, TILE)).width > WIDTH / 2 &&
               tiles.y < HEIGHT / 3 && tiles.height < HEIGHT / 4);
    g_assert_cmpint(count_rows_of_tiles(desktop, tiles), ==, 4);
    kymo_desktop_point_at(desktop, tiles.x + tiles.width / 2, tiles.y + 8);
    kymo_desktop_click_here(desktop, 1);
    kymo_desktop_await(desktop, "label", "hills 0,0");
    kymo_desktop_await(desktop, "label", "34,560 bytes");
    kymo_desktop_await(desktop, "button", "Go to the linked block ask_for_tile*");
    kymo_desktop_await(desktop, "button", "Go to the linked block show_tile*");
    KYMO_AWAIT(count_rows_of_tiles(desktop, tiles) == 1);
    kymo_desktop_click(desktop, "button", "Go to the linked block make tile*");
    kymo_desktop_await(desktop, "label", "loader");
}

static void test_from_a_slow_frame_to_its_line(KymoDesktop *desktop, gconstpointer unused)
{
    if (!kymo_desktop_start(desktop, WIDTH, HEIGHT))
        return;
    record_game();
    /* The viewer looks for sources near the trace. */
    g_free(kymo_test_output(KYMO_WORDS("install", "-D", KYMO_TEST_SOURCE_ROOT "/" SOURCE, SOURCE),
                            NULL));
    kymo_desktop_view(desktop, KYMO_WORDS(TRACE));
    find_the_spike(desktop);
    name_the_culprit(desktop);
    go_to_the_timeline(desktop);
    search_and_read_the_source(desktop);
    pick_from_the_histogram(desktop);
    bookmark_and_save(desktop);
    follow_a_span_from_sql(desktop);
    kymo_desktop_close_viewer(desktop);
    g_free(
        kymo_test_output(KYMO_WORDS("grep", "-rx", "note=use the grid", "kymo/bookmarks"), NULL));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/investigation/from-a-slow-frame-to-its-line", NULL,
                     test_from_a_slow_frame_to_its_line);
    return g_test_run();
}
