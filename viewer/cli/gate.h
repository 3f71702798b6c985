/* What `kymo compare` and `kymo ab` share: least effects, and how verdicts become an exit status.
 */
#pragma once

#include "viewer/analysis/compare.h"
#include "viewer/cli/command.h"

typedef struct {
    KymoLeastEffectOptions least_effects;
    GStrv fail_on;
} KymoGateOptions;

/* clang-format off */
#define KYMO_GATE_OPTION_ENTRIES(gate)                                                             \
    KYMO_LEAST_EFFECT_OPTIONS((gate).least_effects),                                               \
    {"fail-on", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(gate).fail_on,                                  \
     "Exit with 1 on these verdicts too, such as inconclusive,removed", "VERDICT,..."}
/* clang-format on */

#define KYMO_GATE_HELP                                                                \
    "Exit status: 1 if a benchmark is slower or newly fails, 2 if nothing could be\n" \
    "compared or on an error, else 0."

typedef struct {
    KymoLeastEffects *effects;
    guint failing_verdicts; /* a bit for each */
    gboolean hides_paths;   /* of traces that are about to be deleted */
} KymoGate;

gboolean kymo_gate_init(KymoGate *gate, const KymoGateOptions *options, GError **error);
void kymo_gate_clear(KymoGate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoGate, kymo_gate_clear)

/* Compares the traces, prints the comparison and returns the exit status. */
int kymo_gate_compare(const KymoGate *gate, KymoTrace *const traces[KYMO_SIDES],
                      const KymoArguments *arguments, GError **error);
