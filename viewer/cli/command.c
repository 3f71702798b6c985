#include "viewer/cli/command.h"

#include <stdio.h>

typedef struct {
    const KymoCommand *command;
    KymoArguments arguments;
    gboolean wants_help;
} Parser;

static const char *format_choices(const KymoCommand *command)
{
    return command->flags & KYMO_TAKES_MARKDOWN ? "table|json|csv|markdown" : "table|json|csv";
}

static gboolean parse_format(const char *option, const char *text, gpointer data, GError **error)
{
    Parser *parser = data;
    g_auto(GStrv) names = g_strsplit(format_choices(parser->command), "|", -1);
    for (KymoFormat format = KYMO_FORMAT_TABLE; names[format] != NULL; format++) {
        if (g_str_equal(text, names[format])) {
            parser->arguments.format = format;
            return TRUE;
        }
    }
    return kymo_refuse_value(option, text, format_choices(parser->command), error);
}

static gboolean parse_from(const char *option, const char *text, gpointer data, GError **error)
{
    return kymo_parse_time(option, text, &((Parser *)data)->arguments.from_ns, error);
}

static gboolean parse_to(const char *option, const char *text, gpointer data, GError **error)
{
    return kymo_parse_time(option, text, &((Parser *)data)->arguments.to_ns, error);
}

static gboolean parse_side(const char *option, const char *text, gpointer data, GError **error)
{
    KymoArguments *arguments = &((Parser *)data)->arguments;
    arguments->has_side_ranges = TRUE;
    KymoTotalsQuery *side = &arguments->sides[g_str_has_prefix(option, "--new")];
    return kymo_parse_time(option, text,
                           g_str_has_suffix(option, "from") ? &side->from_ns : &side->to_ns, error);
}

/* An end that a side was not given is that of --from or --to. */
static gboolean complete_sides(KymoArguments *arguments, GError **error)
{
    for (KymoTotalsQuery *side = arguments->sides; side < arguments->sides + 2; side++) {
        side->from_ns = side->from_ns != G_MININT64 ? side->from_ns : arguments->from_ns;
        side->to_ns = side->to_ns != G_MAXINT64 ? side->to_ns : arguments->to_ns;
        if (side->from_ns >= side->to_ns) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "the %s trace's range must start before it ends",
                        side == arguments->sides ? "base" : "new");
            return FALSE;
        }
    }
    return TRUE;
}

static GOptionContext *new_context(Parser *parser)
{
    const KymoCommand *command = parser->command;
    const GOptionEntry format[] = {{"format", 0, 0, G_OPTION_ARG_CALLBACK, parse_format,
                                    "How to print; table by default", format_choices(command)},
                                   G_OPTION_ENTRY_NULL};
    const GOptionEntry range[] = {
        {"from", 0, 0, G_OPTION_ARG_CALLBACK, parse_from,
         "Start at this time in the trace: nanoseconds, or with us, ms or s", "NS"},
        {"to", 0, 0, G_OPTION_ARG_CALLBACK, parse_to, "End before this time", "NS"},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry sides[] = {
        {"base-from", 0, 0, G_OPTION_ARG_CALLBACK, parse_side, "--from for the base alone", "NS"},
        {"base-to", 0, 0, G_OPTION_ARG_CALLBACK, parse_side, "--to for the base alone", "NS"},
        {"new-from", 0, 0, G_OPTION_ARG_CALLBACK, parse_side, "--from for the new trace alone",
         "NS"},
        {"new-to", 0, 0, G_OPTION_ARG_CALLBACK, parse_side, "--to for the new trace alone", "NS"},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &parser->wants_help, "Show this help", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &parser->arguments.operands, NULL,
         NULL},
        G_OPTION_ENTRY_NULL};

    GOptionGroup *group = g_option_group_new(command->name, "", "", parser, NULL);
    if (command->options != NULL)
        g_option_group_add_entries(group, command->options);
    if (command->flags & KYMO_TAKES_RANGE)
        g_option_group_add_entries(group, range);
    if (command->flags & KYMO_TAKES_SIDE_RANGES)
        g_option_group_add_entries(group, sides);
    if (command->flags & KYMO_TAKES_FORMAT)
        g_option_group_add_entries(group, format);
    g_option_group_add_entries(group, common);

    GOptionContext *context = g_option_context_new(command->operands);
    g_option_context_set_main_group(context, group);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, (command->flags & KYMO_TAKES_COMMAND) != 0);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    return context;
}

static gboolean check_arguments(const KymoCommand *command, const KymoArguments *arguments,
                                GError **error)
{
    if (arguments->n_operands < command->min_operands ||
        arguments->n_operands > command->max_operands) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "too %s arguments; usage: kymo %s [OPTION...] %s",
                    arguments->n_operands < command->min_operands ? "few" : "many", command->name,
                    command->operands);
        return FALSE;
    }
    if (arguments->from_ns >= arguments->to_ns) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--from must be before --to");
        return FALSE;
    }
    return TRUE;
}

int kymo_command_run(const KymoCommand *command, char **argv, GError **error)
{
    g_autofree char *program = g_strconcat("kymo ", command->name, NULL);
    g_set_prgname(program);

    Parser parser = {.command = command,
                     .arguments = {.from_ns = G_MININT64,
                                   .to_ns = G_MAXINT64,
                                   .sides = {KYMO_TOTALS_QUERY_ALL, KYMO_TOTALS_QUERY_ALL}}};
    g_autoptr(GOptionContext) context = new_context(&parser);
    g_auto(GStrv) words = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return KYMO_EXIT_ERROR;

    KymoArguments *arguments = &parser.arguments;
    g_auto(GStrv) operands = arguments->operands ? arguments->operands : g_new0(char *, 1);
    arguments->operands = operands;
    arguments->n_operands = g_strv_length(operands);
    if (parser.wants_help) {
        g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
        puts(g_strchomp(help));
        return KYMO_EXIT_DONE;
    }
    if (!check_arguments(command, arguments, error) || !complete_sides(arguments, error))
        return KYMO_EXIT_ERROR;
    return command->run(arguments, error);
}
