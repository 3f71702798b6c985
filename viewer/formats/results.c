#include "viewer/formats/results.h"

#include <math.h>

#include "viewer/formats/decimal.h"

/* Some 145 years, which is well within a 64-bit integer. */
#define MOST_NS 4.6e18

double kymo_results_number(const KymoJsonValue *value)
{
    const char *text = kymo_json_as_text(value);
    KymoValue number;
    if (text == NULL || !kymo_parse_number(text, &number))
        return kymo_json_as_real(value);
    return number.type == KYMO_VALUE_INT ? (double)number.integer : number.real;
}

void kymo_results_add_benchmark(KymoImporter *importer, const char *name, const char *failure,
                                const char *skipped)
{
    KYMO_WRITE(kymo_importer_get_writer(importer),
               "INSERT INTO benchmarks (name, failure, traced_iterations, skipped)"
               " VALUES (?, ?, 0, ?) ON CONFLICT DO UPDATE SET"
               " failure = ifnull(failure, excluded.failure),"
               " skipped = iif(skipped IS NULL, NULL, excluded.skipped)",
               KYMO_STRING(name), KYMO_STRING(failure), KYMO_STRING(skipped));
}

static gboolean is_possible(double ns)
{
    return ns >= 0 && ns < MOST_NS;
}

void kymo_results_add_sample(KymoImporter *importer, const char *benchmark, int pid,
                             gint64 iterations, double ns, double cpu_ns)
{
    ns *= (double)iterations;
    cpu_ns *= (double)iterations;
    if (!is_possible(ns)) {
        kymo_importer_skip(importer, 1, "a benchmark's time is missing or impossible");
        return;
    }
    KYMO_WRITE(kymo_importer_get_writer(importer),
               "INSERT INTO benchmark_samples (benchmark, pid, iterations, dur, cpu_dur)"
               " VALUES (?, ?, ?, ?, ?)",
               KYMO_STRING(benchmark), KYMO_INT(pid), KYMO_INT(iterations), KYMO_INT(llround(ns)),
               is_possible(cpu_ns) ? KYMO_INT(llround(cpu_ns)) : KYMO_NULL);
}

void kymo_results_add_metric(KymoImporter *importer, const char *benchmark, const char *name,
                             double value, const char *unit, gboolean is_summary)
{
    if (isfinite(value))
        KYMO_WRITE(kymo_importer_get_writer(importer),
                   "INSERT INTO benchmark_metrics VALUES (?, ?, ?, ?, ?)", KYMO_STRING(benchmark),
                   KYMO_STRING(name), KYMO_REAL(value), KYMO_STRING(unit), KYMO_INT(is_summary));
}

gboolean kymo_results_read(KymoImporter *importer, const KymoJsonValue *rows, const char *format,
                           KymoResultTaker take, gpointer data, GError **error)
{
    guint n_taken = 0, n_foreign = 0;
    for (guint i = 0; i < kymo_json_count(rows); i++) {
        const KymoJsonValue *row = kymo_json_at(rows, i);
        if (!row->is_cut)
            ++*(take(importer, row, data) ? &n_taken : &n_foreign);
    }
    if (n_foreign > 0 && n_taken == 0)
        return kymo_input_fail(kymo_importer_get_input(importer), error,
                               "its \"%s\" are not those of %s", rows->key, format);
    if (n_foreign > 0)
        kymo_importer_skip(importer, n_foreign, "a result has no name or no times");
    return TRUE;
}
