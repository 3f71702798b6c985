/* The work that tests/bench/verdicts times, under Kymo's harness and under Google Benchmark's.
 * WORK_PERCENT=120 makes each iteration do a fifth more. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 18, SLOT_WORDS = 16, STREAM_WORDS = 1 << 23, PIECE_WORDS = 256 };

static struct {
    size_t steps; /* 100 for the plain work */
    uint32_t state, *memory;
    size_t place;
} work;

static inline void prepare_compute(void)
{
    const char *percent = getenv("WORK_PERCENT");
    work.steps = percent != NULL ? strtoul(percent, NULL, 10) : 100;
}

static inline uint32_t next_random(void)
{
    work.state = work.state * 1664525U + 1013904223U;
    return work.state >> 8;
}

static inline int order(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

/* One chain of dependent arithmetic. */
static inline uint32_t hash(void)
{
    uint32_t value = work.state;
    for (size_t i = 0; i < 100 * work.steps; i++)
        value = (value ^ value >> 15) * 0x2c1b3c6dU + 1;
    return work.state = value;
}

/* Calls, and branches that cannot be predicted. */
static inline uint32_t sort(void)
{
    uint32_t values[16] = {0};
    for (size_t step = 0; step < work.steps; step++) {
        for (size_t i = 0; i < 16; i++)
            values[i] = next_random();
        qsort(values, 16, sizeof *values, order);
    }
    return values[0];
}

static inline void prepare_chase(void)
{
    prepare_compute();
    free(work.memory);
    work.memory = (uint32_t *)malloc(sizeof(uint32_t) * SLOTS * SLOT_WORDS);
    for (size_t i = 0; i < SLOTS; i++)
        work.memory[i * SLOT_WORDS] = (uint32_t)(i * 22695477U + 1) % SLOTS;
}

/* Dependent reads all over 16 MB. */
static inline uint32_t chase(void)
{
    size_t slot = work.place;
    for (size_t i = 0; i < 5 * work.steps; i++)
        slot = work.memory[slot * SLOT_WORDS];
    return (uint32_t)(work.place = slot);
}

static inline void prepare_stream(void)
{
    prepare_compute();
    free(work.memory);
    work.memory = (uint32_t *)malloc(sizeof(uint32_t) * STREAM_WORDS);
    memset(work.memory, 1, sizeof(uint32_t) * STREAM_WORDS);
}

/* Reads through 32 MB in order. */
static inline uint32_t stream(void)
{
    uint32_t sum = 0;
    for (size_t step = 0; step < work.steps; step++) {
        for (size_t i = 0; i < PIECE_WORDS; i += 8)
            sum += work.memory[work.place + i];
        work.place = (work.place + PIECE_WORDS) % STREAM_WORDS;
    }
    return sum;
}

#define FOR_EACH_WORK(use)                                                          \
    use(hash, prepare_compute) use(sort, prepare_compute) use(chase, prepare_chase) \
        use(stream, prepare_stream)
