#include "viewer/formats/import.h"

#include "viewer/analysis/units.h"
#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/terminal.h"
#include "viewer/cli/warnings.h"

static char *output_option;

static void print_summary(const KymoTraceInfo *info)
{
    g_autofree char *blocks = kymo_format_quantity(info->n_blocks, "block", "blocks");
    g_autofree char *threads = kymo_format_quantity(info->n_threads, "thread", "threads");
    if (info->n_blocks > 0)
        kymo_print_line(stdout, "Imported %s into %s: %s on %s", info->path, output_option, blocks,
                        threads);
    else
        kymo_print_line(stdout, "Imported %s into %s", info->path, output_option);
}

static int run(const KymoArguments *arguments, GError **error)
{
    const char *path = arguments->operands[0];
    if (output_option == NULL) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "import needs a name for the new trace: -o TRACE");
        return KYMO_EXIT_ERROR;
    }
    KymoMeter meter = {.path = path};
    gboolean done = kymo_import(path, output_option, kymo_meter_show, &meter, error);
    kymo_meter_clear(&meter);
    g_autoptr(KymoTrace) trace = done ? kymo_trace_open(path, error) : NULL;
    /* As for the formats that programs read, warnings go to stderr. */
    if (trace == NULL || !kymo_print_warnings(trace, KYMO_FORMAT_JSON, error))
        return KYMO_EXIT_ERROR;
    print_summary(kymo_trace_get_info(trace));
    return KYMO_EXIT_DONE;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output_option, "The new trace", "TRACE"},
    G_OPTION_ENTRY_NULL,
};

const KymoCommand kymo_import_command = {
    .name = "import",
    .operands = "FILE -o TRACE",
    .summary = "Turn another tool's trace or benchmark results into a trace",
    .details =
        "It takes Chrome JSON, folded stacks, easy_profiler captures, and the JSON of Google\n"
        "Benchmark and hyperfine, gzipped or not. The other commands take such files too, but\n"
        "import them each time.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
