/* Records about BLOCKS blocks on THREADS threads, shaped like a game's jobs: eight depths, uneven
 * fan-out and lengths, some labels, a counter, and a rare slow block.
 * usage: scale-workload THREADS BLOCKS */
#include <kymo/kymo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPTHS = 8, NAMES_A_DEPTH = 6, MANY_THREADS = 100, JOBS_BETWEEN_STALLS = 5000 };

static const char *const names[DEPTHS - 1][NAMES_A_DEPTH] = {
    {"simulate", "render", "animate", "stream", "mix audio", "network"},
    {"broad phase", "cull", "skin", "decode", "resample", "serialize"},
    {"island", "shadow pass", "blend tree", "inflate", "filter", "delta"},
    {"solve", "batch", "sample clip", "huffman", "convolve", "pack"},
    {"contact", "draw call", "slerp", "copy match", "fft", "quantize"},
    {"gjk", "bind", "normalize", "refill", "butterfly", "write bits"},
    {"support", "upload", "dot", "crc", "twiddle", "flush"},
};

static KymoSite *sites[DEPTHS - 1][NAMES_A_DEPTH];
static long blocks_a_thread, n_threads;
static pthread_barrier_t all_started;

typedef struct {
    uint64_t random;
    long blocks_left;
} Worker;

static unsigned pick(Worker *worker, unsigned count)
{
    worker->random = worker->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((worker->random >> 32) * count >> 32);
}

static void call(Worker *worker, int depth, unsigned name)
{
    kymo_begin(sites[depth][name]);
    worker->blocks_left--;
    for (unsigned work = pick(worker, 64) == 0 ? pick(worker, 400) : 0; work > 0; work--)
        pick(worker, 2);
    for (unsigned n = depth < DEPTHS - 2 ? pick(worker, 6) : 0; n > 0; n--)
        call(worker, depth + 1, (name + (pick(worker, 4) == 0)) % NAMES_A_DEPTH);
    kymo_end();
}

static void *work(void *data)
{
    long index = (long)data;
    Worker worker = {index + 1, blocks_a_thread};
    char text[32];
    snprintf(text, sizeof text, "worker %ld", index);
    KYMO_THREAD(text);
    pthread_barrier_wait(&all_started);
    for (long job = 0; worker.blocks_left > 0; job++) {
        if (n_threads > MANY_THREADS)
            usleep(pick(&worker, 400000));
        KYMO_BLOCK("job", .color = 0x62a0ea);
        worker.blocks_left--;
        snprintf(text, sizeof text, "job %ld", job);
        KYMO_TEXT(text);
        KYMO_ARG("entities", pick(&worker, 1000));
        KYMO_COUNTER("jobs waiting", pick(&worker, 50));
        call(&worker, 0, pick(&worker, NAMES_A_DEPTH));
        if (pick(&worker, JOBS_BETWEEN_STALLS) == 0) {
            KYMO_BLOCK("stall");
            usleep(1000);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    n_threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (n_threads < 1) {
        fputs("usage: scale-workload THREADS BLOCKS\n", stderr);
        return 2;
    }
    blocks_a_thread = strtol(argv[2], NULL, 10) / n_threads;
    for (int depth = 0; depth < DEPTHS - 1; depth++)
        for (int name = 0; name < NAMES_A_DEPTH; name++)
            sites[depth][name] = kymo_site_new(KYMO_SITE_BLOCK, names[depth][name], __FILE__,
                                               __LINE__, 0, false, NULL);
    pthread_t *threads = calloc(n_threads, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, n_threads);
    for (long i = 0; i < n_threads; i++)
        if (threads == NULL || pthread_create(&threads[i], NULL, work, (void *)i) != 0)
            abort();
    for (long i = 0; i < n_threads; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
