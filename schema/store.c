/* The nodes that were used last, with what has been decoded of each. */
#include "schema/layers.h"
#include "schema/run-codec.h"
#include "schema/store-private.h"
#include "schema/tally.h"

#include <string.h>

enum { CACHE_BYTES = 56 << 20 };

typedef struct {
    KymoNode node; /* first, so that its place is the key */
    gboolean exists, was_decoded;
    gint64 rowid;
    KymoRuns *runs;
    KymoRuns *fine_runs;
    gint64 fine_cell_ns;
    KymoPage *page;
    gsize bytes, fine_bytes, page_bytes;
    GList link;
} Entry;

static void entry_free(gpointer data)
{
    Entry *entry = data;
    kymo_runs_free(entry->runs);
    kymo_runs_free(entry->fine_runs);
    g_clear_pointer(&entry->page, kymo_page_unref);
    g_free(entry);
}

static guint hash_place(gconstpointer key)
{
    const KymoPlace *place = key;
    return ((guint)place->seq * 64 + place->level * 2 + place->stream) +
           place->thread * 2654435761U;
}

static gboolean places_equal(gconstpointer a, gconstpointer b)
{
    const KymoPlace *first = a, *second = b;
    return first->seq == second->seq && first->level == second->level &&
           first->thread == second->thread && first->stream == second->stream;
}

KymoStore *kymo_store_new(sqlite3 *db, const KymoTraceInfo *info, const KymoIdMap *maps)
{
    KymoStore *store = g_new(KymoStore, 1);
    *store =
        (KymoStore){.db = db,
                    .statements = kymo_statements_new(db),
                    .info = info,
                    .maps = maps,
                    .zstd = ZSTD_createDCtx(),
                    .entries = g_hash_table_new_full(hash_place, places_equal, entry_free, NULL),
                    .long_blocks = kymo_long_blocks_new()};
    return store;
}

void kymo_store_free(KymoStore *store)
{
    g_clear_pointer(&store->passing, kymo_page_unref);
    g_hash_table_unref(store->entries);
    g_hash_table_unref(store->long_blocks);
    ZSTD_freeDCtx(store->zstd);
    kymo_statements_free(store->statements);
    g_free(store);
}

/* A flight recording gives the rows of dropped threads to new ones. */
static gboolean is_same_thread(const KymoTraceInfo *old, const KymoTraceInfo *info, guint32 id)
{
    return id <= MIN(kymo_last_thread(old), kymo_last_thread(info)) &&
           old->threads[id].layer_row == info->threads[id].layer_row &&
           old->threads[id].tid == info->threads[id].tid &&
           old->threads[id].start_ns == info->threads[id].start_ns;
}

static gboolean has_unfinished_block(const KymoPage *page)
{
    const KymoBlockPage *blocks = &page->blocks;
    for (guint32 depth = 1; depth <= blocks->n_open; depth++)
        if (blocks->blocks[blocks->open[depth]].flags & KYMO_BLOCK_UNFINISHED)
            return TRUE;
    return FALSE;
}

void kymo_store_adopt(KymoStore *store, const KymoTraceInfo *info, const KymoIdMap *maps)
{
    g_clear_pointer(&store->passing, kymo_page_unref);
    for (GList *link = store->by_use.head; link != NULL;) {
        Entry *entry = link->data;
        link = link->next;
        if (!is_same_thread(store->info, info, entry->node.place.thread)) {
            g_queue_unlink(&store->by_use, &entry->link);
            store->bytes -= entry->bytes;
            g_hash_table_remove(store->entries, entry);
        } else if (entry->page != NULL && has_unfinished_block(entry->page)) {
            g_clear_pointer(&entry->page, kymo_page_unref);
            entry->bytes -= entry->page_bytes;
            store->bytes -= entry->page_bytes;
        }
    }
    g_hash_table_remove_all(store->long_blocks);
    store->text_bytes = 0;
    store->info = info;
    store->maps = maps;
    store->follows = TRUE;
}

const KymoTraceInfo *kymo_store_get_info(const KymoStore *store)
{
    return store->info;
}

sqlite3_stmt *kymo_store_hold(KymoStore *store)
{
    sqlite3_stmt *hold = kymo_db_prepare(store->db, "SELECT 1 FROM main.threads", NULL);
    sqlite3_step(hold);
    return hold;
}

gpointer kymo_store_damaged(KymoStore *store, guint32 thread, const char *what, GError **error)
{
    g_autofree char *where =
        g_strdup_printf("%s, in thread %d", what, store->info->threads[thread].tid);
    kymo_db_damaged(store->db, where, error);
    return NULL;
}

/* Charges bytes to the entry, and drops the least recently used others to make room. */
static void charge(KymoStore *store, Entry *entry, gsize bytes)
{
    entry->bytes += bytes;
    store->bytes += bytes;
    while (store->bytes > CACHE_BYTES && store->by_use.tail != &entry->link) {
        Entry *oldest = g_queue_pop_tail_link(&store->by_use)->data;
        store->bytes -= oldest->bytes;
        g_hash_table_remove(store->entries, oldest);
    }
}

static gboolean load_entry(KymoStore *store, KymoPlace place, Entry *entry, GError **error)
{
    g_autoptr(GError) failure = NULL;
    sqlite3_stmt *row = kymo_statements_bind(
        store->statements, &failure,
        "SELECT " KYMO_NODE_COLUMNS ", id FROM main.nodes"
        " WHERE thread = ? AND stream = ? AND level = ? AND seq = ?",
        KYMO_PARAMETERS(KYMO_INT(kymo_store_row_of(store, place.thread)), KYMO_INT(place.stream),
                        KYMO_INT(place.level), KYMO_INT(place.seq)));
    entry->node.place = place;
    entry->exists = row != NULL && kymo_db_step(row, &failure);
    if (entry->exists) {
        if (!kymo_node_from_row(&entry->node, place, row))
            kymo_store_damaged(store, place.thread, "a page has impossible bounds", &failure);
        entry->rowid = sqlite3_column_int64(row, KYMO_N_NODE_COLUMNS);
        sqlite3_reset(row);
    } else if (failure == NULL && place.level == 0 && !store->info->finished) {
        g_set_error(&failure, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: the recording no longer has this part; open it again", store->info->path);
    } else if (failure == NULL && place.level == 0) {
        kymo_store_damaged(store, place.thread, "a page is missing", &failure);
    }
    if (failure == NULL)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static Entry *get_entry(KymoStore *store, KymoPlace place, GError **error)
{
    Entry *entry = g_hash_table_lookup(store->entries, &place);
    if (entry != NULL) {
        g_queue_unlink(&store->by_use, &entry->link);
        g_queue_push_head_link(&store->by_use, &entry->link);
        return entry;
    }
    entry = g_new0(Entry, 1);
    if (!load_entry(store, place, entry, error)) {
        g_free(entry);
        return NULL;
    }
    entry->link.data = entry;
    g_queue_push_head_link(&store->by_use, &entry->link);
    g_hash_table_add(store->entries, entry);
    /* Overcharged, so that a scan of a huge trace keeps only some thousands. */
    charge(store, entry, 8 * sizeof *entry);
    return entry;
}

gboolean kymo_store_find_node(KymoStore *store, KymoPlace place, KymoNode *node, GError **error)
{
    const Entry *entry = get_entry(store, place, error);
    if (entry != NULL)
        *node = entry->node;
    return entry != NULL && entry->exists;
}

void kymo_store_unpack(KymoStore *store, sqlite3_stmt *row, int column, KymoUnpacker *unpacker)
{
    const void *blob = sqlite3_column_blob(row, column);
    kymo_unpacker_init(unpacker, store->zstd, blob, sqlite3_column_bytes(row, column));
}

/* NULL if the statement gives no blob, with error set if that is because it failed. */
static sqlite3_stmt *select_column(KymoStore *store, const Entry *entry, const char *sql,
                                   GError **error)
{
    sqlite3_stmt *row = kymo_statements_bind(store->statements, error, sql,
                                             KYMO_PARAMETERS(KYMO_INT(entry->rowid)));
    return row != NULL && kymo_db_step(row, error) ? row : NULL;
}

static gboolean unpack_column(KymoStore *store, const Entry *entry, const char *sql,
                              KymoUnpacker *unpacker, GError **error)
{
    sqlite3_stmt *row = select_column(store, entry, sql, error);
    if (row == NULL)
        return FALSE;
    kymo_store_unpack(store, row, 0, unpacker);
    sqlite3_reset(row);
    return TRUE;
}

static const char select_data[] = "SELECT data FROM main.nodes WHERE id = ? AND data IS NOT NULL";

gpointer kymo_store_undecodable(KymoStore *store, guint32 thread, GError *failure, GError **error)
{
    if (failure == NULL)
        return kymo_store_damaged(store, thread, "a page cannot be decoded", error);
    g_propagate_error(error, failure);
    return NULL;
}

const KymoRuns *kymo_store_get_runs(KymoStore *store, KymoPlace place, GError **error)
{
    Entry *entry = get_entry(store, place, error);
    if (entry == NULL || entry->runs != NULL)
        return entry ? entry->runs : NULL;
    GError *failure = NULL;
    g_auto(KymoUnpacker) unpacker = {.failed = TRUE};
    unpack_column(store, entry, "SELECT runs FROM main.nodes WHERE id = ?", &unpacker, &failure);
    g_autoptr(KymoRuns) runs =
        kymo_unpack_runs(&unpacker, kymo_store_map_of(store, place.thread), &entry->node);
    if (unpacker.failed)
        return kymo_store_undecodable(store, place.thread, failure, error);
    charge(store, entry, runs->n_runs * sizeof(KymoRun) + (unpacker.end - unpacker.bytes));
    return entry->runs = g_steal_pointer(&runs);
}

KymoKept kymo_store_peek(KymoStore *store, KymoPlace place)
{
    const Entry *entry = g_hash_table_lookup(store->entries, &place);
    if (entry == NULL)
        return (KymoKept){0};
    return (KymoKept){entry->runs != NULL, entry->page != NULL, entry->was_decoded,
                      entry->fine_runs, entry->fine_cell_ns};
}

void kymo_store_keep_fine_runs(KymoStore *store, KymoPlace place, KymoRuns *runs, gint64 cell_ns)
{
    Entry *entry = get_entry(store, place, NULL);
    if (entry == NULL) {
        kymo_runs_free(runs);
        return;
    }
    kymo_runs_free(entry->fine_runs);
    entry->bytes -= entry->fine_bytes;
    store->bytes -= entry->fine_bytes;
    entry->fine_runs = runs;
    entry->fine_cell_ns = cell_ns;
    entry->fine_bytes = runs->n_runs * sizeof(KymoRun);
    for (gsize i = 0; i < runs->n_runs; i++)
        entry->fine_bytes += runs->runs[i].text ? strlen(runs->runs[i].text) : 0;
    charge(store, entry, entry->fine_bytes);
}

KymoTotals *kymo_store_dup_totals(KymoStore *store, KymoPlace place, GError **error)
{
    const Entry *entry = get_entry(store, place, error);
    g_auto(KymoUnpacker) unpacker = {0};
    if (entry == NULL || !unpack_column(store, entry, select_data, &unpacker, error))
        return NULL;
    g_autoptr(KymoTotals) totals =
        kymo_unpack_totals(&unpacker, kymo_store_map_of(store, place.thread));
    return unpacker.failed ? kymo_store_undecodable(store, place.thread, NULL, error)
                           : g_steal_pointer(&totals);
}

static gboolean is_passing(const KymoStore *store, KymoPlace place)
{
    return store->passing != NULL && places_equal(&store->passing->node.place, &place);
}

KymoPage *kymo_store_ref_passing(KymoStore *store, guint32 thread, gint64 ordinal)
{
    return kymo_page_has_start(store->passing, thread, ordinal) ? g_rc_box_acquire(store->passing)
                                                                : NULL;
}

KymoPage *kymo_store_ref_bare_page(KymoStore *store, KymoPlace place, gboolean keep, GError **error)
{
    Entry *entry = get_entry(store, place, error);
    if (entry == NULL || entry->page != NULL)
        return entry ? g_rc_box_acquire(entry->page) : NULL;
    if (is_passing(store, place))
        return g_rc_box_acquire(store->passing);
    g_clear_pointer(&store->passing, kymo_page_unref);

    GError *failure = NULL;
    sqlite3_stmt *row = select_column(store, entry, select_data, &failure);
    if (row == NULL)
        return kymo_store_undecodable(store, place.thread, failure, error);
    g_autoptr(KymoPage) page = kymo_store_decode_page(store, &entry->node, row, 0, error);
    sqlite3_reset(row);
    /* A recording may drop what the page lacks before that is asked for. */
    if (page == NULL || ((keep || !store->info->finished) &&
                         !kymo_store_complete_page(store, page, KYMO_PAGE_WHOLE, error)))
        return NULL;
    entry->was_decoded = TRUE;
    if (keep) {
        entry->page = g_rc_box_acquire(page);
        charge(store, entry, entry->page_bytes = kymo_page_count_bytes(page));
    } else {
        store->passing = g_rc_box_acquire(page);
    }
    return g_steal_pointer(&page);
}

KymoPage *kymo_store_ref_page(KymoStore *store, KymoPlace place, gboolean keep, GError **error)
{
    g_autoptr(KymoPage) page = kymo_store_ref_bare_page(store, place, keep, error);
    if (page == NULL || !kymo_store_complete_page(store, page, KYMO_PAGE_WHOLE, error))
        return NULL;
    return g_steal_pointer(&page);
}

/* FALSE if the next row is not that page's, with error set if that is because reading failed. */
static gboolean step_to(KymoStore *store, KymoPageReader *reader, KymoPlace place, GError **error)
{
    if (reader->row == NULL)
        reader->row = kymo_db_prepare(store->db,
                                      "SELECT " KYMO_NODE_COLUMNS ", seq, data FROM main.nodes"
                                      " WHERE thread = ? AND stream = ? AND level = 0 AND seq >= ?"
                                      " ORDER BY seq",
                                      error);
    if (reader->row == NULL)
        return FALSE;
    if (!places_equal(&reader->next, &place)) {
        sqlite3_reset(reader->row);
        sqlite3_bind_int64(reader->row, 1, kymo_store_row_of(store, place.thread));
        sqlite3_bind_int(reader->row, 2, (int)place.stream);
        sqlite3_bind_int64(reader->row, 3, place.seq);
    }
    gboolean found = kymo_db_step(reader->row, error) &&
                     sqlite3_column_int64(reader->row, KYMO_N_NODE_COLUMNS) == place.seq;
    reader->next = (KymoPlace){found ? place.thread : 0, place.stream, 0, place.seq + 1};
    return found;
}

KymoPage *kymo_store_read_on(KymoStore *store, KymoPageReader *reader, KymoPlace place,
                             GError **error)
{
    if (is_passing(store, place) || kymo_store_peek(store, place).has_page)
        return kymo_store_ref_bare_page(store, place, FALSE, error);
    GError *failure = NULL;
    KymoNode node;
    /* The other way says what is wrong with a row. */
    if (!step_to(store, reader, place, &failure) || !kymo_node_from_row(&node, place, reader->row))
        return failure ? kymo_store_undecodable(store, place.thread, failure, error)
                       : kymo_store_ref_bare_page(store, place, FALSE, error);
    g_clear_pointer(&store->passing, kymo_page_unref);
    store->passing =
        kymo_store_decode_page(store, &node, reader->row, KYMO_N_NODE_COLUMNS + 1, error);
    return store->passing ? g_rc_box_acquire(store->passing) : NULL;
}
