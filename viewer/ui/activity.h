/* Runs a worker's jobs for a page. One that takes over 100 ms shows a progress bar and a Cancel
 * button; until then the widget is hidden. After Cancel it offers to run again, which is the signal
 * "retry". Jobs tell their progress with kymo_job_report(); without that the bar only pulses. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/worker.h"

#define KYMO_TYPE_ACTIVITY (kymo_activity_get_type())
G_DECLARE_FINAL_TYPE(KymoActivity, kymo_activity, KYMO, ACTIVITY, GtkBox)

/* Cancels the worker's other jobs, then submits this one. The worker must outlive the widget, and
 * must still be cancelled before listener goes away. */
void kymo_activity_run(KymoActivity *self, KymoWorker *worker, const KymoJobOps *ops, gpointer job,
                       gpointer listener);

/* As if Cancel were pressed. FALSE if nothing was running. */
gboolean kymo_activity_cancel(KymoActivity *self);

/* Fades the plots and tables in a widget while they are out of date. */
void kymo_fade_results(GtkWidget *widget, gboolean is_stale);
