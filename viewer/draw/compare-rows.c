/* A comparison's list, whichever kind it is, and its rows in words. */
#include <math.h>

#include "viewer/analysis/compare-metrics.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

void kymo_compare_list_draw(const KymoCompareView *view, const KymoChangeList *list, cairo_t *cr)
{
    if (list->kind == KYMO_LIST_BENCHMARKS)
        kymo_compare_forest_draw(view, list, cr);
    else
        kymo_compare_names_draw(view, list, cr);
}

static void append_run(GString *text, const KymoBenchmarkRun *run, KymoSide side)
{
    g_autofree char *typical = kymo_benchmark_format_value(run, run->typical_ns);
    g_autofree char *samples = kymo_format_quantity(run->sample_ns->len, "sample", "samples");
    g_autofree char *processes = kymo_format_quantity(run->process_ns->len, "process", "processes");
    g_string_append_printf(text, "\n%s: %s, from %s in %s", kymo_side_title(side), typical, samples,
                           processes);
    if (run->cpu_ns > 0) {
        g_autofree char *cpu = kymo_format_duration(run->cpu_ns);
        g_string_append_printf(text, "; %s of CPU time", cpu);
    }
}

static void append_metrics(GString *text, const GPtrArray *metrics)
{
    enum { MOST_SHOWN = 12 };
    for (guint i = 0, shown = 0; metrics != NULL && i < metrics->len && shown < MOST_SHOWN; i++) {
        const KymoMetric *metric = metrics->pdata[i];
        if (metric->is_summary)
            continue;
        g_autofree char *base = kymo_metric_format(metric, KYMO_BASE),
                        *new = kymo_metric_format(metric, KYMO_NEW);
        g_autofree char *change = kymo_format_change(kymo_metric_change(metric));
        g_string_append_printf(text, "\n%s: %s → %s %s", metric->name, *base ? base : "none",
                               *new ? new : "none", change);
        shown++;
    }
}

static char *describe_benchmark(const KymoBenchmarkChange *benchmark)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", benchmark->name, kymo_verdict_name(benchmark->verdict));
    if (benchmark->note != NULL)
        g_string_append_printf(text, " (%s)", benchmark->note);
    g_autofree char *change = kymo_format_change(benchmark->change.change);
    g_autofree char *interval = kymo_format_interval(benchmark->change);
    if (interval[0] != '\0')
        g_string_append_printf(text, "\nChange %s, within %s", change, interval);
    for (int side = 0; side < KYMO_SIDES; side++)
        if (!isnan(benchmark->runs[side].typical_ns))
            append_run(text, &benchmark->runs[side], side);
    append_metrics(text, benchmark->metrics);
    return g_string_free(text, FALSE);
}

static char *describe_name(const KymoNameChange *row)
{
    g_autofree char *path = kymo_name_change_dup_path(row, " › ");
    GString *text = g_string_new(path);
    if (row->kind != KYMO_KIND_BLOCK)
        g_string_append_printf(text, " (%s)", kymo_kind_name(row->kind));
    for (KymoFigure figure = 0; figure < KYMO_N_FIGURES; figure++) {
        g_autofree char *step = kymo_name_figure_format_step(row, figure);
        if (*step != '\0')
            g_string_append_printf(text, "\n%s: %s", kymo_figure_name(figure), step);
    }
    return g_string_free(text, FALSE);
}

char *kymo_compare_list_describe(const KymoChangeList *list, gconstpointer row)
{
    return list->kind == KYMO_LIST_BENCHMARKS ? describe_benchmark(row) : describe_name(row);
}
