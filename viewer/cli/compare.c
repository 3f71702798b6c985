#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-durations.h"
#include "viewer/cli/command.h"
#include "viewer/cli/compare-output.h"
#include "viewer/cli/open.h"

static char *least_effect_text;

static const GOptionEntry options[] = {
    {"least-effect", 0, 0, G_OPTION_ARG_STRING, &least_effect_text,
     "The smallest change that matters (default: 1)", "PERCENT"},
    G_OPTION_ENTRY_NULL,
};

static gboolean parse_least_effect(const char *text, double *least_effect, GError **error)
{
    char *end = NULL;
    double percent = g_ascii_strtod(text, &end);
    if (end == text || !(*end == '\0' || g_str_equal(end, "%")) ||
        !(percent >= 0 && percent < 100)) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "--least-effect takes a percentage from 0 to below 100, not '%s'", text);
        return FALSE;
    }
    *least_effect = percent / 100;
    return TRUE;
}

static int run(const KymoArguments *arguments, GError **error)
{
    double least_effect = KYMO_DEFAULT_LEAST_EFFECT;
    if (least_effect_text != NULL && !parse_least_effect(least_effect_text, &least_effect, error))
        return KYMO_EXIT_ERROR;
    g_autoptr(KymoTrace) base = kymo_open_operand(arguments->operands[0], error);
    g_autoptr(KymoTrace) new = base ? kymo_open_operand(arguments->operands[1], error) : NULL;
    if (new == NULL)
        return KYMO_EXIT_ERROR;
    KymoTrace *traces[] = {base, new};
    g_autoptr(KymoComparison) comparison =
        kymo_comparison_new_within(traces, arguments->sides, least_effect, error);
    if (comparison == NULL ||
        !kymo_comparison_check_ranges(comparison, traces, arguments->sides, error) ||
        !kymo_comparison_read_durations(comparison, traces, arguments->sides, error) ||
        !kymo_comparison_read_costs(comparison, traces, arguments->sides, error))
        return KYMO_EXIT_ERROR;
    kymo_comparison_print(comparison, arguments->format);
    return kymo_comparison_regressed(comparison) ? KYMO_EXIT_REGRESSION : KYMO_EXIT_DONE;
}

const KymoCommand kymo_compare_command = {
    .name = "compare",
    .operands = "BASE NEW",
    .summary = "Say which benchmarks changed between two traces",
    .details =
        "A change is new / base - 1, with a 99% interval that allows for the machine's drift.\n"
        "It is slower or faster if the whole interval lies beyond the least effect, the same\n"
        "if it lies within, and otherwise inconclusive. Traces without benchmarks are\n"
        "compared by name, with no verdict.\n\n"
        "Exit status: 1 if a benchmark is slower or newly fails, 2 on an error, else 0.",
    .min_operands = 2,
    .max_operands = 2,
    .flags = KYMO_TAKES_FORMAT | KYMO_TAKES_MARKDOWN | KYMO_TAKES_RANGE | KYMO_TAKES_SIDE_RANGES,
    .options = options,
    .run = run,
};
