/* Two traces' totals by name. One run of each says nothing about significance. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"

typedef struct {
    char *name;
    /* 0 on a side that lacks the name. */
    gint64 count[KYMO_SIDES], total_ns[KYMO_SIDES], self_ns[KYMO_SIDES];
    double mean_ns[KYMO_SIDES];
    double change; /* of the total; NaN unless both sides have the name, and the base some time */
} KymoNameChange;

/* KymoNameChange pointers, the greatest difference in total time first. (transfer full) */
GPtrArray *kymo_names_compare(KymoTrace *const traces[KYMO_SIDES], GError **error);
