#include "viewer/cli/gate.h"
#include "viewer/cli/open.h"

static KymoGateOptions gate_options;
static const GOptionEntry options[] = {KYMO_GATE_OPTION_ENTRIES(gate_options), G_OPTION_ENTRY_NULL};

static int run(const KymoArguments *arguments, GError **error)
{
    g_auto(KymoGate) gate = {0};
    if (!kymo_gate_init(&gate, &gate_options, error))
        return KYMO_EXIT_ERROR;
    g_autoptr(KymoTrace) base = kymo_open_operand(arguments->operands[0], error);
    g_autoptr(KymoTrace) new = base ? kymo_open_operand(arguments->operands[1], error) : NULL;
    if (new == NULL)
        return KYMO_EXIT_ERROR;
    return kymo_gate_compare(&gate, (KymoTrace *[]){base, new}, arguments, error);
}

const KymoCommand kymo_compare_command = {
    .name = "compare",
    .operands = "BASE NEW",
    .summary = "Say which benchmarks changed between two traces",
    .details =
        "A change is new / base - 1, with a 99% interval that allows for the machine's drift.\n"
        "It is slower or faster if the whole interval lies beyond the least effect, the same\n"
        "if it lies within, and otherwise inconclusive. Traces without benchmarks are\n"
        "compared by name, with no verdict.\n\n" KYMO_GATE_HELP,
    .min_operands = 2,
    .max_operands = 2,
    .flags = KYMO_TAKES_FORMAT | KYMO_TAKES_MARKDOWN | KYMO_TAKES_RANGE | KYMO_TAKES_SIDE_RANGES,
    .options = options,
    .run = run,
};
