#include "sdk/bench/registry.h"

#include <err.h>
#include <kymo/bench.h>
#include <stdlib.h>
#include <string.h>

static KymoBenchmark *first, *last;
static const char *lost_name;

void kymo_benchmark_register(const char *name, const char *file, int line, void (*run)(void))
{
    KymoBenchmark *benchmark = malloc(sizeof *benchmark);
    if (benchmark == NULL) {
        lost_name = name;
        return;
    }
    *benchmark = (KymoBenchmark){name, file, line, run, last != NULL ? last->index + 1 : 0, NULL};
    *(last != NULL ? &last->next : &first) = benchmark;
    last = benchmark;
}

const KymoBenchmark *kymo_registry_first(void)
{
    return first;
}

bool kymo_registry_check(void)
{
    if (lost_name != NULL) {
        warnx("no memory to register the benchmark %s", lost_name);
        return false;
    }
    for (const KymoBenchmark *a = first; a != NULL; a = a->next)
        for (const KymoBenchmark *b = a->next; b != NULL; b = b->next)
            if (strcmp(a->name, b->name) == 0) {
                warnx("two benchmarks are named %s: %s:%d and %s:%d", a->name, a->file, a->line,
                      b->file, b->line);
                return false;
            }
    return true;
}
