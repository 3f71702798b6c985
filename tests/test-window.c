/* Drives the real viewer on an X server of its own, and reads its pixels back. */
#include <cairo-xlib.h>
#include <gio/gio.h>
#include <signal.h>
#include <sys/prctl.h>

#include "tests/picture.h"
#include "tests/support/support.h"

#define WIDTH 1360
#define HEIGHT 820
/* The differential flame graph's fullest colours in the light theme. */
#define GREW 0xe46d16
#define SHRANK 0x458ce3
#define PATIENCE_US (30 * G_USEC_PER_SEC)

typedef struct {
    GSubprocess *server, *viewer;
    Display *display;
    char *setting; /* DISPLAY=... */
} Desktop;

#define AWAIT(condition)                                                                      \
    for (gint64 end_us = g_get_monotonic_time() + PATIENCE_US; !(condition); g_usleep(30000)) \
        if (g_get_monotonic_time() > end_us)                                                  \
    g_error("%s: never saw %s", G_STRLOC, #condition)

#define xdotool(desktop, ...) \
    g_free(kymo_test_output(KYMO_WORDS("xdotool", __VA_ARGS__), KYMO_WORDS((desktop)->setting)))

static void end_with_parent(gpointer data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GSubprocess *start(const char *const *argv, const char *const *settings)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
    g_subprocess_launcher_set_cwd(launcher, kymo_test_folder());
    for (; settings != NULL && *settings != NULL; settings += 2)
        g_subprocess_launcher_setenv(launcher, settings[0], settings[1], TRUE);
    g_autoptr(GError) error = NULL;
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    g_assert_no_error(error);
    return process;
}

static cairo_rectangle_int_t see(Desktop *desktop, guint32 color)
{
    Display *display = desktop->display;
    g_autoptr(cairo_surface_t) screen = cairo_xlib_surface_create(
        display, DefaultRootWindow(display), DefaultVisual(display, 0), WIDTH, HEIGHT);
    g_autoptr(cairo_surface_t) copy = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    cairo_t *cr = cairo_create(copy);
    cairo_set_source_surface(cr, screen, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
    return find_color(copy, color);
}

static void point_at(Desktop *desktop, int x, int y)
{
    g_autofree char *x_text = g_strdup_printf("%d", x);
    g_autofree char *y_text = g_strdup_printf("%d", y);
    xdotool(desktop, "mousemove", x_text, y_text);
}

/* Without a window manager, nothing else gives a window the keyboard. */
static void focus(Desktop *desktop, const char *title)
{
    xdotool(desktop, "search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync");
}

/* The viewer opens a.kymo, or with data compares it to base.kymo. */
static void set_up(Desktop *desktop, gconstpointer data)
{
    g_autofree char *xvfb = g_find_program_in_path("Xvfb");
    g_autofree char *driver = g_find_program_in_path("xdotool");
    if (xvfb == NULL || driver == NULL) {
        g_test_skip("Xvfb or xdotool is not installed");
        return;
    }
    const char *staged = kymo_test_program("staged-run");
    if (data == NULL) {
        kymo_test_record("a.kymo", KYMO_WORDS(kymo_test_program("scene")));
    } else {
        kymo_test_record("base.kymo",
                         KYMO_WORDS(staged, "block:grew:1000000", "block:shrank:4000000"));
        kymo_test_record("a.kymo",
                         KYMO_WORDS(staged, "block:grew:3000000", "block:shrank:1000000"));
    }
    desktop->server = start(KYMO_WORDS(xvfb, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0",
                                       G_STRINGIFY(WIDTH) "x" G_STRINGIFY(HEIGHT) "x24"),
                            NULL);
    g_autoptr(GDataInputStream) out =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(desktop->server));
    g_autofree char *number = g_data_input_stream_read_line(out, NULL, NULL, NULL);
    g_assert_nonnull(number);
    desktop->setting = g_strconcat("DISPLAY=:", number, NULL);
    const char *name = strchr(desktop->setting, ':');
    desktop->display = XOpenDisplay(name);
    g_assert_nonnull(desktop->display);
    /* GTK and Fontconfig keep memory until exit, which the leak checker would report. */
    desktop->viewer =
        start(KYMO_WORDS(kymo_test_program("kymo"), "view", data ? "base.kymo" : "a.kymo",
                         data ? "a.kymo" : NULL),
              KYMO_WORDS("DISPLAY", name, "GDK_BACKEND", "x11", "GSK_RENDERER", "cairo", "GTK_A11Y",
                         "none", "GSETTINGS_BACKEND", "memory", "DBUS_SESSION_BUS_ADDRESS",
                         "disabled:", "XDG_DATA_HOME", kymo_test_folder(), "XDG_CONFIG_HOME",
                         kymo_test_folder(), "G_DEBUG", "fatal-criticals", "ASAN_OPTIONS",
                         "detect_leaks=0"));
    AWAIT(see(desktop, data ? GREW : FIRST).width > 0);
    focus(desktop, "a.kymo");
}

static void tear_down(Desktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    focus(desktop, "a.kymo");
    xdotool(desktop, "key", "ctrl+w");
    g_assert_true(g_subprocess_wait_check(desktop->viewer, NULL, NULL));
    XCloseDisplay(desktop->display);
    g_subprocess_send_signal(desktop->server, SIGTERM);
    g_subprocess_wait(desktop->server, NULL, NULL);
    g_object_unref(desktop->viewer);
    g_object_unref(desktop->server);
    g_free(desktop->setting);
}

static void test_keys_and_wheel_move_the_timeline(Desktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    cairo_rectangle_int_t first = see(desktop, FIRST), second = see(desktop, SECOND);
    point_at(desktop, first.x + first.width / 2, first.y + 8);
    xdotool(desktop, "key", "w", "w", "w", "w", "w", "w", "w", "w");
    AWAIT(see(desktop, SECOND).width == 0);
    xdotool(desktop, "key", "0");
    AWAIT(see(desktop, SECOND).width == second.width);
    xdotool(desktop, "keydown", "ctrl", "click", "4", "keyup", "ctrl");
    AWAIT(see(desktop, SECOND).x > second.x);
    xdotool(desktop, "key", "0");
    AWAIT(see(desktop, SECOND).x == second.x);

    /* The details pane shows the chosen block's colour. */
    point_at(desktop, second.x + second.width / 2, second.y + 8);
    xdotool(desktop, "click", "1");
    AWAIT(see(desktop, SECOND).height > 100);
    xdotool(desktop, "key", "f");
    AWAIT(see(desktop, FIRST).width < first.width / 4);
}

static void test_flame_graph_follows_the_range(Desktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    cairo_rectangle_int_t second = see(desktop, SECOND);
    point_at(desktop, second.x + 20, second.y + 8);
    xdotool(desktop, "mousedown", "3", "mousemove_relative", "40", "0", "mousemove_relative", "40",
            "0", "mouseup", "3");
    AWAIT(see(desktop, 0x1c71d8).width > 70);
    xdotool(desktop, "key", "alt+2");
    AWAIT(see(desktop, SECOND).width > 1200 && see(desktop, FIRST).width == 0);
    xdotool(desktop, "key", "alt+1", "Escape", "alt+2");
    AWAIT(see(desktop, FIRST).height > 100);
    cairo_rectangle_int_t first = see(desktop, FIRST);
    point_at(desktop, first.x + first.width - 10, first.y + 8);
    xdotool(desktop, "click", "1");
    AWAIT(see(desktop, SECOND).width < 20 && see(desktop, FIRST).width > 1200);
}

static void test_saved_switches_change_the_next_run(Desktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    xdotool(desktop, "key", "alt+3");
    AWAIT(see(desktop, FIRST).width > 0 && see(desktop, FIRST).width < 20);
    xdotool(desktop, "type", "FIRST");
    AWAIT(see(desktop, SECOND).width == 0 && see(desktop, FIRST).width > 0);
    point_at(desktop, 30, see(desktop, FIRST).y + 6);
    xdotool(desktop, "click", "1", "sleep", "0.5", "key", "alt+1");
    AWAIT(see(desktop, SECOND).width > 20 && see(desktop, FIRST).width == 0);

    xdotool(desktop, "key", "ctrl+s");
    focus(desktop, "Save Flags");
    AWAIT(g_file_test(kymo_test_path("kymo.flags"), G_FILE_TEST_EXISTS) ||
          (xdotool(desktop, "key", "Return", "sleep", "0.5"), FALSE));
    g_free(kymo_test_kymo_output("record", "--flags", "kymo.flags", "-o", "b.kymo", "--",
                                 kymo_test_program("scene")));
    kymo_assert_query(kymo_test_path("b.kymo"), "SELECT name FROM blocks ORDER BY ts",
                      "outer <b>&\nsecond");
}

static void test_comparison_zooms_on_a_click(Desktop *desktop, gconstpointer data)
{
    if (desktop->server == NULL)
        return;
    AWAIT(see(desktop, SHRANK).width > 100);
    cairo_rectangle_int_t grew = see(desktop, GREW), shrank = see(desktop, SHRANK);
    g_assert_cmpint(ABS(grew.width - 3 * shrank.width), <, 10);
    point_at(desktop, shrank.x + 20, shrank.y + 8);
    xdotool(desktop, "click", "1");
    AWAIT(see(desktop, GREW).width == 0 && see(desktop, SHRANK).width > grew.width);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
#define ADD(path, test) g_test_add(path, Desktop, NULL, set_up, test, tear_down)
    ADD("/window/keys-and-wheel-move-the-timeline", test_keys_and_wheel_move_the_timeline);
    ADD("/window/flame-graph-follows-the-range", test_flame_graph_follows_the_range);
    ADD("/window/saved-switches-change-the-next-run", test_saved_switches_change_the_next_run);
    g_test_add("/window/comparison-zooms-on-a-click", Desktop, "two runs", set_up,
               test_comparison_zooms_on_a_click, tear_down);
    return g_test_run();
}
