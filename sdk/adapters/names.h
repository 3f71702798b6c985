/* Descriptors found by a run-time string. They last as long as the process, and finding one takes
 * no lock. */
#pragma once

#include "sdk/adapters/guest.h"

enum { KYMO_MAX_NAMES = 1 << 20, KYMO_NAME_BUCKETS = 1 << 17 };

typedef struct KymoName {
    KymoSite site;
    struct KymoName *chained;
    uint32_t index; /* from 1, in the order they were added */
    uint32_t hash;
    uint32_t scope;
    _Atomic uint32_t n_scoped; /* names whose scope is this one's index */
    char key[];
} KymoName;

/* For static storage, where the part that is not used takes no memory. */
typedef struct {
    _Atomic uint32_t count;
    KymoName *_Atomic by_index[KYMO_MAX_NAMES];
    KymoName *_Atomic buckets[KYMO_NAME_BUCKETS];
} KymoNames;

/* scope is 0, or the index of the name that this one is a variant of. NULL if there is none. */
KymoName *kymo_names_find(const KymoNames *names, uint32_t scope, const char *key);

/* Adds one with a copy of model, whose name may be NULL for the key and whose gate is ignored;
 * unless it is there by now. Returns NULL, having counted a loss, if there is no room. */
KymoName *kymo_names_add(KymoNames *names, uint32_t scope, const char *key, const KymoSite *model);

/* Finds or adds one that has only a name and a kind. A NULL key gives NULL and counts a loss. */
KymoName *kymo_names_get(KymoNames *names, const char *key, KymoSiteKind kind);

/* NULL for any index that was not given out. */
static inline KymoName *kymo_names_at(const KymoNames *names, uintptr_t index)
{
    return index < KYMO_MAX_NAMES
               ? atomic_load_explicit(&names->by_index[index], memory_order_acquire)
               : NULL;
}
