#include "tests/support/desktop.h"

#include <cairo-xlib.h>
#include <signal.h>
#include <sys/prctl.h>

#define BUS_CONFIGURATION "/usr/share/defaults/at-spi2/accessibility.conf"

static void end_with_parent(gpointer data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static char *dup_bus_address(void)
{
    g_autofree char *path = g_dbus_address_escape_value(kymo_test_path("bus"));
    return g_strconcat("unix:path=", path, NULL);
}

GSubprocess *kymo_desktop_launch(KymoDesktop *desktop, const char *const *argv)
{
    g_autofree char *bus = dup_bus_address();
    const char *folder = kymo_test_folder();
    /* GTK and Fontconfig keep memory until exit, which the leak checker would report. The
     * stack of an allocation cannot be followed beyond GLib, which has no frame pointers. */
    const char *const settings[][2] = {
        {"DISPLAY", desktop->setting ? strchr(desktop->setting, ':') : ""},
        {"GDK_BACKEND", "x11"},
        {"GSK_RENDERER", "cairo"},
        {"GTK_A11Y", "atspi"},
        {"AT_SPI_BUS_ADDRESS", bus},
        {"GSETTINGS_BACKEND", "memory"},
        {"DBUS_SESSION_BUS_ADDRESS", bus}, /* GTK 4.8 has no accessibility without one */
        {"XDG_DATA_HOME", folder},
        {"XDG_CONFIG_HOME", folder},
        {"XDG_STATE_HOME", folder},
        {"G_DEBUG", "fatal-criticals"},
        {"ASAN_OPTIONS", "detect_leaks=0:malloc_context_size=2"},
    };
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
    g_subprocess_launcher_set_cwd(launcher, folder);
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++)
        g_subprocess_launcher_setenv(launcher, settings[i][0], settings[i][1], TRUE);
    g_autoptr(GError) error = NULL;
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    g_assert_no_error(error);
    return process;
}

/* Both servers print a line once they listen. */
static char *read_first_line(GSubprocess *process)
{
    g_autoptr(GDataInputStream) out =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(process));
    g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(out), FALSE);
    char *line = g_data_input_stream_read_line(out, NULL, NULL, NULL);
    g_assert_nonnull(line);
    return line;
}

static void start_bus(KymoDesktop *desktop)
{
    g_autofree char *wanted = dup_bus_address();
    desktop->bus = kymo_desktop_launch(
        desktop, KYMO_WORDS("dbus-daemon", "--config-file", BUS_CONFIGURATION, "--nofork",
                            "--syslog-only", "--address", wanted, "--print-address=1"));
    g_autofree char *address = read_first_line(desktop->bus);
    g_autoptr(GError) error = NULL;
    desktop->accessibility =
        g_dbus_connection_new_for_address_sync(address,
                                               G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                   G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                               NULL, NULL, &error);
    g_assert_no_error(error);
}

static void stop(GSubprocess *process)
{
    g_subprocess_send_signal(process, SIGTERM);
    g_subprocess_wait(process, NULL, NULL);
    g_object_unref(process);
}

static void tear_down(gpointer data)
{
    KymoDesktop *desktop = data;
    if (desktop->viewer != NULL)
        kymo_desktop_close_viewer(desktop);
    g_dbus_connection_close_sync(desktop->accessibility, NULL, NULL);
    g_object_unref(desktop->accessibility);
    stop(desktop->bus);
    XCloseDisplay(desktop->display);
    stop(desktop->server);
    g_free(desktop->setting);
}

gboolean kymo_desktop_start(KymoDesktop *desktop, int width, int height)
{
    g_autofree char *xvfb = g_find_program_in_path("Xvfb");
    g_autofree char *driver = g_find_program_in_path("xdotool");
    if (xvfb == NULL || driver == NULL || !g_file_test(BUS_CONFIGURATION, G_FILE_TEST_EXISTS)) {
        g_test_skip("Xvfb, xdotool or at-spi2-core is not installed");
        return FALSE;
    }
#ifdef __SANITIZE_ADDRESS__
    /* Animations are GTK's code, and a quarter of the time. The plain build's run has them. */
    kymo_test_write("gtk-4.0/settings.ini", "[Settings]\ngtk-enable-animations=false\n");
#endif
    g_autofree char *screen = g_strdup_printf("%dx%dx24", width, height);
    desktop->width = width;
    desktop->height = height;
    desktop->server =
        kymo_desktop_launch(desktop, KYMO_WORDS(xvfb, "-displayfd", "1", "-noreset", "-nolisten",
                                                "tcp", "-screen", "0", screen));
    g_autofree char *number = read_first_line(desktop->server);
    desktop->setting = g_strconcat("DISPLAY=:", number, NULL);
    desktop->display = XOpenDisplay(strchr(desktop->setting, ':'));
    g_assert_nonnull(desktop->display);
    /* A stall between a key's press and its release would type it many times. */
    XAutoRepeatOff(desktop->display);
    XSync(desktop->display, False);
    start_bus(desktop);
    /* A fixture's own tear-down would come after the case's folder, with the bus's socket, has
     * gone. */
    g_test_queue_destroy(tear_down, desktop);
    return TRUE;
}

void kymo_desktop_view(KymoDesktop *desktop, const char *const *traces)
{
    const char *first = traces ? traces[0] : NULL, *second = first ? traces[1] : NULL;
    desktop->viewer = kymo_desktop_launch(
        desktop, first ? KYMO_WORDS(kymo_test_program("kymo"), "view", first, second)
                       : KYMO_WORDS(kymo_test_program("kymo-viewer")));
    kymo_desktop_focus(desktop, first ? " Kymo$" : "^Kymo$");
}

void kymo_desktop_close_viewer(KymoDesktop *desktop)
{
    kymo_desktop_focus(desktop, "Kymo$");
    kymo_xdotool(desktop, "key", "ctrl+w");
    g_assert_true(g_subprocess_wait_check(desktop->viewer, NULL, NULL));
    g_clear_object(&desktop->viewer);
}

void kymo_desktop_point_at(KymoDesktop *desktop, int x, int y)
{
    g_autofree char *x_text = g_strdup_printf("%d", x);
    g_autofree char *y_text = g_strdup_printf("%d", y);
    kymo_xdotool(desktop, "mousemove", x_text, y_text);
}

/* On a busy machine GTK can lose a click if it draws between the press and the release, so the
 * viewer gets both at once. A stall in a pause would part the two of a double click. */
void kymo_desktop_click_here(KymoDesktop *desktop, int n_clicks)
{
    g_autofree char *count = g_strdup_printf("%d", n_clicks);
    g_subprocess_send_signal(desktop->viewer, SIGSTOP);
    kymo_xdotool(desktop, "click", "--repeat", count, "--delay", "0", "1");
    g_subprocess_send_signal(desktop->viewer, SIGCONT);
}

void kymo_desktop_drag(KymoDesktop *desktop, const char *button, int x, int y, int to_x, int to_y)
{
    const int steps = 4;
    kymo_desktop_point_at(desktop, x, y);
    kymo_xdotool(desktop, "mousedown", button);
    for (int i = 1; i <= steps; i++)
        kymo_desktop_point_at(desktop, x + (to_x - x) * i / steps, y + (to_y - y) * i / steps);
    kymo_xdotool(desktop, "mouseup", button);
}

/* The search fails if any window vanishes under it, and focusing does if that one is closing. */
static gboolean try_to_focus(KymoDesktop *desktop, const char *title)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(
        KYMO_WORDS("xdotool", "search", "--onlyvisible", "--name", title, "windowfocus", "--sync"),
        KYMO_WORDS(desktop->setting));
    return run->status == 0;
}

/* Without a window manager, nothing else gives a window the keyboard. */
void kymo_desktop_focus(KymoDesktop *desktop, const char *title)
{
    KYMO_AWAIT(try_to_focus(desktop, title));
}

cairo_surface_t *kymo_desktop_screenshot(KymoDesktop *desktop)
{
    Display *display = desktop->display;
    g_autoptr(cairo_surface_t) screen =
        cairo_xlib_surface_create(display, DefaultRootWindow(display), DefaultVisual(display, 0),
                                  desktop->width, desktop->height);
    cairo_surface_t *copy =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, desktop->width, desktop->height);
    cairo_t *cr = cairo_create(copy);
    cairo_set_source_surface(cr, screen, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
    return copy;
}

cairo_rectangle_int_t kymo_desktop_see(KymoDesktop *desktop, guint32 color)
{
    g_autoptr(cairo_surface_t) picture = kymo_desktop_screenshot(desktop);
    return find_color(picture, color);
}

/* The dialog ignores Return until it has read its folder. Once it has closed, the key would go to
 * the window behind. */
void kymo_desktop_confirm_saving(KymoDesktop *desktop, const char *name)
{
    KYMO_AWAIT(g_file_test(kymo_test_path(name), G_FILE_TEST_EXISTS) ||
               (try_to_focus(desktop, "^Save ") &&
                (kymo_xdotool(desktop, "key", "Return", "sleep", "0.4"), FALSE)));
}

char *kymo_desktop_save_as(KymoDesktop *desktop, const char *keys, const char *name)
{
    kymo_xdotool(desktop, "key", keys);
    kymo_desktop_focus(desktop, "^Save ");
    kymo_desktop_await(desktop, NULL, "*Save");
    kymo_xdotool(desktop, "key", "ctrl+a", "type", kymo_test_path(name));
    kymo_desktop_confirm_saving(desktop, name);
    kymo_desktop_focus(desktop, " Kymo$");
    return kymo_test_read(name);
}
