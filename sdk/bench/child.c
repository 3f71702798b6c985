#include "sdk/bench/child.h"

#include "sdk/probe/clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LIFE_CHECK_MS = 100 };

static volatile sig_atomic_t is_interrupted;

void kymo_children_interrupt(int signal_number)
{
    is_interrupted = true;
}

bool kymo_children_are_interrupted(void)
{
    return is_interrupted;
}

static size_t count_strings(const char *const *strings)
{
    size_t count = 0;
    while (strings[count] != NULL)
        count++;
    return count;
}

static bool is_overridden(const char *variable, const char *const *settings)
{
    for (; *settings != NULL; settings++) {
        size_t length = strcspn(*settings, "=");
        if (strncmp(variable, *settings, length) == 0 && variable[length] == '=')
            return true;
    }
    return false;
}

/* The strings are lent. */
static char **make_environment(const char *const *settings)
{
    size_t room = count_strings((const char *const *)environ) + count_strings(settings) + 1;
    char **variables = calloc(room, sizeof *variables), **next = variables;
    if (variables == NULL)
        return NULL;
    for (char **variable = environ; *variable != NULL; variable++)
        if (!is_overridden(*variable, settings))
            *next++ = *variable;
    for (; *settings != NULL; settings++)
        if (strchr(*settings, '=') != NULL)
            *next++ = (char *)*settings;
    return variables;
}

void kymo_child_start(KymoChild *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    if (child->output_fd != 0) {
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&files, child->output_fd, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&files, child->output_fd, STDERR_FILENO);
    }
    posix_spawnattr_setflags(&attributes, child->has_own_group ? POSIX_SPAWN_SETPGROUP : 0);
    char **variables = make_environment(child->settings);
    child->start_ns = kymo_read_clock(CLOCK_MONOTONIC);
    int result = variables == NULL ? ENOMEM
                                   : posix_spawnp(&child->pid, child->path, &files, &attributes,
                                                  child->arguments, variables);
    child->is_running = result == 0;
    child->has_hung = false;
    child->failure[0] = '\0';
    if (result == 0)
        child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    else
        snprintf(child->failure, sizeof child->failure, "cannot run %s: %s", child->path,
                 strerror(result));
    free(variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * INT64_C(1000);
}

static bool reap(KymoChild *child, int flags)
{
    int status = 0;
    struct rusage usage = {0};
    pid_t ended = (pid_t)TEMP_FAILURE_RETRY(wait4(child->pid, &status, flags, &usage));
    if (ended == 0)
        return false;
    child->wall_ns = kymo_read_clock(CLOCK_MONOTONIC) - child->start_ns;
    child->cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    child->is_running = false;
    if (ended < 0)
        snprintf(child->failure, sizeof child->failure, "cannot wait for it: %s", strerror(errno));
    else if (WIFSIGNALED(status))
        snprintf(child->failure, sizeof child->failure, "killed by signal %d (%s)",
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        snprintf(child->failure, sizeof child->failure, "exited with status %d",
                 WEXITSTATUS(status));
    if (child->pidfd >= 0)
        close(child->pidfd);
    return true;
}

KymoChild *kymo_children_wait(KymoChild *const *children, int count, int64_t timeout_ns)
{
    uint32_t signs_before = 0;
    /* Time in which this process was stopped too, as by Ctrl+Z, does not count. */
    for (int64_t quiet_ns = 0; quiet_ns < timeout_ns && !is_interrupted;) {
        struct pollfd ends[2];
        uint32_t signs = 0;
        int wait_ms = LIFE_CHECK_MS;
        for (int i = 0; i < count; i++) {
            KymoChild *child = children[i];
            if (child->is_running && reap(child, WNOHANG))
                return child;
            ends[i] = (struct pollfd){child->is_running ? child->pidfd : -1, POLLIN, 0};
            wait_ms = child->is_running && child->pidfd < 0 ? 1 : wait_ms;
            signs += child->signs_of_life != NULL ? *child->signs_of_life : 0;
        }
        quiet_ns = signs == signs_before ? quiet_ns : 0;
        signs_before = signs;
        if (poll(ends, (nfds_t)count, wait_ms) == 0)
            quiet_ns += wait_ms * INT64_C(1000000);
    }
    return NULL;
}

void kymo_child_kill(KymoChild *child, int64_t timeout_ns)
{
    kill(child->has_own_group ? -child->pid : child->pid, SIGKILL);
    reap(child, 0);
    child->has_hung = true;
    snprintf(child->failure, sizeof child->failure, "hung for %g s; --timeout allows more",
             (double)timeout_ns / 1e9);
}

void kymo_child_run(KymoChild *child, int64_t timeout_ns)
{
    kymo_child_start(child);
    if (child->is_running && kymo_children_wait(&child, 1, timeout_ns) == NULL)
        kymo_child_kill(child, timeout_ns);
}
