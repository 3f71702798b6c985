#include "sdk/recorder/wire.h"

#include "schema/model.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_BYTES = 512 << 20, MOST_NOISE_BYTES = 65536 };

static gboolean fail_with(GError **error, int cause)
{
    g_set_error_literal(error, G_FILE_ERROR,
                        cause == ETIMEDOUT ? G_FILE_ERROR_AGAIN : G_FILE_ERROR_PIPE,
                        cause == ETIMEDOUT ? "it does not answer" : "the connection was closed");
    return FALSE;
}

static gboolean send_all(int fd, const void *data, gsize size, GError **error)
{
    for (const char *next = data; size > 0;) {
        ssize_t sent = send(fd, next, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == ENOTSOCK)
            sent = write(fd, next, size);
        if (sent < 0 && errno != EINTR)
            return fail_with(error, errno);
        next += MAX(sent, 0);
        size -= MAX(sent, 0);
    }
    return TRUE;
}

static gboolean receive_all(int fd, int timeout_ms, void *data, gsize size, GError **error)
{
    for (char *next = data; size > 0;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) == 0)
            return fail_with(error, ETIMEDOUT);
        ssize_t got = read(fd, next, size);
        if (got == 0 || (got < 0 && errno != EINTR))
            return fail_with(error, EPIPE);
        next += MAX(got, 0);
        size -= MAX(got, 0);
    }
    return TRUE;
}

/* Takes message. */
static GVariant *swap_if_big_endian(GVariant *message)
{
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        return message;
    g_autoptr(GVariant) owned = message;
    return g_variant_byteswap(owned);
}

gboolean kymo_wire_send(int fd, const char *verb, GVariant *body, GError **error)
{
    g_autoptr(GVariant) message = swap_if_big_endian(
        g_variant_ref_sink(g_variant_new("(sv)", verb, body ? body : g_variant_new("()"))));
    gsize size = g_variant_get_size(message);
    KymoWireHeader header = {KYMO_WIRE_MARK, GUINT32_TO_LE(KYMO_WIRE_VERSION),
                             GUINT32_TO_LE(MIN(size, G_MAXUINT32))};
    return send_all(fd, &header, sizeof header, error) &&
           send_all(fd, g_variant_get_data(message), size, error);
}

static gboolean refuse_noise(GError **error)
{
    g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_DAMAGED, "it does not speak as Kymo does");
    return FALSE;
}

/* A login script may print something before `kymo` runs. */
static gboolean receive_header(int fd, int timeout_ms, KymoWireHeader *header, GError **error)
{
    char *bytes = (char *)header;
    if (!receive_all(fd, timeout_ms, header, sizeof *header, error))
        return FALSE;
    for (int skipped = 0; memcmp(bytes, KYMO_WIRE_MARK, sizeof header->mark) != 0; skipped++) {
        if (skipped == MOST_NOISE_BYTES)
            return refuse_noise(error);
        memmove(bytes, bytes + 1, sizeof *header - 1);
        if (!receive_all(fd, timeout_ms, bytes + sizeof *header - 1, 1, error))
            return FALSE;
    }
    if (GUINT32_FROM_LE(header->version) == KYMO_WIRE_VERSION)
        return GUINT32_FROM_LE(header->size) <= MOST_BYTES || refuse_noise(error);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_NEWER_FORMAT,
                "it has another version of Kymo (control protocol %u there, %d here)",
                GUINT32_FROM_LE(header->version), KYMO_WIRE_VERSION);
    return FALSE;
}

GVariant *kymo_wire_receive(int fd, int timeout_ms, char **verb, GError **error)
{
    KymoWireHeader header;
    if (!receive_header(fd, timeout_ms, &header, error))
        return NULL;
    gsize size = GUINT32_FROM_LE(header.size);
    g_autofree char *data = g_malloc(size);
    if (!receive_all(fd, timeout_ms, data, size, error))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), size);
    g_autoptr(GVariant) message = swap_if_big_endian(
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(sv)"), bytes, FALSE)));
    /* Once it is known to be sound, reading a long array takes linear time. */
    if (!g_variant_is_normal_form(message)) {
        refuse_noise(error);
        return NULL;
    }
    GVariant *body;

    g_variant_get(message, "(sv)", verb, &body);
    return body;
}

gboolean kymo_wire_answer(int fd, GVariant *body, const GError *error)
{
    if (error == NULL)
        return kymo_wire_send(fd, "done", body, NULL);
    return kymo_wire_send(
        fd, "failed",
        g_variant_new("(si^ay)", g_quark_to_string(error->domain), error->code, error->message),
        NULL);
}

void kymo_wire_take_failure(GVariant *body, GError **error)
{
    const char *domain, *message;
    int code;
    if (!kymo_wire_check(body, "(siay)", error))
        return;
    g_variant_get(body, "(&si^&ay)", &domain, &code, &message);
    g_set_error_literal(error, g_quark_from_string(domain), code, message);
}

gboolean kymo_wire_check(GVariant *body, const char *type, GError **error)
{
    return g_variant_is_of_type(body, G_VARIANT_TYPE(type)) || refuse_noise(error);
}

int kymo_wire_open_socket(const char *name, gboolean binds)
{
    enum { CONNECT_PATIENCE_S = 2 };
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    /* The queue of a recorder that is stopped fills up. */
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){CONNECT_PATIENCE_S, 0},
               sizeof(struct timeval));
    if (binds ? bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0
              : connect(fd, (struct sockaddr *)&address, size) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

uid_t kymo_wire_get_peer(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : (uid_t)-1;
}

guint64 kymo_pid_namespace(void)
{
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
}
