#include "sdk/probe/launch.h"

#include "sdk/probe/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { STACK_BYTES = 65536 };

/* glibc's clone() under the name that sanitizers leave alone: they would take it for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *data, ...); // NOLINT

typedef struct {
    const char **arguments;
    const char **environment;
    char *stacks;
    int greeting_fd;
} Launch;

/* The next two functions borrow the program's memory while the launching thread sleeps, with
 * every signal blocked. They make only raw system calls. */

static int become_recorder(void *data)
{
    const Launch *launch = data;
    if (launch->greeting_fd != KYMO_GREETING_FD)
        syscall(SYS_dup3, launch->greeting_fd, KYMO_GREETING_FD, 0);
    syscall(SYS_fcntl, KYMO_GREETING_FD, F_SETFD, 0);
    syscall(SYS_setsid);
    syscall(SYS_execve, launch->arguments[0], launch->arguments, launch->environment);
    int32_t error = errno;
    syscall(SYS_write, KYMO_GREETING_FD, &error, sizeof error);
    return 127;
}

static int start_orphan(void *data)
{
    const Launch *launch = data;
    __clone(become_recorder, launch->stacks + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, data);
    return 0;
}

/* The go-between sends no SIGCHLD and is invisible to wait(); its child goes to init. */
static int spawn_detached(Launch *launch)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    char *stack = launch->stacks + 2L * STACK_BYTES;
    int between = __clone(start_orphan, stack, CLONE_VM | CLONE_VFORK, launch);
    if (between < 0 && errno == EINVAL) /* emulators know only the flags of fork and vfork */
        between = __clone(start_orphan, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
    int result = between < 0 ? -errno : 0;
    if (between > 0)
        syscall(SYS_wait4, between, NULL, __WALL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

const char *kymo_find_recorder(const char *origin, const char *const places[2],
                               char path[static PATH_MAX])
{
    const char *chosen = secure_getenv("KYMO_RECORDER");
    if (chosen != NULL && *chosen != '\0')
        return chosen;
    const char *slash = origin ? strrchr(origin, '/') : NULL;
    for (int i = 0; slash != NULL && i < 2; i++) {
        snprintf(path, PATH_MAX, "%.*s/%s/kymo-recorder", (int)(slash - origin), origin, places[i]);
        if (access(path, X_OK) == 0)
            return path;
    }
    return KYMO_RECORDER_FOLDER "/kymo-recorder";
}

static size_t count_strings(const char *const *strings)
{
    size_t count = 0;
    while (strings != NULL && strings[count] != NULL)
        count++;
    return count;
}

static void read_greeting(int fd, const char *recorder, KymoGreeting *greeting)
{
    size_t size = 0;
    for (ssize_t got = -1; got != 0 && size < sizeof *greeting;) {
        got = read(fd, (char *)greeting + size, sizeof *greeting - size);
        if (got < 0 && errno != EINTR)
            break;
        size += got > 0 ? got : 0;
    }
    if (size == sizeof *greeting) {
        greeting->text[sizeof greeting->text - 1] = '\0';
        return;
    }
    bool exec_failed = size == sizeof greeting->error;
    greeting->error = exec_failed ? greeting->error : EPIPE;
    snprintf(greeting->text, sizeof greeting->text, "cannot start the recorder %.2048s: %s",
             recorder, exec_failed ? strerror(greeting->error) : "it ended at once");
}

static int spawn_with_pipe(Launch *launch)
{
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return -errno;
    launch->greeting_fd = pipe_fds[1];
    int result = spawn_detached(launch);
    close(pipe_fds[1]);
    if (result != 0)
        close(pipe_fds[0]);
    return result != 0 ? result : pipe_fds[0];
}

int kymo_run_helper(const char *const *arguments, const char *const *extra_arguments)
{
    size_t n_fixed = count_strings(arguments), n_extra = count_strings(extra_arguments);
    /* The caller of a set-user-ID program must not steer its recorder. */
    size_t n_variables = getauxval(AT_SECURE) ? 0 : count_strings((const char *const *)environ);
    size_t size = 2L * STACK_BYTES + (n_fixed + n_extra + n_variables + 2) * sizeof(char *);
    char *memory = kymo_map(NULL, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (memory == NULL)
        return -errno;
    Launch launch = {.stacks = memory, .arguments = (void *)(memory + 2L * STACK_BYTES)};
    const char **next = launch.arguments;
    for (size_t i = 0; i < n_fixed + n_extra; i++)
        *next++ = i < n_fixed ? arguments[i] : extra_arguments[i - n_fixed];
    launch.environment = ++next;
    for (size_t i = 0; i < n_variables; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *next++ = environ[i];
    int result = spawn_with_pipe(&launch);
    munmap(memory, size);
    return result;
}

int kymo_launch(const char *recorder, const char *output, const char *program_name, int program_pid,
                const char *const *extra_arguments, KymoGreeting *greeting)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", program_pid);
    const char *arguments[] = {recorder, "record", output ? output : "", program_name, pid, NULL};
    int fd = kymo_run_helper(arguments, extra_arguments);
    if (fd >= 0) {
        read_greeting(fd, recorder, greeting);
        close(fd);
    } else {
        greeting->error = -fd;
        snprintf(greeting->text, sizeof greeting->text, "cannot start the recorder: %s",
                 strerror(-fd));
    }
    return -greeting->error;
}

static uint32_t output_digest(void)
{
    const char *output = secure_getenv("KYMO_OUTPUT");
    return output && *output ? kymo_hash(KYMO_HASH_SEED, output, strlen(output)) | 1 : 0;
}

void kymo_format_spool_variable(char *variable, size_t size, const char *spool_path)
{
    snprintf(variable, size, "KYMO_SPOOL=%x:%s", output_digest(), spool_path);
}

const char *kymo_inherited_spool(void)
{
    const char *value = secure_getenv("KYMO_SPOOL");
    if (value == NULL)
        return NULL;
    char *rest;
    uint32_t parents = strtoul(value, &rest, 16), ours = output_digest();
    return *rest == ':' && (ours == 0 || ours == parents) ? rest + 1 : NULL;
}
