/* A service that runs until it is stopped, for docs/live-control.md:
 *
 *   service &
 *   kymo view $!
 *
 * Workers look words up in an index and compress their replies. It ships with its detailed blocks
 * switched off, and records nothing until it is asked to. */
#include "queue.h"

#include <kymo/kymo.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zstd.h>

enum { N_WORKERS = 3, N_WORDS = 1 << 16, LINE_BYTES = 16, MOST_WORDS = 20000 };

static Queue requests = QUEUE_INITIALIZER;
static uint32_t index_of_words[N_WORDS];
static atomic_bool is_stopping;
static atomic_long n_served;

typedef struct {
    unsigned seed;
    int n_words;
} Request;

static void rest(long milliseconds)
{
    nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static uint32_t look_up(uint32_t word)
{
    KYMO_BLOCK("look_up", .off = true);
    uint32_t low = 0;
    for (uint32_t step = N_WORDS / 2; step > 0; step /= 2)
        low += index_of_words[low + step] <= word ? step : 0;
    return low;
}

static size_t search(Request *request, char *reply)
{
    KYMO_BLOCK("search", .color = 0x2ec27e, .off = true);
    size_t size = 0;
    for (int i = 0; i < request->n_words; i++)
        size += snprintf(reply + size, LINE_BYTES, "%u\n", look_up(rand_r(&request->seed)));
    return size;
}

static void compress(const char *reply, size_t size)
{
    KYMO_BLOCK("compress", .color = 0xf5c211, .off = true);
    char *packed = malloc(ZSTD_compressBound(size));
    size_t n_bytes = packed ? ZSTD_compress(packed, ZSTD_compressBound(size), reply, size, 9) : 0;
    KYMO_ARG("bytes", n_bytes);
    free(packed);
}

/* Stands for a client on a slow line. */
static void send_reply(size_t size)
{
    KYMO_FUNCTION();
    rest(10 + (long)size / 1000);
}

static void serve(Request *request)
{
    KYMO_BLOCK("serve", .color = 0x62a0ea);
    KYMO_ARG("words", request->n_words);
    char reply[MOST_WORDS * LINE_BYTES];
    size_t size = search(request, reply);
    compress(reply, size);
    send_reply(size);
    n_served++;
}

static void *work(void *unused)
{
    KYMO_THREAD("worker");
    for (Request *request; (request = queue_pop(&requests)) != NULL; free(request))
        serve(request);
    return NULL;
}

static void stop(int number)
{
    is_stopping = true;
}

int main(void)
{
    kymo_listen();
    KYMO_THREAD("main");
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    for (uint32_t i = 0; i < N_WORDS; i++)
        index_of_words[i] = i * (RAND_MAX / N_WORDS);
    pthread_t workers[N_WORKERS];
    for (int i = 0; i < N_WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (unsigned seed = 1; !is_stopping; rest(rand_r(&seed) % 100)) {
        Request *request = malloc(sizeof *request);
        if (request == NULL)
            break;
        *request = (Request){rand_r(&seed), 1 + rand_r(&seed) % MOST_WORDS};
        KYMO_EVENT("request");
        queue_push(&requests, request);
    }
    queue_close(&requests);
    for (int i = 0; i < N_WORKERS; i++)
        pthread_join(workers[i], NULL);
    printf("served %ld requests\n", (long)n_served);
    return 0;
}
