/* How long each frame took: a bar for each, on the timeline's ruler and a logarithmic scale. Where
 * frames share a pixel, the longest shows. */
#pragma once

#include "viewer/analysis/frames.h"
#include "viewer/draw/timeline.h"

typedef struct {
    KymoTimelineView *view; /* gives the size, the theme and the times in sight */
    const KymoFrames *frames;
    const KymoRuns *runs; /* or NULL */
    gint64 budget_ns;
    KymoFoundBlock chosen; /* its thread is 0 for none */
} KymoFrameChart;

KymoRunQuery kymo_frame_chart_plan(const KymoFrameChart *chart, int margin_px);
void kymo_frame_chart_draw(const KymoFrameChart *chart, cairo_t *cr);

/* The run at x; or a much longer one nearby, since a spike is hard to hit. NULL if there is none.
 */
const KymoRun *kymo_frame_chart_pick(const KymoFrameChart *chart, double x);

/* "Frame 180 took 56.0 ms, 14.0 times the median". (transfer full) */
char *kymo_frame_describe(const KymoFrames *frames, const KymoFoundBlock *frame);

/* The chart of the trace's fullest lane of frames, which must have one, and below it how the
 * longest frame in sight differs from a typical one. The view's height is that of both. */
gboolean kymo_frames_draw_page(KymoTrace *trace, KymoTimelineView *view, gint64 budget_ns,
                               cairo_t *cr, GError **error);
