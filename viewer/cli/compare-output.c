#include "viewer/cli/compare-output.h"

#include <math.h>

#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-metrics.h"
#include "viewer/cli/terminal.h"
#include "viewer/formats/json-writer.h"

/* A row is listed once, into a JSON object or into the cells of a CSV line. */
typedef struct {
    KymoJson *json;
    KymoOutput *csv;
    const KymoColumn *column;
} Row;

static void put_text(Row *row, const char *text)
{
    if (row->json != NULL)
        kymo_json_text(row->json, row->column++->key, text);
    else
        kymo_output_text(row->csv, text);
}

static void put_integer(Row *row, gint64 value)
{
    if (row->json != NULL)
        kymo_json_integer(row->json, row->column++->key, value);
    else
        kymo_output_integer(row->csv, value);
}

static void put_real(Row *row, double value)
{
    if (isnan(value))
        put_text(row, NULL);
    else if (row->json != NULL)
        kymo_json_real(row->json, row->column++->key, value);
    else
        kymo_output_real(row->csv, value);
}

static const KymoColumn benchmark_columns[] = {
    {.key = "name"},
    {.key = "verdict"},
    {.key = "change"},
    {.key = "low"},
    {.key = "high"},
    {.key = "base_ns"},
    {.key = "base_processes"},
    {.key = "new_ns"},
    {.key = "new_processes"},
    {.key = "note"},
    {.key = "least_effect"},
    {.key = "drift"},
    {.key = "pairs"},
    {.key = "base_cpu_ns"},
    {.key = "base_instructions"},
    {.key = "new_cpu_ns"},
    {.key = "new_instructions"},
};

static void put_benchmark(Row *row, gconstpointer item)
{
    const KymoBenchmarkChange *benchmark = item;
    put_text(row, benchmark->name);
    put_text(row, kymo_verdict_name(benchmark->verdict));
    put_real(row, benchmark->change.change);
    put_real(row, benchmark->change.low);
    put_real(row, benchmark->change.high);
    for (int side = 0; side < KYMO_SIDES; side++) {
        put_real(row, benchmark->runs[side].counts_instructions ? NAN
                                                                : benchmark->runs[side].typical_ns);
        put_integer(row, benchmark->runs[side].process_ns->len);
    }
    put_text(row, benchmark->note);
    put_real(row, benchmark->least_effect);
    put_real(row, benchmark->drift);
    put_integer(row, benchmark->n_pairs);
    for (const KymoBenchmarkRun *run = benchmark->runs; run < benchmark->runs + KYMO_SIDES; run++) {
        put_real(row, run->cpu_ns);
        put_real(row, run->counts_instructions ? run->typical_ns : NAN);
    }
}

/* A name has all but the first. */
static const KymoColumn path_columns[] = {
    {.key = "path"},         {.key = "name"},           {.key = "kind"},
    {.key = "change"},       {.key = "base_count"},     {.key = "base_total_ns"},
    {.key = "base_self_ns"}, {.key = "base_median_ns"}, {.key = "base_p99_ns"},
    {.key = "base_max_ns"},  {.key = "new_count"},      {.key = "new_total_ns"},
    {.key = "new_self_ns"},  {.key = "new_median_ns"},  {.key = "new_p99_ns"},
    {.key = "new_max_ns"},   {.key = "unit"},
};

/* Without a fraction where it has none. */
static void put_amount(Row *row, double amount)
{
    if (amount == round(amount) && fabs(amount) < 1e18)
        put_integer(row, llround(amount));
    else
        put_real(row, amount);
}

static void put_name(Row *row, gconstpointer item)
{
    const KymoNameChange *name = item;
    put_text(row, name->name);
    put_text(row, kymo_kind_name(name->kind));
    put_real(row, kymo_name_figure_change(name, KYMO_FIGURE_TOTAL));
    for (int side = 0; side < KYMO_SIDES; side++) {
        put_amount(row, kymo_name_figure(name, KYMO_FIGURE_COUNT, side));
        put_amount(row, kymo_name_amount(name, name->total_ns, side));
        put_amount(row, kymo_name_amount(name, name->self_ns, side));
        for (KymoFigure figure = KYMO_FIGURE_MEDIAN; figure <= KYMO_FIGURE_MAX; figure++)
            put_amount(row, round(kymo_name_figure(name, figure, side)));
    }
    put_text(row, name->weight_scales[KYMO_NEW] > 0 ? "samples" : "ns");
}

static void put_path(Row *row, gconstpointer item)
{
    g_autofree char *path = kymo_name_change_dup_path(item, ";");
    put_text(row, path);
    put_name(row, item);
}

static const KymoColumn cost_columns[] = {{.key = "name"}, {.key = "key"},    {.key = "base"},
                                          {.key = "new"},  {.key = "change"}, {.key = "estimated"}};

static void put_cost(Row *row, gconstpointer item)
{
    const KymoCostChange *cost = item;
    put_text(row, cost->name);
    put_text(row, cost->kind.key);
    put_real(row, cost->sides[KYMO_BASE].value);
    put_real(row, cost->sides[KYMO_NEW].value);
    put_real(row, kymo_cost_change(cost));
    put_integer(row, cost->sides[KYMO_BASE].is_estimate || cost->sides[KYMO_NEW].is_estimate);
}

static const KymoColumn metric_columns[] = {
    {.key = "benchmark"}, {.key = "name"},   {.key = "unit"},  {.key = "base"},
    {.key = "new"},       {.key = "change"}, {.key = "better"}};

static void put_metric(Row *row, gconstpointer item)
{
    const KymoMetric *metric = item;
    put_text(row, metric->benchmark);
    put_text(row, metric->name);
    put_text(row, metric->unit);
    put_real(row, metric->values[KYMO_BASE]);
    put_real(row, metric->values[KYMO_NEW]);
    put_real(row, kymo_metric_change(metric));
    put_text(row, kymo_metric_better(metric));
}

static const KymoColumn fact_columns[] = {
    {.key = "section"}, {.key = "key"}, {.key = "base"}, {.key = "new"}};

static void put_fact(Row *row, gconstpointer item)
{
    const KymoFactPair *pair = item;
    put_text(row, pair->section);
    put_text(row, pair->key);
    put_text(row, pair->values[KYMO_BASE]);
    put_text(row, pair->values[KYMO_NEW]);
}

typedef struct {
    const char *key;
    const KymoColumn *columns;
    gsize n_columns;
    void (*put)(Row *row, gconstpointer item);
    gpointer *items;
    guint n_items;
} List;

static void print_csv(const List *list)
{
    g_autoptr(KymoOutput) csv = kymo_output_new(KYMO_FORMAT_CSV, list->columns, list->n_columns);
    for (guint i = 0; i < list->n_items; i++)
        list->put(&(Row){.csv = csv}, list->items[i]);
    kymo_output_finish(csv);
}

static void print_json(const KymoComparison *comparison, const List *lists, gsize n_lists)
{
    g_autoptr(GString) out = g_string_new(NULL);
    KymoJson json = {.out = out, .wrap_depth = 2};
    kymo_json_begin_object(&json, NULL);
    kymo_json_begin_array(&json, "warnings");
    for (char **warning = comparison->warnings; *warning != NULL; warning++)
        kymo_json_text(&json, NULL, *warning);
    kymo_json_end_array(&json);
    kymo_json_real(&json, "least_effect", comparison->least_effect);
    kymo_json_real(&json, "drift", comparison->drift);
    for (const List *list = lists; list < lists + n_lists; list++) {
        kymo_json_begin_array(&json, list->key);
        for (guint i = 0; i < list->n_items; i++) {
            kymo_json_begin_object(&json, NULL);
            list->put(&(Row){.json = &json, .column = list->columns}, list->items[i]);
            kymo_json_end_object(&json);
        }
        kymo_json_end_array(&json);
    }
    kymo_json_end_object(&json);
    kymo_stdout_drain(out);
}

void kymo_comparison_print(const KymoComparison *comparison, KymoFormat format)
{
    if (format == KYMO_FORMAT_TABLE || format == KYMO_FORMAT_MARKDOWN) {
        kymo_comparison_print_text(comparison, format);
        return;
    }
    g_autoptr(GPtrArray) metrics = kymo_metrics_list_counters(comparison->benchmarks);
    const List lists[] = {
        {"benchmarks", benchmark_columns, G_N_ELEMENTS(benchmark_columns), put_benchmark,
         comparison->benchmarks->pdata, comparison->benchmarks->len},
        {"names", path_columns + 1, G_N_ELEMENTS(path_columns) - 1, put_name,
         comparison->names->pdata, comparison->names->len},
        {"paths", path_columns, G_N_ELEMENTS(path_columns), put_path, comparison->call_paths->pdata,
         comparison->call_paths->len},
        {"counts", cost_columns, G_N_ELEMENTS(cost_columns), put_cost, comparison->costs->pdata,
         comparison->costs->len},
        {"metrics", metric_columns, G_N_ELEMENTS(metric_columns), put_metric, metrics->pdata,
         metrics->len},
        {"environment", fact_columns, G_N_ELEMENTS(fact_columns), put_fact,
         comparison->environment->pdata, comparison->n_differences},
    };
    for (char **warning = comparison->warnings; *warning != NULL; warning++)
        kymo_print_line(stderr, "kymo: warning: %s", *warning);
    if (format == KYMO_FORMAT_JSON)
        print_json(comparison, lists, G_N_ELEMENTS(lists));
    else
        print_csv(comparison->benchmarks->len > 0 ? &lists[0] : &lists[1]);
}
