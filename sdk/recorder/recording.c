#include "sdk/recorder/recording.h"

#include "schema/destination.h"
#include "schema/finish.h"
#include "schema/flight.h"

#include "sdk/recorder/environment.h"
#include "sdk/recorder/page-log.h"
#include "sdk/recorder/recovery.h"
#include "sdk/recorder/reserve.h"
#include "sdk/recorder/snapshot-requests.h"
#include "sdk/recorder/start-facts.h"
#include "sdk/recorder/trigger.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { IDLE_MS = 100, TRIGGER_IDLE_MS = 20, FOLDER_PATIENCE_MS = 500, LEAST_FLIGHT_PAGES = 8 };

/* With IDLE_MS before and after, a record is committed within a second. */
#define MOST_WAIT_NS 500000000
G_STATIC_ASSERT(MOST_WAIT_NS / 1000000 + 2 * IDLE_MS < 1000);
#define TRIGGER_MOST_WAIT_NS 40000000
#define WATCHED_MOST_WAIT_NS 30000000

struct KymoRecording {
    const KymoSettings *settings;
    char *output, *path;
    int lock;
    mode_t final_mode;

    KymoClock clock;
    KymoSpoolFile *spool;
    KymoClients *clients;
    KymoWriter *writer; /* it and the drain are NULL after a failure */
    KymoDrain *drain;
    KymoSnapshotRequests *snapshots;
    KymoPageLog *page_log; /* once someone keeps a copy */
    KymoTrigger trigger;
    KymoReserve reserve;
    KymoFolderInquiry *folder;
    gboolean has_begun;
    GThread *sweeper;
    GError *failure;
};

/* While it is written, it is the running program's data, and only for that program's owner. */
static char *make_private_recording(KymoRecording *self, GError **error)
{
    mode_t usual = umask(S_IRWXG | S_IRWXO);
    char *path = kymo_destination_make_recording(self->output, &self->lock, error);
    umask(usual);
    struct stat status;
    if (path != NULL && fstat(self->lock, &status) == 0) {
        /* A folder's default ACL takes the place of the umask. */
        self->final_mode = status.st_mode & (S_IRWXG | S_IRWXO) ? status.st_mode & ACCESSPERMS
                                                                : DEFFILEMODE & ~usual;
        fchmod(self->lock, S_IRUSR | S_IWUSR);
    }
    return path;
}

static gboolean make_files(KymoRecording *self, const char *output, char *const *meta,
                           GError **error)
{
    const KymoSettings *settings = self->settings;
    KymoSpool *shared = self->spool->shared;
    kymo_clock_init(&self->clock, shared->counter);
    self->output = kymo_destination_resolve(output, error);
    self->path = self->output ? make_private_recording(self, error) : NULL;
    self->writer = self->path ? kymo_writer_create(self->path, error) : NULL;
    if (self->writer == NULL ||
        (settings->flight_bytes > 0 && !kymo_writer_start_flight(self->writer, error)))
        return FALSE;
    if (!kymo_spool_file_prepare(self->spool, error))
        return FALSE;

    g_strlcpy(shared->recording, self->path, sizeof shared->recording);
    g_strlcpy(shared->output, self->output, sizeof shared->output);
    kymo_describe_start(self->writer, &self->clock, settings, meta);
    kymo_writer_set_meta(self->writer, "spool", KYMO_STRING(self->spool->path));
    kymo_writer_set_meta(self->writer, "permissions", KYMO_INT(self->final_mode));

    self->drain = kymo_drain_new(self->spool, self->clients, self->writer, &self->clock);
    KymoIntake *intake = kymo_drain_get_intake(self->drain);
    intake->no_room = "the spool had no room";
    intake->trigger_glob = settings->trigger_glob;
    intake->trigger_ns = settings->trigger_ns;
    if (settings->flight_bytes > 0) /* pages are dropped whole, so each must be a small part */
        intake->page_words = settings->flight_bytes / LEAST_FLIGHT_PAGES / sizeof(guint64);
    self->snapshots = kymo_snapshot_requests_new(self->path, shared, self->clients);
    return kymo_writer_commit(self->writer, error);
}

void kymo_recording_start_dropping(KymoRecording *self)
{
    kymo_spool_file_never_wait(self->spool);
    if (self->drain != NULL)
        kymo_drain_get_intake(self->drain)->no_room = "dropped because the recorder was behind";
}

KymoRecording *kymo_recording_new(const KymoSettings *settings, const char *output,
                                  char *const *meta, KymoSpoolFile *spool, KymoClients *clients,
                                  KymoDrain **standby, GError **error)
{
    g_autoptr(KymoRecording) self = g_new0(KymoRecording, 1);
    self->settings = settings;
    self->spool = spool;
    self->clients = clients;
    self->lock = -1;
    self->reserve = KYMO_RESERVE_NONE;

    self->folder = kymo_folder_inquiry_start();
    if (!make_files(self, output, meta, error)) {
        if (self->path != NULL)
            kymo_destination_remove_recording(self->path);
        return NULL;
    }
    kymo_drain_take_over(self->drain, g_steal_pointer(standby));
    kymo_writer_commit(self->writer, NULL); /* the first round meets any failure again */
    if (settings->never_wait)
        kymo_recording_start_dropping(self);
    spool->shared->error = 0;
    atomic_store(&spool->shared->failure_told, 0);
    atomic_store(&spool->shared->has_waited, 0);
    atomic_store(&spool->shared->state, KYMO_SPOOL_RECORDING);
    return g_steal_pointer(&self);
}

static void drop_writer(KymoRecording *self)
{
    g_clear_pointer(&self->page_log, kymo_page_log_free);
    g_clear_pointer(&self->drain, kymo_drain_free);
    g_clear_pointer(&self->writer, kymo_writer_free);
}

void kymo_recording_free(KymoRecording *self)
{
    g_clear_pointer(&self->sweeper, g_thread_join);
    g_clear_pointer(&self->snapshots, kymo_snapshot_requests_free);
    g_clear_pointer(&self->folder, kymo_folder_inquiry_free);
    drop_writer(self);
    kymo_reserve_release(&self->reserve, NULL);
    if (self->lock >= 0)
        close(self->lock);

    g_clear_error(&self->failure);
    g_free(self->output);
    g_free(self->path);
    g_free(self);
}

void kymo_recording_follow(KymoRecording *self, int pid)
{
    kymo_perf_settings_apply(self->settings, &self->spool->shared->perf,
                             kymo_drain_get_profiler(self->drain), pid);
}

KymoProfiler *kymo_recording_get_profiler(const KymoRecording *self)
{
    return self->drain ? kymo_drain_get_profiler(self->drain) : NULL;
}

const char *kymo_recording_get_path(const KymoRecording *self)
{
    return self->path;
}

const char *kymo_recording_get_output(const KymoRecording *self)
{
    return self->output;
}

const GError *kymo_recording_get_failure(const KymoRecording *self)
{
    return self->failure;
}

gint64 kymo_recording_get_now(const KymoRecording *self)
{
    return kymo_clock_now(&self->clock);
}

int kymo_recording_get_idle_ms(const KymoRecording *self)
{
    return self->settings->trigger_glob ? TRIGGER_IDLE_MS : IDLE_MS;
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
    if (!kymo_snapshot_requests_answer(self->snapshots, waits) && self->writer != NULL)
        kymo_writer_add_loss(self->writer, 0, 0, kymo_clock_now(&self->clock), 0, 1,
                             "a triggered snapshot could not be saved");
}

static gboolean is_trigger_due(KymoRecording *self, gboolean is_last)
{
    return self->drain != NULL && !kymo_snapshot_requests_has_trigger(self->snapshots) &&
           kymo_trigger_is_due(&self->trigger, kymo_drain_get_intake(self->drain)->triggers,
                               kymo_clock_now(&self->clock), is_last);
}

static void fire_trigger(KymoRecording *self)
{
    gint64 now_ns = kymo_clock_now(&self->clock);
    g_autofree char *path = kymo_trigger_fire(
        &self->trigger, kymo_drain_get_intake(self->drain)->triggers, now_ns, self->output);
    kymo_snapshot_requests_start(self->snapshots, path, now_ns, NULL);
    if (self->settings->flight_bytes > 0)
        kymo_writer_keep_newest(self->writer, self->settings->flight_bytes);
}

static gpointer sweep(gpointer data)
{
    g_autofree char *folder = data;
    kymo_sweep_spools(folder);
    return NULL;
}

/* What the program need not wait for. */
static void begin(KymoRecording *self)
{
    self->has_begun = TRUE;
    g_autofree char *folder = g_path_get_dirname(self->spool->path);
    self->sweeper = g_thread_try_new("sweeper", sweep, folder, NULL);
    if (self->sweeper != NULL)
        g_steal_pointer(&folder);
    kymo_reserve_take(&self->reserve, self->path, self->writer);
    kymo_environment_of_machine(kymo_store_found_fact, &(KymoFactTarget){self->writer, 0});
}

/* Returns whether another round should follow at once. */
static gboolean write_round(KymoRecording *self, gboolean takes_all, gint64 most_wait_ns)
{
    if (!self->has_begun)
        begin(self);
    KymoRound round = {takes_all, most_wait_ns, self->settings->flight_bytes,
                       kymo_trigger_count_settled(&self->trigger), most_wait_ns == MOST_WAIT_NS};
    gboolean is_behind = FALSE;
    self->spool->shared->heartbeat_ns = kymo_monotonic_ns();
    if (self->drain != NULL && !kymo_drain_round(self->drain, &round, &is_behind, &self->failure))
        stop_writing(self);
    return is_behind;
}

gboolean kymo_recording_go_on(KymoRecording *self)
{
    collect_snapshots(self, FALSE);
    gboolean is_triggered = is_trigger_due(self, FALSE);
    gboolean takes_all = is_triggered || kymo_snapshot_requests_any_new(self->snapshots);
    collect_folder(self, 0);
    gboolean is_behind = write_round(
        self, takes_all, self->settings->trigger_glob ? TRIGGER_MOST_WAIT_NS : MOST_WAIT_NS);
    if (is_triggered && self->drain != NULL)
        fire_trigger(self);
    if (takes_all)
        kymo_snapshot_requests_start_new(self->snapshots, kymo_clock_now(&self->clock));
    return is_behind;
}

static void note_present(KymoRecording *self)
{
    if (self->writer != NULL)
        kymo_writer_set_meta(self->writer, "end_ns", KYMO_INT(kymo_clock_now(&self->clock)));
}

void kymo_recording_refresh(KymoRecording *self)
{
    note_present(self);
    write_round(self, FALSE, WATCHED_MOST_WAIT_NS);
}

void kymo_recording_snapshot(KymoRecording *self, const char *path, KymoCall *call)
{
    write_round(self, TRUE, 0);
    kymo_snapshot_requests_start(self->snapshots, path, kymo_clock_now(&self->clock), call);
}

static void commit(KymoRecording *self)
{
    if (self->writer != NULL && !kymo_writer_commit(self->writer, &self->failure))
        stop_writing(self);
}

const KymoCatalogue *kymo_recording_update_catalogue(KymoRecording *self)
{
    if (self->drain == NULL)
        return NULL;
    KymoCatalogue *catalogue = &kymo_drain_get_intake(self->drain)->catalogue;
    kymo_catalogue_update(catalogue, self->spool, self->writer);
    return catalogue;
}

void kymo_recording_note_change(KymoRecording *self, const KymoChange *change)
{
    const KymoCatalogue *catalogue = kymo_recording_update_catalogue(self);
    if (catalogue != NULL)
        kymo_change_store(change, catalogue, &self->clock, self->writer);
    commit(self);
}

void kymo_recording_note_pause(KymoRecording *self, gboolean is_paused, gint64 monotonic_ns)
{
    if (self->drain != NULL)
        kymo_profiler_set_paused(kymo_drain_get_profiler(self->drain), is_paused);
    if (self->writer != NULL)
        KYMO_WRITE(self->writer,
                   is_paused
                       ? "INSERT INTO pauses VALUES (NULL, ?, NULL)"
                       : "UPDATE pauses SET end_ts = ? WHERE rowid = (SELECT rowid FROM pauses"
                         " WHERE pid IS NULL ORDER BY ts DESC LIMIT 1)",
                   KYMO_INT(kymo_clock_since_origin(&self->clock, monotonic_ns)));
    commit(self);
}

GVariant *kymo_recording_read_pages(KymoRecording *self, guint32 since, guint32 first,
                                    GError **error)
{
    if (self->writer != NULL && self->page_log == NULL) {
        self->page_log = kymo_page_log_new(kymo_writer_get_database(self->writer));
        note_present(self);
    }
    commit(self);
    if (self->page_log != NULL)
        return kymo_page_log_read(self->page_log, since, first, error);
    g_propagate_error(error, g_error_copy(self->failure));
    return NULL;
}

static KymoDrain *hand_over(KymoRecording *self)
{
    KymoDrain *standby = kymo_drain_new_standby(self->spool, self->clients);
    if (self->drain != NULL)
        kymo_drain_take_over(standby, g_steal_pointer(&self->drain));
    return standby;
}

static void go_back_to_listening(const KymoRecording *self)
{
    atomic_store(&self->spool->shared->never_wait, FALSE);
    atomic_store(&self->spool->shared->state, KYMO_SPOOL_LISTENING);
}

KymoDrain *kymo_recording_discard(KymoRecording *self)
{
    collect_snapshots(self, TRUE);
    KymoDrain *standby = hand_over(self);
    drop_writer(self);
    kymo_destination_remove_recording(self->path);
    go_back_to_listening(self);
    return standby;
}

static gboolean finish_normally(KymoRecording *self, gint64 end_ns, KymoDrain **standby)
{
    collect_snapshots(self, TRUE);
    if (is_trigger_due(self, TRUE))
        fire_trigger(self);
    collect_snapshots(self, TRUE);
    kymo_trigger_describe(&self->trigger, kymo_drain_get_intake(self->drain)->triggers,
                          self->writer);
    collect_folder(self, FOLDER_PATIENCE_MS);
    kymo_profiler_finish(kymo_drain_get_profiler(self->drain), end_ns);
    if (standby != NULL) {
        *standby = hand_over(self);
        kymo_writer_run(self->writer,
                        "UPDATE processes SET ending = 'stopped' WHERE end_ts IS NULL", NULL, 0);
    }
    g_clear_pointer(&self->drain, kymo_drain_free);
    g_clear_pointer(&self->page_log, kymo_page_log_free);
    return kymo_writer_finish(self->writer, end_ns, &self->failure) &&
           kymo_writer_seal(g_steal_pointer(&self->writer), self->path, &self->failure);
}

static void end_spool(const KymoRecording *self)
{
    atomic_store(&self->spool->shared->state, KYMO_SPOOL_FINISHING);
    kymo_spool_file_wake_waiters(self->spool, TRUE);
    kymo_clients_observe(self->clients); /* one may have joined at the last moment */
    kymo_clients_end_all(self->clients, "stopped", kymo_monotonic_ns());
}

/* Returns whether it is sealed. */
static gboolean finish_after_failure(KymoRecording *self, gboolean has_threads, GError **error)
{
    const char *reason = g_error_matches(self->failure, KYMO_ERROR, KYMO_ERROR_DISK_FULL)
                             ? "the disk was full"
                             : "the trace could not be written";
    return kymo_complete_recording(self->path, has_threads ? self->spool : NULL, self->clients,
                                   reason, error);
}

gboolean kymo_recording_finish(KymoRecording *self, KymoDrain **standby, GError **error)
{
    KymoSpool *shared = self->spool->shared;
    kymo_destination_mark_finishing(self->lock);
    gint64 end_ns = kymo_clock_now(&self->clock);
    if (standby == NULL)
        end_spool(self);
    write_round(self, TRUE, 0);
    g_clear_pointer(&self->sweeper, g_thread_join);
    kymo_reserve_release(&self->reserve, self->writer);
    if (self->failure == NULL && !finish_normally(self, end_ns, standby))
        stop_writing(self);
    collect_snapshots(self, TRUE);

    g_autoptr(GError) last = NULL;
    gboolean is_sealed = self->failure == NULL ||
                         finish_after_failure(self, standby == NULL || *standby == NULL, &last);
    if (is_sealed && standby == NULL)
        kymo_spool_file_remove(self->spool);
    if (is_sealed)
        fchmod(self->lock, self->final_mode);
    gboolean is_published = is_sealed && kymo_destination_publish(self->path, self->output, &last);
    if (!is_published) {
        g_autofree char *advice =
            is_sealed ? g_strconcat("the trace is at ", self->path, NULL)
                      : g_strconcat("to finish the trace, run: kymo recover ", self->output, NULL);
        publish_failure(self, last, advice);
        atomic_store(&shared->failure_told, 0);
    }
    const GError *failure = last ? last : self->failure;
    if (failure != NULL) {
        g_autofree char *message = KYMO_DUP_FIELD(shared->message);
        g_set_error_literal(error, failure->domain, failure->code, message);
    }
    if (standby != NULL && *standby == NULL)
        *standby = hand_over(self);
    if (standby != NULL)
        go_back_to_listening(self);
    return is_published;
}
