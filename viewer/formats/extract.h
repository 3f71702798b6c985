/* The part of a trace that is exported, handed over a piece at a time. */
#pragma once

#include "schema/intervals.h"
#include "schema/layers.h"

typedef struct {
    KymoTrace *trace;
    gint64 from_ns, to_ns; /* to_ns is not included; G_MININT64 and G_MAXINT64 for everything */
    const guint8 *threads; /* by id, in every layer, those that are chosen; NULL for all */
    KymoLayer layer;
    KymoProgress progress; /* or NULL */
    gpointer progress_data;
} KymoExtract;

/* A block, frame, span or flow that overlaps the range. A block or span is cut to it; a frame or a
 * flow is given only if it lies inside. */
typedef struct {
    const KymoDescriptor *descriptor;
    const KymoThread *thread;     /* where it began; a frame's is its lane */
    const KymoThread *end_thread; /* the same, unless it ended on another chosen one */
    const KymoLaneInfo *lane;     /* NULL for a block */
    gint64 start_ns, end_ns;
    guint32 depth;
    gboolean unfinished;
    guint64 id;
    const char *text;
    KymoBlockCursor *args;
    gint64 whole_ns; /* a block's length before it was cut */
} KymoPiece;

/* FALSE after the last argument, or with error set. A block that is cut has that share of its perf
 * events' counts, as estimates. */
gboolean kymo_piece_next_arg(const KymoPiece *piece, const KymoTraceInfo *info, KymoArg *arg,
                             GError **error);

/* Each may be NULL, and ends the extract by setting error. Threads come one after another: a
 * thread's blocks in the order they began, with end for each after its children, then its points.
 * Frames, spans and flows come last. */
typedef struct {
    void (*thread)(gpointer data, const KymoThread *thread, GError **error);
    void (*block)(gpointer data, const KymoPiece *block, GError **error);
    void (*end)(gpointer data, gint64 end_ns, GError **error);
    /* An event, a marker or a counter's value. A counter starts with the value it had by then. */
    void (*point)(gpointer data, const KymoThread *thread, const KymoPoint *point, GError **error);
    void (*interval)(gpointer data, const KymoPiece *interval, GError **error);
    gboolean takes_halves; /* point also gets those of frames, spans and flows */
} KymoExtractSink;

gboolean kymo_extract_run(const KymoExtract *extract, const KymoExtractSink *sink, gpointer data,
                          GError **error);

static inline gboolean kymo_extract_has_thread(const KymoExtract *extract, guint32 thread)
{
    return extract->threads == NULL || extract->threads[thread];
}

static inline gboolean kymo_extract_has_range(const KymoExtract *extract)
{
    return extract->from_ns != G_MININT64 || extract->to_ns != G_MAXINT64;
}

/* By id: whether the process has a chosen thread, or all are chosen. (transfer full) */
guint8 *kymo_extract_dup_processes(const KymoExtract *extract);

/* FALSE, with KYMO_ERROR_CANCELLED, if the user has had enough. */
gboolean kymo_extract_report(const KymoExtract *extract, double fraction, GError **error);

/* Other tools tell processes and threads apart by number alone. These are the pid of each process
 * and the tid of each thread, with a spare one wherever an earlier one has the same. */
typedef struct {
    int *pids, *tids;
} KymoDistinctIds;

KymoDistinctIds kymo_distinct_ids_new(const KymoTraceInfo *info);
void kymo_distinct_ids_clear(KymoDistinctIds *ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoDistinctIds, kymo_distinct_ids_clear)
