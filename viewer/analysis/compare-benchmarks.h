/* The benchmarks of two traces, matched by name and judged. */
#pragma once

#include "schema/trace.h"
#include "viewer/analysis/compare-statistics.h"

/* Indexes every pair of a comparison. */
typedef enum { KYMO_BASE, KYMO_NEW, KYMO_SIDES } KymoSide;

typedef enum {
    KYMO_VERDICT_SLOWER,
    KYMO_VERDICT_FASTER,
    KYMO_VERDICT_SAME,
    KYMO_VERDICT_INCONCLUSIVE,
    KYMO_VERDICT_ADDED,
    KYMO_VERDICT_REMOVED,
    KYMO_VERDICT_FAILED,
    KYMO_VERDICT_COUNT,
} KymoVerdict;

const char *kymo_verdict_name(KymoVerdict verdict);

/* One benchmark in one trace. Times are of one iteration. */
typedef struct {
    gboolean present;
    char *failure;      /* or NULL */
    GArray *sample_ns;  /* doubles, sorted */
    GArray *process_ns; /* doubles: each process's lower quartile, in the order they ran */
    double typical_ns;  /* NaN if it failed or has no samples */
    gint64 traced_iterations;
} KymoBenchmarkRun;

typedef struct {
    char *name;
    KymoBenchmarkRun runs[KYMO_SIDES];
    KymoVerdict verdict;
    KymoChange change; /* NaN where there is none */
    char *note;        /* why it failed or has no interval, or NULL */
} KymoBenchmarkChange;

/* KymoBenchmarkChange pointers, not yet judged: the new trace's in its order, then those that were
 * removed. (transfer full) */
GPtrArray *kymo_benchmarks_read(KymoTrace *const traces[KYMO_SIDES], GError **error);

/* least_effect is the smallest change that matters. drift is as for kymo_allow_for_drift(). */
void kymo_benchmarks_judge(GPtrArray *benchmarks, double least_effect, double drift);

/* Slower, or failing when it did not before. */
gboolean kymo_benchmark_regressed(const KymoBenchmarkChange *benchmark);
