/* Every recorded block passes through here, so the usual path is kept to a few dozen instructions.
 */
#include "schema/page-sums.h"

#include <string.h>

/* gcc would pair these scattered sums in vector registers, which is slower. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC optimize("no-tree-slp-vectorize")
#endif

#define HOT static inline __attribute__((always_inline))

/* A descriptor's totals in one page, found by its code. */
typedef struct Row {
    gint64 count, sum_ns;
    gint64 nested_ns; /* inside another block of the name */
    gint64 children_ns;
    gint64 min_ns, max_ns;
    struct Row *named; /* the first row of this name */
    gint64 is_inside;  /* of that row: all ones while a block of the name is open */
    guint32 last_parent, last_path;
    const KymoDescriptor *descriptor;
} Row;

typedef struct {
    gint64 start_ns, children_ns;
    Row *row;
    gint64 was_inside;
    guint32 path;
    guint32 place; /* where it began, among the ops or the blocks */
} Frame;

typedef struct {
    KymoTally *tally;
    const KymoDescriptor *descriptors;
    Row *rows;
    guint32 n_rows;
    KymoIndexMap row_of_name;
    Frame *frames; /* the first stands for no block */
} Sums;

static void sums_init(Sums *sums, KymoTally *tally, const KymoDescriptor *descriptors,
                      gsize most_rows, Frame *frames)
{
    *sums = (Sums){.tally = tally,
                   .descriptors = descriptors,
                   .rows = g_new(Row, most_rows),
                   .n_rows = KYMO_FIRST_CODE,
                   .frames = frames};
    sums->frames[0] = (Frame){0};
}

static Row *add_row(Sums *sums, guint32 id)
{
    const KymoDescriptor *descriptor = &sums->descriptors[id];
    Row *row = &sums->rows[sums->n_rows];
    *row = (Row){
        .min_ns = G_MAXINT64,
        .max_ns = -1,
        .last_parent = KYMO_FOLDED,
        .descriptor = descriptor,
        .named =
            &sums->rows[kymo_index_map_add(&sums->row_of_name, descriptor->name_id, sums->n_rows)]};
    sums->n_rows++;
    return row;
}

static void sums_finish(Sums *sums, GArray *longest)
{
    KymoTotal batch[32];
    gsize count = 0;
    kymo_tally_path(sums->tally, 0)->total_ns += sums->frames[0].children_ns;
    for (const Row *row = sums->rows + KYMO_FIRST_CODE; row < sums->rows + sums->n_rows; row++) {
        KymoTotal total = {row->descriptor->id,
                           row->count,
                           row->sum_ns - row->nested_ns,
                           row->sum_ns - row->children_ns,
                           row->sum_ns,
                           row->min_ns,
                           row->max_ns};
        if (row->count > 0 || row->sum_ns > 0 || row->max_ns >= 0)
            batch[count++] = total;
        if (count == G_N_ELEMENTS(batch)) {
            kymo_tally_add_rows(sums->tally, batch, count);
            count = 0;
        }
        if (longest != NULL)
            g_array_append_val(longest, total);
    }
    kymo_tally_add_rows(sums->tally, batch, count);
    g_free(sums->rows);
    kymo_index_map_clear(&sums->row_of_name);
}

/* The top-level time of this page that the tally does not have yet. */
static gint64 pending_time(const Sums *sums, const Frame *top, gint64 now_ns)
{
    return sums->frames[0].children_ns +
           (top > sums->frames ? now_ns - sums->frames[1].start_ns : 0);
}

static G_GNUC_NO_INLINE guint32 look_up_path(const Sums *sums, const Frame *parent, Row *row,
                                             gint64 now_ns)
{
    guint32 path = kymo_tally_find_path(sums->tally, parent->path, row->descriptor->id);
    if (path == KYMO_FOLDED)
        path = kymo_tally_admit_path(sums->tally, parent->path, row->descriptor,
                                     parent > sums->frames ? now_ns - parent->start_ns
                                                           : KYMO_MAX_TIME_NS,
                                     pending_time(sums, parent, now_ns));
    if (path != KYMO_FOLDED) {
        row->last_parent = parent->path;
        row->last_path = path;
    }
    return path;
}

HOT guint32 path_of(const Sums *sums, const Frame *parent, Row *row, gint64 now_ns)
{
    if (parent->path == KYMO_FOLDED)
        return KYMO_FOLDED;
    return row->last_parent == parent->path ? row->last_path
                                            : look_up_path(sums, parent, row, now_ns);
}

static G_GNUC_NO_INLINE void fold(const Sums *sums, const Frame *parent, const Row *row,
                                  KymoPath block, gint64 now_ns)
{
    block.parent = parent->path;
    kymo_tally_fold(sums->tally, &block, row->descriptor, pending_time(sums, parent, now_ns));
}

/* What ends every block, with or without a frame of its own. */
HOT void add_time(const Sums *sums, Frame *parent, const Frame *block, gint64 dur_ns, gint64 count)
{
    Row *row = block->row;
    row->count += count;
    row->sum_ns += dur_ns;
    row->nested_ns += dur_ns & block->was_inside;
    if (block->path != KYMO_FOLDED) {
        KymoPath *path = kymo_tally_path(sums->tally, block->path);
        path->count += count;
        path->total_ns += dur_ns;
    } else if (G_UNLIKELY(parent->path != KYMO_FOLDED)) {
        fold(sums, parent, row,
             (KymoPath){.count = count, .total_ns = dur_ns, .folded_ns = block->children_ns},
             block->start_ns + dur_ns);
    }
    parent->children_ns += dur_ns;
}

HOT void note_length(Row *row, gint64 whole_ns)
{
    if (G_UNLIKELY(whole_ns < row->min_ns || whole_ns > row->max_ns)) {
        row->min_ns = MIN(row->min_ns, whole_ns);
        row->max_ns = MAX(row->max_ns, whole_ns);
    }
}

HOT Frame begin(const Sums *sums, const Frame *parent, Row *row, gint64 start_ns, guint32 place)
{
    return (Frame){start_ns, 0, row, row->named->is_inside, path_of(sums, parent, row, start_ns),
                   place};
}

HOT Frame *push(Frame *top, Frame block)
{
    block.row->named->is_inside = -1;
    top[1] = block;
    return top + 1;
}

HOT Frame *pop(const Sums *sums, Frame *top, gint64 end_ns, gint64 count)
{
    top->row->named->is_inside = top->was_inside;
    top->row->children_ns += top->children_ns;
    add_time(sums, top - 1, top, end_ns - top->start_ns, count);
    return top - 1;
}

/* The rest of this file up to kymo_sum_stored_page() is for pages that are being written. */

typedef struct {
    Sums sums;
    const KymoNewPage *page;
    KymoRunBuilder *runs;
    KymoPageOutcome *outcome;
} Writing;

static guint32 depth_of(const Writing *writing, const Frame *frame)
{
    return frame - writing->sums.frames - 1;
}

static guint32 index_of(const Writing *writing, guint32 op, guint32 depth)
{
    return kymo_index_of_begin(op, depth, writing->page->n_inherited);
}

static void add_to_runs(const Writing *writing, const KymoLongBlock *block, guint32 depth)
{
    const KymoNewPage *page = writing->page;
    const char *label = kymo_find_label(page->notes, page->n_notes, block->index);
    if (label == NULL && block->index <= page->n_inherited)
        label = page->inherited[block->index - 1].text;
    KymoBlock whole = {.descriptor = block->descriptor,
                       .start_ns = block->start_ns,
                       .end_ns = block->end_ns,
                       .depth = depth,
                       .unfinished = block->unfinished,
                       .text = label};
    kymo_run_builder_add_block(writing->runs, &whole);
}

static G_GNUC_NO_INLINE void start_run(const Writing *writing, const Row *row, gint64 start_ns,
                                       gint64 end_ns, guint32 place, const Frame *parent)
{
    guint32 depth = depth_of(writing, parent + 1);
    add_to_runs(writing,
                &(KymoLongBlock){.index = index_of(writing, place, depth),
                                 .descriptor = row->descriptor->id,
                                 .start_ns = start_ns,
                                 .end_ns = end_ns},
                depth);
}

/* For a block that began in this page and finished. */
HOT void add_whole(const Writing *writing, KymoLane *lane, gint64 cell_ns, const Frame *parent,
                   const Frame *block, gint64 end_ns)
{
    gint64 dur_ns = end_ns - block->start_ns;
    note_length(block->row, dur_ns);
    if (G_LIKELY(kymo_joins(lane->joins_until, block->start_ns, end_ns, cell_ns)))
        kymo_run_join(&lane->last, end_ns, 1, dur_ns, dur_ns, &block->row->descriptor->id);
    else
        start_run(writing, block->row, block->start_ns, end_ns, block->place, parent);
}

typedef struct {
    guint64 op;
    guint64 elapsed; /* before it, in 2^32ths of a nanosecond */
} Place;

/* Where blocks come fastest, a loop is making one childless block over and over. This takes the
 * repeats of block that only lengthen its run, with the sums in registers. */
static G_GNUC_NO_INLINE Place add_repeats(const Writing *writing, KymoLane *lane, Frame *parent,
                                          Frame block, Place next)
{
    const KymoOps *ops = writing->page->ops;
    const guint16 *codes = ops->ops;
    const guint32 *steps = ops->steps;
    const guint64 rate = ops->line.rate, first_op = next.op, last_pair = ops->n_ops - 2;
    const gint64 least_ns = block.row->min_ns,
                 most_ns = MIN(lane->last.longest_ns, block.row->max_ns);
    const gint64 until_ns = MAX(lane->joins_until, ops->line.first_ns) - ops->line.first_ns;
    guint32 pair, repeated;
    memcpy(&repeated, &codes[next.op], sizeof repeated);
    gint64 sum_ns = 0;
    for (; next.op <= last_pair; next.op += 2) {
        guint64 start = next.elapsed + steps[next.op] * rate,
                end = start + steps[next.op + 1] * rate;
        gint64 dur_ns = (gint64)((end >> 32) - (start >> 32));
        memcpy(&pair, &codes[next.op], sizeof pair);
        if (G_UNLIKELY(pair != repeated || dur_ns < least_ns || dur_ns > most_ns ||
                       (gint64)(start >> 32) >= until_ns))
            break;
        sum_ns += dur_ns;
        next.elapsed = end;
    }
    gint64 count = (gint64)(next.op - first_op) / 2;
    if (count > 0) {
        kymo_run_join(&lane->last, ops->line.first_ns + (gint64)(next.elapsed >> 32), count, sum_ns,
                      0, &block.row->descriptor->id);
        block.path = path_of(&writing->sums, parent, block.row, block.start_ns);
        add_time(&writing->sums, parent, &block, sum_ns, count);
    }
    return next;
}

static KymoLongBlock *inherited_at(const Writing *writing, guint32 depth)
{
    return &g_array_index(writing->outcome->long_blocks, KymoLongBlock, depth);
}

/* Ends a block that is inherited, or unfinished, or both. */
static G_GNUC_NO_INLINE Frame *pop_unusual(const Writing *writing, Frame *top,
                                           gboolean is_inherited, gint64 end_ns,
                                           gboolean unfinished)
{
    g_assert(top->row != NULL); /* the ops nest */
    guint32 depth = depth_of(writing, top);
    KymoLongBlock own = {index_of(writing, top->place, depth), top->row->descriptor->id,
                         .start_ns = top->start_ns};
    KymoLongBlock *block = is_inherited ? inherited_at(writing, depth) : &own;
    block->end_ns = end_ns;
    block->children_ns += top->children_ns;
    block->is_open = FALSE;
    block->unfinished = unfinished;
    if (is_inherited && depth > 0)
        block[-1].children_ns += top->start_ns - block->start_ns;
    note_length(top->row, end_ns - block->start_ns);
    add_to_runs(writing, block, depth);
    return pop(&writing->sums, top, end_ns, !is_inherited);
}

static Frame *push_inherited(Writing *writing)
{
    const KymoNewPage *page = writing->page;
    Sums *sums = &writing->sums;
    Frame *top = sums->frames;
    g_auto(KymoIndexMap) row_of = {0}; /* a deep stack is mostly the same few descriptors */
    g_array_set_size(writing->outcome->long_blocks, page->n_inherited);
    for (guint32 depth = 0; depth < page->n_inherited; depth++) {
        const KymoBlock *block = &page->inherited[depth];
        *inherited_at(writing, depth) = (KymoLongBlock){
            depth + 1, block->descriptor, .start_ns = block->start_ns, .is_open = TRUE};
        guint32 row = kymo_index_map_add(&row_of, block->descriptor, sums->n_rows);
        if (row == sums->n_rows)
            add_row(sums, block->descriptor);
        top = push(top, begin(sums, top, &sums->rows[row], page->node->start_ns, 0));
    }
    return top;
}

static void leave_open(Writing *writing, Frame *top, const Frame *top_inherited)
{
    for (const Frame *frame = writing->sums.frames + 1; frame <= top; frame++) {
        guint32 depth = depth_of(writing, frame);
        KymoLongBlock block = {index_of(writing, frame->place, depth),
                               frame->row->descriptor->id,
                               frame->start_ns,
                               0,
                               frame->children_ns,
                               .is_open = TRUE};
        if (frame <= top_inherited)
            inherited_at(writing, depth)->children_ns += frame->children_ns;
        else
            g_array_append_val(writing->outcome->long_blocks, block);
    }
    while (top > writing->sums.frames)
        top = pop(&writing->sums, top, writing->page->node->end_ns, top > top_inherited);
}

void kymo_sum_new_page(const KymoNewPage *page, KymoTally *tally, KymoRunBuilder *runs,
                       KymoPageOutcome *outcome)
{
    const KymoOps *ops = page->ops;
    Writing writing = {.page = page, .runs = runs, .outcome = outcome};
    Sums *sums = &writing.sums;
    g_byte_array_set_size(outcome->scratch,
                          (1 + page->n_inherited + page->node->count) * sizeof(Frame));
    sums_init(sums, tally, page->descriptors,
              ops->n_codes + MIN(page->n_inherited, page->n_descriptors),
              (Frame *)outcome->scratch->data);
    for (guint32 code = KYMO_FIRST_CODE; code < ops->n_codes; code++)
        add_row(sums, ops->dictionary[code]);

    Frame *top = push_inherited(&writing), *top_inherited = top, *highest = top;
    KymoLane *lane = kymo_run_builder_reach(runs, page->n_inherited); /* of top's children */
    const guint16 *codes = ops->ops;
    const guint32 *steps = ops->steps;
    const gint64 cell_ns = runs->window.pixel_ns, first_ns = ops->line.first_ns;
    const guint64 rate = ops->line.rate, n_ops = ops->n_ops;
    guint64 elapsed = ops->line.fraction;
    for (guint64 i = 0; i < n_ops; i++) {
        elapsed += steps[i] * rate;
        gint64 time_ns = first_ns + (gint64)(elapsed >> 32);
        guint code = codes[i];
        if (code < KYMO_FIRST_CODE) {
            lane--;
            if (G_UNLIKELY(code == KYMO_OP_CUT || top == top_inherited)) {
                top =
                    pop_unusual(&writing, top, top == top_inherited, time_ns, code == KYMO_OP_CUT);
                top_inherited = MIN(top_inherited, top);
            } else {
                add_whole(&writing, lane, cell_ns, top - 1, top, time_ns);
                top = pop(sums, top, time_ns, 1);
            }
            continue;
        }
        Frame block = begin(sums, top, &sums->rows[code], time_ns, i);
        /* Most blocks have no children, and need no frame. */
        if (i + 1 < n_ops && codes[i + 1] == KYMO_OP_END) {
            elapsed += steps[++i] * rate;
            time_ns = first_ns + (gint64)(elapsed >> 32);
            add_whole(&writing, lane, cell_ns, top, &block, time_ns);
            add_time(sums, top, &block, time_ns - block.start_ns, 1);
            if (G_UNLIKELY(i + 2 < n_ops && codes[i + 1] == code && codes[i + 2] == KYMO_OP_END)) {
                Place next = add_repeats(&writing, lane, top, block, (Place){i + 1, elapsed});
                i = next.op - 1;
                elapsed = next.elapsed;
            }
            continue;
        }
        top = push(top, block);
        lane++;
        if (G_UNLIKELY(top > highest))
            lane = kymo_run_builder_reach(runs, depth_of(&writing, highest = top) + 1);
    }

    guint32 deepest = highest - sums->frames;
    outcome->depths = deepest + (kymo_run_builder_reach(runs, deepest)->last.count > 0);
    leave_open(&writing, top, top_inherited);
    sums_finish(sums, outcome->longest);
}

static gboolean is_before(const KymoPageBlock *block, gint64 from_ns)
{
    return block->end_ns <= from_ns && block->start_ns < from_ns;
}

/* Pushes the blocks that began before a range and reach into it. Its own are from first up to end.
 */
static Frame *push_earlier(const Sums *sums, const KymoPageBlock *blocks, guint32 first,
                           guint32 end, gint64 from_ns, gint64 low_ns)
{
    /* A parent that ends at from_ns still gives its path to a child that begins there. */
    guint32 innermost = first - 1, n_parents = first < end ? blocks[first].depth : 0;
    while (innermost > 0 && blocks[innermost].depth >= n_parents &&
           is_before(&blocks[innermost], from_ns))
        innermost = blocks[innermost].parent;
    for (guint32 i = innermost; i > 0; i = blocks[i].parent)
        sums->frames[blocks[i].depth + 1].place = i;
    Frame *top = sums->frames;
    for (guint32 place = 0; place != innermost;) {
        place = top[1].place;
        const KymoPageBlock *block = &blocks[place];
        if (!is_before(block, from_ns))
            note_length(&sums->rows[block->code], block->end_ns - block->start_ns);
        top = push(top, begin(sums, top, &sums->rows[block->code], low_ns, place));
    }
    return top;
}

void kymo_sum_stored_page(const KymoBlockPage *page, const KymoNode *node,
                          const KymoDescriptor *descriptors, gint64 from_ns, gint64 to_ns,
                          gboolean is_first, KymoTally *tally)
{
    Sums sums;
    g_autofree Frame *frames = g_new(Frame, page->n_blocks + 1);
    sums_init(&sums, tally, descriptors, page->n_codes, frames);
    for (guint32 code = KYMO_FIRST_CODE; code < page->n_codes; code++)
        add_row(&sums, page->descriptors[code]);

    const KymoPageBlock *blocks = page->blocks;
    gint64 low_ns = MAX(from_ns, node->start_ns), high_ns = MIN(to_ns, node->end_ns);
    guint32 first = kymo_block_page_find(page, from_ns), end = kymo_block_page_find(page, to_ns);
    guint32 first_counted = is_first ? 1 : MAX(first, page->first_new);
    Frame *top = push_earlier(&sums, blocks, first, end, from_ns, low_ns);
    for (guint32 i = first;; i++) {
        const KymoPageBlock *block = &blocks[i];
        while (top > sums.frames + (i < end ? block->depth : 0))
            top = pop(&sums, top, MIN(blocks[top->place].end_ns, high_ns),
                      top->place >= first_counted && !is_before(&blocks[top->place], from_ns));
        if (i >= end)
            break;
        note_length(&sums.rows[block->code], block->end_ns - block->start_ns);
        top =
            push(top, begin(&sums, top, &sums.rows[block->code], MAX(block->start_ns, low_ns), i));
    }
    sums_finish(&sums, NULL);
}
