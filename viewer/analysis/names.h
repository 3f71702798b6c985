/* Totals by name: descriptors that share a name make one row. */
#pragma once

#include "schema/totals.h"

typedef struct {
    const char *name; /* the trace's */
    guint32 name_id;  /* the descriptor that stands for the name */
    gint64 count;
    gint64 total_ns, self_ns; /* recursion is counted once */
    gint64 sum_ns;
    double mean_ns;
    gint64 min_ns, max_ns;
} KymoNameTotal;

/* KymoNameTotal rows, the greatest total first. hidden is NULL, or says by descriptor id which to
 * leave out. (transfer full) */
GArray *kymo_totals_by_name(const KymoTraceInfo *info, const KymoTotals *totals,
                            const guint8 *hidden);
