/* Saves a running program's snapshot, or a copy of its last trace. */
#include "schema/destination.h"
#include "schema/finish.h"
#include "schema/trace.h"
#include "viewer/ui/live.h"

typedef struct {
    char *via, *finished, *path;
    int pid;
} Saving;

static void saving_free(gpointer data)
{
    g_autofree Saving *saving = data;
    g_free(saving->via);
    g_free(saving->finished);
    g_free(saving->path);
}

static gboolean copy_trace(const char *source, const char *path, GError **error)
{
    g_autofree char *output = kymo_destination_resolve(path, error);
    g_autoptr(KymoTrace) trace = output ? kymo_trace_open(source, error) : NULL;
    g_autofree char *copy = trace ? kymo_destination_make_beside(output, error) : NULL;
    if (copy == NULL)
        return FALSE;
    if (kymo_copy_database(kymo_trace_get_database(trace), copy, error) &&
        kymo_destination_publish(copy, output, error))
        return TRUE;
    kymo_destination_remove_recording(copy);
    return FALSE;
}

/* A snapshot has a control of its own, so that the timeline goes on meanwhile. */
static void save_in_thread(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    const Saving *saving = data;
    GError *error = NULL;
    g_autoptr(KymoControl) control = kymo_control_new(saving->via);
    g_autoptr(KymoProgram) program =
        saving->finished ? NULL : kymo_control_attach(control, saving->pid, &error);
    if (saving->finished ? copy_trace(saving->finished, saving->path, &error)
                         : program && kymo_control_snapshot(control, saving->path, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_saved(GObject *self, GAsyncResult *result, gpointer data)
{
    const Saving *saving = g_task_get_task_data(G_TASK(result));
    g_autoptr(GError) error = NULL;
    KYMO_LIVE(self)->n_saving--;
    g_application_release(g_application_get_default());
    if (g_task_propagate_boolean(G_TASK(result), &error))
        g_signal_emit_by_name(self, "saved", saving->path);
    else
        g_signal_emit_by_name(self, "failed", error->message);
    g_signal_emit_by_name(self, "changed");
}

void kymo_live_save(KymoLive *self, const char *path)
{
    const KymoProgram *program = self->program;
    Saving saving = {g_strdup(self->target->via),
                     g_strdup(program->recording ? NULL : program->local_path), g_strdup(path),
                     program->pid};
    g_autoptr(GTask) task = g_task_new(self, NULL, on_saved, NULL);
    g_task_set_task_data(task, g_memdup2(&saving, sizeof saving), saving_free);
    self->n_saving++;
    /* Closing the window must not cut the file short. */
    g_application_hold(g_application_get_default());
    g_task_run_in_thread(task, save_in_thread);
    g_signal_emit_by_name(self, "changed");
}
