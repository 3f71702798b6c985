#include "viewer/ui/launcher.h"

#include "viewer/control/naming.h"

enum { RETRY_MS = 20 };

void kymo_target_free(KymoTarget *target)
{
    g_free(target->via);
    g_strfreev(target->command);
    g_free(target->folder);
    g_free(target->flight);
    g_free(target);
}

static void cancel_control(GCancellable *cancellable, gpointer control)
{
    kymo_control_cancel(control);
}

gulong kymo_control_cancel_with(KymoControl *control, GCancellable *cancellable)
{
    return g_cancellable_connect(cancellable, G_CALLBACK(cancel_control), control, NULL);
}

char *kymo_name_trace(const char *program)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%s.kymo", g_strdelimit(name, "%", '_'), time);
}

static GStrv list_words(const KymoTarget *target, const char *kymo, const char *output)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, kymo, "record", "--output", output, NULL);
    if (target->is_paused)
        g_strv_builder_add(words, "--paused");
    if (target->flight != NULL)
        g_strv_builder_add_many(words, "--flight", target->flight, NULL);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)target->command);
    return g_strv_builder_end(words);
}

static GSubprocess *spawn_here(const KymoTarget *target, const char *output, int *pid,
                               GError **error)
{
    const char *program = target->command[0];
    g_autofree char *folder = g_canonicalize_filename(target->folder ? target->folder : ".", NULL);
    g_autofree char *path =
        strchr(program, '/') ? g_canonicalize_filename(program, folder) : g_strdup(program);
    g_autofree char *found = g_find_program_in_path(path);
    g_autofree char *kymo = kymo_find_sibling("kymo", "cli");
    if (found == NULL || kymo == NULL) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: no such program",
                    found ? "kymo" : path);
        return NULL;
    }
    g_auto(GStrv) words = list_words(target, kymo, output);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_subprocess_launcher_set_cwd(launcher, folder);
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, (const char **)words, error);
    const char *identifier = process ? g_subprocess_get_identifier(process) : NULL;
    *pid = identifier ? kymo_parse_pid(identifier) : 0;
    return process;
}

static void append_word(GString *script, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, " %s", quoted);
}

/* The words go to a shell's input, since ssh parses its arguments again and other links do not. */
static GString *write_script(const KymoTarget *target, const char *output)
{
    g_auto(GStrv) words = list_words(target, "kymo", output);
    GString *script = g_string_new("cd --");
    append_word(script, target->folder ? target->folder : ".");
    g_string_append(script, " && echo $$ && exec");
    for (char **word = words; *word != NULL; word++)
        append_word(script, *word);
    return g_string_append(script, " </dev/null >&2\n");
}

static GSubprocess *spawn_there(const KymoTarget *target, const char *output, int *pid,
                                GCancellable *cancellable, GError **error)
{
    g_autofree char *line = g_strconcat(target->via, " sh", NULL);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, error))
        return NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char **)words,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, error);
    if (process == NULL)
        return NULL;
    g_autoptr(GString) script = write_script(target, output);
    GOutputStream *input = g_subprocess_get_stdin_pipe(process);
    g_output_stream_write_all(input, script->str, script->len, NULL, cancellable, NULL);
    g_output_stream_close(input, NULL, NULL);
    g_autoptr(GDataInputStream) lines =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(process));
    /* A login script may print something first. */
    for (*pid = 0; *pid == 0;) {
        g_autofree char *answer = g_data_input_stream_read_line(lines, NULL, cancellable, NULL);
        if (answer == NULL)
            break;
        *pid = kymo_parse_pid(g_strstrip(answer));
    }
    return g_steal_pointer(&process);
}

static KymoProgram *describe_ended(const KymoTarget *target, const char *output,
                                   GSubprocess *process, GError **error)
{
    g_autofree char *path = g_build_filename(target->folder ? target->folder : ".", output, NULL);
    if (target->via == NULL && g_file_test(path, G_FILE_TEST_EXISTS)) {
        KymoProgram program = {.name = g_path_get_basename(target->command[0]),
                               .state = KYMO_PROGRAM_ENDED,
                               .trace = 1,
                               .finished = g_canonicalize_filename(path, NULL),
                               .local_path = g_canonicalize_filename(path, NULL)};
        return g_memdup2(&program, sizeof program);
    }
    g_autoptr(GError) ending = NULL;
    if (g_subprocess_wait_check(process, NULL, &ending))
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: it ended at once; its trace is %s on that machine", target->command[0],
                    path);
    else
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: it could not be recorded (%s); the viewer's terminal shows why",
                    target->command[0], ending->message);
    return NULL;
}

KymoProgram *kymo_control_launch(KymoControl *control, const KymoTarget *target,
                                 GSubprocess **process, GCancellable *cancellable, GError **error)
{
    int pid = 0;
    /* The name is chosen here, as a short program may be gone before it can be asked. */
    g_autofree char *output = kymo_name_trace(target->command[0]);
    g_autoptr(GSubprocess) child = target->via
                                       ? spawn_there(target, output, &pid, cancellable, error)
                                       : spawn_here(target, output, &pid, error);
    if (child == NULL)
        return NULL;
    *process = target->via ? NULL : g_object_ref(child);
    while (g_subprocess_get_identifier(child) != NULL) {
        g_autoptr(GError) failure = NULL;
        KymoProgram *program = pid != 0 ? kymo_control_attach(control, pid, &failure) : NULL;
        if (program != NULL)
            return program;
        if (failure != NULL && !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return NULL;
        g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
    }
    return describe_ended(target, output, child, error);
}
