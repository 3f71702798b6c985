/* The calling thread's chunk. */
#pragma once

#include "sdk/probe/session.h"

/* Where a record is being written. */
typedef struct {
    KymoChunk *chunk;
    uint64_t *words;
    uint64_t ticks; /* now, since the chunk's base; 0 unless the record is timed */
    size_t room;    /* in words */
} KymoSlot;

typedef enum {
    KYMO_UNTIMED,
    KYMO_TIMED,
    KYMO_TIMED_END,
    KYMO_UNASKED, /* untimed, and the probe's own: not a loss to the program. Only for the slow path
                   */
} KymoTiming;

/* The thread must be marked busy. Finds room for least words, and for wanted if it can; or counts
 * the record as lost and returns false. */
bool kymo_thread_reserve_slowly(KymoSlot *slot, size_t least, size_t wanted, KymoTiming timing);

static inline bool kymo_thread_reserve(KymoSlot *slot, size_t least, size_t wanted,
                                       KymoTiming timing)
{
    KymoChunkHead *head = kymo_thread_.chunk;
    uint32_t length = KYMO_LOAD_(head->length);
    if (KYMO_LIKELY_(length + wanted <= KYMO_LOAD_(head->limit))) {
        uint64_t ticks = timing == KYMO_UNTIMED ? 0 : kymo_counter_ticks_() - head->base;
        *slot = (KymoSlot){(KymoChunk *)head, (uint64_t *)head + length, ticks, wanted};
        if (KYMO_LIKELY_(ticks >> KYMO_TICK_BITS_ == 0))
            return true;
    }
    return kymo_thread_reserve_slowly(slot, least, wanted, timing);
}

static inline void kymo_thread_publish(const KymoSlot *slot, size_t words)
{
    /* Release: the recorder's acquire load of length must also see the words. */
    uint32_t length = slot->words + words - (uint64_t *)slot->chunk;
    __atomic_store_n(&slot->chunk->head.length, length, __ATOMIC_RELEASE);
}

static inline uint64_t kymo_first_word(uint64_t ticks_or_size, uint32_t tag)
{
    return ticks_or_size << KYMO_TAG_BITS_ | tag;
}

static inline bool kymo_thread_put_word(uint32_t tag, KymoTiming timing)
{
    KymoSlot slot;
    if (!kymo_thread_reserve(&slot, 1, 1, timing))
        return false;
    slot.words[0] = kymo_first_word(slot.ticks, tag);
    kymo_thread_publish(&slot, 1);
    return true;
}

/* While it is hiding, every record of the thread goes through the library. */
void kymo_thread_set_hiding(bool is_hiding);

static inline bool kymo_thread_admits(uint32_t traits)
{
    KymoMode mode = kymo_traits_mode(traits);
    return !(mode & KYMO_MODE_OFF) && (!kymo_thread_.is_hiding || mode & KYMO_MODE_FORCED);
}

void kymo_count_loss(KymoLoss loss);

/* Marks the thread busy and gives its state before. In a signal handler that interrupted the
 * probe, counts a loss and returns false. */
static inline bool kymo_thread_become_busy(uint32_t *before)
{
    *before = kymo_thread_.state;
    if (!KYMO_LIKELY_(!(*before & KYMO_BUSY_))) {
        kymo_count_loss(KYMO_LOSS_SIGNAL);
        return false;
    }
    kymo_set_state_(KYMO_BUSY_);
    return true;
}

/* Once for the process, and then for each thread that has something to tidy up. */
void kymo_thread_watch_exits(void);
void kymo_thread_await_exit(void);

void kymo_thread_forget_chunk(void);

/* The name that the kernel knows it by, if this thread has recorded anything. */
void kymo_thread_send_system_name(void);
