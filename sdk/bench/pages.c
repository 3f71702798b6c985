#include "sdk/bench/pages.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* headers before Linux 6.1 lack it, and such kernels refuse it */
#endif

enum { PAGE = 4 << 10, STRETCH = 2 << 20, ATTEMPTS = 3 };
enum { SPARSEST = 256 }; /* a mapping with fewer than one page in so many is not searched */

/* Bits of a word of /proc/self/pagemap. */
#define IS_PRESENT (UINT64_C(1) << 63)
#define IS_SHARED (UINT64_C(1) << 61)
#define IS_EXCLUSIVE (UINT64_C(1) << 56)

/* Filling in a page that was never written would take its fault out of the measurement. */
static bool is_all_written(int pagemap, uintptr_t stretch)
{
    uint64_t words[STRETCH / PAGE];
    if (pread(pagemap, words, sizeof words, (off_t)(stretch / PAGE * sizeof *words)) !=
        sizeof words)
        return false;
    for (size_t i = 0; i < STRETCH / PAGE; i++)
        if ((words[i] & (IS_PRESENT | IS_SHARED | IS_EXCLUSIVE)) != (IS_PRESENT | IS_EXCLUSIVE))
            return false;
    return true;
}

/* The kernel copies the stretch into one huge page. Giving its first page other advice, and taking
 * that back, has it mapped in small ones again. */
static bool put_in_order(void *stretch)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (madvise(stretch, STRETCH, MADV_COLLAPSE) == 0)
            return madvise(stretch, PAGE, MADV_RANDOM) == 0 &&
                   madvise(stretch, PAGE, MADV_NORMAL) == 0;
    return false;
}

typedef struct {
    uintptr_t start, end;
    long kilobytes, huge_kilobytes;
} Mapping;

static long order_mapping(int pagemap, const Mapping *mapping)
{
    /* One that has huge pages keeps them. */
    if (mapping->huge_kilobytes > 0 || pagemap < 0 || getpagesize() != PAGE ||
        (mapping->end - mapping->start) / SPARSEST > (uintptr_t)mapping->kilobytes << 10)
        return mapping->huge_kilobytes;
    long ordered = 0;
    for (uintptr_t at = (mapping->start + STRETCH - 1) & -(uintptr_t)STRETCH;
         at + STRETCH <= mapping->end && mapping->kilobytes - ordered >= STRETCH >> 10;
         at += STRETCH)
        if (is_all_written(pagemap, at) && put_in_order((void *)at))
            ordered += STRETCH >> 10;
    return ordered;
}

static bool read_field(const char *line, const char *label, long *value)
{
    bool is_it = strncmp(line, label, strlen(label)) == 0;
    if (is_it)
        *value = strtol(line + strlen(label), NULL, 10);
    return is_it;
}

long kymo_pages_put_in_order(long most_kilobytes)
{
    FILE *mappings = fopen("/proc/self/smaps", "re");
    if (mappings == NULL)
        return 0;
    bool may_move = kymo_pages_count_kilobytes() <= most_kilobytes;
    int pagemap = may_move ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    long ordered = 0;
    Mapping mapping = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mappings) > 0;) {
        char *rest = NULL;
        uintptr_t start = strtoumax(line, &rest, 16);
        if (*rest == '-')
            mapping = (Mapping){.start = start, .end = strtoumax(rest + 1, NULL, 16)};
        read_field(line, "Anonymous:", &mapping.kilobytes);
        if (read_field(line, "AnonHugePages:", &mapping.huge_kilobytes))
            ordered += order_mapping(pagemap, &mapping);
    }
    free(line);
    fclose(mappings);
    if (pagemap >= 0)
        close(pagemap);
    return ordered;
}

long kymo_pages_count_kilobytes(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (status == NULL)
        return LONG_MAX;
    long own = -1, shared = 0;
    for (char line[128]; fgets(line, sizeof line, status) != NULL;) {
        read_field(line, "RssAnon:", &own);
        read_field(line, "RssShmem:", &shared);
    }
    fclose(status);
    return own >= 0 ? own + shared : LONG_MAX;
}
