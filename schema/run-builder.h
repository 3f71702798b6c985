/* Merges blocks, points or finer runs into runs, for summaries and for queries alike.
 * Time is cut into cells. What is narrower than a cell joins the run before it in its lane, if that
 * began in the same cell and is made of such things too. So a run is narrower than two cells. */
#pragma once

#include "schema/block-page.h"
#include "schema/index-map.h"
#include "schema/runs.h"

typedef struct {
    KymoRunQuery window; /* what to keep; pixel_ns is rounded down to a power of two */
    const KymoDescriptor *descriptors;
    GArray *lanes;
    KymoIndexMap point_lanes;
    GStringChunk *texts;
} KymoRunBuilder;

typedef struct {
    KymoRun last;       /* not yet in runs; its count is 0 before the first */
    gint64 joins_until; /* the end of its cell, if others may join it */
    KymoRun *runs;
    gsize n_runs, capacity;
} KymoLane;

static inline gboolean kymo_is_narrow(gint64 start_ns, gint64 end_ns, gint64 cell_ns)
{
    return end_ns - start_ns < cell_ns;
}

/* The rule above, given a lane's joins_until. It does not branch. */
static inline gboolean kymo_joins(gint64 joins_until, gint64 start_ns, gint64 end_ns,
                                  gint64 cell_ns)
{
    return (start_ns < joins_until) & kymo_is_narrow(start_ns, end_ns, cell_ns);
}

static inline void kymo_run_join(KymoRun *into, gint64 end_ns, gint64 count, gint64 busy_ns,
                                 gint64 longest_ns, const guint32 *descriptor)
{
    into->end_ns = end_ns;
    into->count += count;
    into->busy_ns += busy_ns;
    if (G_UNLIKELY(longest_ns > into->longest_ns)) {
        into->longest_ns = longest_ns;
        into->descriptor = *descriptor;
    }
}

/* descriptors tell counters from other points. */
void kymo_run_builder_init(KymoRunBuilder *builder, const KymoRunQuery *window,
                           const KymoDescriptor *descriptors);
void kymo_run_builder_clear(KymoRunBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoRunBuilder, kymo_run_builder_clear)

/* Each lane must be given in time order. Of a page, the blocks that end in it are taken. */
void kymo_run_builder_add_page(KymoRunBuilder *builder, const KymoBlockPage *page);
void kymo_run_builder_add_block(KymoRunBuilder *builder, const KymoBlock *block);
void kymo_run_builder_add_points(KymoRunBuilder *builder, const KymoPoint *points, gsize count);
void kymo_run_builder_add_runs(KymoRunBuilder *builder, const KymoRuns *runs);

/* The lane of a depth, for a caller that joins blocks itself. Lanes are an array, which moves only
 * when a deeper one is first reached. The depth must be in the window. */
KymoLane *kymo_run_builder_reach(KymoRunBuilder *builder, guint32 depth);

/* (transfer full) */
KymoRuns *kymo_run_builder_finish(KymoRunBuilder *builder);
