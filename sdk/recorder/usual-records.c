#include "sdk/recorder/usual-records.h"

#include <string.h>

/* gcc would gather a record's fields in vector registers, which is slower. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC optimize("no-tree-slp-vectorize")
#endif

#define HOT static inline __attribute__((always_inline))

/* Among labels and counters, fewer begins and ends than this come in a row: too few for a strip. */
enum { LEAST_STREAK = 8 };

/* A copy of the places in the nesting and the draft, so that no store can be taken to move them. */
typedef struct {
    guint64 base;
    const guint64 *end;
    const guint32 *ids;
    const guint16 *codes;
    guint16 *ops;
    guint32 *steps;
    guint32 n_ops;
    guint64 last_ticks, end_ticks;
    KymoOpenFrame *top;
    guint32 depth, n_inherited;
    KymoNote *note;
    KymoPoint *point;
    char *text, *texts_end;
    KymoClockSegment segment;
} Taker;

/* Each of these returns how many words it took, or 0. */

HOT gsize take_op(Taker *taker, guint64 first)
{
    guint64 ticks = taker->base + (first >> KYMO_TAG_BITS_);
    guint32 tag = first & KYMO_TAG_MASK, code = KYMO_OP_END;
    if (G_UNLIKELY(ticks < taker->last_ticks || ticks > taker->end_ticks))
        return 0;
    if (first & KYMO_RECORD_END_) {
        if (G_UNLIKELY(taker->top->key != kymo_frame_key(tag)))
            return 0;
        taker->top--;
        taker->depth--;
    } else {
        code = taker->codes[tag >> KYMO_TYPE_BITS_];
        if (G_UNLIKELY(code == 0))
            return 0;
        *++taker->top = (KymoOpenFrame){kymo_frame_key(tag), taker->n_ops};
        taker->depth++;
    }
    taker->ops[taker->n_ops] = code;
    taker->steps[taker->n_ops++] = ticks - taker->last_ticks;
    taker->last_ticks = ticks;
    return 1;
}

HOT guint32 id_of(guint64 first)
{
    return (first & KYMO_TAG_MASK) >> KYMO_TYPE_BITS_;
}

HOT gsize take_point(Taker *taker, const guint64 *word, guint64 first, KymoValueType type)
{
    gsize n_words = type == KYMO_VALUE_NONE ? 1 : 2;
    guint64 ticks = taker->base + (first >> KYMO_TAG_BITS_);
    guint32 descriptor = taker->ids[id_of(first)];
    if (G_UNLIKELY(descriptor == 0 || word + n_words > taker->end ||
                   !kymo_segment_has(&taker->segment, ticks)))
        return 0;
    KymoPoint *point = taker->point++;
    point->time_ns = kymo_segment_convert(&taker->segment, ticks);
    point->descriptor = descriptor;
    point->value.type = type;
    point->value.integer = n_words > 1 ? (gint64)word[1] : 0;
    return n_words;
}

HOT KymoValue *add_note(Taker *taker, guint32 key, KymoValueType type)
{
    KymoNote *note = taker->note++;
    note->block = kymo_frame_block(taker->top, taker->depth, taker->n_inherited);
    note->arg.key = key;
    note->arg.value.type = type;
    return &note->arg.value;
}

HOT gsize take_number(Taker *taker, const guint64 *word, guint64 first, KymoValueType type)
{
    guint32 key = taker->ids[id_of(first)];
    if (G_UNLIKELY(key == 0 || word + 2 > taker->end || taker->depth == 0))
        return 0;
    add_note(taker, key, type)->integer = (gint64)word[1];
    return 2;
}

/* Only ASCII, which can be checked a word at a time as it is copied. */
HOT gsize take_text(Taker *taker, const guint64 *word, guint64 first)
{
    const guint64 ones = G_MAXUINT64 / 0xff;
    gsize size = first >> KYMO_TAG_BITS_, n_words = 1 + (size + 7) / 8;
    guint32 key = taker->ids[id_of(first)];
    if (G_UNLIKELY((key == 0 && id_of(first) != KYMO_LABEL) || taker->depth == 0 ||
                   size > KYMO_MAX_TEXT || n_words > (gsize)(taker->end - word) ||
                   taker->text + size + 1 >= taker->texts_end))
        return 0;
    guint64 unusual = 0; /* the top bit of a byte is set by a NUL too */
    for (gsize done = 0; done < size; done += 8) {
        guint64 bytes = __atomic_load_n(++word, __ATOMIC_RELAXED);
        memcpy(taker->text + done, &bytes, sizeof bytes);
        bytes = GUINT64_FROM_LE(bytes);
        unusual |= ((bytes - ones) | bytes) << (8 - MIN(size - done, 8)) * 8;
    }
    if (G_UNLIKELY(unusual & ones << 7))
        return 0;
    add_note(taker, key, KYMO_VALUE_TEXT)->text = taker->text;
    taker->text[size] = '\0';
    taker->text += size + 1;
    return n_words;
}

HOT gsize take_other(Taker *taker, const guint64 *word, guint64 first)
{
    switch (first & KYMO_TYPE_MASK) {
    case KYMO_RECORD_INSTANT_:
        return take_point(taker, word, first, KYMO_VALUE_NONE);
    case KYMO_RECORD_COUNTER_INT:
    case KYMO_RECORD_COUNTER_REAL:
        return take_point(taker, word, first,
                          KYMO_VALUE_INT + (first & KYMO_TYPE_MASK) - KYMO_RECORD_COUNTER_INT);
    case KYMO_RECORD_ARG_INT:
    case KYMO_RECORD_ARG_REAL:
        return take_number(taker, word, first,
                           KYMO_VALUE_INT + (first & KYMO_TYPE_MASK) - KYMO_RECORD_ARG_INT);
    case KYMO_RECORD_ARG_TEXT:
        return take_text(taker, word, first);
    default:
        return 0;
    }
}

/* Until a streak of begins and ends, which *has_streak tells. */
static const guint64 *take_mixture(KymoNesting *nesting, const guint64 *word, const guint64 *end,
                                   guint64 base, gboolean *has_streak)
{
    KymoDraft *draft = nesting->draft;
    Taker taker = {.base = base,
                   .end = end,
                   .ids = nesting->intake->catalogue.ids,
                   .codes = nesting->codes,
                   .ops = draft->ops.ops,
                   .steps = draft->ops.steps,
                   .n_ops = draft->ops.n_ops,
                   .last_ticks = draft->ops.n_ops > 0 ? nesting->last_ticks : G_MAXUINT64,
                   .end_ticks = draft->ops.n_ops > 0 ? nesting->end_ticks : 0,
                   .top = nesting->frames + nesting->depth,
                   .depth = nesting->depth,
                   .n_inherited = nesting->n_inherited,
                   .note = draft->notes + draft->n_notes,
                   .point = draft->points + draft->n_points,
                   .text = draft->texts + draft->text_bytes,
                   .texts_end = draft->texts + KYMO_DRAFT_TEXT_BYTES,
                   .segment = *kymo_clock_guess_segment(nesting->clock, base)};
    /* A record takes at least a word, and at most one place of each kind. */
    gsize room = MIN(MIN(KYMO_PAGE_OPS - draft->ops.n_ops, KYMO_MAX_DEPTH - nesting->depth),
                     MIN(KYMO_PAGE_VALUES - draft->n_notes, KYMO_DRAFT_POINTS - draft->n_points));
    guint streak = 0;
    for (const guint64 *stop = word + MIN((gsize)(end - word), room);
         word < stop && streak < LEAST_STREAK;) {
        __builtin_prefetch(word + KYMO_PREFETCH_WORDS);
        guint64 first = __atomic_load_n(word, __ATOMIC_RELAXED);
        streak = kymo_is_begin_or_end(first) ? streak + 1 : 0;
        gsize n_taken = streak > 0 ? take_op(&taker, first) : take_other(&taker, word, first);
        if (G_UNLIKELY(n_taken == 0)) {
            streak = 0;
            break;
        }
        word += n_taken;
    }
    *has_streak = streak == LEAST_STREAK;
    draft->ops.n_ops = taker.n_ops;
    draft->n_notes = taker.note - draft->notes;
    draft->n_points = taker.point - draft->points;
    draft->text_bytes = taker.text - draft->texts;
    nesting->last_ticks = taker.last_ticks;
    nesting->depth = taker.depth;
    return word;
}

const guint64 *kymo_take_usual_records(KymoNesting *nesting, const guint64 *word,
                                       const guint64 *end, guint64 base)
{
    if (nesting->feed->position.too_deep > 0 || kymo_draft_is_full(nesting->draft))
        return word;
    for (gboolean has_streak;;) {
        word = take_mixture(nesting, word, end, base, &has_streak);
        if (!has_streak)
            return word;
        word = kymo_nesting_take_plain(nesting, word, end, base);
    }
}
