/* Runs: what a stream looks like at a given resolution. */
#pragma once

#include "schema/trace.h"

/* Runs sorted by lane, then time. It owns their texts and may outlive its trace. */
typedef struct {
    KymoRun *runs;
    gsize n_runs;
    GStringChunk *texts;
} KymoRuns;

/* For a pass over runs that are not in the cache, and too few for the processor to catch on. */
static inline void kymo_runs_prefetch(const KymoRun *run)
{
    enum { AHEAD = 32 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, which does no harm. */
    __builtin_prefetch((const void *)((guintptr)run + AHEAD * sizeof *run));
}

/* The first run from index first on that is past a lane, or in it and not over before a time. */
static inline gsize kymo_runs_count_before(const KymoRuns *runs, gsize first, guint32 lane,
                                           gint64 time_ns)
{
    for (gsize high = runs->n_runs, probe = first; first < high;
         probe = first + (high - first) / 2) {
        const KymoRun *run = &runs->runs[probe];
        if (run->lane < lane || (run->lane == lane && run->end_ns < time_ns))
            first = probe + 1;
        else
            high = probe;
    }
    return first;
}

void kymo_runs_free(KymoRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoRuns, kymo_runs_free)

typedef struct {
    guint32 thread;
    KymoStream stream;
    gint64 from_ns, to_ns;
    gint64 pixel_ns;               /* at least 1 */
    guint32 first_lane, last_lane; /* both included */
} KymoRunQuery;

/* Everything that touches the range, at a cost that follows its width in pixels. A block a few
 * pixels wide is always a run of its own, with its true start and end, and a run of several is at
 * most a few pixels wide. A counter's lane starts with the last run before the range, if there is
 * one, of which only end_ns and last are of use. */
KymoRuns *kymo_trace_query_runs(KymoTrace *trace, const KymoRunQuery *query, GError **error);

/* How much a picture may read anew before it makes do with the coarser summaries at hand. */
typedef struct {
    gint64 blocks;       /* what is left to decode; it goes down */
    gint64 worst_pixels; /* a summary with wider runs than this never does */
    gboolean ran_out;    /* set when one had to do */
} KymoAllowance;

/* The same within an allowance. What it reads is kept, so asking again gives a sharper answer. */
KymoRuns *kymo_trace_sketch_runs(KymoTrace *trace, const KymoRunQuery *query,
                                 KymoAllowance *allowance, GError **error);
