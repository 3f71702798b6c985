#include "sdk/bench/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int order_values(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

/* The mean of the middle three fifths, as a comparison has it. On a machine with two speeds a
 * median would jump from one to the other. */
static double middle_of(const double *sorted, size_t count)
{
    size_t cut = count / 5;
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += sorted[i];
    return sum / (double)(count - 2 * cut);
}

static void print_scaled(double value, double step, const char *const units[4])
{
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= step;
    printf("  %6.*f %s", value < 9.995 ? 2 : value < 99.95, value, units[unit]);
}

static void print_time(double ns)
{
    print_scaled(ns, 1000, (const char *[]){"ns", "µs", "ms", "s "});
}

static void print_times(const KymoTally *tally, double typical_ns)
{
    print_time(typical_ns);
    print_time(tally->cpu_ns / (double)tally->iterations);
    print_time(tally->figures[0]);
    print_time(tally->figures[tally->n_processes - 1]);
    printf("  %9d", tally->n_processes);
    if (tally->bytes > 0)
        print_scaled((double)tally->bytes * 1e9 / typical_ns, 1024,
                     (const char *[]){"B/s", "KiB/s", "MiB/s", "GiB/s"});
    if (tally->items > 0)
        print_scaled((double)tally->items * 1e9 / typical_ns, 1000,
                     (const char *[]){"items/s", "k items/s", "M items/s", "G items/s"});
}

void kymo_summary_print(KymoTally *tallies, size_t count, bool counts_instructions)
{
    int width = (int)strlen("benchmark");
    bool has_throughput = false;
    for (size_t i = 0; i < count; i++) {
        if ((int)strlen(tallies[i].benchmark->name) > width)
            width = (int)strlen(tallies[i].benchmark->name);
        has_throughput |= tallies[i].bytes > 0 || tallies[i].items > 0;
    }
    if (counts_instructions)
        printf("%-*s  %15s  %10s\n", width, "benchmark", "instructions", "iterations");
    else
        printf("%-*s  %9s  %9s  %9s  %9s  %9s%s\n", width, "benchmark", "time", "CPU", "fastest",
               "slowest", "processes", has_throughput ? "    throughput" : "");

    for (KymoTally *tally = tallies; tally < tallies + count; tally++) {
        printf("%-*s", width, tally->benchmark->name);
        size_t processes = (size_t)tally->n_processes;
        qsort(tally->figures, processes, sizeof *tally->figures, order_values);
        if (tally->failure[0] != '\0')
            printf("  failed: %s", tally->failure);
        else if (tally->skipped[0] != '\0')
            printf("  skipped: %s", tally->skipped);
        else if (counts_instructions)
            printf("  %15.1f  %10" PRId64, middle_of(tally->figures, processes), tally->iterations);
        else
            print_times(tally, middle_of(tally->figures, processes));
        putchar('\n');
    }
}
