/* functions-workload THREADS CALLS: calls an empty function that often in all, and prints the
 * threads' CPU time for each call, in nanoseconds. With -DNATIVE the function holds a block. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef NATIVE
#include <kymo/kymo.h>
#else
#define KYMO_FUNCTION()
#endif

enum { MOST_THREADS = 256 };

static long calls_each;
static _Atomic long long total_ns;

__attribute__((noinline)) static void empty(void)
{
    KYMO_FUNCTION();
    __asm__ volatile("");
}

static long long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *call_often(void *unused)
{
    long long began = cpu_ns();
    for (long left = calls_each; left > 0; left--)
        empty();
    total_ns += cpu_ns() - began;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    calls_each = strtol(argv[2], NULL, 10) / count;
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, call_often, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (double)total_ns / (double)(calls_each * count));
    return 0;
}
