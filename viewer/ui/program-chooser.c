#include "viewer/ui/program-chooser.h"

#include "viewer/ui/launcher.h"
#include "viewer/ui/template.h"
#include "viewer/ui/worker.h"

#define LIST_EVERY_MS 1000

struct _KymoProgramChooser {
    AdwWindow parent_instance;
    GtkEditable *via, *command, *folder;
    GtkStack *pages;
    GtkListBox *programs;
    GtkLabel *notice, *complaint;
    GtkCheckButton *paused;
    GtkDropDown *flight;

    GCancellable *listing;
    char *listed_via; /* whose programs are listed, or NULL for this machine */
    char *listed;     /* all the rows' text, to tell when they change */
};

G_DEFINE_FINAL_TYPE(KymoProgramChooser, kymo_program_chooser, ADW_TYPE_WINDOW)

/* NULL if it is blank. */
static char *dup_entered(GtkEditable *entry)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
    return *text != '\0' ? g_steal_pointer(&text) : NULL;
}

static void choose(KymoProgramChooser *self, KymoTarget target)
{
    g_signal_emit_by_name(self, "chosen", g_memdup2(&target, sizeof target));
    gtk_window_close(GTK_WINDOW(self));
}

static void on_row_activated(KymoProgramChooser *self, GObject *row)
{
    choose(self, (KymoTarget){.via = g_strdup(self->listed_via),
                              .pid = GPOINTER_TO_INT(g_object_get_data(row, "pid"))});
}

static void launch(KymoProgramChooser *self)
{
    static const char *const flights[] = {NULL, "10M", "100M", "1G"};
    KymoTarget target = {.is_paused = gtk_check_button_get_active(self->paused)};
    g_autoptr(GError) error = NULL;
    if (!g_shell_parse_argv(gtk_editable_get_text(self->command), NULL, &target.command, &error)) {
        gboolean is_empty = g_error_matches(error, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING);
        gtk_label_set_text(self->complaint, is_empty ? "Enter a command." : error->message);
        return;
    }
    target.via = dup_entered(self->via);
    target.folder = dup_entered(self->folder);
    target.flight = g_strdup(flights[gtk_drop_down_get_selected(self->flight)]);
    choose(self, target);
}

static char *describe_program(const KymoProgram *program)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d · %s", program->pid, kymo_program_state_name(program->state));
    if (program->n_processes > 1)
        g_string_append_printf(text, " · %u processes", program->n_processes);
    return g_string_free(text, FALSE);
}

static GtkWidget *row_new(const KymoProgram *program)
{
    g_autofree char *title = g_markup_escape_text(program->name, -1);
    g_autofree char *subtitle = describe_program(program);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle,
                                  "activatable", TRUE, NULL);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row),
                              gtk_image_new_from_icon_name("go-next-symbolic"));
    g_object_set_data(G_OBJECT(row), "pid", GINT_TO_POINTER(program->pid));
    return row;
}

/* programs may be NULL. */
static void show_programs(KymoProgramChooser *self, const GPtrArray *programs, const char *notice)
{
    g_autofree char *valid = g_utf8_make_valid(notice, -1);
    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; programs != NULL && i < programs->len; i++) {
        g_autofree char *text = describe_program(programs->pdata[i]);
        g_string_append_printf(listed, "%s %s\n", ((KymoProgram *)programs->pdata[i])->name, text);
    }
    gtk_label_set_text(self->notice, valid);
    if (g_strcmp0(listed->str, self->listed) == 0)
        return;
    g_free(self->listed);
    self->listed = g_strdup(listed->str);
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(self->programs, 0)) != NULL;)
        gtk_list_box_remove(self->programs, GTK_WIDGET(row));
    for (guint i = 0; programs != NULL && i < programs->len; i++)
        gtk_list_box_append(self->programs, row_new(programs->pdata[i]));
}

/* One control serves all the listings of a machine, so that ssh logs in once. */
typedef struct {
    KymoControl *control;
    GCancellable *cancellable;
    gulong handler;
    KymoProgramChooser *chooser; /* until it is cancelled */
} Lister;

static void lister_free(gpointer data)
{
    g_autofree Lister *lister = data;
    g_cancellable_disconnect(lister->cancellable, lister->handler);
    g_object_unref(lister->cancellable);
    kymo_control_free(lister->control);
}

static void list_in_thread(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    GError *error = NULL;
    GPtrArray *programs = kymo_control_list_programs(((Lister *)data)->control, &error);
    if (programs != NULL)
        g_task_return_pointer(task, programs, (GDestroyNotify)g_ptr_array_unref);
    else
        g_task_return_error(task, error);
}

static void list_programs(gpointer lister);

static void on_listed(GObject *source, GAsyncResult *result, gpointer data)
{
    Lister *lister = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) programs = g_task_propagate_pointer(G_TASK(result), &error);
    if (!g_cancellable_is_cancelled(lister->cancellable))
        show_programs(lister->chooser, programs,
                      error ? error->message
                            : "No program is listening. Start one with KYMO_LISTEN=1, or under "
                              "kymo record.");
    if (programs != NULL)
        g_timeout_add_once(LIST_EVERY_MS, list_programs, lister);
    else
        kymo_free_in_thread(lister, lister_free);
}

static void list_programs(gpointer lister)
{
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_listed, lister);
    g_task_set_task_data(task, lister, NULL);
    g_task_run_in_thread(task, list_in_thread);
}

static void list_machine(KymoProgramChooser *self)
{
    g_cancellable_cancel(self->listing);
    g_clear_object(&self->listing);
    g_free(self->listed_via);
    self->listed_via = dup_entered(self->via);
    self->listing = g_cancellable_new();
    Lister lister = {kymo_control_new(self->listed_via), g_object_ref(self->listing), 0, self};
    lister.handler = kymo_control_cancel_with(lister.control, self->listing);
    show_programs(self, NULL, "Looking for programs…");
    list_programs(g_memdup2(&lister, sizeof lister));
}

static void kymo_program_chooser_dispose(GObject *object)
{
    KymoProgramChooser *self = KYMO_PROGRAM_CHOOSER(object);
    g_cancellable_cancel(self->listing);
    g_clear_object(&self->listing);
    g_clear_pointer(&self->listed_via, g_free);
    g_clear_pointer(&self->listed, g_free);
    G_OBJECT_CLASS(kymo_program_chooser_parent_class)->dispose(object);
}

static void kymo_program_chooser_class_init(KymoProgramChooserClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_program_chooser_dispose;
    KYMO_TEMPLATE("program-chooser");
    KYMO_CHILD(KymoProgramChooser, via);
    KYMO_CHILD(KymoProgramChooser, command);
    KYMO_CHILD(KymoProgramChooser, folder);
    KYMO_CHILD(KymoProgramChooser, pages);
    KYMO_CHILD(KymoProgramChooser, programs);
    KYMO_CHILD(KymoProgramChooser, notice);
    KYMO_CHILD(KymoProgramChooser, complaint);
    KYMO_CHILD(KymoProgramChooser, paused);
    KYMO_CHILD(KymoProgramChooser, flight);
    KYMO_CALLBACK(list_machine);
    KYMO_CALLBACK(on_row_activated);
    KYMO_CALLBACK(launch);
    KYMO_SIGNAL("chosen", 1, G_TYPE_POINTER);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void kymo_program_chooser_init(KymoProgramChooser *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *kymo_program_chooser_new(GtkWindow *parent, const char *via, gboolean launches)
{
    KymoProgramChooser *self =
        g_object_new(KYMO_TYPE_PROGRAM_CHOOSER, "transient-for", parent, NULL);
    gtk_editable_set_text(self->via, via ? via : "");
    gtk_stack_set_visible_child_name(self->pages, launches ? "launch" : "attach");
    if (launches)
        gtk_widget_grab_focus(GTK_WIDGET(self->command));
    list_machine(self);
    return GTK_WINDOW(self);
}
