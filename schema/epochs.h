/* Totals across threads. A range would otherwise cost some pages in every thread, so a trace of
 * many light threads is also cut into epochs. A range then takes whole epochs, and at its two edges
 * reads only the threads that recorded something there. */
#pragma once

#include "schema/tally.h"

/* What an epoch says of a thread. */
typedef enum {
    KYMO_EPOCH_STANDING, /* no block of it begins or ends there */
    KYMO_EPOCH_ACTIVE,
    KYMO_EPOCH_APART, /* it is in no epoch's totals */
} KymoEpochState;

typedef struct {
    gint64 from_ns, to_ns;
    guint8 *states; /* KymoEpochState, by thread id */
} KymoEpochEdge;

/* Zero it before use. */
typedef struct {
    KymoEpochEdge edges[2];
    guint count; /* 0 if the range lies outside the epochs */
} KymoEpochEdges;

void kymo_epoch_edges_clear(KymoEpochEdges *edges);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoEpochEdges, kymo_epoch_edges_clear)

/* Adds the query's part of what is stored. That leaves the threads that are apart, and within each
 * edge those that are active. Only the first edge counts blocks that began before it. */
gboolean kymo_epochs_add_stored(KymoTrace *trace, const KymoTotalsQuery *query, KymoTally *tally,
                                KymoEpochEdges *edges, GError **error);

/* Adds length_ns of standing totals, which are those of one nanosecond, and spoils them. */
void kymo_epochs_add_standing(KymoTally *tally, KymoTotals *standing, gint64 length_ns,
                              gboolean counts_blocks);
