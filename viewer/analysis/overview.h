/* How busy a whole trace is over time; of a large one, as its coarsest summaries tell. */
#pragma once

#include "schema/trace.h"

enum { KYMO_OVERVIEW_BINS = 512 };

/* For each equal part of the range, the first of these that the trace has: the mean number of open
 * blocks, of threads on a CPU, of sampled threads, or of open spans, frames and flows; or the
 * number of points. */
typedef struct {
    double activity[KYMO_OVERVIEW_BINS];
} KymoOverview;

gboolean kymo_overview_read(KymoOverview *overview, KymoTrace *trace, gint64 from_ns, gint64 to_ns,
                            GError **error);
