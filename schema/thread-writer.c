#include "schema/thread-writer.h"

#include "schema/pyramid.h"
#include "schema/tally.h"

#include <string.h>

struct KymoThreadWriter {
    KymoWriter *writer;
    KymoThread thread; /* its name is not kept */
    gint64 end_ns[KYMO_STREAM_COUNT];
    GArray *open; /* KymoBlock, outermost first; self_ns holds the time of finished children */
    /* The pages since the last node of level 2 are in one or the other. */
    KymoTally recent, earlier;
    gint64 recent_page, recent_ordinal; /* where recent starts */
    gboolean is_tally_whole;
    KymoIndexMap series;
};

static void open_block_clear(gpointer block)
{
    g_free((char *)((KymoBlock *)block)->text);
}

static KymoThreadWriter *thread_writer_new(KymoWriter *writer)
{
    KymoThreadWriter *self = g_new0(KymoThreadWriter, 1);
    self->writer = writer;
    self->open = g_array_new(FALSE, FALSE, sizeof(KymoBlock));
    g_array_set_clear_func(self->open, open_block_clear);
    kymo_tally_init(&self->recent, KYMO_STORED_PATHS, NULL);
    kymo_tally_init(&self->earlier, KYMO_STORED_PATHS, NULL);
    return self;
}

KymoThreadWriter *kymo_thread_writer_new_in_layer(KymoWriter *writer, KymoLayer layer,
                                                  const KymoThread *owner)
{
    KymoThreadWriter *self = thread_writer_new(writer);
    self->thread = (KymoThread){.process = owner->process,
                                .pid = owner->pid,
                                .tid = owner->tid,
                                .name = owner->name,
                                .start_ns = G_MAXINT64,
                                .end_ns = G_MININT64,
                                .layer = layer};
    self->thread.id = kymo_writer_add_thread(writer, &self->thread);
    self->thread.name = NULL;
    self->end_ns[KYMO_STREAM_BLOCKS] = self->end_ns[KYMO_STREAM_POINTS] = G_MININT64;
    self->is_tally_whole = TRUE;
    return self;
}

KymoThreadWriter *kymo_thread_writer_new(KymoWriter *writer, guint32 process, int pid, int tid,
                                         const char *name)
{
    return kymo_thread_writer_new_in_layer(
        writer, KYMO_LAYER_BLOCKS,
        &(KymoThread){.process = process, .pid = pid, .tid = tid, .name = name});
}

static void resume_open_block(sqlite3_stmt *row, gpointer data)
{
    KymoThreadWriter *self = data;
    guint32 n_descriptors;
    kymo_writer_get_descriptors(self->writer, &n_descriptors);
    KymoBlock block = {
        .ordinal = sqlite3_column_int64(row, 0),
        .descriptor = CLAMP(sqlite3_column_int64(row, 1), 1, n_descriptors),
        .start_ns = CLAMP(sqlite3_column_int64(row, 2), -KYMO_MAX_TIME_NS, self->thread.end_ns),
        .self_ns = CLAMP(sqlite3_column_int64(row, 3), 0, KYMO_MAX_TIME_NS)};
    if (n_descriptors > 0 && self->open->len < KYMO_MAX_DEPTH) {
        block.text = kymo_db_dup_text(row, 4);
        g_array_append_val(self->open, block);
    }
}

KymoThreadWriter *kymo_thread_writer_resume(KymoWriter *writer, guint32 thread)
{
    gint64 row[10];
    if (!kymo_writer_select_numbers(
            writer, row,
            KYMO_THREAD_SQL(thread,
                            "SELECT process, pid, tid, ts, end_ts, depths, next_ordinal, "
                            "end_block_page, end_point_page,"
                            "  min(end_ts, max(ts, ifnull((SELECT end_ts FROM main.nodes "
                            "WHERE thread = ?1 AND stream = 0"
                            "    AND level = 0 AND seq = end_block_page - 1), end_ts)))"
                            " FROM",
                            "WHERE id = ?1 AND NOT closed"),
            KYMO_PARAMETERS(KYMO_INT(thread))))
        return NULL;
    KymoThreadWriter *self = thread_writer_new(writer);
    self->thread = (KymoThread){.id = thread,
                                .process = row[0],
                                .pid = (int)row[1],
                                .tid = (int)row[2],
                                .start_ns = row[3],
                                .end_ns = row[4],
                                .depths = row[5],
                                .next_ordinal = row[6],
                                .end_page = {row[7], row[8]}};
    if (row[7] == 0 && row[8] == 0) {
        self->thread.start_ns = G_MAXINT64;
        self->thread.end_ns = G_MININT64;
    }
    self->end_ns[KYMO_STREAM_BLOCKS] = row[7] > 0 ? row[9] : G_MININT64;
    self->end_ns[KYMO_STREAM_POINTS] = self->thread.end_ns;
    kymo_writer_select(writer, resume_open_block, self,
                       "SELECT ordinal, descriptor, ts, children_dur, text FROM main.long_blocks"
                       " WHERE thread = ? AND end_ts IS NULL ORDER BY ordinal",
                       KYMO_PARAMETERS(KYMO_INT(thread)));
    return self;
}

void kymo_thread_writer_free(KymoThreadWriter *self)
{
    if (self == NULL)
        return;
    g_array_unref(self->open);
    kymo_tally_clear(&self->recent);
    kymo_tally_clear(&self->earlier);
    kymo_index_map_clear(&self->series);
    g_free(self);
}

const KymoThread *kymo_thread_writer_get_thread(const KymoThreadWriter *self)
{
    return &self->thread;
}

guint32 kymo_thread_writer_count_open(const KymoThreadWriter *self)
{
    return self->open->len;
}

void kymo_thread_writer_rename(KymoThreadWriter *self, const char *name)
{
    KYMO_WRITE(self->writer,
               KYMO_THREAD_SQL(self->thread.id, "UPDATE", "SET name = ? WHERE id = ?"),
               KYMO_STRING(name), KYMO_INT(self->thread.id));
}

static KymoTotals *take_totals(KymoTally *tally)
{
    KymoTotals *totals = kymo_tally_finish(tally);
    kymo_tally_init(tally, KYMO_STORED_PATHS, NULL);
    return totals;
}

static KymoTotals *take_recent(KymoThreadWriter *self)
{
    self->recent_page = self->thread.end_page[KYMO_STREAM_BLOCKS];
    self->recent_ordinal = self->thread.next_ordinal;
    return take_totals(&self->recent);
}

/* Totals at level 1 shorten the edges that a range must decode, but cost too much where nearly
 * every block has a path of its own. */
static KymoTotals *take_totals_if_cheap(KymoThreadWriter *self, KymoPlace place)
{
    enum { FEW_PATHS = 512, BLOCKS_A_PATH = 48 };
    gint64 n_blocks = self->thread.next_ordinal - self->recent_ordinal;
    if (!self->is_tally_whole || self->recent_page != kymo_place_first_page(place) ||
        self->recent.paths->len > MAX(FEW_PATHS, n_blocks / BLOCKS_A_PATH))
        return NULL;
    KymoTotals *totals = take_recent(self);
    kymo_tally_add_totals(&self->earlier, totals);
    return totals;
}

/* NULL if some of the pages were written before a recovery. */
static KymoTotals *take_all_totals(KymoThreadWriter *self)
{
    g_autoptr(KymoTotals) totals = take_recent(self);
    if (self->earlier.rows->len > 0) {
        kymo_tally_add_totals(&self->earlier, totals);
        kymo_totals_free(totals);
        totals = take_totals(&self->earlier);
    }
    gboolean was_whole = self->is_tally_whole;
    self->is_tally_whole = TRUE;
    return was_whole ? g_steal_pointer(&totals) : NULL;
}

static void build_node(KymoThreadWriter *self, KymoDraft *draft, KymoStream stream, guint32 level)
{
    KymoPlace place = {self->thread.id, stream, level,
                       (self->thread.end_page[stream] - 1) >> level * KYMO_FANOUT_BITS};
    g_autoptr(KymoTotals) totals = NULL;
    if (stream == KYMO_STREAM_BLOCKS && level <= KYMO_FIRST_TOTALS_LEVEL)
        totals = level == KYMO_FIRST_TOTALS_LEVEL ? take_all_totals(self)
                                                  : take_totals_if_cheap(self, place);
    kymo_pyramid_build(self->writer, draft, &self->thread, place, totals);
}

static gint64 pages_past_last_whole(const KymoThreadWriter *self, KymoStream stream, guint32 level)
{
    return self->thread.end_page[stream] & (((gint64)1 << level * KYMO_FANOUT_BITS) - 1);
}

static void store_page(KymoThreadWriter *self, KymoDraft *draft, KymoNode *node,
                       KymoRunBuilder *runs)
{
    KymoStream stream = node->place.stream;
    g_autoptr(GBytes) data = kymo_pack_finish(&draft->packer);
    kymo_pyramid_store(self->writer, draft, node, runs, data);
    self->end_ns[stream] = node->end_ns;
    self->thread.start_ns = MIN(self->thread.start_ns, node->start_ns);
    self->thread.end_ns = MAX(self->thread.end_ns, node->end_ns);
    self->thread.end_page[stream]++;
    for (guint32 level = 1; pages_past_last_whole(self, stream, level) == 0; level++)
        build_node(self, draft, stream, level);
}

static gint64 innermost_open(const KymoThreadWriter *self)
{
    return self->open->len > 0 ? g_array_index(self->open, KymoBlock, self->open->len - 1).ordinal
                               : KYMO_NO_BLOCK;
}

static gint64 ordinal_of(const KymoThreadWriter *self, guint32 n_inherited, guint32 index)
{
    return index <= n_inherited ? g_array_index(self->open, KymoBlock, index - 1).ordinal
                                : self->thread.next_ordinal + (index - 1 - n_inherited);
}

/* Stores the arguments among a long block's notes, and returns its last label or NULL. */
static const char *store_long_args(KymoThreadWriter *self, KymoDraft *draft, KymoNote *notes,
                                   gsize count)
{
    const char *label = NULL;
    gint64 ordinal = ordinal_of(self, self->open->len, notes->block);
    gsize n_args = 0;
    for (gsize i = 0; i < count; i++) {
        if (notes[i].arg.key == KYMO_LABEL)
            label = notes[i].arg.value.text;
        else
            notes[n_args++] = (KymoNote){0, notes[i].arg};
    }
    if (n_args == 0)
        return label;
    kymo_pack_notes(&draft->packer, notes, n_args);
    g_autoptr(GBytes) data = kymo_pack_finish(&draft->packer);
    KYMO_WRITE(self->writer, "INSERT INTO main.long_args VALUES (?, ?, ?, ?)",
               KYMO_INT(self->thread.id), KYMO_INT(ordinal),
               KYMO_INT(self->thread.end_page[KYMO_STREAM_BLOCKS]), kymo_bytes_parameter(data));
    return label;
}

/* The notes of long blocks do not stay in the page. */
static void move_out_long_notes(KymoThreadWriter *self, KymoDraft *draft)
{
    const GArray *long_blocks = draft->outcome.long_blocks;
    KymoNote *kept = draft->notes, *next = kept, *end = next + draft->n_notes;
    for (guint i = 0; next < end; i++) {
        KymoLongBlock *block =
            i < long_blocks->len ? &g_array_index(long_blocks, KymoLongBlock, i) : NULL;
        gsize n_before = kymo_find_notes(next, end - next, block ? block->index : G_MAXUINT32);
        if (kept != next)
            memmove(kept, next, n_before * sizeof *next);
        kept += n_before;
        next += n_before;
        gsize count = block ? kymo_find_notes(next, end - next, block->index + 1) : 0;
        if (count > 0)
            block->new_label = store_long_args(self, draft, next, count);
        next += count;
    }
    draft->n_notes = kept - draft->notes;
}

static void update_inherited(KymoThreadWriter *self, KymoBlock *open, const KymoLongBlock *block)
{
    const char *text = block->new_label ? block->new_label : open->text;
    if (block->is_open && block->children_ns == 0 && text == open->text)
        return;
    open->self_ns += block->children_ns;
    KYMO_WRITE(self->writer,
               "UPDATE main.long_blocks SET end_ts = ?, children_dur = ?, unfinished = ?, text = ?"
               " WHERE thread = ? AND ordinal = ?",
               block->is_open ? KYMO_NULL : KYMO_INT(block->end_ns), KYMO_INT(open->self_ns),
               KYMO_INT(block->unfinished), KYMO_STRING(text), KYMO_INT(self->thread.id),
               KYMO_INT(open->ordinal));
    if (text != open->text) {
        open_block_clear(open);
        open->text = g_strdup(text);
    }
}

static void update_long_blocks(KymoThreadWriter *self, const GArray *long_blocks)
{
    guint32 n_inherited = self->open->len, n_surviving = 0;
    const KymoLongBlock *blocks = (const KymoLongBlock *)long_blocks->data;
    for (guint32 i = 0; i < n_inherited; i++) {
        update_inherited(self, &g_array_index(self->open, KymoBlock, i), &blocks[i]);
        n_surviving += blocks[i].is_open;
    }
    g_array_set_size(self->open, n_surviving);
    for (guint32 i = n_inherited; i < long_blocks->len; i++) {
        KymoBlock block = {.ordinal = ordinal_of(self, n_inherited, blocks[i].index),
                           .descriptor = blocks[i].descriptor,
                           .start_ns = blocks[i].start_ns,
                           .self_ns = blocks[i].children_ns,
                           .text = g_strdup(blocks[i].new_label)};
        KYMO_WRITE(
            self->writer, "INSERT INTO main.long_blocks VALUES (?, ?, ?, ?, ?, ?, NULL, ?, 0, ?)",
            KYMO_INT(self->thread.id), KYMO_INT(block.ordinal), KYMO_INT(innermost_open(self)),
            KYMO_INT(self->open->len), KYMO_INT(block.descriptor), KYMO_INT(block.start_ns),
            KYMO_INT(block.self_ns), KYMO_STRING(block.text));
        g_array_append_val(self->open, block);
    }
}

static KymoNode next_node(const KymoThreadWriter *self, KymoStream stream)
{
    return (KymoNode){.place = {self->thread.id, stream, 0, self->thread.end_page[stream]},
                      .open_before = KYMO_NO_BLOCK,
                      .open_after = KYMO_NO_BLOCK};
}

static guint32 estimate_depths(const KymoOps *ops)
{
    enum { SAMPLE_OPS = 512 };
    int depth = 0, low = 0, high = 1;
    for (guint32 i = 0; i < MIN(ops->n_ops, SAMPLE_OPS); i++) {
        depth += ops->ops[i] >= KYMO_FIRST_CODE ? 1 : -1;
        low = MIN(low, depth);
        high = MAX(high, depth);
    }
    return high - low;
}

/* No block of the page ends above this depth. Under a deep stack, that spares many empty lanes. */
static guint32 find_first_lane(const KymoOps *ops, guint32 n_inherited)
{
    enum { FEW_LANES = 32 };
    if (n_inherited < FEW_LANES)
        return 0;
    guint32 depth = n_inherited, least = depth;
    for (guint32 i = 0; i < ops->n_ops; i++) {
        depth += ops->ops[i] >= KYMO_FIRST_CODE ? 1 : -1;
        least = MIN(least, depth);
    }
    return least;
}

static KymoNode describe_block_page(const KymoThreadWriter *self, KymoOps *ops)
{
    gint64 last_ns = self->end_ns[KYMO_STREAM_BLOCKS];
    if (ops->n_ops == 0 || ops->line.first_ns < last_ns)
        ops->line.first_ns = last_ns;
    KymoNode node = next_node(self, KYMO_STREAM_BLOCKS);
    node.start_ns = node.place.seq > 0 ? last_ns : ops->line.first_ns;
    node.end_ns = kymo_clock_line_at(&ops->line, kymo_ops_count_ticks(ops));
    node.count = kymo_ops_count_begins(ops);
    node.first_ordinal = self->thread.next_ordinal;
    node.open_before = innermost_open(self);
    return node;
}

static gint64 write_blocks(KymoThreadWriter *self, KymoDraft *draft)
{
    KymoOps *ops = &draft->ops;
    KymoNode node = describe_block_page(self, ops);
    kymo_sort_notes(draft->notes, draft->n_notes, self->open->len + node.count);
    g_auto(KymoRunBuilder) runs;
    kymo_pyramid_start_runs(&runs, self->writer, KYMO_STREAM_BLOCKS,
                            node.end_ns - ops->line.first_ns, node.count, estimate_depths(ops));
    runs.window.first_lane = find_first_lane(ops, self->open->len);
    KymoNewPage page = {ops,
                        &node,
                        (KymoBlock *)self->open->data,
                        self->open->len,
                        draft->notes,
                        .n_notes = draft->n_notes};
    page.descriptors = kymo_writer_get_descriptors(self->writer, &page.n_descriptors);
    g_array_set_size(draft->outcome.longest, 0);
    kymo_sum_new_page(&page, &self->recent, &runs, &draft->outcome);

    move_out_long_notes(self, draft);
    update_long_blocks(self, draft->outcome.long_blocks);
    node.open_after = innermost_open(self);
    self->thread.next_ordinal += node.count;
    self->thread.depths = MAX(self->thread.depths, draft->outcome.depths);

    kymo_pack_ops(&draft->packer, ops, node.start_ns);
    kymo_pack_notes(&draft->packer, draft->notes, draft->n_notes);
    store_page(self, draft, &node, &runs);
    return node.count;
}

static void add_series(KymoThreadWriter *self, guint32 descriptor)
{
    kymo_index_map_add(&self->series, descriptor, 0);
    if (self->thread.layer == KYMO_LAYER_BLOCKS)
        KYMO_WRITE(self->writer, "INSERT OR IGNORE INTO main.series VALUES (?, ?)",
                   KYMO_INT(descriptor), KYMO_INT(self->thread.id));
}

static void write_points(KymoThreadWriter *self, KymoDraft *draft)
{
    KymoNode node = next_node(self, KYMO_STREAM_POINTS);
    gint64 time_ns = self->end_ns[KYMO_STREAM_POINTS];
    guint32 descriptor = 0;
    for (KymoPoint *point = draft->points, *end = point + draft->n_points; point < end; point++) {
        if (G_UNLIKELY(point->time_ns < time_ns))
            point->time_ns = time_ns;
        time_ns = point->time_ns;
        if (point->descriptor != descriptor &&
            G_UNLIKELY(kymo_index_map_find(&self->series, point->descriptor) == KYMO_NO_INDEX))
            add_series(self, point->descriptor);
        descriptor = point->descriptor;
    }
    node.end_ns = time_ns;
    node.start_ns = draft->points[0].time_ns;
    node.count = draft->n_points;

    g_auto(KymoRunBuilder) runs;
    kymo_pyramid_start_runs(&runs, self->writer, KYMO_STREAM_POINTS, node.end_ns - node.start_ns,
                            node.count, self->series.count);
    kymo_run_builder_add_points(&runs, draft->points, draft->n_points);
    kymo_pack_points(&draft->packer, draft->points, draft->n_points, node.start_ns);
    store_page(self, draft, &node, &runs);
}

void kymo_thread_writer_write(KymoThreadWriter *self, KymoDraft *draft)
{
    gint64 n_blocks = 0;
    if (draft->ops.n_ops > 0 || draft->n_notes > 0)
        n_blocks = write_blocks(self, draft);
    if (draft->n_points > 0)
        write_points(self, draft);
    const KymoThread *thread = &self->thread;
    if (thread->start_ns <= thread->end_ns)
        KYMO_WRITE(self->writer,
                   KYMO_THREAD_SQL(
                       thread->id, "UPDATE",
                       "SET ts = ?, end_ts = ?, depths = ?, blocks = blocks + ?, "
                       "points = points + ?,"
                       " end_block_page = ?, end_point_page = ?, next_ordinal = ? WHERE id = ?"),
                   KYMO_INT(thread->start_ns), KYMO_INT(thread->end_ns), KYMO_INT(thread->depths),
                   KYMO_INT(n_blocks), KYMO_INT(draft->n_points),
                   KYMO_INT(thread->end_page[KYMO_STREAM_BLOCKS]),
                   KYMO_INT(thread->end_page[KYMO_STREAM_POINTS]), KYMO_INT(thread->next_ordinal),
                   KYMO_INT(thread->id));
    kymo_draft_empty(draft);
}

/* The last node of each level, which is short of pages. One with a single child would be a copy. */
static void complete_pyramid(KymoThreadWriter *self, KymoDraft *draft, KymoStream stream)
{
    for (guint32 level = 1; level <= kymo_root_level(&self->thread, stream); level++) {
        gboolean holds_totals = stream == KYMO_STREAM_BLOCKS && level == KYMO_FIRST_TOTALS_LEVEL;
        gint64 one_child = (gint64)1 << (level - 1) * KYMO_FANOUT_BITS;
        if (pages_past_last_whole(self, stream, level) > (holds_totals ? 0 : one_child))
            build_node(self, draft, stream, level);
    }
}

void kymo_thread_writer_close(KymoThreadWriter *self, KymoDraft *draft, gint64 end_ns)
{
    for (guint32 left = self->open->len; left > 0;) {
        draft->ops.line = (KymoClockLine){MAX(end_ns, self->thread.end_ns), 0, KYMO_RATE_OF_NS};
        for (; left > 0 && !kymo_draft_is_full(draft); left--)
            kymo_draft_add_op(draft, KYMO_OP_CUT, 0);
        kymo_thread_writer_write(self, draft);
    }
    complete_pyramid(self, draft, KYMO_STREAM_BLOCKS);
    complete_pyramid(self, draft, KYMO_STREAM_POINTS);
    KYMO_WRITE(self->writer,
               KYMO_THREAD_SQL(self->thread.id, "UPDATE", "SET closed = 1 WHERE id = ?"),
               KYMO_INT(self->thread.id));
    kymo_writer_offer_thread(self->writer, self->thread.id);
}
