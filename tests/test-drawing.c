#include "tests/picture.h"
#include "tests/support/support.h"
#include "viewer/analysis/exact.h"
#include "viewer/analysis/facts.h"
#include "viewer/analysis/flags.h"
#include "viewer/draw/flame.h"
#include "viewer/draw/timeline.h"

typedef struct {
    KymoTrace *trace;
    KymoTimeline *timeline;
    KymoTimelineView *view;
    KymoSlice *slice;
    cairo_surface_t *picture;
} Scene;

static void scene_set_up(Scene *scene, gconstpointer mode)
{
    g_autoptr(GError) error = NULL;
    const char *path =
        *(const char *)mode == '\0'
            ? kymo_test_record_scene("a.kymo")
            : kymo_test_record("a.kymo", KYMO_WORDS(kymo_test_program("scene"), mode));
    scene->trace = kymo_trace_open(path, &error);
    g_assert_no_error(error);
    scene->timeline = kymo_timeline_new(scene->trace, &error);
    g_assert_no_error(error);
    scene->view = kymo_timeline_view_new(scene->timeline);
    scene->view->width = 1000;
    scene->view->height = 400;
    scene->picture = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1000, 400);
}

static void scene_tear_down(Scene *scene, gconstpointer mode)
{
    cairo_surface_destroy(scene->picture);
    g_clear_pointer(&scene->slice, kymo_slice_free);
    kymo_timeline_view_free(scene->view);
    kymo_timeline_free(scene->timeline);
    kymo_trace_free(scene->trace);
}

static void paint(Scene *scene, cairo_surface_t *surface)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(scene->view, 0);
    g_clear_pointer(&scene->slice, kymo_slice_free);
    scene->slice = kymo_timeline_query(scene->timeline, scene->trace, query, &error);
    g_assert_no_error(error);
    cairo_t *cr = cairo_create(surface);
    kymo_timeline_view_draw(scene->view, scene->slice, cr);
    g_assert_cmpint(cairo_status(cr), ==, CAIRO_STATUS_SUCCESS);
    cairo_destroy(cr);
}

static void test_blocks_lie_at_their_times(Scene *scene, gconstpointer mode)
{
    paint(scene, scene->picture);
    cairo_rectangle_int_t box = find_color(scene->picture, FIRST);
    g_assert_cmpint(box.y, ==, find_color(scene->picture, OUTER).y + KYMO_TIMELINE_LANE_PX);
    KymoHit hit = kymo_timeline_view_pick(scene->view, scene->slice, box.x + 9, box.y + 9);
    g_assert_cmpint(hit.kind, ==, KYMO_HIT_BLOCKS);
    g_assert_cmpstr(scene->timeline->info->descriptors[hit.run->descriptor].name, ==, "first*");
    double px_per_ns = (1000.0 - KYMO_TIMELINE_GUTTER_PX) / (double)scene->timeline->info->end_ns;
    g_assert_cmpfloat_with_epsilon(box.x, KYMO_TIMELINE_GUTTER_PX + hit.run->start_ns * px_per_ns,
                                   1.5);
    g_assert_cmpfloat_with_epsilon(box.width, hit.run->longest_ns * px_per_ns, 2.5);

    g_autofree guint8 *hidden = g_new0(guint8, scene->timeline->info->n_descriptors + 1);
    hidden[hit.run->descriptor] = TRUE;
    kymo_timeline_view_set_hidden(scene->view, hidden);
    paint(scene, scene->picture);
    g_assert_cmpint(find_color(scene->picture, FIRST).width, ==, 0);
    g_assert_cmpint(find_color(scene->picture, SECOND).width, >, 0);
    g_assert_null(kymo_timeline_view_pick(scene->view, scene->slice, box.x + 9, box.y + 9).run);
}

static void test_vector_surfaces_get_the_same_blocks(Scene *scene, gconstpointer mode)
{
    paint(scene, scene->picture);
    cairo_rectangle_int_t direct = find_color(scene->picture, SECOND);
    g_autoptr(cairo_surface_t) recording =
        cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
    paint(scene, recording);
    g_autoptr(cairo_surface_t) copy = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1000, 400);
    cairo_t *cr = cairo_create(copy);
    cairo_set_source_surface(cr, recording, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
    cairo_rectangle_int_t replayed = find_color(copy, SECOND);
    g_assert_cmpmem(&direct, sizeof direct, &replayed, sizeof replayed);
}

/* Narrow runs have a quick way of their own, which any emphasis turns off. */
static void test_emphasis_on_everything_changes_nothing(Scene *scene, gconstpointer mode)
{
    gsize n_ids = scene->timeline->info->n_descriptors + 1, size = (gsize)1000 * 400 * 4;
    g_autofree guint8 *all = memset(g_malloc(n_ids), TRUE, n_ids);
    g_autoptr(cairo_surface_t) lit = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1000, 400);
    for (int step = 0; step < 14; step++) {
        /* A label is drawn in another way from its second use on. */
        paint(scene, lit);
        scene->view->emphasis.descriptors = all;
        paint(scene, lit);
        scene->view->emphasis.descriptors = NULL;
        paint(scene, scene->picture);
        g_assert_cmpmem(cairo_image_surface_get_data(lit), size,
                        cairo_image_surface_get_data(scene->picture), size);
        kymo_timeline_view_zoom(scene->view, 600, 2.3);
    }
}

static void test_zooming_keeps_the_time_under_the_pointer(Scene *scene, gconstpointer mode)
{
    KymoTimelineView *view = scene->view;
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 40; i++) {
        double x = g_rand_double_range(random, KYMO_TIMELINE_GUTTER_PX, view->width);
        gint64 before_ns = kymo_timeline_view_time(view, x);
        kymo_timeline_view_zoom(view, x, 2);
        g_assert_cmpint(ABS(kymo_timeline_view_time(view, x) - before_ns), <=, 1);
        kymo_timeline_view_pan(view, g_rand_double_range(random, -300, 300));
        paint(scene, scene->picture);
    }
    kymo_timeline_view_zoom(view, 500, 1e-30);
    g_assert_cmpmem(&view->visible, sizeof(KymoRange), &view->whole, sizeof(KymoRange));
}

static void test_a_touchpads_small_steps_add_up(Scene *scene, gconstpointer mode)
{
    KymoTimelineView *view = scene->view;
    kymo_timeline_view_zoom(view, 500, 1e30);
    const KymoRange deepest = view->visible;
    const gint64 span_ns = deepest.to_ns - deepest.from_ns;
    for (int i = 0; i < 200; i++)
        kymo_timeline_view_nudge(view, (view->width - KYMO_TIMELINE_GUTTER_PX) / 200.0, 0.25);
    g_assert_cmpint(ABS(view->visible.from_ns - deepest.to_ns), <=, 1);
    g_assert_cmpint(view->scroll_y, ==, 50);
    for (int i = 0; i < 200; i++)
        kymo_timeline_view_zoom(view, 500, 0.995);
    g_assert_cmpint(view->visible.to_ns - view->visible.from_ns, >, 2 * span_ns);
}

static void test_only_the_visible_is_queried(Scene *scene, gconstpointer mode)
{
    g_assert_cmpint(kymo_timeline_view_measure(scene->view), >, 50000);
    scene->view->scroll_y = 40000;
    paint(scene, scene->picture);
    gsize n_runs = 0;
    for (guint i = 0; i < scene->slice->tracks->len; i++) {
        const KymoRuns *blocks = g_array_index(scene->slice->tracks, KymoTrackSlice, i).blocks;
        n_runs += blocks ? blocks->n_runs : 0;
    }
    g_assert_cmpuint(n_runs, >=, 10);
    g_assert_cmpuint(n_runs, <=, 21);
}

static void test_needles_show(Scene *scene, gconstpointer mode)
{
    const KymoTheme *theme = kymo_theme_get(FALSE);
    paint(scene, scene->picture);
    g_assert_cmpint(find_color(scene->picture, FIRST).width, >, 0);
    g_assert_cmpint(find_color(scene->picture, SECOND).width, >, 0);
    cairo_rectangle_int_t plot =
        find_color(scene->picture, kymo_color_mix(COUNTER, theme->text, 0.15));
    g_assert_cmpint(plot.height, >, 40);
    cairo_rectangle_int_t torn = find_color(scene->picture, theme->error);
    cairo_rectangle_int_t endless = find_color(scene->picture, OUTER);
    g_assert_cmpint(torn.x + torn.width, >=, endless.x + endless.width);
}

static void test_losses_are_marked(Scene *scene, gconstpointer mode)
{
    KymoLoss loss = {.end_ns = scene->view->whole.to_ns / 2, .count = 7, .reason = "full"};
    paint(scene, scene->picture);
    cairo_rectangle_int_t before = find_color(scene->picture, OUTER);
    g_array_append_val(scene->timeline->losses->rows, loss);
    paint(scene, scene->picture);
    g_assert_cmpint(find_color(scene->picture, OUTER).x, >=,
                    (KYMO_TIMELINE_GUTTER_PX + 1000) / 2 - 1);
    KymoHit hit = kymo_timeline_view_pick(scene->view, scene->slice, 200, before.y - 4);
    g_assert_cmpint(hit.kind, ==, KYMO_HIT_GAP);
    g_assert_cmpint(hit.run->count, ==, 7);
}

static const KymoDescriptor descriptors[] = {
    {0},
    {1, 1, KYMO_KIND_BLOCK, "a", "x.c", NULL, 1, OUTER, TRUE, KYMO_MODE_ON},
    {2, 2, KYMO_KIND_BLOCK, " b*\n", "x.c", NULL, 2, FIRST, TRUE, KYMO_MODE_ON},
    {3, 3, KYMO_KIND_BLOCK, "c", "x.c", NULL, 3, SECOND, TRUE, KYMO_MODE_ON},
    {4, 3, KYMO_KIND_BLOCK, "c", "[y].c", NULL, 4, SECOND, TRUE, KYMO_MODE_ON},
};
static const KymoTraceInfo info = {.descriptors = descriptors, .n_descriptors = 4};

static void test_flame_merges_splices_and_zooms(void)
{
    KymoPath paths[] = {{0, 0, 0, 100, 0},
                        {0, 1, 1, 100, 10},
                        {1, 2, 1, 50, 0},
                        {2, 3, 2, 20, 0},
                        {1, 4, 3, 30, 0}};
    g_autoptr(KymoCallTree) tree = kymo_call_tree_new();
    kymo_call_tree_add(tree, KYMO_CALL_NEW, &info, &(KymoTotals){.paths = paths, .n_paths = 5},
                       (guint8[]){0, 0, 1, 0, 0}, 1);
    guint32 a = kymo_call_tree_find_child(tree, KYMO_CALL_ROOT, "a");
    guint32 c = kymo_call_tree_find_child(tree, a, "c");
    g_assert_cmpint(tree->nodes[c].count, ==, 5);
    g_assert_cmpfloat(tree->nodes[a].self_ns, ==, 40);

    KymoFlame flame = {.tree = tree, .theme = kymo_theme_get(TRUE), .width = 1000, .height = 100};
    g_autoptr(cairo_surface_t) picture = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1000, 100);
    cairo_t *cr = cairo_create(picture);
    kymo_flame_draw(&flame, cr);
    g_assert_cmpint(find_color(picture, SECOND).width, ==, 499);
    g_assert_cmpint(find_color(picture, FIRST).width, ==, 0);
    g_assert_cmpuint(kymo_flame_pick(&flame, 499, 50), ==, c);
    g_assert_true(tree->nodes[kymo_flame_pick(&flame, 550, 50)].folded);
    g_assert_cmpuint(kymo_flame_pick(&flame, 650, 50), ==, KYMO_FLAME_NO_NODE);
    flame.zoom = c;
    kymo_flame_draw(&flame, cr);
    g_assert_cmpint(find_color(picture, SECOND).width, ==, 1000);
    cairo_destroy(cr);
}

static void test_flags_are_literal(void)
{
    guint8 modes[] = {0, KYMO_MODE_ON, KYMO_MODE_OFF, KYMO_MODE_FORCED,
                      KYMO_MODE_OFF_WITH_CHILDREN};
    g_autofree char *text = kymo_flags_format(&(KymoSwitches){
        .count = info.n_descriptors, .descriptors = info.descriptors, .modes = modes});
    kymo_assert_contains(
        text, "\nenable a\ndisable \\ b\\*?\nforce x.c:3\ndisable-with-children \\[y].c:4\n");
}

static void test_instants_keep_every_digit(void)
{
    static const struct {
        gint64 ns;
        const char *text;
    } cases[] = {{999, "999 ns"}, {-1500000, "−1.5 ms"}, {86400000000001, "86400.000 000 001 s"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = kymo_format_instant(cases[i].ns);
        g_assert_cmpstr(text, ==, cases[i].text);
    }
}

static void test_render_writes_pictures(Scene *scene, gconstpointer mode)
{
    g_free(kymo_test_kymo_output("render", "a.kymo", "--size", "640x300", "--dark", "-o", "t.png"));
    g_autoptr(cairo_surface_t) timeline =
        cairo_image_surface_create_from_png(kymo_test_path("t.png"));
    g_assert_cmpint(cairo_image_surface_get_height(timeline), ==, 300);
    g_assert_cmpint(find_color(timeline, FIRST).x, <, find_color(timeline, SECOND).x);
    g_assert_cmpint(find_color(timeline, kymo_theme_get(TRUE)->background).width, >, 400);

    g_autofree char *end = kymo_test_query(kymo_test_path("a.kymo"),
                                           "SELECT ts + dur FROM blocks WHERE name = 'first*'");
    g_free(
        kymo_test_kymo_output("render", "a.kymo", "--view", "flame", "--from", end, "-o", "f.png"));
    g_autoptr(cairo_surface_t) flame = cairo_image_surface_create_from_png(kymo_test_path("f.png"));
    g_assert_cmpint(find_color(flame, FIRST).width, ==, 0);
    g_assert_cmpint(find_color(flame, SECOND).width, >, 800);

    g_free(kymo_test_kymo_output("render", "a.kymo", "--view=flame", "--bottom-up", "--by-thread",
                                 "--search=OUTER", "-o", "u.png"));
    g_autoptr(cairo_surface_t) upward =
        cairo_image_surface_create_from_png(kymo_test_path("u.png"));
    g_assert_cmpint(find_color(upward, FIRST).width, ==, 0);
    cairo_rectangle_int_t callers = find_color(upward, OUTER);
    g_assert_cmpint(callers.y + callers.height, ==, 4 * KYMO_FLAME_ROW_PX - 1);

    g_free(kymo_test_kymo_output("render", "a.kymo", "-o", "t.svg"));
    g_autofree char *svg = kymo_test_read("t.svg");
    kymo_assert_contains(svg, "</svg>");
    g_assert_null(strstr(svg, "<b>"));
}

static void test_refusals_lose_nothing(Scene *scene, gconstpointer mode)
{
    const char *copy = kymo_test_record_scene("trace.png");
    kymo_test_write("kept.png", "kept");
    static const char *const cases[][6] = {
        {"trace.png", "render", "a.kymo", "-o", "trace.png"},
        {"missing.kymo", "render", "missing.kymo", "-o", "kept.png"},
        {"--size", "render", "a.kymo", "--size=9x9", "-o", "kept.png"},
        {"outside", "render", "a.kymo", "--from=9999s", "-o", "kept.png"},
        {"two traces", "render", "a.kymo", "--view=compare", "-o", "kept.png"},
        {"--view flame", "render", "a.kymo", "--bottom-up", "-o", "kept.png"},
        {"a.jpg", "render", "a.kymo", "-o", "a.jpg"},
        {"kept.png", "view", "kept.png"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const *words = cases[i];
        g_autoptr(KymoTestRun) run =
            kymo_test_kymo(words[1], words[2], words[3], words[4], words[5]);
        kymo_assert_refused(run, words[0]);
    }
    g_autofree char *kept = kymo_test_read("kept.png");
    g_assert_cmpstr(kept, ==, "kept");
    kymo_assert_query(copy, "SELECT count(*) FROM blocks", "3");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
#define ADD(path, mode, test) g_test_add(path, Scene, mode, scene_set_up, test, scene_tear_down)
    ADD("/timeline/blocks-lie-at-their-times", "", test_blocks_lie_at_their_times);
    ADD("/timeline/vector-surfaces-get-the-same-blocks", "",
        test_vector_surfaces_get_the_same_blocks);
    ADD("/timeline/zooming-keeps-the-time-under-the-pointer", "",
        test_zooming_keeps_the_time_under_the_pointer);
    ADD("/timeline/a-touchpads-small-steps-add-up", "", test_a_touchpads_small_steps_add_up);
    ADD("/timeline/only-visible-threads-are-queried", "threads", test_only_the_visible_is_queried);
    ADD("/timeline/only-visible-depths-are-queried", "deep", test_only_the_visible_is_queried);
    ADD("/timeline/needles-show", "needles", test_needles_show);
    ADD("/timeline/emphasis-on-everything-changes-nothing", "needles",
        test_emphasis_on_everything_changes_nothing);
    ADD("/timeline/losses-are-marked", "", test_losses_are_marked);
    ADD("/render/writes-pictures", "", test_render_writes_pictures);
    ADD("/render/refusals-lose-nothing", "", test_refusals_lose_nothing);
    g_test_add_func("/flame/merges-splices-and-zooms", test_flame_merges_splices_and_zooms);
    g_test_add_func("/flags/are-literal", test_flags_are_literal);
    g_test_add_func("/exact/instants-keep-every-digit", test_instants_keep_every_digit);
    return g_test_run();
}
