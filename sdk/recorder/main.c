/* kymo-recorder record OUTPUT PROGRAM PID [--listen] [KEY=VALUE...]   started by kymo_launch()
 * kymo-recorder recover FILE                                          started by `kymo recover`
 * kymo-recorder functions FILE names|places                  started by libkymo-functions */
#include "schema/local-folder.h"
#include "sdk/probe/spool.h"
#include "sdk/recorder/function-names.h"
#include "sdk/recorder/recovery.h"
#include "sdk/recorder/service.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

enum { EXIT_ERROR = 2, KEPT_ALLOCATION_BYTES = 4 << 20 };

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* It holds nothing of the program's open, and ends when the program does and no sooner: a service
 * manager sends SIGTERM to both, and the program's last moments are the ones that matter. */
static void leave_program_behind(void)
{
    static const int ignored[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                                  SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM};
    for (gsize i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < KYMO_GREETING_FD; fd++)
        dup2(nothing, fd);
    closefrom(KYMO_GREETING_FD + 1);
}

static void greet(int error, const char *text)
{
    KymoGreeting greeting = {.error = error};
    g_strlcpy(greeting.text, text, sizeof greeting.text);
    if (write(KYMO_GREETING_FD, &greeting, sizeof greeting) < 0)
        return; /* the program is gone, and the trace will be empty */
}

static int record(char **arguments)
{
    fcntl(KYMO_GREETING_FD, F_SETFD, FD_CLOEXEC);
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_FSIZE);
    signal(SIGXFSZ, SIG_IGN);
    /* Buffers of a page's size come and go all the time; returning them would cost page faults. */
    mallopt(M_MMAP_THRESHOLD, KEPT_ALLOCATION_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_ALLOCATION_BYTES);

    /* The settings come first: a flags file may be /dev/stdin or the shell's <(...). */
    g_autoptr(GError) error = NULL;
    g_auto(KymoSettings) settings = {0};
    gboolean has_settings = kymo_settings_load(&settings, &error);
    leave_program_behind();
    g_unsetenv("DEBUGINFOD_URLS"); /* or libdw would wait for the network while records pile up */
    kymo_anchor_local_folder();
    gboolean only_listens = g_strcmp0(arguments[3], KYMO_LISTEN_ARGUMENT) == 0;
    KymoLaunch launch = {&settings,
                         arguments[0],
                         arguments[1],
                         (int)g_ascii_strtoll(arguments[2], NULL, 10),
                         arguments + 3 + only_listens,
                         only_listens};
    g_autoptr(KymoService) service = has_settings ? kymo_service_new(&launch, &error) : NULL;
    if (service == NULL) {
        greet(kymo_errno_of(error), error->message);
        return EXIT_ERROR;
    }
    greet(0, service->spool->path);
    close(KYMO_GREETING_FD);
    kymo_service_run(service);
    return 0;
}

static int recover(const char *path)
{
    g_autoptr(GError) error = NULL;
    signal(SIGXFSZ, SIG_IGN);
    if (kymo_recover(path, &error))
        return 0;
    fprintf(stderr, "kymo: %s\n", error->message);
    return EXIT_ERROR;
}

static int name_functions(const char *path, const char *wanted)
{
    leave_program_behind();
    g_unsetenv("DEBUGINFOD_URLS");
    return kymo_write_function_names(path, g_str_equal(wanted, "places"), KYMO_GREETING_FD)
               ? 0
               : EXIT_ERROR;
}

int main(int argc, char **argv)
{
    if (argc == 4 && g_str_equal(argv[1], "functions"))
        return name_functions(argv[2], argv[3]);
    if (argc >= 5 && g_str_equal(argv[1], "record"))
        return record(argv + 2);
    if (argc == 3 && g_str_equal(argv[1], "recover"))
        return recover(argv[2]);
    fputs("kymo-recorder is started by traced programs and by `kymo`; see `kymo record --help`.\n",
          stderr);
    return EXIT_ERROR;
}
