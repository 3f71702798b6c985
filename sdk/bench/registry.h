/* The program's benchmarks, in the order they were registered. */
#pragma once

#include <stdbool.h>

typedef struct KymoBenchmark {
    const char *name, *file;
    int line;
    void (*run)(void);
    int index; /* the same in every process of the program */
    struct KymoBenchmark *next;
} KymoBenchmark;

const KymoBenchmark *kymo_registry_first(void);

/* False, with a line on stderr, if a benchmark is missing or two have one name. */
bool kymo_registry_check(void);
