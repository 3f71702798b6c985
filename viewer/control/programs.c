#include "viewer/control/programs.h"

#include "schema/destination.h"
#include "schema/model.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* A recorder answers nothing while it finishes a trace, or is stopped. */
enum { PASSING_PATIENCE_MS = 2000, PATIENCE_MS = 60000 };

typedef struct {
    char *name;
    uid_t owner;
    int pid; /* that it was started for */
} Socket;

static void socket_clear(gpointer socket)
{
    g_free(((Socket *)socket)->name);
}

static gboolean parse_name(const char *name, guint64 pid_namespace, Socket *socket)
{
    enum { OWNER, NAMESPACE, PID, RANDOM };
    g_auto(GStrv) parts = g_strsplit(name + strlen(KYMO_SOCKET_PREFIX), "-", -1);
    guint64 numbers[RANDOM];
    for (int i = 0; i < RANDOM; i++)
        if (parts[i] == NULL ||
            !g_ascii_string_to_unsigned(parts[i], 10, 0, G_MAXUINT32, &numbers[i], NULL))
            return FALSE;
    if (numbers[NAMESPACE] != pid_namespace || (numbers[OWNER] != geteuid() && geteuid() != 0))
        return FALSE;
    *socket = (Socket){g_strdup(name), numbers[OWNER], (int)numbers[PID]};
    return TRUE;
}

static GArray *find_sockets(GError **error)
{
    g_autofree char *table = NULL;
    if (!g_file_get_contents("/proc/net/unix", &table, NULL, error))
        return NULL;
    GArray *sockets = g_array_new(FALSE, FALSE, sizeof(Socket));
    g_array_set_clear_func(sockets, socket_clear);
    /* Each connection shows the name again. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    guint64 pid_namespace = kymo_pid_namespace();
    for (char **line = lines; *line != NULL; line++) {
        char *found = strstr(*line, " @" KYMO_SOCKET_PREFIX);
        Socket socket;
        if (found != NULL && g_hash_table_add(seen, found) &&
            parse_name(found + strlen(" @"), pid_namespace, &socket))
            g_array_append_val(sockets, socket);
    }
    return sockets;
}

/* NULL without an error if it has gone, or is not what its name says. (transfer full) */
static GVariant *ask_status(KymoLink *link, const Socket *socket, int timeout_ms, GError **error)
{
    kymo_link_reset(link, kymo_wire_open_socket(socket->name, FALSE));
    if (link->fd < 0 && errno == EAGAIN)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN, "it does not answer");
    if (link->fd < 0 || kymo_wire_get_peer(link->fd) != socket->owner)
        return NULL;
    g_autoptr(GVariant) status = kymo_link_call(link, "status", NULL, timeout_ms, error);
    if (g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
        g_clear_error(error);
    if (status == NULL || link->farewell != NULL ||
        !kymo_wire_check(status, KYMO_STATUS_TYPE, error))
        return NULL;
    return g_steal_pointer(&status);
}

static GVariant *describe_unreachable(int pid, const GError *failure)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid), *name = NULL;
    g_file_get_contents(path, &name, NULL, NULL);
    return g_variant_new(KYMO_STATUS_FORMAT, pid, name ? g_strchomp(name) : "",
                         g_variant_new_array(G_VARIANT_TYPE_INT32, NULL, 0), 0,
                         KYMO_PROGRAM_UNREACHABLE, 0, (gint64)0, "", "", "", failure->message, 0);
}

GVariant *kymo_find_programs(KymoLink *link, GError **error)
{
    g_autoptr(GArray) sockets = find_sockets(error);
    if (sockets == NULL)
        return NULL;
    GVariantBuilder programs;
    g_variant_builder_init(&programs, G_VARIANT_TYPE("a" KYMO_STATUS_TYPE));
    for (guint i = 0; i < sockets->len; i++) {
        const Socket *socket = &g_array_index(sockets, Socket, i);
        g_autoptr(GError) failure = NULL;
        g_autoptr(GVariant) status = ask_status(link, socket, PASSING_PATIENCE_MS, &failure);
        if (status != NULL || failure != NULL)
            g_variant_builder_add_value(
                &programs, status ? status : describe_unreachable(socket->pid, failure));
    }
    kymo_link_reset(link, -1);
    return g_variant_builder_end(&programs);
}

static gboolean has_pid(GVariant *status, int pid)
{
    g_autoptr(GVariant) array = g_variant_get_child_value(status, KYMO_STATUS_PIDS);
    gsize count;
    const gint32 *pids = g_variant_get_fixed_array(array, &count, sizeof *pids);
    while (count > 0 && pids[count - 1] != pid)
        count--;
    return count > 0;
}

static void explain_absence(int pid, const GError *other, GError **error)
{
    int cause = kill(pid, 0) == 0 ? 0 : errno;
    if (cause == ESRCH)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "there is no such process");
    else if (cause == EPERM)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_PERM,
                            "it belongs to another user; only its owner or root can control it");
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "it is neither recorded nor listening; start it with KYMO_LISTEN=1 or "
                    "'kymo record'%s%s",
                    other ? ". One program could not be asked: " : "", other ? other->message : "");
}

/* First the one that was started for the pid, and then those that it may be a child in. */
static int compare_likelihood(gconstpointer a, gconstpointer b, gpointer pid)
{
    return (((const Socket *)b)->pid == GPOINTER_TO_INT(pid)) -
           (((const Socket *)a)->pid == GPOINTER_TO_INT(pid));
}

GVariant *kymo_find_program(KymoLink *link, int pid, GError **error)
{
    g_autoptr(GArray) sockets = find_sockets(error);
    g_autoptr(GError) other = NULL;
    if (sockets == NULL)
        return NULL;

    g_array_sort_with_data(sockets, compare_likelihood, GINT_TO_POINTER(pid));
    for (guint i = 0; i < sockets->len; i++) {
        const Socket *socket = &g_array_index(sockets, Socket, i);
        gboolean is_own = socket->pid == pid;
        g_autoptr(GError) failure = NULL;
        g_autoptr(GVariant) status =
            ask_status(link, socket, is_own ? PATIENCE_MS : PASSING_PATIENCE_MS, &failure);
        if (status != NULL && has_pid(status, pid))
            return g_steal_pointer(&status);
        kymo_link_reset(link, -1);
        if (failure != NULL && is_own) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (other == NULL)
            other = g_steal_pointer(&failure);
    }
    explain_absence(pid, other, error);
    return NULL;
}
