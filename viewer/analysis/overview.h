/* How busy a whole trace is over time; of a large one, as its coarsest summaries tell. */
#pragma once

#include "schema/trace.h"

enum { KYMO_OVERVIEW_BINS = 512 };

typedef struct {
    double open_blocks[KYMO_OVERVIEW_BINS]; /* the mean over each equal part of the range */
} KymoOverview;

gboolean kymo_overview_read(KymoOverview *overview, KymoTrace *trace, gint64 from_ns, gint64 to_ns,
                            GError **error);
