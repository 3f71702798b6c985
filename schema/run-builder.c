#include "schema/run-builder.h"

#include <math.h>
#include <string.h>

/* gcc would pair a run's fields in vector registers, which stalls on the stores before. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC optimize("no-tree-slp-vectorize")
#endif

enum { MAX_RUN_TEXT = 160 };

/* A lane that gets this many runs at once is dense, and gets room for a run in each cell. */
enum { MANY_RUNS = 16, RUNS_AT_A_TIME = 256, WIDEST_CELLS = 16384 };

static void lane_clear(gpointer lane)
{
    g_free(((KymoLane *)lane)->runs);
}

void kymo_run_builder_init(KymoRunBuilder *builder, const KymoRunQuery *window,
                           const KymoDescriptor *descriptors)
{
    *builder = (KymoRunBuilder){.window = *window, .descriptors = descriptors};
    builder->window.pixel_ns = (gint64)1 << (g_bit_storage(MAX(window->pixel_ns, 1)) - 1);
    builder->lanes = g_array_new(FALSE, FALSE, sizeof(KymoLane));
    g_array_set_clear_func(builder->lanes, lane_clear);
    builder->texts = g_string_chunk_new(1024);
}

void kymo_run_builder_clear(KymoRunBuilder *builder)
{
    g_array_unref(builder->lanes);
    kymo_index_map_clear(&builder->point_lanes);
    g_clear_pointer(&builder->texts, g_string_chunk_free);
}

static inline KymoLane *lane_at(KymoRunBuilder *builder, guint32 index)
{
    while (G_UNLIKELY(index >= builder->lanes->len))
        g_array_append_vals(builder->lanes, &(KymoLane){.joins_until = G_MININT64}, 1);
    return &g_array_index(builder->lanes, KymoLane, index);
}

KymoLane *kymo_run_builder_reach(KymoRunBuilder *builder, guint32 depth)
{
    return lane_at(builder, depth - builder->window.first_lane);
}

static void reserve(KymoLane *lane, gsize more, gsize usual)
{
    if (lane->n_runs + more <= lane->capacity)
        return;
    lane->capacity = MAX(2 * (lane->n_runs + more), usual);
    lane->runs = g_renew(KymoRun, lane->runs, lane->capacity);
}

static void copy_last(const KymoLane *lane, KymoRun *copy)
{
    *copy = lane->last;
    copy->text = copy->count == 1 ? copy->text : NULL;
}

static const char *keep_text(GStringChunk *texts, const char *text)
{
    gsize size = strnlen(text, MAX_RUN_TEXT);
    while ((text[size] & 0xc0) == 0x80)
        size--;
    return g_string_chunk_insert_len(texts, text, (gssize)size);
}

static inline gint64 end_of_cell(gint64 time_ns, gint64 cell_ns)
{
    return (time_ns | (cell_ns - 1)) + 1;
}

static inline gint64 choose(gint64 mask, gint64 if_set, gint64 if_clear)
{
    return if_clear ^ ((if_set ^ if_clear) & mask);
}

/* KymoLane.joins_until for a run that has just started. */
static inline gint64 open_until(const KymoRun *run, gint64 cell_ns)
{
    return choose(-(gint64)kymo_is_narrow(run->start_ns, run->end_ns, cell_ns),
                  end_of_cell(run->start_ns, cell_ns), G_MININT64);
}

static void start_run(KymoRunBuilder *builder, KymoLane *lane, const KymoRun *run)
{
    if (lane->last.count > 0) {
        reserve(lane, 1, 0);
        copy_last(lane, &lane->runs[lane->n_runs++]);
    }
    lane->last = *run;
    lane->last.text = run->text ? keep_text(builder->texts, run->text) : NULL;
    lane->joins_until = open_until(run, builder->window.pixel_ns);
}

static inline gboolean has_lane(const KymoRunQuery *window, guint32 lane)
{
    return lane >= window->first_lane && lane <= window->last_lane;
}

static inline void add_block_run(KymoRunBuilder *builder, const KymoRun *run)
{
    const KymoRunQuery *window = &builder->window;
    if (!has_lane(window, run->lane) || run->end_ns < window->from_ns ||
        run->start_ns > window->to_ns)
        return;
    KymoLane *lane = lane_at(builder, run->lane - window->first_lane);
    if (kymo_joins(lane->joins_until, run->start_ns, run->end_ns, window->pixel_ns)) {
        kymo_run_join(&lane->last, run->end_ns, run->count, run->busy_ns, run->longest_ns,
                      &run->descriptor);
        lane->last.unfinished |= run->unfinished;
    } else {
        start_run(builder, lane, run);
    }
}

void kymo_run_builder_add_block(KymoRunBuilder *builder, const KymoBlock *block)
{
    KymoRun run = {.start_ns = block->start_ns,
                   .end_ns = block->end_ns,
                   .count = 1,
                   .lane = block->depth,
                   .descriptor = block->descriptor,
                   .text = block->text};
    run.busy_ns = run.longest_ns = block->end_ns - block->start_ns;
    run.unfinished = block->unfinished;
    add_block_run(builder, &run);
}

void kymo_run_builder_add_page(KymoRunBuilder *builder, const KymoBlockPage *page)
{
    const KymoRunQuery window = builder->window;
    const KymoPageBlock *end = page->blocks + page->n_blocks;
    KymoLane *lanes = (KymoLane *)builder->lanes->data;
    guint32 n_lanes = builder->lanes->len;
    for (const KymoPageBlock *block = page->blocks + 1; block < end; block++) {
        gint64 start_ns = block->start_ns, end_ns = block->end_ns;
        guint32 index = block->depth - window.first_lane;
        if (G_UNLIKELY(start_ns > window.to_ns))
            break;
        /* Most blocks only join a run, which was in the window. */
        if (G_LIKELY(index < n_lanes && block->flags == 0 &&
                     kymo_joins(lanes[index].joins_until, start_ns, end_ns, window.pixel_ns))) {
            kymo_run_join(&lanes[index].last, end_ns, 1, end_ns - start_ns, end_ns - start_ns,
                          &page->descriptors[block->code]);
        } else if (end_ns >= window.from_ns && !(block->flags & KYMO_BLOCK_OPEN)) {
            KymoBlock whole = {.descriptor = page->descriptors[block->code],
                               .start_ns = start_ns,
                               .end_ns = end_ns,
                               .depth = block->depth,
                               .unfinished = (block->flags & KYMO_BLOCK_UNFINISHED) != 0,
                               .text = page->labels ? page->labels[block - page->blocks] : NULL};
            kymo_run_builder_add_block(builder, &whole);
            lanes = (KymoLane *)builder->lanes->data;
            n_lanes = builder->lanes->len;
        }
    }
}

/* fmin() and fmax() would be calls. */
static inline void widen(KymoRun *run, double min, double max)
{
    if (G_UNLIKELY(isnan(run->min))) {
        run->min = min;
        run->max = max;
    }
    run->min = min < run->min ? min : run->min;
    run->max = max > run->max ? max : run->max;
}

static inline __attribute__((always_inline)) void add_point_run(KymoRunBuilder *builder,
                                                                const KymoRun *run)
{
    const KymoRunQuery *window = &builder->window;
    gboolean is_before = run->end_ns < window->from_ns;
    if (!has_lane(window, run->lane) || run->start_ns > window->to_ns ||
        (is_before && builder->descriptors[run->lane].kind != KYMO_KIND_COUNTER))
        return;
    guint32 index = kymo_index_map_find(&builder->point_lanes, run->lane);
    if (index == KYMO_NO_INDEX)
        index = kymo_index_map_add(&builder->point_lanes, run->lane, builder->lanes->len);
    KymoLane *lane = lane_at(builder, index);
    KymoRun *last = &lane->last;
    if (is_before) {
        *last = *run;
        last->text = NULL;
    } else if (kymo_joins(lane->joins_until, run->start_ns, run->end_ns, window->pixel_ns)) {
        last->end_ns = run->end_ns;
        last->count += run->count;
        widen(last, run->min, run->max);
        last->last = run->last;
    } else {
        KymoRun copy = *run; /* so that the original can stay in registers */
        start_run(builder, lane, &copy);
    }
}

static inline double number_of(const KymoValue *value)
{
    return value->type == KYMO_VALUE_INT    ? (double)value->integer
           : value->type == KYMO_VALUE_REAL ? value->real
                                            : 0;
}

void kymo_run_builder_add_points(KymoRunBuilder *builder, const KymoPoint *points, gsize count)
{
    const KymoRunQuery window = builder->window;
    for (const KymoPoint *point = points, *end = points + count; point < end;) {
        KymoRun run = {.start_ns = point->time_ns,
                       .end_ns = point->time_ns,
                       .count = 1,
                       .lane = point->descriptor,
                       .descriptor = point->descriptor,
                       .text = point->value.type == KYMO_VALUE_TEXT ? point->value.text : NULL};
        run.min = run.max = run.last = number_of(&point->value);
        /* Its neighbours in the cell would all join it. */
        gint64 last_ns = run.start_ns < window.from_ns
                             ? G_MININT64
                             : MIN(end_of_cell(run.start_ns, window.pixel_ns) - 1, window.to_ns);
        for (point++; point < end && point->descriptor == run.lane && point->time_ns <= last_ns;
             point++) {
            run.end_ns = point->time_ns;
            run.count++;
            run.last = number_of(&point->value);
            widen(&run, run.last, run.last);
        }
        add_point_run(builder, &run);
    }
}

/* add_block_run() for the runs of one depth, from one that is in the window up to one that is not,
 * which it returns. A view of dense lanes spends its time here. */
static const KymoRun *add_lane_runs(KymoRunBuilder *builder, const KymoRun *run, const KymoRun *end)
{
    const KymoRunQuery *window = &builder->window;
    const gint64 cell_ns = window->pixel_ns, to_ns = window->to_ns;
    const guint32 depth = run->lane;
    guint64 n_cells = ((guint64)to_ns - (guint64)window->from_ns) / cell_ns;
    KymoLane *lane = lane_at(builder, depth - window->first_lane);
    if (lane->last.count == 0)
        start_run(builder, lane, run++);
    gsize most = MIN(end - run, RUNS_AT_A_TIME);
    gboolean is_dense = most >= MANY_RUNS && run[MANY_RUNS - 1].lane == depth;
    most = is_dense ? most : MIN(most, MANY_RUNS);
    reserve(lane, most + 1, is_dense && n_cells < WIDEST_CELLS ? n_cells * 5 / 4 + most : 0);
    KymoRun *last = &lane->runs[lane->n_runs];
    copy_last(lane, last);
    gint64 joins_until = lane->joins_until;
    for (end = run + most; run < end && run->lane == depth && run->start_ns <= to_ns; run++) {
        kymo_runs_prefetch(run);
        /* Whether it joins is as good as random, so masks decide instead of branches. */
        gint64 joins = -(gint64)kymo_joins(joins_until, run->start_ns, run->end_ns, cell_ns);
        gint64 stays_longest = joins & -(gint64)(run->longest_ns <= last->longest_ns);
        KymoRun *next = last + 1 + joins;
        next->start_ns = choose(joins, last->start_ns, run->start_ns);
        next->end_ns = run->end_ns;
        next->count = run->count + (joins & last->count);
        next->lane = depth;
        next->descriptor = choose(stays_longest, last->descriptor, run->descriptor);
        next->busy_ns = run->busy_ns + (joins & last->busy_ns);
        next->longest_ns = choose(stays_longest, last->longest_ns, run->longest_ns);
        next->unfinished = run->unfinished | (gboolean)(joins & last->unfinished);
        next->text =
            G_UNLIKELY(run->text != NULL) && !joins ? keep_text(builder->texts, run->text) : NULL;
        joins_until = choose(joins, joins_until, open_until(run, cell_ns));
        last = next;
    }
    lane->joins_until = joins_until;
    lane->n_runs = last - lane->runs;
    lane->last = *last;
    return run;
}

/* After a merge, a summary's lanes of points are in no order. */
static void add_point_runs(KymoRunBuilder *builder, const KymoRun *run, const KymoRun *end)
{
    for (; run < end; run++) {
        kymo_runs_prefetch(run);
        gboolean is_outdated =
            run + 1 < end && run[1].lane == run->lane && run[1].end_ns < builder->window.from_ns;
        if (!is_outdated)
            add_point_run(builder, run);
    }
}

void kymo_run_builder_add_runs(KymoRunBuilder *builder, const KymoRuns *runs)
{
    const KymoRunQuery *window = &builder->window;
    if (runs->n_runs > 0 && window->stream == KYMO_STREAM_POINTS) {
        add_point_runs(builder, runs->runs, runs->runs + runs->n_runs);
        return;
    }
    for (gsize i = 0; i < runs->n_runs && runs->runs[i].lane <= window->last_lane;) {
        const KymoRun *run = &runs->runs[i];
        if (run->lane < window->first_lane || run->start_ns > window->to_ns)
            i = kymo_runs_count_before(runs, i, run->lane, G_MAXINT64);
        else if (run->end_ns < window->from_ns)
            i = kymo_runs_count_before(runs, i, run->lane, window->from_ns);
        else
            i = add_lane_runs(builder, run, runs->runs + runs->n_runs) - runs->runs;
    }
}

static int compare_lanes(gconstpointer a, gconstpointer b)
{
    guint32 first = ((const KymoLane *)a)->last.lane, second = ((const KymoLane *)b)->last.lane;
    return (first > second) - (first < second);
}

KymoRuns *kymo_run_builder_finish(KymoRunBuilder *builder)
{
    if (builder->window.stream == KYMO_STREAM_POINTS)
        g_array_sort(builder->lanes, compare_lanes);
    gsize total = 0;
    for (guint i = 0; i < builder->lanes->len; i++)
        total += lane_at(builder, i)->n_runs + (lane_at(builder, i)->last.count > 0);
    KymoRuns *runs = g_new(KymoRuns, 1);
    *runs = (KymoRuns){g_new(KymoRun, total), 0, g_steal_pointer(&builder->texts)};
    for (guint i = 0; i < builder->lanes->len; i++) {
        const KymoLane *lane = lane_at(builder, i);
        if (lane->n_runs > 0)
            memcpy(runs->runs + runs->n_runs, lane->runs, lane->n_runs * sizeof(KymoRun));
        runs->n_runs += lane->n_runs;
        if (lane->last.count > 0)
            copy_last(lane, &runs->runs[runs->n_runs++]);
    }
    return runs;
}

void kymo_runs_free(KymoRuns *runs)
{
    if (runs == NULL)
        return;
    g_free(runs->runs);
    g_string_chunk_free(runs->texts);
    g_free(runs);
}
