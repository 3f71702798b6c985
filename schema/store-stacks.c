/* Long blocks, and the stacks that they form where pages meet. */
#include "schema/store-private.h"

#include <string.h>

enum { MAX_CACHED_LONG_BLOCKS = 32768, MAX_CACHED_TEXT_BYTES = 8 << 20 };

typedef sqlite3_stmt *RunningStatement;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(RunningStatement, sqlite3_reset, NULL)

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

GHashTable *kymo_long_blocks_new(void)
{
    return g_hash_table_new_full(hash_block, blocks_equal, long_block_free, NULL);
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

#define THREAD_END "max(ifnull((SELECT t.end_ts FROM main.threads t WHERE t.id = ?1), ?3), ?3)"

/* Gives the thread's long blocks from ordinal downwards. */
static sqlite3_stmt *select_long_blocks(KymoStore *store, guint32 thread, gint64 ordinal,
                                        GError **error)
{
    /* A block that is open ends with its thread's last record. That is read along with it, since
     * the recording may have grown since it was opened. A lane has no such row, and no open block.
     */
    return kymo_statements_bind(
        store->statements, error,
        "SELECT parent, depth, descriptor, ts, ifnull(end_ts, max(ts, " THREAD_END ")),"
        "  iif(end_ts IS NULL, children_dur + ifnull((SELECT max(" THREAD_END " - c.ts, 0)"
        "    FROM main.long_blocks c WHERE c.thread = ?1 AND c.ordinal > b.ordinal"
        "    AND c.end_ts IS NULL ORDER BY c.ordinal), 0), children_dur),"
        "  iif(end_ts IS NULL, 1, unfinished), text, ordinal"
        " FROM main.long_blocks b WHERE thread = ?1 AND ordinal <= ?2 ORDER BY ordinal DESC",
        KYMO_PARAMETERS(KYMO_INT(kymo_store_row_of(store, thread)), KYMO_INT(ordinal),
                        KYMO_INT(store->info->threads[thread].end_ns)));
}

static gboolean steps_to(sqlite3_stmt *row, gint64 ordinal, GError **error)
{
    return row != NULL && kymo_db_step(row, error) && sqlite3_column_int64(row, 8) == ordinal;
}

/* *row is NULL or where the last call left it, since a parent is mostly the next row. Unless
 * spare is NULL, a block without a text goes there instead of into the cache. */
static const KymoBlock *get_long_block(KymoStore *store, guint32 thread, gint64 ordinal,
                                       sqlite3_stmt **row, KymoBlock *spare, GError **error)
{
    KymoBlock block = {.thread = thread, .ordinal = ordinal};
    KymoBlock *kept = g_hash_table_lookup(store->long_blocks, &block);
    if (kept != NULL)
        return kept;
    GError *failure = NULL;
    gboolean found = steps_to(*row, ordinal, &failure);
    if (!found && failure == NULL) {
        *row = select_long_blocks(store, thread, ordinal, &failure);
        found = steps_to(*row, ordinal, &failure);
    }
    if (!found || !long_block_from_row(store, &block, *row))
        return kymo_store_undecodable(store, thread, failure, error);
    if (spare != NULL && block.text == NULL) {
        *spare = block;
        return spare;
    }
    kept = g_memdup2(&block, sizeof block);
    store->text_bytes += block.text ? strlen(block.text) : 0;
    g_hash_table_add(store->long_blocks, kept);
    return kept;
}

/* The first number that a query about a thread gives, or else if_none. */
static gint64 select_of_thread(KymoStore *store, const char *sql, guint32 thread, gint64 if_none)
{
    sqlite3_stmt *row = kymo_statements_bind(
        store->statements, NULL, sql, KYMO_PARAMETERS(KYMO_INT(kymo_store_row_of(store, thread))));
    gint64 number = row != NULL && kymo_db_step(row, NULL) ? sqlite3_column_int64(row, 0) : if_none;
    sqlite3_reset(row);
    return number;
}

gint64 kymo_store_find_first_page(KymoStore *store, guint32 thread, KymoStream stream)
{
    const char *const sql[KYMO_STREAM_COUNT] = {
        KYMO_THREAD_SQL(kymo_store_row_of(store, thread), "SELECT first_block_page FROM",
                        "WHERE id = ?"),
        KYMO_THREAD_SQL(kymo_store_row_of(store, thread), "SELECT first_point_page FROM",
                        "WHERE id = ?")};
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

static void limit_cache(KymoStore *store, guint32 thread)
{
    if (g_hash_table_size(store->long_blocks) >
            MAX_CACHED_LONG_BLOCKS + store->info->threads[thread].depths ||
        store->text_bytes > MAX_CACHED_TEXT_BYTES) {
        g_hash_table_remove_all(store->long_blocks);
        store->text_bytes = 0;
    }
}

gint64 kymo_store_measure_stack(KymoStore *store, guint32 thread, gint64 innermost, GError **error)
{
    if (innermost == KYMO_NO_BLOCK)
        return 0;
    limit_cache(store, thread);
    g_auto(RunningStatement) row = NULL;
    const KymoBlock *block = get_long_block(store, thread, innermost, &row, NULL, error);
    return block ? (gint64)block->depth + 1 : -1;
}

GArray *kymo_store_read_stack(KymoStore *store, guint32 thread, gint64 innermost, gint64 keep_below,
                              GError **error)
{
    if (innermost == KYMO_NO_BLOCK)
        innermost = find_pageless_block(store, thread);
    limit_cache(store, thread);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(KymoBlock));
    g_auto(RunningStatement) row = NULL;
    const KymoBlock *child = NULL;
    for (gint64 ordinal = innermost; ordinal != KYMO_NO_BLOCK; ordinal = child->parent) {
        KymoBlock spare;
        const KymoBlock *block =
            get_long_block(store, thread, ordinal, &row,
                           ordinal < keep_below || child == NULL ? NULL : &spare, error);
        if (block == NULL)
            return NULL;
        if (child == NULL)
            g_array_set_size(stack, block->depth + 1);
        else if (block->depth + 1 != child->depth || block->start_ns > child->start_ns)
            return kymo_store_damaged(store, thread, "blocks do not nest", error);
        g_array_index(stack, KymoBlock, block->depth) = *block;
        child = &g_array_index(stack, KymoBlock, block->depth);
    }
    return g_steal_pointer(&stack);
}

GArray *kymo_store_dup_stack(KymoStore *store, guint32 thread, gint64 innermost, GError **error)
{
    return kymo_store_read_stack(store, thread, innermost, G_MAXINT64, error);
}
