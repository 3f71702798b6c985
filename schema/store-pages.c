/* Decodes a page, and completes its long blocks. */
#include "schema/store-private.h"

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
    return fits || kymo_store_damaged(store, thread, "blocks do not nest", error);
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
    kymo_unpack_ops(unpacker, kymo_store_map_of(store, thread), node, &ops);
    if (unpacker->failed ||
        (n_inherited > 0 && page->inherited[n_inherited - 1].start_ns > node->start_ns) ||
        !kymo_block_page_expand(&page->blocks, &ops, page->inherited, n_inherited, node->end_ns) ||
        page->blocks.n_blocks - page->blocks.first_new != node->count)
        return kymo_store_undecodable(store, thread, NULL, error) != NULL;
    page->notes = kymo_unpack_notes(unpacker, kymo_store_map_of(store, thread),
                                    page->blocks.n_blocks, &page->n_notes);
    if (unpacker->failed)
        return kymo_store_undecodable(store, thread, NULL, error) != NULL;
    kymo_block_page_label(&page->blocks, page->notes, page->n_notes);
    for (gsize depth = 0; depth < n_inherited; depth++)
        label_long_block(page, depth + 1, g_steal_pointer(&page->inherited[depth].text));
    return complete_open_blocks(store, page, error);
}

KymoPage *kymo_store_decode_page(KymoStore *store, const KymoNode *node, KymoUnpacker *unpacker,
                                 gsize *bytes, GError **error)
{
    KymoPlace place = node->place;
    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    page->node = *node;
    *bytes = sizeof *page;
    if (place.stream == KYMO_STREAM_POINTS) {
        page->points = kymo_unpack_points(unpacker, kymo_store_map_of(store, place.thread), node);
        if (unpacker->failed)
            return kymo_store_undecodable(store, place.thread, NULL, error);
        *bytes += node->count * sizeof(KymoPoint);
    } else if (!decode_blocks(store, page, unpacker, error)) {
        return NULL;
    }
    if (place.stream == KYMO_STREAM_POINTS || page->n_notes > 0) {
        *bytes +=
            unpacker->end - unpacker->bytes + page->n_notes * (sizeof(KymoNote) + sizeof(char *));
        page->bytes = g_steal_pointer(&unpacker->bytes);
    }
    *bytes +=
        page->blocks.capacity * sizeof(KymoPageBlock) + page->blocks.first_new * sizeof(KymoBlock);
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
        KYMO_PARAMETERS(KYMO_INT(kymo_store_row_of(store, thread)), KYMO_INT(ordinal),
                        KYMO_INT(*seq),
                        KYMO_INT(store->info->threads[thread].end_page[KYMO_STREAM_BLOCKS])));
    if (row == NULL || !kymo_db_step(row, error))
        return NULL;
    g_auto(KymoUnpacker) unpacker = {0};
    kymo_store_unpack(store, row, 0, &unpacker);
    *seq = sqlite3_column_int64(row, 1) + 1;
    sqlite3_reset(row);

    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    page->notes = kymo_unpack_notes(&unpacker, kymo_store_map_of(store, thread), 1, &page->n_notes);
    page->bytes = g_steal_pointer(&unpacker.bytes);
    return unpacker.failed ? kymo_store_undecodable(store, thread, NULL, error)
                           : g_steal_pointer(&page);
}
