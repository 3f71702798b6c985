/* What the timeline asks of each kind of track, and what those share. */
#pragma once

#include "viewer/draw/labels.h"
#include "viewer/draw/pixels.h"
#include "viewer/draw/timeline.h"

#define KYMO_TRACK_PADDING_PX 5
#define KYMO_PICK_SLACK_PX 3

typedef struct {
    const KymoTimelineView *view;
    const KymoTrack *track;
    const KymoTrackSlice *slice; /* for draw and pick */
    gboolean collapsed;
    int top, height; /* in the picture; not for measure */
} KymoTrackPlace;

typedef struct {
    int top, bottom;
} KymoRows;

typedef struct {
    /* 0 leaves the track out. */
    int (*measure)(const KymoTrackPlace *place);
    /* The rest may be NULL. */
    void (*find_depths)(const KymoTrackPlace *place, int top, int bottom, KymoTrackWindow *window);
    void (*draw)(const KymoTrackPlace *place, cairo_t *cr);
    void (*pick)(const KymoTrackPlace *place, double x, double y, KymoHit *hit);
    /* Small print beside the name. (transfer full) */
    char *(*describe)(const KymoTrackPlace *place);
    /* The rows of which draw paints every pixel, the backdrop too. */
    KymoRows (*find_covered)(const KymoTrackPlace *place);
} KymoTrackOps;

extern const KymoTrackOps kymo_marker_track_ops, kymo_thread_track_ops, kymo_counter_track_ops,
    kymo_switch_track_ops;

extern const KymoTrackOps kymo_boundary_track_ops, kymo_changes_track_ops;

const KymoTrackOps *kymo_track_get_ops(const KymoTrack *track);

/* Where a track is in the picture. slice may be NULL. */
KymoTrackPlace kymo_timeline_view_place(const KymoTimelineView *view, const KymoSlice *slice,
                                        guint track);

/* Pinned rows stay under the ruler, as long as they leave a third of the picture to the others. */
guint kymo_timeline_view_count_fixed_rows(const KymoTimelineView *view);
int kymo_timeline_view_scrolled_top(const KymoTimelineView *view);

/* From first_row on, the first that ends more than offset below the ruler before scrolling. */
guint kymo_timeline_view_find_row(const KymoTimelineView *view, guint first_row, int offset);

static inline gboolean kymo_timeline_view_hides(const KymoTimelineView *view, guint32 descriptor)
{
    return view->hidden != NULL && view->hidden[descriptor];
}

#define KYMO_UNKNOWN_COLOR G_MAXUINT32

static inline KymoColor kymo_timeline_view_color(const KymoTimelineView *view, guint32 descriptor)
{
    if (view->palette[descriptor] == KYMO_UNKNOWN_COLOR)
        view->palette[descriptor] =
            kymo_descriptor_color(view->theme, &view->timeline->info->descriptors[descriptor]);
    return view->palette[descriptor];
}

/* The shown run nearest to x, within slack_px, or NULL. */
const KymoRun *kymo_timeline_view_find_run(const KymoTimelineView *view, const KymoRun *runs,
                                           gsize n_runs, double x, double slack_px);

/* A row of events or markers: a diamond for each, with its name where there is room. */
void kymo_instants_draw(const KymoTrackPlace *place, cairo_t *cr, int middle_y);
void kymo_instants_pick(const KymoTrackPlace *place, double x, KymoHit *hit);

/* What was lost on a track, over it. */
void kymo_gaps_draw(const KymoTrackPlace *place, cairo_t *cr);

/* The markers' lines, down from their track across all others. */
void kymo_marker_lines_draw(const KymoTrackPlace *place, cairo_t *cr);

void kymo_ruler_draw(const KymoTimelineView *view, cairo_t *cr);

/* What lies behind the tracks: the background, and a line under each of the ruler's ticks. */
void kymo_backdrop_draw(const KymoTimelineView *view, cairo_t *cr, int top, int bottom);

/* Its colour at each x up to the width, and some to spare. (transfer full) */
KymoColor *kymo_backdrop_dup_columns(const KymoTimelineView *view, int n_spare);

void kymo_marks_draw(const KymoTimelineView *view, cairo_t *cr);

/* The boundaries of a pinned track's frames, down across all others. */
void kymo_frame_lines_draw(const KymoTrackPlace *place, cairo_t *cr);
void kymo_boundary_lines_draw(const KymoTrackPlace *place, cairo_t *cr);

/* Shades a track where its process was paused. */
void kymo_pauses_draw(const KymoTrackPlace *place, cairo_t *cr);

/* A line down across all tracks for each change of flags. */
void kymo_change_lines_draw(const KymoTimelineView *view, cairo_t *cr);

/* The middle of the innermost block drawn at a time, or else of the top lane. */
double kymo_thread_track_find_y(const KymoTrackPlace *place, gint64 time_ns);

void kymo_flows_draw(const KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr);
