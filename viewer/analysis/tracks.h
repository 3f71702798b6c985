/* Lists a timeline's tracks. A trace may have tens of thousands of threads, so each costs no
 * allocation and no comparison. */
#pragma once

#include "viewer/analysis/timeline.h"

/* Sets tracks, n_tracks, track_of and series, given info and changes. */
void kymo_tracks_list(KymoTimeline *timeline);

/* By thread, then by descriptor. */
int kymo_series_compare(gconstpointer a, gconstpointer b);
