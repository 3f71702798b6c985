/* The flows of a range, and the blocks that a span or block is linked to. */
#pragma once

#include "schema/intervals.h"

enum { KYMO_MOST_ARROWS = 200, KYMO_MOST_LINKED_FLOWS = 64 };

/* The flows that leave or arrive in a range on a wanted thread, as KymoInterval. wanted is by
 * thread id. The cost is bounded: if there are too many, it gives none and sets *is_crowded.
 * (transfer full) */
GArray *kymo_flows_in_sight(KymoTrace *trace, gint64 from_ns, gint64 to_ns, const guint8 *wanted,
                            gboolean *is_crowded, GError **error);

/* A span is linked to the innermost blocks in which it began and ended, and to those at both ends
 * of each flow that has its id and overlaps it in time and process. A block is linked to those at
 * the far ends of the flows that leave it or arrive in it. */
typedef struct {
    gboolean is_of_span;
    GArray *blocks;      /* KymoBlock without texts, in order of time */
    GArray *flows;       /* KymoInterval */
    gboolean is_partial; /* there are more flows */
} KymoLinks;

/* subject is a block of a thread or lane. progress may be NULL. */
KymoLinks *kymo_links_find(KymoTrace *trace, const KymoBlock *subject, KymoProgress progress,
                           gpointer progress_data, GError **error);
void kymo_links_free(KymoLinks *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoLinks, kymo_links_free)
