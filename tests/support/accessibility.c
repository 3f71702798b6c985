/* The half of desktop.h that reads widgets as a screen reader does, over AT-SPI. */
#include "tests/support/desktop.h"

#define ACCESSIBLE "org.a11y.atspi.Accessible"
#define COMPONENT "org.a11y.atspi.Component"
#define WINDOW_COORDINATES 1

/* The depths of the tree. */
enum { APPLICATIONS, WINDOWS };

typedef struct {
    const char *owner, *path; /* interned */
} Widget;

typedef struct {
    GDBusConnection *bus;
    const char *role, *pattern; /* what to stop at, unless pattern is NULL */
    gboolean must_take_click;
    Widget window;
    cairo_rectangle_int_t box;
    GString *listing;
} Walk;

/* The first value of the reply, or NULL: widgets may go away while they are read. */
static GVariant *ask(Walk *walk, Widget widget, const char *interface, const char *method,
                     GVariant *parameters)
{
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_sync(walk->bus, widget.owner, widget.path, interface, method,
                                    parameters, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
    return reply ? g_variant_get_child_value(reply, 0) : NULL;
}

static Widget to_widget(GVariant *reference)
{
    /* g_intern_string() would leak its table as that grows. */
    static GStringChunk *strings;
    if (strings == NULL)
        strings = g_string_chunk_new(4096);
    const char *owner, *path;
    g_variant_get(reference, "(&s&o)", &owner, &path);
    return (Widget){g_string_chunk_insert_const(strings, owner),
                    g_string_chunk_insert_const(strings, path)};
}

static gboolean measure(Walk *walk, Widget widget)
{
    g_autoptr(GVariant) box =
        ask(walk, widget, COMPONENT, "GetExtents", g_variant_new("(u)", WINDOW_COORDINATES));
    if (box == NULL)
        return FALSE;
    g_variant_get(box, "(iiii)", &walk->box.x, &walk->box.y, &walk->box.width, &walk->box.height);
    return walk->box.width > 0;
}

static void add_family(Walk *walk, Widget widget, GHashTable *paths)
{
    g_hash_table_add(paths, (gpointer)widget.path);
    g_autoptr(GVariant) children = ask(walk, widget, ACCESSIBLE, "GetChildren", NULL);
    for (gsize i = 0; children != NULL && i < g_variant_n_children(children); i++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(children, i);
        add_family(walk, to_widget(child), paths);
    }
}

static const char *path_at(Walk *walk, int x, int y)
{
    g_autoptr(GVariant) hit = ask(walk, walk->window, COMPONENT, "GetAccessibleAtPoint",
                                  g_variant_new("(iiu)", x, y, WINDOW_COORDINATES));
    return hit ? to_widget(hit).path : NULL;
}

/* A widget has a box before it has its place, and keeps it while another is shown instead. */
static gboolean can_be_hit(Walk *walk, Widget widget)
{
    /* This comes first: GTK gives no path to a widget that nobody has asked for. */
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    add_family(walk, widget, family);
    const cairo_rectangle_int_t box = walk->box;
    const int y = box.y + box.height / 2;
    /* An icon never has a path, so its button is tried in the padding. */
    return g_hash_table_contains(family, path_at(walk, box.x + box.width / 2, y)) ||
           path_at(walk, box.x - 1, y) == widget.path;
}

static gboolean is_at_rest(Walk *walk, Widget widget)
{
    enum { SETTLING_US = 80000 };
    const cairo_rectangle_int_t before = walk->box;
    g_usleep(SETTLING_US);
    return measure(walk, widget) && memcmp(&walk->box, &before, sizeof before) == 0;
}

static gboolean is_wanted(Walk *walk, Widget widget, const char *name, const char *description)
{
    if (walk->pattern != NULL && !g_pattern_match_simple(walk->pattern, name) &&
        !g_pattern_match_simple(walk->pattern, description))
        return FALSE;
    g_autoptr(GVariant) role = ask(walk, widget, ACCESSIBLE, "GetRoleName", NULL);
    if (role == NULL || !measure(walk, widget))
        return FALSE;
    if (walk->pattern != NULL)
        return (walk->role == NULL || g_str_equal(walk->role, g_variant_get_string(role, NULL))) &&
               (!walk->must_take_click || (is_at_rest(walk, widget) && can_be_hit(walk, widget)));
    g_string_append_printf(walk->listing, "%s: %s", g_variant_get_string(role, NULL), name);
    if (*description != '\0' && !g_str_equal(name, description))
        g_string_append_printf(walk->listing, " (%s)", description);
    g_string_append_c(walk->listing, '\n');
    return FALSE;
}

/* The insides of these and of tabs are four fifths of the tree, and hold no text of Kymo's. */
static gboolean is_opaque(const char *name)
{
    return g_strv_contains(KYMO_WORDS("GtkScrollbar", "GtkFileChooserWidget"), name);
}

static gboolean visit_children(Walk *walk, Widget parent, int depth, gboolean are_tabs)
{
    g_autoptr(GVariant) children = ask(walk, parent, ACCESSIBLE, "GetChildren", NULL);
    for (gsize i = 0; children != NULL && i < g_variant_n_children(children); i++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(children, i);
        const Widget widget = to_widget(child);
        if (depth == WINDOWS)
            walk->window = widget;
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
        if ((is_named || *description != '\0') && is_wanted(walk, widget, name, description))
            return TRUE;
        if (n_children > 0 && !are_tabs && !is_opaque(name) &&
            visit_children(walk, widget, depth + 1, g_str_equal(name, "AdwViewSwitcher")))
            return TRUE;
    }
    return FALSE;
}

static gboolean visit_all(Walk *walk)
{
    const Widget root = {"org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"};
    return visit_children(walk, root, APPLICATIONS, FALSE);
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

static cairo_rectangle_int_t await(KymoDesktop *desktop, const char *role, const char *pattern,
                                   gboolean must_take_click)
{
    Walk walk = {.bus = desktop->accessibility,
                 .role = role,
                 .pattern = pattern,
                 .must_take_click = must_take_click};
    for (gint64 end_us = g_get_monotonic_time() + KYMO_PATIENCE_US; !visit_all(&walk);
         g_usleep(30000))
        if (g_get_monotonic_time() > end_us)
            g_error("waited in vain for '%s' among:\n%s", pattern, kymo_desktop_read(desktop));
    return walk.box;
}

cairo_rectangle_int_t kymo_desktop_await(KymoDesktop *desktop, const char *role,
                                         const char *pattern)
{
    return await(desktop, role, pattern, FALSE);
}

void kymo_desktop_click(KymoDesktop *desktop, const char *role, const char *pattern)
{
    cairo_rectangle_int_t box = await(desktop, role, pattern, TRUE);
    kymo_desktop_point_at(desktop, box.x + box.width / 2, box.y + box.height / 2);
    kymo_desktop_click_here(desktop, 1);
}
