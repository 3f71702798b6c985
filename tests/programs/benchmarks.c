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

KYMO_BENCHMARK_WITH(ranged, "size=0..3,1K level=1..10*4")
{
    if (kymo_parameter("level") == 10)
        kymo_benchmark_skip("too high");
    kymo_benchmark_set_bytes(kymo_parameter("size"));
    kymo_benchmark_set_items(2);
    KYMO_MEASURE {
        KYMO_CLOBBER();
    }
}

/* Fails unless set-up ran once and before any thread went on, and every thread before the end. */
KYMO_BENCHMARK_WITH(team, "threads=1..32*8")
{
    static int set_ups;
    static long iterations[32];
    KYMO_ONCE {
        set_ups++;
    }
    if (set_ups != 1)
        kymo_benchmark_fail("set-up");
    kymo_benchmark_set_items(1);
    KYMO_MEASURE {
        inner();
        iterations[kymo_benchmark_thread()]++;
    }
    KYMO_ONCE {
        for (int i = 0; i < kymo_benchmark_threads(); i++)
            if (iterations[i] == 0 || iterations[i] != iterations[0])
                kymo_benchmark_fail("iterations");
    }
}

static void count_to(int end)
{
    for (int i = 0; i < end; i++)
        KYMO_KEEP(i);
}

KYMO_BENCHMARK_WITH(counted, "steps=10K,20K")
{
    int steps = (int)kymo_parameter("steps");
    count_to(100000);
    KYMO_MEASURE {
        KYMO_UNMEASURED {
            count_to(30000);
        }
        count_to(steps);
    }
}

KYMO_BENCHMARK(paused)
{
    struct timespec pause = {0, 2000000};
    KYMO_MEASURE {
        KYMO_UNMEASURED {
            nanosleep(&pause, NULL);
        }
    }
}

KYMO_BENCHMARK_MAIN()
