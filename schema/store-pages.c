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

void kymo_page_add_up_children(KymoPage *page)
{
    const KymoPageBlock *blocks = page->blocks.blocks;
    gint64 *children_ns = page->children_ns = g_new0(gint64, page->blocks.n_blocks);
    for (guint32 i = page->blocks.first_new; i < page->blocks.n_blocks; i++)
        children_ns[blocks[i].parent] += blocks[i].end_ns - blocks[i].start_ns;
}

gsize kymo_page_count_bytes(const KymoPage *page)
{
    const KymoUnpacker *packed = &page->packed_notes;
    return sizeof *page + (page->points ? page->node.count * sizeof(KymoPoint) : 0) +
           (page->bytes ? (packed->frames ? packed->frames_end : packed->end) - page->bytes : 0) +
           page->n_notes * (sizeof(KymoNote) + sizeof(char *)) +
           page->blocks.capacity * sizeof(KymoPageBlock) +
           page->blocks.first_new * sizeof(KymoBlock);
}

static void label_long_block(KymoPage *page, guint32 index, const char *text)
{
    if (text == NULL)
        return;
    if (page->texts == NULL)
        page->texts = g_string_chunk_new(256);
    kymo_block_page_set_label(&page->blocks, index, g_string_chunk_insert(page->texts, text));
}

/* The outermost count of them. */
static gboolean complete_open_blocks(KymoStore *store, KymoPage *page, guint32 count,
                                     GError **error)
{
    KymoBlockPage *blocks = &page->blocks;
    guint32 thread = page->node.place.thread;
    gint64 innermost = count == blocks->n_open ? page->node.open_after
                                               : kymo_page_ordinal(page, blocks->open[count]);
    /* A scan that does without inherited blocks meets again only those that outlast a page. */
    gint64 keep_below = page->lacks & KYMO_PAGE_INHERITED ? page->node.first_ordinal : G_MAXINT64;
    g_autoptr(GArray) open = kymo_store_read_stack(store, thread, innermost, keep_below, error);
    if (open == NULL)
        return FALSE;
    gboolean fits = open->len == count;
    page->open_self_ns = g_renew(gint64, page->open_self_ns, blocks->n_open);
    for (guint32 depth = 0; fits && depth < open->len; depth++) {
        guint32 index = blocks->open[depth + 1];
        if (index < blocks->first_new && page->lacks & KYMO_PAGE_INHERITED)
            continue;
        const KymoBlock *whole = &g_array_index(open, KymoBlock, depth);
        KymoPageBlock *block = &blocks->blocks[index];
        fits = whole->start_ns == block->start_ns && whole->end_ns >= block->end_ns;
        block->end_ns = whole->end_ns;
        block->flags = KYMO_BLOCK_OPEN | (whole->unfinished ? KYMO_BLOCK_UNFINISHED : 0);
        page->open_self_ns[depth] = whole->self_ns;
        label_long_block(page, index, whole->text);
    }
    page->n_ended = fits ? count : 0;
    return fits || kymo_store_damaged(store, thread, "blocks do not nest", error);
}

gboolean kymo_store_complete_block(KymoStore *store, KymoPage *page, guint32 index, GError **error)
{
    guint32 depth = page->blocks.blocks[index].depth;
    /* Whoever wants a second will likely want them all. */
    return depth < page->n_ended ||
           complete_open_blocks(store, page, page->n_ended > 0 ? page->blocks.n_open : depth + 1,
                                error);
}

static gboolean add_inherited(KymoStore *store, KymoPage *page, GError **error)
{
    guint32 thread = page->node.place.thread, count = page->blocks.first_new - 1;
    g_autoptr(GArray) stack = kymo_store_dup_stack(store, thread, page->node.open_before, error);
    if (stack == NULL)
        return FALSE;
    if (stack->len != count ||
        (count > 0 && g_array_index(stack, KymoBlock, count - 1).start_ns > page->node.start_ns))
        return kymo_store_undecodable(store, thread, NULL, error) != NULL;
    page->inherited = g_array_steal(stack, NULL);
    kymo_block_page_inherit(&page->blocks, page->inherited);
    for (guint32 depth = 0; depth < count; depth++)
        label_long_block(page, depth + 1, g_steal_pointer(&page->inherited[depth].text));
    return TRUE;
}

static gboolean read_notes(KymoStore *store, KymoPage *page, gboolean with_labels, GError **error)
{
    guint32 thread = page->node.place.thread;
    KymoUnpacker unpacker = page->packed_notes;
    gsize count;
    g_autofree KymoNote *notes = kymo_unpack_notes(&unpacker, kymo_store_map_of(store, thread),
                                                   page->blocks.n_blocks, with_labels, &count);
    if (unpacker.failed)
        return kymo_store_undecodable(store, thread, NULL, error) != NULL;
    unpacker.next = page->packed_notes.next;
    page->packed_notes = unpacker;
    if (with_labels)
        kymo_block_page_label(&page->blocks, notes, count);
    /* A cursor may be in the midst of those that it has. */
    if (page->lacks & KYMO_PAGE_ARGS) {
        page->notes = g_steal_pointer(&notes);
        page->n_notes = count;
        page->lacks &= ~KYMO_PAGE_ARGS;
    }
    return TRUE;
}

static gboolean add_args(KymoStore *store, KymoPage *page, GError **error)
{
    return read_notes(store, page, FALSE, error);
}

/* The number that a query about a thread's long blocks from first to last gives, or G_MAXINT64. */
static gint64 select_ordinal(KymoStore *store, const char *sql, guint32 thread, gint64 first,
                             gint64 last, GError **error)
{
    sqlite3_stmt *row =
        kymo_statements_bind(store->statements, error, sql,
                             KYMO_PARAMETERS(KYMO_INT(kymo_store_row_of(store, thread)),
                                             KYMO_INT(first), KYMO_INT(last)));
    gint64 ordinal =
        row != NULL && kymo_db_step(row, error) ? sqlite3_column_int64(row, 0) : G_MAXINT64;
    sqlite3_reset(row);
    return ordinal;
}

/* Seeing that no long block has a label costs a tenth of reading them. */
static gboolean add_long_labels(KymoStore *store, KymoPage *page, GError **error)
{
    const KymoBlockPage *blocks = &page->blocks;
    if (page->n_ended == blocks->n_open || blocks->open[blocks->n_open] < blocks->first_new)
        return TRUE;
    GError *failure = NULL;
    if (select_ordinal(store,
                       "SELECT ordinal FROM main.long_blocks WHERE thread = ?"
                       " AND ordinal BETWEEN ? AND ? AND text IS NOT NULL",
                       page->node.place.thread, page->node.first_ordinal, page->node.open_after,
                       &failure) != G_MAXINT64)
        return complete_open_blocks(store, page, blocks->n_open, error);
    return failure == NULL ||
           kymo_store_undecodable(store, page->node.place.thread, failure, error);
}

static gboolean add_labels(KymoStore *store, KymoPage *page, GError **error)
{
    if (!read_notes(store, page, TRUE, error) || !add_long_labels(store, page, error))
        return FALSE;
    if (page->n_notes == 0 && page->blocks.labels == NULL)
        g_clear_pointer(&page->bytes, g_free);
    return TRUE;
}

static gboolean add_ends(KymoStore *store, KymoPage *page, GError **error)
{
    return complete_open_blocks(store, page, page->blocks.n_open, error);
}

gboolean kymo_store_complete_page(KymoStore *store, KymoPage *page, KymoPageParts parts,
                                  GError **error)
{
    static const struct {
        KymoPageParts part, needed_for;
        gboolean (*add)(KymoStore *store, KymoPage *page, GError **error);
    } steps[] = {
        {KYMO_PAGE_INHERITED, KYMO_PAGE_ENDS, add_inherited},
        {KYMO_PAGE_ENDS, KYMO_PAGE_ENDS, add_ends},
        {KYMO_PAGE_LABELS, KYMO_PAGE_LABELS, add_labels},
        {KYMO_PAGE_ARGS, KYMO_PAGE_ARGS, add_args},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(steps) && page->lacks & parts; i++) {
        if (!(page->lacks & steps[i].part) || !(parts & (steps[i].part | steps[i].needed_for)))
            continue;
        if (!steps[i].add(store, page, error))
            return FALSE;
        page->lacks &= ~steps[i].part;
    }
    return TRUE;
}

static gboolean decode_blocks(KymoStore *store, KymoPage *page, KymoUnpacker *unpacker,
                              GError **error)
{
    const KymoNode *node = &page->node;
    guint32 thread = node->place.thread;
    gint64 n_inherited = kymo_store_measure_stack(store, thread, node->open_before, error);
    if (n_inherited < 0)
        return FALSE;
    g_auto(KymoOps) ops = {0};
    kymo_unpack_ops(unpacker, kymo_store_map_of(store, thread), node, &ops);
    unpacker->failed =
        unpacker->failed ||
        !kymo_block_page_expand(&page->blocks, &ops, NULL, n_inherited, node->end_ns) ||
        page->blocks.n_blocks - page->blocks.first_new != node->count;
    page->lacks = KYMO_PAGE_WHOLE;
    return TRUE;
}

KymoPage *kymo_store_decode_page(KymoStore *store, const KymoNode *node, sqlite3_stmt *row,
                                 int column, GError **error)
{
    KymoPlace place = node->place;
    g_auto(KymoUnpacker) unpacker = {0};
    const void *blob = sqlite3_column_blob(row, column);
    (place.stream == KYMO_STREAM_POINTS ? kymo_unpacker_init : kymo_unpacker_init_lazy)(
        &unpacker, store->zstd, blob, sqlite3_column_bytes(row, column));
    g_autoptr(KymoPage) page = g_rc_box_new0(KymoPage);
    page->node = *node;
    if (place.stream == KYMO_STREAM_POINTS)
        page->points = kymo_unpack_points(&unpacker, kymo_store_map_of(store, place.thread), node);
    else if (!decode_blocks(store, page, &unpacker, error))
        return NULL;
    if (unpacker.failed)
        return kymo_store_undecodable(store, place.thread, NULL, error);
    page->packed_notes = unpacker;
    page->bytes = g_steal_pointer(&unpacker.bytes);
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
    return add_ends(store, page, error) ? g_steal_pointer(&page) : NULL;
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
    page->notes =
        kymo_unpack_notes(&unpacker, kymo_store_map_of(store, thread), 1, FALSE, &page->n_notes);
    page->bytes = g_steal_pointer(&unpacker.bytes);
    return unpacker.failed ? kymo_store_undecodable(store, thread, NULL, error)
                           : g_steal_pointer(&page);
}

gint64 kymo_store_find_long_args(KymoStore *store, guint32 thread, gint64 ordinal, GError **error)
{
    return select_ordinal(store,
                          "SELECT ordinal FROM main.long_args WHERE thread = ?"
                          " AND ordinal BETWEEN ? AND ? ORDER BY ordinal",
                          thread, ordinal, G_MAXINT64, error);
}
