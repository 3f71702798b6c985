#include "schema/layers.h"

const KymoThread *kymo_layer_find(const KymoTraceInfo *info, KymoLayer layer,
                                  const KymoThread *thread)
{
    const KymoThread *at = &info->threads[kymo_layer_first(info, layer)];
    const KymoThread *end = at + info->n_in_layer[layer];
    for (const KymoThread *high = end; at < high;) {
        const KymoThread *middle = at + (high - at) / 2;
        if (middle->pid < thread->pid || (middle->pid == thread->pid && middle->tid < thread->tid))
            at = middle + 1;
        else
            high = middle;
    }
    /* Ids are used again, so the nearest in time it is. */
    const KymoThread *nearest = NULL;
    gint64 best_ns = G_MININT64;
    for (; at < end && at->pid == thread->pid && at->tid == thread->tid; at++) {
        gint64 overlap_ns = MIN(at->end_ns, thread->end_ns) - MAX(at->start_ns, thread->start_ns);
        if (overlap_ns > best_ns) {
            best_ns = overlap_ns;
            nearest = at;
        }
    }
    return nearest;
}

static gint64 count_samples(gint64 time_ns)
{
    return time_ns / KYMO_SAMPLE_PERIOD_NS + (time_ns % KYMO_SAMPLE_PERIOD_NS != 0);
}

void kymo_totals_count_samples(KymoTotals *totals)
{
    for (gsize i = 0; i < totals->n_rows; i++)
        totals->rows[i].count = count_samples(totals->rows[i].total_ns);
    for (gsize i = 1; i < totals->n_paths; i++)
        totals->paths[i].count = count_samples(totals->paths[i].total_ns);
}
