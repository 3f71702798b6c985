/* Stores nodes, and builds each higher one from its children in the database, so that a thread
 * keeps no summaries in memory. */
#pragma once

#include "schema/draft.h"
#include "schema/run-builder.h"
#include "schema/totals.h"
#include "schema/writer.h"

/* Starts a summary of count things in n_lanes, which lie within span_ns. */
void kymo_pyramid_start_runs(KymoRunBuilder *builder, KymoWriter *writer, KymoStream stream,
                             gint64 span_ns, gint64 count, guint32 n_lanes);

/* data may be NULL. */
void kymo_pyramid_store(KymoWriter *writer, KymoDraft *draft, KymoNode *node,
                        KymoRunBuilder *builder, GBytes *data);

/* Builds the node, unless some of its pages have been dropped. Up to KYMO_FIRST_TOTALS_LEVEL it
 * takes totals, which may be NULL; above that it adds up its children's. */
void kymo_pyramid_build(KymoWriter *writer, KymoDraft *draft, const KymoThread *thread,
                        KymoPlace place, const KymoTotals *totals);
