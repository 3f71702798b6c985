#include "schema/store.h"

#include "schema/intervals.h"
#include "schema/layers.h"
#include "schema/run-builder.h"
#include "schema/tally.h"

#include <string.h>

enum { CACHE_BYTES = 56 << 20, MAX_CACHED_LONG_BLOCKS = 32768, MAX_CACHED_TEXT_BYTES = 8 << 20 };

typedef struct {
    KymoNode node; /* first, so that its place is the key */
    gboolean exists;
    gint64 rowid;
    KymoRuns *runs;
    KymoRuns *fine_runs;
    gint64 fine_cell_ns;
    KymoPage *page;
    gsize bytes, fine_bytes, page_bytes;
    GList link;
} Entry;

struct KymoStore {
    sqlite3 *db;
    KymoStatements *statements;
    const KymoTraceInfo *info;
    const KymoIdMap *maps;
    ZSTD_DCtx *zstd;
    GHashTable *entries;
    GQueue by_use; /* the most recent first */
    gsize bytes;
    GHashTable *long_blocks;
    gsize text_bytes;
    gboolean follows; /* a growing recording, so what a flight has dropped is passed over */
};

static void page_clear(gpointer data)
{
    KymoPage *page = data;
    kymo_block_page_clear(&page->blocks);
    g_free(page->inherited);
    g_free(page->open_self_ns);
    g_free(page->notes);
    g_free(page->points);
    g_free(page->children_ns);
    g_free(page->bytes);
    g_clear_pointer(&page->texts, g_string_chunk_free);
}

void kymo_page_unref(KymoPage *page)
{
    g_rc_box_release_full(page, page_clear);
}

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

static guint hash_block(gconstpointer key)
{
    const KymoBlock *block = key;
    return (guint)block->ordinal + block->thread * 2654435761U;
}

static gboolean blocks_equal(gconstpointer a, gconstpointer b)
{
    const KymoBlock *first = a, *second = b;
    return first->ordinal == second->ordinal && first->thread == second->thread;
}

static void long_block_free(gpointer block)
{
    g_free((char *)((KymoBlock *)block)->text);
    g_free(block);
}

KymoStore *kymo_store_new(sqlite3 *db, const KymoTraceInfo *info, const KymoIdMap *maps)
{
    KymoStore *store = g_new(KymoStore, 1);
    *store = (KymoStore){
        .db = db,
        .statements = kymo_statements_new(db),
        .info = info,
        .maps = maps,
        .zstd = ZSTD_createDCtx(),
        .entries = g_hash_table_new_full(hash_place, places_equal, entry_free, NULL),
        .long_blocks = g_hash_table_new_full(hash_block, blocks_equal, long_block_free, NULL)};
    return store;
}

void kymo_store_free(KymoStore *store)
{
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

static const KymoIdMap *map_of(const KymoStore *store, guint32 thread)
{
    /* Lanes are written after any merge, so they use the trace's own ids. */
    return &store->maps[kymo_lane_of(store->info, thread) ? 0
                                                          : store->info->threads[thread].process];
}

static guint32 row_of(const KymoStore *store, guint32 thread)
{
    guint32 layer_row = store->info->threads[thread].layer_row;
    return layer_row != 0 ? layer_row : thread;
}

static gpointer damaged(KymoStore *store, guint32 thread, const char *what, GError **error)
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
        KYMO_PARAMETERS(KYMO_INT(row_of(store, place.thread)), KYMO_INT(place.stream),
                        KYMO_INT(place.level), KYMO_INT(place.seq)));
    entry->node.place = place;
    entry->exists = row != NULL && kymo_db_step(row, &failure);
    if (entry->exists) {
        if (!kymo_node_from_row(&entry->node, place, row))
            damaged(store, place.thread, "a page has impossible bounds", &failure);
        entry->rowid = sqlite3_column_int64(row, KYMO_N_NODE_COLUMNS);
        sqlite3_reset(row);
    } else if (failure == NULL && place.level == 0 && !store->info->finished) {
        g_set_error(&failure, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: the recording no longer has this part; open it again", store->info->path);
    } else if (failure == NULL && place.level == 0) {
        damaged(store, place.thread, "a page is missing", &failure);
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

/* FALSE if the statement gives no blob, with error set if that is because it failed. */
static gboolean unpack_row(KymoStore *store, sqlite3_stmt *row, KymoUnpacker *unpacker,
                           GError **error)
{
    if (row == NULL || !kymo_db_step(row, error))
        return FALSE;
    const void *blob = sqlite3_column_blob(row, 0);
    kymo_unpacker_init(unpacker, store->zstd, blob, sqlite3_column_bytes(row, 0));
    sqlite3_reset(row);
    return TRUE;
}

static gboolean unpack_column(KymoStore *store, const Entry *entry, const char *sql,
                              KymoUnpacker *unpacker, GError **error)
{
    sqlite3_stmt *row = kymo_statements_bind(store->statements, error, sql,
                                             KYMO_PARAMETERS(KYMO_INT(entry->rowid)));
    return unpack_row(store, row, unpacker, error);
}

static const char select_data[] = "SELECT data FROM main.nodes WHERE id = ? AND data IS NOT NULL";

/* Passes on the failure to read a blob, or else says that it makes no sense. */
static gpointer undecodable(KymoStore *store, guint32 thread, GError *failure, GError **error)
{
    if (failure == NULL)
        return damaged(store, thread, "a page cannot be decoded", error);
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
        kymo_unpack_runs(&unpacker, map_of(store, place.thread), &entry->node);
    if (unpacker.failed)
        return undecodable(store, place.thread, failure, error);
    charge(store, entry, runs->n_runs * sizeof(KymoRun) + (unpacker.end - unpacker.bytes));
    return entry->runs = g_steal_pointer(&runs);
}

KymoKept kymo_store_peek(KymoStore *store, KymoPlace place)
{
    const Entry *entry = g_hash_table_lookup(store->entries, &place);
    if (entry == NULL)
        return (KymoKept){0};
    return (KymoKept){entry->runs != NULL, entry->page != NULL, entry->fine_runs,
                      entry->fine_cell_ns};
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
    g_autoptr(KymoTotals) totals = kymo_unpack_totals(&unpacker, map_of(store, place.thread));
    return unpacker.failed ? undecodable(store, place.thread, NULL, error)
                           : g_steal_pointer(&totals);
}

static gboolean long_block_from_row(const KymoStore *store, KymoBlock *block, sqlite3_stmt *row)
{
    gint64 depth = sqlite3_column_int64(row, 1), descriptor = sqlite3_column_int64(row, 2);
    gint64 children_ns = sqlite3_column_int64(row, 5);
    block->parent = sqlite3_column_int64(row, 0);
    block->depth = depth;
    block->descriptor = descriptor;
    block->start_ns = sqlite3_column_int64(row, 3);
    block->end_ns = sqlite3_column_int64(row, 4);
    block->unfinished = sqlite3_column_int(row, 6) != 0;
    if (!kymo_is_within(depth, 0, KYMO_MAX_DEPTH - 1) ||
        (block->parent == KYMO_NO_BLOCK) != (depth == 0) ||
        !kymo_is_within(descriptor, 1, store->info->n_descriptors) ||
        !kymo_is_within(block->start_ns, -KYMO_MAX_TIME_NS, block->end_ns) ||
        block->end_ns > KYMO_MAX_TIME_NS ||
        !kymo_is_within(children_ns, 0, block->end_ns - block->start_ns))
        return FALSE;
    block->self_ns = block->end_ns - block->start_ns - children_ns;
    block->text = kymo_db_dup_text(row, 7);
    return TRUE;
}

static const KymoBlock *get_long_block(KymoStore *store, guint32 thread, gint64 ordinal,
                                       GError **error)
{
    KymoBlock block = {.thread = thread, .ordinal = ordinal};
    KymoBlock *kept = g_hash_table_lookup(store->long_blocks, &block);
    if (kept != NULL)
        return kept;

    /* A block that is open ends with its thread's last record. That is read along with it, since
     * the recording may have grown since it was opened. A lane has no such row, and no open block.
     */
    GError *failure = NULL;
    sqlite3_stmt *row = kymo_statements_bind(
        store->statements, &failure,
        "SELECT parent, depth, descriptor, b.ts, ifnull(b.end_ts, max(b.ts, ifnull(t.end_ts, ?3), "
        "?3)),"
        "  children_dur + iif(b.end_ts IS NULL, ifnull((SELECT max(max(t.end_ts, ?3) - c.ts, 0)"
        "    FROM main.long_blocks c WHERE c.thread = ?1 AND c.ordinal > ?2 AND c.end_ts IS NULL"
        "    ORDER BY c.ordinal), 0), 0),"
        "  unfinished OR b.end_ts IS NULL, text"
        " FROM main.long_blocks b LEFT JOIN main.threads t ON t.id = ?1"
        " WHERE thread = ?1 AND ordinal = ?2",
        KYMO_PARAMETERS(KYMO_INT(row_of(store, thread)), KYMO_INT(ordinal),
                        KYMO_INT(store->info->threads[thread].end_ns)));
    gboolean found =
        row != NULL && kymo_db_step(row, &failure) && long_block_from_row(store, &block, row);
    sqlite3_reset(row);
    if (!found)
        return undecodable(store, thread, failure, error);
    kept = g_memdup2(&block, sizeof block);
    store->text_bytes += block.text ? strlen(block.text) : 0;
    g_hash_table_add(store->long_blocks, kept);
    return kept;
}

/* The first number that a query about a thread gives, or else if_none. */
static gint64 select_of_thread(KymoStore *store, const char *sql, guint32 thread, gint64 if_none)
{
    sqlite3_stmt *row = kymo_statements_bind(store->statements, NULL, sql,
                                             KYMO_PARAMETERS(KYMO_INT(row_of(store, thread))));
    gint64 number = row != NULL && kymo_db_step(row, NULL) ? sqlite3_column_int64(row, 0) : if_none;
    sqlite3_reset(row);
    return number;
}

gint64 kymo_store_find_first_page(KymoStore *store, guint32 thread, KymoStream stream)
{
    const char *const sql[KYMO_STREAM_COUNT] = {
        KYMO_THREAD_SQL(row_of(store, thread), "SELECT first_block_page FROM", "WHERE id = ?"),
        KYMO_THREAD_SQL(row_of(store, thread), "SELECT first_point_page FROM", "WHERE id = ?")};
    gint64 first = store->info->threads[thread].first_page[stream];
    gint64 now = store->follows ? select_of_thread(store, sql[stream], thread, first) : first;
    return MAX(first, now);
}

/* Once a flight recording has dropped all of a thread's pages, none says what is still open. */
static gint64 find_pageless_block(KymoStore *store, guint32 thread)
{
    const KymoThread *bounds = &store->info->threads[thread];
    gint64 end_page = bounds->end_page[KYMO_STREAM_BLOCKS];
    if (store->info->finished || end_page == 0 ||
        kymo_store_find_first_page(store, thread, KYMO_STREAM_BLOCKS) < end_page)
        return KYMO_NO_BLOCK;
    gint64 ordinal = select_of_thread(store,
                                      "SELECT ordinal FROM main.long_blocks WHERE thread = ?"
                                      " AND end_ts IS NULL ORDER BY ordinal DESC",
                                      thread, KYMO_NO_BLOCK);
    return ordinal < bounds->next_ordinal ? ordinal : KYMO_NO_BLOCK;
}

GArray *kymo_store_dup_stack(KymoStore *store, guint32 thread, gint64 innermost, GError **error)
{
    if (innermost == KYMO_NO_BLOCK)
        innermost = find_pageless_block(store, thread);
    if (g_hash_table_size(store->long_blocks) >
            MAX_CACHED_LONG_BLOCKS + store->info->threads[thread].depths ||
        store->text_bytes > MAX_CACHED_TEXT_BYTES) {
        g_hash_table_remove_all(store->long_blocks);
        store->text_bytes = 0;
    }
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(KymoBlock));
    const KymoBlock *child = NULL;
    for (gint64 ordinal = innermost; ordinal != KYMO_NO_BLOCK; ordinal = child->parent) {
        const KymoBlock *block = get_long_block(store, thread, ordinal, error);
        if (block == NULL)
            return NULL;
        if (child == NULL)
            g_array_set_size(stack, block->depth + 1);
        else if (block->depth + 1 != child->depth || block->start_ns > child->start_ns)
            return damaged(store, thread, "blocks do not nest", error);
        g_array_index(stack, KymoBlock, block->depth) = *block;
        child = block;
    }
    return g_steal_pointer(&stack);
}

static void label_long_block(KymoPage *page, guint32 index, const char *text)
{
    if (text == NULL)
        return;
    if (page->texts == NULL)
        page->texts = g_string_chunk_new(256);
    kymo_block_page_set_label(&page->blocks, index, g_string_chunk_insert(page->texts, text));
}

static gboolean complete_open_blocks(KymoStore *store, KymoPage *page, GError **error)
{
    KymoBlockPage *blocks = &page->blocks;
    guint32 thread = page->node.place.thread;
    g_autoptr(GArray) open = kymo_store_dup_stack(store, thread, page->node.open_after, error);
    if (open == NULL)
        return FALSE;
    gboolean fits = open->len == blocks->n_open;
    page->open_self_ns = g_new(gint64, open->len);
    for (guint32 depth = 0; fits && depth < open->len; depth++) {
        const KymoBlock *whole = &g_array_index(open, KymoBlock, depth);
        KymoPageBlock *block = &blocks->blocks[blocks->open[depth + 1]];
        fits = whole->start_ns == block->start_ns && whole->end_ns >= block->end_ns;
        block->end_ns = whole->end_ns;
        block->flags = KYMO_BLOCK_OPEN | (whole->unfinished ? KYMO_BLOCK_UNFINISHED : 0);
        page->open_self_ns[depth] = whole->self_ns;
        label_long_block(page, blocks->open[depth + 1], whole->text);
    }
    return fits || damaged(store, thread, "blocks do not nest", error);
}

static gboolean decode_blocks(KymoStore *store, KymoPage *page, KymoUnpacker *unpacker,
                              GError **error)
{
    const KymoNode *node = &page->node;
    guint32 thread = node->place.thread;
    g_autoptr(GArray) stack = kymo_store_dup_stack(store, thread, node->open_before, error);
    if (stack == NULL)
        return FALSE;
    gsize n_inherited;
    page->inherited = g_array_steal(stack, &n_inherited);

    g_auto(KymoOps) ops = {0};
    kymo_unpack_ops(unpacker, map_of(store, thread), node, &ops);
    if (unpacker->failed ||
        (n_inherited > 0 && page->inherited[n_inherited - 1].start_ns > node->start_ns) ||
        !kymo_block_page_expand(&page->blocks, &ops, page->inherited, n_inherited, node->end_ns) ||
        page->blocks.n_blocks - page->blocks.first_new != node->count)
        return undecodable(store, thread, NULL, error) != NULL;
    page->notes =
        kymo_unpack_notes(unpacker, map_of(store, thread), page->blocks.n_blocks, &page->n_notes);
    if (unpacker->failed)
        return undecodable(store, thread, NULL, error) != NULL;
    kymo_block_page_label(&page->blocks, page->notes, page->n_notes);
    for (gsize depth = 0; depth < n_inherited; depth++)
        label_long_block(page, depth + 1, g_steal_pointer(&page->inherited[depth].text));
    return complete_open_blocks(store, page, error);
}

KymoPage *kymo_store_ref_page(KymoStore *store, KymoPlace place, gboolean keep, GError **error)
{
    Entry *entry = get_entry(store, place, error);
    if (entry == NULL || entry->page != NULL)
        return entry ? g_rc_box_acquire(entry->page) : NULL;

    GError *failure = NULL;
    g_auto(KymoUnpacker) unpacker = {0};
    if (!unpack_column(store, entry, select_data, &unpacker, &failure))
        return undecodable(store, place.thread, failure, error);
    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    page->node = entry->node;
    gsize bytes = sizeof *page;
    if (place.stream == KYMO_STREAM_POINTS) {
        page->points = kymo_unpack_points(&unpacker, map_of(store, place.thread), &page->node);
        if (unpacker.failed)
            return undecodable(store, place.thread, NULL, error);
        bytes += page->node.count * sizeof(KymoPoint);
    } else if (!decode_blocks(store, page, &unpacker, error)) {
        return NULL;
    }
    if (place.stream == KYMO_STREAM_POINTS || page->n_notes > 0) {
        bytes +=
            unpacker.end - unpacker.bytes + page->n_notes * (sizeof(KymoNote) + sizeof(char *));
        page->bytes = g_steal_pointer(&unpacker.bytes);
    }
    if (keep) {
        entry->page = g_rc_box_acquire(page);
        entry->page_bytes = bytes + page->blocks.capacity * sizeof(KymoPageBlock) +
                            page->blocks.first_new * sizeof(KymoBlock);
        charge(store, entry, entry->page_bytes);
    }
    return g_steal_pointer(&page);
}

KymoPage *kymo_store_dup_pageless_blocks(KymoStore *store, guint32 thread, GError **error)
{
    g_autoptr(GArray) stack = kymo_store_dup_stack(store, thread, KYMO_NO_BLOCK, error);
    if (stack == NULL || stack->len == 0)
        return NULL;
    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    gsize count;
    page->inherited = g_array_steal(stack, &count);
    const KymoBlock *innermost = &page->inherited[count - 1];
    page->node = (KymoNode){.place.thread = thread, .open_after = innermost->ordinal};
    guint32 dictionary[KYMO_FIRST_CODE] = {0};
    KymoOps none = {
        .line.first_ns = innermost->start_ns, .dictionary = dictionary, .n_codes = KYMO_FIRST_CODE};
    kymo_block_page_expand(&page->blocks, &none, page->inherited, count, innermost->start_ns);
    return complete_open_blocks(store, page, error) ? g_steal_pointer(&page) : NULL;
}

KymoPage *kymo_store_next_long_args(KymoStore *store, guint32 thread, gint64 ordinal, gint64 *seq,
                                    GError **error)
{
    sqlite3_stmt *row = kymo_statements_bind(
        store->statements, error,
        "SELECT data, seq FROM main.long_args WHERE thread = ? AND ordinal = ? AND seq >= ?"
        " AND seq < ? ORDER BY seq",
        KYMO_PARAMETERS(KYMO_INT(row_of(store, thread)), KYMO_INT(ordinal), KYMO_INT(*seq),
                        KYMO_INT(store->info->threads[thread].end_page[KYMO_STREAM_BLOCKS])));
    if (row == NULL || !kymo_db_step(row, error))
        return NULL;
    g_auto(KymoUnpacker) unpacker = {0};
    const void *blob = sqlite3_column_blob(row, 0);
    kymo_unpacker_init(&unpacker, store->zstd, blob, sqlite3_column_bytes(row, 0));
    *seq = sqlite3_column_int64(row, 1) + 1;
    sqlite3_reset(row);

    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    page->notes = kymo_unpack_notes(&unpacker, map_of(store, thread), 1, &page->n_notes);
    page->bytes = g_steal_pointer(&unpacker.bytes);
    return unpacker.failed ? undecodable(store, thread, NULL, error) : g_steal_pointer(&page);
}
