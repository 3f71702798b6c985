#include "sdk/bench/references.h"

#include "sdk/bench/pages.h"
#include "sdk/bench/turns.h"
#include "sdk/probe/clocks.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { LINE = 64, MEMORY_SIZE = 16 << 20, CACHED_SIZE = 2 << 20, STREAMED_SIZE = 8 << 20 };

static int64_t cpu_now(void)
{
    return kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

__attribute__((noinline, aligned(64))) static void follow_chain(void)
{
    uint64_t value = 1;
    for (int i = 0; i < 20000; i++) {
        value = (value ^ value >> 7) + 0x9e3779b9;
        __asm__ volatile("" : "+r"(value));
    }
}

__attribute__((noinline, aligned(64))) static void fill_core(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4;
    for (int i = 0; i < 15000; i++) {
        a += a >> 3 ^ 1;
        b += b >> 5 ^ 2;
        c += c >> 7 ^ 3;
        d += d >> 9 ^ 4;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
}

__attribute__((noinline, aligned(64))) static void multiply(void)
{
    uint64_t value = 1;
    for (int i = 0; i < 15000; i++) {
        value = value * 0x9e3779b97f4a7c15 + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

__attribute__((noinline, aligned(64))) static void fill_slots(void)
{
    for (int i = 0; i < 2500; i++)
        __asm__ volatile(".rept 128\n nop\n .endr");
}

void kymo_references_add_quick(int64_t sums_ns[KYMO_N_ALL_REFERENCES])
{
    static void (*const work[])(void) = {follow_chain, fill_core, multiply, fill_slots};
    static int64_t least_ns[KYMO_N_QUICK_REFERENCES];
    for (int i = 0; i < KYMO_N_QUICK_REFERENCES; i++) {
        int64_t start_ns = cpu_now();
        work[i]();
        int64_t ns = cpu_now() - start_ns;
        if (least_ns[i] == 0 || ns < least_ns[i])
            least_ns[i] = ns;
        /* An interrupt would weigh far more in so short a time than it does in a sample. */
        int64_t most_ns = least_ns[i] * (i == KYMO_REFERENCE_WIDTH ? 11 : 8) / 5;
        sums_ns[i] += ns < most_ns ? ns : most_ns;
    }
}

/* Each read waits for the one before. size is a power of two, and all its lines come up in turn. */
static int64_t time_chase(const volatile unsigned char *zeros, uint32_t size, int steps)
{
    uint32_t line = 0;
    int64_t start_ns = cpu_now();
    for (int i = 0; i < steps; i++)
        line = (line * 1664525U + 1013904223U + zeros[(size_t)line * LINE]) & (size / LINE - 1);
    return cpu_now() - start_ns;
}

static int64_t time_stream(const volatile unsigned char *bytes, size_t size)
{
    int64_t start_ns = cpu_now();
    for (size_t i = 0; i < size; i += LINE / 2)
        (void)bytes[i];
    return cpu_now() - start_ns;
}

void kymo_references_add_cold(const void *stretch, int64_t sums_ns[KYMO_N_ALL_REFERENCES])
{
    sums_ns[KYMO_REFERENCE_COLD_LATENCY] += time_chase(stretch, KYMO_STRETCH_SIZE, 400);
    sums_ns[KYMO_REFERENCE_COLD_BANDWIDTH] += time_stream(stretch, KYMO_STRETCH_SIZE);
}

/* The fourth field is "RUNNABLE/ALL", and this thread is one of them. */
static int64_t read_crowd(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/loadavg", "re");
    if (file == NULL)
        return 1000;
    char *slash = fgets(text, sizeof text, file) != NULL ? strchr(text, '/') : NULL;
    fclose(file);
    const char *space = slash != NULL ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    long others = space != NULL ? strtol(space, NULL, 10) - 1 : 0;
    return 1000 + (others > 0 ? 1000 * others / get_nprocs() : 0);
}

/* The memory is fresh each time, and put in order as a benchmark's is. So it gets the pages that
 * the benchmark has just given back, some of which a virtual machine's host may serve more slowly.
 */
static bool time_memory(int64_t times_ns[KYMO_N_REFERENCES])
{
    int64_t start_ns = cpu_now();
    unsigned char *memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    times_ns[KYMO_REFERENCE_PAGES] = cpu_now() - start_ns;
    times_ns[KYMO_REFERENCE_SCATTER] = time_stream(memory, STREAMED_SIZE);

    kymo_pages_put_in_order(LONG_MAX);
    times_ns[KYMO_REFERENCE_BANDWIDTH] = time_stream(memory, MEMORY_SIZE);
    times_ns[KYMO_REFERENCE_LATENCY] = time_chase(memory, MEMORY_SIZE, 8000);
    const unsigned char *cached = memory + MEMORY_SIZE / 2;
    time_stream(cached, CACHED_SIZE);
    time_chase(cached, CACHED_SIZE, CACHED_SIZE / LINE);
    times_ns[KYMO_REFERENCE_CACHE] = time_chase(cached, CACHED_SIZE, CACHED_SIZE / LINE);
    munmap(memory, MEMORY_SIZE);
    return true;
}

bool kymo_references_time_others(int cpu, int64_t times_ns[KYMO_N_REFERENCES])
{
    times_ns[KYMO_REFERENCE_CROWD] = read_crowd();
    cpu_set_t before;
    bool has_moved = kymo_confine_to_cpu(cpu, &before);
    bool is_timed = time_memory(times_ns);
    if (has_moved)
        sched_setaffinity(0, sizeof before, &before);
    return is_timed;
}
