/* Cuts a trace whose threads are all closed into epochs; see epochs.h. */
#pragma once

#include "schema/trace.h"
#include "schema/writer.h"

/* The threads that are worth it, as guint32 ids, and how many epochs they need. NULL if a range is
 * quick without. Writing them takes a second or two at most. (transfer full) */
GArray *kymo_epochs_plan(const KymoTraceInfo *info, guint *n_epochs);

/* trace reads the writer's database. If a page is damaged it writes none, and leaves the error to
 * whoever asks for that page. */
void kymo_epochs_write(KymoTrace *trace, KymoWriter *writer, const GArray *threads, guint n_epochs);
