/* When to save a snapshot around blocks that took too long. */
#pragma once

#include "schema/writer.h"

/* Zero it before the first use. In each call, n_seen counts the times it was set off. */
typedef struct {
    guint n_saved;
    guint n_snapshots;
    gint64 last_ns;
} KymoTrigger;

/* Blocks that come too soon after a snapshot wait for the next. is_last: the trace is ending. */
gboolean kymo_trigger_is_due(const KymoTrigger *trigger, guint n_seen, gint64 now_ns,
                             gboolean is_last);

/* How many of the times it is set off need no further snapshot. */
guint kymo_trigger_count_settled(const KymoTrigger *trigger);

/* Returns the snapshot's path: run.kymo gives run-1.kymo, run-2.kymo and so on. (transfer full) */
char *kymo_trigger_fire(KymoTrigger *trigger, guint n_seen, gint64 now_ns, const char *output);

/* Says in the environment what the trigger found and saved. */
void kymo_trigger_describe(const KymoTrigger *trigger, guint n_seen, KymoWriter *writer);
