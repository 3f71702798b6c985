/* Single blocks and points, in order. A cursor decodes one page at a time. */
#pragma once

#include "schema/trace.h"

/* From when the thread's blocks are all there: G_MININT64, unless a flight recording has dropped
 * some. Totals count no time before that, since nothing says what was inside the open blocks. */
gboolean kymo_trace_find_kept_start(KymoTrace *trace, guint32 thread, gint64 *start_ns,
                                    GError **error);

typedef struct KymoBlockCursor KymoBlockCursor;

/* The thread's blocks that begin from from_ns to to_ns, both included, in the order they began. */
KymoBlockCursor *kymo_block_cursor_new(KymoTrace *trace, guint32 thread, gint64 from_ns,
                                       gint64 to_ns);

/* The same, after those that are open at from_ns, among others of that page which have ended. */
KymoBlockCursor *kymo_block_cursor_new_with_enclosing(KymoTrace *trace, guint32 thread,
                                                      gint64 from_ns, gint64 to_ns);

/* The thread's blocks with ordinals from first to last, both included. */
KymoBlockCursor *kymo_block_cursor_new_for_ordinals(KymoTrace *trace, guint32 thread, gint64 first,
                                                    gint64 last);

/* Just the thread's block at a depth that covers time_ns, or else the nearest within slack_ns. */
KymoBlockCursor *kymo_block_cursor_new_at(KymoTrace *trace, guint32 thread, guint32 depth,
                                          gint64 time_ns, gint64 slack_ns);

void kymo_block_cursor_free(KymoBlockCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoBlockCursor, kymo_block_cursor_free)

/* NULL at the end, or with error set. The block and its text last until the next call. */
const KymoBlock *kymo_block_cursor_next(KymoBlockCursor *cursor, GError **error);

/* The current block's next argument, in the order given; NULL after the last, or with error set.
 * It lasts until the next call. */
const KymoArg *kymo_block_cursor_next_arg(KymoBlockCursor *cursor, GError **error);

/* Starts over as kymo_block_cursor_new_for_ordinals() would, but at once if first is in its page.
 */
void kymo_block_cursor_move(KymoBlockCursor *cursor, guint32 thread, gint64 first, gint64 last);

typedef struct KymoPointCursor KymoPointCursor;

/* The thread's events, markers and counter values from from_ns to to_ns, both included. */
KymoPointCursor *kymo_point_cursor_new(KymoTrace *trace, guint32 thread, gint64 from_ns,
                                       gint64 to_ns);
void kymo_point_cursor_free(KymoPointCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoPointCursor, kymo_point_cursor_free)

/* NULL at the end, or with error set. The point and its text last until the next call. */
const KymoPoint *kymo_point_cursor_next(KymoPointCursor *cursor, GError **error);
