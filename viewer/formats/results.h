/* What the importers of benchmark results share: rows of the tables benchmarks, benchmark_samples
 * and benchmark_metrics. */
#pragma once

#include "viewer/formats/importer.h"

/* A number, also if a script has put it in quotes. NaN for anything else, and for NULL. */
double kymo_results_number(const KymoJsonValue *value);

/* Lists a benchmark, if it is not yet. Its first failure stays. Either reason may be NULL. */
void kymo_results_add_benchmark(KymoImporter *importer, const char *name, const char *failure,
                                const char *skipped);

/* Times are of one iteration, and cpu_ns may be NaN. An impossible time is counted as lost. */
void kymo_results_add_sample(KymoImporter *importer, const char *benchmark, int pid,
                             gint64 iterations, double ns, double cpu_ns);

/* unit may be NULL. A value that is not finite is missing, and adds nothing. */
void kymo_results_add_metric(KymoImporter *importer, const char *benchmark, const char *name,
                             double value, const char *unit, gboolean is_summary);

/* Calls take for each whole row of the array. It returns FALSE for one that is not of the format;
 * those are counted as lost, and the file is refused if it has no others. */
typedef gboolean (*KymoResultTaker)(KymoImporter *importer, const KymoJsonValue *row,
                                    gpointer data);
gboolean kymo_results_read(KymoImporter *importer, const KymoJsonValue *rows, const char *format,
                           KymoResultTaker take, gpointer data, GError **error);
