#include "viewer/ui/messages.h"

static void tell(gpointer widget, const char *action, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    gtk_widget_activate_action(widget, action, "s", valid);
}

void kymo_tell(gpointer widget, const char *text)
{
    tell(widget, "win.toast", text);
}

void kymo_tell_saved(gpointer widget, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text = g_strconcat("Saved ", name, NULL);
    kymo_tell(widget, text);
}

void kymo_tell_failure(gpointer widget, const char *message)
{
    tell(widget, "win.fail", message);
}

char *kymo_markup_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_markup_escape_text(valid, -1);
}

void kymo_label_set_lines(GtkLabel *label, const char *separator, char *const *lines)
{
    g_autofree char *joined = g_strjoinv(separator, (GStrv)lines);
    g_autofree char *text = g_utf8_make_valid(joined, -1);
    gtk_label_set_text(label, text);
    gtk_widget_set_tooltip_text(GTK_WIDGET(label), text);
    gtk_widget_set_visible(GTK_WIDGET(label), lines[0] != NULL);
}

void kymo_status_show_failure(AdwStatusPage *status, const char *title, const char *message)
{
    g_autofree char *markup = kymo_markup_of_text(message);
    g_object_set(status, "icon-name", "dialog-error-symbolic", "title", title, "description",
                 markup, NULL);
}
