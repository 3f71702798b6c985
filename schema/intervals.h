/* Frames, spans and flows. Each is a block in a lane, so cursors and runs read them as they do a
 * thread's blocks. A span's or flow's first arguments hold what a block has no place for. */
#pragma once

#include "schema/cursors.h"

/* Those arguments, in order. Only a pile has the last. */
enum {
    KYMO_FIELD_ID,
    KYMO_FIELD_BEGIN_THREAD,
    KYMO_FIELD_END_THREAD,
    KYMO_FIELD_LENGTH,
    KYMO_FIELD_COUNT
};

typedef struct {
    guint32 descriptor; /* where it began */
    gint64 start_ns, end_ns;
    guint64 id; /* a frame's number, from 0 */
    /* end_thread is 0 if it is unfinished, and it then lasts to the trace's end. A frame belongs to
     * no thread: both are its lane. */
    guint32 begin_thread, end_thread;
} KymoInterval;

/* NULL for a real thread, and for one of a layer. */
static inline const KymoLaneInfo *kymo_lane_of(const KymoTraceInfo *info, guint32 thread)
{
    return thread - info->n_threads - 1 < info->n_lanes ? &info->lanes[thread - info->n_threads - 1]
                                                        : NULL;
}

static inline KymoKind kymo_lane_kind(const KymoTraceInfo *info, const KymoLaneInfo *lane)
{
    return info->descriptors[lane->descriptor].kind;
}

/* Reads the block of a lane that the cursor has just given. The cursor's next arguments are then
 * the span's own. */
gboolean kymo_interval_read(KymoInterval *interval, const KymoTraceInfo *info,
                            const KymoBlock *block, KymoBlockCursor *cursor, GError **error);

/* Whether any thread has points of frames, spans or flows. */
gboolean kymo_trace_has_halves(const KymoTraceInfo *info);

/* Fails, saying what to do, if it has some that are not in lanes. */
gboolean kymo_trace_check_paired(const KymoTraceInfo *info, GError **error);
