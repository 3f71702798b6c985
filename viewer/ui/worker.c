#include "viewer/ui/worker.h"

#define PROGRESS_KEY "kymo-progress"
#define PROGRESS_STEPS 10000

typedef struct {
    const KymoJobOps *ops;
    gpointer job, listener;
    const KymoTraceInfo *info;
} Request;

struct KymoWorker {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    GObject *owner;
    Request running, waiting;
    GCancellable *cancellable; /* of the running request */
};

static void request_clear(Request *request)
{
    if (request->ops == NULL)
        return;
    request->ops->free(request->job);
    if (request->info != NULL)
        kymo_trace_info_unref(request->info);
    *request = (Request){0};
}

typedef struct {
    gpointer data;
    GDestroyNotify free;
} Garbage;

static void free_garbage(gpointer data, gpointer unused)
{
    g_autofree Garbage *garbage = data;
    garbage->free(garbage->data);
}

void kymo_free_in_thread(gpointer data, GDestroyNotify free_data)
{
    static GThreadPool *pool;
    if (data == NULL)
        return;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(free_garbage, NULL, 1, FALSE, NULL));
    g_thread_pool_push(pool, g_memdup2(&(Garbage){data, free_data}, sizeof(Garbage)), NULL);
}

KymoWorker *kymo_worker_new(KymoTrace *trace, GObject *owner)
{
    KymoWorker worker = {.trace = trace,
                         .info = trace ? kymo_trace_info_ref(kymo_trace_get_info(trace)) : NULL,
                         .owner = owner};
    return g_memdup2(&worker, sizeof worker);
}

void kymo_worker_set_info(KymoWorker *worker, const KymoTraceInfo *info)
{
    kymo_trace_info_unref(worker->info);
    worker->info = kymo_trace_info_ref(info);
}

void kymo_worker_free(KymoWorker *worker)
{
    request_clear(&worker->waiting);
    if (worker->info != NULL)
        kymo_trace_info_unref(worker->info);
    kymo_free_in_thread(worker->trace, (GDestroyNotify)kymo_trace_free);
    g_free(worker);
}

KymoTrace *kymo_worker_open_twin(const KymoWorker *worker, GError **error)
{
    return kymo_trace_open_twin(worker->trace, error);
}

static void run_in_thread(GTask *task, gpointer owner, gpointer data, GCancellable *cancellable)
{
    KymoWorker *worker = data;
    GError *error = NULL;
    if (worker->trace != NULL)
        kymo_trace_adopt(worker->trace, worker->running.info);
    if (worker->running.ops->run(worker->running.job, worker->trace, cancellable, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void start_next(KymoWorker *worker);

static void on_finished(GObject *owner, GAsyncResult *result, gpointer data)
{
    KymoWorker *worker = data;
    g_autoptr(GError) error = NULL;
    if (g_task_propagate_boolean(G_TASK(result), &error))
        worker->running.ops->done(worker->running.job, worker->running.listener);
    else if (!g_cancellable_is_cancelled(worker->cancellable))
        g_signal_emit_by_name(owner, "failed", error->message);
    request_clear(&worker->running);
    g_clear_object(&worker->cancellable);
    start_next(worker);
}

static void start_next(KymoWorker *worker)
{
    if (worker->running.ops != NULL || worker->waiting.ops == NULL)
        return;
    worker->running = worker->waiting;
    worker->waiting = (Request){0};
    worker->cancellable = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(worker->owner, worker->cancellable, on_finished, worker);
    g_task_set_task_data(task, worker, NULL);
    g_task_run_in_thread(task, run_in_thread);
}

void kymo_worker_submit(KymoWorker *worker, const KymoJobOps *ops, gpointer job, gpointer listener)
{
    request_clear(&worker->waiting);
    worker->waiting =
        (Request){ops, job, listener, worker->info ? kymo_trace_info_ref(worker->info) : NULL};
    start_next(worker);
}

void kymo_worker_cancel(KymoWorker *worker)
{
    request_clear(&worker->waiting);
    g_cancellable_cancel(worker->cancellable);
}

gboolean kymo_job_report(double fraction, gpointer cancellable)
{
    g_object_set_data(cancellable, PROGRESS_KEY, GINT_TO_POINTER((int)(fraction * PROGRESS_STEPS)));
    return !g_cancellable_is_cancelled(cancellable);
}

gboolean kymo_worker_is_busy(const KymoWorker *worker, double *fraction)
{
    gboolean runs = worker->cancellable != NULL && !g_cancellable_is_cancelled(worker->cancellable);
    int steps =
        runs ? GPOINTER_TO_INT(g_object_get_data(G_OBJECT(worker->cancellable), PROGRESS_KEY)) : 0;
    *fraction = (double)steps / PROGRESS_STEPS;
    return runs || worker->waiting.ops != NULL;
}
