/* Which frames are slow, and why. A frame is a block of its lane, whose ordinal is its number. */
#pragma once

#include "schema/intervals.h"
#include "viewer/analysis/call-tree.h"
#include "viewer/analysis/durations.h"
#include "viewer/analysis/sheet.h"

#define KYMO_DEFAULT_BUDGET_NS 16666667

/* Whether the program has a KYMO_FRAME, even if no frame is complete or paired yet. */
gboolean kymo_trace_may_have_frames(const KymoTraceInfo *info);

/* The lanes of frames as threads' ids, the fullest first. (transfer full) */
GArray *kymo_frames_list_lanes(const KymoTraceInfo *info);

enum { KYMO_TYPICAL_FRAMES = 12 };

/* All frames of one lane. */
typedef struct {
    guint32 lane;
    gint64 count, min_ns;
    double median_ns, p99_ns;
    KymoFoundBlock worst;
    KymoFoundBlock typical[KYMO_TYPICAL_FRAMES]; /* some that take about the median time */
    guint n_typical;
} KymoFrames;

gboolean kymo_frames_summarise(KymoTrace *trace, guint32 lane, KymoFrames *frames,
                               KymoProgress progress, gpointer progress_data, GError **error);

typedef enum { KYMO_FRAME_FIRST, KYMO_FRAME_LAST, KYMO_FRAME_LONGEST } KymoFrameChoice;

/* Among the frames that overlap a range, less its end, and are longer than over_ns. */
typedef struct {
    KymoFrameChoice choice;
    gint64 from_ns, to_ns, over_ns;
} KymoFrameSearch;

/* Sets *found unless there is none. count, if it is not NULL, gets how many there are. */
gboolean kymo_frames_search(KymoTrace *trace, guint32 lane, const KymoFrameSearch *search,
                            KymoFoundBlock *found, gint64 *count, GError **error);

/* The ids of the threads that a frame's blocks are looked for on: those that mark the frames,
 * unless all of the process's are wanted or those have no blocks. (transfer full) */
GArray *kymo_frames_list_threads(const KymoTraceInfo *info, guint32 lane, gboolean wants_all);

/* One frame against the mean of the typical ones. */
typedef struct {
    KymoCallTree *tree; /* the typical frame is its base */
    KymoSheet *names;   /* by the self time that they add; a row's id is its name_id, or 0 */
} KymoFrameDifference;

void kymo_frame_difference_free(KymoFrameDifference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoFrameDifference, kymo_frame_difference_free)

typedef struct {
    const KymoTraceInfo *info; /* whose descriptors the result borrows */
    const KymoFrames *frames;
    KymoFoundBlock frame;
    const GArray *threads;
    const guint8 *hidden;  /* by descriptor id, or NULL */
    KymoProgress progress; /* or NULL */
    gpointer progress_data;
} KymoFrameQuery;

KymoFrameDifference *kymo_frame_compare(KymoTrace *trace, const KymoFrameQuery *query,
                                        GError **error);

/* Sets *found to the longest block of a name in the query's frame, unless there is none. */
gboolean kymo_frame_find_longest(KymoTrace *trace, const KymoFrameQuery *query, guint32 name_id,
                                 KymoFoundBlock *found, GError **error);
