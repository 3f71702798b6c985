/* For programs that query and draw over and over. */
#pragma once

#include <malloc.h>

/* Pages and pictures take megabytes each. By default glibc gives those back to the kernel at once,
 * and faulting them in again is a third of a query's time. */
static inline void kymo_keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 24 << 20);
    mallopt(M_ARENA_MAX, 3);
#endif
}
