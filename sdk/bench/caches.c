#include "sdk/bench/caches.h"

#ifdef __x86_64__
#include <cpuid.h>

enum { LINE = 64 };

/* The older clflush waits for each line, and would take longer than the benchmark. */
bool kymo_caches_can_evict(void)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT) != 0;
}

void kymo_caches_evict(const void *memory, size_t size)
{
    for (size_t i = 0; i < size; i += LINE)
        __asm__ volatile("clflushopt (%0)" : : "r"((const char *)memory + i) : "memory");
    __asm__ volatile("mfence" : : : "memory");
}

#else

/* AArch64's instruction may fault on memory that is read-only. Leaving that in the caches would
 * make a table seem faster for being const. */
bool kymo_caches_can_evict(void)
{
    return false;
}

void kymo_caches_evict(const void *memory, size_t size)
{
}

#endif
