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

double kymo_summary_quantile(double *values, size_t count, double q)
{
    qsort(values, count, sizeof *values, order_values);
    return values[(size_t)(q * (double)count)];
}

double kymo_summary_middle(double *values, size_t count)
{
    qsort(values, count, sizeof *values, order_values);
    size_t cut = count / 5;
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += values[i];
    return sum / (double)(count - 2 * cut);
}

static void print_time(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s "};
    size_t unit = 0;
    for (; unit < 3 && ns >= 999.5; unit++)
        ns /= 1000;
    printf("  %6.*f %s", ns < 9.995 ? 2 : ns < 99.95, ns, units[unit]);
}

void kymo_summary_print(KymoTally *tallies, size_t count)
{
    int width = (int)strlen("benchmark");
    for (size_t i = 0; i < count; i++)
        if ((int)strlen(tallies[i].benchmark->name) > width)
            width = (int)strlen(tallies[i].benchmark->name);

    printf("%-*s  %9s  %9s  %9s  %9s  %12s\n", width, "benchmark", "time", "fastest", "slowest",
           "processes", "iterations");
    for (KymoTally *tally = tallies; tally < tallies + count; tally++) {
        printf("%-*s", width, tally->benchmark->name);
        if (tally->failure[0] != '\0') {
            printf("  failed: %s\n", tally->failure);
            continue;
        }
        print_time(kymo_summary_middle(tally->process_ns, (size_t)tally->n_processes));
        print_time(tally->process_ns[0]);
        print_time(tally->process_ns[tally->n_processes - 1]);
        printf("  %9d  %12" PRId64 "\n", tally->n_processes, tally->iterations);
    }
}
