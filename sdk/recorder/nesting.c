#include "sdk/recorder/nesting.h"

/* A frame's key is the tag of its begin; for KYMO_BEGIN just the type, since its end names no
 * descriptor. Any of these marks makes the key match no end, which keeps it off the fast path. */
#define HAS_ORPHANS (1U << 24)
#define IS_CLOSED (1U << 25)    /* its KYMO_END has come, inside a scoped block */
#define IS_IN_CLOSED (1U << 26) /* its parent ends with it */
#define IS_BOTTOM (1U << 27)

/* Words are taken a strip at a time. */
enum { STRIP_WORDS = 128, WORDS_A_LINE = 8 };

/* An id past the last, whose code stays KYMO_OP_END. */
enum { NO_CODE_ID = KYMO_MAX_DESCRIPTORS + 1 };

void kymo_nesting_init(KymoNesting *nesting, KymoIntake *intake)
{
    *nesting = (KymoNesting){.intake = intake,
                             .draft = kymo_draft_new(),
                             .frames = g_new(KymoOpenFrame, KYMO_MAX_DEPTH + 2),
                             .orphans = g_new(guint32, KYMO_MAX_DEPTH + 2),
                             .codes = g_new0(guint16, NO_CODE_ID + 1),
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
        nesting->frames[depth].op = KYMO_EARLIER_PAGE;
    nesting->n_inherited = nesting->depth;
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

/* Words that are all begins and ends, in time order and within the page. */
typedef struct {
    guint32 tags[STRIP_WORDS];
    gsize count;
    guint64 last_ticks;
} Strip;

/* Fills in the tags, and the steps but the first. FALSE unless all are plain and in order. */
static inline gboolean split_words(const guint64 *restrict words, gsize count,
                                   guint32 *restrict tags, guint32 *restrict steps)
{
    guint64 all = 0, all_steps = 0;
    for (gsize i = 0; i < count; i++) {
        all |= words[i];
        tags[i] = words[i] & KYMO_TAG_MASK;
    }
    for (gsize i = 1; i < count; i++) {
        guint64 step = (words[i] >> KYMO_TAG_BITS_) - (words[i - 1] >> KYMO_TAG_BITS_);
        all_steps |= step;
        steps[i] = step;
    }
    return kymo_is_begin_or_end(all) && all_steps >> 32 == 0;
}

/* One childless block over and over, which is how blocks come fastest, needs no frames. */
static inline gboolean take_repeats(KymoNesting *nesting, const Strip *strip)
{
    KymoOps *draft = &nesting->draft->ops;
    guint32 begin = strip->tags[0], end = kymo_frame_key(begin) + 1,
            wrong = begin & KYMO_RECORD_END_;
    guint16 code = nesting->codes[begin >> KYMO_TYPE_BITS_], *restrict ops =
                                                                 draft->ops + draft->n_ops;
    if (strip->count != STRIP_WORDS || strip->tags[2] != begin || code == 0)
        return FALSE;
    for (int i = 0; i < STRIP_WORDS; i += 2) {
        wrong |= (strip->tags[i] ^ begin) | (strip->tags[i + 1] ^ end);
        ops[i] = code;
        ops[i + 1] = KYMO_OP_END;
    }
    return wrong == 0;
}

/* Whether a begin or an end comes next is as good as random, so nothing branches on it. All that
 * does not depend on the frames is done first, in a loop that is vectorised. Returns how many
 * words it took. */
static inline gsize take_mixed(KymoNesting *nesting, const Strip *strip)
{
    KymoOps *draft = &nesting->draft->ops;
    KymoOpenFrame opened[STRIP_WORDS];
    guint32 ids[STRIP_WORDS], closes[STRIP_WORDS];
    gint32 moves[STRIP_WORDS];
    const guint32 count = strip->count, first_op = draft->n_ops;
    for (guint32 i = 0; i < count; i++) {
        guint32 tag = strip->tags[i], ends = -(tag & KYMO_RECORD_END_);
        opened[i] = (KymoOpenFrame){kymo_frame_key(tag), first_op + i};
        ids[i] = (tag >> KYMO_TYPE_BITS_ & ~ends) | (NO_CODE_ID & ends);
        closes[i] = kymo_frame_key(tag) | ~ends;
        moves[i] = (gint32)(ends | 1);
    }

    const guint16 *restrict codes = nesting->codes;
    guint16 *restrict ops = draft->ops + first_op;
    KymoOpenFrame *restrict top = nesting->frames + nesting->depth;
    gsize i = 0;
    for (; i < count; i++) {
        guint code = codes[ids[i]];
        if (G_UNLIKELY(code + (top->key == closes[i]) == 0))
            break;
        ops[i] = code;
        top[1] = opened[i];
        top += moves[i];
    }
    nesting->depth = top - nesting->frames;
    return i;
}

static inline gboolean read_strip(KymoNesting *nesting, const guint64 *words, gsize count,
                                  guint64 base, Strip *strip)
{
    KymoOps *draft = &nesting->draft->ops;
    guint32 *steps = draft->steps + draft->n_ops;
    for (int i = 0; i < STRIP_WORDS; i += WORDS_A_LINE)
        __builtin_prefetch(words + KYMO_PREFETCH_WORDS + i);
    if (count < STRIP_WORDS || !split_words(words, STRIP_WORDS, strip->tags, steps)) {
        gsize most = count;
        for (count = 1; count < most && kymo_is_begin_or_end(words[count]);)
            count++;
        if (!split_words(words, count, strip->tags, steps))
            return FALSE;
    }
    guint64 first_ticks = base + (words[0] >> KYMO_TAG_BITS_);
    steps[0] = first_ticks - nesting->last_ticks;
    strip->count = count;
    strip->last_ticks = base + (words[count - 1] >> KYMO_TAG_BITS_);
    return first_ticks >= nesting->last_ticks && strip->last_ticks >= first_ticks &&
           strip->last_ticks <= nesting->end_ticks;
}

KYMO_VECTORISED const guint64 *kymo_nesting_take_plain(KymoNesting *nesting, const guint64 *word,
                                                       const guint64 *end, guint64 base)
{
    KymoOps *draft = &nesting->draft->ops;
    if (draft->n_ops == 0 || nesting->feed->position.too_deep > 0)
        return word;
    end =
        word + MIN(end - word, MIN(KYMO_PAGE_OPS - draft->n_ops, KYMO_MAX_DEPTH - nesting->depth));
    Strip strip;
    while (word < end && read_strip(nesting, word, MIN(end - word, STRIP_WORDS), base, &strip)) {
        gboolean is_whole = strip.count == STRIP_WORDS;
        if (!take_repeats(nesting, &strip)) {
            /* So that the next strip of a loop starts with a begin. */
            gsize count = strip.count -=
                is_whole && !(strip.tags[STRIP_WORDS - 1] & KYMO_RECORD_END_);
            strip.count = take_mixed(nesting, &strip);
            is_whole &= strip.count == count;
        }
        word += strip.count;
        draft->n_ops += strip.count;
        if (strip.count > 0)
            nesting->last_ticks =
                CLAMP(base + (word[-1] >> KYMO_TAG_BITS_), nesting->last_ticks, strip.last_ticks);
        if (!is_whole)
            break;
    }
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
    nesting->frames[++nesting->depth] =
        (KymoOpenFrame){kymo_frame_key(tag), nesting->draft->ops.n_ops - 1};
    return TRUE;
}

static gboolean awaits_close(const KymoNesting *nesting, guint32 depth)
{
    return (key_at(nesting, depth) & (KYMO_TAG_MASK | IS_CLOSED)) == KYMO_RECORD_OPEN_;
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

/* The depth of the innermost KYMO_BEGIN that awaits its end, or of the block that one was cut in.
 */
static guint32 find_begin(const KymoNesting *nesting)
{
    guint32 depth = nesting->depth;
    while (depth > 0 && orphans_at(nesting, depth) == 0 && !awaits_close(nesting, depth))
        depth--;
    return depth;
}

/* 0 if its begin was before a fork, or in an earlier trace. */
static guint32 find_scope(const KymoNesting *nesting, guint32 tag)
{
    guint32 depth = nesting->depth;
    while (depth > 0 && (key_at(nesting, depth) & KYMO_TAG_MASK) != kymo_frame_key(tag))
        depth--;
    return depth;
}

guint32 kymo_nesting_find_ending(const KymoNesting *nesting, guint32 tag)
{
    if (!(tag & KYMO_RECORD_OPEN_))
        return kymo_nesting_block_at(nesting, find_scope(nesting, tag));
    guint32 depth = find_begin(nesting);
    return depth < nesting->depth || orphans_at(nesting, depth) > 0
               ? 0
               : kymo_nesting_block_at(nesting, depth);
}

static void close_innermost_begin(KymoNesting *nesting, guint64 ticks)
{
    guint32 depth = find_begin(nesting);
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
    if ((tag & KYMO_TYPE_MASK) == KYMO_RECORD_CLOSE_) {
        close_innermost_begin(nesting, ticks);
        return;
    }
    guint32 depth = find_scope(nesting, tag);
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
