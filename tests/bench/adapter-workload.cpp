// Work for tests/bench/adapters:  adapter-workload ROUNDS BLOCKS
// Times each kind of block in turn, and prints a line of thread-CPU nanoseconds a block each round.
#include "sdk/adapters/perfstubs-abi.h"

#include <core.h>
#include <easy/profiler.h>
#include <kymo/kymo.h>

#include <cstdlib>
#include <ctime>

#define STEP __attribute__((noinline)) static void
#define BODY() __asm__ volatile("" ::: "memory")

// A shim calls the tool through pointers.
static void (*volatile timer_start)(void *) = ps_tool_timer_start;
static void (*volatile timer_stop)(void *) = ps_tool_timer_stop;
static void *timer;
static InstrumentHooks *hooks;
static const char *volatile run_time_name = "Solver::assemble_matrix";

STEP bare()
{
    BODY();
}

STEP native()
{
    KYMO_BLOCK("native");
    BODY();
}

STEP perfstubs()
{
    timer_start(timer);
    BODY();
    timer_stop(timer);
}

STEP perfstubs_by_name()
{
    ps_tool_start_string(run_time_name);
    BODY();
    ps_tool_stop_string(run_time_name);
}

STEP easy()
{
    EASY_BLOCK("easy");
    BODY();
}

STEP easy_by_name()
{
    EASY_BLOCK(run_time_name + 0);
    BODY();
}

STEP codspeed_window()
{
    instrument_hooks_start_benchmark(hooks);
    BODY();
    instrument_hooks_stop_benchmark(hooks);
}

STEP codspeed_markers()
{
    uint64_t start = instrument_hooks_current_timestamp();
    BODY();
    uint64_t end = instrument_hooks_current_timestamp();
    instrument_hooks_add_marker(hooks, 0, MARKER_TYPE_BENCHMARK_START, start);
    instrument_hooks_add_marker(hooks, 0, MARKER_TYPE_BENCHMARK_END, end);
}

static double cpu_ns()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void time_steps(const char *name, void (*step)(), long count)
{
    double began = cpu_ns();
    for (long i = 0; i < count; i++)
        step();
    printf("%s=%.3f ", name, (cpu_ns() - began) / count);
}

#define TIME(step, count) time_steps(#step, step, count)

int main(int, char **argv)
{
    // Samples are rows of a table, so there are fewer of them.
    const long blocks = atol(argv[2]), samples = blocks / 100;
    timer = ps_tool_timer_create("perfstubs");
    hooks = instrument_hooks_init();
    for (int round = atoi(argv[1]); round > 0; round--) {
        TIME(bare, blocks);
        TIME(native, blocks);
        TIME(perfstubs, blocks);
        TIME(perfstubs_by_name, blocks);
        time_steps("easy_top_level", easy, blocks);
        {
            EASY_BLOCK("frame");
            TIME(easy, blocks);
            TIME(easy_by_name, blocks);
        }
        TIME(codspeed_window, samples);
        instrument_hooks_set_executed_benchmark(hooks, 0, "window");
        TIME(codspeed_markers, samples);
        instrument_hooks_set_executed_benchmark(hooks, 0, "markers");
        puts("");
    }
}
