/* Cuts a trace whose threads are all closed into epochs; see epochs.h. */
#pragma once

#include "schema/totals.h"
#include "schema/writer.h"

/* The threads that are worth it, as guint32 ids, and how many epochs they get, given the trace's
 * totals. NULL if epochs would not make a range quicker. Writing them takes a second or two at
 * most. (transfer full) */
GArray *kymo_epochs_plan(const KymoTraceInfo *info, const KymoTotals *whole, guint *n_epochs);

/* trace reads the writer's database. If a page is damaged it writes none, and leaves the error to
 * whoever asks for that page. */
void kymo_epochs_write(KymoTrace *trace, KymoWriter *writer, const GArray *threads, guint n_epochs);
