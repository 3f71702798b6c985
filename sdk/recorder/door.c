#include "sdk/recorder/door.h"

#include "schema/destination.h"
#include "schema/model.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { MOST_CALLERS = 256, FAREWELL_PATIENCE_US = 1000000, ACCEPT_PAUSE_US = 100000 };

struct KymoDoor {
    KymoSpool *spool;
    int socket;
    GThread *porter;
    GAsyncQueue *calls;

    GMutex lock;
    GCond caller_left;
    GHashTable *callers; /* their sockets */
    GVariant *farewell;  /* once it is closing */
};

typedef struct {
    KymoDoor *door;
    int fd;
} Caller;

KymoCall *kymo_door_take_call(KymoDoor *door)
{
    return g_async_queue_try_pop(door->calls);
}

void kymo_call_answer(KymoCall *call, GVariant *answer, const GError *failure)
{
    g_autoptr(GAsyncQueue) answered = g_async_queue_ref(call->answered);
    call->answer = g_variant_ref_sink(answer ? answer : g_variant_new("()"));
    call->failure = failure ? g_error_copy(failure) : NULL;
    g_async_queue_push(answered, call);
}

static gboolean pass_on(KymoDoor *door, KymoCall *call)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&door->lock);
    if (door->farewell != NULL)
        return FALSE;
    g_async_queue_push(door->calls, call);
    kymo_ring(door->spool);
    return TRUE;
}

static gboolean serve_one(const Caller *caller)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *verb = NULL;
    g_autoptr(GVariant) body = kymo_wire_receive(caller->fd, -1, &verb, &error);
    if (body == NULL && error->domain == KYMO_ERROR)
        kymo_wire_answer(caller->fd, NULL, error);
    g_autoptr(GAsyncQueue) answered = g_async_queue_new();
    KymoCall call = {verb, body, .answered = answered};
    if (body == NULL || !pass_on(caller->door, &call))
        return FALSE;
    g_async_queue_pop(answered);
    g_autoptr(GVariant) answer = call.answer;
    g_autoptr(GError) failure = call.failure;
    return answer != NULL && kymo_wire_answer(caller->fd, answer, failure);
}

static gpointer serve(gpointer data)
{
    g_autofree Caller *caller = data;
    KymoDoor *door = caller->door;
    while (serve_one(caller))
        continue;
    GVariant *farewell = g_atomic_pointer_get(&door->farewell);
    if (farewell != NULL)
        kymo_wire_send(caller->fd, "ended", farewell, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&door->lock);
    g_hash_table_remove(door->callers, GINT_TO_POINTER(caller->fd));
    close(caller->fd);
    g_cond_signal(&door->caller_left);
    return NULL;
}

static gboolean let_in(KymoDoor *door, int fd)
{
    uid_t peer = kymo_wire_get_peer(fd);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&door->lock);
    if (peer != geteuid() && peer != 0)
        return FALSE;
    guint n_callers = g_hash_table_size(door->callers);
    Caller *caller = g_new(Caller, 1);
    *caller = (Caller){door, fd};
    g_autoptr(GThread) thread =
        n_callers < MOST_CALLERS ? g_thread_try_new("caller", serve, caller, NULL) : NULL;
    if (thread != NULL)
        return g_hash_table_add(door->callers, GINT_TO_POINTER(fd));
    g_free(caller);
    g_autoptr(GError) error =
        g_error_new(KYMO_ERROR, KYMO_ERROR_FAILED,
                    "it has %u clients already, and can take no more; close one", n_callers);
    kymo_wire_answer(fd, NULL, error);
    return FALSE;
}

static gpointer keep_door(gpointer data)
{
    KymoDoor *door = data;
    while (g_atomic_pointer_get(&door->farewell) == NULL) {
        int fd = accept4(door->socket, NULL, NULL, SOCK_CLOEXEC);
        if (fd >= 0 && !let_in(door, fd))
            close(fd);
        else if (fd < 0 && errno != EINVAL && errno != EINTR)
            g_usleep(ACCEPT_PAUSE_US);
    }
    return NULL;
}

static void door_free(KymoDoor *door)
{
    close(door->socket);
    g_async_queue_unref(door->calls);
    g_hash_table_unref(door->callers);
    g_clear_pointer(&door->farewell, g_variant_unref);
    g_free(door);
}

KymoDoor *kymo_door_open(KymoSpool *spool, int pid, GError **error)
{
    /* Nobody can take a name ahead of us that they cannot guess. */
    g_autofree char *name = g_strdup_printf(KYMO_SOCKET_PREFIX "%u-%" G_GUINT64_FORMAT "-%d-%08x",
                                            geteuid(), kymo_pid_namespace(), pid, g_random_int());
    int fd = kymo_wire_open_socket(name, TRUE);
    if (fd < 0) {
        kymo_fail_with_errno(error, "the control socket", errno);
        return NULL;
    }
    KymoDoor *door = g_new(KymoDoor, 1);
    *door =
        (KymoDoor){spool, fd, NULL, g_async_queue_new(), .callers = g_hash_table_new(NULL, NULL)};
    door->porter = g_thread_try_new("door", keep_door, door, error);
    if (door->porter == NULL)
        g_clear_pointer(&door, door_free);
    return door;
}

static void stop_reading(gpointer fd, gpointer value, gpointer data)
{
    shutdown(GPOINTER_TO_INT(fd), SHUT_RD);
}

static void cut_if_stalled(gpointer fd, gpointer value, gpointer data)
{
    if (poll(&(struct pollfd){GPOINTER_TO_INT(fd), POLLOUT, 0}, 1, 0) == 0)
        shutdown(GPOINTER_TO_INT(fd), SHUT_RDWR);
}

void kymo_door_close(KymoDoor *door, GVariant *status)
{
    g_mutex_lock(&door->lock);
    g_atomic_pointer_set(&door->farewell, g_variant_ref_sink(status));
    g_mutex_unlock(&door->lock);
    shutdown(door->socket, SHUT_RDWR);
    g_thread_join(door->porter);
    for (KymoCall *call; (call = kymo_door_take_call(door)) != NULL;) {
        g_autoptr(GAsyncQueue) answered = g_async_queue_ref(call->answered);
        g_async_queue_push(answered, call);
    }

    g_mutex_lock(&door->lock);
    g_hash_table_foreach(door->callers, stop_reading, NULL);
    gint64 deadline = g_get_monotonic_time() + FAREWELL_PATIENCE_US;
    while (g_hash_table_size(door->callers) > 0) {
        if (g_cond_wait_until(&door->caller_left, &door->lock, deadline))
            continue;
        deadline += FAREWELL_PATIENCE_US;
        g_hash_table_foreach(door->callers, cut_if_stalled, NULL);
    }
    g_mutex_unlock(&door->lock);
    door_free(door);
}
