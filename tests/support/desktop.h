/* The real viewer on an X server of its own. Input is real, through xdotool. What the window shows
 * is read from its pixels, or from its accessibility tree on a private bus. */
#pragma once

#include <X11/Xlib.h>
#include <gio/gio.h>

#include "tests/picture.h"
#include "tests/support/support.h"

/* The fixture of a case. */
typedef struct {
    GSubprocess *server, *bus, *viewer;
    Display *display;
    GDBusConnection *accessibility;
    char *setting; /* DISPLAY=... */
    int width, height;
} KymoDesktop;

#define KYMO_PATIENCE_US (90 * G_USEC_PER_SEC)

#define KYMO_AWAIT(condition)                                                                      \
    for (gint64 end_us = g_get_monotonic_time() + KYMO_PATIENCE_US; !(condition); g_usleep(30000)) \
        if (g_get_monotonic_time() > end_us)                                                       \
    g_error("%s: never saw %s", G_STRLOC, #condition)

/* FALSE, with the test skipped and server left NULL, if a tool is not installed. Else all is
 * stopped when the case ends. */
gboolean kymo_desktop_start(KymoDesktop *desktop, int width, int height);

/* Starts 'kymo view' in the case's folder, and gives it the keyboard once the last trace is open.
 * Without traces, starts the bare viewer. */
void kymo_desktop_view(KymoDesktop *desktop, const char *const *traces);

/* Closes the viewer by its shortcut, and checks that it ends well. */
void kymo_desktop_close_viewer(KymoDesktop *desktop);

/* Adds a case that takes a KymoDesktop. set_up may be NULL. */
#define kymo_desktop_add(path, set_up, test) g_test_add(path, KymoDesktop, NULL, set_up, test, NULL)

/* Starts another X client in the case's folder. It ends with the test. (transfer full) */
GSubprocess *kymo_desktop_launch(KymoDesktop *desktop, const char *const *argv);

#define kymo_xdotool(desktop, ...) \
    g_free(kymo_test_output(KYMO_WORDS("xdotool", __VA_ARGS__), KYMO_WORDS((desktop)->setting)))

void kymo_desktop_point_at(KymoDesktop *desktop, int x, int y);
void kymo_desktop_click_here(KymoDesktop *desktop, int n_clicks);
void kymo_desktop_drag(KymoDesktop *desktop, const char *button, int x, int y, int to_x, int to_y);

/* Gives the keyboard to the window whose title matches a regular expression. */
void kymo_desktop_focus(KymoDesktop *desktop, const char *title);

/* The box around all pixels of a colour; its width is 0 if there are none. */
cairo_rectangle_int_t kymo_desktop_see(KymoDesktop *desktop, guint32 color);

/* (transfer full) */
cairo_surface_t *kymo_desktop_screenshot(KymoDesktop *desktop);

/* Below, role is NULL or an AT-SPI role such as "label" or "button", and pattern is a glob for
 * a widget's accessible name or description. Boxes are in the widget's own window. */
gboolean kymo_desktop_shows(KymoDesktop *desktop, const char *role, const char *pattern);

/* Waits for the first such widget. If none comes, it fails with a listing of the tree. */
cairo_rectangle_int_t kymo_desktop_await(KymoDesktop *desktop, const char *role,
                                         const char *pattern);

/* Waits for the first that a click would reach, then clicks its middle. */
void kymo_desktop_click(KymoDesktop *desktop, const char *role, const char *pattern);

/* Accepts the open dialog, and waits for the file of that name. */
void kymo_desktop_confirm_saving(KymoDesktop *desktop, const char *name);

/* Presses keys that open a dialog, and saves under a name there. Gives the file's contents.
 * (transfer full) */
char *kymo_desktop_save_as(KymoDesktop *desktop, const char *keys, const char *name);

/* A line for each widget that has a name: "role: name", then " (description)". (transfer full) */
char *kymo_desktop_read(KymoDesktop *desktop);
