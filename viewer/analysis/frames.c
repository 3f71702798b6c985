#include "viewer/analysis/frames.h"

#include "schema/runs.h"

gboolean kymo_trace_may_have_frames(const KymoTraceInfo *info)
{
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        if (info->descriptors[id].kind == KYMO_KIND_FRAME)
            return TRUE;
    return FALSE;
}

static int compare_fullest_first(gconstpointer a, gconstpointer b, gpointer threads)
{
    gint64 left = ((const KymoThread *)threads)[*(const guint32 *)a].n_blocks;
    gint64 right = ((const KymoThread *)threads)[*(const guint32 *)b].n_blocks;
    return (left < right) - (left > right);
}

GArray *kymo_frames_list_lanes(const KymoTraceInfo *info)
{
    GArray *lanes = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; i < info->n_lanes; i++)
        if (kymo_lane_kind(info, &info->lanes[i]) == KYMO_KIND_FRAME)
            g_array_append_val(lanes, info->lanes[i].thread);
    g_array_sort_with_data(lanes, compare_fullest_first, (gpointer)info->threads);
    return lanes;
}

/* The bar of the histogram that holds the median is wide if there are spikes, so this is a narrower
 * one: from the median down by a twentieth. It never holds the slower half. */
static KymoBar bar_of_typical(const KymoDurations *durations)
{
    KymoEstimate median = durations->percentiles[KYMO_MEDIAN];
    return (KymoBar){(gint64)(0.95 * median.ns), (gint64)(median.ns + median.error_ns) + 1,
                     durations->count};
}

static int compare_slowest_first(gconstpointer a, gconstpointer b)
{
    gint64 left = ((const KymoFoundBlock *)a)->dur_ns, right = ((const KymoFoundBlock *)b)->dur_ns;
    return (left < right) - (left > right);
}

gboolean kymo_frames_summarise(KymoTrace *trace, guint32 lane, KymoFrames *frames,
                               KymoProgress progress, gpointer progress_data, GError **error)
{
    enum { CANDIDATES = 4096 };
    guint32 n_descriptors = kymo_trace_get_info(trace)->n_descriptors;
    g_autofree guint8 *all = memset(g_malloc(n_descriptors + 1), TRUE, n_descriptors + 1);
    KymoDurationQuery query = {all, G_MININT64, G_MAXINT64, progress, progress_data, lane};
    g_autoptr(KymoDurations) durations = kymo_durations_query(trace, &query, error);
    g_autoptr(GArray) typical =
        durations ? kymo_durations_list(trace, &query, bar_of_typical(durations), CANDIDATES, error)
                  : NULL;
    if (typical == NULL)
        return FALSE;
    *frames = (KymoFrames){lane,
                           durations->count,
                           durations->min_ns,
                           durations->percentiles[KYMO_MEDIAN].ns,
                           durations->percentiles[KYMO_P99].ns,
                           .n_typical = MIN(typical->len, KYMO_TYPICAL_FRAMES)};
    if (durations->count > 0)
        frames->worst = g_array_index(durations->slowest, KymoFoundBlock, 0);
    g_array_sort(typical, compare_slowest_first);
    for (guint i = 0; i < frames->n_typical; i++)
        frames->typical[i] = g_array_index(typical, KymoFoundBlock, i);
    return TRUE;
}

/* Frames follow each other without gaps, so the first that overlaps a range covers its start. */
static gboolean find_first_start(KymoTrace *trace, guint32 lane, gint64 *time_ns, GError **error)
{
    if (*time_ns <= kymo_trace_get_info(trace)->threads[lane].start_ns)
        return TRUE;
    KymoRunQuery query = {lane, KYMO_STREAM_BLOCKS, *time_ns, *time_ns, 1, 0, 0};
    g_autoptr(KymoRuns) runs = kymo_trace_query_runs(trace, &query, error);
    if (runs != NULL && runs->n_runs > 0 && runs->runs[runs->n_runs - 1].end_ns > *time_ns)
        *time_ns = runs->runs[runs->n_runs - 1].start_ns;
    return runs != NULL;
}

gboolean kymo_frames_search(KymoTrace *trace, guint32 lane, const KymoFrameSearch *search,
                            KymoFoundBlock *found, gint64 *count, GError **error)
{
    gint64 from_ns = search->from_ns, n_found = 0;
    if (!find_first_start(trace, lane, &from_ns, error))
        return FALSE;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, lane, from_ns, search->to_ns - 1);
    GError *failure = NULL;
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, &failure)) != NULL;) {
        gint64 dur_ns = block->end_ns - block->start_ns;
        if (dur_ns <= search->over_ns)
            continue;
        if (n_found++ == 0 || search->choice == KYMO_FRAME_LAST ||
            (search->choice == KYMO_FRAME_LONGEST && dur_ns > found->dur_ns))
            *found = (KymoFoundBlock){
                lane, block->descriptor, block->ordinal, block->start_ns, dur_ns, FALSE};
        if (search->choice == KYMO_FRAME_FIRST && count == NULL)
            break;
    }
    if (count != NULL)
        *count = n_found;
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

GArray *kymo_frames_list_threads(const KymoTraceInfo *info, guint32 lane, gboolean wants_all)
{
    guint32 name_id = info->descriptors[kymo_lane_of(info, lane)->descriptor].name_id;
    g_autofree guint8 *marks = g_new0(guint8, info->n_threads + 1);
    for (const KymoSeries *series = info->series; series < info->series + info->n_series; series++)
        marks[series->thread] |= info->descriptors[series->descriptor].kind == KYMO_KIND_FRAME &&
                                 info->descriptors[series->descriptor].name_id == name_id;
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (int takes_all = wants_all != FALSE; takes_all <= 1 && threads->len == 0; takes_all++)
        for (guint32 id = 1; id <= info->n_threads; id++)
            if ((takes_all || marks[id]) && info->threads[id].n_blocks > 0 &&
                info->threads[id].process == info->threads[lane].process)
                g_array_append_val(threads, id);
    return threads;
}

gboolean kymo_frame_find_longest(KymoTrace *trace, const KymoFrameQuery *query, guint32 name_id,
                                 KymoFoundBlock *found, GError **error)
{
    const KymoTraceInfo *info = query->info;
    g_autofree guint8 *wanted = g_new0(guint8, info->n_descriptors + 1);
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        wanted[id] = info->descriptors[id].name_id == name_id;
    gint64 longest_ns = -1;
    for (guint i = 0; i < query->threads->len; i++) {
        KymoDurationQuery among = {wanted, query->frame.start_ns,
                                   query->frame.start_ns + query->frame.dur_ns,
                                   .thread = g_array_index(query->threads, guint32, i)};
        g_autoptr(KymoDurations) durations = kymo_durations_query(trace, &among, error);
        if (durations == NULL)
            return FALSE;
        if (durations->count > 0 && durations->max_ns > longest_ns) {
            longest_ns = durations->max_ns;
            *found = g_array_index(durations->slowest, KymoFoundBlock, 0);
        }
    }
    return TRUE;
}
