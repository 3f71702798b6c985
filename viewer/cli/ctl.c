#include "viewer/cli/command.h"
#include "viewer/cli/terminal.h"
#include "viewer/control/agent.h"
#include "viewer/control/control.h"

static char *via, *output;
static KymoStartOptions start_options;
static gboolean serves;

static gboolean parse_duration(const char *option, const char *text, gpointer data, GError **error)
{
    /* Elsewhere a bare number is nanoseconds, which nobody means here. */
    g_autofree char *with_unit =
        g_strconcat(text, *text && g_ascii_isdigit(text[strlen(text) - 1]) ? "s" : "", NULL);
    return (kymo_parse_time(option, with_unit, &start_options.duration_ns, NULL) &&
            start_options.duration_ns > 0) ||
           kymo_refuse_value(option, text, "a time above zero, such as 10s or 500ms", error);
}

static gboolean parse_flight(const char *option, const char *text, gpointer data, GError **error)
{
    return kymo_parse_size(option, text, &start_options.flight_bytes, error);
}

static const GOptionEntry options[] = {
    {"via", 0, 0, G_OPTION_ARG_FILENAME, &via,
     "Reach another machine through this command, such as 'ssh HOST'", "COMMAND"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "With start: the trace; %p is the pid and %t the time", "FILE"},
    {"duration", 0, 0, G_OPTION_ARG_CALLBACK, parse_duration,
     "With start: finish the trace after this long, such as 10s", "TIME"},
    {"flight", 0, 0, G_OPTION_ARG_CALLBACK, parse_flight,
     "With start: keep only the newest SIZE bytes of trace", "SIZE"},
    {"drop", 0, 0, G_OPTION_ARG_NONE, &start_options.drop,
     "With start: never wait for the recorder; count what is lost", NULL},
    {"serve", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &serves, NULL, NULL},
    {0},
};

typedef struct {
    KymoControl *control;
    const KymoProgram *program;
    const char *verb, *operand;
    KymoFormat format;
} Request;

static void print_programs(KymoProgram *const *programs, guint count, KymoFormat format)
{
    static const KymoColumn columns[] = {
        {.key = "pid"},   {.key = "name"},  {.key = "processes", .show = KYMO_SHOW_COUNT},
        {.key = "state"}, {.key = "trace"}, {.key = "failure"}};
    gboolean has_failure = format != KYMO_FORMAT_TABLE;
    for (guint i = 0; i < count; i++)
        has_failure |= programs[i]->failure != NULL;
    g_autoptr(KymoOutput) rows =
        kymo_output_new(format, columns, G_N_ELEMENTS(columns) - !has_failure);
    for (guint i = 0; i < count; i++) {
        const KymoProgram *program = programs[i];
        kymo_output_integer(rows, program->pid);
        kymo_output_text(rows, program->name);
        kymo_output_integer(rows, program->n_processes);
        kymo_output_text(rows, kymo_program_state_name(program->state));
        const char *none = format == KYMO_FORMAT_TABLE ? "" : NULL;
        const char *trace = program->output ? program->output : program->finished;
        kymo_output_text(rows, trace ? trace : none);
        if (has_failure)
            kymo_output_text(rows, program->failure ? program->failure : none);
    }
    kymo_output_finish(rows);
}

static gboolean list_programs(KymoControl *control, KymoFormat format, GError **error)
{
    g_autoptr(GPtrArray) programs = kymo_control_list_programs(control, error);
    if (programs != NULL && programs->len == 0 && format == KYMO_FORMAT_TABLE)
        puts("No program is being recorded or listening; start one with KYMO_LISTEN=1.");
    else if (programs != NULL)
        print_programs((KymoProgram **)programs->pdata, programs->len, format);
    return programs != NULL;
}

static gboolean show_status(const Request *request, GError **error)
{
    print_programs((KymoProgram *const *)&request->program, 1, request->format);
    return TRUE;
}

static gboolean list(const Request *request, GError **error)
{
    static const KymoColumn columns[] = {{.key = "name"}, {.key = "kind"}, {.key = "mode"},
                                         {.key = "file"}, {.key = "line"}, {.key = "enabled"}};
    g_autoptr(GArray) descriptors = kymo_control_list_descriptors(request->control, error);
    if (descriptors == NULL)
        return FALSE;
    gboolean is_table = request->format == KYMO_FORMAT_TABLE;
    g_autoptr(KymoOutput) rows =
        kymo_output_new(request->format, columns, G_N_ELEMENTS(columns) - is_table);
    for (guint i = 0; i < descriptors->len; i++) {
        const KymoLiveDescriptor *descriptor = &g_array_index(descriptors, KymoLiveDescriptor, i);
        kymo_output_text(rows, descriptor->name);
        kymo_output_text(rows, kymo_kind_name(descriptor->kind));
        kymo_output_text(rows, kymo_mode_words(descriptor->mode)->name);
        kymo_output_text(rows, descriptor->file);
        kymo_output_integer(rows, descriptor->line);
        if (!is_table)
            kymo_output_integer(rows, !(descriptor->mode & KYMO_MODE_OFF));
    }
    kymo_output_finish(rows);
    return TRUE;
}

static gboolean add_rule(const Request *request, GError **error)
{
    const KymoModeWords *words = kymo_mode_of_verb(request->verb);
    guint count;
    if (!kymo_control_add_rule(request->control, words->mode, request->operand, &count, error))
        return FALSE;
    if (count == 0)
        kymo_print_line(stderr,
                        "kymo: '%s' matches no descriptor yet; it holds for any that run later",
                        request->operand);
    else
        printf("%u %s %s\n", count, count == 1 ? "descriptor is" : "descriptors are", words->name);
    return TRUE;
}

static gboolean start(const Request *request, GError **error)
{
    start_options.output = output;
    g_autoptr(KymoProgram) program = kymo_control_start(request->control, &start_options, error);
    if (program != NULL)
        kymo_print_line(stdout, "Recording to %s", program->output);
    return program != NULL;
}

static gboolean stop(const Request *request, GError **error)
{
    return kymo_control_stop(request->control, error);
}

static gboolean snapshot(const Request *request, GError **error)
{
    return kymo_control_snapshot(request->control, request->operand, error);
}

static gboolean finish(const Request *request, GError **error)
{
    g_autoptr(KymoProgram) program = kymo_control_finish(request->control, error);
    if (program != NULL)
        kymo_print_line(stdout, "Wrote %s", program->finished);
    return program != NULL;
}

typedef struct {
    const char *verb, *operand;
    gboolean (*run)(const Request *request, GError **error);
} Action;

static const Action *find_action(const char *verb, guint n_operands, GError **error)
{
    static const Action rule = {NULL, "GLOB", add_rule};
    static const Action actions[] = {{"status", NULL, show_status},  {"list", NULL, list},
                                     {"start", NULL, start},         {"stop", NULL, stop},
                                     {"snapshot", "FILE", snapshot}, {"finish", NULL, finish}};
    const Action *action = kymo_mode_of_verb(verb) ? &rule : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(verb, actions[i].verb))
            action = &actions[i];
    if (action == NULL)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "'%s' is not an action; 'kymo ctl --help' lists them", verb);
    else if (n_operands != (action->operand != NULL))
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "usage: kymo ctl PID %s%s%s%s",
                    verb, action->operand ? " " : "", action->operand ? action->operand : "",
                    action == &rule && n_operands > 1 ? "; put a glob in quotes" : "");
    else
        return action;
    return NULL;
}

static gboolean act(KymoControl *control, const KymoArguments *arguments, GError **error)
{
    char **words = arguments->operands;
    guint count = arguments->n_operands;
    const char *verb = count > 1 ? words[1] : "status";
    gint64 pid = 0;
    if (count > 0 && !g_ascii_string_to_signed(words[0], 10, 1, G_MAXINT, &pid, NULL))
        return kymo_refuse_value("ctl", words[0], "a pid first", error);
    const Action *action = find_action(verb, MAX(count, 2) - 2, error);
    if (action == NULL)
        return FALSE;
    if (action->run != start &&
        (output || start_options.duration_ns || start_options.flight_bytes || start_options.drop)) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                            "-o, --duration, --flight and --drop go only with 'start'");
        return FALSE;
    }
    if (count == 0)
        return list_programs(control, arguments->format, error);
    g_autoptr(KymoProgram) program = kymo_control_attach(control, (int)pid, error);
    return program != NULL &&
           action->run(
               &(Request){control, program, verb, count > 2 ? words[2] : NULL, arguments->format},
               error);
}

static int run(const KymoArguments *arguments, GError **error)
{
    if (serves) {
        kymo_agent_serve();
        return KYMO_EXIT_DONE;
    }
    g_autoptr(KymoControl) control = kymo_control_new(via);
    return act(control, arguments, error) ? KYMO_EXIT_DONE : KYMO_EXIT_ERROR;
}

const KymoCommand kymo_ctl_command = {
    .name = "ctl",
    .operands = "[PID [ACTION]]",
    .summary = "List running programs, or control one",
    .details = "Without a pid it lists the programs that are being recorded or are listening.\n"
               "An action has taken effect when it returns:\n"
               "  status                         what the program is doing (the default)\n"
               "  list                           its descriptors that have run so far\n"
               "  enable GLOB, disable GLOB      switch descriptors by name or FILE:LINE\n"
               "  disable-with-children GLOB     off, together with everything inside it\n"
               "  enable-without-children GLOB   on, without what is inside it\n"
               "  force GLOB                     on, even inside those two\n"
               "  force-without-children GLOB    the same, without what is inside it\n"
               "  start                          open a trace, or resume the open one\n"
               "  stop                           pause\n"
               "  snapshot FILE                  save what is recorded so far\n"
               "  finish                         complete the trace, and go back to listening\n"
               "A rule also covers child processes, and descriptors that first run later.\n"
               "With --via, -o names a file on the other machine, and snapshot one on this.",
    .min_operands = 0,
    .max_operands = G_MAXUINT,
    .flags = KYMO_TAKES_FORMAT,
    .options = options,
    .run = run,
};
