/* What every stand-in library needs in order to live in someone else's program. */
#pragma once

#include "sdk/probe/adapting.h"

#include <errno.h>
#include <pthread.h>

#define KYMO_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define KYMO_HOT static inline __attribute__((always_inline))

/* For a total, which only its own thread writes. Release: a query that sees this store also sees
 * those before it, so that it may miss the interval that is just ending, but never adds it twice.
 */
#define KYMO_PUBLISH(total, value) atomic_store_explicit(&(total), value, memory_order_release)

/* One lock for all that is seldom done. It survives fork(), and keeps errno. Nothing under it
 * may be a cancellation point. */
extern pthread_mutex_t kymo_adapter_mutex;

static inline int kymo_adapter_lock(void)
{
    pthread_mutex_lock(&kymo_adapter_mutex);
    return errno;
}

static inline void kymo_adapter_unlock(const int *saved_errno)
{
    errno = *saved_errno;
    pthread_mutex_unlock(&kymo_adapter_mutex);
}

#define KYMO_LOCKED                                                                \
    const int saved_errno_ __attribute__((cleanup(kymo_adapter_unlock), unused)) = \
        kymo_adapter_lock()

/* Returns is_valid, having counted a loss if it is false. */
static inline bool kymo_expect(bool is_valid, KymoLoss loss)
{
    if (!KYMO_LIKELY_(is_valid))
        kymo_count_loss_(loss, 1);
    return is_valid;
}

/* Makes *array, which has *room items, hold at least count; new items are zero. */
bool kymo_make_room(void *array, uint32_t *room, uint32_t count, size_t item_size);

/* The start of an adapter's record of a thread, which outlives the thread. */
typedef struct KymoAdapterThread {
    struct KymoAdapterThread *next;
    void (*on_exit)(struct KymoAdapterThread *); /* may be NULL */
    void *stack;                                 /* of open blocks; freed when the thread ends */
    uint32_t depth, room;
    uint32_t too_deep; /* open blocks that the stack had no room for */
} KymoAdapterThread;

/* A zeroed record of size bytes, put at the head of the list; or NULL and a counted loss. */
void *kymo_adapter_thread_new(KymoAdapterThread **list, size_t size);

/* For a full stack. If it cannot grow, counts the block as lost and as too deep. */
bool kymo_adapter_thread_grow(KymoAdapterThread *thread, size_t frame_size);

/* For a block that is still open when the one around it ends. The recorder marks it unfinished,
 * provided that it sees the outer end and cannot take that for the inner one. */
static inline void kymo_cut_short(const KymoToken *inner, const KymoToken *outer)
{
    if (outer->gate == 0 || outer->gate == inner->gate)
        kymo_leave_(inner);
}
