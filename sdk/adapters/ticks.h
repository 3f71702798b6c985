/* A clock for the times that an adapter reports back to the program. It is the probe's, so that a
 * recorded block need not read one twice. */
#pragma once

#include "sdk/probe/thread.h"

extern bool kymo_ticks_are_counted;

/* Call it before the rest; again does no harm. */
void kymo_ticks_start(void);

static inline uint64_t kymo_ticks_now(void)
{
    return KYMO_LIKELY_(kymo_ticks_are_counted) ? kymo_counter_ticks_()
                                                : (uint64_t)kymo_monotonic_ns();
}

/* The time of the begin or end that this thread has just made with token. */
static inline uint64_t kymo_ticks_of_last(const KymoToken *token)
{
    const KymoChunkHead *chunk = kymo_thread_.chunk;
    uint32_t length = KYMO_PEEK_(chunk->length);
    /* No such record is there if it found no room, or if a signal handler has added its own. */
    if (KYMO_LIKELY_(token->gate != 0 && length < KYMO_PEEK_(chunk->limit))) {
        uint64_t word = KYMO_PEEK_(((const uint64_t *)chunk)[length - 1]);
        if (KYMO_LIKELY_((word & ((1U << KYMO_TAG_BITS_) - 1 - KYMO_RECORD_END_)) == token->gate))
            return KYMO_PEEK_(chunk->base) + (word >> KYMO_TAG_BITS_);
    }
    return kymo_ticks_now();
}

/* kymo_put_() for a caller that wants the time too. On failure nothing has changed. */
static inline bool kymo_ticks_put(uint32_t tag, uint32_t after, uint64_t *now)
{
    uint32_t before = kymo_thread_.state;
    kymo_set_state_(KYMO_BUSY_);
    KymoChunkHead *chunk = kymo_thread_.way;
    uint32_t length = KYMO_PEEK_(chunk->length);
    bool has_room = KYMO_LIKELY_(!(before & KYMO_BUSY_) && length < KYMO_PEEK_(chunk->limit));
    uint64_t ticks =
        has_room ? (*now = kymo_counter_ticks_()) - KYMO_PEEK_(chunk->base) : UINT64_MAX;
    if (!KYMO_LIKELY_(ticks >> KYMO_TICK_BITS_ == 0)) {
        kymo_set_state_(before);
        return false;
    }
    KymoSlot slot = {.chunk = (KymoChunk *)chunk, .words = (uint64_t *)chunk + length};
    __atomic_store_n(slot.words, kymo_first_word(ticks, tag), __ATOMIC_RELAXED);
    kymo_thread_publish(&slot, 1);
    kymo_set_state_(after);
    return true;
}

/* The counters of two CPUs can be a little apart. */
static inline uint64_t kymo_ticks_between(uint64_t start, uint64_t end)
{
    return end > start ? end - start : 0;
}

/* Turns ticks into CLOCK_MONOTONIC. It is exact to some tens of nanoseconds for times between
 * kymo_ticks_start() and the moment it was taken. */
typedef struct {
    uint64_t ticks;
    int64_t ns;
    double ns_per_tick;
} KymoTickScale;

KymoTickScale kymo_ticks_take_scale(void);

static inline int64_t kymo_ticks_to_monotonic(const KymoTickScale *scale, uint64_t ticks)
{
    return scale->ns + (int64_t)((double)(int64_t)(ticks - scale->ticks) * scale->ns_per_tick);
}
