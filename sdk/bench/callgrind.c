#include "sdk/bench/callgrind.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#define SUPPORTED true
#else
#define SUPPORTED false
#define RUNNING_ON_VALGRIND 0
#define CALLGRIND_START_INSTRUMENTATION

#define CALLGRIND_ZERO_STATS
#define CALLGRIND_TOGGLE_COLLECT
#define CALLGRIND_DUMP_STATS_AT(label)
#endif

bool kymo_callgrind_is_supported(void)
{
    return SUPPORTED;
}

bool kymo_callgrind_is_running(void)
{
    return RUNNING_ON_VALGRIND != 0;
}

void kymo_callgrind_start(void)
{
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
}

void kymo_callgrind_toggle(void)
{
    CALLGRIND_TOGGLE_COLLECT;
}

void kymo_callgrind_dump(const char *label)
{
    CALLGRIND_DUMP_STATS_AT(label);
}

int64_t kymo_callgrind_take_total(const char *path, int part)
{
    static const char label[] = "totals: ";
    char name[PATH_MAX], *line = NULL;
    snprintf(name, sizeof name, "%s.%d", path, part);
    FILE *file = fopen(name, "re");
    if (file == NULL)
        return -1;
    int64_t total = -1;
    for (size_t size = 0; getline(&line, &size, file) > 0;)
        if (strncmp(line, label, strlen(label)) == 0)
            total = strtoll(line + strlen(label), NULL, 10);
    free(line);
    fclose(file);
    remove(name);
    return total;
}
