/* A small window from which the file in its argument can be dragged. It prints a line when the
 * window under the pointer offers to take it. */
#include <gtk/gtk.h>

static void on_action_selected(GdkDrag *drag)
{
    if (gdk_drag_get_selected_action(drag) != 0)
        g_print("\n");
}

static void on_drag_begin(GtkDragSource *source, GdkDrag *drag)
{
    g_signal_connect(drag, "notify::selected-action", G_CALLBACK(on_action_selected), NULL);
}

int main(int argc, char **argv)
{
    gtk_init();
    g_autoptr(GFile) file = g_file_new_for_commandline_arg(argv[argc - 1]);
    g_autoptr(GdkContentProvider) content = gdk_content_provider_new_typed(G_TYPE_FILE, file);
    GtkWidget *window = g_object_new(GTK_TYPE_WINDOW, "title", "Files", "decorated", FALSE,
                                     "default-width", 100, "default-height", 100, NULL);
    GtkEventController *source = g_object_new(GTK_TYPE_DRAG_SOURCE, "content", content, NULL);
    g_signal_connect(source, "drag-begin", G_CALLBACK(on_drag_begin), NULL);
    gtk_widget_add_controller(window, source);
    gtk_window_set_child(GTK_WINDOW(window), gtk_label_new("Drag me"));
    gtk_window_present(GTK_WINDOW(window));
    for (;;)
        g_main_context_iteration(NULL, TRUE);
}
