/* Benchmarks that behave. It is also compiled as C++, and with KYMO_DISABLE. */
#include <kymo/bench.h>
#include <time.h>

typedef struct {
    double values[8];
} Large;

static void inner(void)
{
    KYMO_FUNCTION();
}

KYMO_BENCHMARK(good_blocks)
{
    KYMO_BEGIN("set-up");
    KYMO_END();
    KYMO_MEASURE {
        inner();
        inner();
    }
}

KYMO_BENCHMARK(good_values)
{
    Large large = {{1}};
    char text[4] = "abc";
    KYMO_MEASURE {
        KYMO_KEEP(large);
        KYMO_KEEP(text);
        KYMO_KEEP(large.values[0] * 2);
        if (text[0] == 'a')
            continue;
        kymo_benchmark_fail("continue went on");
    }
}

KYMO_BENCHMARK(good_sleep)
{
    struct timespec pause = {0, 1000000};
    KYMO_MEASURE {
        KYMO_BLOCK("sleep");
        nanosleep(&pause, NULL);
    }
}

KYMO_BENCHMARK_MAIN()
