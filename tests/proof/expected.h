/* What a trace must hold, given the stories that went into it, and checks that it does. */
#pragma once

#include "schema/runs.h"
#include "schema/totals.h"
#include "tests/proof/story.h"

/* With the trace's own times and descriptor ids, and without what a flight recording dropped. */
typedef struct {
    KymoStoryBlock *blocks; /* with self_ns; the keys of args are still lines */
    KymoPoint *points;
    gsize n_blocks, n_points;
    gint64 kept_from_ns; /* where the dropped blocks end, or G_MININT64; G_MAXINT64 if all are */
} KymoExpectedThread;

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    KymoExpectedThread *threads; /* by id */
    GRand *random;
} KymoExpected;

/* stories ends with NULL. Their tids must differ. */
KymoExpected *kymo_expected_new(const char *path, KymoStory *const *stories, guint32 seed);
void kymo_expected_free(KymoExpected *expected);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoExpected, kymo_expected_free)

/* Mostly on or beside the time of a record, since that is where mistakes are. */
gint64 kymo_expected_pick_time(const KymoExpected *expected, guint32 thread);
void kymo_expected_pick_range(const KymoExpected *expected, guint32 thread, gint64 *from_ns,
                              gint64 *to_ns);

static inline guint kymo_expected_pick(const KymoExpected *expected, gsize limit)
{
    return g_rand_int_range(expected->random, 0, (gint32)limit);
}

/* Each makes one random query. */
void kymo_check_cursors(const KymoExpected *expected, guint32 thread);
void kymo_check_random_runs(const KymoExpected *expected, guint32 thread);
void kymo_check_random_totals(const KymoExpected *expected, guint32 thread);
void kymo_check_random_search(const KymoExpected *expected, guint32 thread);

/* Both give the answer, for further checks. (transfer full) */
KymoRuns *kymo_check_runs(const KymoExpected *expected, const KymoRunQuery *query);
KymoTotals *kymo_check_totals(const KymoExpected *expected, const KymoTotalsQuery *query);

/* Scans the whole trace, then makes n_queries of each kind. */
void kymo_check_trace(const char *path, KymoStory *const *stories, guint n_queries);
void kymo_check_all(const KymoExpected *expected, guint n_queries);
void kymo_check_scan(const KymoExpected *expected, guint32 thread);
