#include "viewer/analysis/costs.h"
#include "viewer/analysis/facts.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/sample-scope.h"
#include "viewer/cli/terminal.h"
#include "viewer/cli/warnings.h"

#include <math.h>

static KymoSampleScope sample_scope;
static gboolean is_by_self;

static const GOptionEntry options[] = {
    {"self", 0, 0, G_OPTION_ARG_NONE, &is_by_self, "Sort by self time, to find the hot spots",
     NULL},
    KYMO_SAMPLE_SCOPE_OPTIONS(sample_scope),
    G_OPTION_ENTRY_NULL,
};

static const KymoColumn columns[] = {
    {"name", "Name", KYMO_SHOW_NAME},          {"count", "Count", KYMO_SHOW_COUNT},
    {"total_ns", "Total", KYMO_SHOW_DURATION}, {"self_ns", "Self", KYMO_SHOW_DURATION},
    {"mean_ns", "Mean", KYMO_SHOW_DURATION},   {"max_ns", "Max", KYMO_SHOW_DURATION},
    {"min_ns", "Min", KYMO_SHOW_DURATION},
};

/* A table marks each estimate. For programs, a last column lists them. */
static void add_cost_columns(GArray *all, const KymoCosts *costs, KymoFormat format)
{
    for (guint i = 0; i < costs->kinds->len; i++) {
        const KymoCostKind *kind = kymo_costs_kind(costs, i);
        g_array_append_vals(all, &(KymoColumn){kind->key, kymo_cost_heading(kind), KYMO_SHOW_RIGHT},
                            1);
    }
    if (costs->kinds->len > 0 && format != KYMO_FORMAT_TABLE)
        g_array_append_vals(all, &(KymoColumn){.key = "estimated"}, 1);
}

static void print_costs(KymoOutput *output, const KymoCosts *costs, const char *name,
                        KymoFormat format)
{
    for (guint i = 0; i < costs->kinds->len; i++) {
        const KymoCostKind *kind = kymo_costs_kind(costs, i);
        KymoCost cost = kymo_costs_get(costs, name, kind->key);
        g_autofree char *text = kymo_cost_format(kind, cost);
        if (text == NULL || format == KYMO_FORMAT_TABLE)
            kymo_output_text(output, text);
        else if (kind->unit == KYMO_UNIT_NUMBER)
            kymo_output_real(output, cost.value);
        else
            kymo_output_integer(output, llround(cost.value));
    }
    g_autofree char *estimates = kymo_costs_list_estimates(costs, name);
    if (costs->kinds->len > 0 && format != KYMO_FORMAT_TABLE)
        kymo_output_text(output, estimates);
}

static void print_totals(KymoOutput *output, const KymoNameTotal *row)
{
    kymo_output_text(output, row->name);
    kymo_output_integer(output, row->count);
    kymo_output_integer(output, row->total_ns);
    kymo_output_integer(output, row->self_ns);
}

static void print_functions(GArray *rows, KymoFormat format)
{
    static const KymoColumn function_columns[] = {
        {"name", "Function", KYMO_SHOW_NAME},
        {"count", "Samples", KYMO_SHOW_COUNT},
        {"total_ns", "Total", KYMO_SHOW_DURATION},
        {"self_ns", "Self", KYMO_SHOW_DURATION},
    };
    g_autoptr(KymoOutput) output =
        kymo_output_new(format, function_columns, G_N_ELEMENTS(function_columns));

    for (guint i = 0; i < rows->len; i++) {
        const KymoNameTotal *row = &g_array_index(rows, KymoNameTotal, i);
        print_totals(output, row);
    }
    kymo_output_finish(output);
}

static void print_rows(const GArray *rows, const KymoCosts *costs, KymoFormat format)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(KymoColumn));
    add_cost_columns(g_array_append_vals(all, columns, G_N_ELEMENTS(columns)), costs, format);
    g_autoptr(KymoOutput) output = kymo_output_new(format, (KymoColumn *)all->data, all->len);
    for (guint i = 0; i < rows->len; i++) {
        const KymoNameTotal *row = &g_array_index(rows, KymoNameTotal, i);
        print_totals(output, row);
        kymo_output_real(output, round(row->mean_ns * 1000) / 1000);
        kymo_output_integer(output, row->max_ns);
        kymo_output_integer(output, row->min_ns);
        print_costs(output, costs, row->name, format);
    }
    kymo_output_finish(output);
}

static void print_weight(KymoOutput *output, gint64 length, gint64 weight_scale)
{
    if (length % weight_scale == 0)
        kymo_output_integer(output, length / weight_scale);
    else
        kymo_output_real(output, (double)length / (double)weight_scale);
}

static void print_weights(const GArray *rows, KymoFormat format, gint64 weight_scale)
{
    static const KymoColumn weight_columns[] = {
        {"name", "Name", KYMO_SHOW_NAME},       {"count", "Paths", KYMO_SHOW_COUNT},
        {"total_ns", "Total", KYMO_SHOW_COUNT}, {"self_ns", "Self", KYMO_SHOW_COUNT},
        {"unit", "Unit", KYMO_SHOW_PLAIN},
    };
    g_autoptr(KymoOutput) output =
        kymo_output_new(format, weight_columns, G_N_ELEMENTS(weight_columns));
    for (guint i = 0; i < rows->len; i++) {
        const KymoNameTotal *row = &g_array_index(rows, KymoNameTotal, i);
        kymo_output_text(output, row->name);
        kymo_output_integer(output, row->count);
        print_weight(output, row->total_ns, weight_scale);
        print_weight(output, row->self_ns, weight_scale);
        kymo_output_text(output, "samples");
    }
    kymo_output_finish(output);
}

static int run(const KymoArguments *arguments, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_open_operand(arguments->operands[0], error);
    if (trace == NULL)
        return KYMO_EXIT_ERROR;
    KymoTotalsQuery query = {.from_ns = arguments->from_ns, .to_ns = arguments->to_ns};
    if (!kymo_sample_scope_apply(&sample_scope, trace, &query, error))
        return KYMO_EXIT_ERROR;
    g_autoptr(KymoTotals) totals = kymo_range_totals(trace, &query, error);
    g_autoptr(KymoCosts) costs = totals ? kymo_costs_of_names(trace, &query, error) : NULL;
    if (costs == NULL || !kymo_print_warnings(trace, arguments->format, error))
        return KYMO_EXIT_ERROR;

    g_autoptr(GArray) rows = kymo_totals_by_name(kymo_trace_get_info(trace), totals, NULL);
    if (kymo_trace_get_info(trace)->n_blocks == 0 && kymo_facts_count_benchmarks(trace) > 0)
        kymo_print_line(
            stderr, "kymo: warning: %s: it has no blocks, but benchmark results for 'kymo compare'",
            kymo_trace_get_info(trace)->path);
    if (is_by_self || query.layer == KYMO_LAYER_SAMPLES)
        kymo_names_sort_by_self(rows);
    gint64 weight_scale = kymo_trace_get_info(trace)->weight_scale;
    if (weight_scale > 0)
        print_weights(rows, arguments->format, weight_scale);
    else if (query.layer == KYMO_LAYER_SAMPLES)
        print_functions(rows, arguments->format);
    else
        print_rows(rows, costs, arguments->format);
    return KYMO_EXIT_DONE;
}

const KymoCommand kymo_report_command = {
    .name = "report",
    .operands = "TRACE",
    .summary = "Total a trace's blocks by name",
    .details =
        "Total counts recursion once; Self leaves out the time in child blocks. With a range,\n"
        "each block that overlaps it counts with the part of its time that lies inside.\n"
        "Time on and off the CPU and counts follow, if they were recorded; ≈ marks an estimate.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = KYMO_TAKES_FORMAT | KYMO_TAKES_RANGE,
    .options = options,
    .run = run,
};
