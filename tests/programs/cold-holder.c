/* Benchmarks with much memory, which the harness evicts from the caches. */
#include <kymo/bench.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 6 << 20, FRESH_SIZE = 64 << 10 };

static char *map(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        kymo_benchmark_fail("no memory");
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

static char *hold(size_t size)
{
    return memset(map(size), 1, size);
}

/* Touching what is forbidden or gone would crash it, and touching the rest would show. */
KYMO_BENCHMARK(guarded)
{
    size_t page = (size_t)getpagesize();
    char *memory = hold(SIZE), *forbidden = hold(FRESH_SIZE), *holey = map(3 * page);
    char *moving = hold(FRESH_SIZE);
    mprotect(forbidden, FRESH_SIZE, PROT_NONE);
    holey[0] = holey[2 * page] = 1;
    KYMO_MEASURE {
        char *next = hold(FRESH_SIZE);
        munmap(moving, FRESH_SIZE);
        moving = next;
    }
    unsigned char is_resident = 1;
    if (mincore(holey + page, page, &is_resident) != 0 || (is_resident & 1) != 0)
        kymo_benchmark_fail("a page was faulted in");
    if (memory[0] != 1 || memcmp(memory, memory + 1, SIZE - 1) != 0)
        kymo_benchmark_fail("its memory changed");
}

KYMO_BENCHMARK(still)
{
    char *memory = hold(SIZE);
    KYMO_MEASURE {
        KYMO_KEEP(memory);
    }
}

static void *do_nothing(void *nothing)
{
    return nothing;
}

KYMO_BENCHMARK(threaded)
{
    char *memory = hold(SIZE);
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        kymo_benchmark_fail("no thread");
    long iterations = 0;
    KYMO_MEASURE {
        KYMO_KEEP(memory);
        iterations++;
    }
    FILE *log = fopen("made", "a");
    if (log == NULL)
        kymo_benchmark_fail("cannot write");
    fprintf(log, "(%d, %ld),", getpid(), iterations);
    fclose(log);
}

KYMO_BENCHMARK_MAIN()
