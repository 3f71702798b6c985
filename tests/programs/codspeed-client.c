/* An integration of CodSpeed's hooks, in C or C++. It prints the result of each call. */
#include <core.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(call) printf("%d", (int)instrument_hooks_##call)

static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        __asm__ volatile("");
}

static void mark(InstrumentHooks *hooks, uint64_t start, uint64_t duration)
{
    SHOW(add_marker(hooks, getpid(), MARKER_TYPE_BENCHMARK_START, start));
    SHOW(add_marker(hooks, getpid(), MARKER_TYPE_BENCHMARK_END, start + duration));
}

static void measure(InstrumentHooks *hooks, uint64_t duration)
{
    SHOW(is_instrumented(hooks));
    SHOW(set_integration(hooks, "client", "1.2.3"));
    SHOW(start_benchmark(hooks));
    for (int i = 0; i < 20; i++)
        mark(hooks, instrument_hooks_current_timestamp() - 2 * duration, duration + i);
    SHOW(stop_benchmark(hooks));
    SHOW(set_executed_benchmark(hooks, getpid(), "a.c::marked[1]"));

    uint64_t before = instrument_hooks_current_timestamp();
    int failed = instrument_hooks_start_benchmark(hooks);
    uint64_t inside = instrument_hooks_current_timestamp();
    spin(1000000);
    inside = instrument_hooks_current_timestamp() - inside;
    failed |= instrument_hooks_stop_benchmark(hooks);
    uint64_t outside = instrument_hooks_current_timestamp() - before;
    SHOW(executed_benchmark(hooks, getpid(), "a.c::window"));

    failed |= instrument_hooks_start_benchmark_inline(hooks);
    spin(1000);
    failed |= instrument_hooks_stop_benchmark_inline(hooks);
    SHOW(set_executed_benchmark(hooks, getpid(), "a.c::inline"));
    printf("%d %llu %llu", failed, (unsigned long long)inside, (unsigned long long)outside);
}

static void describe(InstrumentHooks *hooks)
{
    const char *const flags[] = {"O2", "-g"}, *const gap[] = {"O2", NULL};
    SHOW(set_environment(hooks, "cpp", "version", "old"));
    SHOW(set_environment(hooks, "other", "text", "a\"\\/\n\001\303\251"));
    SHOW(set_environment_list(hooks, "cpp", "flags", flags, 2));
    SHOW(set_environment_list(hooks, "other", "none", flags, 0));
    SHOW(set_environment(hooks, "other", "bytes", "a\377"));
    SHOW(set_environment(hooks, "cpp", "version", "12"));
    SHOW(set_environment(hooks, "cpp", NULL, "x"));
    SHOW(set_environment_list(hooks, "cpp", "x", NULL, 0));
    SHOW(set_environment_list(hooks, "cpp", "x", gap, 2));
    SHOW(write_environment(hooks, 42));
}

static void misuse(InstrumentHooks *hooks)
{
    InstrumentHooks *bad[] = {NULL, instrument_hooks_init()};
    instrument_hooks_deinit(bad[1]);
    for (int i = 0; i < 2; i++) {
        instrument_hooks_deinit(bad[i]);
        SHOW(is_instrumented(bad[i]));
        SHOW(start_benchmark(bad[i]));
        SHOW(add_marker(bad[i], 1, 9, 0));
        SHOW(stop_benchmark(bad[i]));
        SHOW(set_executed_benchmark(bad[i], 1, "lost"));
        SHOW(set_integration(bad[i], "a", "b"));
        SHOW(set_environment(bad[i], "a", "b", "c"));
        SHOW(write_environment(bad[i], 1));
    }
    SHOW(add_marker(hooks, 1, 4, 0));
    SHOW(set_integration(hooks, NULL, NULL));
    SHOW(stop_benchmark(hooks));
    SHOW(add_marker(hooks, 1, MARKER_TYPE_BENCHMARK_END, 5));
    mark(hooks, 100, -1);
    mark(hooks, 100, 1);
    SHOW(set_executed_benchmark(hooks, 1, NULL));

    SHOW(start_benchmark(hooks));
    SHOW(set_executed_benchmark(hooks, 7, "named early"));
    SHOW(stop_benchmark(hooks));
    SHOW(add_marker(hooks, 1, MARKER_TYPE_SAMPLE_START, 10));
    SHOW(add_marker(hooks, 1, MARKER_TYPE_SAMPLE_END, 30));
    SHOW(set_executed_benchmark(hooks, 7, "sample markers"));
    mark(hooks, 100, 1);
    mark(hooks, 200, 1);
}

/* The handler's exit() comes while a hook is reading its argument. */
static void interrupt(InstrumentHooks *hooks)
{
    mark(hooks, 100, 1);
    signal(SIGSEGV, exit); // NOLINT(bugprone-signal-handler): programs do it all the same
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    alarm(60);
    SHOW(set_integration(hooks, (const char *)page, "1"));
}

/* The first child does nothing, the second names its sample, and the third does not. */
static void multiply(InstrumentHooks *hooks)
{
    mark(hooks, 100, 1);
    SHOW(start_benchmark(hooks));
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            if (i > 0)
                mark(hooks, 200, 2);
            if (i == 1)
                SHOW(set_executed_benchmark(hooks, getpid(), "child"));
            return;
        }
        wait(NULL);
    }
    SHOW(stop_benchmark(hooks));
    SHOW(set_executed_benchmark(hooks, getpid(), "parent"));
}

int main(int argc, char **argv)
{
    InstrumentHooks *hooks = instrument_hooks_init();
    if (argc == 3)
        measure(hooks, strtoull(argv[2], NULL, 10));
    else if (strcmp(argv[1], "describe") == 0)
        describe(hooks);
    else if (strcmp(argv[1], "interrupt") == 0)
        interrupt(hooks);
    else if (strcmp(argv[1], "multiply") == 0)
        multiply(hooks);
    else
        misuse(hooks);
    instrument_hooks_deinit(hooks);
    return 0;
}
