/* A trace's call tree in the shape that the user chose, and what can be read from one. */
#pragma once

#include "viewer/analysis/call-tree.h"
#include "viewer/analysis/names.h"

typedef struct {
    gboolean bottom_up; /* names by self time on top, with their callers below */
    gboolean by_thread;
} KymoCallShape;

/* query->hidden is left out of the tree. By thread, query->thread is the thread that the focus lies
 * in, and others lose their lightest paths if there are many. merged is the totals of the range
 * without a focus. (transfer full) */
KymoCallTree *kymo_call_graph_query(KymoTrace *trace, const KymoTotalsQuery *query,
                                    const KymoTotals *merged, KymoCallShape shape, GError **error);

typedef struct {
    guint8 *nodes;     /* by node: its name holds the text */
    double share;      /* of the root's time, with a match inside a match counted once */
    gboolean at_least; /* folded paths may hold more */
} KymoCallMatches;

/* Ignores the case of ASCII letters. The caller frees nodes. */
KymoCallMatches kymo_call_graph_search(const KymoCallTree *tree, const char *text);

/* "12.5% matches", "At least 3.0% matches", "No match". (transfer full) */
char *kymo_call_matches_describe(const KymoCallMatches *matches);

typedef struct {
    const char *name;   /* the tree's, or "(top level)", "(self)" or "(smaller paths)" */
    guint32 descriptor; /* 0 for those three */
    gint64 count;       /* of calls */
    double total_ns;
} KymoNeighbour;

/* These take a merged top-down tree and a name's exact totals, and give KymoNeighbour rows, the
 * heaviest first. Their times add up to the name's total: in a recursion each moment goes to the
 * caller of the outermost block, and to the callee of the innermost. (transfer full) */
GArray *kymo_call_graph_callers(const KymoCallTree *tree, const KymoNameTotal *name);
GArray *kymo_call_graph_callees(const KymoCallTree *tree, const KymoNameTotal *name);
