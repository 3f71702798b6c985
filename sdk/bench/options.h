/* A benchmark program's command line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KYMO_BENCH_MAX_PROCESSES = 1000, KYMO_BENCH_MAX_FILTERS = 64 };

typedef struct {
    const char *output; /* or NULL */
    const char *filters[KYMO_BENCH_MAX_FILTERS];
    int n_filters;
    int processes;     /* for each benchmark */
    int64_t budget_ns; /* for each benchmark */
    int64_t total_ns;  /* for all, or 0 */
    int64_t timeout_ns;
    bool callgrind, list, help;
} KymoBenchOptions;

/* False after a line on stderr. Facts given with --meta go to kymo_environment(). */
bool kymo_bench_options_parse(KymoBenchOptions *options, int argc, char **argv);

bool kymo_bench_options_select(const KymoBenchOptions *options, const char *name);
void kymo_bench_options_print_help(void);
