/* Keys other than 0 to array indices. It is here because it sits on the path of every block, where
 * GHashTable's calls through function pointers cost more than the rest of the work. */
#pragma once

#include <glib.h>

#define KYMO_NO_INDEX G_MAXUINT32

typedef struct {
    guint64 key;
    guint32 index;
} KymoIndexEntry;

/* Zero it before the first use. */
typedef struct {
    KymoIndexEntry *entries;
    guint32 mask, count;
    guint32 shift; /* from a hash to a place */
} KymoIndexMap;

/* The highest bits spread the keys best, and keep their order when the map grows. */
static inline guint32 kymo_index_map_home(const KymoIndexMap *map, guint64 key)
{
    return key * 0x9e3779b97f4a7c15U >> map->shift;
}

/* In a large map nearly every search waits for memory, unless it is announced. */
static inline void kymo_index_map_prefetch(const KymoIndexMap *map, guint64 key)
{
    if (map->entries != NULL)
        __builtin_prefetch(&map->entries[kymo_index_map_home(map, key)]);
}

static inline KymoIndexEntry *kymo_index_map_probe(const KymoIndexMap *map, guint64 key)
{
    guint32 place = kymo_index_map_home(map, key);
    while (map->entries[place].key != key && map->entries[place].key != 0)
        place = (place + 1) & map->mask;
    return &map->entries[place];
}

static inline guint32 kymo_index_map_find(const KymoIndexMap *map, guint64 key)
{
    if (map->entries == NULL)
        return KYMO_NO_INDEX;
    const KymoIndexEntry *entry = kymo_index_map_probe(map, key);
    return entry->key != 0 ? entry->index : KYMO_NO_INDEX;
}

/* Returns the key's index, which is if_new unless it had one. */
guint32 kymo_index_map_add(KymoIndexMap *map, guint64 key, guint32 if_new);

void kymo_index_map_clear(KymoIndexMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoIndexMap, kymo_index_map_clear)
