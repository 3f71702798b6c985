/* Blocks with given times on named tracks. They come in any order and may overlap, so each track
 * takes as many threads of the trace as it needs for every one to nest. */
#pragma once

#include "schema/thread-writer.h"

typedef struct KymoTracks KymoTracks;

KymoTracks *kymo_tracks_new(KymoWriter *writer);
void kymo_tracks_free(KymoTracks *tracks);

/* Of block, the descriptor, the times and the text count. */
void kymo_tracks_add(KymoTracks *tracks, guint32 process, int pid, const char *name,
                     const KymoBlock *block);

/* Writes the blocks added since the last time. */
void kymo_tracks_write(KymoTracks *tracks, KymoDraft *draft);

void kymo_tracks_close_process(KymoTracks *tracks, guint32 process, KymoDraft *draft);
