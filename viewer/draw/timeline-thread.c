/* A thread's track: a row of events, then a lane of blocks for each depth. */
#include <math.h>
#include <string.h>

#include "schema/search.h"
#include "viewer/analysis/units.h"
#include "viewer/draw/ink.h"
#include "viewer/draw/timeline-track.h"

#define EVENTS_PX 16
#define BLOCK_PX (KYMO_TIMELINE_LANE_PX - 1)
#define MIN_LABELLED_PX 26
#define MIN_HATCHED_PX 4
#define LEAST_LIT_PX 3
#define MAX_DEPTHS 1000000

static int events_height(const KymoTrackPlace *place)
{
    return kymo_track_find_shown_descriptor(place->track, place->view->hidden) ? EVENTS_PX : 0;
}

static int count_depths(const KymoTrackPlace *place)
{
    return (int)MIN(place->track->thread->depths, place->collapsed ? 1 : MAX_DEPTHS);
}

static int lanes_top(const KymoTrackPlace *place)
{
    return place->top + KYMO_TRACK_PADDING_PX + events_height(place);
}

static int measure(const KymoTrackPlace *place)
{
    int content = events_height(place) + count_depths(place) * KYMO_TIMELINE_LANE_PX;
    return MAX(content, KYMO_TIMELINE_LANE_PX) + 2 * KYMO_TRACK_PADDING_PX;
}

static void find_depths(const KymoTrackPlace *place, int top, int bottom, KymoTrackWindow *window)
{
    int first = MAX(top - lanes_top(place), 0) / KYMO_TIMELINE_LANE_PX;
    int end = MIN((bottom - lanes_top(place)) / KYMO_TIMELINE_LANE_PX + 1, count_depths(place));
    window->first_depth = first;
    window->n_depths = MAX(end - first, 0);
}

typedef struct {
    int left, right, top;
} Box;

/* kymo_timeline_view_x() for many times in a row, cut off just outside the plot. */
typedef struct {
    gint64 from_ns, least_ns, most_ns;
    double px_per_ns;
    int right;
} Scale;

#define OUTSIDE_PX 4

static Scale scale_of(const KymoTimelineView *view)
{
    const int left = KYMO_TIMELINE_GUTTER_PX;
    return (Scale){view->visible.from_ns, kymo_timeline_view_time(view, left - 2 * OUTSIDE_PX) - 1,
                   kymo_timeline_view_time(view, view->width + 2 * OUTSIDE_PX) + 1,
                   MAX(view->width - left, 1) /
                       (double)(view->visible.to_ns - view->visible.from_ns),
                   view->width + OUTSIDE_PX};
}

static inline gint64 pixel_at(gint64 offset_ns, double px_per_ns)
{
    return (gint64)(KYMO_TIMELINE_GUTTER_PX + (double)offset_ns * px_per_ns);
}

static inline int pixel_of(const Scale *scale, gint64 time_ns)
{
    gint64 offset_ns = CLAMP(time_ns, scale->least_ns, scale->most_ns) - scale->from_ns;
    return (int)pixel_at(offset_ns, scale->px_per_ns);
}

/* At least a pixel wide, unless it is out of sight. */
static inline Box scaled_box(const Scale *scale, gint64 start_ns, gint64 end_ns, int top)
{
    int left = pixel_of(scale, start_ns), right = pixel_of(scale, end_ns);
    return (Box){MAX(left, KYMO_TIMELINE_GUTTER_PX - OUTSIDE_PX),
                 MIN(MAX(right, left + 1), scale->right), top};
}

static Box box_of(const KymoTimelineView *view, gint64 start_ns, gint64 end_ns, int top)
{
    Scale scale = scale_of(view);
    return scaled_box(&scale, start_ns, end_ns, top);
}

static void draw_label(const KymoTimelineView *view, cairo_t *cr, const KymoRun *run, Box box,
                       KymoColor ink)
{
    double x = MAX(box.left, KYMO_TIMELINE_GUTTER_PX) + 4, end = MIN(box.right, view->width) - 4;
    double middle = box.top + BLOCK_PX / 2.0;
    const KymoDescriptor *descriptor = &view->timeline->info->descriptors[run->descriptor];
    /* A span's track already says its name. */
    gboolean is_label_first = descriptor->kind == KYMO_KIND_SPAN && run->text != NULL;
    kymo_set_color(cr, ink, 1);
    x += kymo_label_draw(cr, KYMO_FONT_NORMAL, is_label_first ? run->text : descriptor->name, x,
                         middle, end - x) +
         7;
    if (end - x < MIN_LABELLED_PX)
        return;
    kymo_set_color(cr, ink, 0.78);
    if (run->text != NULL && !is_label_first)
        x += kymo_label_draw(cr, KYMO_FONT_NORMAL, run->text, x, middle, end - x) + 7;
    if (end - x < 56)
        return;
    g_autofree char *duration = kymo_format_duration((double)run->end_ns - (double)run->start_ns);
    g_autofree char *note = run->unfinished ? g_strconcat("unfinished after ", duration, NULL)
                                            : g_steal_pointer(&duration);
    kymo_label_draw(cr, KYMO_FONT_SMALL, note, x, middle, end - x);
}

/* A torn right edge. */
static void mark_unfinished(const KymoTimelineView *view, cairo_t *cr, Box box)
{
    double depth = MIN(box.right - box.left, 6);
    kymo_set_color(cr, view->theme->error, 1);
    cairo_move_to(cr, box.right, box.top);
    for (int i = 0; i <= 6; i++)
        cairo_line_to(cr, box.right - (i % 2 ? depth : depth / 3), box.top + BLOCK_PX * i / 6.0);
    cairo_line_to(cr, box.right, box.top + BLOCK_PX);
    cairo_fill(cr);
}

typedef struct {
    const KymoRun *run;
    Box box;
} Detail;

static inline KymoColor fill_of(const KymoTimelineView *view, const KymoRun *run)
{
    const KymoEmphasis *emphasis = &view->emphasis;
    if (view->links != NULL && view->links->is_of_span)
        return view->theme->grid;
    if (emphasis->descriptors != NULL &&
        (!emphasis->descriptors[run->descriptor] ||
         (emphasis->label != NULL && !kymo_label_holds(run->text, emphasis->label))))
        return view->theme->grid;
    return kymo_timeline_view_color(view, run->descriptor);
}

static inline gboolean is_wait(const KymoTimelineView *view, const KymoRun *run)
{
    return view->timeline->info->descriptors[run->descriptor].kind == KYMO_KIND_WAIT;
}

static void draw_detail(const KymoTimelineView *view, cairo_t *cr, const KymoRun *run, Box box)
{
    KymoColor fill = fill_of(view, run);
    KymoColor ink = fill == view->theme->grid ? view->theme->dim_text : kymo_label_color(fill);
    if (is_wait(view, run)) {
        kymo_set_color(cr, ink, 0.22);
        kymo_hatch_rectangle(cr, box.left, box.top, box.right - box.left, BLOCK_PX);
    }
    if (run->unfinished)
        mark_unfinished(view, cr, box);
    if (run->count == 1 && box.right - box.left >= MIN_LABELLED_PX)
        draw_label(view, cr, run, box, ink);
}

static void draw_details(const KymoTimelineView *view, cairo_t *cr, const GArray *details)
{
    const Detail *first = (const Detail *)details->data;
    KymoPixels pixels = kymo_pixels_begin(cr);
    /* A run whose longest block is hidden is underlined, since the others may not be. */
    for (guint i = 0; i < details->len; i++) {
        Box box = first[i].box;
        if (kymo_timeline_view_hides(view, first[i].run->descriptor))
            kymo_pixels_fill(&pixels, view->theme->neutral, box.left, box.top + BLOCK_PX - 1,
                             box.right, box.top + BLOCK_PX);
    }
    kymo_pixels_end(&pixels);
    for (guint i = 0; i < details->len; i++)
        if (!kymo_timeline_view_hides(view, first[i].run->descriptor))
            draw_detail(view, cr, first[i].run, first[i].box);
}

/* Columns are painted this many at once, so their arrays have as many to spare. */
#define STROKE_PX 4

/* The colours of one depth's columns, and the runs that need more than a colour. */
typedef struct {
    const KymoTimelineView *view;
    Scale scale;
    const KymoColor *backdrop;
    KymoColor *columns;
    GArray *details;
    int top;
    /* Of the last run that showed. A pixel that two share goes to the one that is lit, or else to
     * the longer. */
    int right;
    gint64 rank;
} Lane;

static void paint_run(Lane *lane, const KymoRun *run)
{
    const KymoTimelineView *view = lane->view;
    Box box = scaled_box(&lane->scale, run->start_ns, run->end_ns, lane->top);
    if (kymo_timeline_view_hides(view, run->descriptor)) {
        if (run->count > 1)
            g_array_append_vals(lane->details, &(Detail){run, box}, 1);
        return;
    }
    KymoColor fill = fill_of(view, run);
    gint64 rank = run->longest_ns + (fill != view->theme->grid ? 0 : G_MININT64 / 2);
    if (lane->rank > rank)
        box.left = MAX(box.left, lane->right);
    if (box.right <= box.left)
        return;
    box.right -= run->count == 1 && box.right - box.left > 3;
    for (int x = box.left, end = MIN(box.right, view->width); x < end; x++)
        lane->columns[x] = fill;
    if (run->unfinished ||
        box.right - box.left >= (is_wait(view, run) ? MIN_HATCHED_PX : MIN_LABELLED_PX))
        g_array_append_vals(lane->details, &(Detail){run, box}, 1);
    lane->rank = rank;
    lane->right = box.right;
}

/* paint_run() for as long as runs are narrow, in sight and in a colour that the palette knows.
 * Dense runs are a few pixels wide at random, so nothing branches on that: each paints too far, and
 * then puts the backdrop back. */
static const KymoRun *paint_narrow_runs(Lane *lane, const KymoRun *run, const KymoRun *end)
{
    const KymoColor *palette = lane->view->palette, *backdrop = lane->backdrop;
    KymoColor *columns = lane->columns;
    const gint64 from_ns = lane->view->visible.from_ns, to_ns = lane->view->visible.to_ns;
    const double px_per_ns = lane->scale.px_per_ns;
    gint64 reached = lane->right, rank = lane->rank;
    for (; run < end && run->start_ns >= from_ns && run->end_ns < to_ns; run++) {
        kymo_runs_prefetch(run);
        gint64 left = pixel_at(run->start_ns - from_ns, px_per_ns);
        gint64 right = pixel_at(run->end_ns - from_ns, px_per_ns);
        KymoColor fill = palette[run->descriptor];
        if (G_UNLIKELY(right - left >= STROKE_PX || run->unfinished || fill == KYMO_UNKNOWN_COLOR))
            break;
        right += right == left;
        left += (left < reached) & (rank > run->longest_ns);
        for (int i = 0; i < STROKE_PX; i++)
            columns[left + i] = fill;
        memcpy(columns + right, backdrop + right, STROKE_PX * sizeof *columns);
        rank ^= (rank ^ run->longest_ns) & -(gint64)(left < right);
        reached = right;
    }
    lane->right = (int)reached;
    lane->rank = rank;
    return run;
}

static gboolean shows_all_in_colour(const KymoTimelineView *view)
{
    return view->hidden == NULL && view->emphasis.descriptors == NULL &&
           !(view->links != NULL && view->links->is_of_span);
}

static void paint_lane(Lane *lane, const KymoRun *run, const KymoRun *end)
{
    const KymoTimelineView *view = lane->view;
    gboolean is_plain = shows_all_in_colour(view) && view->width > KYMO_TIMELINE_GUTTER_PX;
    lane->right = 0;
    lane->rank = G_MININT64;
    while (run < end) {
        paint_run(lane, run++);
        if (is_plain)
            run = paint_narrow_runs(lane, run, end);
    }
}

static KymoRows find_covered(const KymoTrackPlace *place)
{
    int top = lanes_top(place);
    return (KymoRows){top, top + count_depths(place) * KYMO_TIMELINE_LANE_PX};
}

/* Each pixel is written once, since a frame is bound by memory. */
static void draw_lanes(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    const KymoRuns *blocks = place->slice->blocks;
    const KymoPixels blank = kymo_pixels_begin(cr);
    g_autofree KymoColor *backdrop = kymo_backdrop_dup_columns(view, STROKE_PX + 1);
    g_autofree KymoColor *columns = g_new(KymoColor, view->width + STROKE_PX + 1);
    g_autoptr(GArray) details = g_array_new(FALSE, FALSE, sizeof(Detail));
    Lane lane = {view, scale_of(view), backdrop, columns, .details = details};
    KymoTrackWindow window;
    find_depths(place, blank.clip_top, blank.clip_bottom, &window);
    for (guint32 depth = window.first_depth; depth < window.first_depth + window.n_depths;
         depth++) {
        int top = lane.top = lanes_top(place) + (int)depth * KYMO_TIMELINE_LANE_PX;
        gsize first = blocks ? kymo_runs_count_before(blocks, 0, depth, G_MININT64) : 0;
        gsize end = blocks ? kymo_runs_count_before(blocks, 0, depth + 1, G_MININT64) : 0;
        memcpy(columns, backdrop, view->width * sizeof *columns);
        if (first < end)
            paint_lane(&lane, blocks->runs + first, blocks->runs + end);
        KymoPixels pixels = blank;
        kymo_pixels_fill_columns(&pixels, columns, top, top + BLOCK_PX);
        kymo_pixels_fill_columns(&pixels, backdrop, top + BLOCK_PX, top + KYMO_TIMELINE_LANE_PX);
        kymo_pixels_end(&pixels);
        draw_details(view, cr, details);
        g_array_set_size(details, 0);
    }
}

static void draw_gap(const KymoTrackPlace *place, cairo_t *cr, const KymoRun *gap)
{
    const KymoTimelineView *view = place->view;
    Box box = box_of(view, gap->start_ns, gap->end_ns, MAX(place->top, 0));
    int width = MAX(box.right - box.left, 3);
    int height = MIN(place->top + place->height - 1, view->height) - box.top;
    if (box.right <= box.left)
        return;
    kymo_set_color(cr, view->theme->error, width > 8 ? 0.12 : 0.6);
    cairo_rectangle(cr, box.left, box.top, width, height);
    cairo_fill(cr);
    kymo_set_color(cr, view->theme->error, 0.5);
    if (width > 8)
        kymo_hatch_rectangle(cr, box.left, box.top, width, height);
}

void kymo_gaps_draw(const KymoTrackPlace *place, cairo_t *cr)
{
    for (guint i = 0; i < place->slice->gaps->len; i++)
        draw_gap(place, cr, &g_array_index(place->slice->gaps, KymoRun, i));
}

/* The run of a depth that covers a time, or NULL. */
static const KymoRun *find_run(const KymoRuns *runs, guint32 depth, gint64 time_ns)
{
    gsize low = kymo_runs_count_before(runs, 0, depth, time_ns);
    return low < runs->n_runs && runs->runs[low].lane == depth &&
                   runs->runs[low].start_ns <= time_ns
               ? &runs->runs[low]
               : NULL;
}

double kymo_thread_track_find_y(const KymoTrackPlace *place, gint64 time_ns)
{
    const KymoRuns *runs = place->slice ? place->slice->blocks : NULL;
    guint32 depth = runs != NULL && runs->n_runs > 0 ? runs->runs[runs->n_runs - 1].lane : 0;
    while (depth > 0 && ((int)depth >= count_depths(place) || !find_run(runs, depth, time_ns)))
        depth--;
    return lanes_top(place) + (double)depth * KYMO_TIMELINE_LANE_PX + BLOCK_PX / 2.0;
}

/* -1 unless it is on this track, and not collapsed away. */
static int find_shown_depth(const KymoTrackPlace *place, const KymoBlock *block)
{
    gint64 depth = block ? kymo_track_find_depth(place->track, block) : -1;
    return depth < count_depths(place) ? (int)depth : -1;
}

/* Draws a block again in its own colour, among faded ones. */
static void light_up(const KymoTrackPlace *place, cairo_t *cr, const KymoBlock *block)
{
    int depth = find_shown_depth(place, block);
    if (depth < 0)
        return;
    KymoTimelineView view = *place->view;
    view.links = NULL;
    view.emphasis = (KymoEmphasis){0};

    const KymoRun *drawn =
        find_run(place->slice->blocks, depth, block->start_ns / 2 + block->end_ns / 2);
    gint64 least_ns = kymo_timeline_view_time(&view, KYMO_TIMELINE_GUTTER_PX + LEAST_LIT_PX) -
                      view.visible.from_ns;
    KymoRun run = {block->start_ns,
                   MAX(block->end_ns, block->start_ns + least_ns),
                   1,
                   depth,
                   block->descriptor,
                   .text = drawn ? drawn->text : NULL};
    run.unfinished = block->unfinished;
    Box box =
        box_of(&view, run.start_ns, run.end_ns, lanes_top(place) + depth * KYMO_TIMELINE_LANE_PX);
    box.right -= box.right - box.left > 3;
    if (box.right <= box.left || kymo_timeline_view_hides(&view, run.descriptor))
        return;
    kymo_fill_rectangle(cr, fill_of(&view, &run), box.left, box.top, box.right - box.left,
                        BLOCK_PX);
    draw_detail(&view, cr, &run, box);
}

static void outline_chosen(const KymoTrackPlace *place, cairo_t *cr, const KymoBlock *block,
                           int depth)
{
    Box box = box_of(place->view, block->start_ns, block->end_ns,
                     lanes_top(place) + depth * KYMO_TIMELINE_LANE_PX);
    if (box.right <= box.left)
        return;
    kymo_set_color(cr, place->view->theme->text, 1);
    cairo_set_line_width(cr, 2);
    cairo_rectangle(cr, box.left, box.top, MAX(box.right - box.left - 1, 2), BLOCK_PX);
    cairo_stroke(cr);
}

static void draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoBlock *chosen = place->view->chosen;
    draw_lanes(place, cr);
    if (events_height(place) > 0)
        kymo_instants_draw(place, cr, lanes_top(place) - EVENTS_PX / 2 - 2);

    kymo_gaps_draw(place, cr);
    const KymoLinks *links = place->view->links;
    if (links != NULL && links->is_of_span && place->slice->blocks != NULL) {
        light_up(place, cr, chosen);
        for (guint i = 0; i < links->blocks->len; i++)
            light_up(place, cr, &g_array_index(links->blocks, KymoBlock, i));
    }
    if (find_shown_depth(place, chosen) >= 0)
        outline_chosen(place, cr, chosen, find_shown_depth(place, chosen));
}

static const KymoRun *pick_block(const KymoTrackPlace *place, double x, guint32 depth)
{
    const KymoRuns *blocks = place->slice->blocks;
    if (blocks == NULL || blocks->n_runs == 0 || depth >= (guint32)count_depths(place))
        return NULL;
    gsize first = kymo_runs_count_before(blocks, 0, depth, G_MININT64);
    gsize end = kymo_runs_count_before(blocks, 0, depth + 1, G_MININT64);
    return kymo_timeline_view_find_run(place->view, blocks->runs + first, end - first, x,
                                       KYMO_PICK_SLACK_PX);
}

static void pick(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    const GArray *gaps = place->slice->gaps;
    if (y < lanes_top(place)) {
        kymo_instants_pick(place, x, hit);
    } else {
        hit->run = pick_block(place, x, (guint32)((y - lanes_top(place)) / KYMO_TIMELINE_LANE_PX));
        hit->kind = KYMO_HIT_BLOCKS;
    }
    if (hit->run != NULL)
        return;
    hit->run = kymo_timeline_view_find_run(place->view, (const KymoRun *)gaps->data, gaps->len, x,
                                           KYMO_PICK_SLACK_PX);
    hit->kind = hit->run ? KYMO_HIT_GAP : KYMO_HIT_NOTHING;
}

static char *describe(const KymoTrackPlace *place)
{
    if (place->track->lanes != NULL)
        return g_strdup(place->track->kind == KYMO_TRACK_FRAMES ? "frames" : "spans");
    if (place->track->kind == KYMO_TRACK_SAMPLES)
        return g_strdup("samples");
    int tid = place->track->thread->tid;
    return tid != 0 && tid < KYMO_FIRST_INVENTED_ID ? g_strdup_printf("%d", tid) : NULL;
}

const KymoTrackOps kymo_thread_track_ops = {measure, find_depths, draw,
                                            pick,    describe,    find_covered};
