#include "sdk/bench/pages.h"

#include "sdk/bench/caches.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* headers before Linux 6.1 lack it, and such kernels refuse it */
#endif

enum { PAGE = 4 << 10, STRETCH = KYMO_STRETCH_SIZE, ATTEMPTS = 3 };
enum { SPARSEST = 256 }; /* a mapping with fewer than one page in so many is not searched */
enum { ALWAYS_SEARCHED = 256 << 20 }; /* for pages to evict, up to this size */

/* Bits of a word of /proc/self/pagemap. */
#define IS_PRESENT (UINT64_C(1) << 63)
#define IS_SHARED (UINT64_C(1) << 61)
#define IS_EXCLUSIVE (UINT64_C(1) << 56)

static bool read_pagemap(int pagemap, uintptr_t start, uint64_t *words, size_t count)
{
    size_t size = count * sizeof *words;
    return pread(pagemap, words, size, (off_t)(start / PAGE * sizeof *words)) == (ssize_t)size;
}

/* Filling in a page that was never written would take its fault out of the measurement. */
static bool is_all_written(int pagemap, uintptr_t stretch)
{
    uint64_t words[STRETCH / PAGE];
    if (!read_pagemap(pagemap, stretch, words, STRETCH / PAGE))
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
    long kilobytes, huge_kilobytes; /* of anonymous memory */
    long resident_kilobytes, protection_key;
    bool is_readable;
} Mapping;

static bool is_sparse(const Mapping *mapping, long kilobytes)
{
    return (mapping->end - mapping->start) / SPARSEST > (uintptr_t)kilobytes << 10;
}

static long order_mapping(int pagemap, const Mapping *mapping)
{
    /* One that has huge pages keeps them. */
    if (mapping->huge_kilobytes > 0 || pagemap < 0 || is_sparse(mapping, mapping->kilobytes))
        return mapping->huge_kilobytes;
    long ordered = 0;
    for (uintptr_t at = (mapping->start + STRETCH - 1) & -(uintptr_t)STRETCH;
         at + STRETCH <= mapping->end && mapping->kilobytes - ordered >= STRETCH >> 10;
         at += STRETCH)
        if (is_all_written(pagemap, at) && put_in_order((void *)at))
            ordered += STRETCH >> 10;
    return ordered;
}

/* Evicting a page that is not there would fault it in, and a key may forbid touching one that is.
 * Returns 1 if it could not be done. */
static long evict_mapping(int pagemap, const Mapping *mapping)
{
    if (!mapping->is_readable || mapping->resident_kilobytes == 0)
        return 0;
    if (mapping->protection_key != 0 || (mapping->end - mapping->start > ALWAYS_SEARCHED &&
                                         is_sparse(mapping, mapping->resident_kilobytes)))
        return 1;
    for (uintptr_t at = mapping->start; at < mapping->end; at += STRETCH) {
        uint64_t words[STRETCH / PAGE];
        size_t count = (mapping->end - at < STRETCH ? mapping->end - at : STRETCH) / PAGE;
        if (!read_pagemap(pagemap, at, words, count))
            return 1;
        for (size_t first = 0, end = 0; first < count; first = ++end) {
            while (end < count && (words[end] & IS_PRESENT) != 0)
                end++;
            if (end > first)
                kymo_caches_evict((const void *)(at + first * PAGE), (end - first) * PAGE);
        }
    }
    return 0;
}

static bool read_field(const char *line, const char *label, long *value)
{
    bool is_it = strncmp(line, label, strlen(label)) == 0;
    if (is_it)
        *value = strtol(line + strlen(label), NULL, 10);
    return is_it;
}

/* Returns the sum of what visit does, or -1. visit gets -1 for a page map that is not wanted. */
static long visit_mappings(long (*visit)(int, const Mapping *), bool wants_pagemap)
{
    FILE *mappings = fopen("/proc/self/smaps", "re");
    if (mappings == NULL)
        return -1;
    int pagemap = wants_pagemap && getpagesize() == PAGE
                      ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)
                      : -1;
    long sum = 0;
    Mapping mapping = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mappings) > 0;) {
        char *rest = NULL;
        uintptr_t start = strtoumax(line, &rest, 16);
        if (*rest == '-') {
            mapping = (Mapping){.start = start, .end = strtoumax(rest + 1, &rest, 16)};
            mapping.is_readable = strncmp(rest, " r", 2) == 0;
        }
        read_field(line, "Rss:", &mapping.resident_kilobytes);
        read_field(line, "Anonymous:", &mapping.kilobytes);
        read_field(line, "AnonHugePages:", &mapping.huge_kilobytes);
        read_field(line, "ProtectionKey:", &mapping.protection_key);
        if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
            sum += visit(pagemap, &mapping);
    }
    free(line);
    fclose(mappings);
    if (pagemap >= 0)
        close(pagemap);
    return sum;
}

long kymo_pages_put_in_order(long most_kilobytes)
{
    long ordered = visit_mappings(order_mapping, kymo_pages_count_kilobytes() <= most_kilobytes);
    return ordered > 0 ? ordered : 0;
}

void *kymo_pages_map_stretch(void)
{
    char *memory =
        mmap(NULL, (size_t)2 * STRETCH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    char *stretch = memory + -(uintptr_t)memory % STRETCH;
    memset(stretch, 0, STRETCH);
    put_in_order(stretch);
    return stretch;
}

bool kymo_pages_evict(void)
{
    return visit_mappings(evict_mapping, true) == 0;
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

long kymo_pages_count_faulted_kilobytes(void)
{
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (own.ru_minflt + own.ru_majflt + children.ru_minflt + children.ru_majflt) *
           (getpagesize() >> 10);
}
