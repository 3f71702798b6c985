#include "sdk/adapters/names.h"

#include <stdlib.h>
#include <string.h>

/* A word at a time, since some clients look a name up for every block. */
static uint32_t hash_key(uint32_t scope, const char *key)
{
    const uint64_t mixer = 0x9e3779b97f4a7c15;
    size_t size = strlen(key);
    uint64_t hash = (uint64_t)scope << 32 | size, word = 0;
    for (size_t done = 0; done + sizeof word < size; done += sizeof word) {
        memcpy(&word, key + done, sizeof word);
        hash = (hash ^ word) * mixer;
        hash ^= hash >> 32;
    }
    if (size >= sizeof word)
        memcpy(&word, key + size - sizeof word, sizeof word);
    else
        for (size_t i = 0; i < size; i++)
            word = word << 8 | (unsigned char)key[i];
    hash = (hash ^ word) * mixer;
    return (hash ^ hash >> 32) * mixer >> 32;
}

KymoName *kymo_names_find(const KymoNames *names, uint32_t scope, const char *key)
{
    uint32_t hash = hash_key(scope, key);
    KymoName *name = atomic_load(&names->buckets[hash % KYMO_NAME_BUCKETS]);
    while (name && (name->hash != hash || name->scope != scope || strcmp(name->key, key) != 0))
        name = name->chained;
    return name;
}

static KymoName *make_name(const char *key, const KymoSite *model)
{
    const char *shown = model->name ? model->name : "", *file = model->file ? model->file : "";
    KymoName *name = calloc(1, sizeof *name + strlen(key) + strlen(shown) + strlen(file) + 3);
    if (name == NULL)
        return NULL;
    char *shown_copy = stpcpy(name->key, key) + 1, *file_copy = stpcpy(shown_copy, shown) + 1;
    stpcpy(file_copy, file);
    name->site = *model;
    name->site.gate = &kymo_idle_gate_;
    name->site.name = model->name ? shown_copy : name->key;
    name->site.file = file_copy;
    return name;
}

KymoName *kymo_names_add(KymoNames *names, uint32_t scope, const char *key, const KymoSite *model)
{
    KYMO_LOCKED;
    KymoName *name = kymo_names_find(names, scope, key);
    if (name != NULL)
        return name;
    name = names->count + 1 < KYMO_MAX_NAMES ? make_name(key, model) : NULL;
    if (!kymo_expect(name != NULL, KYMO_LOSS_ADAPTER_FULL))
        return NULL;
    name->index = names->count + 1;
    name->scope = scope;
    name->hash = hash_key(scope, key);
    name->chained = names->buckets[name->hash % KYMO_NAME_BUCKETS];
    names->by_index[name->index] = name;
    names->buckets[name->hash % KYMO_NAME_BUCKETS] = name;
    names->count++;
    if (scope != 0)
        kymo_names_at(names, scope)->n_scoped++;
    return name;
}

KymoName *kymo_names_get(KymoNames *names, const char *key, KymoSiteKind kind)
{
    if (!kymo_expect(key != NULL, KYMO_LOSS_BAD_ARGUMENT))
        return NULL;
    KymoName *name = kymo_names_find(names, 0, key);
    return name ? name : kymo_names_add(names, 0, key, &(KymoSite){.kind = kind});
}
