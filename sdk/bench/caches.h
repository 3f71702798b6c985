/* Takes memory out of every cache of the processor. Its contents stay as they are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool kymo_caches_can_evict(void);

/* Only if that is possible. The memory must be readable. */
void kymo_caches_evict(const void *memory, size_t size);
