/* Two traces' environments side by side. */
#pragma once

#include "viewer/analysis/compare-benchmarks.h"

typedef struct {
    char *section, *key;
    char *values[KYMO_SIDES]; /* NULL if missing; what several processes said, joined by "; " */
    gboolean differs;
} KymoFactPair;

/* KymoFactPair pointers, those that differ first. Facts match by section and key, whichever process
 * told them. drift gets the reference workload's change, or NaN. (transfer full) */
GPtrArray *kymo_environments_compare(KymoTrace *const traces[KYMO_SIDES], double *drift,
                                     GError **error);
