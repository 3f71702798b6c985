#include "viewer/cli/orphans.h"

#include "viewer/cli/terminal.h"

#include <sys/wait.h>
#include <unistd.h>

/* A script's background job stays in its process group. A daemon leaves it. */
enum { DAEMON_MS = 1000, SILENT_MS = 2000, JOB_MS = 10000, EXIT_MS = 250, CHECK_MS = 5 };
enum { ANY_CHILD = -1, JOBS = 0 };

static gboolean reap(pid_t which)
{
    pid_t ended;
    do
        ended = waitpid(which, NULL, WNOHANG);
    while (ended > 0);
    return ended == 0;
}

static gboolean outlasts(pid_t which, int most_ms)
{
    gint64 deadline = g_get_monotonic_time() + most_ms * G_TIME_SPAN_MILLISECOND;
    while (reap(which) && g_get_monotonic_time() < deadline)
        g_usleep(CHECK_MS * G_TIME_SPAN_MILLISECOND);
    return reap(which);
}

gboolean kymo_orphans_reap(void)
{
    return reap(ANY_CHILD);
}

void kymo_orphans_tell_of_wait(void)
{
    static gboolean has_told;
    if (!has_told)
        kymo_print_line(stderr, "kymo: waiting for the processes that the command left running;"
                                " after Ctrl+C, the trace is still finished when they end");
    has_told = TRUE;
}

gboolean kymo_orphans_let_join(void)
{
    /* The children of PID 1 include the recorder. */
    if (getpid() == 1 || !outlasts(ANY_CHILD, DAEMON_MS))
        return FALSE;
    if (outlasts(JOBS, SILENT_MS - DAEMON_MS)) {
        kymo_orphans_tell_of_wait();
        outlasts(JOBS, JOB_MS - SILENT_MS);
    }
    return reap(ANY_CHILD);
}

void kymo_orphans_warn(const char *trace)
{
    /* The last process of the trace is still on its way out. */
    if (outlasts(ANY_CHILD, EXIT_MS))
        kymo_print_line(stderr,
                        "kymo: the command left processes running, and what they start from now on"
                        " is not in %s; to record that, have the command wait for them",
                        trace);
}
