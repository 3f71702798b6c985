/* A search must give the block that a look at every block would, and so must a step to a relative.
 */
#include "schema/search.h"
#include "tests/proof/expected.h"
#include "viewer/analysis/relatives.h"

static gboolean is_before(const KymoBlock *block, KymoMatch match)
{
    if (block->start_ns != match.start_ns)
        return block->start_ns < match.start_ns;
    return block->thread != match.thread ? block->thread < match.thread
                                         : block->ordinal < match.ordinal;
}

static KymoMatch match_of(const KymoBlock *block)
{
    return (KymoMatch){block->start_ns, block->thread, block->ordinal};
}

static gboolean matches(const KymoSearch *search, const KymoBlock *block)
{
    return search->descriptors[block->descriptor] &&
           (search->label == NULL || (block->text && strcasestr(block->text, search->label)));
}

static gboolean is_better(const KymoSearch *search, const KymoBlock *block, const KymoBlock *best)
{
    if (search->goal == KYMO_SEARCH_SLOWEST)
        return best == NULL || block->end_ns - block->start_ns > best->end_ns - best->start_ns;
    if (search->goal == KYMO_SEARCH_PREVIOUS)
        return is_before(block, search->from) && (best == NULL || is_before(best, match_of(block)));
    KymoMatch just_after = search->from;
    just_after.ordinal++;
    return !is_before(block, just_after) && (best == NULL || is_before(block, match_of(best)));
}

static void check_search(const KymoExpected *expected, const KymoSearch *search)
{
    g_autoptr(GError) error = NULL;
    KymoMatch match;
    kymo_trace_search(expected->trace, search, &match, &error);
    g_assert_no_error(error);
    KymoBlock best = {0}, found = {0};
    for (guint32 id = 1; id <= expected->info->n_threads; id++) {
        if (expected->threads[id].kept_from_ns == G_MAXINT64)
            continue;
        for (gsize i = 0; i < expected->threads[id].n_blocks; i++) {
            KymoBlock block = expected->threads[id].blocks[i].block;
            block.thread = id;
            if (matches(search, &block) && is_better(search, &block, best.thread ? &best : NULL))
                best = block;
            if (id == match.thread && block.ordinal == match.ordinal && matches(search, &block))
                found = block;
        }
    }
    g_assert_cmpuint(found.thread, ==, match.thread);
    g_assert_cmpint(found.thread != 0, ==, best.thread != 0);
    g_assert_cmpint(found.end_ns - found.start_ns, ==, best.end_ns - best.start_ns);
    if (search->goal != KYMO_SEARCH_SLOWEST) {
        g_assert_cmpuint(found.thread, ==, best.thread);
        g_assert_cmpint(found.ordinal, ==, best.ordinal);
    }
}

static void check_next_relative(const KymoExpected *expected, guint32 thread, gsize index)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    KymoBlock block = wanted->blocks[index].block;
    block.thread = thread;
    do
        index++;
    while (index < wanted->n_blocks && wanted->blocks[index].block.depth > block.depth);
    g_autoptr(GError) error = NULL;
    gboolean found = kymo_block_step(expected->trace, &block, KYMO_RELATIVE_NEXT, &error);
    g_assert_no_error(error);
    g_assert_cmpint(found, ==, index < wanted->n_blocks);
    if (found)
        g_assert_cmpint(block.ordinal, ==, wanted->blocks[index].block.ordinal);
}

void kymo_check_random_search(const KymoExpected *expected, guint32 thread)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    if (wanted->n_blocks == 0)
        return;
    gsize index = kymo_expected_pick(expected, wanted->n_blocks);
    const KymoBlock *some = &wanted->blocks[index].block;
    g_autofree guint8 *descriptors = g_new0(guint8, expected->info->n_descriptors + 1);
    guint rarity = 1 << kymo_expected_pick(expected, 8);
    for (guint32 id = 1; id <= expected->info->n_descriptors; id++)
        descriptors[id] = kymo_expected_pick(expected, rarity) == 0;
    descriptors[some->descriptor] |= kymo_expected_pick(expected, 2);
    g_autofree char *label = some->text && *some->text ? g_ascii_strup(some->text, 2) : NULL;
    KymoSearch search = {.goal = kymo_expected_pick(expected, KYMO_SEARCH_SLOWEST + 1),
                         .from = {some->start_ns, thread, some->ordinal},
                         .descriptors = descriptors,
                         .label = label};
    if (kymo_expected_pick(expected, 2) == 0)
        search.from = (KymoMatch){.start_ns = kymo_expected_pick_time(expected, thread)};
    check_search(expected, &search);
    check_next_relative(expected, thread, index);
}
