/* The analysis and pictures of frames, spans and flows, on traces with known times. */
#include "schema/finish.h"
#include "schema/pen.h"
#include "schema/search.h"
#include "tests/picture.h"
#include "tests/support/support.h"
#include "viewer/draw/frame-chart.h"

enum { STEP = 1, STALL, FRAME, SPAN, SPAN_END, FLOW_OUT, FLOW_IN };
enum {
    STEP_COLOR = 0x00aa00,
    STALL_COLOR = 0xaa00aa,
    SPAN_COLOR = 0x00aaaa,
    FLOW_COLOR = 0xff0000
};

/* Two threads. The pens' drafts take their points too. */
typedef struct {
    KymoWriter *writer;
    KymoPen pens[2];
} Stage;

static Stage stage_new(void)
{
    static const KymoDescriptor descriptors[] = {
        {.kind = KYMO_KIND_BLOCK, .name = "step", .color = STEP_COLOR},
        {.kind = KYMO_KIND_BLOCK, .name = "stall", .color = STALL_COLOR},
        {.kind = KYMO_KIND_FRAME, .name = "main", .color = KYMO_NO_COLOR},
        {.kind = KYMO_KIND_SPAN, .name = "load", .color = SPAN_COLOR},
        {.kind = KYMO_KIND_SPAN_END, .name = "load", .color = KYMO_NO_COLOR},
        {.kind = KYMO_KIND_FLOW_OUT, .name = "flow", .color = FLOW_COLOR},
        {.kind = KYMO_KIND_FLOW_IN, .name = "flow", .color = KYMO_NO_COLOR},
    };
    kymo_test_write("a.kymo", "");
    Stage stage = {.writer = kymo_writer_create(kymo_test_path("a.kymo"), NULL)};
    for (gsize i = 0; i < G_N_ELEMENTS(descriptors); i++) {
        KymoDescriptor descriptor = descriptors[i];
        descriptor.file = "";
        descriptor.enabled = TRUE;
        kymo_writer_add_descriptor(stage.writer, &descriptor);
    }
    guint32 process = kymo_writer_add_process(stage.writer, 1, "p", 0);
    for (int i = 0; i < 2; i++)
        stage.pens[i] = (KymoPen){kymo_thread_writer_new(stage.writer, process, 1, i + 1, "t"),
                                  .draft = kymo_draft_new()};
    return stage;
}

static void put_block(KymoPen *pen, guint32 descriptor, gint64 start_ns, gint64 end_ns)
{
    kymo_pen_begin(pen, descriptor, start_ns);
    kymo_pen_end(pen, end_ns, FALSE);
}

static void put_point(KymoPen *pen, guint32 descriptor, gint64 time_ns, gint64 id)
{
    if (kymo_draft_is_full(pen->draft))
        kymo_pen_finish(pen);
    pen->draft->points[pen->draft->n_points++] =
        (KymoPoint){time_ns, descriptor, {KYMO_VALUE_INT, .integer = id}};
}

static KymoTrace *stage_finish(Stage *stage)
{
    for (int i = 0; i < 2; i++) {
        kymo_pen_finish(&stage->pens[i]);
        kymo_thread_writer_free(stage->pens[i].thread);
        kymo_draft_free(stage->pens[i].draft);
    }
    g_assert_true(kymo_writer_finish(stage->writer, 0, NULL));
    g_assert_true(kymo_writer_seal(stage->writer, kymo_test_path("a.kymo"), NULL));
    return kymo_trace_open(kymo_test_path("a.kymo"), NULL);
}

enum { N_FRAMES = 300000, SPIKE = 123457, STALL_NS = 5000 };

/* Frames of a 900 ns step and up to 200 ns more; one also stalls. Fills starts. */
static KymoTrace *make_frames(gint64 *starts)
{
    Stage stage = stage_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gint64 now_ns = 50;
    for (int i = 0; i < N_FRAMES; i++) {
        put_point(stage.pens, FRAME, starts[i] = now_ns, 0);
        put_block(stage.pens, STEP, now_ns, now_ns + 900);
        if (i == SPIKE) {
            put_block(stage.pens, STALL, now_ns + 900, now_ns + 900 + STALL_NS);
            put_block(stage.pens + 1, STEP, now_ns - 7, now_ns + 6000);
            now_ns += STALL_NS;
        }
        now_ns += 900 + g_rand_int_range(random, 0, 200);
    }
    put_point(stage.pens, FRAME, starts[N_FRAMES] = now_ns, 0);
    return stage_finish(&stage);
}

static void check_search(KymoTrace *trace, guint32 lane, const gint64 *starts,
                         KymoFrameSearch search)
{
    gint64 expected = -1, n_expected = 0, count;
    for (int i = 0; i < N_FRAMES; i++) {
        gint64 dur_ns = starts[i + 1] - starts[i];
        if (starts[i + 1] <= search.from_ns || starts[i] >= search.to_ns ||
            dur_ns <= search.over_ns)
            continue;
        if (n_expected++ == 0 || search.choice == KYMO_FRAME_LAST ||
            (search.choice == KYMO_FRAME_LONGEST &&
             dur_ns > starts[expected + 1] - starts[expected]))
            expected = i;
    }
    KymoFoundBlock found = {.ordinal = -1};
    g_assert_true(kymo_frames_search(trace, lane, &search, &found, &count, NULL));
    g_assert_cmpint(found.ordinal, ==, expected);
    g_assert_cmpint(count, ==, n_expected);
}

static void test_searches_match_a_scan(void)
{
    g_autofree gint64 *starts = g_new(gint64, N_FRAMES + 1);
    g_autoptr(KymoTrace) trace = make_frames(starts);
    guint32 lane = kymo_trace_get_info(trace)->lanes->thread;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 120; i++) {
        int first = i < 6 ? i % 2 * N_FRAMES : g_rand_int_range(random, 0, N_FRAMES);
        gint64 from_ns = starts[first] + g_rand_int_range(random, -2, 3);
        check_search(trace, lane, starts,
                     (KymoFrameSearch){i % 3, from_ns,
                                       from_ns + ((gint64)1 << g_rand_int_range(random, 0, 26)),
                                       g_rand_boolean(random) ? -1 : 1097});
    }
}

static void check_names(KymoTrace *trace, const KymoFrames *frames, gboolean wants_all,
                        const char *first, gint64 extra_ns)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GArray) threads = kymo_frames_list_threads(info, frames->lane, wants_all);
    g_autoptr(KymoFrameDifference) difference = kymo_frame_compare(
        trace, &(KymoFrameQuery){info, frames, frames->worst, .threads = threads}, NULL);
    g_assert_cmpstr(kymo_sheet_cell(difference->names, 0, 0)->text, ==, first);
    g_assert_cmpint(kymo_sheet_cell(difference->names, 0, 1)->integer, ==, extra_ns);
    g_assert_cmpfloat_with_epsilon(difference->tree->nodes->base_ns, 900, 0.01);
}

static void test_one_spike_is_shown_and_explained(void)
{
    g_autofree gint64 *starts = g_new(gint64, N_FRAMES + 1);
    g_autoptr(KymoTrace) trace = make_frames(starts);
    KymoFrames frames;
    g_assert_true(kymo_frames_summarise(trace, kymo_trace_get_info(trace)->lanes->thread, &frames,
                                        NULL, NULL, NULL));
    g_assert_cmpint(frames.worst.ordinal, ==, SPIKE);
    g_assert_cmpfloat_with_epsilon(frames.median_ns, 1000, 5);
    check_names(trace, &frames, FALSE, "stall", STALL_NS);
    check_names(trace, &frames, TRUE, "step", MIN(frames.worst.dur_ns, 6000));

    g_free(kymo_test_kymo_output("render", "a.kymo", "--view", "frames", "--budget", "0.002",
                                 "--size", "1168x500", "-o", "a.png"));
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create_from_png(kymo_test_path("a.png"));
    cairo_rectangle_int_t spike = find_color(picture, kymo_theme_get(FALSE)->slower);
    g_assert_cmpint(spike.width, ==, 3);
    g_assert_cmpint(spike.height, >, 200);
    g_assert_cmpint(ABS(spike.x - KYMO_TIMELINE_GUTTER_PX - 1000 * SPIKE / N_FRAMES), <=, 3);
}

static void test_render_refuses_what_it_cannot_chart(void)
{
    Stage stage = stage_new();
    put_point(stage.pens, FRAME, 5, 0);
    kymo_trace_free(stage_finish(&stage));
    g_autoptr(KymoTestRun) none =
        kymo_test_kymo("render", "a.kymo", "--view", "frames", "-o", "a.png");
    kymo_assert_refused(none, "a.kymo: it has no frames");
    g_autoptr(KymoTestRun) zero =
        kymo_test_kymo("render", "a.kymo", "--view", "frames", "--budget", "0", "-o", "a.png");
    kymo_assert_refused(zero, "--budget");
}

/* Span 1 begins in the first thread's block 0 and ends in its block 2. A flow of its id leads to
 * the second thread's block 0. One of another id, and a later one of the same, lead elsewhere. */
static KymoTrace *make_links(void)
{
    Stage stage = stage_new();
    for (gint64 i = 0; i < 4; i++) {
        put_block(stage.pens, STEP, i * 1000, i * 1000 + 400);
        put_block(stage.pens + 1, i == 0 ? STEP : STALL, i * 1000 + 500, i * 1000 + 900);
    }
    put_point(stage.pens, SPAN, 100, 1);
    put_point(stage.pens, FLOW_OUT, 200, 1);
    put_point(stage.pens + 1, FLOW_IN, 600, 1);
    put_point(stage.pens, SPAN, 1100, 2);
    put_point(stage.pens, FLOW_OUT, 1200, 2);
    put_point(stage.pens + 1, FLOW_IN, 1600, 2);
    put_point(stage.pens, SPAN_END, 2100, 1);
    put_point(stage.pens, FLOW_OUT, 3200, 1);
    put_point(stage.pens + 1, FLOW_IN, 3600, 1);
    return stage_finish(&stage);
}

static KymoLinks *check_links(KymoTrace *trace, const KymoBlock *subject, const char *expected)
{
    KymoLinks *links = kymo_links_find(trace, subject, NULL, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < links->blocks->len; i++)
        g_string_append_printf(text, "%d ",
                               (int)g_array_index(links->blocks, KymoBlock, i).start_ns);
    g_assert_cmpstr(text->str, ==, expected);
    return links;
}

static cairo_surface_t *draw(KymoTrace *trace, const KymoBlock *chosen, const KymoLinks *links)
{
    g_autoptr(KymoTimeline) timeline = kymo_timeline_new(trace, NULL);
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(timeline);
    view->width = KYMO_TIMELINE_GUTTER_PX + 975; /* 4 ns a pixel */
    view->height = 300;
    view->chosen = chosen;
    view->links = links;
    g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(view, 0);
    g_autoptr(KymoSlice) slice = kymo_timeline_query(timeline, trace, query, NULL);
    cairo_surface_t *picture =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, view->width, view->height);
    cairo_t *cr = cairo_create(picture);
    kymo_timeline_view_draw(view, slice, cr);
    cairo_destroy(cr);
    return picture;
}

static void test_a_span_lights_up_its_blocks(void)
{
    g_autoptr(KymoTrace) trace = make_links();
    KymoBlock block = {.thread = 1, .ordinal = 1, .start_ns = 1000, .end_ns = 1400};
    kymo_links_free(check_links(trace, &block, "1500 "));
    KymoBlock span = {kymo_trace_get_info(trace)->lanes->thread, SPAN, .start_ns = 100,
                      .end_ns = 2100};
    g_autoptr(KymoLinks) links = check_links(trace, &span, "0 500 2000 ");

    g_autoptr(cairo_surface_t) plain = draw(trace, NULL, NULL);
    g_assert_cmpint(find_color(plain, SPAN_COLOR).height, ==, 2 * KYMO_TIMELINE_LANE_PX - 1);
    g_assert_cmpint(find_color(plain, STALL_COLOR).width, >, 0);
    g_autoptr(cairo_surface_t) lit = draw(trace, &span, links);
    g_assert_cmpint(find_color(lit, SPAN_COLOR).height, <, KYMO_TIMELINE_LANE_PX);
    g_assert_cmpint(find_color(lit, STALL_COLOR).width, ==, 0);
    g_assert_cmpint(find_color(lit, STEP_COLOR).width, ==, 2400 / 4 - 1);
    cairo_rectangle_int_t arrow = find_color(lit, FLOW_COLOR);
    g_assert_cmpint(ABS(arrow.x - KYMO_TIMELINE_GUTTER_PX - 200 / 4), <=, 3);
    g_assert_cmpint(ABS(arrow.width - 400 / 4), <=, 5);
}

static void test_search_finds_spans(void)
{
    g_autoptr(KymoTrace) trace = make_links();
    const guint8 wanted[FLOW_IN + 1] = {[SPAN] = TRUE, [FLOW_OUT] = TRUE};
    KymoMatch match;
    KymoSearch search = {KYMO_SEARCH_NEXT, {.start_ns = 101}, .descriptors = wanted};
    g_assert_true(kymo_trace_search(trace, &search, &match, NULL));
    g_assert_cmpint(match.start_ns, ==, 1100);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/frames/searches-match-a-scan", test_searches_match_a_scan);
    g_test_add_func("/frames/one-spike-is-shown-and-explained",
                    test_one_spike_is_shown_and_explained);
    g_test_add_func("/frames/render-refuses-what-it-cannot-chart",
                    test_render_refuses_what_it_cannot_chart);
    g_test_add_func("/frames/a-span-lights-up-its-blocks", test_a_span_lights_up_its_blocks);
    g_test_add_func("/frames/search-finds-spans", test_search_finds_spans);
    return g_test_run();
}
