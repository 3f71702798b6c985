/* How long the blocks of some descriptors last, in memory that does not grow with their number. */
#pragma once

#include "schema/trace.h"

typedef struct {
    const guint8 *wanted;  /* by descriptor id */
    gint64 from_ns, to_ns; /* a block that overlaps this range counts, with its whole length */
    KymoProgress progress; /* or NULL */
    gpointer progress_data;
    guint32 thread; /* or a lane; 0 for all threads, and for wanted spans */
} KymoDurationQuery;

typedef struct {
    guint32 thread, descriptor;
    gint64 ordinal, start_ns, dur_ns;
    gboolean unfinished;
} KymoFoundBlock;

/* The blocks that last from low_ns up to, but not including, high_ns. */
typedef struct {
    gint64 low_ns, high_ns, count;
} KymoBar;

/* The true value is within error_ns of ns: 0 below 256 ns, and never over 0.4% of it. */
typedef struct {
    double ns, error_ns;
} KymoEstimate;

enum { KYMO_MEDIAN, KYMO_P90, KYMO_P99, KYMO_N_PERCENTILES };
enum { KYMO_SLOWEST_KEPT = 200 };

typedef struct {
    gint64 count, n_unfinished, min_ns, max_ns;
    double mean_ns;
    KymoEstimate percentiles[KYMO_N_PERCENTILES]; /* by nearest rank */
    GArray *bars;    /* KymoBar, without gaps, of nearly one width on a logarithmic scale */
    GArray *slowest; /* KymoFoundBlock, the slowest first */
    gboolean are_spans;
} KymoDurations;

/* A long scan opens the file again, to read it on two cores. */
KymoDurations *kymo_durations_query(KymoTrace *trace, const KymoDurationQuery *query,
                                    GError **error);
void kymo_durations_free(KymoDurations *durations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoDurations, kymo_durations_free)

/* Up to limit of a bar's blocks, thread by thread from the start, as KymoFoundBlock.
 * (transfer full) */
GArray *kymo_durations_list(KymoTrace *trace, const KymoDurationQuery *query, KymoBar bar,
                            guint limit, GError **error);
