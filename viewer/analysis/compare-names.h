/* Two traces' totals by name. One run of each says nothing about significance. */
#pragma once

#include "schema/totals.h"
#include "viewer/analysis/compare-benchmarks.h"

typedef struct {
    char *name;
    /* 0 on a side that lacks the name. */
    gint64 count[KYMO_SIDES], total_ns[KYMO_SIDES], self_ns[KYMO_SIDES];
    double mean_ns[KYMO_SIDES];
    double change; /* of the total; NaN unless both sides have the name, and the base some time */
} KymoNameChange;

/* KymoNameChange pointers, the greatest difference in total time first. (transfer full) */
GPtrArray *kymo_names_compare(KymoTrace *const traces[KYMO_SIDES],
                              const KymoTotalsQuery scopes[KYMO_SIDES], GError **error);

/* Takes flags by descriptor id, and hides on both sides the names of blocks that either hides. */
void kymo_hide_names_alike(const KymoTraceInfo *const infos[KYMO_SIDES],
                           guint8 *const hidden[KYMO_SIDES]);
