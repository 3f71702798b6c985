#include "sdk/adapters/guest.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 1 << 17, LEAST_ROOM = 8 };

pthread_mutex_t kymo_adapter_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static bool has_exit_key;

static void take_lock(void)
{
    pthread_mutex_lock(&kymo_adapter_mutex);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&kymo_adapter_mutex);
}

__attribute__((constructor)) static void hold_lock_over_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

static void end_thread(void *data)
{
    KymoAdapterThread *thread = data;
    if (thread->on_exit != NULL)
        thread->on_exit(thread);
    free(thread->stack);
    thread->stack = NULL;
    thread->depth = thread->room = thread->too_deep = 0;
}

bool kymo_make_room(void *array, uint32_t *room, uint32_t count, size_t item_size)
{
    if (count <= *room)
        return true;
    uint32_t wanted = *room > 0 ? *room : LEAST_ROOM;
    while (wanted < count)
        wanted *= 2;
    char *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (items == NULL)
        return false;
    memset(items + *room * item_size, 0, (wanted - *room) * item_size);
    memcpy(array, &items, sizeof items);
    *room = wanted;
    return true;
}

void *kymo_adapter_thread_new(KymoAdapterThread **list, size_t size)
{
    /* A cache line of its own, since every block writes to it. */
    enum { LINE_BYTES = 64 };
    KYMO_LOCKED;
    KymoAdapterThread *thread = aligned_alloc(LINE_BYTES, (size / LINE_BYTES + 1) * LINE_BYTES);
    if (!kymo_expect(thread != NULL, KYMO_LOSS_ADAPTER_FULL))
        return NULL;
    memset(thread, 0, size);
    thread->next = *list;
    *list = thread;
    return thread;
}

bool kymo_adapter_thread_grow(KymoAdapterThread *thread, size_t frame_size)
{
    KYMO_LOCKED;
    bool has_grown = thread->too_deep == 0 && thread->room < MAX_DEPTH &&
                     kymo_make_room(&thread->stack, &thread->room, thread->room + 1, frame_size);
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, end_thread) == 0;
    if (has_grown && has_exit_key)
        pthread_setspecific(exit_key, thread);
    thread->too_deep += !has_grown;
    return kymo_expect(has_grown, KYMO_LOSS_ADAPTER_FULL);
}
