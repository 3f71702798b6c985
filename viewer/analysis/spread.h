/* The distribution of one name's or one path's durations. Thousands are gathered at once, so each
 * takes memory only as it fills. */
#pragma once

#include <glib.h>

/* Percentiles are by nearest rank: exact up to 512 durations, and within 0.4% beyond. */
typedef struct {
    gint64 count, min_ns, max_ns;
    double median_ns, p99_ns; /* after finishing */
    GArray *outline_ns;       /* then too: sorted doubles at even ranks, to draw it by; or NULL */
    /*< private >*/
    gint64 *slots; /* the durations themselves, or later the counts of n_cells cells */
    guint first_cell, n_cells;
} KymoSpread;

/* Zero it first. dur_ns is as kymo_length_of() gives it. */
void kymo_spread_add(KymoSpread *spread, gint64 dur_ns);
void kymo_spread_merge(KymoSpread *spread, const KymoSpread *more);
void kymo_spread_finish(KymoSpread *spread);
void kymo_spread_clear(KymoSpread *spread);
