/* Writes random records, and compares what the reader says with a plain scan of them. */
#include "schema/cursors.h"
#include "schema/flight.h"
#include "schema/tally.h"
#include "tests/proof/expected.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"

enum { QUERIES = 40 };

typedef struct {
    const char *path;
    KymoWriter *writer;
    KymoStory *story;
} Recording;

static Recording start(guint32 seed, KymoStoryShape shape)
{
    Recording recording = {.path = kymo_test_path("story.kymo")};
    recording.writer = kymo_story_create_writer(recording.path);
    recording.story = kymo_story_new(seed, shape, recording.writer);
    return recording;
}

static Recording start_random(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    return start(GPOINTER_TO_UINT(seed), kymo_story_random_shape(random, 100));
}

static void write_up_to(const Recording *recording, int most_pages)
{
    KymoStory *story = recording->story;
    kymo_story_write_random(story, g_rand_int_range(story->random, 1, most_pages + 1));
    g_autoptr(GError) error = NULL;
    kymo_writer_commit(recording->writer, &error);
    g_assert_no_error(error);
}

static void check(const Recording *recording, guint n_queries)
{
    kymo_check_trace(recording->path, (KymoStory *[]){recording->story, NULL}, n_queries);
}

static void finish_and_check(const Recording *recording, guint n_queries)
{
    kymo_story_finish(recording->story, recording->writer, recording->path);
    check(recording, n_queries);
    kymo_story_free(recording->story);
}

static void test_finished(gconstpointer seed)
{
    Recording recording = start_random(seed);
    write_up_to(&recording, GPOINTER_TO_UINT(seed) % 4 == 0 ? 20 : 600);
    finish_and_check(&recording, 2 * QUERIES);
}

static void test_deep(gconstpointer seed)
{
    enum { FIRST_DEPTH = 100 };
    Recording recording =
        start(GPOINTER_TO_UINT(seed), (KymoStoryShape){.pid = 100,
                                                       .n_threads = 1,
                                                       .n_block_sites = 5,
                                                       .n_block_names = 3,
                                                       .max_depth = 2 * FIRST_DEPTH,
                                                       .page_records = 64});
    for (int depth = 0; depth < FIRST_DEPTH; depth++)
        kymo_story_begin(recording.story, recording.story->threads, KYMO_LINE_BLOCK + depth % 5);
    kymo_story_turn_page(recording.story, recording.story->threads);
    kymo_story_write_random(recording.story, 40);
    finish_and_check(&recording, QUERIES);
}

static void test_unfinished(gconstpointer seed)
{
    Recording recording = start_random(seed);
    for (int round = 0; round < 3; round++) {
        write_up_to(&recording, 120);
        check(&recording, QUERIES / 2);
    }
    finish_and_check(&recording, 0);
}

static void test_growing(gconstpointer seed)
{
    Recording recording = start_random(seed);
    KymoStoryThread *thread = recording.story->threads;
    kymo_story_begin(recording.story, thread, KYMO_LINE_BLOCK);
    kymo_story_turn_page(recording.story, thread);
    write_up_to(&recording, 30);
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoTrace) trace = kymo_trace_open(recording.path, &error);
    g_assert_no_error(error);
    gint64 n_blocks = thread->blocks->len, n_read = 0;

    /* The blocks that were open get a child that is longer than all that the reader has seen. */
    kymo_story_begin(recording.story, thread, KYMO_LINE_BLOCK);
    thread->now_ns += 2 * (thread->now_ns - recording.story->shape.start_ns) + 1;
    kymo_story_end(recording.story, thread, FALSE);
    kymo_story_turn_page(recording.story, thread);
    write_up_to(&recording, 5);

    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, thread->id, G_MININT64, G_MAXINT64);
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, &error)); n_read++)
        g_assert_cmpint(block->self_ns, >=, 0);
    g_assert_no_error(error);
    g_assert_cmpint(n_read, ==, n_blocks);
    finish_and_check(&recording, 0);
}

static void resume(Recording *recording)
{
    /* What was not committed dies with the writer. */
    KYMO_WRITE(recording->writer, "DELETE FROM nodes WHERE level = ?", KYMO_INT(0));
    kymo_writer_free(recording->writer);
    g_autoptr(GError) error = NULL;
    recording->writer = kymo_writer_resume(recording->path, &error);
    g_assert_no_error(error);
    kymo_story_resume(recording->story, recording->writer);
}

static void test_resumed(gconstpointer seed)
{
    Recording recording = start_random(seed);
    for (int round = 0; round < 4; round++) {
        write_up_to(&recording, round % 2 ? 150 : 3);
        resume(&recording);
    }
    write_up_to(&recording, 100);
    finish_and_check(&recording, QUERIES);
}

static void test_flight(gconstpointer seed)
{
    Recording recording = start_random(seed);
    recording.story->is_flight = TRUE;
    g_assert_true(kymo_writer_start_flight(recording.writer, NULL));
    gint64 most_bytes = g_rand_int_range(recording.story->random, 80, 140) << 10, dropped = 0;
    for (int round = 0; round < 12 || dropped == 0; round++) {
        kymo_story_write_random(recording.story, 50);
        kymo_writer_keep_newest(recording.writer, most_bytes);
        write_up_to(&recording, 1);
        if (round % 4 == 3)
            check(&recording, QUERIES / 2);
        if (round == 6)
            resume(&recording);
        kymo_writer_select_numbers(recording.writer, &dropped,
                                   "SELECT sum(first_block_page) FROM threads", NULL, 0);
    }
    finish_and_check(&recording, QUERIES);
}

/* One connection answers throughout, from whatever it has kept of the earlier readings. */
static void test_followed(gconstpointer seed)
{
    Recording recording = start_random(seed);
    gboolean is_flight = recording.story->is_flight = GPOINTER_TO_UINT(seed) % 2 == 0;
    g_assert_true(!is_flight || kymo_writer_start_flight(recording.writer, NULL));
    write_up_to(&recording, 1);
    kymo_writer_set_meta(recording.writer, "end_ns", KYMO_INT(-KYMO_MAX_TIME_NS));
    g_autoptr(KymoTrace) leader = kymo_trace_open(recording.path, NULL);
    g_autoptr(KymoTrace) twin = kymo_trace_open_twin(leader, NULL);
    for (int round = 0; round < 10; round++) {
        kymo_story_write_random(recording.story, 30);
        if (is_flight)
            kymo_writer_keep_newest(recording.writer, 120 << 10);
        write_up_to(&recording, 1);
        g_assert_true(kymo_trace_catch_up(leader, NULL));
        kymo_trace_adopt(twin, kymo_trace_get_info(leader));
        g_autoptr(KymoExpected) expected =
            kymo_expected_new(recording.path, (KymoStory *[]){recording.story, NULL}, round);
        KymoExpected followed = *expected;
        followed.trace = twin;
        kymo_check_all(&followed, QUERIES / 8);
    }
    g_clear_pointer(&twin, kymo_trace_free);
    g_clear_pointer(&leader, kymo_trace_free);
    finish_and_check(&recording, 0);
}

static void test_folding(gconstpointer seed)
{
    Recording recording = start(GPOINTER_TO_UINT(seed), (KymoStoryShape){.pid = 100,
                                                                         .n_threads = 2,
                                                                         .n_block_sites = 12,
                                                                         .n_block_names = 9,
                                                                         .max_depth = 16,
                                                                         .page_records = 4000,
                                                                         .is_steady = TRUE});
    kymo_story_write_random(recording.story, 80);
    kymo_story_finish(recording.story, recording.writer, recording.path);
    g_autoptr(KymoStory) story = recording.story;
    g_autoptr(KymoExpected) expected =
        kymo_expected_new(recording.path, (KymoStory *[]){story, NULL}, GPOINTER_TO_UINT(seed));
    g_autoptr(KymoTotals) totals = kymo_check_totals(expected, &KYMO_TOTALS_QUERY_ALL);
    gint64 folded_ns = 0;
    for (gsize i = 0; i < totals->n_paths; i++)
        folded_ns += totals->paths[i].folded_ns;
    g_assert_cmpint(folded_ns, >, 0);
    g_assert_cmpuint(totals->n_paths, <=, KYMO_STORED_PATHS);
    for (int i = 0; i < 12; i++)
        kymo_check_random_totals(expected, 1);
}

enum { SHORT_BLOCKS = 300000, LONG_NS = 700, SPIKE = 1000 };

/* Returns the time of the one long block, and of the one spike. */
static gint64 write_needle_in_haystack(KymoStory *story)
{
    KymoStoryThread *thread = story->threads;
    int needle = g_rand_int_range(story->random, 0, SHORT_BLOCKS);
    gint64 needle_ns = 0;
    for (int i = 0; i < SHORT_BLOCKS; i++) {
        if (i == needle)
            needle_ns = thread->now_ns;
        kymo_story_begin(story, thread, KYMO_LINE_BLOCK + (i == needle));
        kymo_story_point(story, thread, KYMO_LINE_COUNTER,
                         (KymoValue){KYMO_VALUE_INT, .integer = i == needle ? SPIKE : i % 7});
        thread->now_ns += i == needle ? LONG_NS : i % 5;
        kymo_story_end(story, thread, FALSE);
        thread->now_ns += i % 3;
        if (i % 1000 == 999)
            kymo_story_turn_page(story, thread);
    }
    return needle_ns;
}

static void test_needle_shows_at_every_zoom(gconstpointer seed)
{
    enum { WIDTH = 500 };
    Recording recording =
        start(GPOINTER_TO_UINT(seed),
              (KymoStoryShape){.pid = 100, .n_threads = 1, .n_block_sites = 2, .n_block_names = 2});
    g_autoptr(KymoStory) story = recording.story;
    gint64 needle_ns = write_needle_in_haystack(story);
    kymo_story_finish(story, recording.writer, recording.path);
    g_autoptr(KymoExpected) expected =
        kymo_expected_new(recording.path, (KymoStory *[]){story, NULL}, 0);
    for (gint64 pixel_ns = 1; pixel_ns < 10 * story->threads->now_ns; pixel_ns *= 5) {
        for (KymoStream stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
            gint64 from_ns = needle_ns - WIDTH / 2 * pixel_ns;
            KymoRunQuery query = {1, stream, from_ns, from_ns + WIDTH * pixel_ns, pixel_ns, 0, 99};
            g_autoptr(KymoRuns) runs = kymo_check_runs(expected, &query);
            g_assert_cmpuint(runs->n_runs, <=, 4 * WIDTH);
            guint n_showing = 0;
            for (const KymoRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
                n_showing += stream == KYMO_STREAM_POINTS
                                 ? run->max == SPIKE
                                 : run->descriptor == story->id_of_line[KYMO_LINE_BLOCK + 1];
            g_assert_cmpuint(n_showing, ==, 1);
        }
    }
}

static void test_nearest_among_empty_blocks(void)
{
    Recording recording = start(
        1, (KymoStoryShape){.pid = 100, .n_threads = 1, .n_block_sites = 1, .n_block_names = 1});
    g_autoptr(KymoStory) story = recording.story;
    static const gint64 times_ns[] = {0, 1, 10000};
    for (gsize i = 0; i < G_N_ELEMENTS(times_ns); i++) {
        story->threads->now_ns = times_ns[i];
        kymo_story_begin(story, story->threads, KYMO_LINE_BLOCK);
        kymo_story_end(story, story->threads, FALSE);
    }
    kymo_story_turn_page(story, story->threads);
    kymo_story_finish(story, recording.writer, recording.path);
    g_autoptr(KymoTrace) trace = kymo_trace_open(recording.path, NULL);
    for (gint64 time_ns = -1; time_ns <= 2; time_ns++) {
        g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new_at(trace, 1, 0, time_ns, 5);
        const KymoBlock *block = kymo_block_cursor_next(cursor, NULL);
        g_assert_nonnull(block);
        g_assert_cmpint(block->start_ns, ==, time_ns > 0);
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_test_add_seeds("/format/finished-trace-agrees-with-a-scan", 16, test_finished);
    kymo_test_add_seeds("/format/deep-stack-agrees-with-a-scan", 3, test_deep);
    kymo_test_add_seeds("/format/unfinished-recording-agrees-with-a-scan", 12, test_unfinished);
    kymo_test_add_seeds("/format/open-recording-may-grow", 6, test_growing);
    kymo_test_add_seeds("/format/followed-recording-agrees-with-a-scan", 6, test_followed);
    kymo_test_add_seeds("/format/resumed-recording-agrees-with-a-scan", 10, test_resumed);
    kymo_test_add_seeds("/format/flight-recording-agrees-with-a-scan", 10, test_flight);
    kymo_test_add_seeds("/format/folded-paths-lose-no-time", 2, test_folding);
    kymo_test_add_seeds("/format/long-block-and-spike-show-at-every-zoom", 2,
                        test_needle_shows_at_every_zoom);
    g_test_add_func("/format/nearest-among-empty-blocks", test_nearest_among_empty_blocks);
    return g_test_run();
}
