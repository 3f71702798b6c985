#include "tests/support/recording.h"

#include "sdk/probe/spool.h"

#include <gio/gunixinputstream.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

void kymo_test_init_recording(int *argc, char ***argv)
{
    kymo_test_init(argc, argv);
    g_setenv("KYMO_SPOOL_DIR", ".", TRUE);
}

const char *kymo_test_scenarios(void)
{
    const char *chosen = g_getenv("TEST_SCENARIOS");
    return chosen ? chosen : kymo_test_program("scenarios");
}

void kymo_test_run_quietly(const char *const *argv, const char *const *settings)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(argv, settings);
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 0);
}

KymoTestRun *kymo_test_run_unshared(const char *namespaces, const char *script)
{
    const char *as_root = geteuid() == 0 ? "--fork" : "--map-root-user";
    g_autoptr(KymoTestRun) trial = kymo_test_run(
        KYMO_WORDS("unshare", as_root, "-mf", namespaces, "--mount-proc", "-p", "true"), NULL);
    if (trial->status == 0)
        return kymo_test_run(KYMO_WORDS("unshare", as_root, "-mf", namespaces, "sh", "-ec", script,
                                        kymo_test_scenarios(), kymo_test_program("kymo")),
                             NULL);
    g_test_skip("namespaces cannot be made here");
    return NULL;
}

gboolean kymo_test_has_tool(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path == NULL)
        g_test_skip_printf("%s is not installed", name);
    return path != NULL;
}

static void set_up_child(gpointer unused)
{
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a case that fails leaves nothing running */
}

GSubprocess *kymo_test_start(const char *const *argv, const char *const *settings)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_auto(GStrv) environment = kymo_test_dup_environment(settings);
    g_subprocess_launcher_set_environ(launcher, environment);
    g_subprocess_launcher_set_cwd(launcher, kymo_test_folder());
    g_subprocess_launcher_set_child_setup(launcher, set_up_child, NULL, NULL);
    g_autoptr(GError) error = NULL;
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    g_assert_no_error(error);
    kymo_test_meet(process);
    return process;
}

int kymo_test_pid(GSubprocess *process)
{
    return (int)g_ascii_strtoll(g_subprocess_get_identifier(process), NULL, 10);
}

void kymo_test_resume(GSubprocess *process)
{
    g_assert_cmpint(
        g_output_stream_write(g_subprocess_get_stdin_pipe(process), "\n", 1, NULL, NULL), ==, 1);
}

void kymo_test_meet(GSubprocess *process)
{
    enum { PATIENCE_MS = 120000 };
    GInputStream *out = g_subprocess_get_stdout_pipe(process);
    GPollFD pipe = {.fd = g_unix_input_stream_get_fd(G_UNIX_INPUT_STREAM(out)), .events = G_IO_IN};
    if (g_poll(&pipe, 1, PATIENCE_MS) == 0)
        g_error("the program never came to its meeting point");
    char byte;
    if (g_input_stream_read(out, &byte, 1, NULL, NULL) != 1)
        g_error("the program ended early: %s", kymo_test_finish(process)->err);
}

KymoTestRun *kymo_test_finish(GSubprocess *process)
{
    KymoTestRun *run = g_new0(KymoTestRun, 1);
    g_assert_true(g_subprocess_wait(process, NULL, NULL));
    g_assert_true(g_subprocess_communicate_utf8(process, NULL, NULL, &run->out, &run->err, NULL));
    run->status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process)
                                                      : 128 + g_subprocess_get_term_sig(process);
    g_object_unref(process);
    return run;
}

static GMappedFile *map_spool(void)
{
    g_auto(GStrv) spools = kymo_test_list("kymo-*");
    g_assert_cmpuint(g_strv_length(spools), ==, 1);
    GMappedFile *file = g_mapped_file_new(kymo_test_path(spools[0]), FALSE, NULL);
    g_assert_nonnull(file);
    return file;
}

gint64 kymo_test_await_round(void)
{
    g_autoptr(GMappedFile) file = map_spool();
    const volatile KymoSpool *spool = (KymoSpool *)g_mapped_file_get_contents(file);
    gint64 before_ns = spool->heartbeat_ns;
    kymo_test_await(spool->heartbeat_ns != before_ns);
    return spool->heartbeat_ns;
}

int kymo_test_recorder(void)
{
    g_autoptr(GMappedFile) file = map_spool();
    int pid = ((KymoSpool *)g_mapped_file_get_contents(file))->recorder & FUTEX_TID_MASK;
    g_assert_cmpint(pid, >, 0);
    return pid;
}

void kymo_test_kill(int pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    g_assert_no_errno(fd);
    g_assert_no_errno(kill(pid, SIGKILL));
    g_assert_cmpint(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1), ==, 1);
    close(fd);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv kymo_test_list(const char *glob)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(kymo_test_folder(), 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;)
        if (g_pattern_match_simple(glob, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

guint kymo_test_count_files(const char *glob)
{
    g_auto(GStrv) names = kymo_test_list(glob);
    return g_strv_length(names);
}

gint64 kymo_test_file_size(const char *name)
{
    struct stat status;
    g_assert_no_errno(stat(kymo_test_path(name), &status));
    return status.st_size;
}

gint64 kymo_test_query_number(const char *trace, const char *sql)
{
    g_autofree char *answer = kymo_test_query(trace, sql);
    gint64 number = 0;
    g_assert_true(g_ascii_string_to_signed(answer, 10, G_MININT64, G_MAXINT64, &number, NULL));
    return number;
}

void kymo_assert_one_line(const char *text, const char *part)
{
    kymo_assert_contains(text, part);
    g_assert_cmpstr(strchr(text, '\n'), ==, "\n");
}
