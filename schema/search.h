/* Finding one block or span by its descriptor and label. */
#pragma once

#include "schema/trace.h"

/* Matches are in the order of start_ns, then thread, then ordinal. */
typedef struct {
    gint64 start_ns;
    guint32 thread; /* 0 for no block; as a place to start from, before those at start_ns */
    gint64 ordinal;
} KymoMatch;

typedef enum { KYMO_SEARCH_NEXT, KYMO_SEARCH_PREVIOUS, KYMO_SEARCH_SLOWEST } KymoSearchGoal;

typedef struct {
    KymoSearchGoal goal;
    KymoMatch from;            /* next and previous are counted from here */
    const guint8 *descriptors; /* by id: those that match */
    const char *label;         /* NULL, or what the label must hold too */
    KymoProgress progress;     /* or NULL */
    gpointer progress_data;
} KymoSearch;

/* Case is ignored for ASCII letters. A NULL label holds nothing. */
gboolean kymo_label_holds(const char *label, const char *part);

/* Stored totals lead straight to a descriptor's blocks, so only a label makes it read many pages.
 */
gboolean kymo_trace_search(KymoTrace *trace, const KymoSearch *search, KymoMatch *match,
                           GError **error);
