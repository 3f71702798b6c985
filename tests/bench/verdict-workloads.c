/* Work of several kinds for tests/bench/verdicts. WORK_PERCENT=120 makes each do a fifth more. */
#include <kymo/bench.h>
#include <stdlib.h>

static size_t scaled(size_t amount)
{
    const char *percent = getenv("WORK_PERCENT");
    return percent != NULL ? amount * strtoul(percent, NULL, 10) / 100 : amount;
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525U + 1013904223U;
    return *state >> 8;
}

static int order(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

KYMO_BENCHMARK(empty_loop)
{
    KYMO_MEASURE {
    }
}

/* One chain of dependent multiplications. */
KYMO_BENCHMARK(work_arithmetic)
{
    size_t steps = scaled(1000);
    uint32_t state = 1;
    KYMO_MEASURE {
        for (size_t i = 0; i < steps; i++)
            KYMO_KEEP(next_random(&state));
    }
}

/* Calls, and branches that cannot be predicted. */
KYMO_BENCHMARK(work_sorting)
{
    size_t sorts = scaled(20);
    uint32_t state = 1, values[100];
    KYMO_MEASURE {
        for (size_t sort = 0; sort < sorts; sort++) {
            for (size_t i = 0; i < 100; i++)
                values[i] = next_random(&state);
            qsort(values, 100, sizeof *values, order);
        }
    }
}

/* Dependent reads all over 16 MB. */
KYMO_BENCHMARK(work_memory)
{
    enum { SLOTS = 1 << 22 };
    static uint32_t next[SLOTS];
    for (uint32_t i = 0; i < SLOTS; i++)
        next[i] = (i * 1664525U + 1013904223U) % SLOTS;
    size_t steps = scaled(1000);
    uint32_t slot = 0;
    KYMO_MEASURE {
        for (size_t i = 0; i < steps; i++)
            slot = next[slot];
        KYMO_KEEP(slot);
    }
}

KYMO_BENCHMARK_MAIN()
