/* Everything that is said of two traces. It may outlive them. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"
#include "viewer/analysis/compare-environment.h"
#include "viewer/analysis/compare-names.h"
#include "viewer/analysis/compare-verdicts.h"

#define KYMO_WHOLE_TRACES ((const KymoTotalsQuery[]){KYMO_TOTALS_QUERY_ALL, KYMO_TOTALS_QUERY_ALL})

typedef struct {
    char *paths[KYMO_SIDES];
    GStrv warnings;          /* losses, waits and the like, each with its file's name */
    GPtrArray *benchmarks;   /* of KymoBenchmarkChange */
    gboolean is_by_name;     /* unless both traces have benchmarks; else the next two are empty */
    GPtrArray *names;        /* of KymoNameChange */
    GPtrArray *call_paths;   /* the same, each before its children; see compare-durations.h */
    GPtrArray *costs;        /* of KymoCostChange; see compare-costs.h */
    GPtrArray *environment;  /* of KymoFactPair */
    guint n_differences;     /* the first so many of environment */
    gboolean is_one_machine; /* unless the CPU model or the number of cores is known to differ */
    double least_effect;     /* of benchmarks that have none of their own */
    double drift; /* how much slower the machine made the benchmarks in the new run, or NaN */
} KymoComparison;

KymoComparison *kymo_comparison_new(KymoTrace *const traces[KYMO_SIDES], double least_effect,
                                    GError **error);
/* The same, with the names' totals taken from a range of each trace, less what it hides. */
KymoComparison *kymo_comparison_new_within(KymoTrace *const traces[KYMO_SIDES],
                                           const KymoTotalsQuery scopes[KYMO_SIDES],
                                           double least_effect, GError **error);
void kymo_comparison_free(KymoComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoComparison, kymo_comparison_free)

/* Judges the benchmarks again. */
void kymo_comparison_judge(KymoComparison *comparison, const KymoLeastEffects *effects);

gboolean kymo_comparison_regressed(const KymoComparison *comparison);
guint kymo_comparison_count(const KymoComparison *comparison, KymoVerdict verdict);

/* Why nothing could be compared, or NULL if something could. */
const char *kymo_comparison_find_obstacle(const KymoComparison *comparison);

/* The texts below are (transfer full). */

/* "1 slower, 2 inconclusive", or that there are no benchmarks. */
char *kymo_comparison_summarise(const KymoComparison *comparison);

/* Sentences that help to read the verdicts: on drift, and on what is inconclusive. */
GStrv kymo_comparison_explain(const KymoComparison *comparison);

/* "+5.2%", "×12.0" for a very large one, and "" for NaN. */
char *kymo_format_change(double change);

/* "+4.1% to +6.4%", or "" if there is none. */
char *kymo_format_interval(KymoChange change);
