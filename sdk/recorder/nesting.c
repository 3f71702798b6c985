#include "sdk/recorder/nesting.h"

#define TAG_MASK ((1U << KYMO_TAG_BITS_) - 1)
#define TYPE_MASK ((1U << KYMO_TYPE_BITS_) - 1)

/* A frame's key is the tag of its begin; for KYMO_BEGIN just the type, since its end names no
 * descriptor. Any of these marks makes the key match no end, which keeps it off the fast path. */
#define HAS_ORPHANS (1U << 24)
#define IS_CLOSED (1U << 25)    /* its KYMO_END has come, inside a scoped block */
#define IS_IN_CLOSED (1U << 26) /* its parent ends with it */
#define IS_BOTTOM (1U << 27)

enum { PREFETCH_WORDS = 128 };

void kymo_nesting_init(KymoNesting *nesting, KymoIntake *intake)
{
    *nesting = (KymoNesting){.intake = intake,
                             .draft = kymo_draft_new(),
                             .frames = g_new(KymoOpenFrame, KYMO_MAX_DEPTH + 2),
                             .orphans = g_new(guint32, KYMO_MAX_DEPTH + 2),
                             .codes = g_new0(guint16, KYMO_MAX_DESCRIPTORS + 1),
                             .coded = g_array_new(FALSE, FALSE, sizeof(guint32))};
}

void kymo_nesting_clear(KymoNesting *nesting)
{
    kymo_draft_free(nesting->draft);
    g_free(nesting->frames);
    g_free(nesting->orphans);
    g_free(nesting->codes);
    g_array_unref(nesting->coded);
}

static guint32 key_at(const KymoNesting *nesting, guint32 depth)
{
    return nesting->frames[depth].key;
}

static guint32 orphans_at(const KymoNesting *nesting, guint32 depth)
{
    return key_at(nesting, depth) & HAS_ORPHANS ? nesting->orphans[depth] : 0;
}

static void set_orphans(KymoNesting *nesting, guint32 depth, guint32 count)
{
    nesting->orphans[depth] = count;
    nesting->frames[depth].key =
        (key_at(nesting, depth) & ~HAS_ORPHANS) | (count > 0 ? HAS_ORPHANS : 0);
}

static void start_page(KymoNesting *nesting)
{
    for (guint i = 0; i < nesting->coded->len; i++)
        nesting->codes[g_array_index(nesting->coded, guint32, i)] = 0;
    g_array_set_size(nesting->coded, 0);
    for (guint32 depth = 0; depth <= nesting->depth; depth++)
        nesting->frames[depth].block = depth;
    nesting->n_blocks = nesting->depth + 1;
}

void kymo_nesting_start(KymoNesting *nesting, KymoFeed *feed)
{
    nesting->feed = feed;
    nesting->clock = &nesting->intake->clocks[feed->client->has_counter];
    nesting->depth = feed->frames->len - 1;
    nesting->n_pages = 0;
    for (guint32 depth = 0; depth <= nesting->depth; depth++) {
        const KymoFrame *frame = &g_array_index(feed->frames, KymoFrame, depth);
        nesting->frames[depth].key = depth > 0 ? frame->key : IS_BOTTOM;
        set_orphans(nesting, depth, frame->orphans);
    }
    start_page(nesting);
}

void kymo_nesting_write_page(KymoNesting *nesting)
{
    KymoDraft *draft = nesting->draft;
    gboolean has_ops = draft->ops.n_ops > 0;
    if (!has_ops && draft->n_notes == 0 && draft->n_points == 0)
        return;
    kymo_thread_writer_write(kymo_feed_get_writer(nesting->feed, nesting->intake->writer), draft);
    if (has_ops && nesting->intake->trigger_glob != NULL)
        kymo_intake_check_trigger(nesting->intake, &draft->outcome);
    nesting->n_pages++;
    start_page(nesting);
}

void kymo_nesting_stop(KymoNesting *nesting)
{
    kymo_nesting_write_page(nesting);
    GArray *frames = g_array_set_size(nesting->feed->frames, nesting->depth + 1);
    for (guint32 depth = 0; depth <= nesting->depth; depth++)
        g_array_index(frames, KymoFrame, depth) =
            (KymoFrame){key_at(nesting, depth), orphans_at(nesting, depth)};
}

static inline guint32 key_of(guint32 tag)
{
    return tag & KYMO_RECORD_OPEN_ ? KYMO_RECORD_OPEN_ : tag & (TAG_MASK - 1);
}

const guint64 *kymo_nesting_take_plain(KymoNesting *nesting, const guint64 *word,
                                       const guint64 *end, guint64 base)
{
    KymoOps *draft = &nesting->draft->ops;
    if (draft->n_ops == 0 || nesting->feed->position.too_deep > 0)
        return word;
    end =
        word + MIN(end - word, MIN(KYMO_PAGE_OPS - draft->n_ops, KYMO_MAX_DEPTH - nesting->depth));
    const guint64 *first = word;
    const guint16 *restrict codes = nesting->codes;
    guint16 *restrict op = draft->ops + draft->n_ops;
    guint32 *restrict step = draft->steps + draft->n_ops;
    KymoOpenFrame *restrict top = nesting->frames + nesting->depth;
    guint32 next_block = nesting->n_blocks;
    gint64 last = (gint64)(nesting->last_ticks - base);
    const gint64 most = (gint64)(nesting->end_ticks - base);
    while (word < end) {
        guint64 record = __atomic_load_n(word, __ATOMIC_RELAXED);
        gint64 ticks = (gint64)(record >> KYMO_TAG_BITS_);
        guint32 key = key_of(record);
        guint16 code = KYMO_OP_END;
        __builtin_prefetch(word + PREFETCH_WORDS); /* it is in another core's cache */
        if (G_UNLIKELY(record & (TYPE_MASK - KYMO_RECORD_CLOSE_) || ticks < last || ticks > most))
            break;
        if (record & KYMO_RECORD_END_) {
            if (G_UNLIKELY(top->key != key))
                break;
            top--;
        } else {
            code = codes[(record & TAG_MASK) >> KYMO_TYPE_BITS_];
            if (G_UNLIKELY(code == 0))
                break;
            /* Most blocks have no children, and need no frame. */
            guint64 next = word + 1 < end ? __atomic_load_n(word + 1, __ATOMIC_RELAXED) : 0;
            gint64 end_ticks = (gint64)(next >> KYMO_TAG_BITS_);
            if ((next & TAG_MASK) == key + 1 && G_LIKELY(end_ticks >= ticks && end_ticks <= most)) {
                *op++ = code;
                *step++ = ticks - last;
                word++;
                last = ticks;
                ticks = end_ticks;
                code = KYMO_OP_END;
            } else {
                *++top = (KymoOpenFrame){key, next_block};
            }
            next_block++;
        }
        *op++ = code;
        *step++ = ticks - last;
        word++;
        last = ticks;
    }
    draft->n_ops += word - first;
    nesting->depth = top - nesting->frames;
    nesting->n_blocks = next_block;
    nesting->last_ticks = base + last;
    return word;
}

/* Returns the step to ticks, after starting a new page if this one has no room for it. */
static guint32 advance(KymoNesting *nesting, guint64 ticks)
{
    KymoDraft *draft = nesting->draft;
    if (draft->ops.n_ops > 0 && (ticks > nesting->end_ticks || kymo_draft_is_full(draft)))
        kymo_nesting_write_page(nesting);
    if (draft->ops.n_ops == 0) {
        guint64 reach;
        draft->ops.line = kymo_clock_line_from(nesting->clock, ticks, &reach);
        nesting->last_ticks = ticks;
        nesting->end_ticks = ticks + MIN(reach, G_MAXUINT64 - ticks);
    }
    guint32 step = MAX(ticks, nesting->last_ticks) - nesting->last_ticks;
    nesting->last_ticks += step;
    return step;
}

gboolean kymo_nesting_begin(KymoNesting *nesting, guint32 tag, guint64 ticks)
{
    if (nesting->depth == KYMO_MAX_DEPTH) {
        nesting->feed->position.too_deep++;
        return FALSE;
    }
    const KymoCatalogue *catalogue = &nesting->intake->catalogue;
    guint32 step = advance(nesting, ticks), id = tag >> KYMO_TYPE_BITS_;
    if (nesting->codes[id] == 0) {
        nesting->codes[id] = kymo_draft_add_code(
            nesting->draft, id == KYMO_WAIT_ID ? catalogue->wait : catalogue->ids[id]);
        g_array_append_val(nesting->coded, id);
    }
    kymo_draft_add_op(nesting->draft, nesting->codes[id], step);
    nesting->frames[++nesting->depth] = (KymoOpenFrame){key_of(tag), nesting->n_blocks++};
    return TRUE;
}

static gboolean awaits_close(const KymoNesting *nesting, guint32 depth)
{
    return (key_at(nesting, depth) & (TAG_MASK | IS_CLOSED)) == KYMO_RECORD_OPEN_;
}

static void pop(KymoNesting *nesting, guint16 op, guint64 ticks, guint32 new_orphans)
{
    guint32 step = advance(nesting, ticks), depth = nesting->depth--;
    kymo_draft_add_op(nesting->draft, key_at(nesting, depth) & IS_CLOSED ? KYMO_OP_END : op, step);
    set_orphans(nesting, depth - 1,
                orphans_at(nesting, depth - 1) + orphans_at(nesting, depth) + new_orphans);
}

static void pop_closed(KymoNesting *nesting, guint64 ticks)
{
    while (key_at(nesting, nesting->depth) & IS_CLOSED)
        pop(nesting, KYMO_OP_END, ticks, 0);
}

static void close_innermost_begin(KymoNesting *nesting, guint64 ticks)
{
    guint32 depth = nesting->depth;
    while (depth > 0 && orphans_at(nesting, depth) == 0 && !awaits_close(nesting, depth))
        depth--;
    if (orphans_at(nesting, depth) > 0) {
        set_orphans(nesting, depth, orphans_at(nesting, depth) - 1);
    } else if (depth > 0) {
        nesting->frames[depth].key |= IS_CLOSED;
        if (depth < nesting->depth)
            nesting->frames[depth + 1].key |= IS_IN_CLOSED;
        pop_closed(nesting, ticks);
    }
}

void kymo_nesting_end(KymoNesting *nesting, guint32 tag, guint64 ticks)
{
    if (nesting->feed->position.too_deep > 0) {
        nesting->feed->position.too_deep--;
        return;
    }
    if ((tag & TYPE_MASK) == KYMO_RECORD_CLOSE_) {
        close_innermost_begin(nesting, ticks);
        return;
    }
    /* Its begin may have been before a fork, or in an earlier trace. */
    guint32 depth = nesting->depth;
    while (depth > 0 && (key_at(nesting, depth) & TAG_MASK) != key_of(tag))
        depth--;
    if (depth == 0)
        return;
    while (nesting->depth > depth)
        pop(nesting, KYMO_OP_CUT, ticks, awaits_close(nesting, nesting->depth));
    pop(nesting, KYMO_OP_END, ticks, 0);
    pop_closed(nesting, ticks);
}

void kymo_nesting_cut(KymoNesting *nesting, guint64 count, guint64 ticks)
{
    guint32 *too_deep = &nesting->feed->position.too_deep, unkept = MIN(count, *too_deep);
    *too_deep -= unkept;
    for (count -= unkept; count > 0 && nesting->depth > 0; count--) {
        pop(nesting, KYMO_OP_CUT, ticks, 0);
        pop_closed(nesting, ticks);
    }
}
