#include "sdk/bench/caches.h"

enum { LINE = 64 };

#if defined(__x86_64__)
#include <cpuid.h>

/* The older clflush waits for each line, and would take longer than the benchmark. */
bool kymo_caches_can_evict(void)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT) != 0;
}

#define EVICT_LINE "clflushopt (%0)"
#define AWAIT_EVICTIONS "mfence"

#elif defined(__aarch64__)

bool kymo_caches_can_evict(void)
{
    return true;
}

#define EVICT_LINE "dc civac, %0"
#define AWAIT_EVICTIONS "dsb ish"

#else

bool kymo_caches_can_evict(void)
{
    return false;
}

#define EVICT_LINE ""
#define AWAIT_EVICTIONS ""

#endif

void kymo_caches_evict(void *memory, size_t size)
{
    for (size_t i = 0; i < size; i += LINE)
        __asm__ volatile(EVICT_LINE : : "r"((char *)memory + i) : "memory");
    __asm__ volatile(AWAIT_EVICTIONS : : : "memory");
}
