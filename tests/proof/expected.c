#include "tests/proof/expected.h"

static void expect_blocks(KymoExpectedThread *wanted, const KymoStory *story,
                          const KymoStoryThread *told, const KymoThread *thread,
                          const guint32 *id_of_line)
{
    gint64 first_page = thread->first_page[KYMO_STREAM_BLOCKS];
    KymoStoryBlock *blocks = g_memdup2(told->blocks->data, told->blocks->len * sizeof *blocks);
    for (guint i = 0; i < told->blocks->len; i++) {
        KymoBlock *block = &blocks[i].block;
        if (blocks[i].end_page == G_MAXINT64) {
            block->end_ns = told->last_ns;
            block->unfinished = TRUE;
        }
        block->thread = thread->id;
        block->descriptor = id_of_line[block->descriptor];
        block->start_ns += story->shift_ns;
        block->end_ns += story->shift_ns;
        block->self_ns = block->end_ns - block->start_ns;
        if (block->parent != KYMO_NO_BLOCK)
            blocks[block->parent].block.self_ns -= block->self_ns;
    }
    for (guint i = 0; i < told->blocks->len; i++)
        if (blocks[i].end_page >= first_page)
            blocks[wanted->n_blocks++] = blocks[i];
    wanted->blocks = blocks;
    g_assert_cmpint(thread->n_blocks, ==, wanted->n_blocks);
    wanted->kept_from_ns = G_MININT64;
    if (first_page > 0 && wanted->n_blocks > 0)
        wanted->kept_from_ns =
            g_array_index(told->page_ends, gint64, first_page - 1) + story->shift_ns;
    /* A thread whose pages are all dropped has open blocks, but no time to add up or search. */
    if (first_page == thread->end_page[KYMO_STREAM_BLOCKS] && told->open->len > 0)
        wanted->kept_from_ns = G_MAXINT64;
}

static void expect_points(KymoExpectedThread *wanted, const KymoStory *story,
                          const KymoStoryThread *told, const KymoThread *thread,
                          const guint32 *id_of_line)
{
    wanted->points = g_new(KymoPoint, told->points->len);
    for (guint i = 0; i < told->points->len; i++) {
        const KymoStoryPoint *point = &g_array_index(told->points, KymoStoryPoint, i);
        if (point->page >= thread->first_page[KYMO_STREAM_POINTS])
            wanted->points[wanted->n_points++] =
                (KymoPoint){point->point.time_ns + story->shift_ns,
                            id_of_line[point->point.descriptor], point->point.value};
    }
}

/* Returns how many of the trace's threads are the story's. */
static guint expect_story(KymoExpected *expected, const KymoStory *story)
{
    const KymoTraceInfo *info = expected->info;
    guint n_lines = KYMO_LINE_BLOCK + story->shape.n_block_sites, n_found = 0;
    g_autofree guint32 *id_of_line = g_new0(guint32, n_lines);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        guint line = info->descriptors[id].line;
        g_autofree char *name = line < n_lines ? kymo_story_dup_name(story, line) : NULL;
        if (g_strcmp0(name, info->descriptors[id].name) == 0)
            id_of_line[line] = id;
    }
    for (guint i = 0; i < story->shape.n_threads; i++) {
        const KymoStoryThread *told = &story->threads[i];
        guint32 id = 1;
        while (id <= info->n_threads && info->threads[id].tid != told->tid)
            id++;
        if (id > info->n_threads) {
            g_assert_true(story->is_flight || told->blocks->len + told->points->len == 0);
            continue;
        }
        const KymoThread *thread = &info->threads[id];
        g_assert_true(story->is_flight || thread->first_page[0] + thread->first_page[1] == 0);
        expect_blocks(&expected->threads[id], story, told, thread, id_of_line);
        expect_points(&expected->threads[id], story, told, thread, id_of_line);
        n_found++;
    }
    return n_found;
}

KymoExpected *kymo_expected_new(const char *path, KymoStory *const *stories, guint32 seed)
{
    g_autoptr(GError) error = NULL;
    KymoExpected *expected = g_new(KymoExpected, 1);
    expected->trace = kymo_trace_open(path, &error);
    g_assert_no_error(error);
    expected->info = kymo_trace_get_info(expected->trace);
    expected->threads = g_new0(KymoExpectedThread, expected->info->n_threads + 1);
    expected->random = g_rand_new_with_seed(seed);
    guint n_found = 0;
    for (; *stories != NULL; stories++)
        n_found += expect_story(expected, *stories);
    g_assert_cmpuint(n_found, ==, expected->info->n_threads);
    return expected;
}

void kymo_expected_free(KymoExpected *expected)
{
    for (guint32 id = 1; id <= expected->info->n_threads; id++) {
        g_free(expected->threads[id].blocks);
        g_free(expected->threads[id].points);
    }
    g_free(expected->threads);
    g_rand_free(expected->random);
    kymo_trace_free(expected->trace);
    g_free(expected);
}

gint64 kymo_expected_pick_time(const KymoExpected *expected, guint32 thread)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    guint choice = kymo_expected_pick(expected, 16);
    gint64 time_ns = choice % 2 ? expected->info->threads[thread].start_ns
                                : expected->info->threads[thread].end_ns;
    if (choice < 11 && wanted->n_blocks > 0) {
        const KymoBlock *block =
            &wanted->blocks[kymo_expected_pick(expected, wanted->n_blocks)].block;
        time_ns = choice % 2 ? block->start_ns : block->end_ns;
    } else if (choice < 14 && wanted->n_points > 0) {
        time_ns = wanted->points[kymo_expected_pick(expected, wanted->n_points)].time_ns;
    }
    static const int offsets[] = {0, 0, 0, 0, 1, -1, 7, -300, 100000};
    return time_ns + offsets[kymo_expected_pick(expected, G_N_ELEMENTS(offsets))];
}

void kymo_expected_pick_range(const KymoExpected *expected, guint32 thread, gint64 *from_ns,
                              gint64 *to_ns)
{
    gint64 one = kymo_expected_pick_time(expected, thread);
    gint64 other = kymo_expected_pick(expected, 4) == 0 ? one + kymo_expected_pick(expected, 50)
                                                        : kymo_expected_pick_time(expected, thread);
    *from_ns = kymo_expected_pick(expected, 8) == 0 ? G_MININT64 : MIN(one, other);
    *to_ns = kymo_expected_pick(expected, 8) == 0 ? G_MAXINT64 : MAX(one, other);
}

void kymo_check_all(const KymoExpected *expected, guint n_queries)
{
    guint32 n_threads = expected->info->n_threads;
    for (guint32 id = 1; id <= n_threads; id++)
        kymo_check_scan(expected, id);
    kymo_totals_free(kymo_check_totals(expected, &KYMO_TOTALS_QUERY_ALL));
    /* A flight's oldest page counts the blocks that it inherits, even at the far edge of a range.
     */
    for (guint32 id = 1; id <= n_threads; id++) {
        gint64 kept_from_ns = expected->threads[id].kept_from_ns;
        if (kept_from_ns == G_MININT64 || kept_from_ns == G_MAXINT64)
            continue;
        KymoTotalsQuery query = {.from_ns = G_MININT64, .to_ns = kept_from_ns + 1};
        kymo_totals_free(kymo_check_totals(expected, &query));
    }
    for (guint i = 0; i < n_queries && n_threads > 0; i++) {
        guint32 thread = 1 + kymo_expected_pick(expected, n_threads);
        kymo_check_cursors(expected, thread);
        kymo_check_random_runs(expected, thread);
        kymo_check_random_totals(expected, thread);
        kymo_check_random_search(expected, thread);
    }
}

void kymo_check_trace(const char *path, KymoStory *const *stories, guint n_queries)
{
    g_autoptr(KymoExpected) expected =
        kymo_expected_new(path, stories, g_rand_int(stories[0]->random));
    kymo_check_all(expected, n_queries);
}
