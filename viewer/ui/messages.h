/* Words for the user. Their text may be any bytes, such as a file's name, and stays text. */
#pragma once

#include <adwaita.h>

/* These go through the actions "toast" and "fail" of the widget's window. */
void kymo_tell(gpointer widget, const char *text);
void kymo_tell_saved(gpointer widget, const char *path);
void kymo_tell_failure(gpointer widget, const char *message);

/* (transfer full) */
char *kymo_markup_of_text(const char *text);

/* A label that is hidden without lines, and shows in its tooltip what it has no room for. */
void kymo_label_set_lines(GtkLabel *label, const char *separator, char *const *lines);

void kymo_status_show_failure(AdwStatusPage *status, const char *title, const char *message);
