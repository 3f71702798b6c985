/* Watches the real viewer from outside, and prints "name value" lines for viewer-scale. It needs a
 * display of its own, and a trace of scale-workload. usage: scale-window VIEWER TRACE */
#include <X11/Xutil.h>
#include <gio/gio.h>
#include <poll.h>
#include <stdlib.h>

#define JOB_COLOR 0x62a0ea
#define PATIENCE_MS 20000

/* Zooms from the whole trace to nanoseconds and back, with pans, scrolls and a search between. */
static const char input[] =
    "xdotool mousemove 1000 400; for round in 1 2 3 4 5 6 7; do"
    " xdotool key --delay 30 w w w w w w w w w w d d d d d d Down Down Up; done;"
    " xdotool key slash; xdotool type --delay 60 cull; xdotool key --delay 400 ctrl+Return Return"
    " Escape Escape; xdotool key --delay 30 --repeat 70 s";

static double now_ms(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

static void give_up_after(double start_ms, const char *what)
{
    if (now_ms() - start_ms < PATIENCE_MS)
        return;
    g_printerr("scale-window: %s\n", what);
    exit(2);
}

static gboolean shows_blocks(Display *display)
{
    const int width = 1000, height = 300;
    XImage *image =
        XGetImage(display, DefaultRootWindow(display), 200, 170, width, height, AllPlanes, ZPixmap);
    gboolean found = FALSE;
    for (int y = 0; y < height; y += 10)
        for (int x = 0; x < width; x++)
            found |= (XGetPixel(image, x, y) & 0xffffff) == JOB_COLOR;
    XDestroyImage(image);
    return found;
}

static Window find_window(Display *display)
{
    Window root, child;
    int place;
    unsigned mask;
    XWarpPointer(display, None, DefaultRootWindow(display), 0, 0, 0, 0, 600, 20);
    XQueryPointer(display, DefaultRootWindow(display), &root, &child, &place, &place, &place,
                  &place, &mask);
    return child;
}

/* GTK answers a window manager's ping from its main loop, so the wait is a stall of that. */
static double ping_ms(Display *display, Window window)
{
    XEvent event = {.xclient = {.type = ClientMessage,
                                .window = window,
                                .message_type = XInternAtom(display, "WM_PROTOCOLS", False),
                                .format = 32,
                                .data.l = {(long)XInternAtom(display, "_NET_WM_PING", False),
                                           CurrentTime, (long)window}}};
    double start_ms = now_ms();
    XSendEvent(display, window, False, NoEventMask, &event);
    while (!XCheckTypedEvent(display, ClientMessage, &event)) {
        poll(&(struct pollfd){ConnectionNumber(display), POLLIN, 0}, 1, 100);
        give_up_after(start_ms, "the viewer does not answer");
    }
    return now_ms() - start_ms;
}

static void print_peak_memory(GSubprocess *process, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%s/status", g_subprocess_get_identifier(process));
    g_autofree char *status = NULL;
    if (g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "VmHWM:") != NULL)
        g_print("%s %.1f\n", name, strtod(strstr(status, "VmHWM:") + 6, NULL) * 1024 / 1e6);
}

static void on_ended(GObject *process, GAsyncResult *result, gpointer has_ended)
{
    *(gboolean *)has_ended = TRUE;
}

int main(int argc, char **argv)
{
    Display *display = argc == 3 ? XOpenDisplay(NULL) : NULL;
    double start_ms = now_ms(), longest_ms = 0;
    g_autoptr(GSubprocess) viewer =
        display ? g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, argv[1], argv[2], NULL) : NULL;
    if (viewer == NULL) {
        g_printerr("usage: scale-window VIEWER TRACE, with a display\n");
        return 2;
    }
    for (; !shows_blocks(display); g_usleep(10000))
        give_up_after(start_ms, "no picture came");
    g_print("first_picture %.0f\n", now_ms() - start_ms);
    print_peak_memory(viewer, "first_memory");

    Window window = find_window(display);
    XResizeWindow(display, window, DisplayWidth(display, 0), DisplayHeight(display, 0));
    XSetInputFocus(display, window, RevertToParent, CurrentTime);
    XSelectInput(display, DefaultRootWindow(display), SubstructureNotifyMask);
    XSync(display, False);
    g_usleep(G_USEC_PER_SEC / 2);
    gboolean has_ended = FALSE;
    g_autoptr(GSubprocess) user =
        g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, "sh", "-ec", input, NULL);
    g_subprocess_wait_async(user, NULL, on_ended, &has_ended);
    while (!g_atomic_int_get(&has_ended)) {
        g_main_context_iteration(NULL, FALSE);
        double stall_ms = ping_ms(display, window);
        longest_ms = MAX(longest_ms, stall_ms);
        g_usleep(2000);
    }
    g_print("stall %.1f\n", longest_ms);
    print_peak_memory(viewer, "last_memory");
    g_subprocess_force_exit(viewer);
    g_subprocess_wait(viewer, NULL, NULL);
    XCloseDisplay(display);
    return g_subprocess_get_successful(user) ? 0 : 2;
}
