/* The flame, statistics, SQL, environment and comparison pages, driven by real input. */
#include "tests/support/desktop.h"

static void set_up(KymoDesktop *desktop, gconstpointer unused)
{
    kymo_desktop_start(desktop, 1360, 820);
}

static void view_scene(KymoDesktop *desktop)
{
    kymo_test_record_scene("a.kymo");
    kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).width > 0);
}

/* Whether the line through the middle of a label has more than its background. */
static gboolean is_drawn(KymoDesktop *desktop, const char *label)
{
    cairo_rectangle_int_t box = kymo_desktop_await(desktop, "label", label);
    g_autoptr(cairo_surface_t) screen = kymo_desktop_screenshot(desktop);
    int y = CLAMP(box.y + box.height / 2, 0, desktop->height - 1), n_changes = 0;
    const guint32 *line = (const guint32 *)(cairo_image_surface_get_data(screen) +
                                            (gsize)y * cairo_image_surface_get_stride(screen));
    for (int x = MAX(box.x, 1); x < MIN(box.x + box.width, desktop->width); x++)
        n_changes += line[x] != line[x - 1];
    return n_changes > 20;
}

static void test_flame_graph_by_keyboard(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    view_scene(desktop);
    kymo_xdotool(desktop, "key", "alt+2");
    kymo_desktop_await(desktop, NULL, "All\n*100.0% of all");
    kymo_xdotool(desktop, "key", "Down");
    kymo_desktop_await(desktop, NULL, "outer <b>&\n*1 block");
    kymo_xdotool(desktop, "key", "Down", "Right", "Return");
    KYMO_AWAIT(MAX(kymo_desktop_see(desktop, FIRST).width,
                   kymo_desktop_see(desktop, SECOND).width) > 1200);

    g_free(kymo_desktop_save_as(desktop, "ctrl+e", "flame.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("flame.png"));
    g_assert_cmpint(find_color(picture, FIRST).width + find_color(picture, SECOND).width, >, 1200);

    kymo_xdotool(desktop, "key", "alt+u", "alt+t", "slash", "type", "SECOND");
    kymo_desktop_await(desktop, "label", "*% matches");
    KYMO_AWAIT(kymo_desktop_see(desktop, FIRST).width == 0 &&
               kymo_desktop_see(desktop, SECOND).width > 300);
    kymo_xdotool(desktop, "key", "alt+r");
    KYMO_AWAIT(is_drawn(desktop, "Name, Then Its Callers"));
    g_autofree char *tree = kymo_desktop_save_as(desktop, "ctrl+shift+e", "tree.csv");
    g_assert_true(g_pattern_match_simple(
        "depth,name,count,share,self_ns\n0,main (*),,1.0,*\n1,second,1,0.*\n", tree));

    kymo_xdotool(desktop, "key", "alt+l");
    kymo_desktop_point_at(desktop, 200, kymo_desktop_await(desktop, NULL, "Totals by name").y + 42);
    kymo_desktop_click_here(desktop, 2);
    kymo_desktop_await(desktop, NULL, "Callees");
    g_autofree char *callers = kymo_desktop_save_as(desktop, "ctrl+shift+e", "callers.csv");
    g_autofree char *dur =
        kymo_test_query(kymo_test_path("a.kymo"), "SELECT dur FROM blocks WHERE name = 'second'");
    g_autofree char *expected =
        g_strdup_printf("caller,count,share,total_ns\nouter <b>&,1,1.0,%s\n", dur);
    g_assert_cmpstr(callers, ==, expected);
    kymo_desktop_close_viewer(desktop);
}

static void test_a_bar_leads_to_its_block(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    kymo_test_record("a.kymo", KYMO_WORDS(kymo_test_program("staged-run"), "block:step:100",
                                          "block:step:100", "block:step:7000000", "block:other:5"));
    kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    kymo_xdotool(desktop, "key", "alt+3");
    kymo_desktop_await(desktop, NULL, "3 blocks*median 100 ns*p99 7.00 ms");
    kymo_xdotool(desktop, "key", "Home");
    kymo_desktop_await(desktop, "label", "2 blocks from 100 ns to *");
    kymo_xdotool(desktop, "key", "Right");
    kymo_desktop_await(desktop, "label", "1 block from * ms");
    g_autofree char *picture = kymo_desktop_save_as(desktop, "ctrl+e", "histogram.svg");
    kymo_assert_contains(picture, "<svg");
    kymo_xdotool(desktop, "key", "Return", "Return");
    kymo_desktop_await(desktop, "label", "Self time");
    kymo_desktop_await(desktop, "label", "7*ms");

    kymo_xdotool(desktop, "key", "alt+5");
    kymo_desktop_await(desktop, "label", "* listed · 0 off");
    kymo_xdotool(desktop, "key", "alt+o", "alt+3");
    kymo_desktop_await(desktop, NULL, "0 blocks");
    kymo_desktop_close_viewer(desktop);
}

static void run_sql(KymoDesktop *desktop, const char *sql)
{
    kymo_xdotool(desktop, "key", "alt+4");
    kymo_desktop_click(desktop, NULL, "Query");
    kymo_xdotool(desktop, "key", "ctrl+a", "type", sql);
    kymo_xdotool(desktop, "key", "ctrl+Return");
}

static void open_first_result(KymoDesktop *desktop)
{
    kymo_desktop_point_at(desktop, 60, kymo_desktop_await(desktop, NULL, "Results").y + 42);
    kymo_desktop_click_here(desktop, 2);
}

#define ENDLESS "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

static void test_sql_console(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    view_scene(desktop);
    run_sql(desktop, "DELETE FROM descriptors");
    kymo_desktop_await(desktop, "label", "attempt to write a readonly database");
    run_sql(desktop, ENDLESS "SELECT max(i) FROM n");
    /* By its key: the button is announced before it has its place, so a click can miss. */
    kymo_desktop_await(desktop, NULL, "*Cancel");
    KYMO_AWAIT(kymo_desktop_shows(desktop, "label", "Cancelled") ||
               (kymo_xdotool(desktop, "key", "alt+c"), FALSE));
    run_sql(desktop, ENDLESS "SELECT i FROM n");
    kymo_desktop_await(desktop, "label", "Only the first 100,000 rows*");

    /* Copied and pasted, this table is a query. */
    run_sql(desktop, "SELECT '4000 + 242' AS \"SELECT\"");
    kymo_desktop_await(desktop, "label", "4000 + 242");
    kymo_xdotool(desktop, "key", "ctrl+shift+c");
    KYMO_AWAIT(kymo_desktop_shows(desktop, "label", "4242") ||
               (kymo_xdotool(desktop, "key", "ctrl+a", "ctrl+v", "sleep", "0.2", "key",
                             "ctrl+Return", "sleep", "0.3"),
                FALSE));

    run_sql(desktop, "SELECT id AS x FROM blocks WHERE name = 'second'");
    kymo_desktop_await(desktop, "label", "1 row in *timeline");
    open_first_result(desktop);
    kymo_desktop_await(desktop, "label", "Self time");
    run_sql(desktop, "SELECT name, 1000 AS ts, 2000000 AS dur FROM blocks WHERE id <= :block");
    kymo_desktop_await(desktop, "label", "3 rows in *");
    open_first_result(desktop);
    kymo_desktop_await(desktop, "label", "Self time");
    run_sql(desktop, "SELECT :from AS a, :to AS b UNION SELECT 5000, 'x,y'");
    kymo_desktop_await(desktop, "label", "2 rows in *");
    kymo_xdotool(desktop, "key", "Tab", "Tab", "Tab", "ctrl+1");
    g_autofree char *csv = kymo_desktop_save_as(desktop, "ctrl+shift+e", "rows.csv");
    g_assert_cmpstr(csv, ==, "a,b\n5000,\"x,y\"\n1000,2001000\n");
    kymo_desktop_close_viewer(desktop);
}

static void test_environment_has_every_row(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    kymo_test_edit_trace(kymo_test_record_scene("a.kymo"),
                         ENDLESS "INSERT INTO environment (pid, section, key, value) SELECT 0, "
                                 "'z', 'key' || i, i FROM n LIMIT 3000");
    kymo_desktop_view(desktop, KYMO_WORDS("a.kymo"));
    kymo_xdotool(desktop, "key", "alt+6");
    kymo_desktop_await(desktop, NULL, "Search the environment");
    kymo_xdotool(desktop, "type", "key3000");
    kymo_desktop_await(desktop, NULL, "key3000");
    g_autofree char *csv = kymo_desktop_save_as(desktop, "ctrl+shift+e", "facts.csv");
    g_assert_cmpstr(csv, ==, "section,key,value,pid\nz,key3000,3000,\n");
    kymo_desktop_close_viewer(desktop);
}

static void test_comparison_follows_what_is_hidden(KymoDesktop *desktop, gconstpointer unused)
{
    if (desktop->server == NULL)
        return;
    const char *staged = kymo_test_program("staged-run");
    kymo_test_record("base.kymo", KYMO_WORDS(staged, "block:grew:1000", "block:noise:4000"));
    kymo_test_record("a.kymo", KYMO_WORDS(staged, "block:grew:3000", "block:noise:1000"));
    kymo_desktop_view(desktop, KYMO_WORDS("base.kymo", "a.kymo"));
    kymo_desktop_await(desktop, NULL, "Changes");
    kymo_xdotool(desktop, "key", "alt+5", "alt+b");
    kymo_desktop_await(desktop, "label", "* listed *");
    kymo_xdotool(desktop, "type", "noise");
    kymo_desktop_await(desktop, "label", "1 of * listed *");
    kymo_xdotool(desktop, "key", "alt+o");
    kymo_desktop_click(desktop, NULL, "Compare");
    kymo_desktop_await(desktop, NULL, "grew\n*");
    g_autofree char *csv = kymo_desktop_save_as(desktop, "ctrl+shift+e", "changes.csv");
    g_assert_cmpstr(strchr(csv, '\n'), ==,
                    "\ngrew,block,1,1,1000,3000,1000,3000,1000,3000,1000,3000\n");
    kymo_desktop_close_viewer(desktop);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/pages/flame-graph-by-keyboard", set_up, test_flame_graph_by_keyboard);
    kymo_desktop_add("/pages/a-bar-leads-to-its-block", set_up, test_a_bar_leads_to_its_block);
    kymo_desktop_add("/pages/sql-console", set_up, test_sql_console);
    kymo_desktop_add("/pages/environment-has-every-row", set_up, test_environment_has_every_row);

    kymo_desktop_add("/pages/comparison-follows-what-is-hidden", set_up,
                     test_comparison_follows_what_is_hidden);
    return g_test_run();
}
