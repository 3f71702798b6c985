#include "schema/index-map.h"

static void grow(KymoIndexMap *map)
{
    KymoIndexMap old = *map;
    map->mask = old.entries ? old.mask * 2 + 1 : 15;
    map->shift = 64 - g_bit_storage(map->mask);
    map->entries = g_new0(KymoIndexEntry, map->mask + 1);
    for (guint32 i = 0; old.entries != NULL && i <= old.mask; i++)
        if (old.entries[i].key != 0)
            *kymo_index_map_probe(map, old.entries[i].key) = old.entries[i];
    g_free(old.entries);
}

guint32 kymo_index_map_add(KymoIndexMap *map, guint64 key, guint32 if_new)
{
    if (map->entries == NULL || map->count * 2 > map->mask)
        grow(map);
    KymoIndexEntry *entry = kymo_index_map_probe(map, key);
    if (entry->key == 0) {
        *entry = (KymoIndexEntry){key, if_new};
        map->count++;
    }
    return entry->index;
}

void kymo_index_map_clear(KymoIndexMap *map)
{
    g_free(map->entries);
    *map = (KymoIndexMap){0};
}
