/* A picture of a timeline: where its tracks lie, what to query for it, drawing and picking. */
#pragma once

#include "viewer/analysis/links.h"
#include "viewer/analysis/timeline.h"
#include "viewer/draw/theme.h"

#define KYMO_TIMELINE_GUTTER_PX 168 /* track names, left of the plot */
#define KYMO_TIMELINE_RULER_PX 28
#define KYMO_TIMELINE_LANE_PX 20

/* Views stay within this of time 0, so that differences of their times cannot overflow. */
#define KYMO_TIME_LIMIT_NS (G_GINT64_CONSTANT(1) << 60)

typedef struct {
    gint64 from_ns, to_ns;
} KymoRange;

#define KYMO_NO_TRACK G_MAXUINT

typedef struct {
    /* The user's choices; lay the view out after a change. A process's heading collapses or hides
     * all its tracks, and is never pinned. */
    gboolean collapsed, pinned, hidden;
    int top, height; /* from the ruler, before scrolling; the height is 0 if it is not shown */
} KymoTrackState;

/* The blocks that stand out while all others are faded. */
typedef struct {
    const guint8 *descriptors; /* by id; NULL fades nothing */
    const char *label;         /* NULL, or what their label must hold too */
} KymoEmphasis;

typedef struct {
    const KymoTimeline *timeline;
    int width, height;
    int scroll_y;
    KymoRange whole;         /* the trace */
    KymoRange visible;       /* not empty */
    KymoRange selection;     /* shaded unless it is empty */
    const KymoBlock *chosen; /* outlined, or NULL */
    const KymoLinks *links;  /* the chosen one's, or NULL */
    const GArray *bookmarks; /* of KymoBookmark, or NULL */
    KymoEmphasis emphasis;
    guint current;          /* the track that is marked for the keyboard, or KYMO_NO_TRACK */
    KymoTrackState *states; /* by track */
    /*< private >*/
    const KymoTheme *theme;
    const guint8 *hidden; /* NULL if none is */
    char *filter;         /* case folded, or NULL */
    guint *order;         /* all tracks; those of a process stay together, after their heading */
    guint *rows;          /* the tracks that are shown, from the top: the pinned ones first */
    guint n_rows;
    int rows_height;
    double unspent_zoom_ns, unspent_pan_ns, unspent_scroll_px; /* what steps lost to rounding */
    KymoColor *palette;                                        /* by descriptor, filled on use */
} KymoTimelineView;

/* Shows all of the timeline, which must outlive it, in the light theme. */
KymoTimelineView *kymo_timeline_view_new(const KymoTimeline *timeline);
void kymo_timeline_view_free(KymoTimelineView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoTimelineView, kymo_timeline_view_free)

void kymo_timeline_view_set_theme(KymoTimelineView *view, const KymoTheme *theme);

/* hidden is by descriptor id, or NULL, and is borrowed. Set it again when it changes. */
void kymo_timeline_view_set_hidden(KymoTimelineView *view, const guint8 *hidden);

void kymo_timeline_view_lay_out(KymoTimelineView *view);

/* Leaves out unpinned tracks unless their name or their process's holds text, in any case. */
void kymo_timeline_view_set_filter(KymoTimelineView *view, const char *text);

/* Puts a track in target's place. Towards another process, its whole process moves. */
void kymo_timeline_view_move_track(KymoTimelineView *view, guint track, guint target);

/* The shown track some rows below another. From one that is not shown, the first in sight. */
guint kymo_timeline_view_step_track(const KymoTimelineView *view, guint track, int steps);

/* Undoes whatever hides or collapses this depth of a track, except the filter. */
void kymo_timeline_view_uncover(KymoTimelineView *view, guint track, guint32 depth);

/* Sets scroll_y so that this depth of a track is in sight. */
void kymo_timeline_view_scroll_to(KymoTimelineView *view, guint track, guint32 depth);

/* Takes the order and the states of the tracks that another recording has too, by their names. */
void kymo_timeline_view_copy_tracks(KymoTimelineView *view, const KymoTimelineView *old);

/* Moves on to a later timeline of the same recording; map is from kymo_timeline_map_tracks(). The
 * visible range stays. Set what is hidden again. */
void kymo_timeline_view_renew(KymoTimelineView *view, const KymoTimeline *timeline,
                              const guint *map);

/* The height that shows every track. */
int kymo_timeline_view_measure(const KymoTimelineView *view);

/* Times far outside the view give an x that is merely well outside it. */
double kymo_timeline_view_x(const KymoTimelineView *view, gint64 time_ns);
gint64 kymo_timeline_view_time(const KymoTimelineView *view, double x);

/* A factor above 1 zooms in, keeping the time at x in its place. */
void kymo_timeline_view_zoom(KymoTimelineView *view, double x, double factor);
void kymo_timeline_view_pan(KymoTimelineView *view, double distance_px);

/* Pans and scrolls by a touchpad's step. Steps of under a nanosecond or a pixel add up. */
void kymo_timeline_view_nudge(KymoTimelineView *view, double dx, double dy);
void kymo_timeline_view_center(KymoTimelineView *view, gint64 middle_ns);
/* Shows a range, or as like it as the trace allows. */
void kymo_timeline_view_show(KymoTimelineView *view, KymoRange range);
/* Shows a range with a small margin. */
void kymo_timeline_view_fit(KymoTimelineView *view, KymoRange range);

/* Asks for what is visible and margin_px around it. (transfer full) */
KymoSliceQuery *kymo_timeline_view_plan(const KymoTimelineView *view, int margin_px);

/* slice may be NULL, or planned for another range: what it has is drawn in its place. */
void kymo_timeline_view_draw(KymoTimelineView *view, const KymoSlice *slice, cairo_t *cr);

typedef enum {
    KYMO_HIT_NOTHING,
    KYMO_HIT_RULER,
    KYMO_HIT_TRACK_NAME,
    KYMO_HIT_CHANGES,
    KYMO_HIT_BLOCKS,
    KYMO_HIT_INSTANTS,
    KYMO_HIT_COUNTER,
    KYMO_HIT_GAP,
} KymoHitKind;

typedef struct {
    KymoHitKind kind;
    guint track;                  /* or KYMO_NO_TRACK */
    const KymoRun *run;           /* the slice's, for the last four kinds */
    const KymoFlagChange *change; /* for KYMO_HIT_CHANGES: the last before, or NULL */
    const KymoPause *pause;       /* and the one there, or NULL */
} KymoHit;

KymoHit kymo_timeline_view_pick(const KymoTimelineView *view, const KymoSlice *slice, double x,
                                double y);
