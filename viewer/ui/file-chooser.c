#include "viewer/ui/file-chooser.h"

#include "viewer/ui/messages.h"

#define USER_KEY "kymo-file-user"

static void on_response(GtkFileChooser *chooser, int response, GtkWidget *owner)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
    if (file == NULL || gtk_widget_get_root(owner) == NULL)
        return;
    void (*use)(gpointer, const char *) = g_object_get_data(G_OBJECT(chooser), USER_KEY);
    if (g_file_peek_path(file) != NULL)
        use(owner, g_file_peek_path(file));
    else
        kymo_tell_failure(owner, "Only a local file can be used.");
}

void kymo_choose_file(gpointer owner, KymoFileRequest request)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        request.title, GTK_WINDOW(gtk_widget_get_root(owner)), request.action, NULL, NULL);
    g_object_set_data_full(owner, "kymo-chooser", chooser, g_object_unref);
    g_object_set_data(G_OBJECT(chooser), USER_KEY, (gpointer)request.use);
    if (request.folder != NULL) {
        g_autoptr(GFile) folder = g_file_new_for_path(request.folder);
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), folder, NULL);
    }
    if (request.name != NULL)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), request.name);
    g_signal_connect_object(chooser, "response", G_CALLBACK(on_response), owner, 0);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}
