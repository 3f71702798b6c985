/* What scans of durations share: the cells that they count in, and which blocks belong to a range.
 * A block that overlaps the range counts, with its whole length. */
#pragma once

#include "schema/intervals.h"
#include "schema/store.h"

/* Each doubling is split into 128 cells. */
enum { KYMO_CELL_BITS = 7, KYMO_N_CELLS = (60 - KYMO_CELL_BITS + 1) << KYMO_CELL_BITS };

static inline gint64 kymo_length_of(gint64 start_ns, gint64 end_ns)
{
    return CLAMP(end_ns - start_ns, 0, 2 * KYMO_MAX_TIME_NS);
}

static inline gint64 kymo_length_within(gint64 start_ns, gint64 end_ns,
                                        const KymoTotalsQuery *range)
{
    return kymo_length_of(MAX(start_ns, range->from_ns), MIN(end_ns, range->to_ns));
}

static inline gint64 kymo_add_saturating(gint64 sum_ns, gint64 more_ns)
{
    if (__builtin_add_overflow(sum_ns, more_ns, &sum_ns))
        return more_ns > 0 ? G_MAXINT64 : G_MININT64;
    return sum_ns;
}

static inline guint kymo_cell_of(gint64 dur_ns)
{
    guint shift = g_bit_storage((guint64)dur_ns | 1 << KYMO_CELL_BITS) - 1 - KYMO_CELL_BITS;
    return (shift << KYMO_CELL_BITS) + (guint)(dur_ns >> shift);
}

static inline gint64 kymo_cell_start_ns(guint cell)
{
    guint shift = MAX(cell >> KYMO_CELL_BITS, 1) - 1;
    return (gint64)(cell - (shift << KYMO_CELL_BITS)) << shift;
}

static inline gboolean kymo_lies_before(gint64 start_ns, gint64 end_ns, gint64 from_ns)
{
    return end_ns <= from_ns && start_ns < from_ns;
}

/* A block belongs to the page where it ends, as stored totals know its length only there; or else
 * to the last page that is read, which this tells. */
static inline gboolean kymo_node_is_last(const KymoNode *node, const KymoThread *thread,
                                         gint64 to_ns)
{
    return node->end_ns >= to_ns ||
           kymo_place_end_page(node->place) >= thread->end_page[KYMO_STREAM_BLOCKS];
}

typedef struct {
    KymoKind kind;         /* KYMO_KIND_SPAN or KYMO_KIND_FRAME */
    gint64 from_ns, to_ns; /* to_ns is not included */
    KymoProgress progress; /* or NULL */
    gpointer progress_data;
    /* block has the interval's own start and end. Returning FALSE ends the scan. */
    gboolean (*visit)(const KymoBlock *block, gpointer data);
    gpointer data;
} KymoLaneScan;

/* Visits the spans or frames that overlap the range, lane by lane. */
gboolean kymo_lanes_scan(KymoTrace *trace, const KymoLaneScan *scan, GError **error);

/* The first span descriptor with the name of this one. Its name_id may be a counter's. */
guint32 kymo_span_name_id(const KymoTraceInfo *info, guint32 descriptor);

/* Appends a KymoNameTotal for each name of spans, with kymo_span_name_id() for its name_id. */
gboolean kymo_spans_add_totals(KymoTrace *trace, const KymoTotalsQuery *query, GArray *rows,
                               GError **error);
