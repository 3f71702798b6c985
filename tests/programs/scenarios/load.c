/* Programs that record a lot. */
#include "tests/programs/scenarios/scenarios.h"

static void descriptors(char **arguments)
{
    for (long i = number(arguments[0]); i > 0; i--) {
        char name[32];
        snprintf(name, sizeof name, "site %ld", i);
        KymoSite *site = kymo_site_new(KYMO_SITE_BLOCK, name, NULL, 0, 0, false, NULL);
        kymo_begin(site);
        kymo_end();
        kymo_site_free(site);
    }
}

/* Each label is a serial number and some noise, which keeps the trace from compressing. */
static void label_blocks(long count)
{
    static _Thread_local uint64_t serial, noise = 1;
    for (long i = 0; i < count; i++) {
        char label[48];
        noise = noise * 6364136223846793005U + 1442695040888963407U;
        snprintf(label, sizeof label, "%lu %lx", (unsigned long)serial++, (unsigned long)noise);
        KYMO_BLOCK("labelled");
        KYMO_TEXT(label);
    }
}

static void labels(char **arguments)
{
    label_blocks(number(arguments[0]));
}

static void *work_in_pairs(void *count)
{
    for (long i = number(count); i > 0; i--) {
        KYMO_BLOCK("outer");
        work(1);
    }
    return NULL;
}

/* Takes the number of threads and of pairs of blocks on each. */
static void flood(char **arguments)
{
    KYMO_EVENT("start");
    meet_test();
    run_threads(number(arguments[0]), work_in_pairs, arguments[1]);
    meet_test();
}

static pthread_barrier_t both;

static void *stay_in_a_block(void *unused)
{
    KYMO_THREAD("idle");
    KYMO_BLOCK("waiting");
    KYMO_TEXT("for ever");
    pthread_barrier_wait(&both);
    pause();
    return NULL;
}

static void flight(char **arguments)
{
    pthread_barrier_init(&both, NULL, 2);
    start_thread(stay_in_a_block, NULL);
    pthread_barrier_wait(&both);
    KYMO_BLOCK("session");
    KYMO_TEXT("first");
    KYMO_ARG("user", 7);
    CHECK(kymo_snapshot("early.kymo") == 0);
    label_blocks(300000);
    CHECK(kymo_snapshot("middle.kymo") == 0 && kymo_snapshot("no/such/folder.kymo") < 0);
    label_blocks(300000);
    if (arguments[0] != NULL)
        _exit(1);
}

static void *label_many(void *unused)
{
    label_blocks(60000);
    return NULL;
}

/* The first thread's last word comes after another's backlog. */
static void last_word(char **arguments)
{
    KYMO_EVENT("start");
    meet_test();
    run_threads(1, label_many, NULL);
    KYMO_EVENT("last");
    meet_test();
}

static void frame(const char *label, int sleep_us)
{
    KYMO_BLOCK("frame");
    KYMO_TEXT(label);
    usleep(sleep_us);
}

static void slow_frames(char **arguments)
{
    frame("first", 30000);
    label_blocks(100000);
    while (access("run-1.kymo", F_OK) != 0)
        usleep(1000);
    for (int i = 0; i < 5; i++) {
        frame("burst", 30000);
        label_blocks(40000);
    }
    while (access("run-2.kymo", F_OK) != 0)
        usleep(1000);
    frame("final", 30000);
}

const Scenario load_scenarios[] = {
    {"descriptors", descriptors},
    {"labels", labels},
    {"flood", flood},
    {"flight", flight},
    {"last-word", last_word},
    {"slow-frames", slow_frames},
    {0},
};
