/* Each run must sum up the next so many blocks or points of its lane, and together the runs must
 * leave out nothing that touches the range. */
#include "tests/proof/expected.h"

#include <math.h>

enum { FEW_PIXELS = 4, ROUGH_PIXELS = 100, LEAST_KEPT_TEXT = 100 };

static KymoRun run_of_block(const KymoBlock *block)
{
    KymoRun run = {.start_ns = block->start_ns,
                   .end_ns = block->end_ns,
                   .count = 1,
                   .lane = block->depth,
                   .descriptor = block->descriptor,
                   .text = block->text};
    run.busy_ns = run.longest_ns = block->end_ns - block->start_ns;
    run.unfinished = block->unfinished;
    return run;
}

static KymoRun run_of_point(const KymoPoint *point)
{
    KymoRun run = {.start_ns = point->time_ns,
                   .end_ns = point->time_ns,
                   .count = 1,
                   .lane = point->descriptor,
                   .descriptor = point->descriptor};
    if (point->value.type == KYMO_VALUE_TEXT)
        run.text = point->value.text;
    else if (point->value.type == KYMO_VALUE_INT)
        run.last = (double)point->value.integer;
    else if (point->value.type == KYMO_VALUE_REAL)
        run.last = point->value.real;
    return run;
}

/* A run for each block or point of the lane. */
static GArray *dup_singles(const KymoExpected *expected, const KymoRunQuery *query, guint32 lane)
{
    const KymoExpectedThread *wanted = &expected->threads[query->thread];
    gboolean of_blocks = query->stream == KYMO_STREAM_BLOCKS;
    GArray *singles = g_array_new(FALSE, FALSE, sizeof(KymoRun));
    for (gsize i = 0; i < (of_blocks ? wanted->n_blocks : wanted->n_points); i++) {
        KymoRun run =
            of_blocks ? run_of_block(&wanted->blocks[i].block) : run_of_point(&wanted->points[i]);
        if (run.lane == lane)
            g_array_append_val(singles, run);
    }
    return singles;
}

static gboolean is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static gboolean sums_up_blocks(const KymoRun *run, const KymoRun *singles)
{
    gint64 busy_ns = 0, longest_ns = 0;
    gboolean unfinished = FALSE, names_longest = FALSE;
    for (const KymoRun *single = singles; single < singles + run->count; single++) {
        busy_ns += single->busy_ns;
        longest_ns = MAX(longest_ns, single->busy_ns);
        unfinished |= single->unfinished;
        names_longest |=
            single->busy_ns == run->longest_ns && single->descriptor == run->descriptor;
    }
    return run->busy_ns == busy_ns && run->longest_ns == longest_ns &&
           run->unfinished == unfinished && names_longest;
}

static gboolean sums_up_points(const KymoRun *run, const KymoRun *singles)
{
    double min = NAN, max = NAN;
    for (const KymoRun *single = singles; single < singles + run->count; single++) {
        min = fmin(min, single->last);
        max = fmax(max, single->last);
    }
    return is_same(run->min, min) && is_same(run->max, max) && run->descriptor == run->lane &&
           is_same(run->last, singles[run->count - 1].last);
}

static gboolean has_its_text(const KymoRun *run, const char *whole)
{
    if (run->count > 1 || whole == NULL || run->text == NULL)
        return run->text == (run->count > 1 ? NULL : whole);
    return g_str_has_prefix(whole, run->text) && g_utf8_validate(run->text, -1, NULL) &&
           strlen(run->text) >= MIN(strlen(whole), LEAST_KEPT_TEXT);
}

static gboolean touches(const KymoRunQuery *query, const KymoRun *run)
{
    return run->end_ns >= query->from_ns && run->start_ns <= query->to_ns;
}

/* Whether the runs account for the singles from next on. */
static gboolean fit(const KymoRunQuery *query, const KymoRun *runs, gsize n_runs,
                    const GArray *singles, gsize next)
{
    const KymoRun *all = (const KymoRun *)singles->data;
    for (const KymoRun *run = runs; run < runs + n_runs; next += run++->count) {
        if (run->count < 1 || next + run->count > singles->len || !touches(query, run) ||
            run->start_ns != all[next].start_ns ||
            run->end_ns != all[next + run->count - 1].end_ns ||
            !has_its_text(run, all[next].text) ||
            !(query->stream == KYMO_STREAM_BLOCKS ? sums_up_blocks : sums_up_points)(run,
                                                                                     all + next))
            return FALSE;
    }
    return next == singles->len || all[next].start_ns > query->to_ns;
}

static void check_lane(const KymoExpected *expected, const KymoRunQuery *query, guint32 lane,
                       const KymoRun *runs, gsize n_runs)
{
    g_autoptr(GArray) singles = dup_singles(expected, query, lane);
    const KymoRun *all = (const KymoRun *)singles->data;
    gboolean is_counter = query->stream == KYMO_STREAM_POINTS &&
                          expected->info->descriptors[lane].kind == KYMO_KIND_COUNTER;
    const KymoRun *before = NULL;
    if (is_counter && n_runs > 0 && runs->end_ns < query->from_ns) {
        before = runs++;
        n_runs--;
    }
    for (const KymoRun *run = runs; run < runs + n_runs; run++)
        if (run->count > 1)
            g_assert_cmpint(run->end_ns - run->start_ns, <=, FEW_PIXELS * query->pixel_ns);

    /* The first run may reach back before the range. */
    gsize first = 0;
    while (first < singles->len && all[first].end_ns < query->from_ns)
        first++;
    while (!fit(query, runs, n_runs, singles, first)) {
        if (first == 0 || n_runs == 0 || all[first - 1].start_ns < runs->start_ns)
            g_error("lane %u of stream %d is wrong from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                    " at %" G_GINT64_FORMAT " ns a pixel",
                    lane, query->stream, query->from_ns, query->to_ns, query->pixel_ns);
        first--;
    }
    g_assert_cmpint(before != NULL, ==, is_counter && first > 0);
    if (before != NULL) {
        g_assert_cmpint(before->end_ns, ==, all[first - 1].end_ns);
        g_assert_true(is_same(before->last, all[first - 1].last));
    }
}

KymoRuns *kymo_check_runs(const KymoExpected *expected, const KymoRunQuery *query)
{
    g_autoptr(GError) error = NULL;
    /* A sketch that is asked for again and again must end as sharp as any answer. */
    KymoAllowance allowance = {.ran_out = TRUE};
    KymoRuns *runs = NULL;
    for (gint64 blocks = kymo_expected_pick(expected, 2) ? 1 : G_MAXINT32; allowance.ran_out;
         blocks *= 4) {
        allowance = (KymoAllowance){blocks, ROUGH_PIXELS, FALSE};
        kymo_runs_free(runs);
        runs = kymo_trace_sketch_runs(expected->trace, query, &allowance, &error);
        g_assert_no_error(error);
    }
    gboolean of_blocks = query->stream == KYMO_STREAM_BLOCKS;
    guint32 last =
        of_blocks ? expected->info->threads[query->thread].depths : expected->info->n_descriptors;
    gsize end = 0;
    for (guint32 lane = MAX(query->first_lane, !of_blocks); lane <= MIN(query->last_lane, last);
         lane++) {
        gsize first = end;
        while (end < runs->n_runs && runs->runs[end].lane == lane)
            end++;
        check_lane(expected, query, lane, first < end ? &runs->runs[first] : &(KymoRun){0},
                   end - first);
    }
    g_assert_cmpuint(end, ==, runs->n_runs);
    return runs;
}

void kymo_check_random_runs(const KymoExpected *expected, guint32 thread)
{
    for (KymoStream stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
        KymoRunQuery query = {.thread = thread, .stream = stream, .last_lane = G_MAXUINT32};
        kymo_expected_pick_range(expected, thread, &query.from_ns, &query.to_ns);
        query.pixel_ns = 1 + kymo_expected_pick(expected, 1 << kymo_expected_pick(expected, 14));
        if (kymo_expected_pick(expected, 8) == 0)
            query.pixel_ns <<= kymo_expected_pick(expected, 32);
        if (kymo_expected_pick(expected, 3) == 0) {
            query.first_lane = kymo_expected_pick(expected, 6);
            query.last_lane = query.first_lane + kymo_expected_pick(expected, 4);
        }
        kymo_runs_free(kymo_check_runs(expected, &query));
    }
}
