/* An interval for pairs that may be looked at after every one of them: a confidence sequence. */
#pragma once

#include "viewer/analysis/compare-statistics.h"

/* From log(new / base) of each pair. If those are symmetric about the true change, as running a
 * pair in random order makes them, the chance that it ever misses is at most alpha. There is no
 * interval before kymo_pairs_needed(). */
KymoChange kymo_estimate_paired_change(const double *log_ratios, gsize count, double alpha);

/* The process that starts second may get worse pages, or a warmer cache, for many pairs in a row.
 * This takes that out of each ratio, as learnt from the pairs before it alone, so they stay
 * symmetric about the true change. */
void kymo_take_out_order(double *log_ratios, const gboolean *new_is_later, gsize count);

guint kymo_pairs_needed(double alpha);
