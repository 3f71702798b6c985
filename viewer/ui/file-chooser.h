/* Asks the user for a local file or folder. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    const char *title;
    GtkFileChooserAction action;
    const char *folder; /* to start in, or NULL */
    const char *name;   /* to suggest for saving, or NULL */
    /* Not called if the user cancels, or if the owner has left its window by then. */
    void (*use)(gpointer owner, const char *path);
} KymoFileRequest;

/* owner is a widget, which keeps the dialog. */
void kymo_choose_file(gpointer owner, KymoFileRequest request);
