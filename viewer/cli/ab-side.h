/* One of the two commands of `kymo ab`, and the trace that its samples go into. */
#pragma once

#include "sdk/bench/job.h"
#include "viewer/analysis/compare-benchmarks.h"

typedef enum {
    KYMO_AB_WHOLE,   /* any command, timed from start to end */
    KYMO_AB_METRIC,  /* any command, recorded, and judged by some of its blocks */
    KYMO_AB_HARNESS, /* a program with kymo_benchmark_main() */
    KYMO_AB_PLAIN,   /* one that reports samples from a harness of its own */
    KYMO_AB_GOOGLE,  /* one of Google Benchmark */
    KYMO_AB_COUNTED, /* one that has counted its instructions, so that nothing is left to time */
} KymoAbKind;

typedef struct {
    const char *label, *command;
    const char *scratch; /* a folder */
    int64_t timeout_ns;
    gint64 origin_ns; /* time 0 of the samples, on the monotonic clock */

    KymoAbKind kind;
    GPtrArray *names; /* of its benchmarks, where they can be run one by one */
    char *failure;    /* why the first run failed, or NULL */
    sqlite3 *db;
    KymoStatements *statements;
    KymoTrace *trace;
    int null_fd;
} KymoAbSide;

/* Runs the command once, recorded into the trace at path. That warms it up, and tells its kind if
 * it is to be found out. budget_ns bounds a benchmark program's pass, or is 0. */
gboolean kymo_ab_side_survey(KymoAbSide *side, const char *path, gboolean finds_kind,
                             int64_t budget_ns, GError **error);
void kymo_ab_side_clear(KymoAbSide *side);

/* A child that would run the command with more words, or NULL, after it. If trace is not NULL it
 * would be recorded there. Free the child's arguments with g_strfreev(). */
KymoChild kymo_ab_side_prepare(const KymoAbSide *side, const char *trace, const char *const *more);

gboolean kymo_ab_side_add_sample(KymoAbSide *side, const char *name, int pid, gint64 pair,
                                 const KymoSample *sample, GError **error);

/* Its samples, and the times of its cold rounds. */
gboolean kymo_ab_side_add_job(KymoAbSide *side, const char *name, gint64 pair, const KymoJob *job,
                              GError **error);

/* failure and skipped may be NULL or empty, and then leave what was said before. */
gboolean kymo_ab_side_add_result(KymoAbSide *side, const char *name, const char *failure,
                                 const char *skipped, GError **error);

/* Gives its first run's failure to every benchmark of the other side. */
gboolean kymo_ab_side_fail_all(KymoAbSide *side, const KymoAbSide *other, GError **error);

/* Takes over the samples and results of another trace, as those of one process. */
gboolean kymo_ab_side_copy(KymoAbSide *side, const char *path, const KymoChild *child, gint64 pair,
                           GError **error);
