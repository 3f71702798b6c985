/* Compares a thread in a trace with a naive model of the script that it ran. */
#pragma once

#include "schema/trace.h"
#include "tests/proof/script.h"

typedef struct {
    gint64 n_missing;       /* blocks, events, markers and counter values */
    gint64 n_missing_notes; /* at most this many labels and arguments */
} KymoShortfall;

/* Everything before first_loss_ns must be exact. After it, records may be missing, but none may be
 * made up, doubled or out of order. The step after those that are done may have been recorded. */
KymoShortfall kymo_check_replay(KymoTrace *trace, KymoScript script,
                                const KymoScriptProgress *progress, gint64 first_loss_ns);
