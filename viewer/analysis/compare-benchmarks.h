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

/* Figures are of one iteration. */
typedef struct {
    double ns;     /* what is compared: wall time less what other programs took, or instructions */
    double cpu_ns; /* or NaN */
    gint64 iterations;
    gint64 ts_ns;  /* when it began, or -1 */
    guint process; /* an index into process_ns */
} KymoBenchmarkSample;

/* One benchmark in one trace. Figures are of one iteration. */
typedef struct {
    gboolean present;
    char *failure, *skipped;      /* why, or NULL */
    gboolean counts_instructions; /* then the fields named ns hold instructions, but for cpu_ns */
    GArray *samples;              /* of KymoBenchmarkSample, in the order they were taken */
    GArray *sample_ns;            /* doubles, sorted */
    GArray *process_ns;           /* doubles: one for each process, in the order they ran */
    double typical_ns;            /* NaN if it failed, was skipped or has no samples */
    double cpu_ns;                /* typical too, or NaN */
    double bytes, items;          /* handled by one iteration, or 0 */
    int threads;
    gint64 traced_iterations;
} KymoBenchmarkRun;

typedef struct {
    char *name;
    KymoBenchmarkRun runs[KYMO_SIDES];
    KymoVerdict verdict;
    KymoChange change;   /* NaN where there is none */
    double least_effect; /* the smallest change that matters for this one */
    guint n_pairs;       /* 0 unless the runs were interleaved by `kymo ab` */
    char *note;          /* why it failed, was skipped or has no interval; or NULL */
} KymoBenchmarkChange;

/* One of a run's figures as text: "1.25 ms", "1,204 instr", or "" for NaN. (transfer full) */
char *kymo_benchmark_format_value(const KymoBenchmarkRun *run, double value);

/* KymoBenchmarkChange pointers, not yet judged: the new trace's in its order, then those that were
 * removed. (transfer full) */
GPtrArray *kymo_benchmarks_read(KymoTrace *const traces[KYMO_SIDES], GError **error);

/* least_effect is the smallest change that matters. drift is as for kymo_allow_for_drift(). */
void kymo_benchmarks_judge(GPtrArray *benchmarks, double least_effect, double drift);

/* Slower, or failing when it did not before. */
gboolean kymo_benchmark_regressed(const KymoBenchmarkChange *benchmark);
