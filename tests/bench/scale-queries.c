/* Times what the viewer asks of a trace, and prints "name value" lines for viewer-scale.
 * usage: scale-queries TRACE open|frames|counters|totals|search */
#include <stdlib.h>

#include "schema/search.h"
#include "viewer/analysis/call-tree.h"
#include "viewer/analysis/memory.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/draw/timeline.h"

enum { WIDTH = 1920, HEIGHT = 1080, PASSES = 3, RANGES = 60 };

/* As much as a steady wheel or drag gives in one frame. */
#define ZOOM_A_FRAME 1.12
#define PAN_A_FRAME_PX 40
#define SCROLL_A_FRAME_PX 30

static double now_ms(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

static void check(const GError *error)
{
    if (error == NULL)
        return;
    g_printerr("scale-queries: %s\n", error->message);
    exit(2);
}

static int compare_doubles(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *name, GArray *times)
{
    g_array_sort(times, compare_doubles);
    const double *ms = (const double *)times->data;
    g_print("%s_median %.2f\n%s_p99 %.2f\n%s_max %.2f\n", name, ms[times->len / 2], name,
            ms[times->len * 99 / 100], name, ms[times->len - 1]);
}

typedef struct {
    KymoTrace *trace;
    KymoTimelineView *view;
    cairo_t *cr;
    GArray *query_ms, *draw_ms, *frame_ms;
    int n_rough;
} Script;

static void show_frame(Script *script)
{
    GError *error = NULL;
    double start = now_ms();
    g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(script->view, 0);
    query->allowance = KYMO_FRAME_ALLOWANCE;
    KymoSlice *slice = kymo_timeline_query(script->view->timeline, script->trace, query, &error);
    check(error);
    double queried = now_ms();
    kymo_timeline_view_draw(script->view, slice, script->cr);
    script->n_rough += slice->is_rough;
    kymo_slice_free(slice);
    double end = now_ms();
    g_array_append_vals(script->query_ms, &(double){queried - start}, 1);
    g_array_append_vals(script->draw_ms, &(double){end - queried}, 1);
    g_array_append_vals(script->frame_ms, &(double){end - start}, 1);
}

/* Zooms to the end of the way, and at every tenfold step pans and scrolls for a while. */
static void zoom_all_the_way(Script *script, double x, double factor)
{
    KymoTimelineView *view = script->view;
    for (int step = 1;; step++) {
        gint64 span_ns = view->visible.to_ns - view->visible.from_ns;
        kymo_timeline_view_zoom(view, x, factor);
        if (view->visible.to_ns - view->visible.from_ns == span_ns)
            return;
        show_frame(script);
        for (int i = 0; step % 20 == 0 && i < 30; i++) {
            kymo_timeline_view_pan(view, factor > 1 ? PAN_A_FRAME_PX : -PAN_A_FRAME_PX);
            view->scroll_y = (view->scroll_y + SCROLL_A_FRAME_PX) %
                             MAX(kymo_timeline_view_measure(view) - HEIGHT, 1);
            show_frame(script);
        }
    }
}

static void time_frames(KymoTrace *trace, const KymoTimeline *timeline, gboolean pins_counters)
{
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(timeline);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, WIDTH, HEIGHT);
    g_autoptr(GArray) query_ms = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) draw_ms = g_array_copy(query_ms), frame_ms = g_array_copy(query_ms);
    Script script = {trace, view, cairo_create(surface), query_ms, draw_ms, frame_ms, 0};
    view->width = WIDTH;
    view->height = HEIGHT;
    for (guint i = 0; pins_counters && i < view->timeline->n_tracks; i++)
        view->states[i].pinned |= view->timeline->tracks[i].kind == KYMO_TRACK_COUNTER;
    kymo_timeline_view_lay_out(view);
    show_frame(&script);
    for (int pass = 1; pass <= PASSES; pass++) {
        zoom_all_the_way(&script, WIDTH * pass / (PASSES + 1.0), ZOOM_A_FRAME);
        zoom_all_the_way(&script, WIDTH / 2.0, 1 / ZOOM_A_FRAME);
    }
    g_print("frames %u\nrough %d\n", frame_ms->len, script.n_rough);
    print_spread("query", query_ms);
    print_spread("draw", draw_ms);
    print_spread("frame", frame_ms);
    cairo_destroy(script.cr);
    cairo_surface_destroy(surface);
}

/* Ranges of every order of length, from a millionth of the trace to all of it. */
static void time_totals(KymoTrace *trace)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < RANGES; i++) {
        double whole_ns = (double)(info->end_ns - info->start_ns);
        double length_ns = whole_ns * g_rand_double(random) / (1 << (i % 2 ? 0 : i % 20));
        KymoTotalsQuery query = {
            .from_ns = info->start_ns + (gint64)((whole_ns - length_ns) * g_rand_double(random))};
        query.to_ns = query.from_ns + (gint64)length_ns + 1;
        GError *error = NULL;
        double start = now_ms();
        g_autoptr(KymoTotals) totals = kymo_range_totals(trace, &query, &error);
        check(error);
        g_autoptr(KymoCallTree) tree = kymo_call_tree_new();
        kymo_call_tree_add(tree, KYMO_CALL_NEW, info, totals, NULL, 1);
        g_array_append_vals(times, &(double){now_ms() - start}, 1);
    }
    print_spread("totals", times);
}

/* The next, previous and slowest block of each descriptor, from the middle of the trace. */
static void time_searches(KymoTrace *trace)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint32 id = 1; id <= info->n_descriptors; id += 4) {
        g_autofree guint8 *descriptors = g_new0(guint8, info->n_descriptors + 1);
        descriptors[id] = TRUE;
        for (KymoSearchGoal goal = 0; goal <= KYMO_SEARCH_SLOWEST; goal++) {
            KymoSearch search = {goal, {.start_ns = info->end_ns / 2}, .descriptors = descriptors};
            GError *error = NULL;
            double start = now_ms();
            kymo_trace_search(trace, &search, &(KymoMatch){0}, &error);
            check(error);
            g_array_append_vals(times, &(double){now_ms() - start}, 1);
        }
    }
    print_spread("search", times);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        g_printerr("usage: scale-queries TRACE open|frames|counters|totals|search\n");
        return 2;
    }
    kymo_tune_allocation();
    GError *error = NULL;
    double start = now_ms();
    g_autoptr(KymoTrace) trace = kymo_trace_open(argv[1], &error);
    g_autoptr(KymoTimeline) timeline = trace ? kymo_timeline_new(trace, &error) : NULL;
    check(error);
    g_print("open %.3f\n", now_ms() - start);
    if (g_str_equal(argv[2], "frames") || g_str_equal(argv[2], "counters"))
        time_frames(trace, timeline, g_str_equal(argv[2], "counters"));
    else if (g_str_equal(argv[2], "totals"))
        time_totals(trace);
    else if (g_str_equal(argv[2], "search"))
        time_searches(trace);
    return 0;
}
