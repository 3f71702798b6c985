/* The frames of a recording that is not finished: the stretches between its frame boundaries. */
#include "viewer/draw/timeline-track.h"

static GArray *list_frames(const GArray *boundaries)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(KymoRun));
    for (guint i = 0; i < boundaries->len; i++) {
        const KymoRun *point = &g_array_index(boundaries, KymoRun, i);
        KymoRun frame = {i > 0 ? point[-1].end_ns : point->start_ns, point->start_ns, 1,
                         .descriptor = point->descriptor};
        frame.longest_ns = frame.end_ns - frame.start_ns;
        if (frame.longest_ns > 0)
            g_array_append_val(frames, frame);
        KymoRun crowd = {point->start_ns, point->end_ns, point->count,
                         .descriptor = point->descriptor};
        if (point->count > 1)
            g_array_append_val(frames, crowd);
    }
    return frames;
}

/* Calls use as for a lane that holds those frames. */
static void draw_as_lane(const KymoTrackPlace *place, cairo_t *cr,
                         void (*use)(const KymoTrackPlace *place, cairo_t *cr))
{
    g_autoptr(GArray) frames = list_frames(place->slice->points);
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(KymoRun));
    KymoTrack track = *place->track;
    track.thread = &(KymoThread){.depths = 1};
    track.n_series = 0;
    track.lanes = none;
    KymoTrackPlace lane = *place;
    lane.track = &track;
    lane.slice =
        &(KymoTrackSlice){.blocks = &(KymoRuns){(KymoRun *)frames->data, frames->len, NULL},
                          .points = none,
                          .gaps = none};
    use(&lane, cr);
}

void kymo_boundary_lines_draw(const KymoTrackPlace *place, cairo_t *cr)
{
    draw_as_lane(place, cr, kymo_frame_lines_draw);
}

static void draw(const KymoTrackPlace *place, cairo_t *cr)
{
    draw_as_lane(place, cr, kymo_thread_track_ops.draw);
}

static int measure(const KymoTrackPlace *place)
{
    return KYMO_TIMELINE_LANE_PX + 2 * KYMO_TRACK_PADDING_PX;
}

static void pick(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    kymo_instants_pick(place, x, hit);
}

static char *describe(const KymoTrackPlace *place)
{
    return g_strdup("frames");
}

const KymoTrackOps kymo_boundary_track_ops = {
    .measure = measure, .draw = draw, .pick = pick, .describe = describe};
