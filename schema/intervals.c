#include "schema/intervals.h"

gboolean kymo_interval_read(KymoInterval *interval, const KymoTraceInfo *info,
                            const KymoBlock *block, KymoBlockCursor *cursor, GError **error)
{
    const KymoLaneInfo *lane = kymo_lane_of(info, block->thread);
    *interval = (KymoInterval){block->descriptor, block->start_ns, block->end_ns,
                               block->ordinal,    block->thread,   block->thread};
    if (kymo_lane_kind(info, lane) == KYMO_KIND_FRAME)
        return TRUE;

    GError *failure = NULL;
    guint64 fields[KYMO_FIELD_COUNT] = {0};
    gboolean possible = TRUE;
    for (int i = 0; possible && i < (lane->reach_ns ? KYMO_FIELD_COUNT : KYMO_FIELD_LENGTH); i++) {
        const KymoArg *arg = kymo_block_cursor_next_arg(cursor, &failure);
        possible = arg != NULL && arg->value.type == KYMO_VALUE_INT;
        fields[i] = possible ? arg->value.integer : 0;
    }
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (!possible || fields[KYMO_FIELD_BEGIN_THREAD] - 1 >= info->n_threads ||
        fields[KYMO_FIELD_END_THREAD] > info->n_threads ||
        fields[KYMO_FIELD_LENGTH] > (guint64)lane->reach_ns) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED,
                    "%s: the trace is damaged: a span or flow is impossible", info->path);
        return FALSE;
    }
    interval->id = fields[KYMO_FIELD_ID];
    interval->begin_thread = fields[KYMO_FIELD_BEGIN_THREAD];
    interval->end_thread = fields[KYMO_FIELD_END_THREAD];
    interval->start_ns -= (gint64)fields[KYMO_FIELD_LENGTH];
    return TRUE;
}

gboolean kymo_trace_has_halves(const KymoTraceInfo *info)
{
    for (guint32 i = 0; i < info->n_series; i++)
        if (kymo_kind_is_paired(info->descriptors[info->series[i].descriptor].kind))
            return TRUE;
    return FALSE;
}

gboolean kymo_trace_check_paired(const KymoTraceInfo *info, GError **error)
{
    if (info->is_paired || !kymo_trace_has_halves(info))
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: frames, spans and flows %s", info->path,
                info->finished ? "could not be paired; 'kymo merge -o NEW' pairs them in a copy"
                               : "are paired once the recording is finished or recovered");
    return FALSE;
}
