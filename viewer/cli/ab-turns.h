/* Learns from a benchmark's pairs how its next two processes are to take turns. */
#pragma once

#include "sdk/bench/job.h"

#include <glib.h>

/* A side that is so many times faster makes more iterations than the other. */
enum { KYMO_AB_FAR_APART = 4 };

typedef struct {
    gboolean are_possible, are_on_trial; /* both ways are tried if neither is surely the steadier */
    GArray *log_ratios[2];               /* of the pairs without and with turns */
    GArray *cold_log_ratios;
    gboolean have_been_close; /* in some pair */
} KymoAbTurns;

void kymo_ab_turns_init(KymoAbTurns *turns, gboolean are_possible, gboolean are_on_trial);
void kymo_ab_turns_clear(KymoAbTurns *turns);

/* Says whether the next pair is to take turns, and fits its iterations. */
gboolean kymo_ab_turns_plan(KymoAbTurns *turns, KymoJob *base, KymoJob *new);
void kymo_ab_turns_learn(KymoAbTurns *turns, gboolean were_taken, const KymoJob *base,
                         const KymoJob *new);
