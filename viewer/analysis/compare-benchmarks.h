/* The benchmarks of two traces, matched by name. */
#pragma once

#include "schema/trace.h"
#include "viewer/analysis/compare-drift.h"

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
    double wall_ns;
    double stolen_ns; /* what other programs took, or NaN */
    gint64 iterations;

    guint process; /* an index into process_ns */
} KymoBenchmarkSample;

enum { KYMO_N_COLD_SIZES = 24 };

typedef struct {
    gint64 pid;
    gint64 pair;                                /* or -1 */
    double reference_ns[KYMO_N_ALL_REFERENCES]; /* 0 where there is none */
    double cold_ns[KYMO_N_COLD_SIZES]; /* of its cold batches of 1, 2, 4... iterations; or 0 */
} KymoBenchmarkProcess;

/* One benchmark in one trace. Figures are of one iteration. */
typedef struct {
    gboolean present;
    double kilobytes;                 /* of memory that it holds, or 0 if that is not known */
    double scattered_kilobytes;       /* those of them that could not be put in order */
    double least_scattered_kilobytes; /* in any one process; infinite if that is not known */
    double fresh_kilobytes;       /* the most that a process faulted in while measured, or NaN */
    char *failure, *skipped;      /* why, or NULL */
    gboolean counts_instructions; /* then the fields named ns hold instructions, but for cpu_ns */
    GArray *samples;              /* of KymoBenchmarkSample, in the order they were taken */
    GArray *sample_ns;            /* doubles, sorted */
    GArray *process_ns;           /* doubles: each process's mean, in the order they ran */
    GArray *processes;            /* of KymoBenchmarkProcess, in that order */
    char *pairing;                /* the same for the two runs of one `kymo ab`, or NULL */
    double typical_ns;            /* NaN if it failed, was skipped or has no samples */
    double cpu_ns;                /* the mean, or NaN */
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
    double drift;        /* how much slower the machine made it, which change leaves out; or NaN */
    gboolean leaves_out_stolen_time; /* as it does if both runs know it */
    gboolean is_cold;                /* change is that of the cold rounds */
    guint n_pairs_needed;
    guint n_pairs;      /* 0 unless the runs were interleaved by `kymo ab` */
    char *note;         /* why it failed, was skipped or has no interval; or NULL */
    GPtrArray *metrics; /* of KymoMetric, or NULL */
} KymoBenchmarkChange;

/* One of a run's figures as text: "1.25 ms", "1,204 instr", or "" for NaN. (transfer full) */
char *kymo_benchmark_format_value(const KymoBenchmarkRun *run, double value);

/* KymoBenchmarkChange pointers, not yet judged: the new trace's in its order, then those that were
 * removed. The base may be NULL. (transfer full) */
GPtrArray *kymo_benchmarks_read(KymoTrace *const traces[KYMO_SIDES], GError **error);
