/* Runs pairs until each benchmark is decided or its time is spent. */
#pragma once

#include "viewer/analysis/least-effects.h"
#include "viewer/cli/ab-side.h"

typedef struct {
    KymoAbSide sides[KYMO_SIDES];
    const KymoLeastEffects *effects;
    const char *const *metrics; /* or NULL */
    int64_t budget_ns;          /* for each benchmark */
    int64_t total_ns;           /* for all, or 0 */
    int64_t start_ns;
} KymoAb;

/* Both sides have been surveyed, and are of one kind. Afterwards their traces are complete. */
gboolean kymo_ab_run_rounds(KymoAb *ab, GError **error);
