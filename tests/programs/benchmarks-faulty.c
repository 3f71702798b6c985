/* The second source file of the benchmarks program: those that go wrong. */
#include <kymo/bench.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

KYMO_BENCHMARK(bad_crash)
{
    KYMO_MEASURE {
        raise(SIGKILL);
    }
}

KYMO_BENCHMARK(bad_exit)
{
    exit(0);
}

KYMO_BENCHMARK(bad_unmeasured)
{
}

KYMO_BENCHMARK(bad_break)
{
    KYMO_MEASURE {
        break;
    }
}

KYMO_BENCHMARK(bad_twice)
{
    for (int pass = 0; pass < 2; pass++)
        KYMO_MEASURE {
        }
}

KYMO_BENCHMARK(bad_when_traced)
{
    KYMO_MEASURE {
    }
    if (kymo_is_recording())
        kymo_benchmark_fail("was traced");
}

KYMO_BENCHMARK(bad_parameter)
{
    kymo_parameter("size");
}

KYMO_BENCHMARK_WITH(bad_thread, "threads=3")
{
    if (kymo_benchmark_thread() == 2)
        return;
    KYMO_MEASURE {
    }
}

KYMO_BENCHMARK(hang)
{
    KYMO_MEASURE {
        pause();
    }
}

/* Lets a test try any parameters. */
__attribute__((constructor)) static void register_as_told(void)
{
    if (getenv("PARAMETERS") != NULL)
        kymo_benchmark_register_with("told", getenv("PARAMETERS"), "told.c", 7, abort);
}
