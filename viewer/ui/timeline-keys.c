/* The keys of the timeline's commands. */
#include "viewer/ui/timeline-private.h"

typedef struct {
    const char *trigger, *action;
} Key;

/* These work wherever the focus is, unless an entry takes them. */
static const Key page_keys[] = {
    {"w|plus|equal|KP_Add", "timeline.zoom(1.4)"},
    {"s|minus|KP_Subtract", "timeline.zoom(0.7142857)"},
    {"a", "timeline.pan((-1, 0))"},
    {"d", "timeline.pan((1, 0))"},
    {"f", "timeline.fit-selection"},
    {"0|KP_0", "timeline.fit-all"},
    {"End|KP_End", "timeline.end"},
    {"<Alt>Left", "timeline.back"},
    {"<Alt>Right", "timeline.forward"},
    {"m", "timeline.measure"},
    {"Escape", "timeline.deselect"},
    {"l", "timeline.highlight"},
    {"b|<Control>d", "timeline.bookmark"},
    {"<Control>b", "timeline.list-bookmarks"},
    {"<Control>f|slash", "timeline.search"},
    {"n|<Control>g|F3", "timeline.find-next"},
    {"<Shift>n|<Control><Shift>g|<Shift>F3|<Shift>Return", "timeline.find-previous"},
    {"<Control>Return", "timeline.find-slowest"},
    {"<Control>t", "timeline.filter"},
    {"c", "timeline.collapse-all(true)"},
    {"<Shift>c", "timeline.collapse-all(false)"},
    {"p", "timeline.pin"},
    {"h", "timeline.hide"},
    {"<Shift>h", "timeline.show-hidden"},
};

/* Elsewhere these move the focus or press buttons. */
static const Key canvas_keys[] = {
    {"Left", "timeline.pan((-1, 0))"},
    {"Right", "timeline.pan((1, 0))"},
    {"Up", "timeline.pan((0, -1))"},
    {"Down", "timeline.pan((0, 1))"},
    {"Page_Up", "timeline.pan((0, -5))"},
    {"Page_Down", "timeline.pan((0, 5))"},
    {"<Control>Left", "timeline.step-along(-1)"},
    {"<Control>Right", "timeline.step-along(1)"},
    {"<Control>Up", "timeline.step-down(-1)"},
    {"<Control>Down", "timeline.step-down(1)"},
    {"k|<Shift>Up", "timeline.step-track(-1)"},
    {"j|<Shift>Down", "timeline.step-track(1)"},
    {"<Shift>k|<Alt>Up", "timeline.move(-1)"},
    {"<Shift>j|<Alt>Down", "timeline.move(1)"},
    {"Return|space", "timeline.collapse"},
    {"Menu|<Shift>F10", "timeline.track-menu"},
};

static void add_keys(GtkWidget *widget, const Key *keys, gsize n_keys)
{
    GtkEventController *controller = gtk_shortcut_controller_new();
    for (const Key *key = keys; key < keys + n_keys; key++) {
        g_autofree char *name = NULL;
        g_autoptr(GVariant) parameter = NULL;
        g_action_parse_detailed_name(key->action, &name, &parameter, NULL);
        GtkShortcut *shortcut = gtk_shortcut_new(gtk_shortcut_trigger_parse_string(key->trigger),
                                                 gtk_named_action_new(name));
        gtk_shortcut_set_arguments(shortcut, parameter);
        gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(controller), shortcut);
    }
    gtk_widget_add_controller(widget, controller);
}

void kymo_timeline_page_listen_to_keys(KymoTimelinePage *self)
{
    add_keys(GTK_WIDGET(self), page_keys, G_N_ELEMENTS(page_keys));
    add_keys(self->canvas, canvas_keys, G_N_ELEMENTS(canvas_keys));
}
