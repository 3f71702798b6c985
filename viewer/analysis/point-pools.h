/* A counter or marker that a crowd of threads share would cost a query of each for every picture.
 * So their points are pooled, over more time and more finely than one picture needs. */
#pragma once

#include "viewer/analysis/point-merger.h"
#include "viewer/analysis/timeline.h"

/* The pools that were used last, of one timeline. Any thread may use them. */
KymoPointPools *kymo_point_pools_new(void);
void kymo_point_pools_free(KymoPointPools *pools);

/* Before a picture with so many pooled tracks. Its pools stay, however large: they would otherwise
 * push each other out for every picture. */
void kymo_point_pools_make_room(KymoPointPools *pools, guint n_tracks);

/* Any other thread has summaries that cost less than its points. */
static inline gboolean kymo_thread_is_pooled(const KymoTraceInfo *info, guint32 id)
{
    enum { MOST_POINTS = 8192 };
    return info->finished && info->threads[id].n_points <= MOST_POINTS;
}

/* Gives the merger what the track's pooled threads have in its window. */
gboolean kymo_point_pools_pour(KymoPointPools *pools, KymoTrace *trace, const KymoTrack *track,
                               KymoPointMerger *merger, GError **error);
