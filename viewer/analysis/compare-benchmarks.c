#include "viewer/analysis/compare-benchmarks.h"

#include <math.h>
#include <string.h>

#include "viewer/analysis/compare-metrics.h"
#include "viewer/analysis/units.h"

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
    for (KymoBenchmarkRun *run = benchmark->runs; run < benchmark->runs + KYMO_SIDES; run++) {
        g_free(run->failure);
        g_free(run->skipped);
        g_free(run->pairing);
        g_array_unref(run->samples);
        g_array_unref(run->sample_ns);
        g_array_unref(run->process_ns);
        g_array_unref(run->processes);
    }
    g_free(benchmark->name);
    g_free(benchmark->note);
    g_clear_pointer(&benchmark->metrics, g_ptr_array_unref);
    g_free(benchmark);
}

typedef struct {
    GPtrArray *benchmarks;
    GHashTable *by_name;
    GHashTable *processes; /* of this side: from a key to an index, plus 1 */
    GString *key;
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
        for (int side = 0; side < KYMO_SIDES; side++)
            benchmark->runs[side] = (KymoBenchmarkRun){
                .samples = g_array_new(FALSE, FALSE, sizeof(KymoBenchmarkSample)),
                .sample_ns = g_array_new(FALSE, FALSE, sizeof(double)),
                .process_ns = g_array_new(FALSE, TRUE, sizeof(double)),
                .processes = g_array_new(FALSE, FALSE, sizeof(KymoBenchmarkProcess)),
                .least_scattered_kilobytes = INFINITY,
                .fresh_kilobytes = NAN,
                .threads = 1};
        g_ptr_array_add(reader->benchmarks, benchmark);
        g_hash_table_insert(reader->by_name, benchmark->name, benchmark);
    }
    benchmark->runs[reader->side].present = TRUE;
    return &benchmark->runs[reader->side];
}

/* The latest one with the pid in column 1, or -1. */
static int find_process(Reader *reader, const KymoBenchmarkRun *run, sqlite3_stmt *row)
{
    g_string_printf(reader->key, "%p %lld", (const void *)run, sqlite3_column_int64(row, 1));
    return GPOINTER_TO_INT(g_hash_table_lookup(reader->processes, reader->key->str)) - 1;
}

/* NaN if it is missing or makes no sense. */
static double read_amount(sqlite3_stmt *row, int column)
{
    double amount =
        sqlite3_column_type(row, column) != SQLITE_NULL ? sqlite3_column_double(row, column) : NAN;
    return amount >= 0 && amount < 1e30 ? amount : NAN;
}

static void take_sample(Reader *reader, sqlite3_stmt *row)
{
    KymoBenchmarkRun *run = run_of_row(reader, row);
    double instructions = read_amount(row, 7);
    if (run->samples->len == 0)
        run->counts_instructions = !isnan(instructions);
    if (run->counts_instructions != !isnan(instructions))
        return;
    int process = find_process(reader, run, row);
    /* Pids can repeat, but not within a pair. */
    if (process < 0 || g_array_index(run->processes, KymoBenchmarkProcess, process).pair !=
                           sqlite3_column_int64(row, 2)) {
        process = (int)run->processes->len;
        g_array_append_vals(run->processes,
                            &(KymoBenchmarkProcess){.pid = sqlite3_column_int64(row, 1),
                                                    .pair = sqlite3_column_int64(row, 2)},
                            1);
        g_hash_table_insert(reader->processes, g_strdup(reader->key->str),
                            GINT_TO_POINTER(process + 1));
    }
    gint64 iterations = sqlite3_column_int64(row, 3);
    double amount = run->counts_instructions ? instructions : fmax(read_amount(row, 4), 0);
    KymoBenchmarkSample sample = {.ns = amount / (double)iterations,
                                  .wall_ns = amount / (double)iterations,
                                  .cpu_ns = read_amount(row, 5) / (double)iterations,
                                  .stolen_ns = read_amount(row, 6) / (double)iterations,
                                  .iterations = iterations,

                                  .process = (guint)process};
    g_array_append_val(run->samples, sample);
}

static void take_reference(Reader *reader, sqlite3_stmt *row)
{
    static const char *const names[] = KYMO_REFERENCE_NAMES;
    KymoBenchmarkRun *run = run_of_row(reader, row);
    int index = find_process(reader, run, row);
    const char *name = (const char *)sqlite3_column_text(row, 2);
    double value = read_amount(row, 3);
    if (g_strcmp0(KYMO_FOOTPRINT_NAME, name) == 0)
        run->kilobytes = fmax(run->kilobytes, value);
    if (g_strcmp0(KYMO_FRESH_NAME, name) == 0)
        run->fresh_kilobytes = fmax(run->fresh_kilobytes, value);
    if (g_strcmp0(KYMO_SCATTERED_NAME, name) == 0) {
        run->scattered_kilobytes = fmax(run->scattered_kilobytes, value);
        run->least_scattered_kilobytes = fmin(run->least_scattered_kilobytes, value);
    }
    if (index < 0 || name == NULL)
        return;
    KymoBenchmarkProcess *process = &g_array_index(run->processes, KymoBenchmarkProcess, index);
    for (int i = 0; i < KYMO_N_ALL_REFERENCES; i++)
        if (g_str_equal(names[i], name))
            process->reference_ns[i] = value;
    if (!g_str_has_prefix(name, KYMO_COLD_BATCH_PREFIX))
        return;
    gint64 iterations = g_ascii_strtoll(name + strlen(KYMO_COLD_BATCH_PREFIX), NULL, 10);
    for (int size = 0; size < KYMO_N_COLD_SIZES; size++)
        if (iterations == 1 << size)
            process->cold_ns[size] = value;
}

static void take_result(Reader *reader, sqlite3_stmt *row)
{
    KymoBenchmarkRun *run = run_of_row(reader, row);
    char **texts[] = {&run->failure, &run->skipped, &run->pairing};
    for (int i = 0; i < (int)G_N_ELEMENTS(texts); i++) {
        g_free(*texts[i]);
        *texts[i] = kymo_db_dup_text(row, 1 + i);
    }
    run->traced_iterations = sqlite3_column_int64(row, 4);
    run->threads = MAX(sqlite3_column_int(row, 5), 1);
    run->bytes = fmax(read_amount(row, 6), 0);
    run->items = fmax(read_amount(row, 7), 0);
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

/* A thread that helps only now and then does not spoil it. */
static gboolean knows_stolen_time(const KymoBenchmarkRun *run)
{
    guint unknown = 0;
    for (guint i = 0; i < run->samples->len; i++)
        unknown += isnan(g_array_index(run->samples, KymoBenchmarkSample, i).stolen_ns) != 0;
    return unknown <= run->samples->len / 10;
}

/* A process counts with its mean, so that a cost in only some iterations counts too. */
static void sum_up(KymoBenchmarkRun *run, gboolean leaves_out_stolen_time)
{
    guint count = run->processes->len;
    g_array_set_size(run->process_ns, count);
    double *means = (double *)run->process_ns->data, all_iterations = 0;
    g_autofree double *iterations = g_new0(double, count), *logs = g_new(double, count);
    for (guint i = 0; i < run->samples->len; i++) {
        KymoBenchmarkSample *sample = &g_array_index(run->samples, KymoBenchmarkSample, i);
        double weight = (double)sample->iterations;
        sample->ns -= leaves_out_stolen_time ? fmax(sample->stolen_ns, 0) : 0;
        /* A sample too short for the clock counts as one nanosecond, which has a logarithm. */
        sample->ns = sample->ns > 0 ? sample->ns : 1 / weight;
        g_array_append_val(run->sample_ns, sample->ns);
        means[sample->process] += sample->ns * weight;
        iterations[sample->process] += weight;
        run->cpu_ns += sample->cpu_ns * weight;
        all_iterations += weight;
    }
    for (guint i = 0; i < count; i++)
        logs[i] = log(means[i] /= iterations[i]);
    g_array_sort(run->sample_ns, kymo_order_doubles);
    gboolean has_time = run->failure == NULL && run->skipped == NULL && count > 0;
    run->typical_ns = has_time ? exp(kymo_trimmed_mean((KymoValues){logs, count})) : NAN;
    run->cpu_ns = has_time ? run->cpu_ns / all_iterations : NAN;
}

static gboolean read_side(Reader *reader, KymoTrace *trace, GError **error)
{
    static const char samples_sql[] =
        "SELECT ifnull(benchmark, ''), pid, ifnull(pair, -1), iterations, dur, cpu_dur, stolen_dur,"
        " instructions FROM benchmark_samples"
        " WHERE CAST(iterations AS INTEGER) > 0 ORDER BY rowid";
    static const char references_sql[] =
        "SELECT ifnull(benchmark, ''), pid, name, value FROM benchmark_references ORDER BY rowid";
    static const char results_sql[] =
        "SELECT ifnull(name, ''), failure, skipped, pairing, traced_iterations, threads, bytes,"
        " items FROM benchmarks ORDER BY rowid";
    return read_rows(reader, trace, results_sql, take_result, error) &&
           read_rows(reader, trace, samples_sql, take_sample, error) &&
           read_rows(reader, trace, references_sql, take_reference, error);
}

GPtrArray *kymo_benchmarks_read(KymoTrace *const traces[KYMO_SIDES], GError **error)
{
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(benchmark_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    for (int side = KYMO_NEW; side >= KYMO_BASE; side--)
        if (traces[side] != NULL &&
            !read_side(&(Reader){benchmarks, by_name, processes, key, side}, traces[side], error))
            return NULL;
    for (guint i = 0; i < benchmarks->len; i++) {
        KymoBenchmarkChange *benchmark = benchmarks->pdata[i];
        benchmark->leaves_out_stolen_time = knows_stolen_time(&benchmark->runs[KYMO_BASE]) &&
                                            knows_stolen_time(&benchmark->runs[KYMO_NEW]);
        for (int side = 0; side < KYMO_SIDES; side++)
            sum_up(&benchmark->runs[side], benchmark->leaves_out_stolen_time);
    }
    return kymo_metrics_read(by_name, traces, error) ? g_steal_pointer(&benchmarks) : NULL;
}
