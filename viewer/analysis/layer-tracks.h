/* The timeline's tracks of switches and samples. */
#pragma once

#include "schema/layers.h"
#include "viewer/analysis/timeline.h"

/* Appends one KymoTrack for each thread of a layer. */
void kymo_layer_tracks_add(const KymoTraceInfo *info, GArray *tracks);

/* Narrows a query to the samples that were taken inside a block, on its thread. */
void kymo_query_samples_of_block(KymoTotalsQuery *query, const KymoTraceInfo *info,
                                 const KymoBlock *block);
