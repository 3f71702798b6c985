#include "sdk/recorder/client-rows.h"

#include "schema/flight.h"
#include "sdk/recorder/environment.h"
#include "sdk/recorder/lasting-facts.h"
#include "sdk/recorder/resume.h"

enum { MAX_DESCRIBED_PROCESSES = 64 };

typedef struct {
    guint32 process;
    guint32 is_written;
} SavedClient;

static gint64 since_origin(const KymoIntake *intake, gint64 monotonic_ns)
{
    return kymo_clock_since_origin(&intake->clocks[FALSE], monotonic_ns);
}

static void save_client(KymoIntake *intake, const KymoClient *client)
{
    SavedClient saved = {client->process, client->is_written};
    kymo_resume_save(intake, KYMO_RESUME_CLIENT, client->id, &saved, sizeof saved);
}

void kymo_client_write_start(KymoIntake *intake, KymoClient *client)
{
    SavedClient saved;
    if (kymo_resume_load(intake, KYMO_RESUME_CLIENT, client->id, &saved, sizeof saved)) {
        client->process = saved.process;
        client->is_written = saved.is_written != 0;
        return;
    }
    KymoWriter *writer = intake->writer;
    g_autofree char *bytes = KYMO_DUP_FIELD(client->member->name);
    g_autofree char *name = g_utf8_make_valid(bytes, -1);
    int rank = client->member->rank;
    g_autofree char *ranked = rank >= 0 ? g_strdup_printf("%s (rank %d)", name, rank) : NULL;
    if (intake->profiler != NULL && client->is_watched)
        client->process =
            kymo_profiler_hand_over(intake->profiler, client->pid, ranked ? ranked : name);
    if (client->process == 0)
        client->process = kymo_writer_place_process(
            writer, MAX_DESCRIBED_PROCESSES, &intake->process_cursor, client->pid,
            ranked ? ranked : name, since_origin(intake, client->member->start_ns));
    if (client->state != KYMO_CLIENT_GONE && client->is_watched &&
        client->process <= MAX_DESCRIBED_PROCESSES)
        kymo_environment_of_process(client->pid, kymo_store_found_fact,
                                    &(KymoFactTarget){writer, client->pid});
    kymo_replay_lasting_facts(intake, client);
    save_client(intake, client);
}

void kymo_client_write_losses(KymoIntake *intake, const KymoClient *client, gint64 now_ns,
                              GArray *noted)
{
    const char *const reasons[KYMO_LOSS_COUNT] = {
        [KYMO_LOSS_NO_ROOM] = intake->no_room,
        [KYMO_LOSS_SIGNAL] = "a signal handler interrupted the probe",
        [KYMO_LOSS_DESCRIPTOR] = "there was no room for another descriptor",
        [KYMO_LOSS_TEXT_CUT] = "the end of a long text was cut off",
        [KYMO_LOSS_BAD_ARGUMENT] = "a call had a null pointer, or a handle that is not valid",
        [KYMO_LOSS_UNBALANCED] = "a start or a stop had no partner",
        [KYMO_LOSS_UNNAMED_SAMPLE] = "a benchmark's sample was never given a name",
        [KYMO_LOSS_ADAPTER_FULL] = "an adapter reached one of its limits, or had no memory",
        [KYMO_LOSS_DUMP_SKIPPED] = "a PerfStubs dump was skipped, since dumps had taken too long",
    };
    gint64 time_ns =
        since_origin(intake, client->state == KYMO_CLIENT_LIVE ? now_ns : client->end_ns);
    for (int i = 0; i < KYMO_LOSS_COUNT; i++) {
        KymoNotedLoss loss = {&client->member->lost[i],
                              atomic_load(&client->member->lost[i]) & G_MAXINT64};
        if (loss.count > 0) {
            kymo_writer_add_loss(intake->writer, client->pid, 0, time_ns, time_ns,
                                 (gint64)loss.count, reasons[i]);
            g_array_append_val(noted, loss);
        }
    }
}

void kymo_client_write_end(KymoIntake *intake, KymoClient *client, KymoDraft *draft)
{
    KymoWriter *writer = intake->writer;
    client->is_written = TRUE;
    if (client->is_supervisor) {
        /* Only a parent always knows how its child ended. */
        KYMO_WRITE(writer,
                   "UPDATE processes SET ending = ? WHERE ending IS NULL"
                   " AND id = (SELECT max(id) FROM processes WHERE pid = ?)",
                   KYMO_STRING(client->ending), KYMO_INT(client->member->ended_pid));
        return;
    }
    kymo_tracks_close_process(intake->tracks, client->process, draft);
    KYMO_WRITE(writer,
               "UPDATE processes SET end_ts = max(ts, ?), ending = ifnull(?, ending) WHERE id = ?",
               KYMO_INT(since_origin(intake, client->end_ns)), KYMO_STRING(client->ending),
               KYMO_INT(client->process));
    save_client(intake, client);
}
