/* perf-cases CASE: programs for tests of counters and context switches. Else it is a benchmark. */
#include "tests/programs/busy.h"

#include <kymo/bench.h>
#include <kymo/perf.h>

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

/* A sanitizer's look at its shadow memory would fault too. */
__attribute__((no_sanitize("address", "undefined"))) static void touch(size_t n_pages)
{
    size_t page = getpagesize();
    volatile char *memory =
        mmap(NULL, n_pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, n_pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < n_pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, n_pages * page);
}

static unsigned count_to(unsigned end)
{
    for (unsigned i = 0; i < end; i++)
        KYMO_KEEP(i);
    return end;
}

static void compute(double ms)
{
    while (ms > 0)
        ms -= take_step(count_to);
}

static void touch_in_block(size_t n_pages)
{
    KYMO_BLOCK("touch");
    touch(n_pages);
}

static void nap(int ms)
{
    KYMO_BLOCK("sleep");
    usleep(ms * 1000);
}

static void three_ways(void)
{
    KYMO_BLOCK("all");
    touch_in_block(2000);
    nap(200);
    KYMO_BEGIN("compute");
    compute(30);
    KYMO_END();
}

static void *touch_elsewhere(void *unused)
{
    touch_in_block(1000);
    nap(20);
    return NULL;
}

static void relatives(void)
{
    KYMO_BLOCK("parent");
    pthread_t thread;
    pthread_create(&thread, NULL, touch_elsewhere, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        touch_elsewhere(NULL);
        _exit(0);
    }
    wait(NULL);
}

static jmp_buf way_out;

static void jump_out(void)
{
    KYMO_BLOCK("skipped");
    longjmp(way_out, 1);
}

static void unruly(void)
{
    {
        KYMO_BLOCK("jumped");
        touch(1000);
        if (setjmp(way_out) == 0)
            jump_out();
    }
    {
        KYMO_BLOCK("forgetful");
        touch(1000);
        KYMO_BEGIN("forgotten");
    }
    KYMO_END();
    KYMO_BEGIN("crossed");
    {
        KYMO_BLOCK("crossing");
        touch(1000);
        KYMO_END();
        touch(1000);
    }
    /* Files take the numbers of the probe's descriptors, and must keep their bytes. */
    int files[8];
    {
        KYMO_BLOCK("closer");
        closefrom(3);
        for (int i = 0; i < 8; i++)
            files[i] = open("/proc/self/exe", O_RDONLY);
    }
    touch_in_block(1000);
    for (int i = 0; i < 8; i++)
        CHECK(lseek(files[i], 0, SEEK_CUR) == 0);
}

/* The probe must leave it the last numbers that select() takes. */
static void crowded(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    int fd;
    while ((fd = dup(STDERR_FILENO)) < FD_SETSIZE - 1)
        CHECK(fd >= 0);
    close(fd);
    touch_in_block(2000);
    CHECK(dup(STDERR_FILENO) == fd);
}

static void toggle(void)
{
    nap(10);
    int result = kymo_set_switches(true);
    CHECK(kymo_get_switches() && kymo_set_switches(true) == result);
    nap(30);
    CHECK(kymo_set_switches(false) == 0 && !kymo_get_switches());
    nap(10);
    kymo_set_switches(true);
    nap(30);
    printf("%d\n", -result);
}

static void wish_then_start(void)
{
    CHECK(kymo_set_switches(true) == 0);
    CHECK(kymo_start("run.kymo") == 0);
    nap(30);
    CHECK(kymo_stop() == 0);
}

/* Neither sleeps nor leaves its block while the other computes, so it is preempted for as long. */
static void *compete(void *unused)
{
    static atomic_int n_begun, n_done;
    KYMO_BLOCK("compete");
    for (n_begun++; n_begun < 2;)
        continue;
    compute(40);
    for (n_done++; n_done < 2;)
        continue;
    return NULL;
}

static void stay_on_this_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

static void share_one_cpu(void)
{
    stay_on_this_cpu();
    printf("%d\n", sched_getcpu());
    pthread_t thread;
    pthread_create(&thread, NULL, compete, NULL);
    compete(NULL);
    pthread_join(thread, NULL);
}

static void meet_test(void)
{
    char answer;
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &answer, 1) == 1);
}

/* The test may stop, pause or kill the recorder between the parts. */
static void many_naps(void)
{
    nap(30);
    meet_test();
    stay_on_this_cpu();
    /* More than a ring holds. */
    for (struct rusage usage = {0}; usage.ru_nvcsw < 7000; getrusage(RUSAGE_THREAD, &usage))
        usleep(1);
    meet_test();
    nap(30);
}

static void pause_itself(void)
{
    for (int i = 0; i < 3; i++) {
        kymo_set_enabled(i != 1);
        compute(30);
        for (int naps = 0; naps < 10; naps++)
            nap(1);
    }
}

static void listen_with_wish(void)
{
    CHECK(kymo_listen() == 0 && kymo_set_switches(true) == 0);
    for (int i = 0; i < 2; i++) {
        CHECK(kymo_start(i == 0 ? "first.kymo" : "run.kymo") == 0);
        nap(30);
        CHECK(kymo_stop() == 0);
    }
}

KYMO_BENCHMARK(touching)
{
    KYMO_MEASURE {
        touch(getenv("MORE_PAGES") ? 150 : 100);
        KYMO_UNMEASURED {
            touch(40);
        }
    }
}

static uint64_t read_value(KymoPerfSet *set)
{
    KymoPerfCount count;
    CHECK(kymo_perf_read(set, 0, &count) == 0);
    CHECK(count.running_ns == count.enabled_ns && count.estimate == (double)count.value);
    return count.value;
}

static pthread_barrier_t turn;
static int helper_tid;

static void *help(void *unused)
{
    helper_tid = gettid();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    touch(4000);
    return NULL;
}

static void *touch_late(void *unused)
{
    touch(8000);
    return NULL;
}

/* Prints the faults of this thread, of a chosen one, and of the process. */
static void sets(void)
{
    pthread_t helper, late;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&helper, NULL, help, NULL);
    pthread_barrier_wait(&turn);
    KymoPerfSet *all[3];
    KymoPerfCount count;
    for (int i = 0; i < 3; i++) {
        all[i] = kymo_perf_new();
        CHECK(kymo_perf_start(all[i]) == -ENODATA && kymo_perf_add(all[i], "no such") != 0);
        CHECK(kymo_perf_add(all[i], "page-faults:u") == 0 && kymo_perf_watch_process(all[i]) == 0);
        CHECK(kymo_perf_read(all[i], 0, &count) == -ENODATA);
    }
    CHECK(kymo_perf_watch_this_thread(all[0]) == 0 && kymo_perf_watch_this_thread(all[0]) == 0);
    CHECK(kymo_perf_watch_threads(all[1], &(int){getppid()}, 1) == -ESRCH);
    CHECK(kymo_perf_watch_threads(all[1], &helper_tid, 1) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(kymo_perf_start(all[i]) == 0 && kymo_perf_add(all[i], "task-clock") == -EBUSY);
    touch(2000);
    CHECK(read_value(all[0]) >= 2000);
    pthread_barrier_wait(&turn);
    pthread_join(helper, NULL);
    pthread_create(&late, NULL, touch_late, NULL);
    pthread_join(late, NULL);
    for (int i = 0; i < 3; i++)
        CHECK(kymo_perf_stop(all[i]) == 0);
    touch(5000);
    for (int i = 0; i < 3; i++)
        CHECK(kymo_perf_start(all[i]) == 0);
    touch(1000);
    for (int i = 0; i < 3; i++) {
        printf("%llu\n", (unsigned long long)read_value(all[i]));
        kymo_perf_free(all[i]);
    }
}

static void unruly_with_set(void)
{
    KymoPerfSet *set = kymo_perf_new();
    KymoPerfCount count;
    closefrom(3);
    CHECK(kymo_perf_add(set, "page-faults") == 0 && kymo_perf_watch_this_thread(set) == 0);
    CHECK(kymo_perf_record_as(set, "span") == 0 && kymo_perf_start(set) == 0);
    if (fork() == 0) {
        CHECK(kymo_perf_stop(set) == -EBADF && kymo_perf_read(set, 0, &count) == -EBADF);
        kymo_perf_free(set);
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    touch(2000);
    CHECK(read_value(set) >= 2000);
    closefrom(3);
    int file = open("/proc/self/exe", O_RDONLY);
    CHECK(kymo_perf_read(set, 0, &count) == -EBADF && kymo_perf_stop(set) == -EBADF);
    kymo_perf_free(set);
    CHECK(lseek(file, 0, SEEK_CUR) == 0);
}

static void touch_much(void)
{
    touch_in_block(30000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"three-ways", three_ways}, {"relatives", relatives},  {"unruly", unruly},
        {"toggle", toggle},         {"wish", wish_then_start}, {"listen", listen_with_wish},
        {"share", share_one_cpu},   {"many-naps", many_naps},  {"sets", sets},
        {"touch-much", touch_much}, {"crowded", crowded},      {"unruly-with-set", unruly_with_set},
        {"pause", pause_itself},
    };
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return kymo_benchmark_main(argc, argv);
}
