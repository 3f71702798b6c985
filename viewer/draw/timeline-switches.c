/* A thread's switches: a bar where it ran or was preempted, and a thin line where it slept. Where
 * turns are too short to tell apart, the bar is as high as the share of the time that it ran. */
#include "viewer/analysis/units.h"
#include "viewer/draw/ink.h"
#include "viewer/draw/pixels.h"
#include "viewer/draw/timeline-track.h"

enum { BAR_PX = 15, LINE_PX = 3, MARGIN_PX = 5, MIN_LABELLED_PX = 44 };
enum { STATES, TURNS_ON_CPU, N_DEPTHS };

static int measure(const KymoTrackPlace *place)
{
    return BAR_PX + 2 * MARGIN_PX + 1;
}

static void find_depths(const KymoTrackPlace *place, int top, int bottom, KymoTrackWindow *window)
{
    window->n_depths = N_DEPTHS;
}

typedef struct {
    int left, right;
} Span;

static Span span_of(const KymoTimelineView *view, gint64 start_ns, gint64 end_ns)
{
    int left = (int)kymo_timeline_view_x(view, start_ns),
        right = (int)kymo_timeline_view_x(view, end_ns);
    return (Span){MAX(left, KYMO_TIMELINE_GUTTER_PX - 2),
                  MIN(MAX(right, left + 1), view->width + 2)};
}

static const KymoDescriptor *state_of(const KymoTimelineView *view, const KymoRun *run)
{
    return &view->timeline->info->descriptors[run->descriptor];
}

static gboolean is_asleep(const KymoDescriptor *state)
{
    return state->kind == KYMO_KIND_OFF_CPU && !g_str_equal(state->name, KYMO_PREEMPTED);
}

/* States come first, so turns on the CPU are drawn over them. */
static void fill_run(const KymoTimelineView *view, KymoPixels *pixels, const KymoRun *run,
                     int bottom)
{
    const KymoDescriptor *state = state_of(view, run);
    Span span = span_of(view, run->start_ns, run->end_ns);
    int height = is_asleep(state) ? LINE_PX : BAR_PX;
    if (run->lane == TURNS_ON_CPU && run->count > 1)
        height =
            (int)CLAMP(BAR_PX * (double)run->busy_ns / (double)MAX(run->end_ns - run->start_ns, 1),
                       LINE_PX, BAR_PX);
    gboolean is_covered = run->lane == STATES && state->kind == KYMO_KIND_ON_CPU;
    if (span.right > span.left)
        kymo_pixels_fill(pixels,
                         is_covered ? view->theme->neutral
                                    : kymo_timeline_view_color(view, run->descriptor),
                         span.left, bottom - (is_covered ? LINE_PX : height), span.right, bottom);
}

static void label_run(const KymoTimelineView *view, cairo_t *cr, const KymoRun *run, int top)
{
    Span span = span_of(view, run->start_ns, run->end_ns);
    if (run->lane != STATES || run->count > 1 || span.right - span.left < MIN_LABELLED_PX)
        return;
    const KymoDescriptor *state = state_of(view, run);
    g_autofree char *length = kymo_format_duration((double)(run->end_ns - run->start_ns));
    g_autofree char *both = g_strconcat(state->name, "  ", length, NULL);
    double x = MAX(span.left, KYMO_TIMELINE_GUTTER_PX) + 4, room = span.right - x - 4;
    kymo_set_color(cr,
                   is_asleep(state)
                       ? view->theme->dim_text
                       : kymo_label_color(kymo_timeline_view_color(view, run->descriptor)),
                   1);
    kymo_label_draw(cr, KYMO_FONT_SMALL,
                    kymo_label_width(KYMO_FONT_SMALL, both) <= room ? both : state->name, x,
                    top + (is_asleep(state) ? BAR_PX - LINE_PX - 2 : BAR_PX) / 2.0, room);
}

static void draw(const KymoTrackPlace *place, cairo_t *cr)
{
    const KymoTimelineView *view = place->view;
    const KymoRuns *runs = place->slice->blocks;
    int top = place->top + MARGIN_PX;
    KymoPixels pixels = kymo_pixels_begin(cr);
    for (gsize i = 0; runs != NULL && i < runs->n_runs; i++)
        fill_run(view, &pixels, &runs->runs[i], top + BAR_PX);
    kymo_pixels_end(&pixels);
    for (gsize i = 0; runs != NULL && i < runs->n_runs; i++)
        label_run(view, cr, &runs->runs[i], top);
    kymo_gaps_draw(place, cr);
    if (view->chosen != NULL && view->chosen->thread == place->track->thread->id) {
        Span span = span_of(view, view->chosen->start_ns, view->chosen->end_ns);
        kymo_set_color(cr, view->theme->text, span.right > span.left);
        cairo_set_line_width(cr, 2);
        cairo_rectangle(cr, span.left, top, MAX(span.right - span.left, 2), BAR_PX);
        cairo_stroke(cr);
    }
}

static void pick(const KymoTrackPlace *place, double x, double y, KymoHit *hit)
{
    const KymoRuns *runs = place->slice->blocks;
    gsize n_states = 0;
    while (runs != NULL && n_states < runs->n_runs && runs->runs[n_states].lane == STATES)
        n_states++;
    hit->run = n_states ? kymo_timeline_view_find_run(place->view, runs->runs, n_states, x,
                                                      KYMO_PICK_SLACK_PX)
                        : NULL;
    hit->kind = hit->run ? KYMO_HIT_BLOCKS : KYMO_HIT_NOTHING;
}

static char *describe(const KymoTrackPlace *place)
{
    return g_strdup("switches");
}

const KymoTrackOps kymo_switch_track_ops = {.measure = measure,
                                            .find_depths = find_depths,
                                            .draw = draw,
                                            .pick = pick,
                                            .describe = describe};
