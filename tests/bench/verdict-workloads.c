#include "verdict-work.h"

#include <kymo/bench.h>

#define DEFINE(name, prepare)  \
    KYMO_BENCHMARK(name)       \
    {                          \
        prepare();             \
        KYMO_MEASURE {         \
            KYMO_KEEP(name()); \
        }                      \
    }
FOR_EACH_WORK(DEFINE)

KYMO_BENCHMARK(empty_loop)
{
    KYMO_MEASURE {
    }
}

KYMO_BENCHMARK_MAIN()
