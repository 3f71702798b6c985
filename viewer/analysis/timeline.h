/* The tracks of a trace, and what they hold in a range at a resolution. */
#pragma once

#include "schema/runs.h"
#include "viewer/analysis/changes.h"
#include "viewer/analysis/losses.h"

typedef enum {
    KYMO_TRACK_CHANGES, /* flag changes and pauses; only in an edition's timeline */
    KYMO_TRACK_MARKERS, /* of all processes; first, if there are any */
    KYMO_TRACK_PROCESS, /* a heading, when there are several processes */
    KYMO_TRACK_FRAMES,  /* one name in one process; before they are paired it has only series */
    KYMO_TRACK_THREAD,
    KYMO_TRACK_SWITCHES, /* this and the next lie under their thread's track */
    KYMO_TRACK_SAMPLES,
    KYMO_TRACK_SPANS,   /* one name in one process */
    KYMO_TRACK_COUNTER, /* one name in one process, whichever threads set it */
    KYMO_TRACK_KIND_COUNT,
} KymoTrackKind;

typedef struct {
    KymoTrackKind kind;
    const char *name;
    const KymoProcess *process; /* NULL for markers */
    const KymoThread *thread;   /* of a thread's track */
    KymoSeries *series;         /* by thread: its events, markers or values */
    guint n_series;
    /* Of frames and spans, else NULL: the lanes from the top, as threads' ids. thread then stands
     * for them all, with a depth for each. */
    GArray *lanes;
    const KymoThread *owner; /* of switches and samples: the real thread, if it recorded anything */
} KymoTrack;

/* Turns one of a track's depths into the thread, or lane, and the depth of its blocks. */
guint32 kymo_track_find_thread(const KymoTrack *track, guint32 *depth);

/* The track's depth at which a block lies, or -1 if it is on another track. */
gint64 kymo_track_find_depth(const KymoTrack *track, const KymoBlock *block);

typedef struct KymoPointPools KymoPointPools;

/* It never changes, so any thread may read it. It borrows info. */
typedef struct {
    const KymoTraceInfo *info;
    KymoTrack *tracks;
    guint n_tracks;
    guint *track_of;    /* by the id of a real thread */
    KymoSeries *series; /* of all tracks */
    KymoLosses *losses;
    const KymoChanges *changes; /* its edition's, or NULL */
    KymoPointPools *pools;
    gboolean has_only_results; /* of benchmarks, as an imported file may */
} KymoTimeline;

KymoTimeline *kymo_timeline_new(KymoTrace *trace, GError **error);

/* For an edition, whose changes it borrows. earlier is NULL, or of the same recording. */
KymoTimeline *kymo_timeline_new_after(KymoTrace *trace, const KymoChanges *changes,
                                      const KymoTimeline *earlier, GError **error);
void kymo_timeline_free(KymoTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTimeline, kymo_timeline_free)

/* The first of the track's point descriptors that is not hidden, or 0. */
guint32 kymo_track_find_shown_descriptor(const KymoTrack *track, const guint8 *hidden);

/* The part of one track that is wanted. */
typedef struct {
    guint track;
    guint32 first_depth, n_depths;
} KymoTrackWindow;

typedef struct {
    gint64 from_ns, to_ns, pixel_ns;
    GArray *windows;  /* of KymoTrackWindow */
    gint64 allowance; /* 0, or how many blocks it may decode before it gives a rough answer */
} KymoSliceQuery;

/* What keeps a query within a few milliseconds. */
#define KYMO_FRAME_ALLOWANCE 30000

void kymo_slice_query_free(KymoSliceQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSliceQuery, kymo_slice_query_free)

typedef struct {
    guint track;
    KymoRuns *blocks; /* or NULL */
    GArray *points;   /* of KymoRun, by end_ns */
    GArray *gaps;     /* of KymoRun, by start_ns: count is what was lost, and text is why */
} KymoTrackSlice;

/* Enough to draw one picture. It borrows from its timeline, but not from the trace queried. */
typedef struct {
    GArray *tracks; /* of KymoTrackSlice */
    GStringChunk *texts;
    GArray *flows;           /* of KymoInterval, or NULL */
    gboolean has_more_flows; /* than can be drawn, so flows is empty */
    gboolean is_rough;       /* some runs are several pixels too wide; asking again sharpens them */
} KymoSlice;

/* trace is the timeline's, or the same file opened by another thread. */
KymoSlice *kymo_timeline_query(const KymoTimeline *timeline, KymoTrace *trace,
                               const KymoSliceQuery *query, GError **error);
void kymo_slice_free(KymoSlice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSlice, kymo_slice_free)

/* NULL if the track was not asked for. */
const KymoTrackSlice *kymo_slice_find_track(const KymoSlice *slice, guint track);
