/* How often each descriptor runs. */
#pragma once

#include "schema/trace.h"

/* By descriptor id, as doubles: the blocks that begin and the points that lie in the last span_ns
 * of the trace, for each second. (transfer full) */
GArray *kymo_rates_read(KymoTrace *trace, gint64 span_ns, GError **error);
