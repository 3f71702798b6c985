/* The real viewer on the running example service. */
#include <signal.h>
#include <stdio.h>

#include "tests/support/desktop.h"
#include "tests/support/recording.h"

enum { SERVE = 0x62a0ea, SEARCH = 0x2ec27e, COMPRESS = 0xf5c211, SWITCHED = 0x813d9c };

/* Where a row's controls are, and how far below its arrow the last mode is. */
enum { CHECK_BOX_X = 22, ARROW_X = 45, LAST_MODE_PX = 204 };

/* Its swatch among the switches is all that a descriptor shows until it has blocks. */
static gboolean draws_blocks(KymoDesktop *desktop, guint32 color)
{
    return kymo_desktop_see(desktop, color).width > 100;
}

static int find_change(KymoDesktop *desktop)
{
    return kymo_desktop_see(desktop, SWITCHED).x;
}

/* Boxes are in a widget's own window, so the dialog is moved to the screen's corner. */
static void click_in_chooser(KymoDesktop *desktop, const char *pattern)
{
    kymo_desktop_focus(desktop, "Record a Program");
    kymo_xdotool(desktop, "getwindowfocus", "-f", "windowmove", "0", "0");
    kymo_desktop_click(desktop, "label", pattern);
}

static char *find_trace(void)
{
    g_autoptr(GDir) folder = g_dir_open(kymo_test_folder(), 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;)
        if (g_pattern_match_simple("service-*.kymo", name))
            return g_strdup(name);
    return NULL;
}

static void check_search_starts_between(const char *trace, gint64 before_us, gint64 after_us)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(*), mode, previous, (ts + value) / 1000 BETWEEN %" G_GINT64_FORMAT
        " AND %" G_GINT64_FORMAT " FROM flag_changes, meta WHERE key = 'monotonic_start_ns'",
        before_us, after_us);
    kymo_assert_query(trace, sql, "1,on,off,1");
    /* Requests were served before and after. None searched before, and all that began later did. */
    kymo_assert_query(
        trace,
        "WITH flip AS (SELECT ts AS at FROM flag_changes),"
        " first AS (SELECT min(ts) AS began FROM blocks WHERE name = 'search')"
        " SELECT began >= at, sum(ts < at) > 0, sum(ts > began) > 0,"
        "  sum(ts > began AND id NOT IN (SELECT parent_id FROM blocks WHERE name = 'search'"
        "    AND parent_id NOT NULL)),"
        "  sum(ts > at AND ts < began) <= 3"
        " FROM blocks, flip, first WHERE name = 'serve'",
        "1,1,1,0,1");
    kymo_assert_query(trace, "SELECT count(*) FROM blocks WHERE name IN ('compress', 'look_up')",
                      "0");
}

static void test_click_starts_a_block(KymoDesktop *desktop, gconstpointer unused)
{
    if (!kymo_desktop_start(desktop, 1360, 820))
        return;
    g_autoptr(GSubprocess) service =
        kymo_desktop_launch(desktop, KYMO_WORDS(kymo_test_program("service")));
    g_autofree char *row = g_strconcat(g_subprocess_get_identifier(service), " · listening", NULL);
    kymo_desktop_view(desktop, NULL);
    kymo_desktop_click(desktop, "button", "Attach to a Program…");
    click_in_chooser(desktop, row);
    KYMO_AWAIT(kymo_desktop_see(desktop, SEARCH).width > 0);
    kymo_desktop_focus(desktop, "^Kymo$");
    kymo_desktop_click(desktop, "button", "Start");
    kymo_desktop_await(desktop, "label", "Recording · 0:* blocks*");
    KYMO_AWAIT(draws_blocks(desktop, SERVE));
    g_assert_false(draws_blocks(desktop, SEARCH));
    g_assert_cmpint(kymo_desktop_see(desktop, SWITCHED).width, ==, 0);

    /* The whole trace is followed, so that the change stays in sight however slow this is. */
    kymo_xdotool(desktop, "key", "0");
    kymo_desktop_point_at(desktop, CHECK_BOX_X, kymo_desktop_see(desktop, SEARCH).y + 6);
    gint64 before_us = g_get_monotonic_time();
    kymo_desktop_click_here(desktop, 1);
    KYMO_AWAIT(kymo_desktop_see(desktop, SWITCHED).width > 0);
    gint64 after_us = g_get_monotonic_time();
    KYMO_AWAIT(draws_blocks(desktop, SEARCH));

    /* It follows until a pan, and keeps that place as the trace grows and is finished. */
    int followed_x = find_change(desktop);
    KYMO_AWAIT(find_change(desktop) < followed_x - 20);
    kymo_desktop_drag(desktop, "1", 900, 560, 940, 560);
    kymo_xdotool(desktop, "key", "F9");
    kymo_desktop_await(desktop, "label", "Paused · *");
    kymo_xdotool(desktop, "key", "F9");
    kymo_desktop_await(desktop, "label", "Recording · *");
    int panned_x = find_change(desktop);
    kymo_desktop_click(desktop, "button", "Finish");
    kymo_desktop_await(desktop, "button", "Save a Copy…");
    KYMO_AWAIT(find_change(desktop) == panned_x);
    kymo_xdotool(desktop, "key", "0");
    KYMO_AWAIT(find_change(desktop) < panned_x);
    g_subprocess_send_signal(service, SIGTERM);
    g_assert_true(g_subprocess_wait_check(service, NULL, NULL));

    g_autofree char *trace = find_trace();
    check_search_starts_between(trace, before_us, after_us);
    kymo_assert_query(trace, "SELECT count(*), end_ts > ts FROM pauses", "1,1");
}

static int await_link(void)
{
    g_autofree char *text = NULL;
    KYMO_AWAIT(g_file_get_contents(kymo_test_path("link.pid"), &text, NULL, NULL));
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static void test_stalled_link_leaves_the_window_free(KymoDesktop *desktop, gconstpointer unused)
{
    if (!kymo_desktop_start(desktop, 1360, 820))
        return;
    g_autofree char *folder = g_path_get_dirname(kymo_test_program("kymo"));
    g_autofree char *script =
        g_strdup_printf("[ \"$1\" = sh ] || { echo $$ >link.new; mv link.new link.pid; }\n"
                        "PATH='%s':$PATH exec \"$@\"\n",
                        folder);
    kymo_test_write("link", script);
    g_autofree char *temporary = g_strconcat("TMPDIR=", kymo_test_folder(), NULL);
    desktop->viewer = kymo_desktop_launch(desktop, KYMO_WORDS("env", "--default-signal", temporary,
                                                              kymo_test_program("kymo"), "view",
                                                              "--via", "sh link"));
    await_link();
    g_assert_cmpint(remove(kymo_test_path("link.pid")), ==, 0);
    click_in_chooser(desktop, "New");
    g_autofree char *command = g_strdup_printf("timeout 120 '%s'", kymo_test_program("service"));
    kymo_xdotool(desktop, "key", "alt+c", "type", "--delay", "2", command);
    kymo_xdotool(desktop, "key", "Return");
    kymo_desktop_await(desktop, "label", "Recording · 0:* blocks*");
    KYMO_AWAIT(draws_blocks(desktop, SERVE) && kymo_desktop_see(desktop, COMPRESS).width > 0);

    kymo_desktop_focus(desktop, " Kymo$");

    /* The view stays behind, so only a second click can show what is recorded later. */
    kymo_desktop_click(desktop, NULL, "Follow");

    /* A mode that is chosen meanwhile is saved, and reaches the program afterwards. */
    int link = await_link();
    g_assert_cmpint(kill(link, SIGSTOP), ==, 0);
    int y = kymo_desktop_see(desktop, COMPRESS).y + 6;
    kymo_desktop_point_at(desktop, ARROW_X, y);
    kymo_desktop_click_here(desktop, 1);
    kymo_desktop_await(desktop, NULL, "Forced on, without children");
    kymo_desktop_point_at(desktop, 2 * ARROW_X, y + LAST_MODE_PX);
    kymo_desktop_click_here(desktop, 1);
    kymo_desktop_await(desktop, "label", "Waiting for an answer*");
    g_autofree char *flags = kymo_desktop_save_as(desktop, "ctrl+s", "saved.flags");
    kymo_assert_contains(flags, "\nforce-without-children compress\n");
    kymo_assert_contains(flags, "\ndisable search\n");
    g_assert_cmpint(kill(link, SIGCONT), ==, 0);
    kymo_desktop_click(desktop, NULL, "Follow");
    KYMO_AWAIT(draws_blocks(desktop, COMPRESS));

    kymo_xdotool(desktop, "key", "F9");
    kymo_desktop_await(desktop, "label", "Paused · *");
    g_free(kymo_desktop_save_as(desktop, "ctrl+shift+s", "snapshot.kymo"));
    kymo_assert_query("snapshot.kymo", "SELECT mode FROM flag_changes", "forced-without-children");
    g_autofree char *pid = kymo_test_query("snapshot.kymo", "SELECT pid FROM threads LIMIT 1");
    g_assert_cmpint(kill((int)g_ascii_strtoll(pid, NULL, 10), SIGTERM), ==, 0);
    kymo_desktop_await(desktop, "label", "Ended · saved as *");
    kymo_desktop_await(desktop, "button", "Save a Copy…");
    kymo_xdotool(desktop, "key", "0");
    KYMO_AWAIT(draws_blocks(desktop, SERVE));

    g_assert_cmpuint(kymo_test_count_files("kymo-via-*"), ==, 1);
    g_autoptr(GSubprocess) viewer = g_steal_pointer(&desktop->viewer);
    g_subprocess_send_signal(viewer, SIGINT);
    g_assert_true(g_subprocess_wait_check(viewer, NULL, NULL));
    g_assert_cmpuint(kymo_test_count_files("kymo-via-*"), ==, 0);
}

static void test_wrong_operands_are_refused(void)
{
    g_autoptr(KymoTestRun) gone = kymo_test_kymo("view", "2147483647");
    kymo_assert_refused(gone, "2147483647");
    g_autoptr(KymoTestRun) file = kymo_test_kymo("view", "--via", "env", "a.kymo");
    kymo_assert_refused(file, "--via takes one pid");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/watching/a-click-starts-a-block", NULL, test_click_starts_a_block);
    kymo_desktop_add("/watching/a-stalled-link-leaves-the-window-free", NULL,
                     test_stalled_link_leaves_the_window_free);
    g_test_add_func("/watching/wrong-operands-are-refused", test_wrong_operands_are_refused);
    return g_test_run();
}
