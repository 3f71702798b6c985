/* Threads, and the odd places that record. */
#include "tests/programs/scenarios/scenarios.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

static void *work_a_little(void *barrier)
{
    KYMO_BLOCK("thread");
    if (barrier != NULL)
        pthread_barrier_wait(barrier);
    work(3);
    return NULL;
}

/* Takes the number of waves and the threads in each, which all record at once. */
static void waves(char **arguments)
{
    int count = number(arguments[1]);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = number(arguments[0]); i > 0; i--)
        run_threads(count, work_a_little, &barrier);
}

static void churn(char **arguments)
{
    for (char **count = arguments; *count != NULL; count++) {
        for (long i = number(*count); i > 0; i -= 10)
            run_threads(10, work_a_little, NULL);
        CHECK(kymo_snapshot("snapshot.kymo") == 0);
        meet_test();
    }
}

static void *outlive_main(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    usleep(150000); /* long enough for the recorder to look at the process */
    work(1000);
    return NULL;
}

static void main_leaves(char **arguments)
{
    static pthread_t main_thread;
    main_thread = pthread_self();
    work(10);
    start_thread(outlive_main, &main_thread);
    pthread_exit(NULL);
}

static bool records_at_the_edges;

__attribute__((constructor(101))) static void construct(int argc, char **argv)
{
    records_at_the_edges = argc > 1 && strcmp(argv[1], "edges") == 0;
    if (records_at_the_edges) {
        KYMO_FUNCTION();
    }
}

__attribute__((destructor(101))) static void destruct(void)
{
    if (records_at_the_edges) {
        KYMO_FUNCTION();
    }
}

static void at_exit(void)
{
    KYMO_FUNCTION();
}

static void end_of_thread(void *unused)
{
    KYMO_FUNCTION();
}

static void *set_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void *set_key_and_work(void *key)
{
    work(1);
    return set_key(key);
}

static void edges(char **arguments)
{
    pthread_key_t key;
    CHECK(atexit(at_exit) == 0 && pthread_key_create(&key, end_of_thread) == 0);
    run_threads(5, set_key, &key);
    run_threads(5, set_key_and_work, &key);
}

static atomic_int n_handled;

static void handle(int signal_number)
{
    KYMO_BEGIN("handler");
    KYMO_END();
    atomic_fetch_add(&n_handled, 1);
}

/* Prints how many signals and blocks of work there were. */
static void signals(char **arguments)
{
    long count = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (; atomic_load(&n_handled) < 300; count += 100)
        work(100);
    signal(SIGALRM, SIG_IGN);
    printf("%d,%ld", atomic_load(&n_handled), count);
}

static void recurse(int depth)
{
    KYMO_FUNCTION();
    if (depth > 1)
        recurse(depth - 1);
}

static void recursion(char **arguments)
{
    recurse(5000);
    recurse(5000);
}

const Scenario thread_scenarios[] = {
    {"waves", waves},
    {"churn", churn},
    {"main-leaves", main_leaves},
    {"edges", edges},
    {"signals", signals},
    {"recursion", recursion},
    {0},
};
