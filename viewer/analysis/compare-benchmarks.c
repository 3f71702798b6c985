#include "viewer/analysis/compare-benchmarks.h"

#include <math.h>

#include "viewer/analysis/units.h"

/* The chance that any interval of a comparison misses, shared out among its benchmarks. */
#define ALPHA 0.01

const char *kymo_verdict_name(KymoVerdict verdict)
{
    static const char *const names[KYMO_VERDICT_COUNT] = {
        "slower", "faster", "same", "inconclusive", "added", "removed", "failed",
    };
    return names[verdict];
}

char *kymo_benchmark_format_value(const KymoBenchmarkRun *run, double value)
{
    if (isnan(value))
        return g_strdup("");
    if (!run->counts_instructions)
        return kymo_format_duration(value);
    g_autofree char *count = kymo_format_count(llround(value));
    return g_strconcat(count, " instr", NULL);
}

static void benchmark_free(gpointer data)
{
    KymoBenchmarkChange *benchmark = data;
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_free(benchmark->runs[side].failure);
        g_free(benchmark->runs[side].skipped);
        g_array_unref(benchmark->runs[side].samples);
        g_array_unref(benchmark->runs[side].sample_ns);
        g_array_unref(benchmark->runs[side].process_ns);
    }
    g_free(benchmark->name);
    g_free(benchmark->note);
    g_free(benchmark);
}

typedef struct {
    GPtrArray *benchmarks;
    GHashTable *by_name;
    KymoSide side;
} Reader;

/* The run that a row's first column names. */
static KymoBenchmarkRun *run_of_row(Reader *reader, sqlite3_stmt *row)
{
    g_autofree char *name = kymo_db_dup_text(row, 0);
    KymoBenchmarkChange *benchmark = g_hash_table_lookup(reader->by_name, name);
    if (benchmark == NULL) {
        benchmark = g_new0(KymoBenchmarkChange, 1);
        benchmark->name = g_steal_pointer(&name);
        for (int side = 0; side < KYMO_SIDES; side++) {
            benchmark->runs[side].cpu_ns = NAN;
            benchmark->runs[side].threads = 1;
            benchmark->runs[side].samples = g_array_new(FALSE, FALSE, sizeof(KymoBenchmarkSample));
            benchmark->runs[side].sample_ns = g_array_new(FALSE, FALSE, sizeof(double));
            benchmark->runs[side].process_ns = g_array_new(FALSE, FALSE, sizeof(double));
        }
        g_ptr_array_add(reader->benchmarks, benchmark);
        g_hash_table_insert(reader->by_name, benchmark->name, benchmark);
    }
    benchmark->runs[reader->side].present = TRUE;
    return &benchmark->runs[reader->side];
}

static void take_sample(Reader *reader, sqlite3_stmt *row)
{
    KymoBenchmarkRun *run = run_of_row(reader, row);
    double ns = sqlite3_column_double(row, 1);
    g_array_append_val(run->sample_ns, ns);
    KymoBenchmarkSample sample = {ns, NAN, 1, -1, run->process_ns->len};
    g_array_append_val(run->samples, sample);
    /* A process's samples come together and in order of size, and its last gives its time.
     * Noise only ever adds time, so the lower quartile holds steadier than the median. */
    gsize position = (gsize)sqlite3_column_int64(row, 2);
    if (position == (gsize)sqlite3_column_int64(row, 3) && position <= run->sample_ns->len) {
        const double *end = (const double *)run->sample_ns->data + run->sample_ns->len;
        double quartile = kymo_quantile(end - position, position, 0.25);
        g_array_append_val(run->process_ns, quartile);
    }
}

static void take_result(Reader *reader, sqlite3_stmt *row)
{
    KymoBenchmarkRun *run = run_of_row(reader, row);
    g_free(run->failure);
    run->failure = kymo_db_dup_text(row, 1);
    run->traced_iterations = sqlite3_column_int64(row, 2);
}

static gboolean read_rows(Reader *reader, KymoTrace *trace, const char *sql,
                          void (*take)(Reader *, sqlite3_stmt *), GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(kymo_trace_get_database(trace), sql, error);
    if (row == NULL)
        return FALSE;
    GError *failure = NULL;
    while (kymo_db_step(row, &failure))
        take(reader, row);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

static KymoProcessTimes times_of(const KymoBenchmarkRun *run)
{
    return (KymoProcessTimes){(const double *)run->process_ns->data, run->process_ns->len};
}

GPtrArray *kymo_benchmarks_read(KymoTrace *const traces[KYMO_SIDES], GError **error)
{
    /* A sample too short for the clock counts as one nanosecond, which has a logarithm. */
    static const char samples_sql[] =
        "SELECT ifnull(benchmark, ''), ns, row_number() OVER (process ORDER BY ns, place) AS nth,"
        " count(*) OVER process FROM"
        " (SELECT rowid AS place, benchmark, pid,"
        "  max(ifnull(CAST(dur AS INTEGER), 0), 1) * 1.0 / CAST(iterations AS INTEGER) AS ns"
        "  FROM benchmark_samples WHERE CAST(iterations AS INTEGER) > 0)"
        " WINDOW process AS (PARTITION BY benchmark, pid) ORDER BY min(place) OVER process, nth";
    static const char results_sql[] =
        "SELECT ifnull(name, ''), failure, traced_iterations FROM benchmarks ORDER BY rowid";

    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(benchmark_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = KYMO_NEW; side >= KYMO_BASE; side--) {
        Reader reader = {benchmarks, by_name, side};
        if (!read_rows(&reader, traces[side], samples_sql, take_sample, error) ||
            !read_rows(&reader, traces[side], results_sql, take_result, error))
            return NULL;
    }
    for (guint i = 0; i < benchmarks->len; i++) {
        KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        for (KymoBenchmarkRun *run = benchmark->runs; run < benchmark->runs + KYMO_SIDES; run++) {
            g_array_sort(run->sample_ns, kymo_order_doubles);
            gboolean has_time = run->failure == NULL && run->process_ns->len > 0;
            run->typical_ns = has_time ? kymo_typical_time(times_of(run)) : NAN;
        }
    }
    return g_steal_pointer(&benchmarks);
}

static gboolean is_comparable(const KymoBenchmarkChange *benchmark)
{
    return !isnan(benchmark->runs[KYMO_BASE].typical_ns) &&
           !isnan(benchmark->runs[KYMO_NEW].typical_ns);
}

static double unrest_of(const KymoBenchmarkRun *run)
{
    return kymo_unrest((const double *)run->sample_ns->data, run->sample_ns->len);
}

static KymoVerdict judge_change(KymoChange change, double least_effect)
{
    if (change.low > least_effect)
        return KYMO_VERDICT_SLOWER;
    if (change.high < -least_effect)
        return KYMO_VERDICT_FASTER;
    if (change.low >= -least_effect && change.high <= least_effect)
        return KYMO_VERDICT_SAME;
    return KYMO_VERDICT_INCONCLUSIVE;
}

static KymoVerdict judge(KymoBenchmarkChange *benchmark, double alpha, double least_effect,
                         double drift)
{
    const KymoBenchmarkRun *base = &benchmark->runs[KYMO_BASE], *new = &benchmark->runs[KYMO_NEW];
    benchmark->change = (KymoChange){NAN, NAN, NAN};
    if (!new->present)
        return KYMO_VERDICT_REMOVED;
    if (new->failure != NULL || base->failure != NULL) {
        const char *where = !new->failure ? "base" : base->failure ? "both" : "new";
        benchmark->note =
            g_strdup_printf("in %s: %s", where, new->failure ? new->failure : base->failure);
        return KYMO_VERDICT_FAILED;
    }
    if (!base->present)
        return KYMO_VERDICT_ADDED;
    if (is_comparable(benchmark))
        benchmark->change =
            kymo_allow_for_drift(kymo_estimate_change(times_of(base), times_of(new), alpha), drift,
                                 fmax(unrest_of(base), unrest_of(new)));
    if (isnan(benchmark->change.low))
        benchmark->note =
            g_strdup_printf("needs samples from %d processes a side, has %u and %u",
                            KYMO_MIN_PROCESSES, base->process_ns->len, new->process_ns->len);
    return judge_change(benchmark->change, least_effect);
}

void kymo_benchmarks_judge(GPtrArray *benchmarks, double least_effect, double drift)
{
    guint n_comparable = 0;
    for (guint i = 0; i < benchmarks->len; i++)
        n_comparable += is_comparable(benchmarks->pdata[i]);
    for (guint i = 0; i < benchmarks->len; i++) {
        KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        g_clear_pointer(&benchmark->note, g_free);
        benchmark->least_effect = least_effect;
        benchmark->verdict = judge(benchmark, ALPHA / MAX(n_comparable, 1), least_effect, drift);
    }
}

gboolean kymo_benchmark_regressed(const KymoBenchmarkChange *benchmark)
{
    return benchmark->verdict == KYMO_VERDICT_SLOWER ||
           (benchmark->verdict == KYMO_VERDICT_FAILED &&
            benchmark->runs[KYMO_BASE].failure == NULL);
}
