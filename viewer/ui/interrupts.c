#include "viewer/ui/interrupts.h"

#include <glib-unix.h>
#include <gtk/gtk.h>

static gboolean close_windows(gpointer unused)
{
    GtkApplication *application = GTK_APPLICATION(g_application_get_default());
    for (GList *windows; (windows = gtk_application_get_windows(application)) != NULL;)
        gtk_window_destroy(windows->data);
    return G_SOURCE_REMOVE;
}

void kymo_close_windows_on_interrupt(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        /* One that is ignored, as under nohup, stays so. */
        struct sigaction current;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            g_unix_signal_add(numbers[i], close_windows, NULL);
    }
}
