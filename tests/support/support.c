#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *case_folder;

/* G_TEST_OPTION_ISOLATE_DIRS would do much of this, but it leaks, and hides the icon theme. */
void kymo_test_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    /* meson's LD_LIBRARY_PATH would put the built libkymo ahead of an installed one. */
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++) {
        if (g_regex_match_simple("^(KYMO_|GIT_|LD_LIBRARY_PATH$|XDG_.*_HOME$)", *name, 0, 0))
            g_unsetenv(*name);
    }
    g_setenv("HOME", "/dev/null", TRUE);
    g_setenv("CCACHE_DISABLE", "1", TRUE); /* meson would use it, and it needs a home */
}

static int remove_entry(const char *path, const struct stat *entry, int type, struct FTW *place)
{
    /* A recorder that is just leaving may take a file of its own first. */
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

static void remove_case_folder(gpointer unused)
{
    g_assert_no_errno(nftw(case_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS));
    g_clear_pointer(&case_folder, g_free);
}

const char *kymo_test_folder(void)
{
    if (case_folder == NULL) {
        g_autoptr(GError) error = NULL;
        case_folder = g_dir_make_tmp("kymo-test-XXXXXX", &error);
        g_assert_no_error(error);
        g_test_queue_destroy(remove_case_folder, NULL);
    }
    return case_folder;
}

const char *kymo_test_path(const char *name)
{
    g_autofree char *path = g_build_filename(kymo_test_folder(), name, NULL);
    return g_intern_string(path);
}

const char *kymo_test_write_bytes(const char *name, const void *bytes, gsize size)
{
    const char *path = kymo_test_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_assert_no_errno(g_mkdir_with_parents(folder, 0755));
    g_file_set_contents(path, bytes, (gssize)size, &error);
    g_assert_no_error(error);
    return path;
}

const char *kymo_test_write(const char *name, const char *text)
{
    return kymo_test_write_bytes(name, text, strlen(text));
}

const char *kymo_test_write_json(const char *name, const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return kymo_test_write(name, json);
}

char *kymo_test_read(const char *name)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(kymo_test_path(name), &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

const char *kymo_test_program(const char *name)
{
    static const struct {
        const char *name, *path;
    } programs[] = {KYMO_TEST_PROGRAMS};
    for (gsize i = 0; i < G_N_ELEMENTS(programs); i++) {
        if (g_str_equal(programs[i].name, name))
            return programs[i].path;
    }
    g_error("tests/meson.build lists no program '%s'", name);
}

void kymo_test_run_free(KymoTestRun *run)
{
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

GStrv kymo_test_dup_environment(const char *const *settings)
{
    GStrv environment = g_get_environ();
    for (; settings != NULL && *settings != NULL; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }

    return environment;
}

KymoTestRun *kymo_test_run(const char *const *argv, const char *const *settings)
{
    g_auto(GStrv) environment = kymo_test_dup_environment(settings);
    KymoTestRun *run = g_new0(KymoTestRun, 1);
    g_autoptr(GError) error = NULL;
    int status = 0;
    /* Given a folder, or descriptors to close, GLib would fork. Copying the page tables of a
     * sanitized suite takes longer than most of these programs. */
    g_autofree char *folder_before = g_get_current_dir();
    g_assert_no_errno(chdir(kymo_test_folder()));
    g_spawn_sync(NULL, (char **)argv, environment,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES, NULL,
                 NULL, &run->out, &run->err, &status, &error);
    g_assert_no_errno(chdir(folder_before));
    g_assert_no_error(error);
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return run;
}

char *kymo_test_output(const char *const *argv, const char *const *settings)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(argv, settings);
    if (run->status != 0)
        g_error("%s exited with %d:\n%s%s", g_strjoinv(" ", (char **)argv), run->status, run->out,
                run->err);
    return g_steal_pointer(&run->out);
}

char *kymo_test_script(const char *script)
{
    return kymo_test_output(KYMO_WORDS("sh", "-ec", script, kymo_test_program("kymo")), NULL);
}

const char *kymo_test_record(const char *trace_name, const char *const *argv)
{
    const char *path = kymo_test_path(trace_name);
    g_autofree char *setting = g_strconcat("KYMO_OUTPUT=", path, NULL);
    g_free(kymo_test_output(argv, KYMO_WORDS(setting)));
    return path;
}

const char *kymo_test_record_scene(const char *trace_name)
{
    return kymo_test_record(trace_name,
                            KYMO_WORDS("env", "KYMO_CLOCK=monotonic", kymo_test_program("scene")));
}

char *kymo_test_query(const char *trace, const char *sql)
{
    g_autofree char *csv = kymo_test_kymo_output("sql", "--format", "csv", "--", trace, sql);
    const char *rows = strchr(csv, '\n');
    g_assert_nonnull(rows);
    rows++;
    return g_strndup(rows, *rows ? strlen(rows) - 1 : 0);
}

void kymo_test_edit_trace(const char *trace, const char *sql)
{
    g_free(kymo_test_output(KYMO_WORDS("sqlite3", "-bail", trace, sql), NULL));
}

void kymo_test_check_contains(const char *text, const char *part, const char *place)
{
    if (text == NULL || strstr(text, part) == NULL)
        g_error("%s: '%s' is not in:\n%s", place, part, text ? text : "(null)");
}

void kymo_test_check_refused(const KymoTestRun *run, const char *part, const char *place)
{
    const char *line_end = strchr(run->err, '\n');
    if (run->status != 2 || line_end == NULL || line_end[1] != '\0')
        g_error("%s: expected status 2 and one line, got %d and:\n%s", place, run->status,
                run->err);
    kymo_test_check_contains(run->err, part, place);
}
