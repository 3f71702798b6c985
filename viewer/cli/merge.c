#include "schema/merge.h"

#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/terminal.h"

static char *output_option;

static int run(const KymoArguments *arguments, GError **error)
{
    if (output_option == NULL) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "merge needs a name for the new trace: -o FILE");
        return KYMO_EXIT_ERROR;
    }
    for (char **input = arguments->operands; *input != NULL; input++)
        if (!kymo_prepare_operand(*input, error))
            return KYMO_EXIT_ERROR;
    KymoMergeOutcome outcome;
    if (!kymo_merge((const char *const *)arguments->operands, output_option, &outcome, error))
        return KYMO_EXIT_ERROR;
    g_autofree char *axis = kymo_merge_describe_axis(&outcome);
    kymo_print_line(stdout, "Merged %u %s into %s", outcome.n_processes,
                    outcome.n_processes == 1 ? "process" : "processes", output_option);
    kymo_print_line(stdout, "Time axis: %s", axis);
    if (outcome.n_renumbered_pids > 0)
        kymo_print_line(stdout, "Pids that an earlier trace also has, numbered from %d: %u",
                        KYMO_FIRST_SPARE_PID, outcome.n_renumbered_pids);
    return KYMO_EXIT_DONE;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output_option, "The new trace", "FILE"},
    G_OPTION_ENTRY_NULL,
};

const KymoCommand kymo_merge_command = {
    .name = "merge",
    .operands = "-o FILE TRACE...",
    .summary = "Join traces of several processes or machines on one time axis",
    .details =
        "Traces from one boot of one machine are matched by its monotonic clock. Others are\n"
        "matched by wall clocks, and agree only as well as those did.",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .options = options,
    .run = run,
};
