#include "sdk/recorder/clients.h"

#include "schema/model.h"
#include "sdk/recorder/kernel-files.h"
#include "sdk/recorder/wire.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <sys/wait.h>

/* A fork that failed was expected too, and nothing says that it failed. */
#define PATIENCE_FOR_EXPECTED_NS 3000000000LL

struct KymoClients {
    KymoSpoolFile *spool;
    GPtrArray *all;
    GHashTable *by_id;
    guint64 pid_namespace;
    int deaths, quit; /* an epoll of pidfds, and an eventfd in it */
    GThread *watcher;
    _Atomic gboolean someone_died;
    gboolean any_expected;
    int first_pid, first_pidfd;
    GHashTable *left_facts; /* of a process that has gone, for one that it forked */
    guint64 left_image;
};

static gpointer watch_for_deaths(gpointer data)
{
    KymoClients *clients = data;
    for (;;) {
        struct epoll_event event;
        if (epoll_wait(clients->deaths, &event, 1, -1) != 1)
            continue;
        if (event.data.fd == clients->quit)
            return NULL;
        atomic_store(&clients->someone_died, TRUE);
        kymo_ring(clients->spool->shared);
    }
}

static gboolean watch(KymoClients *clients, int fd)
{
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.fd = fd}};
    return epoll_ctl(clients->deaths, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void client_free(gpointer data)
{
    KymoClient *client = data;
    if (client->pidfd >= 0)
        close(client->pidfd);
    g_clear_pointer(&client->facts, g_hash_table_unref);
    g_free(client->ending);
    g_free(client);
}

KymoClients *kymo_clients_new(KymoSpoolFile *spool)
{

    KymoClients *clients = g_new0(KymoClients, 1);
    clients->spool = spool;
    clients->first_pidfd = -1;
    clients->all = g_ptr_array_new_with_free_func(client_free);
    clients->by_id = g_hash_table_new(NULL, NULL);
    clients->pid_namespace = kymo_pid_namespace();
    clients->deaths = epoll_create1(EPOLL_CLOEXEC);
    clients->quit = eventfd(0, EFD_CLOEXEC);
    if (watch(clients, clients->quit))
        clients->watcher = g_thread_try_new("deaths", watch_for_deaths, clients, NULL);
    return clients;
}

void kymo_clients_free(KymoClients *clients)
{
    if (clients->watcher != NULL) {
        eventfd_write(clients->quit, 1);
        g_thread_join(clients->watcher);
    }
    if (clients->first_pidfd >= 0)
        close(clients->first_pidfd);
    g_clear_pointer(&clients->left_facts, g_hash_table_unref);
    close(clients->quit);
    close(clients->deaths);
    g_ptr_array_unref(clients->all);
    g_hash_table_unref(clients->by_id);
    g_free(clients);
}

void kymo_clients_expect(KymoClients *clients, int pid)
{
    clients->first_pid = pid;
    clients->first_pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
}

const GPtrArray *kymo_clients_get_all(const KymoClients *clients)
{
    return clients->all;
}

KymoClient *kymo_clients_find(const KymoClients *clients, guint32 id)
{
    return g_hash_table_lookup(clients->by_id, GUINT_TO_POINTER(id));
}

/* "exit 0", "signal 11 (SIGSEGV)" and the like. (transfer full) */
static char *describe_wait_status(int status)
{
    if (!WIFSIGNALED(status))
        return g_strdup_printf("exit %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? g_strdup_printf("signal %d (SIG%s)", WTERMSIG(status), name)
                : g_strdup_printf("signal %d", WTERMSIG(status));
}

/* Takes ending. */
static void end_client(KymoClient *client, KymoClientState state, char *ending, gint64 end_ns)
{
    if (client->state == KYMO_CLIENT_LIVE) {
        client->ending = g_steal_pointer(&ending);
        client->end_ns = end_ns;
    }
    client->state = MAX(client->state, state);
    g_free(ending);
}

/* The fields of /proc/PID/stat from the state on, if the whole process is a zombie. */
static GStrv read_zombie(int pid)
{
    enum { THREADS_FIELD = 17, EXIT_CODE_FIELD = 49 };
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_auto(GStrv) fields = kymo_kernel_file_stat(path, NULL);
    if (fields == NULL || g_strv_length(fields) <= EXIT_CODE_FIELD || *fields[0] != 'Z' ||
        !g_str_equal(fields[THREADS_FIELD], "1"))
        return NULL;
    return g_steal_pointer(&fields);
}

/* Only a parent may wait, but a zombie shows its status, and from Linux 6.15 a pidfd keeps it. */
static char *look_for_ending(const KymoClient *client)
{
    enum { INFO_EXIT = 8, INFO_FIRST_SIZE = 64 };
    g_auto(GStrv) zombie = read_zombie(client->pid);
    if (zombie != NULL)
        return describe_wait_status(
            (int)g_ascii_strtoll(zombie[g_strv_length(zombie) - 1], NULL, 10));
    struct {
        guint64 mask, cgroup;
        guint32 ids[11];
        gint32 exit_code;
    } info = {.mask = INFO_EXIT};
    G_STATIC_ASSERT(sizeof info == INFO_FIRST_SIZE);
    if (ioctl(client->pidfd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & INFO_EXIT)
        return describe_wait_status(info.exit_code);
    return NULL;
}

/* While its parent is reaping it, a process shows its status in neither way. */
static char *find_ending(const KymoClient *client)
{
    enum { TRIES = 20, PAUSE_US = 1000 };
    for (int i = 0;; i++, g_usleep(PAUSE_US)) {
        gboolean is_reaped = syscall(SYS_pidfd_send_signal, client->pidfd, 0, NULL, 0) != 0;
        char *ending = look_for_ending(client);
        if (ending != NULL || is_reaped || i == TRIES)
            return ending;
    }
}

static gboolean has_died(const KymoClient *client)
{
    if (client->pidfd >= 0)
        return poll(&(struct pollfd){client->pidfd, POLLIN, 0}, 1, 0) == 1;
    if (kill(client->pid, 0) != 0)
        return errno == ESRCH;
    g_auto(GStrv) zombie = read_zombie(client->pid);
    return zombie != NULL;
}

static void offer_left_facts(KymoClients *clients, KymoClient *heir)
{
    if (heir->image == clients->left_image && heir->facts == NULL &&
        heir->state == KYMO_CLIENT_LIVE)
        heir->facts = g_steal_pointer(&clients->left_facts);
}

static gboolean take_member(KymoChunkRef ref, KymoChunkUse use, gpointer data)
{
    KymoClients *clients = data;
    KymoMember *member = (KymoMember *)ref.chunk;
    guint32 id = member->chunk.member;
    if (use != KYMO_CHUNK_MEMBER || kymo_clients_find(clients, id) != NULL)
        return FALSE;
    KymoClient *client = g_new(KymoClient, 1);
    *client = (KymoClient){.id = id,
                           .ref = ref,
                           .member = member,
                           .pid = member->pid,
                           .pidfd = -1,
                           .image = member->image,
                           .has_counter = member->has_counter != 0,
                           .is_supervisor = member->is_supervisor != 0};
    client->is_watched =
        client->pid > 0 && (member->pid_namespace == clients->pid_namespace ||
                            member->pid_namespace == 0 || clients->pid_namespace == 0);
    if (client->is_watched)
        client->pidfd = (int)syscall(SYS_pidfd_open, client->pid, 0);
    if (client->is_watched && client->pidfd < 0 && client->pid == clients->first_pid)
        client->pidfd = g_steal_fd(&clients->first_pidfd);
    if (client->pidfd >= 0)
        watch(clients, client->pidfd);

    /* Two copies of the probe in one program share its image. */
    for (guint i = 0; i < clients->all->len && client->is_watched; i++) {
        KymoClient *other = clients->all->pdata[i];
        if (other->pid != client->pid || !other->is_watched || other->image == client->image ||
            other->state == KYMO_CLIENT_GONE)
            continue;
        KymoClient *earlier = other->id < id ? other : client,
                   *later = other->id < id ? client : other;
        end_client(earlier, KYMO_CLIENT_GONE, g_strdup("exec"), later->member->start_ns);
    }
    offer_left_facts(clients, client);
    g_ptr_array_add(clients->all, client);
    g_hash_table_insert(clients->by_id, GUINT_TO_POINTER(id), client);
    atomic_store(&clients->someone_died, TRUE);
    return TRUE;
}

static void note_request(KymoClient *client)
{
    const KymoMember *member = client->member;
    client->request = atomic_load(&client->member->request);
    /* The end of another namespace's PID 1 is not the recorder's. */
    if (client->request == KYMO_REQUEST_FINISH && !client->is_watched)
        client->request = KYMO_REQUEST_LEAVE;
    if (client->request != KYMO_REQUEST_LEAVE && client->request != KYMO_REQUEST_FINISH)
        return;
    char *ending =
        member->ended_pid != 0 ? describe_wait_status(member->wait_status) : g_strdup("stopped");
    end_client(client, KYMO_CLIENT_LEFT, ending, kymo_monotonic_ns());
}

static gboolean is_anyone_expected(KymoSpool *shared)
{
    uint32_t expected = atomic_load(&shared->expected);
    if (expected > 0 &&
        kymo_monotonic_ns() - PATIENCE_FOR_EXPECTED_NS > atomic_load(&shared->expected_since_ns))
        atomic_compare_exchange_strong(&shared->expected, &expected, 0);
    return expected > 0;
}

void kymo_clients_observe(KymoClients *clients)
{
    kymo_spool_file_scan(clients->spool, take_member, clients);
    gboolean someone_died =
        atomic_exchange(&clients->someone_died, FALSE) || clients->watcher == NULL;
    for (guint i = 0; i < clients->all->len; i++) {
        KymoClient *client = clients->all->pdata[i];
        if (client->state == KYMO_CLIENT_GONE)
            continue;
        gboolean died =
            client->is_watched && (someone_died || client->pidfd < 0) && has_died(client);
        note_request(client);
        if (died)
            end_client(client, KYMO_CLIENT_GONE,
                       client->state == KYMO_CLIENT_LIVE ? find_ending(client) : NULL,
                       kymo_monotonic_ns());
    }
    /* In this order: a process is expected before its parent can die, and until it is a member. */
    clients->any_expected = is_anyone_expected(clients->spool->shared);
    guint known = clients->all->len;
    kymo_spool_file_scan(clients->spool, take_member, clients);
    if (clients->all->len > known)
        atomic_store(&clients->spool->shared->doorbell, 1);
}

gboolean kymo_clients_any_live(const KymoClients *clients)
{
    for (guint i = 0; i < clients->all->len; i++) {
        const KymoClient *client = clients->all->pdata[i];
        if (client->state == KYMO_CLIENT_LIVE && client->is_watched)
            return TRUE;
    }
    return FALSE;
}

gboolean kymo_clients_any_expected(const KymoClients *clients)
{
    return clients->any_expected;
}

gboolean kymo_clients_need_polling(const KymoClients *clients)
{
    for (guint i = 0; i < clients->all->len; i++) {
        const KymoClient *client = clients->all->pdata[i];
        if (client->is_watched && client->pidfd < 0)
            return TRUE;
    }
    return clients->any_expected || clients->watcher == NULL;
}

void kymo_clients_end_all(KymoClients *clients, const char *ending, gint64 end_ns)
{
    for (guint i = 0; i < clients->all->len; i++)
        end_client(clients->all->pdata[i], KYMO_CLIENT_LEFT, g_strdup(ending), end_ns);
}

int kymo_errno_of(const GError *error)
{
    static const int likely[] = {EEXIST, EISDIR, EACCES, ENAMETOOLONG, ENOENT, ENOTDIR,
                                 EROFS,  ELOOP,  ENOSPC, ENOMEM,       EMFILE, EPERM};
    for (gsize i = 0; i < G_N_ELEMENTS(likely); i++)
        if (g_error_matches(error, G_FILE_ERROR, (int)g_file_error_from_errno(likely[i])))
            return likely[i];
    if (g_error_matches(error, KYMO_ERROR, KYMO_ERROR_DISK_FULL))
        return ENOSPC;
    return error->domain == G_OPTION_ERROR ? EINVAL : EIO;
}

void kymo_client_answer(KymoClient *client, int error)
{
    client->request = KYMO_REQUEST_NONE;
    client->member->answer = error;
    atomic_store(&client->member->request, KYMO_REQUEST_NONE);
    kymo_futex_wake(&client->member->request);
}

/* A daemon's first process tells the facts, and then leaves a forked child to do the work. That
 * child may not have joined yet. */
static void bequeath_facts(KymoClients *clients, KymoClient *client)
{
    if (client->facts == NULL)
        return;
    g_clear_pointer(&clients->left_facts, g_hash_table_unref);
    clients->left_facts = g_steal_pointer(&client->facts);
    clients->left_image = client->image;
    for (guint i = 0; i < clients->all->len; i++)
        if (((KymoClient *)clients->all->pdata[i])->id > client->id)
            offer_left_facts(clients, clients->all->pdata[i]);
}

void kymo_clients_remove_done(KymoClients *clients)
{
    for (guint i = clients->all->len; i-- > 0;) {
        KymoClient *client = clients->all->pdata[i];
        if (kymo_client_is_done(client)) {
            bequeath_facts(clients, client);
            kymo_spool_file_release(clients->spool, client->ref);
            g_hash_table_remove(clients->by_id, GUINT_TO_POINTER(client->id));
            g_ptr_array_remove_index(clients->all, i);
        }
    }
}
