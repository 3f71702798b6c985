/* What keeps a trace of many threads quick: its epochs, its roster, the listing of its tracks,
 * and the pools of their points. */
#include "schema/finish.h"
#include "schema/pen.h"
#include "tests/proof/expected.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"
#include "viewer/analysis/timeline.h"

#define TRACE "story.kymo"

static KymoStory *write_story(guint n_threads, guint n_pages)
{
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(TRACE));
    KymoStory *story =
        kymo_story_new(1, (KymoStoryShape){100, n_threads, 5, 4, 4, 8, 0, TRUE}, writer);
    kymo_story_write_random(story, n_pages);
    kymo_story_finish(story, writer, kymo_test_path(TRACE));
    return story;
}

/* Of the trace after an edit, which stays. */
static void assert_damaged(const char *edit, const char *complaint)
{
    kymo_test_edit_trace(kymo_test_path(TRACE), edit);
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoTrace) trace = kymo_trace_open(kymo_test_path(TRACE), &error);
    if (trace != NULL) {
        KymoTotalsQuery query = {.from_ns = 1, .to_ns = G_MAXINT64};
        g_assert_null(kymo_trace_query_totals(trace, &query, &error));
    }
    g_assert_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED);
    kymo_assert_contains(error->message, complaint);
}

static void test_shortcuts_agree_with_a_scan(void)
{
    g_autoptr(KymoStory) story = write_story(160, 5000);
    const char *path = kymo_test_path(TRACE);
    kymo_assert_query(path, "SELECT (SELECT count(*) > 8 FROM epochs), count(*) FROM roster",
                      "1,3");
    g_autoptr(KymoExpected) expected = kymo_expected_new(path, (KymoStory *[]){story, NULL}, 1);
    for (guint32 thread = 1; thread <= 24; thread++) {
        KymoTotalsQuery query = {0};
        kymo_expected_pick_range(expected, thread, &query.from_ns, &query.to_ns);
        query.takes_no_shortcut = thread % 8 == 0;
        kymo_totals_free(kymo_check_totals(expected, &query));
    }
    g_clear_pointer(&expected, kymo_expected_free);

    assert_damaged("UPDATE epochs SET end_ts = end_ts + 1 WHERE ts > 1", "an epoch is impossible");
    assert_damaged("UPDATE epochs SET end_ts = end_ts - (ts > 1), totals = x'00'", "an epoch");
    assert_damaged("UPDATE roster SET count = count + 1 WHERE part = 1", "roster");
    assert_damaged("UPDATE roster SET count = -1", "roster");
    assert_damaged("DROP TABLE roster", "roster");
}

enum { PROCESSES = 3, THREADS = 400, COUNTERS = 3 };

static void write_counting_threads(GRand *random)
{
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(TRACE));
    /* Two sites for each name, and the names go backwards. */
    for (int line = 0; line < 2 * COUNTERS; line++)
        kymo_writer_add_descriptor(writer, &(KymoDescriptor){.kind = KYMO_KIND_COUNTER,
                                                             .name = &"cba"[line % COUNTERS],
                                                             .file = "",
                                                             .line = line});
    for (int pid = 1; pid <= PROCESSES; pid++)
        kymo_writer_add_process(writer, pid, "process", 0);
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    for (int i = 0; i < THREADS; i++) {
        int pid = g_rand_int_range(random, 1, PROCESSES + 1);
        int tid = g_rand_int_range(random, 0, G_MAXINT32) >> g_rand_int_range(random, 0, 32);
        g_autoptr(KymoThreadWriter) thread =
            kymo_thread_writer_new(writer, pid, pid, tid, "thread");
        KymoPen pen = {.thread = thread, .draft = draft};
        for (int time_ns = 0; time_ns < 3; time_ns++)
            kymo_pen_point(&pen, (KymoPoint){time_ns,
                                             g_rand_int_range(random, 1, 2 * COUNTERS + 1),
                                             {KYMO_VALUE_INT, .integer = i}});
        kymo_pen_finish(&pen);
        kymo_thread_writer_close(thread, draft, 0);
    }
    g_assert_true(kymo_writer_finish(writer, 0, NULL));
    g_assert_true(kymo_writer_seal(writer, kymo_test_path(TRACE), NULL));
}

static char *dup_sort_key(const KymoTrack *track)
{
    const KymoThread *thread = track->thread;
    return thread ? g_strdup_printf("%u %d %d %010d %04u", track->process->id, track->kind,
                                    thread->tid == 0, thread->tid, thread->id)
                  : g_strdup_printf("%u %d %s", track->process->id, track->kind, track->name);
}

static void check_series(const KymoTraceInfo *info, const KymoTrack *track)
{
    guint n_found = 0;
    for (guint32 thread = 1; thread <= info->n_threads; thread++) {
        for (const KymoSeries *series = info->series; series < info->series + info->n_series;
             series++) {
            if (series->thread != thread || info->threads[thread].process != track->process->id ||
                !g_str_equal(info->descriptors[series->descriptor].name, track->name))
                continue;
            g_assert_cmpuint(n_found, <, track->n_series);
            g_assert_cmpmem(&track->series[n_found], sizeof *series, series, sizeof *series);
            n_found++;
        }
    }
    g_assert_cmpuint(n_found, ==, track->n_series);
}

static void test_tracks_are_in_order(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    write_counting_threads(random);
    g_autoptr(KymoTrace) trace = kymo_trace_open(kymo_test_path(TRACE), NULL);
    g_autoptr(KymoTimeline) timeline = kymo_timeline_new(trace, NULL);
    g_assert_cmpuint(timeline->n_tracks, ==, THREADS + PROCESSES * (1 + COUNTERS));
    for (guint i = 1; i < timeline->n_tracks; i++) {
        const KymoTrack *track = &timeline->tracks[i];
        g_autofree char *before = dup_sort_key(track - 1), *key = dup_sort_key(track);
        g_assert_cmpstr(before, <, key);
        if (track->kind == KYMO_TRACK_THREAD)
            g_assert_cmpuint(timeline->track_of[track->thread->id], ==, i);
        else if (track->kind == KYMO_TRACK_COUNTER)
            check_series(timeline->info, track);
    }
}

enum { CROWD = 40, MARKER = 3 }; /* descriptors 1 and 2 are sites of one counter */

/* Returns the points, each later than the one before. Thread 0 has a fifth of them. */
static GArray *write_crowd(GRand *random, guint count)
{
    KymoWriter *writer = kymo_story_create_writer(kymo_test_path(TRACE));
    for (int id = 1; id <= MARKER; id++)
        kymo_writer_add_descriptor(
            writer, &(KymoDescriptor){.kind = id < MARKER ? KYMO_KIND_COUNTER : KYMO_KIND_MARKER,
                                      .name = id < MARKER ? "level" : "mark",
                                      .file = "",
                                      .line = id});
    kymo_writer_add_process(writer, 1, "process", 0);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(KymoPoint));
    g_autofree guint8 *threads = g_malloc(count);
    for (gint64 i = 0, time_ns = 0; i < count; i++) {
        /* Most are in one burst, which is denser than the whole trace suggests. */
        time_ns += 1 + g_rand_int_range(random, 0, i < count / 8 ? 1 << 24 : 1 << 8);
        KymoPoint point = {time_ns,
                           g_rand_int_range(random, 0, 8) % MARKER + 1,
                           {KYMO_VALUE_INT, .integer = g_rand_int_range(random, -9999, 9999)}};
        if (point.descriptor == MARKER)
            point.value = (KymoValue){KYMO_VALUE_TEXT, .text = &"0123456789"[i % 10]};
        g_array_append_val(points, point);
        threads[i] = i % 5 == 0 ? 0 : g_rand_int_range(random, 1, CROWD);
    }
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    for (int id = 0; id < CROWD; id++) {
        g_autoptr(KymoThreadWriter) thread = kymo_thread_writer_new(writer, 1, 1, id + 1, "thread");
        KymoPen pen = {.thread = thread, .draft = draft};
        for (guint i = 0; i < count; i++)
            if (threads[i] == id)
                kymo_pen_point(&pen, g_array_index(points, KymoPoint, i));
        kymo_pen_finish(&pen);
        kymo_thread_writer_close(thread, draft, 0);
    }
    g_assert_true(kymo_writer_finish(writer, 0, NULL));
    g_assert_true(kymo_writer_seal(writer, kymo_test_path(TRACE), NULL));
    return points;
}

static guint count_points_before(const GArray *points, gint64 time_ns)
{
    guint low = 0;
    for (guint high = points->len, middle; middle = (low + high) / 2, low < high;)
        if (g_array_index(points, KymoPoint, middle).time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    return low;
}

/* Marks the points that the run can stand for. */
static void check_run(const GArray *points, const KymoSliceQuery *query, const KymoRun *run,
                      guint8 *is_shown)
{
    guint last = count_points_before(points, run->end_ns);
    const KymoPoint *all = (const KymoPoint *)points->data;
    g_assert_cmpint(all[last].time_ns, ==, run->end_ns);
    g_assert_cmpuint(all[last].descriptor, ==, run->descriptor);
    if (run->descriptor == MARKER)
        g_assert_cmpstr(run->text, ==, run->count == 1 ? all[last].value.text : NULL);
    else
        g_assert_cmpfloat(run->last, ==, (double)all[last].value.integer);
    is_shown[last] = TRUE;
    if (run->end_ns < query->from_ns)
        return;
    g_assert_cmpint(run->end_ns - run->start_ns, <=, 3 * query->pixel_ns);
    gboolean has_min = FALSE, has_max = FALSE;
    for (guint i = count_points_before(points, run->start_ns); i <= last; i++) {
        if (all[i].descriptor != run->descriptor)
            continue;
        double value = run->descriptor == MARKER ? 0 : (double)all[i].value.integer;
        is_shown[i] |= value >= run->min && value <= run->max;
        has_min |= value == run->min;
        has_max |= value == run->max;
    }
    g_assert_true(has_min && has_max);
}

static void check_slice(const GArray *points, const KymoSliceQuery *query, const KymoSlice *slice)
{
    g_autofree guint8 *is_shown = g_malloc0(points->len);
    gint64 count = 0;
    for (guint i = 0; i < slice->tracks->len; i++) {
        const GArray *runs = g_array_index(slice->tracks, KymoTrackSlice, i).points;
        g_assert_cmpint(runs->len, <=, 4 * ((query->to_ns - query->from_ns) / query->pixel_ns + 8));
        for (guint j = 0; j < runs->len; j++) {
            const KymoRun *run = &g_array_index(runs, KymoRun, j);
            g_assert_true(j == 0 || run[-1].end_ns <= run->end_ns);
            check_run(points, query, run, is_shown);
            count += run->end_ns < query->from_ns ? 0 : run->count;
        }
    }
    guint first = count_points_before(points, query->from_ns);
    guint end = count_points_before(points, query->to_ns + 1);
    g_assert_null(memchr(is_shown + first, FALSE, end - first));
    g_assert_cmpint(count, >=, end - first);
    g_assert_cmpint(count, <=,
                    count_points_before(points, query->to_ns + 3 * query->pixel_ns) -
                        count_points_before(points, query->from_ns - 3 * query->pixel_ns));
    /* Each site's value at the start. */
    for (guint32 site = 1; site < MARKER; site++) {
        guint i = first;
        while (i > 0 && g_array_index(points, KymoPoint, i - 1).descriptor != site)
            i--;
        g_assert_true(i == 0 || is_shown[i - 1]);
    }
}

/* With odd seeds there are too many points for one pool. */
static void test_shared_points_agree_with_a_scan(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(GArray) points = write_crowd(random, GPOINTER_TO_UINT(seed) % 2 ? 160000 : 3000);
    g_autoptr(KymoTrace) trace = kymo_trace_open(kymo_test_path(TRACE), NULL);
    g_autoptr(KymoTimeline) timeline = kymo_timeline_new(trace, NULL);
    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(KymoTrackWindow));
    for (guint i = 0; i < timeline->n_tracks; i++)
        if (timeline->tracks[i].n_series >= CROWD)
            g_array_append_vals(windows, &(KymoTrackWindow){.track = i}, 1);
    g_assert_cmpuint(windows->len, ==, 2);
    for (int pass = 0; pass < 2; pass++) {
        guint index = pass == 0 ? points->len / 2 : g_rand_int(random) % (points->len / 8);
        for (gint64 pixel_ns = timeline->info->end_ns / 100; pixel_ns > 0; pixel_ns /= 3) {
            gint64 from_ns = g_array_index(points, KymoPoint, index).time_ns -
                             g_rand_int_range(random, 0, 300) * pixel_ns;
            KymoSliceQuery query = {from_ns, from_ns + 200 * pixel_ns, pixel_ns, windows, 0};
            g_autoptr(KymoSlice) slice = kymo_timeline_query(timeline, trace, &query, NULL);
            check_slice(points, &query, slice);
        }
    }
}

static void test_followed_losses_agree_with_a_new_reading(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(KymoWriter) writer = kymo_story_create_writer(kymo_test_path(TRACE));
    g_assert_true(kymo_writer_commit(writer, NULL));
    g_autoptr(KymoTrace) trace = kymo_trace_open(kymo_test_path(TRACE), NULL);
    g_autoptr(KymoLosses) losses = NULL;
    for (gint64 round = 0, count = 0; round < 30; round++) {
        for (int n = g_rand_int_range(random, 0, 4); n > 0; n--) {
            gint64 time_ns = 100 * round + g_rand_int_range(random, 0, 300);
            kymo_writer_add_loss(writer, 1, 1, time_ns, time_ns, ++count, n % 2 ? "odd" : "even");
        }
        if (round % 10 == 9) { /* as a flight recording does */
            kymo_writer_set_meta(writer, "start_ns", KYMO_INT(110 * round));
            KYMO_WRITE(writer, "DELETE FROM losses WHERE ts < ?", KYMO_INT(110 * round));
        }
        g_assert_true(kymo_writer_commit(writer, NULL) && kymo_trace_catch_up(trace, NULL));
        g_autoptr(KymoLosses) earlier = losses, fresh = kymo_losses_read(trace, NULL, NULL);
        losses = kymo_losses_read(trace, earlier, NULL);
        g_clear_pointer(&earlier, kymo_losses_free);
        g_assert_cmpuint(losses->rows->len, ==, fresh->rows->len);
        for (guint i = 0; i < fresh->rows->len; i++) {
            const KymoLoss *loss = &g_array_index(losses->rows, KymoLoss, i);
            g_assert_cmpint(loss->count, ==, g_array_index(fresh->rows, KymoLoss, i).count);
            g_assert_cmpstr(loss->reason, ==, g_array_index(fresh->rows, KymoLoss, i).reason);
        }
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/many-threads/shortcuts-agree-with-a-scan", test_shortcuts_agree_with_a_scan);
    kymo_test_add_seeds("/many-threads/tracks-are-in-order", 2, test_tracks_are_in_order);
    kymo_test_add_seeds("/many-threads/shared-points-agree-with-a-scan", 2,
                        test_shared_points_agree_with_a_scan);
    g_test_add_func("/many-threads/followed-losses-agree-with-a-new-reading",
                    test_followed_losses_agree_with_a_new_reading);
    return g_test_run();
}
