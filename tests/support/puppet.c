#include "tests/support/puppet.h"

#include "schema/trace.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

void kymo_test_init_control(int *argc, char ***argv)
{
    kymo_test_init_recording(argc, argv);
    if (unshare(CLONE_NEWNET) != 0)
        return;
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(ioctl(fd, SIOCSIFFLAGS, &loopback));
    close(fd);
}

void kymo_test_pull(GSubprocess *puppet, const char *orders)
{
    for (GOutputStream *input = g_subprocess_get_stdin_pipe(puppet); *orders != '\0'; orders++) {
        g_assert_cmpint(g_output_stream_write(input, orders, 1, NULL, NULL), ==, 1);
        kymo_test_meet(puppet);
    }
}

void kymo_test_dismiss(GSubprocess *puppet)
{
    kymo_test_resume(puppet);
    g_autoptr(KymoTestRun) run = kymo_test_finish(puppet);
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 0);
}

const char *kymo_test_pid_text(GSubprocess *process)
{
    return g_intern_string(g_subprocess_get_identifier(process));
}

KymoControl *kymo_test_attach(const char *via, GSubprocess *puppet)
{
    g_autoptr(GError) error = NULL;
    KymoControl *control = kymo_control_new(via);
    kymo_program_free(kymo_control_attach(control, kymo_test_pid(puppet), &error));
    g_assert_no_error(error);
    return control;
}

static gboolean has_blocks(KymoControl *control, gint64 count, KymoProgram **program)
{
    g_autoptr(GError) error = NULL;
    kymo_program_free(*program);
    *program = kymo_control_refresh(control, &error);
    g_assert_no_error(error);
    if ((*program)->local_path == NULL)
        return FALSE;
    g_autoptr(KymoTrace) trace = kymo_trace_open((*program)->local_path, &error);
    g_assert_no_error(error);
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 id = 1; id <= info->n_threads; id++)
        count -= info->threads[id].n_blocks;
    return count <= 0;
}

KymoProgram *kymo_test_await_blocks(KymoControl *control, gint64 count)
{
    KymoProgram *program = NULL;
    kymo_test_await(has_blocks(control, count, &program));
    return program;
}
