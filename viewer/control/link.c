#include "viewer/control/link.h"

#include "schema/model.h"

#include <sys/socket.h>
#include <unistd.h>

void kymo_link_reset(KymoLink *link, int fd)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    if (link->fd >= 0)
        close(link->fd);
    link->fd = fd;
    g_clear_pointer(&link->farewell, g_variant_unref);
    if (link->is_cancelled && fd >= 0)
        shutdown(fd, SHUT_RDWR);
}

void kymo_link_cancel(KymoLink *link)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    g_atomic_int_set(&link->is_cancelled, TRUE);
    if (link->fd >= 0)
        shutdown(link->fd, SHUT_RDWR);
}

static GVariant *answer_for_ended(const KymoLink *link, const char *verb, GError **error)
{
    if (g_str_equal(verb, "status") || g_str_equal(verb, "refresh"))
        return g_variant_ref(link->farewell);
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "it has ended");
    return NULL;
}

GVariant *kymo_link_call(KymoLink *link, const char *verb, GVariant *body, int timeout_ms,
                         GError **error)
{
    g_autoptr(GVariant) request = body ? g_variant_ref_sink(body) : NULL;
    if (link->farewell != NULL)
        return answer_for_ended(link, verb, error);
    if (link->fd < 0) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_PIPE, "the connection was closed");
        return NULL;
    }
    /* If that fails, the other end may have left its reason. */
    kymo_wire_send(link->fd, verb, request, NULL);
    g_autofree char *outcome = NULL;
    g_autoptr(GVariant) answer = kymo_wire_receive(link->fd, timeout_ms, &outcome, error);
    if (answer == NULL) {
        kymo_link_reset(link, -1);
        return NULL;
    }
    if (g_str_equal(outcome, "done"))
        return g_steal_pointer(&answer);
    if (g_str_equal(outcome, "ended")) {
        link->farewell = g_steal_pointer(&answer);
        return answer_for_ended(link, verb, error);
    }
    kymo_wire_take_failure(answer, error);
    return NULL;
}
