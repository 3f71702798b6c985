/* For programs that query and draw over and over. */
#pragma once

#include <malloc.h>
#include <sqlite3.h>

/* Pages and pictures take megabytes each. By default glibc gives those back to the kernel at once,
 * and faulting them in again is a third of a query's time. */
static inline void kymo_tune_allocation(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 24 << 20);
    mallopt(M_ARENA_MAX, 3);
#endif
    /* Its count of bytes in use is one lock, which every worker would take at each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}
