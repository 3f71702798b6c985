/* The arrangement of tracks, and what the viewer keeps or finds beside a trace. */
#include <glib/gstdio.h>
#include <sys/stat.h>

#include "tests/picture.h"
#include "tests/support/support.h"
#include "viewer/analysis/bookmarks.h"
#include "viewer/analysis/sources.h"
#include "viewer/draw/labels.h"
#include "viewer/draw/timeline.h"

static KymoTrace *record_two_processes(void)
{
    g_free(kymo_test_kymo_output("record", "-o", "a.kymo", "--", "sh", "-c", "\"$0\" 2 10; \"$1\"",
                                 kymo_test_program("scale-workload"), kymo_test_program("scene")));
    g_autoptr(GError) error = NULL;
    KymoTrace *trace = kymo_trace_open(kymo_test_path("a.kymo"), &error);
    g_assert_no_error(error);
    return trace;
}

static guint find_track(const KymoTimeline *timeline, const char *name)
{
    for (guint i = 0; i < timeline->n_tracks; i++)
        if (g_str_equal(timeline->tracks[i].name, name))
            return i;
    g_error("no track is named %s", name);
}

/* As they are asked for, so tracks that are left out cost nothing. */
static char *list_tracks(KymoTimelineView *view)
{
    view->width = view->height = 2000;
    kymo_timeline_view_lay_out(view);
    g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(view, 0);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < query->windows->len; i++)
        g_string_append_printf(
            names, "%s%s", i > 0 ? ", " : "",
            view->timeline->tracks[g_array_index(query->windows, KymoTrackWindow, i).track].name);
    return g_string_free(names, FALSE);
}

#define assert_tracks(view, expected) kymo_assert_text(list_tracks(view), expected)

static void test_processes_stay_together(void)
{
    g_autoptr(KymoTrace) trace = record_two_processes();
    g_autoptr(KymoTimeline) timeline = kymo_timeline_new(trace, NULL);
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(timeline);
    guint scene = find_track(timeline, "scene"), workload = find_track(timeline, "scale-workload");
    guint thread = find_track(timeline, "main"), depth = find_track(timeline, "depth");
    if (workload < scene)
        kymo_timeline_view_move_track(view, depth, workload);
    view->states[workload].collapsed = TRUE;
    assert_tracks(view, "Markers, scene, main, depth, scale-workload");
    kymo_timeline_view_move_track(view, depth, scene);
    assert_tracks(view, "Markers, scene, depth, main, scale-workload");
    kymo_timeline_view_move_track(view, thread, workload);
    assert_tracks(view, "Markers, scale-workload, scene, depth, main");

    g_autoptr(KymoTimelineView) reloaded = kymo_timeline_view_new(timeline);
    kymo_timeline_view_copy_tracks(reloaded, view);
    assert_tracks(reloaded, "Markers, scale-workload, scene, depth, main");

    kymo_timeline_view_set_filter(view, "MAI");
    assert_tracks(view, "Markers, scene, main");
    kymo_timeline_view_set_filter(view, "scene");
    assert_tracks(view, "Markers, scene, depth, main");
    view->states[depth].pinned = view->states[scene].hidden = TRUE;
    assert_tracks(view, "Markers, depth");
    kymo_timeline_view_uncover(view, thread, 1);
    assert_tracks(view, "Markers, depth, scene, main");
}

static void check_bookmarks(void)
{
    const KymoTraceInfo info = {.wall_start_ns = 7}, other = {.wall_start_ns = 8};
    const char *note = " [a]\n=<b>é";
    g_autoptr(GError) error = NULL;
    g_assert_true(kymo_bookmarks_save(&info, &(KymoBookmark){5, 9, "gone"}, &error));
    g_assert_true(kymo_bookmarks_save(&info, &(KymoBookmark){6, 6, ""}, &error));
    g_assert_true(kymo_bookmarks_save(&info, &(KymoBookmark){-3, 4, (char *)note}, &error));
    g_assert_true(kymo_bookmarks_save(&info, &(KymoBookmark){5, 9, NULL}, &error));
    g_autoptr(GArray) bookmarks = kymo_bookmarks_load(&info, &error);
    g_assert_cmpuint(bookmarks->len, ==, 2);
    g_assert_cmpint(g_array_index(bookmarks, KymoBookmark, 0).from_ns, ==, -3);
    g_assert_cmpstr(g_array_index(bookmarks, KymoBookmark, 0).note, ==, note);

    const KymoTraceInfo undated = {.end_ns = 100}, other_undated = {.end_ns = 101};
    g_assert_true(kymo_bookmarks_save(&undated, &(KymoBookmark){1, 2, ""}, &error));
    g_autoptr(GArray) unrelated = kymo_bookmarks_load(&other_undated, &error);
    g_assert_cmpuint(unrelated->len, ==, 0);

    kymo_test_write("kymo/bookmarks/8-0.ini", "not a key file");
    g_assert_false(kymo_bookmarks_save(&other, &(KymoBookmark){1, 2, ""}, &error));
    kymo_assert_contains(error->message, "8-0.ini: ");
}

static void assert_found(const char *file, const char *expected)
{
    g_autofree char *path = kymo_source_find(file, kymo_test_path("project/out/run.kymo"));
    g_assert_cmpstr(path, ==, expected ? kymo_test_path(expected) : NULL);
}

static void check_sources(void)
{
    kymo_test_write_bytes("project/lib/one.c", "\xef\xbb\xbfint a;\r\n\xff", -1);
    kymo_test_write_bytes("elsewhere/lib/two.c", "a\0b", 3);
    g_assert_no_errno(mkfifo(kymo_test_path("project/lib/pipe.c"), 0600));
    assert_found("../../lib/one.c", "project/lib/one.c");
    assert_found("/build/machine/lib/one.c", "project/lib/one.c");
    assert_found("~/project/lib/one.c", "project/lib/one.c");
    assert_found("lib/pipe.c", NULL);
    assert_found("../two.c", NULL);
    g_assert_true(kymo_source_add_folder(kymo_test_path("elsewhere/lib"), NULL));
    assert_found("../two.c", "elsewhere/lib/two.c");

    g_autofree char *text = kymo_source_read(kymo_test_path("project/lib/one.c"), NULL);
    g_assert_cmpstr(text, ==, "int a;\r\n\ufffd");
    g_assert_null(kymo_source_read(kymo_test_path("elsewhere/lib/two.c"), NULL));
    g_assert_null(kymo_source_read(kymo_test_path("project/lib/pipe.c"), NULL));
}

/* One case, since GLib reads the user's folders only once. */
static void test_bookmarks_and_sources(void)
{
    g_setenv("XDG_DATA_HOME", kymo_test_folder(), TRUE);
    g_setenv("XDG_CONFIG_HOME", kymo_test_folder(), TRUE);
    check_bookmarks();
    check_sources();
}

static cairo_surface_t *draw_label(int scale)
{
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 200 * scale, 30 * scale);
    cairo_surface_set_device_scale(surface, scale, scale);
    cairo_t *cr = cairo_create(surface);
    kymo_fill_rectangle(cr, 0x62a0ea, 0, 0, 200, 30);
    kymo_set_color(cr, 0x301000, 0.8);
    kymo_label_draw(cr, KYMO_FONT_NORMAL, "Équipage 1.25 µs", 5, 15, 190);
    cairo_destroy(cr);
    return surface;
}

/* Cairo draws a label the first time, and its stencil after that. */
static void test_repeated_labels_look_the_same(void)
{
    for (int scale = 1; scale <= 2; scale++) {
        g_autoptr(cairo_surface_t) first = draw_label(scale), second = draw_label(scale);
        const guint8 *a = cairo_image_surface_get_data(first);
        const guint8 *b = cairo_image_surface_get_data(second);
        int n_inked = 0;
        for (int i = 0; i < cairo_image_surface_get_stride(first) * 30 * scale; i++) {
            g_assert_cmpint(ABS(a[i] - b[i]), <=, 4);
            n_inked += a[i] != a[i % 4];
        }
        g_assert_cmpint(n_inked, >, 100);
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/beside/bookmarks-and-sources", test_bookmarks_and_sources);
    g_test_add_func("/tracks/processes-stay-together", test_processes_stay_together);
    g_test_add_func("/labels/repeated-ones-look-the-same", test_repeated_labels_look_the_same);
    return g_test_run();
}
