#include "sdk/bench/job.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB_VARIABLE "KYMO_BENCHMARK_JOB"

static void free_arguments(char **arguments)
{
    for (size_t i = 0; arguments != NULL && arguments[i] != NULL; i++)
        free(arguments[i]);
    free(arguments);
}

/* From the kernel, since main() may have taken its own options out of argv. */
static char **read_original_arguments(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (file == NULL)
        return NULL;
    char **arguments = NULL;
    for (size_t count = 0;; count++) {
        char **grown = reallocarray(arguments, count + 2, sizeof *arguments);
        if (grown == NULL) {
            free_arguments(arguments);
            arguments = NULL;
            break;
        }
        arguments = grown;
        arguments[count] = arguments[count + 1] = NULL;
        size_t size = 0;
        if (getdelim(&arguments[count], &size, '\0', file) < 0) {
            free(arguments[count]);
            arguments[count] = NULL;
            break;
        }
    }
    fclose(file);
    return arguments;
}

static bool sets(const char *variable, const char *name)
{
    size_t length = strlen(name);
    return strncmp(variable, name, length) == 0 && variable[length] == '=';
}

/* Only a traced job inherits the way into the trace. The strings are lent. */
static char **make_environment(KymoJobKind kind, char *job_variable)
{
    size_t count = 0;
    while (environ[count] != NULL)
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (variables == NULL)
        return NULL;
    size_t kept = 0;
    variables[kept++] = job_variable;
    for (size_t i = 0; i < count; i++)
        if (kind == KYMO_JOB_TRACE ||
            !(sets(environ[i], "KYMO_SPOOL") || sets(environ[i], "KYMO_OUTPUT")))
            variables[kept++] = environ[i];
    return variables;
}

/* Returns 0 or an errno. /proc/self/exe is this very binary, even if it has been rebuilt since. */
static int spawn_and_wait(KymoJobKind kind, int job_fd, int *status)
{
    char job_variable[64];
    snprintf(job_variable, sizeof job_variable, JOB_VARIABLE "=%d", job_fd);
    char **arguments = read_original_arguments();
    char **variables = arguments != NULL ? make_environment(kind, job_variable) : NULL;
    pid_t pid = 0;
    int result = variables == NULL
                     ? errno
                     : posix_spawn(&pid, "/proc/self/exe", NULL, NULL, arguments, variables);
    if (result == 0 && TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) < 0)
        result = errno;
    free(variables);
    free_arguments(arguments);
    return result;
}

static int exchange(KymoJob *job, int *status)
{
    int fd = memfd_create("kymo-job", 0);
    if (fd < 0)
        return errno;
    int result =
        pwrite(fd, job, sizeof *job, 0) < 0 ? errno : spawn_and_wait(job->kind, fd, status);
    if (result == 0 && pread(fd, job, sizeof *job, 0) < 0)
        result = errno;
    close(fd);
    return result;
}

void kymo_job_run(KymoJob *job)
{
    int status = 0;
    int result = exchange(job, &status);
    char *failure = job->failure;
    size_t size = sizeof job->failure;
    /* The benchmark could have written anywhere in the shared memory. */
    failure[size - 1] = '\0';
    if (failure[0] != '\0')
        return;
    if (result != 0)
        snprintf(failure, size, "cannot run a fresh process: %s", strerror(result));
    else if (WIFSIGNALED(status))
        snprintf(failure, size, "killed by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0 || !job->finished)
        snprintf(failure, size, "exited with status %d%s", WEXITSTATUS(status),
                 job->finished ? "" : " before its end");
    else if (job->iterations < 1 || job->n_samples > KYMO_JOB_MAX_SAMPLES ||
             (job->kind == KYMO_JOB_TIME && job->n_samples < 1))
        snprintf(failure, size, "overwrote its own results");
}

KymoJob *kymo_job_claim(void)
{
    const char *variable = getenv(JOB_VARIABLE);
    if (variable == NULL)
        return NULL;
    int fd = (int)strtol(variable, NULL, 10);
    KymoJob *job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (job == MAP_FAILED)
        err(2, "cannot reach the job in " JOB_VARIABLE);
    close(fd);
    unsetenv(JOB_VARIABLE);
    /* A benchmark that hangs must not outlive a runner that was killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    job->pid = getpid();
    return job;
}
