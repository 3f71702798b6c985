/* The program's benchmarks, in the order they were registered: one for each combination of values
 * of their parameters. */
#pragma once

#include <stdbool.h>

typedef struct KymoBenchmark {
    const char *file;
    int line;
    void (*run)(void);
    const char *parameters; /* the end of name, such as "/size:64/threads:2", or "" */
    struct KymoBenchmark *next;
    char name[];
} KymoBenchmark;

const KymoBenchmark *kymo_registry_first(void);

/* False, with a line on stderr, if a benchmark could not be added or two have one name. */
bool kymo_registry_check(void);

/* False if the benchmark has no such parameter. */
bool kymo_registry_get_parameter(const KymoBenchmark *benchmark, const char *name,
                                 long long *value);
