/* Runs one pair, in random order, for each kind of command. */
#pragma once

#include "viewer/cli/ab-side.h"
#include "viewer/cli/ab-turns.h"

#define KYMO_AB_WHOLE_NAME "command"

/* What is run at one go: a benchmark, or everything that the commands measure. */
typedef struct {
    const char *name; /* NULL for everything */
    gboolean is_present[KYMO_SIDES];
    int64_t budget_ns, spent_ns, longest_pair_ns;
    gint64 n_pairs;
    gboolean is_done;
    KymoJob *plans; /* one for each side, once a benchmark of the harness has calibrated */
    KymoAbTurns turns;
} KymoAbUnit;

/* A command that fails is a result, which makes the unit done. An error is this program's own. */
gboolean kymo_ab_run_pair(KymoAbSide sides[KYMO_SIDES], KymoAbUnit *unit,
                          const char *const *metrics, GError **error);
