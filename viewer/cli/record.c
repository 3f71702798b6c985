#include "schema/destination.h"
#include "schema/trace.h"
#include "sdk/perf/events.h"
#include "sdk/probe/launch.h"
#include "sdk/probe/session.h"
#include "sdk/probe/system.h"
#include "viewer/cli/command.h"
#include "viewer/cli/orphans.h"
#include "viewer/cli/preload.h"
#include "viewer/cli/recorder-path.h"
#include "viewer/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LIFE_CHECK_MS = 100, EXIT_CANNOT_RUN = 127 };

static char *output;
static GStrv meta;
static gboolean traces_functions;
static volatile pid_t command_pid;

/* The recorder reads its settings from the environment, as it does for a program on its own. */
static gboolean set_variable(const char *option, const char *value, gpointer data, GError **error)
{
    g_autofree char *name = g_ascii_strup(option + strlen("--"), -1);
    g_autofree char *variable = g_strconcat("KYMO_", g_strdelimit(name, "-", '_'), NULL);
    return g_setenv(variable, value ? value : "1", TRUE);
}

static gboolean load_functions(const char *option, const char *value, gpointer data, GError **error)
{
    traces_functions = TRUE;
    return set_variable(option, NULL, data, error) &&
           kymo_cli_preload("libkymo-functions.so", error);
}

static gboolean load_perfstubs(const char *option, const char *value, gpointer data, GError **error)
{
    return kymo_cli_preload("libkymo-perfstubs.so", error);
}

/* A line for each time that the option is given. */
static gboolean add_to_variable(const char *option, const char *value, gpointer data,
                                GError **error)
{
    static GString *lines;
    lines = lines ? g_string_append_c(lines, '\n') : g_string_new(NULL);
    return set_variable(option, g_string_append(lines, value)->str, data, error);
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "The trace; %p is the pid and %t the time (default: PROGRAM-TIME-PID.kymo)", "FILE"},
    {"flags", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_variable,
     "Enable and disable descriptors as this file says", "FILE"},
    {"meta", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &meta,
     "Store a fact about the build, such as commit=1a2b3c", "KEY=VALUE"},
    {"flight", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Keep only the newest SIZE bytes of trace", "SIZE"},
    {"trigger", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Save a snapshot after each such block, as in 'frame>33ms'", "NAME>TIME"},
    {"functions", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, load_functions,
     "Record every function that is built with -finstrument-functions or XRay", NULL},
    {"min-duration", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Leave out and count calls of those that are shorter, such as 5us", "TIME"},
    {"perfstubs", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, load_perfstubs,
     "Record the timers of a program that uses PerfStubs", NULL},
    {"counters", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Give each block these counts; `kymo events` lists them", "EVENT,..."},
    {"counters-for", 0, 0, G_OPTION_ARG_CALLBACK, add_to_variable,
     "Count only in blocks whose name or FILE:LINE matches; may be repeated", "GLOB"},
    {"switches", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable,
     "Record when each thread ran, slept or was preempted", NULL},
    {"sample", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable,
     "Record call stacks about 1,000 times a second, of any program", NULL},
    {"drop", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable,
     "Never wait for the recorder; count what is lost", NULL},
    {"paused", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable,
     "Record nothing until 'kymo ctl PID start', or the viewer, says so", NULL},
    {"buffer", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Memory for records on their way (default: 2M a CPU, 8M to 64M)", "SIZE"},
    {"spool-dir", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_variable,
     "Where that memory is kept (default: /dev/shm)", "FOLDER"},
    {"recorder-cpus", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "Run the recorder on these CPUs, such as 0,2-3", "LIST"},
    {"recorder-nice", 0, 0, G_OPTION_ARG_CALLBACK, set_variable,
     "The recorder's nice value, from -20 to 19", "N"},
    {0},
};

static gboolean check_request(const char *command, GError **error)
{
    for (char **fact = meta; fact != NULL && *fact != NULL; fact++)
        if (strchr(*fact, '=') == NULL || **fact == '=')
            return kymo_refuse_value("--meta", *fact, "KEY=VALUE", error);
    g_autofree char *found = g_find_program_in_path(command);
    if (found != NULL)
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", command,
                g_file_test(command, G_FILE_TEST_EXISTS) && strchr(command, '/')
                    ? "not a program that can be run"
                    : "command not found");
    return FALSE;
}

/* A terminal's signals reach the command by themselves. */
static void forward_signal(int number, siginfo_t *sender, void *context)
{
    if (sender->si_code != SI_KERNEL && command_pid > 0)
        kill(command_pid, number);
}

static void forward_signals(gboolean forwards)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    static struct sigaction before[G_N_ELEMENTS(numbers)];
    struct sigaction forward = {.sa_sigaction = forward_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART};
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaction(numbers[i], forwards ? &forward : &before[i], forwards ? &before[i] : NULL);
}

/* The kernel takes some 15 ms to turn perf events on, and leaves them on for a second. That wait
 * can pass while the recorder starts. */
static void rouse_perf_events(void)
{
    if (g_getenv("KYMO_SWITCHES") || g_getenv("KYMO_SAMPLE") || g_getenv("KYMO_COUNTERS"))
        kymo_perf_test("task-clock:u");
}

/* The child waits for the spool's name on the pipe, so that the trace can be named by its pid and
 * an output that cannot be written is reported before it runs. */
static void G_GNUC_NORETURN become_command(char **command, int pipe_fd)
{
    static char variable[PATH_MAX + 32];
    rouse_perf_events();
    if (read(pipe_fd, variable, sizeof variable - 1) > 0) {
        putenv(variable);
        execvp(command[0], command);
        kymo_print_line(stderr, "kymo: %s: %s", command[0], g_strerror(errno));
    }
    _exit(EXIT_CANNOT_RUN);
}

static gboolean join_recorder(KymoSession *session, const char *command, int pipe_fd,
                              GError **error)
{
    KymoGreeting greeting;
    g_autofree char *program = g_path_get_basename(command);
    if (kymo_launch(kymo_cli_find_recorder(), output, program, command_pid,
                    (const char *const *)meta, &greeting) != 0) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, greeting.text);
        return FALSE;
    }
    int result = kymo_session_open(session, greeting.text);
    result = result ? result : kymo_session_join(session, true, true);
    if (result != 0)
        return kymo_fail_with_errno(error, greeting.text, -result);
    /* Only now, or the recorder would be adopted too. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    char variable[PATH_MAX + 32];
    kymo_format_spool_variable(variable, sizeof variable, greeting.text);
    return write(pipe_fd, variable, strlen(variable)) > 0 ||
           kymo_fail_with_errno(error, command, errno);
}

static void wait_for_trace(const KymoSession *session)
{
    KymoSpool *spool = session->spool;
    int result = kymo_session_request(session, KYMO_REQUEST_LEAVE);
    for (int waits = 0; result == 0; waits++) {
        bool died = kymo_recorder_died(spool);
        uint32_t state = atomic_load(&spool->state);
        if (state == KYMO_SPOOL_FINISHED || died) {
            result = state == KYMO_SPOOL_FINISHED ? -spool->error : -EPIPE;
            break;
        }
        if (waits == 1000 / LIFE_CHECK_MS && state == KYMO_SPOOL_RECORDING)
            kymo_orphans_tell_of_wait();
        kymo_futex_wait(&spool->state, state, LIFE_CHECK_MS);
        kymo_orphans_reap();
    }
    if (result != 0)
        kymo_session_tell_failure(session);
    else if (traces_functions && !atomic_load(&spool->has_functions))
        kymo_print_line(stderr,
                        "kymo: %s has no functions: build the program with -finstrument-functions,"
                        " or with clang's -fxray-instrument -fxray-instruction-threshold=1, and"
                        " without -static",
                        spool->output);
    else if (atomic_load(&spool->n_members) == 1 && !atomic_load(&spool->perf.has_layers))
        kymo_print_line(stderr,
                        "kymo: %s is empty: the command ran nothing that is linked with Kymo"
                        " and inherits KYMO_SPOOL",
                        spool->output);
    else if (output == NULL || strchr(output, '%') != NULL)
        kymo_print_line(stderr, "kymo: wrote %s", spool->output);
}

static int exit_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int run(const KymoArguments *arguments, GError **error)
{
    char **command = arguments->operands;
    int pipe_fds[2], status = 0;
    if (!check_request(command[0], error))
        return KYMO_EXIT_ERROR;
    g_unsetenv("KYMO_OUTPUT");
    kymo_remember_stderr();
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(pipe_fds, O_CLOEXEC) != 0 || (command_pid = fork()) < 0) {
        kymo_fail_with_errno(error, command[0], errno);
        return KYMO_EXIT_ERROR;
    }
    close(pipe_fds[command_pid == 0]);
    if (command_pid == 0)
        become_command(command, pipe_fds[0]);

    KymoSession session;
    forward_signals(TRUE);
    gboolean is_recording = join_recorder(&session, command[0], pipe_fds[1], error);
    close(pipe_fds[1]);
    for (pid_t ended = 0; ended != command_pid && (ended >= 0 || errno == EINTR);)
        ended = wait(&status);
    forward_signals(FALSE);
    if (!is_recording)
        return KYMO_EXIT_ERROR;
    session.member->ended_pid = command_pid;
    session.member->wait_status = status;
    gboolean may_come_late = kymo_orphans_let_join();
    wait_for_trace(&session);
    if (may_come_late)
        kymo_orphans_warn(session.spool->output);
    return exit_like(status);
}

const KymoCommand kymo_record_command = {
    .name = "record",
    .operands = "[--] COMMAND...",
    .summary = "Run a command and record its trace",
    .details =
        "Every process that the command starts and that is linked with Kymo joins the trace.\n"
        "A trace that is already at the output becomes FILE.old. Exits as the command did.",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .flags = KYMO_TAKES_COMMAND,
    .options = options,
    .run = run,
};
