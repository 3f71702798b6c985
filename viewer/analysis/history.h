/* A folder of runs, as each benchmark's figures over time. It keeps no trace open. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"
#include "viewer/analysis/sheet.h"

#define KYMO_MAX_HISTORY_FILES 5000

typedef struct {
    char *path;
    char *title;    /* its file's name, as UTF-8 */
    gint64 wall_ns; /* when it was recorded, or else its file was written */
    char *machine;  /* CPU model and cores, or "" */
    char *commit;   /* or "" */
} KymoHistoryRun;

typedef struct {
    /* NaN without a result. low and high bound the middle half of the samples. */
    double typical, low, high;
    gboolean has_failed;
} KymoHistoryPoint;

typedef struct {
    char *name;
    gboolean counts_instructions;
    KymoHistoryPoint *points; /* by run */
} KymoHistorySeries;

typedef struct {
    GArray *runs;          /* of KymoHistoryRun, the oldest first; at least one */
    GPtrArray *series;     /* of KymoHistorySeries, in the order of the newest run that has them */
    gboolean is_of_blocks; /* no run has benchmarks, so these are blocks' mean durations */
    GStrv skipped;         /* for each file that could not be read, why */
} KymoHistory;

/* Readies a file for kymo_trace_open(), as kymo_prepare_trace() does. */
typedef gboolean (*KymoTracePreparer)(const char *path, KymoProgress progress, gpointer data,
                                      GError **error);

/* Reads every trace in the folder itself, on several cores. Hidden files, and what recording leaves
 * beside a trace, are passed over. progress, or NULL, is heard on the calling thread. */
KymoHistory *kymo_history_read(const char *folder, KymoTracePreparer prepare, KymoProgress progress,
                               gpointer data, GError **error);
void kymo_history_free(KymoHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoHistory, kymo_history_free)

static inline const KymoHistoryRun *kymo_history_run(const KymoHistory *history, guint index)
{
    return &g_array_index(history->runs, KymoHistoryRun, index);
}

/* Whether a run was on another machine than the last one before it that names one. */
gboolean kymo_history_changes_machine(const KymoHistory *history, guint index);

/* "" for NaN. (transfer full) */
char *kymo_history_format_value(const KymoHistorySeries *series, double value);

/* A row for each result of some KymoHistorySeries. (transfer full) */
KymoSheet *kymo_history_sheet(const KymoHistory *history, const GPtrArray *series);
