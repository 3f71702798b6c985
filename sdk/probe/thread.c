#include "sdk/probe/thread.h"

#include "sdk/perf/counting.h"
#include "sdk/probe/facts.h"
#include "sdk/probe/lifecycle.h"
#include "sdk/probe/opened.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    SMALL_CHUNKS_FIRST = 2,
    BUSY_TICKS_A_WORD = 8192,
    /* Kept for ends, so that a block's end seldom waits and is seldom dropped. */
    SMALL_END_WORDS = 32,
    LARGE_END_WORDS = 256,
    PREAMBLE_WORDS = 48,
    /* Other thread destructors may record. Sanitizers take the last round for themselves. */
    DESTRUCTOR_ROUNDS = PTHREAD_DESTRUCTOR_ITERATIONS - 1,
    MOST_SKEW_TICKS = 1 << 20,

};

/* Static thread-local storage is scarce for a library that comes in by dlopen(): keep this small.
 */
typedef struct {
    uint32_t generation, serial, n_chunks;
    uint32_t unsaid_ends;
    uint32_t destructor_rounds;

    char name[64]; /* for traces that start later */
} Thread;

static KymoChunk no_chunk;
static pthread_key_t exit_key;
static _Atomic bool has_exit_key;

__thread KymoThreadHead kymo_thread_ = {.way = &no_chunk.head, .chunk = &no_chunk.head};
static __thread Thread thread __attribute__((tls_model("initial-exec")));

void kymo_count_loss(KymoLoss loss)
{
    const KymoSession *session = kymo_session_get();
    if (session != NULL) {
        kymo_session_count_loss(session, loss);
        kymo_session_put();
    }
}

static void set_chunk(KymoChunkHead *chunk)
{
    kymo_thread_.chunk = chunk;
    kymo_thread_.way = kymo_thread_.is_hiding ? &no_chunk.head : chunk;
}

void kymo_thread_set_hiding(bool is_hiding)
{
    kymo_thread_.is_hiding = is_hiding;
    set_chunk(kymo_thread_.chunk);
}

void kymo_thread_forget_chunk(void)
{
    set_chunk(&no_chunk.head);
    thread.serial = thread.n_chunks = thread.unsaid_ends = 0;
}

static bool has_chunk(void)
{
    return kymo_thread_.chunk != &no_chunk.head &&
           thread.generation == atomic_load(&kymo_generation);
}

static uint32_t usable_words(uint32_t capacity)
{
    return capacity - (capacity * 8 == KYMO_LARGE_BYTES ? LARGE_END_WORDS : SMALL_END_WORDS);
}

static bool fill_slot(const KymoSession *session, KymoSlot *slot, size_t words, KymoTiming timing)
{
    KymoChunk *chunk = (KymoChunk *)kymo_thread_.chunk;
    if (chunk == &no_chunk)
        return false;
    uint32_t length = chunk->head.length;
    uint32_t end = timing == KYMO_TIMED_END ? chunk->capacity : usable_words(chunk->capacity);
    if (length + words > end)
        return false;
    bool is_timed = timing == KYMO_TIMED || timing == KYMO_TIMED_END;
    uint64_t ticks = is_timed ? kymo_session_ticks(session) - chunk->head.base : 0;
    if (-ticks < MOST_SKEW_TICKS) /* the counters of two CPUs can be a little apart */
        ticks = 0;
    *slot = (KymoSlot){chunk, (uint64_t *)chunk + length, ticks, end - length};
    return ticks >> KYMO_TICK_BITS_ == 0;
}

static void write_name(KymoChunk *chunk, KymoFactType type, const char *name)
{
    KymoSlot slot = {chunk, (uint64_t *)chunk + chunk->head.length, 0, PREAMBLE_WORDS / 2};
    kymo_fact_write(&slot, &(KymoFact){.type = type, .strings = {name}});
}

static void write_pair(KymoChunk *chunk, uint32_t type, uint64_t value)
{
    KymoSlot slot = {.chunk = chunk, .words = (uint64_t *)chunk + chunk->head.length};
    slot.words[0] = kymo_first_word(0, type);
    slot.words[1] = value;
    kymo_thread_publish(&slot, 2);
}

void kymo_thread_await_exit(void)
{
    if (atomic_load(&has_exit_key))
        pthread_setspecific(exit_key, &thread);
}

static void introduce_thread(KymoChunk *chunk)
{
    char name[17] = "";
    prctl(PR_GET_NAME, name);
    write_name(chunk, KYMO_FACT_SYSTEM_THREAD_NAME, name);
    if (thread.name[0] != '\0')
        write_name(chunk, KYMO_FACT_THREAD_NAME, thread.name);
    kymo_thread_await_exit();
}

/* One call is cheaper than sixteen page faults, and they would fall inside the program's blocks. */
static void fault_in(const KymoSession *session, KymoChunk *chunk)
{
    static _Atomic(KymoChunk *) highest;
    static _Atomic uint32_t member_id, generation;
    bool is_new = atomic_exchange(&member_id, session->member_id) != session->member_id;
    is_new |= atomic_exchange(&generation, thread.generation) != thread.generation;
    if (is_new || chunk > atomic_load(&highest)) {
        atomic_store(&highest, chunk);
        madvise(chunk, KYMO_LARGE_BYTES, MADV_POPULATE_WRITE);
    }
}

/* Large chunks are for threads that fill them soon: one that sleeps would keep it from the rest. */
static KymoChunkSize choose_size(const KymoChunk *old, size_t wanted, uint64_t now)
{
    bool fits_small =
        KYMO_CHUNK_HEADER_WORDS + PREAMBLE_WORDS + wanted <= usable_words(KYMO_SMALL_BYTES / 8);
    bool is_busy = thread.n_chunks >= SMALL_CHUNKS_FIRST &&
                   now - old->head.base < (uint64_t)old->capacity * BUSY_TICKS_A_WORD;
    return fits_small && !is_busy ? KYMO_SMALL : KYMO_LARGE;
}

static bool move_to_new_chunk(const KymoSession *session, size_t wanted)
{
    KymoChunk *old = (KymoChunk *)kymo_thread_.chunk;
    bool may_wait = !session->spool->never_wait, waited = false;
    uint64_t began = kymo_session_ticks(session);
    KymoChunkSize size = choose_size(old, wanted, began);
    KymoChunk *chunk = kymo_session_claim(session, &size, may_wait, &waited);
    if (chunk == NULL)
        return false;
    if (size == KYMO_LARGE)
        fault_in(session, chunk);

    uint64_t now = kymo_session_ticks(session);
    if (old == &no_chunk)
        thread.serial = atomic_fetch_add(&session->spool->n_threads, 1) + 1;
    chunk->capacity = kymo_chunk_bytes(size) / 8;
    chunk->head.length = KYMO_CHUNK_HEADER_WORDS;
    chunk->head.limit = session->has_counter ? usable_words(chunk->capacity) : 0;
    chunk->head.base = waited && (now - began) >> (KYMO_TICK_BITS_ - 1) == 0 ? began : now;
    chunk->member = session->member_id;
    chunk->thread = thread.serial;
    chunk->seq = thread.n_chunks++;
    chunk->tid = old == &no_chunk ? gettid() : old->tid;
    chunk->last_loss = 0;
    atomic_store_explicit(&chunk->lost, 0, memory_order_relaxed);
    if (old == &no_chunk)
        introduce_thread(chunk);
    if (thread.unsaid_ends > 0)
        write_pair(chunk, KYMO_RECORD_CUT, thread.unsaid_ends);
    thread.unsaid_ends = 0;
    if (waited)
        write_pair(chunk, KYMO_RECORD_WAIT, now - chunk->head.base);

    /* Release: the recorder's acquire load of use must also see the header, or the final length. */
    if (old != &no_chunk) {
        old->last_loss = now;
        atomic_store_explicit(&old->use, KYMO_CHUNK_FULL, memory_order_release);
    }
    atomic_store_explicit(&chunk->use, KYMO_CHUNK_WRITING, memory_order_release);
    set_chunk(&chunk->head);
    return true;
}

static void count_no_room(const KymoSession *session, KymoTiming timing)
{
    KymoChunk *chunk = (KymoChunk *)kymo_thread_.chunk;
    if (timing == KYMO_TIMED_END && chunk == &no_chunk)
        return; /* its begin was in an earlier trace */
    if (chunk == &no_chunk) {
        kymo_session_count_loss(session, KYMO_LOSS_NO_ROOM);
    } else if (timing == KYMO_TIMED_END) {
        thread.unsaid_ends++; /* the block is kept, and marked unfinished */
    } else {
        uint64_t lost = atomic_load_explicit(&chunk->lost, memory_order_relaxed);
        if (lost == 0)
            chunk->first_loss = kymo_session_ticks(session);
        atomic_store_explicit(&chunk->lost, lost + 1, memory_order_release);
    }
}

static bool find_room(const KymoSession *session, KymoSlot *slot, size_t least, size_t wanted,
                      KymoTiming timing)
{
    if (!has_chunk()) {
        kymo_thread_forget_chunk();
        thread.generation = atomic_load(&kymo_generation);
    }
    if (atomic_load_explicit(&session->spool->state, memory_order_relaxed) >= KYMO_SPOOL_FINISHING)
        return false;
    if ((thread.unsaid_ends == 0 && fill_slot(session, slot, wanted, timing)) ||
        (move_to_new_chunk(session, wanted) && fill_slot(session, slot, least, timing)))
        return true;
    if (timing != KYMO_UNASKED)
        count_no_room(session, timing);
    return false;
}

bool kymo_thread_reserve_slowly(KymoSlot *slot, size_t least, size_t wanted, KymoTiming timing)
{
    int saved_errno = errno;
    const KymoSession *session = kymo_session_get();
    bool found = false;
    if (session != NULL) {
        found = find_room(session, slot, least, wanted, timing);
        kymo_session_put();
    }
    errno = saved_errno;
    return found;
}

void kymo_thread_send_system_name(void)
{
    char name[17] = "";
    if (has_chunk() && prctl(PR_GET_NAME, name) == 0)
        kymo_fact_send(&(KymoFact){.type = KYMO_FACT_SYSTEM_THREAD_NAME, .strings = {name}});
}

static bool is_only_listening(void)
{
    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return false;
    uint32_t state = atomic_load(&session->spool->state);
    kymo_session_put();
    return state == KYMO_SPOOL_LISTENING;
}

void kymo_thread_name(const char *name)
{
    kymo_initialise();
    kymo_copy_string(thread.name, name, sizeof thread.name - 1);
    /* Its first chunk will say the name. Taking one now could mean waiting for the recorder. */
    bool is_kept_whole = name == NULL || strcmp(thread.name, name) == 0;
    if (is_kept_whole && !has_chunk() && is_only_listening())
        return;
    kymo_fact_send(&(KymoFact){.type = KYMO_FACT_THREAD_NAME, .strings = {name}});
}

static void end_thread(void *data)
{
    if (++thread.destructor_rounds < DESTRUCTOR_ROUNDS) {
        pthread_setspecific(exit_key, data);
        return;
    }
    kymo_thread_send_system_name();
    uint32_t before;
    KymoSlot slot;
    if (!kymo_thread_become_busy(&before))
        return;
    if (has_chunk() && kymo_thread_reserve_slowly(&slot, 1, 1, KYMO_TIMED_END)) {
        slot.words[0] = kymo_first_word(slot.ticks, KYMO_RECORD_THREAD_END);
        kymo_thread_publish(&slot, 1);
    }
    if (has_chunk()) /* Release: as for a full chunk. */
        atomic_store_explicit(&((KymoChunk *)kymo_thread_.chunk)->use, KYMO_CHUNK_LAST,
                              memory_order_release);
    kymo_thread_forget_chunk();
    kymo_opened_forget();
    kymo_counting_forget_thread();
    kymo_set_state_(before);
}

void kymo_thread_watch_exits(void)
{
    if (!atomic_load(&has_exit_key))
        atomic_store(&has_exit_key, pthread_key_create(&exit_key, end_thread) == 0);
}
