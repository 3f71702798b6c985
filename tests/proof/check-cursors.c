#include "schema/cursors.h"
#include "tests/proof/expected.h"

static void check_value(const KymoValue *value, const KymoValue *wanted)
{
    g_assert_cmpint(value->type, ==, wanted->type);
    if (value->type == KYMO_VALUE_TEXT)
        g_assert_cmpstr(value->text, ==, wanted->text);
    else if (value->type != KYMO_VALUE_NONE) /* by its bits, so NaN too */
        g_assert_cmpint(value->integer, ==, wanted->integer);
}

static const KymoBlock *next_block(KymoBlockCursor *cursor)
{
    g_autoptr(GError) error = NULL;
    const KymoBlock *block = kymo_block_cursor_next(cursor, &error);
    g_assert_no_error(error);
    return block;
}

static void check_block(const KymoBlock *block, const KymoBlock *wanted)
{
    g_assert_nonnull(block);
    g_assert_cmpint(block->ordinal, ==, wanted->ordinal);
    g_assert_cmpuint(block->thread, ==, wanted->thread);
    g_assert_cmpuint(block->descriptor, ==, wanted->descriptor);
    g_assert_cmpint(block->parent, ==, wanted->parent);
    g_assert_cmpint(block->start_ns, ==, wanted->start_ns);
    g_assert_cmpint(block->end_ns, ==, wanted->end_ns);
    g_assert_cmpint(block->self_ns, ==, wanted->self_ns);
    g_assert_cmpuint(block->depth, ==, wanted->depth);
    g_assert_cmpint(block->unfinished, ==, wanted->unfinished);
    g_assert_cmpstr(block->text, ==, wanted->text);
}

static void check_args(const KymoExpected *expected, KymoBlockCursor *cursor, const GArray *args)
{
    g_autoptr(GError) error = NULL;
    for (guint i = 0; args != NULL && i < args->len; i++) {
        const KymoArg *arg = kymo_block_cursor_next_arg(cursor, &error);
        g_assert_nonnull(arg);
        g_assert_cmpint(expected->info->descriptors[arg->key].line, ==,
                        g_array_index(args, KymoArg, i).key);
        check_value(&arg->value, &g_array_index(args, KymoArg, i).value);
    }
    g_assert_null(kymo_block_cursor_next_arg(cursor, &error));
    g_assert_no_error(error);
}

/* low and high are ordinals, or else times. */
static void check_blocks(const KymoExpected *expected, guint32 thread, gboolean by_ordinal,
                         gint64 low, gint64 high)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    g_autoptr(KymoBlockCursor) cursor =
        by_ordinal ? kymo_block_cursor_new_for_ordinals(expected->trace, thread, low, high)
                   : kymo_block_cursor_new(expected->trace, thread, low, high);
    for (gsize i = 0; i < wanted->n_blocks; i++) {
        const KymoBlock *block = &wanted->blocks[i].block;
        gint64 key = by_ordinal ? block->ordinal : block->start_ns;
        if (key >= low && key <= high) {
            check_block(next_block(cursor), block);
            check_args(expected, cursor, wanted->blocks[i].args);
        }
    }
    g_assert_null(next_block(cursor));
    g_assert_null(next_block(cursor));
}

static void check_points(const KymoExpected *expected, guint32 thread, gint64 from_ns, gint64 to_ns)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    g_autoptr(KymoPointCursor) cursor =
        kymo_point_cursor_new(expected->trace, thread, from_ns, to_ns);
    g_autoptr(GError) error = NULL;
    for (gsize i = 0; i < wanted->n_points; i++) {
        if (wanted->points[i].time_ns < from_ns || wanted->points[i].time_ns > to_ns)
            continue;
        const KymoPoint *point = kymo_point_cursor_next(cursor, &error);
        g_assert_nonnull(point);
        g_assert_cmpint(point->time_ns, ==, wanted->points[i].time_ns);
        g_assert_cmpuint(point->descriptor, ==, wanted->points[i].descriptor);
        check_value(&point->value, &wanted->points[i].value);
    }
    g_assert_null(kymo_point_cursor_next(cursor, &error));
    g_assert_no_error(error);
}

static gint64 distance(const KymoBlock *block, gint64 time_ns)
{
    return MAX(MAX(block->start_ns - time_ns, time_ns - block->end_ns), 0);
}

static void check_nearest(const KymoExpected *expected, guint32 thread)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    guint32 depth = kymo_expected_pick(expected, expected->info->threads[thread].depths + 1);
    gint64 time_ns = kymo_expected_pick_time(expected, thread), least_ns = G_MAXINT64;
    gint64 slack_ns = ((gint64)1 << kymo_expected_pick(expected, 30)) - 1;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_at(expected->trace, thread, depth, time_ns, slack_ns);
    const KymoBlock *found = next_block(cursor);
    for (gsize i = 0; i < wanted->n_blocks; i++) {
        const KymoBlock *block = &wanted->blocks[i].block;
        if (block->depth == depth)
            least_ns = MIN(least_ns, distance(block, time_ns));
        if (found != NULL && found->ordinal == block->ordinal) {
            check_block(found, block);
            check_args(expected, cursor, wanted->blocks[i].args);
        }
    }
    g_assert_cmpint(found != NULL, ==, least_ns <= slack_ns);
    if (found != NULL) {
        g_assert_cmpuint(found->depth, ==, depth);
        g_assert_cmpint(distance(found, time_ns), ==, least_ns);
    }
    g_assert_null(next_block(cursor));
}

void kymo_check_cursors(const KymoExpected *expected, guint32 thread)
{
    gint64 from_ns, to_ns;
    kymo_expected_pick_range(expected, thread, &from_ns, &to_ns);
    check_blocks(expected, thread, FALSE, from_ns, to_ns);
    check_points(expected, thread, from_ns, to_ns);
    gint64 first = kymo_expected_pick(expected, expected->info->threads[thread].next_ordinal + 2);
    check_blocks(expected, thread, TRUE, first, first + kymo_expected_pick(expected, 40));
    check_nearest(expected, thread);
}

static gboolean has_series(const KymoTraceInfo *info, guint32 descriptor, guint32 thread)
{
    for (guint32 i = 0; i < info->n_series; i++)
        if (info->series[i].descriptor == descriptor && info->series[i].thread == thread)
            return TRUE;
    return FALSE;
}

void kymo_check_scan(const KymoExpected *expected, guint32 thread)
{
    const KymoExpectedThread *wanted = &expected->threads[thread];
    const KymoThread *stored = &expected->info->threads[thread];
    g_assert_cmpint(stored->n_points, ==, wanted->n_points);
    for (gsize i = 0; i < wanted->n_blocks; i++) {
        g_assert_cmpuint(wanted->blocks[i].block.depth, <, stored->depths);
        g_assert_cmpint(wanted->blocks[i].block.start_ns, >=, stored->start_ns);
        g_assert_cmpint(wanted->blocks[i].block.end_ns, <=, stored->end_ns);
    }
    for (gsize i = 0; i < wanted->n_points; i++)
        g_assert_true(has_series(expected->info, wanted->points[i].descriptor, thread));
    check_blocks(expected, thread, FALSE, G_MININT64, G_MAXINT64);
    check_points(expected, thread, G_MININT64, G_MAXINT64);
}
