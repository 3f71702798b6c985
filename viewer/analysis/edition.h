/* A trace as it was read at one time, with all of its timeline's tracks. It never changes, so any
 * thread may read it; a recording that grows has one after another. */
#pragma once

#include "viewer/analysis/timeline.h"

typedef struct {
    const KymoTraceInfo *info;
    KymoChanges *changes;
    KymoTimeline *timeline;
} KymoEdition;

/* earlier is NULL, or an edition of the same recording. */
KymoEdition *kymo_edition_read(KymoTrace *trace, const KymoEdition *earlier, GError **error);
KymoEdition *kymo_edition_ref(KymoEdition *edition);
void kymo_edition_unref(KymoEdition *edition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoEdition, kymo_edition_unref)

/* For each track of an earlier edition's timeline, the same in a later one's, or G_MAXUINT. NULL if
 * the two have the same tracks in the same order. (transfer full) */
guint *kymo_timeline_map_tracks(const KymoTimeline *earlier, const KymoTimeline *later);
