/* The timeline page and the window around it, driven by real input. */
#include <gio/gunixinputstream.h>
#include <glib/gstdio.h>

#include "tests/support/desktop.h"

#define WIDTH 1024
#define HEIGHT 600
/* Colours in the light theme. */
#define BOOKMARK 0xb5720a
#define PLOT 0xffa6ff
#define MARKED_LINE 0xfbf1c2

#define press(...) kymo_xdotool(desktop, "key", __VA_ARGS__)
#define type(text) kymo_xdotool(desktop, "type", text)
#define see(color) kymo_desktop_see(desktop, color)
#define await(role, pattern) kymo_desktop_await(desktop, role, pattern)

typedef void (*Scenario)(KymoDesktop *desktop);

/* On the smallest screen that the viewer is made for. */
static void run(KymoDesktop *desktop, gconstpointer scenario)
{
    if (!kymo_desktop_start(desktop, WIDTH, HEIGHT))
        return;
    kymo_test_record_scene("a.kymo");
    kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    KYMO_AWAIT(kymo_desktop_see(desktop, SECOND).width > 0);
    ((Scenario)scenario)(desktop);
}

static void fit_second(KymoDesktop *desktop)
{
    press("ctrl+f");
    type("SECOND");
    press("Return");
    await("label", "second");
    press("Escape", "f");
    KYMO_AWAIT(see(SECOND).width > 700);
}

static void test_fits_a_small_screen(KymoDesktop *desktop)
{
    fit_second(desktop);
    cairo_rectangle_int_t close = await("button", "Close"), pane = await("label", "Self time");
    g_assert_cmpint(close.x + close.width, <=, WIDTH);
    g_assert_cmpint(pane.y + pane.height, <=, HEIGHT);
    g_assert_cmpint(await("image", "Timeline").height, >, HEIGHT / 2);
    press("ctrl+question");
    await("label", "Compare with another");
    kymo_desktop_focus(desktop, "Shortcuts");
    press("Escape");
}

static void test_search_lights_and_visits_matches(KymoDesktop *desktop)
{
    press("slash");
    type("S");
    await("label", "2 blocks");
    KYMO_AWAIT(see(OUTER).width == 0 && see(FIRST).width > 0);
    press("Return");
    await("label", "bytes");
    press("Return");
    await("label", "second");
    press("Return");
    await("label", "bytes");
    type("uch");
    await("label", "No match");
    press("Escape", "Escape");
    KYMO_AWAIT(see(OUTER).width > 0);
    press("ctrl+Return");
    await("label", "outer <b>&");
}

static void test_search_by_label(KymoDesktop *desktop)
{
    kymo_test_record("a.kymo", KYMO_WORDS(kymo_test_program("scale-workload"), "1", "50000"));
    press("F5");
    KYMO_AWAIT(see(SECOND).width == 0);
    press("alt+l", "slash");
    type("JOB 13");
    press("Return");
    await("label", "job 13");
    await("label", "entities");
}

static void test_keys_walk_blocks_and_parents_are_links(KymoDesktop *desktop)
{
    press("ctrl+Down");
    await("label", "outer <b>&");
    press("ctrl+Down");
    await("label", "bytes");
    press("ctrl+Right");
    await("label", "second");
    press("l");
    KYMO_AWAIT(see(FIRST).width == 0);
    press("l", "ctrl+Left");
    await("label", "bytes");
    kymo_desktop_click(desktop, "button", "Go to the parent outer*");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, "label", "bytes") && see(OUTER).height > 100);
}

static void test_overview_and_history(KymoDesktop *desktop)
{
    cairo_rectangle_int_t strip = await("image", "Overview");
    const cairo_rectangle_int_t first = see(FIRST), second = see(SECOND);
    const int y = strip.y + strip.height / 2;
    kymo_desktop_drag(desktop, "1", first.x + 40, y, first.x + 140, y);
    KYMO_AWAIT(see(FIRST).width > 700 && see(SECOND).width == 0);
    kymo_desktop_drag(desktop, "1", first.x + 90, y, second.x + 150, y);
    KYMO_AWAIT(see(SECOND).width > 700 && see(FIRST).width == 0);
    press("0");
    KYMO_AWAIT(see(SECOND).width == second.width);
    press("alt+Left");
    KYMO_AWAIT(see(SECOND).width > 700);
    press("alt+Right");
    KYMO_AWAIT(see(SECOND).width == second.width);
    kymo_desktop_click(desktop, "button", "Back*");
    KYMO_AWAIT(see(SECOND).width > 700);
    kymo_desktop_point_at(desktop, first.x + 150, y);
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(see(FIRST).width > 700 && see(SECOND).width == 0);
    press("m");
    await("label", "Selected range");
}

static void test_tracks_are_arranged(KymoDesktop *desktop)
{
    const cairo_rectangle_int_t outer = see(OUTER);
    press("j", "j");
    await("image", "*track main");
    press("Return");
    KYMO_AWAIT(see(FIRST).width == 0 && see(OUTER).width > 0);
    press("Return", "alt+Down");
    KYMO_AWAIT(see(FIRST).width > 0 && see(OUTER).y > see(PLOT).y);
    kymo_desktop_drag(desktop, "1", 80, see(OUTER).y, 80, outer.y);
    KYMO_AWAIT(see(OUTER).y == outer.y);
    press("h");
    KYMO_AWAIT(see(OUTER).width == 0);
    kymo_desktop_click(desktop, NULL, "Show 1 Hidden");
    KYMO_AWAIT(see(OUTER).width > 0);
    press("p");
    await("image", "*track depth, pinned");
    KYMO_AWAIT(see(OUTER).y > see(PLOT).y);
    press("ctrl+t");
    type("none");
    KYMO_AWAIT(see(OUTER).width == 0 && see(PLOT).width > 0);
    /* Going to a block brings its track back. */
    press("Return");
    fit_second(desktop);
}

static void test_bookmarks_outlast_the_window(KymoDesktop *desktop)
{
    g_autofree char *before = kymo_test_output(KYMO_WORDS("cksum", "a.kymo"), NULL);
    fit_second(desktop);
    press("b");
    await(NULL, "Note");
    type("too slow");
    press("Return");
    KYMO_AWAIT(see(BOOKMARK).width > 700);
    kymo_desktop_close_viewer(desktop);
    g_autofree char *after = kymo_test_output(KYMO_WORDS("cksum", "a.kymo"), NULL);
    g_assert_cmpstr(after, ==, before);
    g_free(kymo_test_output(KYMO_WORDS("grep", "-rx", "note=too slow", "kymo/bookmarks"), NULL));

    g_assert_no_errno(g_rename(kymo_test_path("a.kymo"), kymo_test_path("moved.kymo")));
    kymo_desktop_view(desktop, KYMO_WORDS("moved.kymo"));
    KYMO_AWAIT(see(BOOKMARK).width > 0 && see(SECOND).width > 0 && see(SECOND).width < 500);
    press("ctrl+b");
    await("button", "Go There");
    press("Return");
    await("label", "Selected range");
    press("Escape");
    KYMO_AWAIT(see(SECOND).width > 700);
    press("ctrl+b");
    await("button", "Remove Bookmark");
    press("Tab", "Tab", "Return");
    await("label", "No bookmarks yet");
    press("Escape");
    KYMO_AWAIT(see(BOOKMARK).width == 0);
}

static void test_reload_keeps_the_place(KymoDesktop *desktop)
{
    fit_second(desktop);
    KYMO_AWAIT(see(PLOT).width > 0);
    press("Escape", "j", "h");
    KYMO_AWAIT(see(PLOT).width == 0);
    g_autofree char *old_text = kymo_desktop_read(desktop);
    const char *from = strstr(old_text, "From ");
    g_assert_nonnull(from);
    g_autofree char *place = g_strndup(from, strcspn(from, ";)"));
    g_autofree char *pattern = g_strconcat(place, "*", NULL);
    kymo_test_record_scene("a.kymo");
    kymo_test_edit_trace(kymo_test_path("a.kymo"),
                         "UPDATE descriptors SET color = 0x00ffff WHERE name = 'outer <b>&';"
                         "UPDATE meta SET value = 60e12 WHERE key = 'end_ns'");
    press("ctrl+r");
    KYMO_AWAIT(see(0x00ffff).width > 0);
    await("image", pattern);
    await(NULL, "Show 1 Hidden");
}

static void test_source_is_found_near_the_trace(KymoDesktop *desktop)
{
    kymo_test_edit_trace(kymo_test_path("a.kymo"),
                         "UPDATE descriptors SET file = '../far/away/scene.c', color = color << 8"
                         " WHERE name = 'second'");
    press("F5");
    KYMO_AWAIT(see(SECOND).width == 0);
    press("slash");
    type("second");
    press("Return");
    await("label", "../far/away/scene.c was not found");
    g_free(kymo_test_output(KYMO_WORDS("install", "-D",
                                       KYMO_TEST_SOURCE_ROOT "/tests/programs/scene.c",
                                       "away/scene.c"),
                            NULL));
    press("Return");
    await("label", "away/scene.c, line *");
    KYMO_AWAIT(see(MARKED_LINE).width > 300);
}

static void test_timeline_is_saved(KymoDesktop *desktop)
{
    g_free(kymo_desktop_save_as(desktop, "ctrl+e", "view.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("view.png"));
    g_assert_cmpint(find_color(picture, SECOND).width, >, 100);
}

static void test_start_page_lists_recent_traces(KymoDesktop *desktop)
{
    kymo_desktop_close_viewer(desktop);
    kymo_desktop_view(desktop, NULL);
    await("label", "*kymo record*");
    kymo_desktop_click(desktop, "label", "a.kymo");
    KYMO_AWAIT(see(SECOND).width > 0);
}

static void test_dropped_trace_opens(KymoDesktop *desktop)
{
    kymo_test_record_scene("dropped.kymo");
    g_autoptr(GSubprocess) files =
        kymo_desktop_launch(desktop, KYMO_WORDS(kymo_test_program("drag-source"), "dropped.kymo"));
    kymo_desktop_focus(desktop, "^Files$");
    await(NULL, "Drag me");
    kymo_desktop_point_at(desktop, 50, 50);
    kymo_xdotool(desktop, "mousedown", "1");
    /* A drop counts only once the viewer has answered that it would take one. */
    GPollFD answer = {
        g_unix_input_stream_get_fd(G_UNIX_INPUT_STREAM(g_subprocess_get_stdout_pipe(files))),
        G_IO_IN, 0};
    int step = 0;
    KYMO_AWAIT(
        (kymo_desktop_point_at(desktop, 500 + step++ % 100, 300), g_poll(&answer, 1, 50) > 0));
    kymo_xdotool(desktop, "mouseup", "1");
    await("label", "dropped.kymo");
    g_subprocess_force_exit(files);
    g_subprocess_wait(files, NULL, NULL);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
#define ADD(path, test) \
    g_test_add("/timeline/" path, KymoDesktop, (gconstpointer)(test), NULL, run, NULL)
    ADD("fits-a-small-screen", test_fits_a_small_screen);
    ADD("search-lights-and-visits-matches", test_search_lights_and_visits_matches);
    ADD("search-by-label", test_search_by_label);
    ADD("keys-walk-blocks-and-parents-are-links", test_keys_walk_blocks_and_parents_are_links);
    ADD("overview-and-history", test_overview_and_history);
    ADD("tracks-are-arranged", test_tracks_are_arranged);
    ADD("bookmarks-outlast-the-window", test_bookmarks_outlast_the_window);
    ADD("reload-keeps-the-place", test_reload_keeps_the_place);
    ADD("source-is-found-near-the-trace", test_source_is_found_near_the_trace);
    ADD("timeline-is-saved", test_timeline_is_saved);
    ADD("start-page-lists-recent-traces", test_start_page_lists_recent_traces);
    ADD("dropped-trace-opens", test_dropped_trace_opens);
    return g_test_run();
}
