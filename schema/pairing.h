/* While a trace is recorded, frames, spans and flows are only points on the threads that made them.
 * So they are as safe as any point, and nothing about them is kept in the recorder's memory. When
 * the trace is finished, one pass over those points in order of time pairs them into lanes. */
#pragma once

#include "schema/trace.h"
#include "schema/writer.h"

/* trace reads what writer holds, whose threads are all closed. Halves that find no partner are
 * counted as losses. FALSE if the trace cannot be read; the commit reports a failure to write. */
gboolean kymo_pair_points(KymoTrace *trace, KymoWriter *writer, GError **error);
