/* Totals of blocks by descriptor and by call path. */
#pragma once

#include "schema/trace.h"

/* Exact. Every block that overlaps the range counts, with the part of its time that lies inside. */
typedef struct {
    guint32 descriptor;
    gint64 count;
    gint64
        total_ns; /* leaves out blocks inside another of the same name, so rows of a name add up */
    gint64 self_ns;
    gint64 sum_ns;         /* of every block: the mean is sum_ns / count */
    gint64 min_ns, max_ns; /* of whole blocks */
} KymoTotal;

/* There can be as many paths as blocks, so light ones are folded into their parent's folded_ns.
 * A path's self time is total_ns, less folded_ns and its children's total_ns. */
typedef struct {
    guint32 parent; /* an index, lower than this path's */
    guint32 descriptor;
    gint64 count;
    gint64 total_ns;
    gint64 folded_ns;
} KymoPath;

/* It may outlive its trace. */
typedef struct {
    KymoTotal *rows; /* in no order */
    gsize n_rows;
    KymoPath *paths; /* paths[0] is the root: descriptor 0, with the time of all top-level blocks */
    gsize n_paths;
} KymoTotals;

void kymo_totals_free(KymoTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTotals, kymo_totals_free)

typedef struct {
    gint64 from_ns, to_ns; /* to_ns is not included; G_MININT64 and G_MAXINT64 for everything */
    guint32 thread;        /* 0 for all */
    /* Resolves what is folded below one path, given as name_ids from the top level down, by
     * reading every page of the range. Paths off it are then folded. */
    const guint32 *focus;
    gsize focus_depth;
    const guint8 *hidden;  /* by descriptor id, or NULL: the blocks that focus leaves unsaid */
    KymoProgress progress; /* or NULL */
    gpointer progress_data;
    guint32 part, n_parts; /* unless n_parts is 0, only threads whose id leaves this remainder */
    KymoLayer layer;       /* whose threads count. Of samples, a count is one of samples */
    gboolean takes_no_shortcut; /* each thread is read, even if epochs or the whole are stored */
} KymoTotalsQuery;

#define KYMO_TOTALS_QUERY_ALL ((KymoTotalsQuery){.from_ns = G_MININT64, .to_ns = G_MAXINT64})

KymoTotals *kymo_trace_query_totals(KymoTrace *trace, const KymoTotalsQuery *query, GError **error);

/* Whether the answer is one that was written when the trace was finished. */
gboolean kymo_totals_are_stored(const KymoTraceInfo *info, const KymoTotalsQuery *query);
