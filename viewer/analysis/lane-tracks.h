/* The timeline's tracks of frames and spans, each made of lanes. */
#pragma once

#include "viewer/analysis/timeline.h"

/* Appends a KymoTrack for each name in each process. */
void kymo_lane_tracks_add(const KymoTraceInfo *info, GArray *tracks);

/* Frees what such a track has beyond others. */
void kymo_lane_track_clear(KymoTrack *track);

/* The query's lanes are the track's depths, and so are the runs'. (transfer full) */
KymoRuns *kymo_lane_track_query(const KymoTrack *track, KymoTrace *trace, KymoRunQuery query,
                                KymoAllowance *allowance, GError **error);
