/* A program as a PerfStubs shim leaves it: it looks the tool's functions up, and links no Kymo. */
#include "sdk/adapters/perfstubs-abi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PS(name) ((__typeof__(ps_tool_##name) *)dlsym(RTLD_DEFAULT, "ps_tool_" #name))

static void run_timer(const char *name)
{
    char *copy = strdup(name);
    void *timer = PS(timer_create)(copy);
    free(copy);
    PS(timer_start)(timer);
    PS(timer_stop)(timer);
}

static void *work(void *unused)
{
    PS(register_thread)();
    for (int i = 0; i < 100; i++) {
        run_timer("work");
        PS(sample_counter)(PS(create_counter)("load"), i - 10);
    }
    return NULL;
}

static void print_answers(void)
{
    ps_tool_timer_data_t timers;
    PS(get_timer_data)(&timers);
    printf("%s,%s,%s\n", timers.metric_names[0], timers.metric_names[1], timers.metric_names[2]);
    for (unsigned i = 0; i < timers.num_timers * timers.num_threads; i++) {
        const double *values = &timers.values[i * timers.num_metrics];
        if (values[0] > 0)
            printf("timer|%s|%u|%.0f|%.0f|%.0f\n", timers.timer_names[i / timers.num_threads],
                   i % timers.num_threads, values[0], values[1] * 1e9, values[2] * 1e9);
    }
    ps_tool_counter_data_t counters;
    PS(get_counter_data)(&counters);
    for (unsigned i = 0; i < counters.num_counters * counters.num_threads; i++)
        if (counters.num_samples[i] > 0)
            printf("counter|%s|%u|%g|%g|%g|%g|%g\n",
                   counters.counter_names[i / counters.num_threads], i % counters.num_threads,
                   counters.num_samples[i], counters.value_total[i], counters.value_min[i],
                   counters.value_max[i], counters.value_sumsqr[i]);
    ps_tool_metadata_t metadata;
    PS(get_metadata)(&metadata);
    for (unsigned i = 0; i < metadata.num_values; i++)
        printf("metadata|%s|%s\n", metadata.names[i], metadata.values[i]);
    for (int twice = 0; twice < 2; twice++) {
        PS(free_timer_data)(&timers);
        PS(free_counter_data)(&counters);
        PS(free_metadata)(&metadata);
    }
    if (timers.values != NULL || counters.value_min != NULL || metadata.names != NULL)
        abort();
}

static void every_call(void)
{
    PS(initialize)();
    PS(set_metadata)("grid", "small");
    PS(set_metadata)("grid", "large");
    void *whole = PS(timer_create)("main [{src/m.c} {3}]");
    PS(timer_start)(whole);
    run_timer("T f(T (&)[2]) [with T = a [{b} {1}]] [{a b.cpp} {17,0}]");
    run_timer("free [{text} {here}]");
    for (int step = 0; step < 2; step++) {
        PS(dynamic_phase_start)("step", step);
        PS(start_string)("solve");
        PS(set_parameter)("cells", 5000000000 + step);
        PS(stop_string)("solve");
        PS(start_string)("write");
        PS(stop_current)();
        PS(dynamic_phase_stop)("step", step);
    }
    PS(pause_measurement)();
    work(NULL);
    PS(resume_measurement)();
    PS(dump_data)();
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    print_answers();
    PS(timer_stop)(whole);
    PS(finalize)();
}

/* Timers a to e, nested at random and in themselves. */
static void random_calls(void)
{
    enum { MOST_OPEN = 12 };
    char open[MOST_OPEN + 1] = "";
    unsigned seed = 7;
    PS(initialize)();
    for (int i = 0, depth = 0; i < 3000 || depth > 0; i++) {
        char name[2] = {(char)('a' + rand_r(&seed) % 5)};
        if (i < 3000 && depth < MOST_OPEN && (depth == 0 || rand_r(&seed) % 2)) {
            PS(start_string)(name);
            open[depth++] = name[0];
        } else {
            PS(stop_string)((char[2]){open[--depth]});
        }
    }
    print_answers();
}

static void misuse(void)
{
    run_timer("early");
    PS(initialize)();
    void *counter = PS(create_counter)("count"), *timer = PS(timer_create)("outer");
    void *foreign = malloc(1), *bad[] = {NULL, foreign, counter, PS(timer_create)(NULL)};
    PS(timer_start)(timer);
    for (int i = 0; i < 4; i++) {
        PS(timer_start)(bad[i]);
        if (i % 2)
            PS(timer_stop)(bad[i]);
        else
            PS(stop_current)();
    }
    free(foreign);
    PS(sample_counter)(timer, 1);
    PS(sample_counter)(PS(create_counter)(NULL), 1);
    PS(start_string)(NULL);
    PS(stop_string)(NULL);
    PS(dynamic_phase_start)(NULL, 1);
    PS(dynamic_phase_stop)(NULL, 1);
    PS(set_parameter)(NULL, 1);
    PS(set_metadata)(NULL, "value");
    PS(set_metadata)("name", NULL);
    PS(get_timer_data)(NULL);
    PS(get_counter_data)(NULL);
    PS(get_metadata)(NULL);
    PS(free_timer_data)(NULL);
    PS(free_counter_data)(NULL);
    PS(free_metadata)(NULL);

    PS(start_string)("crossing");
    PS(stop_string)("never started");
    PS(timer_stop)(timer);
    PS(stop_string)("crossing");
    PS(timer_stop)(timer);
    PS(stop_current)();
    PS(dynamic_phase_start)("phase", 1);
    PS(dynamic_phase_start)("phase", 2);
    PS(dynamic_phase_stop)("phase", 3);
    PS(dynamic_phase_stop)("phase", 1);
    PS(finalize)();
    PS(finalize)();
    run_timer("late");
}

static void forget_stops(void)
{
    __typeof__(ps_tool_start_string) *start = PS(start_string);
    __typeof__(ps_tool_stop_current) *stop = PS(stop_current);
    start("outer");
    for (int i = 0; i < 140000; i++)
        start("deep");
    for (int i = 0; i < 140000; i++)
        stop();
    run_timer("after");
    stop();
}

int main(int argc, char **argv)
{
    if (argc != 2 || PS(initialize) == NULL)
        return 1;
    if (strcmp(argv[1], "every-call") == 0)
        every_call();
    else if (strcmp(argv[1], "random") == 0)
        random_calls();
    else if (strcmp(argv[1], "misuse") == 0)
        misuse();
    else
        forget_stops();
    return 0;
}
