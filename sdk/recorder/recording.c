#include "sdk/recorder/recording.h"

#include "schema/destination.h"
#include "schema/finish.h"
#include "schema/flight.h"
#include "sdk/recorder/drain.h"
#include "sdk/recorder/environment.h"
#include "sdk/recorder/recovery.h"
#include "sdk/recorder/reserve.h"
#include "sdk/recorder/snapshots.h"
#include "sdk/recorder/trigger.h"

#include <errno.h>
#include <string.h>

enum { IDLE_MS = 100, TRIGGER_IDLE_MS = 20, FOLDER_PATIENCE_MS = 500, LEAST_FLIGHT_PAGES = 8 };

/* With IDLE_MS before and after, a record is committed within a second. */
#define MOST_WAIT_NS 500000000
G_STATIC_ASSERT(MOST_WAIT_NS / 1000000 + 2 * IDLE_MS < 1000);
#define TRIGGER_MOST_WAIT_NS 40000000

struct KymoRecording {
    const KymoSettings *settings;
    char *output, *path;
    int lock;
    KymoClock clock;
    KymoSpoolFile *spool;
    KymoClients *clients;
    KymoWriter *writer; /* it and the drain are NULL after a failure */
    KymoDrain *drain;
    KymoSnapshots *snapshots;
    KymoTrigger trigger;
    KymoReserve reserve;
    KymoFolderInquiry *folder;
    GThread *sweeper;
    GError *failure;
};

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

static void describe_start(KymoRecording *self, char *const *meta)
{
    KymoWriter *writer = self->writer;
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    kymo_writer_set_meta(
        writer, "wall_start_ns",
        KYMO_INT(wall.tv_sec * 1000000000LL + wall.tv_nsec - kymo_clock_now(&self->clock)));
    kymo_writer_set_meta(writer, "monotonic_start_ns", KYMO_INT(self->clock.origin_ns));
    kymo_writer_set_meta(writer, "spool", KYMO_STRING(self->spool->path));

    /* A digest says which traces share a monotonic clock, and nothing about the machine. */
    g_autofree char *boot = NULL, *offsets = NULL;
    g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL);
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL)) {
        g_autofree char *both = g_strconcat(boot, offsets, NULL);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
        kymo_writer_set_meta(writer, "monotonic_clock", KYMO_STRING(digest));
    }
    for (; *meta != NULL; meta++) {
        g_auto(GStrv) parts = g_strsplit(*meta, "=", 2);
        if (g_strv_length(parts) == 2)
            kymo_writer_set_environment(writer, 0, "build", parts[0], parts[1], TRUE);
    }
    kymo_writer_set_environment(writer, 0, "recording", "clock",
                                self->clock.has_counter ? "cycle counter" : "clock_gettime", FALSE);
    if (self->settings->flight_bytes > 0) {
        g_autofree char *size =
            g_format_size_full(self->settings->flight_bytes, G_FORMAT_SIZE_IEC_UNITS);
        kymo_writer_set_environment(writer, 0, "recording", "keeps the newest", size, FALSE);
    }
}

static gboolean make_files(KymoRecording *self, const char *output, char *const *meta,
                           GError **error)
{
    const KymoSettings *settings = self->settings;
    KymoCounter counter = settings->avoid_counter ? KYMO_COUNTER_NONE : kymo_trusted_counter();
    kymo_clock_init(&self->clock, counter);
    self->output = kymo_destination_resolve(output, error);
    self->path =
        self->output ? kymo_destination_make_recording(self->output, &self->lock, error) : NULL;
    self->writer = self->path ? kymo_writer_create(self->path, error) : NULL;
    if (self->writer == NULL ||
        (settings->flight_bytes > 0 && !kymo_writer_start_flight(self->writer, error)))
        return FALSE;
    self->spool = kymo_spool_file_create(settings, counter, error);
    if (self->spool == NULL)
        return FALSE;

    KymoSpool *shared = self->spool->shared;
    g_strlcpy(shared->recording, self->path, sizeof shared->recording);
    g_strlcpy(shared->output, self->output, sizeof shared->output);
    atomic_store(&shared->expected_since_ns, kymo_monotonic_ns());
    atomic_store(&shared->expected, 1);
    show_life(shared);
    describe_start(self, meta);
    self->clients = kymo_clients_new(self->spool);
    self->drain = kymo_drain_new(self->spool, self->clients, self->writer, &self->clock);
    KymoIntake *intake = kymo_drain_get_intake(self->drain);
    intake->no_room =
        settings->never_wait ? "dropped because the recorder was behind" : "the spool had no room";
    intake->trigger_glob = settings->trigger_glob;
    intake->trigger_ns = settings->trigger_ns;
    if (settings->flight_bytes > 0) /* pages are dropped whole, so each must be a small part */
        intake->page_words = settings->flight_bytes / LEAST_FLIGHT_PAGES / sizeof(guint64);
    self->snapshots = kymo_snapshots_new(self->path, shared);
    return kymo_writer_commit(self->writer, error);
}

KymoRecording *kymo_recording_new(const KymoSettings *settings, const char *output,
                                  char *const *meta, GError **error)
{
    g_autoptr(KymoRecording) self = g_new0(KymoRecording, 1);
    self->settings = settings;
    self->lock = -1;
    self->reserve = KYMO_RESERVE_NONE;
    self->folder = kymo_folder_inquiry_start();
    if (make_files(self, output, meta, error))
        return g_steal_pointer(&self);
    if (self->spool != NULL)
        unlink(self->spool->path);
    if (self->path != NULL)
        kymo_destination_remove_recording(self->path);
    return NULL;
}

static void drop_writer(KymoRecording *self)
{
    g_clear_pointer(&self->drain, kymo_drain_free);
    g_clear_pointer(&self->writer, kymo_writer_free);
}

void kymo_recording_free(KymoRecording *self)
{
    g_clear_pointer(&self->snapshots, kymo_snapshots_free);
    g_clear_pointer(&self->folder, kymo_folder_inquiry_free);
    drop_writer(self);
    g_clear_pointer(&self->clients, kymo_clients_free);
    kymo_spool_file_free(self->spool);
    if (self->lock >= 0)
        close(self->lock);
    g_clear_error(&self->failure);
    g_free(self->output);
    g_free(self->path);
    g_free(self);
}

void kymo_recording_expect(KymoRecording *self, int pid)
{
    kymo_clients_expect(self->clients, pid);
    kymo_perf_settings_apply(self->settings, &self->spool->shared->perf,
                             kymo_drain_get_profiler(self->drain), pid);
}

const char *kymo_recording_get_spool_path(const KymoRecording *self)
{
    return self->spool->path;
}

static void publish_failure(KymoRecording *self, const GError *error, const char *consequence)
{
    KymoSpool *shared = self->spool->shared;
    g_snprintf(shared->message, sizeof shared->message, "%s; %s", error->message, consequence);
    shared->error = kymo_errno_of(error);
}

/* The program runs on and counts what it cannot record. The spool keeps what was not committed. */
static void stop_writing(KymoRecording *self)
{
    KymoSpool *shared = self->spool->shared;
    publish_failure(self, self->failure, "the rest of the run is not recorded");
    uint32_t recording = KYMO_SPOOL_RECORDING;
    atomic_compare_exchange_strong(&shared->state, &recording, KYMO_SPOOL_FAILED);
    kymo_spool_file_wake_waiters(self->spool, TRUE);
    drop_writer(self);
}

static void collect_folder(KymoRecording *self, int timeout_ms)
{
    if (self->folder != NULL && self->writer != NULL &&
        kymo_folder_inquiry_collect(self->folder, timeout_ms, kymo_store_found_fact,
                                    &(KymoFactTarget){self->writer, 0}))
        g_clear_pointer(&self->folder, kymo_folder_inquiry_free);
}

static void collect_snapshots(KymoRecording *self, gboolean waits)
{
    guint32 id;
    for (GError *error = NULL; kymo_snapshots_collect(self->snapshots, waits, &id, &error);
         g_clear_error(&error)) {
        KymoClient *client = kymo_clients_find(self->clients, id);
        if (id == 0 && error != NULL && self->writer != NULL)
            kymo_writer_add_loss(self->writer, 0, 0, kymo_clock_now(&self->clock), 0, 1,
                                 "a triggered snapshot could not be saved");
        /* Another of its threads may have asked to leave since. */
        if (client == NULL || atomic_load(&client->member->request) != KYMO_REQUEST_SNAPSHOT)
            continue;
        if (error != NULL)
            g_strlcpy(client->member->text, error->message, sizeof client->member->text);
        kymo_client_answer(client, error ? kymo_errno_of(error) : 0);
    }
}

static gboolean wants_snapshot(const KymoRecording *self, const KymoClient *client)
{
    return client->request == KYMO_REQUEST_SNAPSHOT && client->state == KYMO_CLIENT_LIVE &&
           !kymo_snapshots_has_pending(self->snapshots, client->id);
}

static gboolean is_trigger_due(KymoRecording *self, gboolean is_last)
{
    return self->drain != NULL && !kymo_snapshots_has_pending(self->snapshots, 0) &&
           kymo_trigger_is_due(&self->trigger, kymo_drain_get_intake(self->drain)->triggers,
                               kymo_clock_now(&self->clock), is_last);
}

static void fire_trigger(KymoRecording *self)
{
    gint64 now_ns = kymo_clock_now(&self->clock);
    g_autofree char *path = kymo_trigger_fire(
        &self->trigger, kymo_drain_get_intake(self->drain)->triggers, now_ns, self->output);
    kymo_snapshots_start(self->snapshots, path, now_ns, 0);
    if (self->settings->flight_bytes > 0)
        kymo_writer_keep_newest(self->writer, self->settings->flight_bytes);
}

/* Returns whether another round should follow at once. */
static gboolean write_round(KymoRecording *self, gboolean takes_all)
{
    KymoRound round = {takes_all,
                       self->settings->trigger_glob ? TRIGGER_MOST_WAIT_NS : MOST_WAIT_NS,
                       self->settings->flight_bytes, kymo_trigger_count_settled(&self->trigger)};
    gboolean is_behind = FALSE;
    self->spool->shared->heartbeat_ns = kymo_monotonic_ns();
    if (self->drain != NULL && !kymo_drain_round(self->drain, &round, &is_behind, &self->failure))
        stop_writing(self);
    return is_behind;
}

static gboolean has_request(const KymoRecording *self, KymoRequest request)
{
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        const KymoClient *client = clients->pdata[i];
        if (request == KYMO_REQUEST_SNAPSHOT ? wants_snapshot(self, client)
                                             : client->request == request)
            return TRUE;
    }
    return FALSE;
}

static void answer_requests(KymoRecording *self, gboolean has_all)
{
    /* A process that leaves while a fork is under way may yet be the last. */
    gboolean others_remain = kymo_clients_any_live(self->clients);
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        if (client->request == KYMO_REQUEST_LEAVE && others_remain)
            kymo_client_answer(client, 0);
        if (has_all && wants_snapshot(self, client)) {
            g_autofree char *path = KYMO_DUP_FIELD(client->member->text);
            kymo_snapshots_start(self->snapshots, path, kymo_clock_now(&self->clock), client->id);
        }
    }
}

static void record_until_the_end(KymoRecording *self)
{
    KymoSpool *shared = self->spool->shared;
    for (gboolean is_behind = FALSE;;) {
        if (!is_behind)
            kymo_futex_wait(&shared->doorbell, 0,
                            self->settings->trigger_glob ? TRIGGER_IDLE_MS : IDLE_MS);
        atomic_store(&shared->doorbell, 0);
        collect_snapshots(self, FALSE);
        kymo_clients_observe(self->clients);
        if (has_request(self, KYMO_REQUEST_FINISH) ||
            !(kymo_clients_any_live(self->clients) || kymo_clients_any_expected(self->clients)))
            return;

        gboolean is_triggered = is_trigger_due(self, FALSE);
        gboolean takes_all = is_triggered || has_request(self, KYMO_REQUEST_SNAPSHOT);
        collect_folder(self, 0);
        is_behind = write_round(self, takes_all);
        if (is_triggered && self->drain != NULL)
            fire_trigger(self);
        answer_requests(self, takes_all);
    }
}

static gboolean finish_normally(KymoRecording *self, gint64 end_ns)
{
    collect_snapshots(self, TRUE);
    if (is_trigger_due(self, TRUE))
        fire_trigger(self);
    collect_snapshots(self, TRUE);
    kymo_trigger_describe(&self->trigger, kymo_drain_get_intake(self->drain)->triggers,
                          self->writer);
    collect_folder(self, FOLDER_PATIENCE_MS);
    kymo_profiler_finish(kymo_drain_get_profiler(self->drain), end_ns);
    g_clear_pointer(&self->drain, kymo_drain_free);
    return kymo_writer_finish(self->writer, end_ns, &self->failure) &&
           kymo_writer_seal(g_steal_pointer(&self->writer), self->path, &self->failure);
}

static void finish(KymoRecording *self)
{
    KymoSpool *shared = self->spool->shared;
    gint64 end_ns = kymo_clock_now(&self->clock);
    atomic_store(&shared->state, KYMO_SPOOL_FINISHING);
    kymo_spool_file_wake_waiters(self->spool, TRUE);
    kymo_clients_observe(self->clients); /* one may have joined at the last moment */
    kymo_clients_end_all(self->clients, "stopped", kymo_monotonic_ns());
    write_round(self, TRUE);
    kymo_reserve_release(&self->reserve, self->writer);
    if (self->failure == NULL && !finish_normally(self, end_ns))
        stop_writing(self);
    collect_snapshots(self, TRUE);

    g_autoptr(GError) error = NULL;
    const char *reason = g_error_matches(self->failure, KYMO_ERROR, KYMO_ERROR_DISK_FULL)
                             ? "the disk was full"
                             : "the trace could not be written";
    gboolean is_sealed =
        self->failure == NULL ||
        kymo_complete_recording(self->path, self->spool, self->clients, reason, &error);
    if (is_sealed)
        unlink(self->spool->path);
    if (!is_sealed || !kymo_destination_publish(self->path, self->output, &error)) {
        g_autofree char *advice =
            is_sealed ? g_strconcat("the trace is at ", self->path, NULL)
                      : g_strconcat("to finish the trace, run: kymo recover ", self->output, NULL);
        publish_failure(self, error, advice);
        atomic_store(&shared->failure_told, 0);
    }
}

static gpointer sweep(gpointer folder)
{
    kymo_sweep_spools(folder);
    return NULL;
}

void kymo_recording_run(KymoRecording *self)
{
    g_autofree char *folder = g_path_get_dirname(self->spool->path);
    self->sweeper = g_thread_try_new("sweeper", sweep, folder, NULL);
    kymo_reserve_take(&self->reserve, self->path, self->writer);
    kymo_environment_of_machine(kymo_store_found_fact, &(KymoFactTarget){self->writer, 0});
    record_until_the_end(self);
    kymo_destination_mark_finishing(self->lock);
    if (self->sweeper != NULL)
        g_thread_join(self->sweeper);
    finish(self);

    KymoSpool *shared = self->spool->shared;
    atomic_store(&shared->state, KYMO_SPOOL_FINISHED);
    kymo_futex_wake(&shared->state);
    const GPtrArray *clients = kymo_clients_get_all(self->clients);
    for (guint i = 0; i < clients->len; i++) {
        KymoClient *client = clients->pdata[i];
        if (client->request == KYMO_REQUEST_LEAVE || client->request == KYMO_REQUEST_FINISH)
            kymo_client_answer(client, shared->error);
    }
}
