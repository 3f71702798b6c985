/* Records about RECORDS records in one shape. Each shape is made of blocks named "job".
 * With "stay" it prints a line when it is done, and lives until its input ends.
 * usage: shape-workload mixed|deep|threads|labels|counters|silence|names RECORDS [stay] */
#include <kymo/kymo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 4000, RECORDS_A_THREAD = 400, RECORDS_A_NAME = 100, N_COUNTERS = 40 };

static long n_records;
static KymoSite **sites;
static pthread_barrier_t all_started;
static _Thread_local uint64_t random_state;

static unsigned pick(unsigned count)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((random_state >> 32) * count >> 32);
}

static void make_sites(KymoSiteKind kind, const char *word, long count)
{
    sites = calloc(count, sizeof(KymoSite *));
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%ld", word, i);
        sites[i] = kymo_site_new(kind, name, __FILE__, __LINE__, 0, false, NULL);
    }
}

/* Calls do_job, which returns how many records it made, until there are enough. */
static void run_jobs(long count, long (*do_job)(long number))
{
    for (long number = 0; count > 0; number++) {
        KYMO_FRAME("main");
        KYMO_BLOCK("job");
        KYMO_ARG("bytes", pick(100000));
        count -= 3 + do_job(number);
    }
}

static long call_some(unsigned n_names)
{
    for (int outer = 0; outer < 4; outer++) {
        kymo_begin(sites[pick(n_names)]);
        for (int inner = 0; inner < 3; inner++) {
            kymo_begin(sites[pick(n_names)]);
            kymo_end();
        }
        kymo_end();
    }
    return 16;
}

static long mixed_job(long number)
{
    KYMO_SPAN_BEGIN("request", number);
    KYMO_FLOW_OUT(number);
    KYMO_COUNTER("queue", pick(50));
    KYMO_EVENT("cache miss");
    long count = call_some(20);
    KYMO_FLOW_IN(number);
    KYMO_SPAN_END("request", number);
    return count + 6;
}

static long deep_job(long number)
{
    long depth = DEPTH / 2 + pick(DEPTH / 2);
    for (long i = 0; i < depth; i++)
        kymo_begin(sites[i % 3]);
    for (long i = 0; i < depth; i++)
        kymo_end();
    return depth;
}

static long labelled_job(long number)
{
    for (int i = 0; i < 16; i++) {
        char label[64];
        snprintf(label, sizeof label, "/shop/%u/item/%ld", pick(1000000), number);
        kymo_begin(sites[pick(20)]);
        kymo_text(label);
        kymo_end();
    }
    return 16;
}

static long counting_job(long number)
{
    for (int i = 0; i < N_COUNTERS; i += 2) {
        kymo_counter_int(sites[i], number + pick(1000));
        kymo_counter_real(sites[i + 1], pick(1000000) / 1e3);
    }
    return N_COUNTERS;
}

static long named_job(long number)
{
    return call_some(n_records / RECORDS_A_NAME);
}

static long threaded_job(long number)
{
    return call_some(20);
}

static void *run_thread(void *index)
{
    random_state = (uintptr_t)index;
    pthread_barrier_wait(&all_started);
    run_jobs(RECORDS_A_THREAD, threaded_job);
    return NULL;
}

static void record_threads(void)
{
    long count = n_records / RECORDS_A_THREAD;
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, count);
    for (long i = 0; i < count; i++)
        if (threads == NULL || pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            abort();
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

/* A few blocks every five seconds. Nobody waits for hours: their times are given. */
static void record_silence(void)
{
    enum { RECORDS_A_BURST = 200, BLOCKS_A_BURST = 10 };
    const int64_t gap_ns = 5000000000;
    KymoSite *job = kymo_site_new(KYMO_SITE_BLOCK, "job", __FILE__, __LINE__, 0, false, NULL);
    int64_t now_ns = kymo_now();
    for (int64_t at = now_ns - n_records / RECORDS_A_BURST * gap_ns; at < now_ns; at += gap_ns) {
        kymo_block_at("daemon", job, at, at + BLOCKS_A_BURST * INT64_C(1000), NULL);
        for (int64_t i = 1; i < BLOCKS_A_BURST; i++)
            kymo_block_at("daemon", sites[pick(20)], at + i * 1000, at + i * 1000 + pick(999),
                          NULL);
    }
}

static const struct {
    const char *name;
    long (*do_job)(long number);
    void (*record)(void);
} shapes[] = {
    {"mixed", mixed_job, NULL},        {"deep", deep_job, NULL},
    {"threads", NULL, record_threads}, {"labels", labelled_job, NULL},
    {"counters", counting_job, NULL},  {"silence", NULL, record_silence},
    {"names", named_job, NULL},
};

int main(int argc, char **argv)
{
    size_t shape = 0, n_shapes = sizeof shapes / sizeof *shapes;
    while (argc >= 3 && shape < n_shapes && strcmp(shapes[shape].name, argv[1]) != 0)
        shape++;
    n_records = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
    if (shape == n_shapes || n_records < RECORDS_A_THREAD) {
        fputs("usage: shape-workload SHAPE RECORDS [stay]\n", stderr);
        return 2;
    }
    if (shapes[shape].do_job == counting_job)
        make_sites(KYMO_SITE_COUNTER, "gauge", N_COUNTERS);
    else
        make_sites(KYMO_SITE_BLOCK, "f",
                   shapes[shape].do_job == named_job ? n_records / RECORDS_A_NAME : 20);
    if (shapes[shape].record != NULL)
        shapes[shape].record();
    else
        run_jobs(n_records, shapes[shape].do_job);
    if (argc > 3) {
        puts("done");
        fflush(stdout);
        getchar();
    }
    return 0;
}
