/* An interval for pairs that may be looked at after every one of them: a confidence sequence. */
#pragma once

#include "viewer/analysis/compare-statistics.h"

/* From log(new / base) of each pair. If those are symmetric about the true change, as running a
 * pair in random order makes them, the chance that it ever misses is at most alpha. There is no
 * interval before kymo_pairs_needed(). */
KymoChange kymo_estimate_paired_change(const double *log_ratios, gsize count, double alpha);

guint kymo_pairs_needed(double alpha);
