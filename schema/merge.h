/* Joins finished traces on one time axis. Pages and summaries are copied without decoding. */
#pragma once

#include "schema/model.h"

/* Pids that two inputs share are numbered from here, above any that Linux gives out. */
enum { KYMO_FIRST_SPARE_PID = 5000001 };

typedef struct {
    guint n_clocks;    /* monotonic clocks: one for each boot of each machine */
    gboolean has_date; /* imported files may not */
    guint n_renumbered_pids;
    guint32 n_processes;
} KymoMergeOutcome;

/* inputs ends with NULL. They are only read, and nothing is left behind on failure. */
gboolean kymo_merge(const char *const *inputs, const char *output, KymoMergeOutcome *outcome,
                    GError **error);

/* How times were matched, in words. (transfer full) */
char *kymo_merge_describe_axis(const KymoMergeOutcome *outcome);
