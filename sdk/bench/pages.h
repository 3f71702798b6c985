/* The kernel hands out pages in whatever order they were last freed, and that alone moves the time
 * of code that streams through memory by a tenth or more, for minutes on end. Putting them in order
 * gives every process the memory of a machine that has just started. */
#pragma once

#include <stdbool.h>

/* Moving memory takes thrice as long as filling it, and would leave time for few processes. */
enum { KYMO_MOST_MOVED_KILOBYTES = 128 << 10 };

/* Moves this process's own memory to consecutive pages, wherever a whole aligned stretch is in use.
 * Addresses, contents and the size of its pages stay as they are. Returns how many kilobytes of
 * its memory are now in order. Before Linux 6.1, or if it holds more than most_kilobytes, only huge
 * pages are. */
long kymo_pages_put_in_order(long most_kilobytes);

enum { KYMO_STRETCH_SIZE = 2 << 20 };

/* A stretch of fresh memory, written and in order, that lasts as long as the process; or NULL. */
void *kymo_pages_map_stretch(void);

/* Takes all the pages that it can read out of the caches, or returns false. */
bool kymo_pages_evict(void);

/* All of its own and its shared memory that is resident, or LONG_MAX if that is not known. */
long kymo_pages_count_kilobytes(void);

/* A page for each of its faults so far, and of those of the children that it has waited for. */
long kymo_pages_count_faulted_kilobytes(void);
