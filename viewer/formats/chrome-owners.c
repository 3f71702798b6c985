#include "viewer/formats/chrome-owners.h"

#include "schema/index-map.h"
#include "viewer/formats/decimal.h"

#include <string.h>

enum { MOST_THREADS = 100000, MOST_ID_BYTES = 256 };

struct KymoChromeOwners {
    KymoImporter *importer;
    GHashTable *texts; /* a number for each id that is not a small number itself */
    KymoIndexMap processes, threads;
    GArray *all; /* KymoChromeThread */
};

typedef struct {
    guint32 key; /* equal for equal ids, and not 0 */
    gint64 number;
    const char *name; /* if it is a text */
} Id;

KymoChromeOwners *kymo_chrome_owners_new(KymoImporter *importer)
{
    KymoChromeOwners owners = {importer,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               .all = g_array_new(FALSE, FALSE, sizeof(KymoChromeThread))};
    return g_memdup2(&owners, sizeof owners);
}

void kymo_chrome_owners_free(KymoChromeOwners *owners)
{
    g_hash_table_unref(owners->texts);
    kymo_index_map_clear(&owners->processes);
    kymo_index_map_clear(&owners->threads);
    g_array_unref(owners->all);
    g_free(owners);
}

static Id read_id(KymoChromeOwners *owners, const char *text)
{
    KymoValue value;
    gboolean is_number = kymo_parse_number(text, &value);
    /* A data frame writes 7 as 7.0. */
    if (is_number && value.type == KYMO_VALUE_REAL && value.real >= 0 && value.real < G_MAXINT &&
        value.real == (int)value.real)
        value = (KymoValue){KYMO_VALUE_INT, .integer = (int)value.real};
    is_number &= value.type == KYMO_VALUE_INT;
    if (is_number && value.integer >= 0 && value.integer < G_MAXINT)
        return (Id){value.integer + 1, value.integer, NULL};

    char start[MOST_ID_BYTES];
    g_strlcpy(start, text, sizeof start);
    guint32 key = GPOINTER_TO_UINT(g_hash_table_lookup(owners->texts, start));
    if (key == 0) {
        key = G_MAXUINT32 - g_hash_table_size(owners->texts);
        if (owners->all->len < MOST_THREADS)
            g_hash_table_insert(owners->texts, g_strdup(start), GUINT_TO_POINTER(key));
    }
    return (Id){key, is_number ? value.integer : KYMO_NO_ID, is_number || !*text ? NULL : text};
}

KymoChromeThread *kymo_chrome_find_thread(KymoChromeOwners *owners, const char *pid,
                                          const char *tid)
{
    /* uftrace leaves out the tid of a main thread. */
    Id process_id = read_id(owners, pid ? pid : "0");
    Id thread_id = tid ? read_id(owners, tid) : process_id;
    guint64 key = (guint64)process_id.key << 32 | thread_id.key;
    guint32 index = kymo_index_map_find(&owners->threads, key);
    if (G_LIKELY(index != KYMO_NO_INDEX))
        return &g_array_index(owners->all, KymoChromeThread, index);
    if (owners->all->len == MOST_THREADS) {
        kymo_importer_skip(owners->importer, 1, "its thread came after 100,000 others");
        return NULL;
    }

    KymoChromeThread added = {.process = kymo_index_map_find(&owners->processes, process_id.key)};
    if (added.process == KYMO_NO_INDEX)
        added.process = kymo_index_map_add(
            &owners->processes, process_id.key,
            kymo_importer_add_process(owners->importer, process_id.number, process_id.name));
    added.thread =
        kymo_importer_add_thread(owners->importer, added.process, thread_id.number, thread_id.name);
    index = kymo_index_map_add(&owners->threads, key, owners->all->len);
    g_array_append_val(owners->all, added);
    return &g_array_index(owners->all, KymoChromeThread, index);
}
