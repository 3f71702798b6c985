/* Switches and samples. Each layer's threads are read like any other; they are sorted by pid, tid
 * and time. */
#pragma once

#include "schema/totals.h"

/* The ids of a layer's threads. If it has none, the last is below the first. */
static inline guint32 kymo_layer_first(const KymoTraceInfo *info, KymoLayer layer)
{
    guint32 first = layer == KYMO_LAYER_BLOCKS ? 1 : 1 + info->n_lanes;
    for (KymoLayer earlier = 0; earlier < layer; earlier++)
        first += info->n_in_layer[earlier];
    return first;
}

static inline guint32 kymo_layer_last(const KymoTraceInfo *info, KymoLayer layer)
{
    return kymo_layer_first(info, layer) +
           (layer == KYMO_LAYER_BLOCKS ? info->n_threads : info->n_in_layer[layer]) - 1;
}

static inline guint32 kymo_last_thread(const KymoTraceInfo *info)
{
    return kymo_layer_last(info, KYMO_LAYER_COUNT - 1);
}

/* The thread in a layer of switches or samples that stands for the same one, or NULL. */
const KymoThread *kymo_layer_find(const KymoTraceInfo *info, KymoLayer layer,
                                  const KymoThread *thread);

/* Samples that agree are stored as one block. This turns counts of blocks into those of samples. */
void kymo_totals_count_samples(KymoTotals *totals);
