#include "../verdict-work.h"

#include <benchmark/benchmark.h>

template <void (*prepare)(), uint32_t (*step)()> static void measure(benchmark::State &state)
{
    prepare();
    for (auto _ : state)
        benchmark::DoNotOptimize(step());
}

#define DEFINE(name, prepare) benchmark::RegisterBenchmark(#name, measure<prepare, name>);

int main(int argc, char **argv)
{
    FOR_EACH_WORK(DEFINE)
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}
