/* What imported results give beside samples: counters, and summaries of the times. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"

typedef struct {
    const char *benchmark; /* its name */
    char *name, *unit;     /* the unit may be NULL */
    gboolean is_summary;
    double values[KYMO_SIDES]; /* means; NaN on a side that lacks it */
} KymoMetric;

/* Gives the benchmarks, which by_name holds, their metrics. A run without samples then takes its
 * median or mean as its typical time. A trace may be NULL. */
gboolean kymo_metrics_read(GHashTable *by_name, KymoTrace *const traces[KYMO_SIDES],
                           GError **error);

/* For a benchmark that lacks samples on a side: sets its change, with no interval, and its note.
 * FALSE if it has samples, or no summaries to compare. */
gboolean kymo_benchmark_compare_summaries(KymoBenchmarkChange *benchmark);

/* The KymoMetric pointers of all benchmarks that are not summaries. (transfer container) */
GPtrArray *kymo_metrics_list_counters(const GPtrArray *benchmarks);

/* NaN unless both sides have it and the base's is above 0. */
double kymo_metric_change(const KymoMetric *metric);

/* "higher" for a rate, "lower" for a time or size, and NULL if that is not known. */
const char *kymo_metric_better(const KymoMetric *metric);

/* "" for a side that lacks it. (transfer full) */
char *kymo_metric_format(const KymoMetric *metric, KymoSide side);
