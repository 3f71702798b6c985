/* Brings together the points of a track's threads. */
#pragma once

#include "schema/index-map.h"
#include "schema/runs.h"

/* Set the first four and zero the rest. */
typedef struct {
    KymoRunQuery window;
    gint64 cell_ns; /* a power of two: a descriptor's runs that end in one cell are merged; or 0 */
    GArray *runs;
    GStringChunk *texts;
    KymoIndexMap cells;
} KymoPointMerger;

void kymo_point_merger_clear(KymoPointMerger *merger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoPointMerger, kymo_point_merger_clear)

/* In any order. With cells, a descriptor's runs before the window become one too. */
void kymo_point_merger_add(KymoPointMerger *merger, const KymoRun *run);

/* Adds what a thread has in the window. series are its own, in order. */
gboolean kymo_point_merger_add_thread(KymoPointMerger *merger, KymoTrace *trace,
                                      const KymoSeries *series, guint n_series,
                                      KymoAllowance *allowance, GError **error);

static inline gint64 kymo_cell_within(gint64 width_ns)
{
    return (gint64)1 << (g_bit_storage(MAX(width_ns, 1)) - 1);
}

/* How many of these series, which are in order, are of the first one's thread. */
static inline guint kymo_series_count_own(const KymoSeries *series, const KymoSeries *end)
{
    guint count = 1;
    while (series + count < end && series[count].thread == series->thread)
        count++;
    return count;
}
