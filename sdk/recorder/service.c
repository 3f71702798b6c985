#include "sdk/recorder/service.h"

#include "schema/destination.h"
#include "sdk/recorder/commands.h"
#include "sdk/recorder/switch-requests.h"

#include <errno.h>
#include <malloc.h>

enum { BLIND_MS = 250, ASLEEP_MS = 3600000, MOST_CALLS_A_ROUND = 16 };

/* The kernel marks this word when the thread ends, however it ends. The list replaces glibc's,
 * which nothing in this process uses. */
static void show_life(KymoSpool *spool)
{
    static struct robust_list entry;
    static struct robust_list_head head;
    entry.next = &head.list;
    head = (struct robust_list_head){
        {&entry}, (long)((uintptr_t)&spool->recorder - (uintptr_t)&entry), NULL};
    atomic_store(&spool->recorder, gettid());
    syscall(SYS_set_robust_list, &head, sizeof head);
}

static void enter_folder(const char *folder)
{
    if (chdir(folder) != 0)
        return; /* staying costs the trace nothing */
}

/* Or the program's folder could not be unmounted, even after the program had left it. */
static void leave_working_folder(KymoService *self)
{
    if (self->folder == NULL)
        self->folder = g_get_current_dir();
    enter_folder("/");
}

/* A later trace gets a name of its own, so that it pushes no other aside. (transfer full) */
static char *choose_name(const KymoService *self, const char *pattern)
{
    const KymoLaunch *launch = &self->launch;
    guint n_earlier = self->n_traces - self->n_discarded;
    g_autofree char *name =
        kymo_expand_output(*pattern != '\0' || n_earlier > 0 ? pattern : launch->pattern,
                           launch->program, launch->pid);
    if (*pattern != '\0' || n_earlier == 0)
        return g_steal_pointer(&name);
    g_autofree char *last_folder = g_path_get_dirname(self->finished ? self->finished : "");
    return g_strdup_printf("%s/%.*s-%u.kymo", last_folder, (int)(strlen(name) - strlen(".kymo")),
                           name, n_earlier + 1);
}

/* A relative name is in the program's folder, which the recorder may have left. (transfer full) */
static char *choose_output(const KymoService *self, const char *pattern)
{
    g_autofree char *name = choose_name(self, pattern);
    return self->folder == NULL || g_path_is_absolute(name)
               ? g_steal_pointer(&name)
               : g_build_filename(self->folder, name, NULL);
}

static KymoProfiler *get_profiler(const KymoService *self)
{
    return self->recording ? kymo_recording_get_profiler(self->recording) : NULL;
}

static void follow_processes(const KymoService *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (client->state == KYMO_CLIENT_LIVE && client->is_watched)
            kymo_recording_follow(self->recording,
                                  client->is_supervisor ? self->launch.pid : client->pid);
    }
    if (clients->len == 0)
        kymo_recording_follow(self->recording, self->launch.pid);
}

static gboolean open_trace(KymoService *self, const char *output, const KymoStart *start,
                           GError **error)
{
    KymoSettings *settings = &self->trace_settings;
    *settings = *self->launch.settings;
    settings->never_wait |= start->drops;
    if (start->flight_bytes > 0)
        settings->flight_bytes = start->flight_bytes;
    kymo_drain_skim(self->standby);

    if (self->folder != NULL) /* the trace's environment describes it */
        enter_folder(self->folder);
    self->recording = kymo_recording_new(settings, output, self->launch.meta, self->spool,
                                         self->clients, &self->standby, error);
    leave_working_folder(self);
    if (self->recording == NULL)
        return FALSE;
    kymo_recording_update_catalogue(self->recording); /* now, while nothing waits for a round */
    follow_processes(self);
    kymo_follow_wishes(self->clients, get_profiler(self), self->switchboard);
    self->n_traces++;
    self->has_run = FALSE;
    g_clear_pointer(&self->finished, g_free);
    g_clear_error(&self->failure);
    return TRUE;
}

static void set_gates(KymoService *self, gboolean is_paused)
{
    self->is_paused = is_paused;
    self->has_run |= !is_paused;
    kymo_switchboard_set_paused(self->switchboard, is_paused);
}

void kymo_service_set_paused(KymoService *self, gboolean is_paused)
{
    if (is_paused == self->is_paused)
        return;
    gint64 before_ns = kymo_monotonic_ns();
    set_gates(self, is_paused);
    kymo_recording_note_pause(self->recording, is_paused,
                              is_paused ? kymo_monotonic_ns() : before_ns);
}

static gboolean is_as_asked(const KymoService *self, const KymoStart *start, const char *output)
{
    g_autofree char *real = *start->pattern ? kymo_destination_real_path(output, NULL) : NULL;
    return (*start->pattern == '\0' ||
            g_strcmp0(real, kymo_recording_get_output(self->recording)) == 0) &&
           (start->flight_bytes == 0 || start->flight_bytes == self->trace_settings.flight_bytes);
}

/* A trace that was opened paused, and never ran, gives way to the one that is asked for. */
static gboolean replace_trace(KymoService *self, const KymoStart *start, const char *asked,
                              GError **error)
{
    const char *open = kymo_recording_get_output(self->recording);
    if (self->has_run) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "it is being recorded to %s; finish that before choosing another output or "
                    "--flight",
                    open);
        return FALSE;
    }
    g_autofree char *output = kymo_destination_resolve(*start->pattern ? asked : open, error);
    /* The open trace stays unless the new one can be written. */
    g_autofree char *trial = output ? kymo_destination_make_recording(output, NULL, error) : NULL;
    if (trial == NULL)
        return FALSE;
    kymo_destination_remove_recording(trial);
    self->n_discarded++;
    self->standby = kymo_recording_discard(self->recording);
    g_clear_pointer(&self->recording, kymo_recording_free);
    return open_trace(self, output, start, error);
}

gboolean kymo_service_start(KymoService *self, const KymoStart *start, GError **error)
{
    g_autofree char *output = choose_output(self, start->pattern);
    if (self->recording != NULL && is_as_asked(self, start, output)) {
        if (start->drops)
            kymo_recording_start_dropping(self->recording);
        kymo_service_set_paused(self, FALSE);
    } else if (self->recording != NULL ? replace_trace(self, start, output, error)
                                       : open_trace(self, output, start, error)) {
        set_gates(self, FALSE);
    } else {
        return FALSE;
    }
    if (start->duration_ns > 0)
        self->deadline_ns = kymo_monotonic_ns() + MIN(start->duration_ns, KYMO_MAX_TIME_NS);
    return TRUE;
}

static void close_trace(KymoService *self, gboolean is_last)
{
    if (kymo_recording_finish(self->recording, is_last ? NULL : &self->standby, &self->failure))
        self->finished = g_strdup(kymo_recording_get_output(self->recording));
    g_clear_pointer(&self->recording, kymo_recording_free);
    self->deadline_ns = 0;
}

gboolean kymo_service_finish(KymoService *self, GError **error)
{
    set_gates(self, TRUE);
    close_trace(self, FALSE);
    malloc_trim(0);
    if (self->failure != NULL)
        g_propagate_error(error, g_error_copy(self->failure));
    return self->failure == NULL;
}

static gboolean begin(KymoService *self, GError **error)
{
    const KymoLaunch *launch = &self->launch;
    KymoSpool *shared = self->spool->shared;

    atomic_store(&shared->expected_since_ns, kymo_monotonic_ns());
    atomic_store(&shared->expected, 1);
    show_life(shared);
    self->clients = kymo_clients_new(self->spool);
    kymo_clients_expect(self->clients, launch->pid);
    self->switchboard = kymo_switchboard_new(self->spool, launch->settings->rules);
    self->standby = kymo_drain_new_standby(self->spool, self->clients);
    if (launch->only_listens) {
        leave_working_folder(self);
    } else {
        g_autofree char *output = choose_output(self, "");
        if (!open_trace(self, output, &(KymoStart){0}, error))
            return FALSE;
    }
    set_gates(self, launch->only_listens || launch->settings->starts_paused);
    if (self->recording != NULL && self->is_paused)
        kymo_recording_note_pause(self->recording, TRUE, 0);
    /* Where sockets are forbidden, a program can still be recorded. */
    self->door = kymo_door_open(shared, launch->pid, launch->only_listens ? error : NULL);
    return self->door != NULL || !launch->only_listens;
}

KymoService *kymo_service_new(const KymoLaunch *launch, GError **error)
{
    g_autoptr(KymoService) self = g_new0(KymoService, 1);
    self->launch = *launch;

    KymoCounter counter =
        launch->settings->avoid_counter ? KYMO_COUNTER_NONE : kymo_trusted_counter();
    self->spool = kymo_spool_file_create(launch->settings, counter, launch->only_listens, error);
    if (self->spool != NULL && begin(self, error))
        return g_steal_pointer(&self);
    if (self->spool != NULL)
        kymo_spool_file_remove(self->spool);
    return NULL;
}

void kymo_service_free(KymoService *self)
{
    g_clear_pointer(&self->standby, kymo_drain_free);
    g_clear_pointer(&self->switchboard, kymo_switchboard_free);
    g_clear_pointer(&self->clients, kymo_clients_free);
    kymo_spool_file_free(self->spool);
    g_clear_error(&self->failure);
    g_free(self->finished);
    g_free(self->folder);
    g_free(self);
}

static void answer_process(KymoService *self, KymoClient *client)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = KYMO_DUP_FIELD(client->member->text);
    int cause = 0;
    if (client->request == KYMO_REQUEST_START && self->recording != NULL)
        cause = EALREADY;
    else if (client->request == KYMO_REQUEST_START)
        kymo_service_start(self, &(KymoStart){.pattern = path}, &error);
    else if (self->recording == NULL)
        cause = ENOENT;
    else
        kymo_service_finish(self, &error);
    g_strlcpy(client->member->text, error ? error->message : "", sizeof client->member->text);
    kymo_client_answer(client, error ? kymo_errno_of(error) : cause);
}

/* One at a time, since answering may remove clients. */
static KymoClient *find_asker(const KymoService *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        if (client->state == KYMO_CLIENT_LIVE &&
            (client->request == KYMO_REQUEST_START || client->request == KYMO_REQUEST_STOP ||
             (client->request == KYMO_REQUEST_SNAPSHOT && self->recording == NULL)))
            return client;
    }
    return NULL;
}

/* Returns whether more may be waiting. */
static gboolean answer_requests(KymoService *self)
{
    for (KymoClient *client; (client = find_asker(self)) != NULL;)
        answer_process(self, client);
    for (int i = 0; i < MOST_CALLS_A_ROUND; i++) {
        KymoCall *call = self->door ? kymo_door_take_call(self->door) : NULL;
        if (call == NULL)
            return FALSE;
        kymo_run_command(self, call);
    }
    return TRUE;
}

static void answer_leavers(const KymoService *self, gboolean is_over)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        if (client->request == KYMO_REQUEST_LEAVE ||
            (is_over && client->request == KYMO_REQUEST_FINISH))
            kymo_client_answer(client, is_over ? self->spool->shared->error : 0);
    }
}

static long choose_sleep_ms(const KymoService *self)
{
    if (self->recording == NULL)
        return kymo_clients_need_polling(self->clients) ? BLIND_MS : ASLEEP_MS;
    gint64 left_ms = (self->deadline_ns - kymo_monotonic_ns()) / 1000000 + 1;
    int idle_ms = kymo_recording_get_idle_ms(self->recording);
    return self->deadline_ns != 0 ? CLAMP(left_ms, 0, idle_ms) : idle_ms;
}

static gboolean is_over(const KymoService *self)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++)
        if (((KymoClient *)clients->pdata[i])->request == KYMO_REQUEST_FINISH)
            return TRUE;
    return !kymo_clients_any_live(self->clients) && !kymo_clients_any_expected(self->clients);
}

static void serve_until_the_end(KymoService *self)
{
    KymoSpool *shared = self->spool->shared;
    for (gboolean is_behind = TRUE;;) {
        if (!is_behind)
            kymo_futex_wait(&shared->doorbell, 0, choose_sleep_ms(self));
        atomic_store(&shared->doorbell, 0);
        kymo_clients_observe(self->clients);
        if (is_over(self))
            return;
        is_behind = answer_requests(self);
        kymo_answer_switch_requests(self->clients, get_profiler(self), self->switchboard);
        if (self->deadline_ns != 0 && self->recording && kymo_monotonic_ns() >= self->deadline_ns)
            kymo_service_finish(self, NULL);
        if (self->recording != NULL)
            is_behind |= kymo_recording_go_on(self->recording);
        else
            kymo_drain_skim(self->standby);
        /* A process that leaves while a fork is under way may yet be the last. */
        if (kymo_clients_any_live(self->clients))
            answer_leavers(self, FALSE);
    }
}

void kymo_service_run(KymoService *self)
{
    KymoSpool *shared = self->spool->shared;
    serve_until_the_end(self);
    if (self->recording != NULL)
        close_trace(self, TRUE);
    else
        kymo_spool_file_remove(self->spool);
    atomic_store(&shared->state, KYMO_SPOOL_FINISHED);
    kymo_futex_wake(&shared->state);
    answer_leavers(self, TRUE);
    if (self->door != NULL)
        kymo_door_close(g_steal_pointer(&self->door), kymo_describe_service(self));
}
