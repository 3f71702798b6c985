#include "sdk/bench/relaunch.h"

#include "sdk/bench/callgrind.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALGRIND_WORDS = 6, VALGRIND_SLOWDOWN = 10 };

static void free_arguments(char **arguments)
{
    for (size_t i = VALGRIND_WORDS; arguments != NULL && arguments[i] != NULL; i++)
        free(arguments[i]);
    free(arguments);
}

/* From the kernel, since main() may have taken its own options out of argv. They start at
 * VALGRIND_WORDS, which leaves room for those. */
static char **read_original_arguments(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (file == NULL)
        return NULL;
    char **arguments = NULL;
    for (size_t count = VALGRIND_WORDS;; count++) {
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

static void run_under_callgrind(KymoJob *job, char **arguments)
{
    char folder[KYMO_JOB_NAME_SIZE - 16], output[2 * KYMO_JOB_NAME_SIZE];
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kymo-XXXXXX", temporary != NULL ? temporary : P_tmpdir);
    /* Valgrind finds a program's libraries from its real path. */
    char *program = realpath("/proc/self/exe", NULL);
    if (program == NULL || mkdtemp(folder) == NULL) {
        snprintf(job->failure, sizeof job->failure, "%.150s: %s",
                 program != NULL ? folder : program_invocation_name, strerror(errno));
        free(program);
        return;
    }
    snprintf(job->counts_path, sizeof job->counts_path, "%s/counts", folder);
    snprintf(output, sizeof output, "--callgrind-out-file=%s", job->counts_path);
    char *words[VALGRIND_WORDS] = {"valgrind",           "--quiet",   "--tool=callgrind",
                                   "--instr-atstart=no", "--vgdb=no", output};
    memcpy(arguments, words, sizeof words);
    free(arguments[VALGRIND_WORDS]);
    arguments[VALGRIND_WORDS] = program;
    job->timeout_ns *= VALGRIND_SLOWDOWN;
    kymo_jobs_run(&job, (KymoChild *[]){&(KymoChild){.path = words[0], .arguments = arguments}}, 1);
    remove(strchr(output, '=') + 1);
    rmdir(folder);
}

void kymo_relaunch(KymoJob *job)
{
    char **arguments = read_original_arguments();
    if (arguments == NULL) {
        snprintf(job->failure, sizeof job->failure, "/proc/self/cmdline: %s", strerror(errno));
    } else if (job->kind == KYMO_JOB_COUNT) {
        run_under_callgrind(job, arguments);
    } else {
        /* This very binary, even if it has been rebuilt since. */
        KymoChild child = {.path = "/proc/self/exe", .arguments = arguments + VALGRIND_WORDS};
        kymo_jobs_run(&job, (KymoChild *[]){&child}, 1);
    }
    free_arguments(arguments);
}

bool kymo_relaunch_check_callgrind(void)
{
    if (!kymo_callgrind_is_supported()) {
        warnx("--callgrind needs a libkymo that was built with valgrind's headers");
        return false;
    }
    KymoChild child = {.path = "valgrind",
                       .arguments = (char *[]){"valgrind", "--version", NULL},
                       .settings = (const char *[]){NULL},
                       .output_fd = open("/dev/null", O_WRONLY | O_CLOEXEC)};
    kymo_child_run(&child, KYMO_DEFAULT_TIMEOUT_SECONDS * INT64_C(1000000000));
    close(child.output_fd);
    if (child.failure[0] != '\0')
        warnx("--callgrind: %s", child.failure);
    return child.failure[0] == '\0';
}
