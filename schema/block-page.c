#include "schema/block-page.h"

#include "schema/columns.h"

#include <string.h>

void kymo_block_page_clear(KymoBlockPage *page)
{
    g_free(page->blocks);
    g_free(page->descriptors);
    g_free(page->open);
    g_free((gpointer)page->labels);
    *page = (KymoBlockPage){0};
}

KYMO_VECTORISED guint64 kymo_ops_count_ticks(const KymoOps *ops)
{
    guint64 ticks = 0;
    for (guint32 i = 0; i < ops->n_ops; i++)
        ticks += ops->steps[i];
    return ticks;
}

KYMO_VECTORISED guint32 kymo_ops_count_begins(const KymoOps *ops)
{
    guint16 count = 0;
    G_STATIC_ASSERT(KYMO_PAGE_OPS <= G_MAXUINT16);
    for (guint32 i = 0; i < ops->n_ops; i++)
        count += ops->ops[i] >= KYMO_FIRST_CODE;
    return count;
}

KYMO_VECTORISED static guint16 find_highest_code(const KymoOps *ops)
{
    guint16 highest = 0;
    for (guint32 i = 0; i < ops->n_ops; i++)
        highest = MAX(highest, ops->ops[i]);
    return highest;
}

void kymo_block_page_inherit(KymoBlockPage *page, const KymoBlock *inherited)
{
    for (guint32 i = 1; i < page->first_new; i++) {
        page->blocks[i].start_ns = inherited[i - 1].start_ns;
        page->descriptors[page->blocks[i].code] = inherited[i - 1].descriptor;
    }
}

static void start_page(KymoBlockPage *page, const KymoOps *ops, guint32 n_begins,
                       const KymoBlock *inherited, guint32 n_inherited)
{
    /* One more for blocks[0], and one that each end writes past the last. */
    guint32 needed = n_inherited + n_begins + 2;
    if (needed > page->capacity) {
        kymo_block_page_clear(page);
        page->capacity = needed + needed / 64;
        page->blocks = g_new(KymoPageBlock, page->capacity);
        page->open = g_new(guint32, page->capacity);
    }
    g_clear_pointer(&page->labels, g_free);
    page->n_codes = ops->n_codes + n_inherited;
    page->descriptors = g_renew(guint32, page->descriptors, page->n_codes);
    memcpy(page->descriptors, ops->dictionary, ops->n_codes * sizeof(guint32));
    page->blocks[0] = (KymoPageBlock){0};
    page->open[0] = 0;
    for (guint32 i = 0; i < n_inherited; i++) {
        page->descriptors[ops->n_codes + i] = 0;
        page->blocks[i + 1] = (KymoPageBlock){0, 0, ops->n_codes + i, i, i, 0};
        page->open[i + 1] = i + 1;
    }
    page->first_new = n_inherited + 1;
    if (inherited != NULL)
        kymo_block_page_inherit(page, inherited);
}

gboolean kymo_block_page_expand(KymoBlockPage *page, const KymoOps *ops, const KymoBlock *inherited,
                                guint32 n_inherited, gint64 end_ns)
{
    const guint16 *codes = ops->ops;
    const guint32 *steps = ops->steps, n_ops = ops->n_ops;
    if (find_highest_code(ops) >= ops->n_codes)
        return FALSE;
    start_page(page, ops, kymo_ops_count_begins(ops), inherited, n_inherited);

    /* Whether a begin or an end comes next is as good as random, so nothing branches on it. */
    KymoPageBlock *restrict blocks = page->blocks;
    guint32 *restrict open = page->open;
    const guint64 rate = ops->line.rate;
    const gint64 first_ns = ops->line.first_ns;
    guint64 elapsed = ops->line.fraction, next = page->first_new;
    gint64 depth = n_inherited;
    for (guint32 i = 0; i < n_ops; i++) {
        elapsed += steps[i] * rate;
        gint64 time_ns = first_ns + (gint64)(elapsed >> 32);
        guint64 code = codes[i], begins = code >= KYMO_FIRST_CODE, top = open[depth];
        KymoPageBlock *ended = &blocks[top & (begins - 1)];
        ended->end_ns = time_ns;
        ended->flags = code;
        blocks[next].start_ns = time_ns;
        blocks[next].code = code;
        blocks[next].parent = top;
        blocks[next].depth = depth;
        open[depth + 1] = next;
        next += begins;
        depth += (gint64)(2 * begins) - 1;
        if (G_UNLIKELY((guint64)depth > KYMO_MAX_DEPTH))
            return FALSE;
    }

    blocks[0] = (KymoPageBlock){0};
    page->n_blocks = next;
    page->n_open = depth;
    for (guint32 i = 1; i <= page->n_open; i++) {
        blocks[open[i]].end_ns = end_ns;
        blocks[open[i]].flags = KYMO_BLOCK_OPEN;
    }
    return TRUE;
}

guint32 kymo_block_page_find(const KymoBlockPage *page, gint64 time_ns)
{
    guint32 low = 1;
    for (guint32 high = page->n_blocks; low < high;) {
        guint32 middle = low + (high - low) / 2;
        if (page->blocks[middle].start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void kymo_block_page_set_label(KymoBlockPage *page, guint32 block, const char *text)
{
    if (page->labels == NULL)
        page->labels = g_new0(const char *, page->n_blocks);
    page->labels[block] = text;
}

void kymo_block_page_label(KymoBlockPage *page, const KymoNote *notes, gsize n_notes)
{
    for (gsize i = 0; i < n_notes; i++)
        if (notes[i].arg.key == KYMO_LABEL)
            kymo_block_page_set_label(page, notes[i].block, notes[i].arg.value.text);
}

void kymo_pack_ops(KymoPacker *packer, const KymoOps *ops, gint64 start_ns)
{
    kymo_pack_signed(packer, ops->line.first_ns - start_ns);
    kymo_pack_number(packer, ops->line.fraction);
    kymo_pack_number(packer, ops->line.rate);
    kymo_pack_number(packer, ops->n_codes - KYMO_FIRST_CODE);
    for (guint32 code = KYMO_FIRST_CODE; code < ops->n_codes; code++)
        kymo_pack_number(packer, ops->dictionary[code]);
    kymo_pack_number(packer, ops->n_ops);
    kymo_pack_column16(packer, ops->ops, ops->n_ops);
    kymo_pack_column32(packer, ops->steps, ops->n_ops);
}

void kymo_unpack_ops(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node,
                     KymoOps *ops)
{
    ops->line.first_ns = kymo_unpack_time(unpacker, node->start_ns);
    ops->line.fraction = kymo_unpack_at_most(unpacker, G_MAXUINT32);
    ops->line.rate = kymo_unpack_number(unpacker);
    ops->n_codes = KYMO_FIRST_CODE + kymo_unpack_at_most(unpacker, KYMO_PAGE_OPS);
    ops->dictionary = g_new0(guint32, ops->n_codes);
    for (guint32 code = KYMO_FIRST_CODE; code < ops->n_codes; code++)
        ops->dictionary[code] = kymo_unpack_descriptor(unpacker, map);
    ops->n_ops = kymo_unpack_at_most(unpacker, KYMO_PAGE_OPS);
    ops->ops = g_new(guint16, ops->n_ops);
    ops->steps = g_new(guint32, ops->n_ops);
    kymo_unpack_column16(unpacker, ops->ops, ops->n_ops);
    kymo_unpack_column32(unpacker, ops->steps, ops->n_ops);

    guint64 ticks = kymo_ops_count_ticks(ops);
    unpacker->failed |= ticks > kymo_clock_line_reach(&ops->line) ||
                        ops->line.first_ns < node->start_ns ||
                        kymo_clock_line_at(&ops->line, ticks) > node->end_ns;
}

void kymo_ops_clear(KymoOps *ops)
{
    g_free(ops->ops);
    g_free(ops->steps);
    g_free(ops->dictionary);
}
