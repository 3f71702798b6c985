#include "sdk/recorder/recovery.h"

#include "schema/arrival.h"
#include "schema/destination.h"
#include "schema/finish.h"
#include "schema/trace.h"
#include "sdk/recorder/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A spool that cannot be understood, or whose program cannot be seen from here, is left this long.
 */
enum { STRANGE_SPOOL_SECONDS = 7 * 24 * 3600, UNMADE_SPOOL_SECONDS = 60 };

static gboolean drain_rest(KymoWriter *writer, KymoSpoolFile *spool, KymoClients *clients,
                           const char *discard, GError **error)
{
    g_autoptr(KymoDrain) drain = kymo_drain_new(spool, clients, writer, NULL);
    KymoIntake *intake = kymo_drain_get_intake(drain);
    intake->discard = discard;
    intake->no_room = discard ? discard : "the recorder had died";
    gboolean is_behind;
    return kymo_drain_round(drain, &(KymoRound){.takes_all = TRUE}, &is_behind, error);
}

gboolean kymo_complete_recording(const char *recording, KymoSpoolFile *spool, KymoClients *clients,
                                 const char *discard, GError **error)
{
    g_autoptr(KymoWriter) writer = kymo_writer_resume(recording, error);
    if (writer == NULL)
        return FALSE;
    mode_t mode = kymo_writer_get_meta(writer, "permissions", 0) & DEFFILEMODE;
    if (!kymo_writer_get_meta(writer, "finished", FALSE)) {
        gint64 end_ns = 0;
        kymo_writer_select_numbers(writer, &end_ns, "SELECT max(end_ts) FROM threads", NULL, 0);
        if (spool != NULL && !drain_rest(writer, spool, clients, discard, error))
            return FALSE;
        if (discard == NULL)
            kymo_writer_set_environment(
                writer, 0, "recording", "recovered",
                spool ? "from the recording and its spool"
                      : "without its spool, so up to the last second is missing",
                TRUE);
        if (discard != NULL) /* there may be no room for the lanes */
            kymo_writer_set_meta(writer, "paired", KYMO_INT(FALSE));
        if (!kymo_writer_finish(writer, end_ns, error))
            return FALSE;
    }
    if (!kymo_writer_seal(g_steal_pointer(&writer), recording, error))
        return FALSE;
    /* A copy that the user has named keeps the mode that they gave it. */
    g_autofree char *output = kymo_destination_of_recording(recording);
    if (mode != 0 && output != NULL)
        fchmodat(AT_FDCWD, recording, mode, AT_SYMLINK_NOFOLLOW);
    return TRUE;
}

/* Nobody saw when the processes ended, so their open blocks end with the last thing known. */
static KymoClients *end_clients(KymoSpoolFile *spool)
{
    KymoClients *clients = kymo_clients_new(spool);
    atomic_store(&spool->shared->state, KYMO_SPOOL_FINISHING);
    kymo_clients_observe(clients);
    kymo_clients_end_all(clients, NULL, 0);
    const GPtrArray *all = kymo_clients_get_all(clients);
    for (guint i = 0; i < all->len; i++)
        ((KymoClient *)all->pdata[i])->end_ns = spool->shared->heartbeat_ns;
    return clients;
}

/* spool may be NULL. It is removed once the recording has all of it. */
static gboolean complete_from(const char *recording, KymoSpoolFile *spool, GError **error)
{
    g_autoptr(KymoClients) clients = spool ? end_clients(spool) : NULL;
    if (!kymo_complete_recording(recording, spool, clients, NULL, error))
        return FALSE;
    if (spool != NULL) {
        unlink(spool->path);
        atomic_store(&spool->shared->state, KYMO_SPOOL_FINISHED);
    }
    return TRUE;
}

/* Every recorder that starts holds the lock for a moment, to see whether the spool is abandoned. */
static KymoSpoolFile *open_spool_patiently(const char *path, GError **error)
{
    enum { TRIES = 100, PAUSE_US = 10000 };
    KymoSpoolFile *spool = kymo_spool_file_open(path, error);
    for (int i = 0; i < TRIES && g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_AGAIN); i++) {
        g_clear_error(error);
        g_usleep(PAUSE_US);
        spool = kymo_spool_file_open(path, error);
    }
    return spool;
}

/* Sets *spool to NULL if it is gone, or belongs to another recording: this one may be a copy. */
static gboolean open_spool_of(const char *recording, KymoSpoolFile **spool, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open(recording, error);
    g_autoptr(sqlite3_stmt) row =
        trace ? kymo_db_prepare(kymo_trace_get_database(trace),
                                "SELECT value FROM meta WHERE key = 'spool'", error)
              : NULL;
    if (row == NULL)
        return FALSE;
    const char *path = kymo_db_step(row, NULL) ? (const char *)sqlite3_column_text(row, 0) : NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(KymoSpoolFile) opened = path ? open_spool_patiently(path, &failure) : NULL;
    if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_ACCES)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    g_autofree char *its_recording = opened ? KYMO_DUP_FIELD(opened->shared->recording) : NULL;
    gboolean was_moved = its_recording != NULL && !g_file_test(its_recording, G_FILE_TEST_EXISTS);
    if (was_moved || g_strcmp0(its_recording, recording) == 0)
        *spool = g_steal_pointer(&opened);
    return TRUE;
}

/* output is NULL if the recording keeps its name. */
static gboolean recover_one(const char *recording, const char *output, GError **error)
{
    int lock = kymo_destination_lock_recording(recording, error);
    if (lock < 0)
        return FALSE;
    g_autoptr(KymoSpoolFile) spool = NULL;
    gboolean done = open_spool_of(recording, &spool, error) &&
                    complete_from(recording, spool, error) &&
                    (output == NULL || kymo_destination_publish(recording, output, error));
    close(lock);
    if (done)
        printf("Recovered %s%s\n", output ? output : recording,
               spool ? "" : " from what was on disk");
    return done;
}

static gboolean recover_named(const char *path, const char *real, GError **error)
{
    g_autofree char *output = kymo_destination_of_recording(real);
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, error);
    if (trace == NULL)
        return FALSE;
    gboolean is_finished = kymo_trace_get_info(trace)->finished;
    g_clear_pointer(&trace, kymo_trace_free);
    if (!is_finished || output != NULL)
        return recover_one(real, output, error);
    printf("%s is complete; there is nothing to recover\n", path);
    return TRUE;
}

gboolean kymo_recover(const char *path, GError **error)
{
    g_autofree char *real = kymo_destination_real_path(path, error);
    if (real == NULL)
        return FALSE;
    kymo_await_trace(real, NULL);
    g_autoptr(GPtrArray) recordings = kymo_find_recordings(real);
    if (recordings->len == 0)
        return recover_named(path, real, error);
    /* The newest takes the name. Each of the others keeps its own, so that none pushes another out.
     */
    gboolean done = TRUE;
    for (guint i = 0; i < recordings->len; i++) {
        g_autofree char *older =
            g_strconcat(real, g_strrstr(recordings->pdata[i], KYMO_RECORDING_INFIX), ".kymo", NULL);
        done &= recover_one(recordings->pdata[i], i + 1 < recordings->len ? older : real,
                            done ? error : NULL);
    }
    return done;
}

static gboolean is_older_than(const char *path, int seconds, gboolean if_unmade)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid() &&
           time(NULL) - status.st_mtime > seconds &&
           (!if_unmade || (gsize)status.st_size < sizeof(KymoSpool));
}

static gboolean is_abandoned(KymoSpoolFile *spool)
{
    g_autoptr(KymoClients) clients = kymo_clients_new(spool);
    kymo_clients_observe(clients);
    gboolean abandoned = TRUE;
    const GPtrArray *all = kymo_clients_get_all(clients);
    for (guint i = 0; i < all->len; i++) {
        const KymoClient *client = all->pdata[i];
        abandoned &=
            client->state != KYMO_CLIENT_LIVE ||
            (!client->is_watched && is_older_than(spool->path, STRANGE_SPOOL_SECONDS, FALSE));
        kymo_spool_file_give_back(spool, client->ref);
    }
    return abandoned;
}

static void sweep_one(const char *path)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(KymoSpoolFile) spool = kymo_spool_file_open(path, &failure);
    if (failure != NULL && failure->domain == KYMO_ERROR &&
        (is_older_than(path, UNMADE_SPOOL_SECONDS, TRUE) ||
         is_older_than(path, STRANGE_SPOOL_SECONDS, FALSE)))
        unlink(path);
    if (spool == NULL || !is_abandoned(spool))
        return;

    g_autofree char *recording = KYMO_DUP_FIELD(spool->shared->recording);
    g_autofree char *output = KYMO_DUP_FIELD(spool->shared->output);
    int lock = kymo_destination_lock_recording(recording, &failure);
    if (lock < 0) {
        /* Its owner has thrown the recording away. */
        if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            unlink(path);
        return;
    }
    /* A trace that has the name by now is newer: `kymo recover` is for its owner to ask. */
    if (complete_from(recording, spool, NULL) && !g_file_test(output, G_FILE_TEST_EXISTS))
        kymo_destination_publish(recording, output, NULL);
    close(lock);
}

void kymo_sweep_spools(const char *folder)
{
    g_autofree char *prefix = kymo_spool_prefix();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, prefix) && strlen(name) == strlen(prefix) + strlen("XXXXXX"))
            sweep_one(path);
    }
}
