#include "viewer/ui/source-pane.h"

#include <gtksourceview/gtksource.h>

#include "viewer/analysis/names.h"
#include "viewer/analysis/sources.h"
#include "viewer/ui/file-chooser.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/template.h"

#define SETTLING_FRAMES 4

struct _KymoSourcePane {
    AdwBin parent_instance;
    GtkStack *stack;
    GtkLabel *path, *reason;
    GtkScrolledWindow *scroller;
    GtkTextView *view; /* made on first use */

    KymoDocument *document;
    const KymoDescriptor *descriptor;
    char *text;      /* what the view holds */
    int frames_left; /* of following the line */
    GCancellable *reading;
    GTask *read; /* done, and on its way into the view */
    guint next_step, idle;
};

G_DEFINE_FINAL_TYPE(KymoSourcePane, kymo_source_pane, ADW_TYPE_BIN)

typedef struct {
    char *file, *trace_path;
    char *path, *text;
    GtkSourceLanguage *language;
} Reading;

static void reading_free(gpointer data)
{
    g_autofree Reading *reading = data;
    g_free(reading->file);
    g_free(reading->trace_path);
    g_free(reading->path);
    g_free(reading->text);
}

static void read_in_thread(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    Reading *reading = data;
    GError *error = NULL;
    reading->path = kymo_source_find(reading->file, reading->trace_path);
    if (reading->path == NULL)
        g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "%s was not found",
                                reading->file);
    else if ((reading->text = kymo_source_read(reading->path, &error)) == NULL)
        g_task_return_error(task, error);
    else
        g_task_return_boolean(task, TRUE);
}

static GtkSourceBuffer *buffer_of(KymoSourcePane *self)
{
    return GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(self->view));
}

static void follow_style(KymoSourcePane *self)
{
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    gtk_source_buffer_set_style_scheme(
        buffer_of(self),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
}

/* A view measures its lines over several frames, and until then scrolls to the wrong place. */
static gboolean follow_line(GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
    KymoSourcePane *self = KYMO_SOURCE_PANE(widget);
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(buffer_of(self));
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    GtkTextIter line;
    int y, last_height;
    gtk_text_buffer_get_end_iter(buffer, &line);
    gtk_text_view_get_line_yrange(self->view, &line, NULL, &last_height);
    gtk_text_buffer_get_iter_at_mark(buffer, &line, gtk_text_buffer_get_insert(buffer));
    gtk_text_view_get_line_yrange(self->view, &line, &y, NULL);
    gtk_adjustment_set_value(scroll, y - gtk_adjustment_get_page_size(scroll) / 3);
    self->frames_left = last_height == 0 ? SETTLING_FRAMES : self->frames_left - 1;
    if (!gtk_widget_get_mapped(GTK_WIDGET(self->view)))
        self->frames_left = 0;
    /* Lines have no height until then, so the numbers of thousands would be drawn in one spot. */
    GtkSourceGutter *numbers =
        gtk_source_view_get_gutter(GTK_SOURCE_VIEW(self->view), GTK_TEXT_WINDOW_LEFT);
    gtk_widget_set_opacity(GTK_WIDGET(numbers), self->frames_left < SETTLING_FRAMES);
    return self->frames_left > 0;
}

static void make_view(KymoSourcePane *self, Reading *reading)
{
    if (self->view != NULL)
        return;
    self->view =
        g_object_new(GTK_SOURCE_TYPE_VIEW, "editable", FALSE, "monospace", TRUE,
                     "show-line-numbers", TRUE, "accepts-tab", FALSE, "tab-width", 4, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Source", -1);
    gtk_text_buffer_create_tag(GTK_TEXT_BUFFER(buffer_of(self)), "line", "paragraph-background",
                               "rgba(246, 211, 45, 0.28)", NULL);
    gtk_scrolled_window_set_child(self->scroller, GTK_WIDGET(self->view));
    follow_style(self);
    kymo_listen_to(adw_style_manager_get_default(), "notify::dark", follow_style, self);
}

static void mark_line(KymoSourcePane *self)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(buffer_of(self));
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_remove_tag_by_name(buffer, "line", &start, &end);
    gtk_text_buffer_get_iter_at_line(buffer, &start, MAX(self->descriptor->line, 1) - 1);
    end = start;
    gtk_text_iter_forward_line(&end);
    gtk_text_buffer_apply_tag_by_name(buffer, "line", &start, &end);
    gtk_text_buffer_place_cursor(buffer, &start);
    if (self->frames_left == 0)
        gtk_widget_add_tick_callback(GTK_WIDGET(self), follow_line, NULL, NULL);
    self->frames_left = SETTLING_FRAMES;
}

static void guess_language(KymoSourcePane *self, Reading *reading)
{
    reading->language = gtk_source_language_manager_guess_language(
        gtk_source_language_manager_get_default(), reading->path, NULL);
}

static void set_language(KymoSourcePane *self, Reading *reading)
{
    gtk_source_buffer_set_language(buffer_of(self), reading->language);
}

static void show_reading(KymoSourcePane *self, Reading *reading)
{
    if (g_strcmp0(self->text, reading->text) != 0) {
        g_free(self->text);
        self->text = g_steal_pointer(&reading->text);
        gtk_text_buffer_set_text(GTK_TEXT_BUFFER(buffer_of(self)), self->text, -1);
    }
    g_autoptr(GFile) here = g_file_new_for_path("."), file = g_file_new_for_path(reading->path);
    g_autofree char *relative = g_file_get_relative_path(here, file);
    g_autofree char *name = g_filename_display_name(relative ? relative : reading->path);
    g_autofree char *place = g_strdup_printf("%s, line %d", name, self->descriptor->line);
    gtk_label_set_text(self->path, place);
    gtk_stack_set_visible_child_name(self->stack, "source");
    mark_line(self);
}

/* The first time, each step has GtkSourceView parse files for about a frame's time. */
static gboolean take_step(gpointer data)
{
    static void (*const steps[])(KymoSourcePane *, Reading *) = {make_view, guess_language,
                                                                 set_language, show_reading};
    KymoSourcePane *self = data;
    steps[self->next_step++](self, g_task_get_task_data(self->read));
    if (self->next_step < G_N_ELEMENTS(steps))
        return G_SOURCE_CONTINUE;
    self->idle = 0;
    g_clear_object(&self->read);
    return G_SOURCE_REMOVE;
}

static void on_read(GObject *source, GAsyncResult *result, gpointer data)
{
    KymoSourcePane *self = data;
    g_autoptr(GError) error = NULL;
    if (g_task_propagate_boolean(G_TASK(result), &error)) {
        self->read = g_object_ref(G_TASK(result));
        self->next_step = 0;
        self->idle = g_idle_add(take_step, self);
    } else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
        g_autofree char *reason = g_utf8_make_valid(error->message, -1);
        gtk_label_set_text(self->reason, reason);
        gtk_stack_set_visible_child_name(self->stack, "missing");
    }
}

static void stop_reading(KymoSourcePane *self)
{
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    g_clear_handle_id(&self->idle, g_source_remove);
    g_clear_object(&self->read);
}

void kymo_source_pane_show(KymoSourcePane *self, KymoDocument *document,
                           const KymoDescriptor *descriptor)
{
    gboolean has_file = descriptor != NULL && *descriptor->file != '\0' &&
                        !kymo_descriptor_has_category(descriptor);
    stop_reading(self);
    gtk_widget_set_visible(GTK_WIDGET(self), has_file);
    self->document = document;
    self->descriptor = descriptor;
    if (!has_file)
        return;
    Reading reading = {.file = g_strdup(descriptor->file),
                       .trace_path = g_strdup(document->info->path)};
    self->reading = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->reading, on_read, self);
    g_task_set_task_data(task, g_memdup2(&reading, sizeof reading), reading_free);
    g_task_run_in_thread(task, read_in_thread);
}

static void add_folder(gpointer data, const char *path)
{
    KymoSourcePane *self = data;
    g_autoptr(GError) error = NULL;
    if (kymo_source_add_folder(path, &error))
        kymo_source_pane_show(self, self->document, self->descriptor);
    else
        kymo_tell_failure(self, error->message);
}

static void choose_folder(KymoSourcePane *self)
{
    kymo_choose_file(self,
                     (KymoFileRequest){"Choose the Source Folder",
                                       GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, .use = add_folder});
}

static void kymo_source_pane_dispose(GObject *object)
{
    KymoSourcePane *self = KYMO_SOURCE_PANE(object);
    stop_reading(self);
    g_clear_pointer(&self->text, g_free);
    G_OBJECT_CLASS(kymo_source_pane_parent_class)->dispose(object);
}

static void kymo_source_pane_class_init(KymoSourcePaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_source_pane_dispose;
    KYMO_TEMPLATE("source-pane");
    KYMO_CHILD(KymoSourcePane, stack);
    KYMO_CHILD(KymoSourcePane, path);
    KYMO_CHILD(KymoSourcePane, reason);
    KYMO_CHILD(KymoSourcePane, scroller);
    KYMO_CALLBACK(choose_folder);
}

static void kymo_source_pane_init(KymoSourcePane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
