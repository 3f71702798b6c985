/* Runs queries on one trace off the main thread, one at a time. A job that has not begun is
 * replaced by a newer one. */
#pragma once

#include <gio/gio.h>

#include "schema/trace.h"

typedef struct {
    /* On the worker's thread. It keeps its results in job. */
    gboolean (*run)(gpointer job, KymoTrace *trace, GCancellable *cancellable, GError **error);
    /* On the main thread, if run succeeded and the job was not cancelled. */
    void (*done)(gpointer job, gpointer listener);
    GDestroyNotify free;
} KymoJobOps;

typedef struct KymoWorker KymoWorker;

/* Takes the trace, which is NULL if jobs open their own. A running job keeps owner alive, and a
 * failed one makes it emit "failed" with the message. */
KymoWorker *kymo_worker_new(KymoTrace *trace, GObject *owner);
void kymo_worker_free(KymoWorker *worker);

/* One more connection to its trace, on any thread. */
KymoTrace *kymo_worker_open_twin(const KymoWorker *worker, GError **error);

/* Jobs that are submitted from now on see this later reading of the recording. */
void kymo_worker_set_info(KymoWorker *worker, const KymoTraceInfo *info);

/* Takes the job. Cancel the worker before listener goes away. */
void kymo_worker_submit(KymoWorker *worker, const KymoJobOps *ops, gpointer job, gpointer listener);

/* No job submitted so far will be heard of. */
void kymo_worker_cancel(KymoWorker *worker);

/* A KymoProgress for a running job, whose data is the cancellable that run was given. */
gboolean kymo_job_report(double fraction, gpointer cancellable);

/* Whether a job is still to be heard of. fraction is 0 until it has reported. */
gboolean kymo_worker_is_busy(const KymoWorker *worker, double *fraction);

/* For what takes long to free, such as a tree of 200,000 names. data may be NULL. */
void kymo_free_in_thread(gpointer data, GDestroyNotify free_data);
