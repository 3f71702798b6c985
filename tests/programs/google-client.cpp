// A program of Google Benchmark whose iterations each take the NANOSECONDS of its environment.
// The time is given: on a busy machine a real one is often that of a single preempted iteration.
#include <benchmark/benchmark.h>

#include <cstdlib>

static void report_time(benchmark::State &state)
{
    const char *ns = std::getenv("NANOSECONDS");
    while (state.KeepRunning())
        state.SetIterationTime(ns != nullptr ? std::strtod(ns, nullptr) / 1e9 : 1);
}

BENCHMARK(report_time)->Name("hash")->UseManualTime();
BENCHMARK(report_time)->Name("sort")->UseManualTime();
BENCHMARK(report_time)->Name("unwanted")->UseManualTime();

BENCHMARK_MAIN();
