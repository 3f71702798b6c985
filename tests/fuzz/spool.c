/* Fuzzes the recorder. Whatever is in a spool, recovery must give a trace that can be read. */
#include "tests/fuzz/spool.h"

#include "schema/destination.h"
#include "sdk/recorder/drain.h"
#include "sdk/recorder/environment.h"
#include "sdk/recorder/recovery.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static char *folder, *output;

/* Takes the place of the recorder's own, so that a made-up path is never opened. */
void kymo_environment_of_module(const char *path, gboolean is_program, KymoFactSink sink,
                                gpointer data)
{
    sink("build", "module", path, data);
}

static void remove_folder(void)
{
    rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    folder = g_dir_make_tmp("kymo-fuzz-XXXXXX", NULL);
    output = g_build_filename(folder, "out.kymo", NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return atexit(remove_folder);
}

static void fill_chunk(KymoSpoolFile *spool, KymoChunkSize size, guint index, KymoPiece piece,
                       guint share)
{
    KymoChunk *chunk =
        (KymoChunk *)((char *)spool->shared + kymo_chunk_offset(spool->geometry, size, index));
    memset(chunk, 0, kymo_chunk_bytes(size));
    kymo_piece_read(&piece, chunk, kymo_chunk_bytes(size));
    kymo_free_map(spool->shared, size)[0] &= ~(1ULL << index);
    if (chunk->use == KYMO_CHUNK_MEMBER) {
        /* No namespace has this number, so a made-up pid is never taken for a process here. */
        ((KymoMember *)chunk)->pid_namespace = 1;
    } else if (chunk->use != KYMO_CHUNK_DESCRIPTORS && chunk->use != KYMO_CHUNK_BLANK &&
               share > 0) {
        chunk->head.length = chunk->head.length * share / 256;
        chunk->use = KYMO_CHUNK_WRITING;
    }
}

static void fill_spool(KymoSpoolFile *spool, const KymoFuzzHeader *header, KymoPiece input,
                       guint share)
{
    spool->shared->heartbeat_ns = header->heartbeat_ns;
    spool->shared->newest_descriptor = header->newest_descriptor;
    spool->shared->has_waited = header->has_waited;
    for (guint i = 0; i < KYMO_FUZZ_LARGE_CHUNKS; i++)
        fill_chunk(spool, KYMO_LARGE, i, kymo_piece_next(&input), share);
    for (guint i = 0; i < KYMO_FUZZ_SMALL_CHUNKS; i++)
        fill_chunk(spool, KYMO_SMALL, i, kymo_piece_next(&input), share);
}

/* Leaves what a recorder leaves when it is killed. */
static void record(KymoPiece input, GError **error)
{
    KymoFuzzHeader header = {0};
    kymo_piece_read(&input, &header, sizeof header);
    g_autoptr(GString) rules = g_string_new(NULL);
    KymoSettings settings = {.spool_folder = folder,
                             .buffer_bytes = (gint64)KYMO_FUZZ_LARGE_CHUNKS * KYMO_LARGE_BYTES,
                             .rules = rules};
    g_autofree char *recording = kymo_destination_make_recording(output, NULL, error);
    g_autoptr(KymoWriter) writer = kymo_writer_create(recording, error);
    g_autoptr(KymoSpoolFile) spool =
        kymo_spool_file_create(&settings, KYMO_COUNTER_NONE, FALSE, error);
    kymo_spool_file_prepare(spool, error);
    g_assert_no_error(*error);
    g_strlcpy(spool->shared->recording, recording, sizeof spool->shared->recording);
    kymo_writer_set_meta(writer, "spool", KYMO_STRING(spool->path));

    KymoClock clock;
    kymo_clock_init_monotonic(&clock, 0);
    g_autoptr(KymoClients) clients = kymo_clients_new(spool);
    g_autoptr(KymoDrain) drain = kymo_drain_new(spool, clients, writer, &clock);
    kymo_drain_get_intake(drain)->no_room = "no room";
    if (header.first_share > 0) {
        gboolean is_behind;
        fill_spool(spool, &header, input, header.first_share);
        kymo_clients_observe(clients);
        kymo_drain_round(drain, &(KymoRound){.takes_all = TRUE}, &is_behind, error);
    } else {
        kymo_writer_commit(writer, error);
    }
    fill_spool(spool, &header, input, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    record((KymoPiece){data, size}, &error);
    g_assert_no_error(error);
    g_autoptr(KymoTrace) trace =
        kymo_recover(output, &error) ? kymo_trace_open(output, &error) : NULL;
    if (trace != NULL)
        kymo_fuzz_read_everything(trace, &error);
    g_assert_no_error(error);
    unlink(output);
    return 0;
}
