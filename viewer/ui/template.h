/* Short forms for widget templates. They expect the GtkWidgetClass in widget_class. */
#pragma once

#include <adwaita.h>

#define KYMO_TEMPLATE(name) \
    gtk_widget_class_set_template_from_resource(widget_class, "/org/kymo/Viewer/" name ".ui")
#define KYMO_CHILD(Type, name) gtk_widget_class_bind_template_child(widget_class, Type, name)
#define KYMO_CALLBACK(name) gtk_widget_class_bind_template_callback(widget_class, name)

/* Calls handler with self first, for as long as self lives. */
#define kymo_listen_to(source, signal, handler, self) \
    g_signal_connect_object(source, signal, G_CALLBACK(handler), self, G_CONNECT_SWAPPED)

static inline gboolean kymo_focus_search(GtkWidget *page, GVariant *arguments, gpointer data)
{
    return gtk_widget_grab_focus(
        GTK_WIDGET(gtk_widget_get_template_child(page, G_OBJECT_TYPE(page), "search")));
}

/* Ctrl+F and / put the focus in the template's child named search. */
static inline void kymo_bind_search_keys(GtkWidgetClass *widget_class)
{
    gtk_widget_class_add_binding(widget_class, GDK_KEY_f, GDK_CONTROL_MASK, kymo_focus_search,
                                 NULL);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_slash, 0, kymo_focus_search, NULL);
}

/* A signal without a result, given the number of its parameters and their types. It expects the
 * class in class. */
#define KYMO_SIGNAL(name, ...)                                                           \
    g_signal_new(name, G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, \
                 G_TYPE_NONE, __VA_ARGS__)
