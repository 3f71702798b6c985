/* The half of desktop.h that reads widgets as a screen reader does, over AT-SPI. */
#include "tests/support/desktop.h"

#define ACCESSIBLE "org.a11y.atspi.Accessible"
#define WINDOW_COORDINATES 1

typedef struct {
    GDBusConnection *bus;
    const char *role, *pattern; /* what to stop at, unless pattern is NULL */
    cairo_rectangle_int_t box;
    GString *listing;
} Walk;

typedef struct {
    const char *owner, *path;
} Widget;

/* The first value of the reply, or NULL: widgets may go away while they are read. */
static GVariant *ask(Walk *walk, Widget widget, const char *interface, const char *method,
                     GVariant *parameters)
{
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_sync(walk->bus, widget.owner, widget.path, interface, method,
                                    parameters, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
    return reply ? g_variant_get_child_value(reply, 0) : NULL;
}

static gboolean is_wanted(Walk *walk, Widget widget, const char *name, const char *description)
{
    if (walk->pattern != NULL && !g_pattern_match_simple(walk->pattern, name) &&
        !g_pattern_match_simple(walk->pattern, description))
        return FALSE;
    g_autoptr(GVariant) role = ask(walk, widget, ACCESSIBLE, "GetRoleName", NULL);
    g_autoptr(GVariant) box = ask(walk, widget, "org.a11y.atspi.Component", "GetExtents",
                                  g_variant_new("(u)", WINDOW_COORDINATES));
    if (role == NULL || box == NULL)
        return FALSE;
    g_variant_get(box, "(iiii)", &walk->box.x, &walk->box.y, &walk->box.width, &walk->box.height);
    if (walk->box.width <= 0)
        return FALSE;
    if (walk->pattern != NULL)
        return walk->role == NULL || g_str_equal(walk->role, g_variant_get_string(role, NULL));
    g_string_append_printf(walk->listing, "%s: %s", g_variant_get_string(role, NULL), name);
    if (*description != '\0' && !g_str_equal(name, description))
        g_string_append_printf(walk->listing, " (%s)", description);
    g_string_append_c(walk->listing, '\n');
    return FALSE;
}

static gboolean visit_children(Walk *walk, Widget parent)
{
    g_autoptr(GVariant) children = ask(walk, parent, ACCESSIBLE, "GetChildren", NULL);
    for (gsize i = 0; children != NULL && i < g_variant_n_children(children); i++) {
        Widget widget;
        g_variant_get_child(children, i, "(&s&o)", &widget.owner, &widget.path);
        g_autoptr(GVariant) properties = ask(walk, widget, "org.freedesktop.DBus.Properties",
                                             "GetAll", g_variant_new("(s)", ACCESSIBLE));
        const char *name = "", *description = "";
        int n_children = 1;
        if (properties == NULL)
            continue;
        g_variant_lookup(properties, "Name", "&s", &name);
        g_variant_lookup(properties, "Description", "&s", &description);
        g_variant_lookup(properties, "ChildCount", "i", &n_children);
        /* A widget without a name goes by its type's. */
        gboolean is_named =
            *name != '\0' && !g_str_has_prefix(name, "Gtk") && !g_str_has_prefix(name, "Adw");
        if (((is_named || *description != '\0') && is_wanted(walk, widget, name, description)) ||
            (n_children > 0 && visit_children(walk, widget)))
            return TRUE;
    }
    return FALSE;
}

static gboolean visit_all(Walk *walk)
{
    return visit_children(walk,
                          (Widget){"org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"});
}

gboolean kymo_desktop_shows(KymoDesktop *desktop, const char *role, const char *pattern)
{
    return visit_all(&(Walk){.bus = desktop->accessibility, .role = role, .pattern = pattern});
}

char *kymo_desktop_read(KymoDesktop *desktop)
{
    Walk walk = {.bus = desktop->accessibility, .listing = g_string_new(NULL)};
    visit_all(&walk);
    return g_string_free(walk.listing, FALSE);
}

cairo_rectangle_int_t kymo_desktop_await(KymoDesktop *desktop, const char *role,
                                         const char *pattern)
{
    Walk walk = {.bus = desktop->accessibility, .role = role, .pattern = pattern};
    for (gint64 end_us = g_get_monotonic_time() + KYMO_PATIENCE_US; !visit_all(&walk);
         g_usleep(30000))
        if (g_get_monotonic_time() > end_us)
            g_error("never saw '%s' among:\n%s", pattern, kymo_desktop_read(desktop));
    return walk.box;
}

void kymo_desktop_click(KymoDesktop *desktop, const char *role, const char *pattern)
{
    /* A widget that has just appeared has no place until the next frame. */
    enum { SETTLING_US = 80000 };
    cairo_rectangle_int_t box = kymo_desktop_await(desktop, role, pattern), before;
    do {
        before = box;
        g_usleep(SETTLING_US);
        box = kymo_desktop_await(desktop, role, pattern);
    } while (box.x != before.x || box.y != before.y || box.width != before.width);
    kymo_desktop_point_at(desktop, box.x + box.width / 2, box.y + box.height / 2);
    kymo_xdotool(desktop, "click", "1");
}
