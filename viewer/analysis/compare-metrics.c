#include "viewer/analysis/compare-metrics.h"

#include <math.h>

#include "viewer/analysis/units.h"

static void metric_free(gpointer data)
{
    g_autofree KymoMetric *metric = data;
    g_free(metric->name);
    g_free(metric->unit);
}

static guint hash_metric(gconstpointer data)
{
    const KymoMetric *metric = data;
    return g_direct_hash(metric->benchmark) ^ g_str_hash(metric->name);
}

static gboolean are_same_metric(gconstpointer a, gconstpointer b)
{
    const KymoMetric *left = a, *right = b;
    return left->benchmark == right->benchmark && left->is_summary == right->is_summary &&
           g_str_equal(left->name, right->name) && g_strcmp0(left->unit, right->unit) == 0;
}

static gboolean has_unit(const KymoMetric *metric, const char *unit)
{
    return g_strcmp0(metric->unit, unit) == 0;
}

static void take_row(GHashTable *by_name, GHashTable *metrics, KymoSide side, sqlite3_stmt *row)
{
    g_autofree char *owner = kymo_db_dup_text(row, 0);
    KymoBenchmarkChange *benchmark = g_hash_table_lookup(by_name, owner);
    if (benchmark == NULL || benchmark->runs[side].failure || benchmark->runs[side].skipped)
        return;
    g_autofree char *name = kymo_db_dup_text(row, 1), *unit = kymo_db_dup_text(row, 2);
    KymoMetric wanted = {benchmark->name, name, unit, sqlite3_column_int(row, 3) != 0, {NAN, NAN}};
    KymoMetric *metric = g_hash_table_lookup(metrics, &wanted);
    if (metric == NULL) {
        metric = g_memdup2(&wanted, sizeof wanted);
        metric->name = g_steal_pointer(&name);
        metric->unit = g_steal_pointer(&unit);
        if (benchmark->metrics == NULL)
            benchmark->metrics = g_ptr_array_new_with_free_func(metric_free);
        g_ptr_array_add(benchmark->metrics, metric);
        g_hash_table_add(metrics, metric);
    }
    double value = sqlite3_column_double(row, 4);
    metric->values[side] = isfinite(value) ? value : NAN;
}

/* Its median or else its mean, if that is known for every run that needs one; or NULL. */
static const KymoMetric *find_typical(const KymoBenchmarkChange *benchmark)
{
    const KymoMetric *best = NULL;
    for (guint i = 0; benchmark->metrics != NULL && i < benchmark->metrics->len; i++) {
        const KymoMetric *metric = benchmark->metrics->pdata[i];
        gboolean serves = metric->is_summary && has_unit(metric, "ns");
        for (int side = 0; side < KYMO_SIDES; side++) {
            const KymoBenchmarkRun *run = &benchmark->runs[side];
            serves =
                serves && (!run->present || run->failure || run->skipped || run->samples->len > 0 ||
                           (metric->values[side] > 0 && metric->values[side] < 1e30));
        }
        if (serves && (g_str_equal(metric->name, "median") ||
                       (best == NULL && g_str_equal(metric->name, "mean"))))
            best = metric;
    }
    return best;
}

static void stand_in(gpointer name, gpointer data, gpointer unused)
{
    KymoBenchmarkChange *benchmark = data;
    const KymoMetric *typical = find_typical(benchmark);
    for (int side = 0; side < KYMO_SIDES && typical != NULL; side++)
        if (benchmark->runs[side].samples->len == 0)
            benchmark->runs[side].typical_ns = typical->values[side];
}

gboolean kymo_metrics_read(GHashTable *by_name, KymoTrace *const traces[KYMO_SIDES], GError **error)
{
    static const char sql[] =
        "SELECT ifnull(benchmark, ''), ifnull(name, ''), unit, summary, avg(value)"
        " FROM benchmark_metrics GROUP BY 1, 2, 3, 4 ORDER BY min(rowid)";
    g_autoptr(GHashTable) metrics = g_hash_table_new(hash_metric, are_same_metric);
    GError *failure = NULL;
    for (int side = KYMO_NEW; side >= KYMO_BASE && failure == NULL; side--) {
        g_autoptr(sqlite3_stmt) row =
            traces[side] ? kymo_db_prepare(kymo_trace_get_database(traces[side]), sql, &failure)
                         : NULL;
        while (row != NULL && kymo_db_step(row, &failure))
            take_row(by_name, metrics, side, row);
    }
    g_hash_table_foreach(by_name, stand_in, NULL);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

gboolean kymo_benchmark_compare_summaries(KymoBenchmarkChange *benchmark)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    if (benchmark->metrics == NULL || (base->samples->len > 0 && new->samples->len > 0) ||
        base->counts_instructions || new->counts_instructions)
        return FALSE;
    const KymoMetric *used = find_typical(benchmark);
    double change = new->typical_ns / base->typical_ns - 1;
    for (guint i = 0; i < benchmark->metrics->len && isnan(change); i++) {
        used = benchmark->metrics->pdata[i];
        change = used->is_summary ? kymo_metric_change(used) : NAN;
    }
    if (used == NULL || !(change > -1))
        return FALSE;
    benchmark->change.change = change;
    benchmark->note = g_strdup_printf("no samples, so the summary \"%s\" is compared%s", used->name,
                                      has_unit(used, "ratio") ? "; it is a ratio, not a time" : "");
    return TRUE;
}

GPtrArray *kymo_metrics_list_counters(const GPtrArray *benchmarks)
{
    GPtrArray *counters = g_ptr_array_new();
    for (guint i = 0; i < benchmarks->len; i++) {
        const GPtrArray *own = ((KymoBenchmarkChange *)benchmarks->pdata[i])->metrics;
        for (guint j = 0; own != NULL && j < own->len; j++)
            if (!((KymoMetric *)own->pdata[j])->is_summary)
                g_ptr_array_add(counters, own->pdata[j]);
    }
    return counters;
}

double kymo_metric_change(const KymoMetric *metric)
{
    return metric->values[KYMO_BASE] > 0 ? metric->values[KYMO_NEW] / metric->values[KYMO_BASE] - 1
                                         : NAN;
}

const char *kymo_metric_better(const KymoMetric *metric)
{
    if (has_unit(metric, "per second"))
        return "higher";
    return has_unit(metric, "ns") || has_unit(metric, "bytes") ? "lower" : NULL;
}

char *kymo_metric_format(const KymoMetric *metric, KymoSide side)
{
    double value = metric->values[side];
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(value))
        return g_strdup("");
    if (fabs(value) >= 1e18)
        return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.6g", value));
    if (has_unit(metric, "ns"))
        return kymo_format_duration(value);
    return has_unit(metric, "bytes") ? kymo_format_size(value) : kymo_format_amount(value, 1);
}
