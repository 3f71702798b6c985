#include "sdk/recorder/short-calls.h"

/* A thread may lose its CPU between reading the clock and publishing an end. */
enum { LATE_END_NS = 100000000, NOTE_EVERY_NS = 1000000000 };

static void pass_on(KymoNesting *nesting, guint count, gint64 *too_deep)
{
    GArray *held = nesting->feed->held_calls;
    for (guint i = 0; i < count; i++) {
        const KymoHeldCall *call = &g_array_index(held, KymoHeldCall, i);
        *too_deep += !kymo_nesting_begin(nesting, call->tag & KYMO_TAG_MASK, call->ticks);
    }
    if (count > 0)
        g_array_remove_range(held, 0, count);
}

static gboolean is_short(const KymoNesting *nesting, guint64 begin_ticks, guint64 end_ticks)
{
    return kymo_clock_convert(nesting->clock, end_ticks) -
               kymo_clock_convert(nesting->clock, begin_ticks) <
           nesting->intake->min_call_ns;
}

static KymoHeldCall read_word(const guint64 *word, guint64 base)
{
    guint64 first = __atomic_load_n(word, __ATOMIC_RELAXED);
    return (KymoHeldCall){base + (first >> KYMO_TAG_BITS_), first & KYMO_TAG_MASK};
}

/* What --counters writes just before a call's end goes with the call. */
static const guint64 *skip_counts(const guint64 *word, const guint64 *end)
{
    enum { COUNT_WORDS = 2 };
    while (end - word > COUNT_WORDS && (*word & KYMO_TYPE_MASK) == KYMO_RECORD_COUNT)
        word += COUNT_WORDS;
    return word;
}

const guint64 *kymo_short_calls_take(KymoNesting *nesting, const guint64 *word, const guint64 *end,
                                     guint64 base, gint64 *too_deep)
{
    enum { ROOM_STEP = 256 };
    KymoFeed *feed = nesting->feed;
    const guint8 *is_call = nesting->intake->catalogue.is_call;
    GArray *held = feed->held_calls;
    guint count = held->len;
    for (; word < end; word++) {
        __builtin_prefetch(word + KYMO_PREFETCH_WORDS);
        KymoHeldCall now = read_word(word, base);
        if ((now.tag & KYMO_TYPE_MASK) == KYMO_RECORD_BEGIN_ &&
            is_call[now.tag >> KYMO_TYPE_BITS_]) {
            if (count == held->len)
                g_array_set_size(held, count + ROOM_STEP);
            g_array_index(held, KymoHeldCall, count++) = now;
            continue;
        }
        const guint64 *after_counts = skip_counts(word, end);
        if (after_counts != word)
            now = read_word(after_counts, base);
        const KymoHeldCall *last = count > 0 ? &g_array_index(held, KymoHeldCall, count - 1) : NULL;
        if (last == NULL || now.tag != last->tag + KYMO_RECORD_END_ ||
            !is_short(nesting, last->ticks, now.ticks))
            break;
        count--;
        word = after_counts;
        feed->position.n_short_calls++;
    }
    g_array_set_size(held, count);
    if (word < end && (*word & KYMO_TYPE_MASK) != KYMO_RECORD_FACT)
        pass_on(nesting, count, too_deep);
    return word;
}

void kymo_short_calls_settle(KymoNesting *nesting, gint64 *too_deep)
{
    const KymoFeed *feed = nesting->feed;
    gint64 newest_ns = feed->waiting_since_ns - nesting->clock->origin_ns - LATE_END_NS -
                       nesting->intake->min_call_ns;
    guint count =
        feed->is_complete || nesting->intake->keeps_open_calls ? feed->held_calls->len : 0;
    while (count < feed->held_calls->len &&
           kymo_clock_convert(nesting->clock,
                              g_array_index(feed->held_calls, KymoHeldCall, count).ticks) <
               newest_ns)
        count++;
    pass_on(nesting, count, too_deep);
}

void kymo_short_calls_note(KymoIntake *intake, KymoFeed *feed, gboolean is_urgent)
{
    KymoFeedPosition *position = &feed->position;
    if (position->n_short_calls == 0 ||
        (!is_urgent && feed->waiting_since_ns - feed->short_calls_noted_ns < NOTE_EVERY_NS))
        return;
    const KymoClock *clock = &intake->clocks[FALSE];
    gint64 end_ns =
        feed->client->state == KYMO_CLIENT_LIVE ? feed->waiting_since_ns : feed->client->end_ns;
    /* The whole stretch since the last note, so that an export of any part of it tells too. */
    gint64 start_ns = MIN(feed->short_calls_noted_ns, end_ns);
    g_autofree char *reason =
        g_strdup_printf(KYMO_SHORT_CALLS_REASON "%" G_GINT64_FORMAT " ns", intake->min_call_ns);
    kymo_writer_add_loss(intake->writer, feed->client->pid, feed->tid,
                         kymo_clock_since_origin(clock, start_ns),
                         kymo_clock_since_origin(clock, end_ns),
                         (gint64)(position->n_short_calls & G_MAXINT64), reason);
    position->n_short_calls = 0;
    feed->short_calls_noted_ns = feed->waiting_since_ns;
}
