#include "pipeline.h"

#include "queue.h"
#include "reader.h"

#include <err.h>
#include <kymo/kymo.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes; /* the input, and then its frame */
    size_t size, input_size;
    sem_t compressed;
} Chunk;

/* Each chunk goes into both queues: workers take them as they can, the writer in order. */
typedef struct {
    const Settings *settings;
    FILE *output;
    Queue to_compress, to_write;
    atomic_int n_workers_named;
    Outcome outcome;
} Pipeline;

char *compress_chunk(ZSTD_CCtx *context, int level, const char *bytes, size_t size,
                     size_t *frame_size)
{
    KYMO_FUNCTION(.color = 0x62a0ea);
    KYMO_ARG("level", level);
    if (context == NULL)
        errx(EXIT_FAILURE, "no memory for a compressor");
    size_t capacity = ZSTD_compressBound(size);
    char *frame = allocate(capacity);

    KYMO_BEGIN("ZSTD_compressCCtx", .color = 0x99c1f1);
    *frame_size = ZSTD_compressCCtx(context, frame, capacity, bytes, size, level);
    KYMO_END();
    if (ZSTD_isError(*frame_size))
        errx(EXIT_FAILURE, "cannot compress: %s", ZSTD_getErrorName(*frame_size));
    KYMO_ARG("ratio", (double)size / (double)*frame_size);
    return frame;
}

/* Nothing is written that does not decompress to its input. */
static void verify_frame(ZSTD_DCtx *context, const Chunk *chunk, const char *frame)
{
    KYMO_FUNCTION(.color = 0x8ff0a4);
    char *restored = allocate(chunk->input_size);
    KYMO_BEGIN("ZSTD_decompressDCtx");
    size_t size = ZSTD_decompressDCtx(context, restored, chunk->input_size, frame, chunk->size);
    KYMO_END();
    if (size != chunk->input_size || memcmp(restored, chunk->bytes, size) != 0)
        errx(EXIT_FAILURE, "a frame does not decompress to its input");
    free(restored);
}

static void *work(void *data)
{
    Pipeline *pipeline = data;
    char name[32];
    snprintf(name, sizeof name, "worker %d", ++pipeline->n_workers_named);
    KYMO_THREAD(name);
    KYMO_FUNCTION();

    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    if (decompressor == NULL)
        errx(EXIT_FAILURE, "no memory for a decompressor");
    for (Chunk *chunk; (chunk = queue_pop(&pipeline->to_compress)) != NULL;) {
        char *frame = compress_chunk(compressor, pipeline->settings->level, chunk->bytes,
                                     chunk->input_size, &chunk->size);
        verify_frame(decompressor, chunk, frame);
        free(chunk->bytes);
        chunk->bytes = frame;
        sem_post(&chunk->compressed);
    }
    ZSTD_freeCCtx(compressor);
    ZSTD_freeDCtx(decompressor);
    return NULL;
}

static void *write_frames(void *data)
{
    KYMO_THREAD("writer");
    KYMO_FUNCTION();
    Pipeline *pipeline = data;
    Outcome *outcome = &pipeline->outcome;
    for (Chunk *chunk; (chunk = queue_pop(&pipeline->to_write)) != NULL;) {
        KYMO_BEGIN("wait for next frame", .color = 0xb8b8c0);
        while (sem_wait(&chunk->compressed) != 0)
            KYMO_EVENT("interrupted by a signal");
        KYMO_END();

        KYMO_BLOCK("write", .color = 0xffbe6f);
        outcome->bytes_out += fwrite(chunk->bytes, 1, chunk->size, pipeline->output);
        outcome->bytes_in += chunk->input_size;
        KYMO_COUNTER("written", outcome->bytes_out, .unit = "bytes");
        KYMO_COUNTER("ratio", (double)chunk->input_size / (double)chunk->size);
        sem_destroy(&chunk->compressed);
        free(chunk->bytes);
        free(chunk);
    }
    return NULL;
}

static void submit_chunk(char *bytes, size_t size, void *data)
{
    KYMO_FUNCTION();
    Pipeline *pipeline = data;
    Chunk *chunk = allocate(sizeof *chunk);
    *chunk = (Chunk){.bytes = bytes, .input_size = size};
    sem_init(&chunk->compressed, 0, 0);
    size_t waiting = queue_push(&pipeline->to_compress, chunk);
    KYMO_COUNTER("queue", waiting, .unit = "chunks");
    queue_push(&pipeline->to_write, chunk);
}

Outcome compress_files(const Settings *settings, FILE *output)
{
    KYMO_FUNCTION();
    Pipeline pipeline = {.settings = settings,
                         .output = output,
                         .to_compress = QUEUE_INITIALIZER,
                         .to_write = QUEUE_INITIALIZER};
    pthread_t threads[MAX_WORKERS + 1] = {0};
    for (int i = 0; i <= settings->n_workers; i++) {
        int failure = pthread_create(&threads[i], NULL,
                                     i < settings->n_workers ? work : write_frames, &pipeline);
        if (failure != 0)
            errx(EXIT_FAILURE, "cannot start a thread: %s", strerror(failure));
    }

    size_t n_unread = read_files(settings->paths, settings->limit, submit_chunk, &pipeline);
    KYMO_MARKER("all read");
    queue_close(&pipeline.to_compress);
    queue_close(&pipeline.to_write);

    KYMO_BLOCK("wait for the rest", .color = 0xb8b8c0);
    for (int i = 0; i <= settings->n_workers; i++)
        pthread_join(threads[i], NULL);
    pipeline.outcome.n_unread = n_unread;
    return pipeline.outcome;
}
