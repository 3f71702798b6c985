/* What blocks cost beside their duration: time on and off the CPU, and counts of perf events. */
#pragma once

#include "schema/totals.h"
#include "viewer/analysis/sheet.h"

typedef struct {
    char *key;   /* "on_cpu_ns", "off_cpu_ns", "preempted_ns", an event's name, or "ipc" */
    char *title; /* for people */
    KymoUnit unit;
} KymoCostKind;

typedef struct {
    double value; /* NaN if it was not measured */
    /* Scaled up: the event took turns on the hardware, or was counted in only some of the time. */
    gboolean is_estimate;
} KymoCost;

/* It may outlive its trace. */
typedef struct {
    GArray *kinds;    /* KymoCostKind: those that some row has */
    GHashTable *rows; /* by name: a KymoCost for each kind */
} KymoCosts;

KymoCosts *kymo_costs_new(void);
void kymo_costs_free(KymoCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoCosts, kymo_costs_free)

/* If not, the costs of its blocks are empty, and take no time to find. */
gboolean kymo_trace_has_costs(const KymoTraceInfo *info);

/* By name, within the query's range. Like a total, a cost includes children and counts recursion
 * once. It reads every block of the range. */
KymoCosts *kymo_costs_of_names(KymoTrace *trace, const KymoTotalsQuery *query, GError **error);

/* One row, under the block's name. It reads only summaries and that block. */
KymoCosts *kymo_costs_of_block(KymoTrace *trace, const KymoBlock *block, GError **error);

/* By benchmark: the counts of one iteration, from the median sample. */
KymoCosts *kymo_costs_of_benchmarks(KymoTrace *trace, GError **error);

static inline const KymoCostKind *kymo_costs_kind(const KymoCosts *costs, guint index)
{
    return &g_array_index(costs->kinds, KymoCostKind, index);
}

/* Its title, or a shorter one, for a column. */
static inline const char *kymo_cost_heading(const KymoCostKind *kind)
{
    return kind->unit == KYMO_UNIT_NUMBER ? "IPC" : kind->title;
}

KymoCost kymo_costs_get(const KymoCosts *costs, const char *name, const char *key);

/* "1.25 ms", "≈ 2,000", "1.84"; NULL if it was not measured. (transfer full) */
char *kymo_cost_format(const KymoCostKind *kind, KymoCost cost);

/* The keys of a name's estimates, joined by commas; NULL if it has none. (transfer full) */
char *kymo_costs_list_estimates(const KymoCosts *costs, const char *name);

/* A copy of a sheet whose rows have descriptors, with a column for each kind. (transfer full) */
KymoSheet *kymo_costs_extend_sheet(const KymoCosts *costs, const KymoSheet *sheet);

/* For those that fill it in. A row or kind is added when it is first set; NaN sets nothing. */
void kymo_costs_set(KymoCosts *costs, const char *name, const KymoCostKind *kind, KymoCost cost);
/* Adds instructions per cycle, where both were counted. */
void kymo_costs_add_ratios(KymoCosts *costs);
