#include "sdk/bench/references.h"

#include "sdk/bench/clocks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum {
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    MEMORY_SIZE = 64 << 20,
    CACHED_LINES = HUGE_PAGE / LINE,
    STREAMED_SIZE = 4 << 20,
};

static unsigned char *memory; /* all zero */

static int64_t cpu_now(void)
{
    return kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

__attribute__((noinline, aligned(64))) static void multiply(void)
{
    uint64_t value = 1;
    for (int i = 0; i < 20000; i++) {
        value = value * 0x9e3779b97f4a7c15 + 1;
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

void kymo_references_add_quick(int64_t sums_ns[KYMO_N_QUICK_REFERENCES])
{
    int64_t start_ns = cpu_now();
    multiply();
    int64_t middle_ns = cpu_now();
    fill_core();
    sums_ns[KYMO_REFERENCE_CORE] += cpu_now() - middle_ns;
    sums_ns[KYMO_REFERENCE_CLOCK] += middle_ns - start_ns;
}

/* Each read waits for the one before. n_lines is a power of two, and all come up in turn. */
static int64_t time_chase(uint32_t *line, uint32_t n_lines, int steps)
{
    const volatile unsigned char *bytes = memory;
    uint32_t at = *line;
    int64_t start_ns = cpu_now();
    for (int i = 0; i < steps; i++)
        at = (at * 1664525U + 1013904223U + bytes[(size_t)at * LINE]) & (n_lines - 1);
    *line = at;
    return cpu_now() - start_ns;
}

static int64_t time_stream(size_t from, size_t size)
{
    const volatile unsigned char *bytes = memory + from;
    int64_t start_ns = cpu_now();
    for (size_t i = 0; i < size; i += LINE)
        (void)bytes[i];
    return cpu_now() - start_ns;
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

bool kymo_references_time_others(int64_t times_ns[KYMO_N_REFERENCES])
{
    static uint32_t far_line;
    static size_t streamed;
    if (memory == NULL) {
        memory = aligned_alloc(HUGE_PAGE, MEMORY_SIZE);
        if (memory == NULL)
            return false;
        /* Where small pages happen to lie would make one run differ from the next. */
        madvise(memory, MEMORY_SIZE, MADV_HUGEPAGE);
        explicit_bzero(memory, MEMORY_SIZE);
    }
    uint32_t near_line = 0;
    time_stream(0, HUGE_PAGE);
    time_chase(&near_line, CACHED_LINES, CACHED_LINES);
    times_ns[KYMO_REFERENCE_CACHE] = time_chase(&near_line, CACHED_LINES, CACHED_LINES);
    times_ns[KYMO_REFERENCE_LATENCY] = time_chase(&far_line, MEMORY_SIZE / LINE, 5000);
    streamed = streamed % (MEMORY_SIZE - STREAMED_SIZE) + STREAMED_SIZE;
    times_ns[KYMO_REFERENCE_BANDWIDTH] = time_stream(streamed, STREAMED_SIZE);
    times_ns[KYMO_REFERENCE_CROWD] = read_crowd();
    return true;
}

void kymo_references_free(void)
{
    free(memory);
    memory = NULL;
}
