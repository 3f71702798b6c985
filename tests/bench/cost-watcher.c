/* Runs a recorded command, and follows it as the window does: cost-watcher [--via COMMAND]
 * COMMAND... With WATCHER_LAG set, it ends with the median and the longest time that a block took
 * to be readable, in milliseconds. */
#include "schema/trace.h"
#include "viewer/control/control.h"

#include <stdio.h>
#include <sys/wait.h>

enum { PERIOD_US = 80000, RETRY_US = 1000 };

static int compare_lags(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The end of the newest record that can be read. */
static gint64 read_newest(const char *path)
{
    g_autoptr(KymoTrace) trace = path ? kymo_trace_open(path, NULL) : NULL;
    gint64 newest_ns = 0;
    for (guint32 id = 1; trace != NULL && id <= kymo_trace_get_info(trace)->n_threads; id++)
        newest_ns = MAX(newest_ns, kymo_trace_get_info(trace)->threads[id].end_ns);
    return newest_ns;
}

static void follow(KymoControl *control, GArray *lags)
{
    for (gint64 seen_ns = 0;; g_usleep(PERIOD_US)) {
        gint64 asked_us = g_get_monotonic_time();
        g_autoptr(KymoProgram) program = kymo_control_refresh(control, NULL);
        if (program == NULL || program->state == KYMO_PROGRAM_ENDED)
            return;
        gint64 newest_ns = read_newest(program->local_path);
        double lag_ms = (double)(program->now_ns - newest_ns) / 1e6 +
                        (double)(g_get_monotonic_time() - asked_us) / 1e3;
        if (newest_ns > seen_ns)
            g_array_append_val(lags, lag_ms);
        seen_ns = MAX(seen_ns, newest_ns);
    }
}

static gboolean attach(KymoControl *control, int pid)
{
    g_autoptr(KymoProgram) program = kymo_control_attach(control, pid, NULL);
    return program != NULL;
}

int main(int argc, char **argv)
{
    gboolean has_via = argc > 3 && g_str_equal(argv[1], "--via");
    GPid pid;
    if (!g_spawn_async(NULL, argv + (has_via ? 3 : 1), NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                       &pid, NULL))
        return 2;
    g_autoptr(KymoControl) control = kymo_control_new(has_via ? argv[2] : NULL);
    while (!attach(control, pid)) {
        if (waitpid(pid, NULL, WNOHANG) != 0)
            return 2;
        g_usleep(RETRY_US);
    }
    g_autoptr(GArray) lags = g_array_new(FALSE, FALSE, sizeof(double));
    follow(control, lags);
    waitpid(pid, NULL, 0);
    g_array_sort(lags, compare_lags);
    if (g_getenv("WATCHER_LAG") != NULL && lags->len > 0)
        printf("%.0f %.0f\n", g_array_index(lags, double, lags->len / 2),
               g_array_index(lags, double, lags->len - 1));
    return 0;
}
