/* Totals of a range, on several cores where that pays. */
#pragma once

#include "schema/totals.h"

/* kymo_trace_query_totals() with the threads of a large trace shared out. Progress is heard on the
 * calling thread only. */
KymoTotals *kymo_range_totals(KymoTrace *trace, const KymoTotalsQuery *query, GError **error);

/* The same in a given number of parts, whatever the trace's size. */
KymoTotals *kymo_range_totals_in_parts(KymoTrace *trace, const KymoTotalsQuery *query,
                                       guint n_parts, GError **error);
