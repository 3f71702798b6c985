/* Two traces' environments side by side. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"

typedef struct {
    char *section, *key;
    char *values[KYMO_SIDES]; /* NULL if missing; what several processes said, joined by "; " */
    gboolean differs;         /* by enough to matter */
} KymoFactPair;

/* A side's value. Of a long one that differs, such as flags, just the words that do. (transfer
 * full) */
char *kymo_fact_pair_abridge(const KymoFactPair *pair, KymoSide side);

/* KymoFactPair pointers: those that differ first, and of them the likeliest causes. Pids and dates
 * are left out. Facts match by section and key, whichever process told them.  (transfer full) */
GPtrArray *kymo_environments_compare(KymoTrace *const traces[KYMO_SIDES], GError **error);
