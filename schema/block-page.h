/* A page of blocks: stored as a thread's begins and ends, and used as an array of blocks. */
#pragma once

#include "schema/values.h"

enum { KYMO_PAGE_OPS = 65000 };

/* An op is one of these, or a begin: KYMO_FIRST_CODE plus an index into the page's dictionary. */
enum { KYMO_OP_END, KYMO_OP_CUT /* the end of an unfinished block */, KYMO_FIRST_CODE };

/* Pages keep clock ticks: rounding each to nanoseconds would add noise that does not compress. */
typedef struct {
    gint64 first_ns;
    guint32 fraction; /* of a nanosecond after first_ns, in 2^32ths */
    guint64 rate;     /* nanoseconds a tick, in 2^32ths */
} KymoClockLine;

#define KYMO_RATE_OF_NS (G_GUINT64_CONSTANT(1) << 32)

static inline gint64 kymo_clock_line_at(const KymoClockLine *line, guint64 ticks)
{
    return line->first_ns + (gint64)((ticks * line->rate + line->fraction) >> 32);
}

/* The most ticks that one page can span. */
static inline guint64 kymo_clock_line_reach(const KymoClockLine *line)
{
    return MIN(G_MAXUINT32, (G_MAXUINT64 - G_MAXUINT32) / MAX(line->rate, 1));
}

typedef struct {
    KymoClockLine line;
    guint16 *ops;
    guint32 *steps; /* ticks since the op before */
    guint32 n_ops;
    guint32 *dictionary; /* descriptors, by op; the first two are unused */
    guint32 n_codes;
} KymoOps;

enum {
    KYMO_BLOCK_UNFINISHED = KYMO_OP_CUT,
    KYMO_BLOCK_OPEN = 2, /* it ends in a later page */
};

typedef struct {
    gint64 start_ns, end_ns;
    guint32 code;   /* an index into the page's descriptors */
    guint32 parent; /* an index into the page's blocks */
    guint32 depth;
    guint32 flags;
} KymoPageBlock;

/* blocks[0] stands for no block. Then come those that were open when the page began, outermost
 * first, and from first_new those that began in it. Zero it before the first use. */
typedef struct {
    KymoPageBlock *blocks;
    guint32 first_new, n_blocks, capacity;
    guint32 *descriptors;
    guint32 n_codes;
    guint32 *open; /* open[1] to open[n_open] are open at its end, outermost first */
    guint32 n_open;
    const char **labels; /* by block, or NULL if no block has one */
} KymoBlockPage;

/* The index of the block that an op begins at a depth. Before that op there are as many more begins
 * than ends as the depth has grown. */
static inline guint32 kymo_index_of_begin(guint32 op, guint32 depth, guint32 n_inherited)
{
    return 1 + n_inherited + (op + depth - n_inherited) / 2;
}

void kymo_block_page_clear(KymoBlockPage *page);

/* FALSE if the ops do not nest, or name no descriptor. inherited may be NULL, and given later. */
gboolean kymo_block_page_expand(KymoBlockPage *page, const KymoOps *ops, const KymoBlock *inherited,
                                guint32 n_inherited, gint64 end_ns);

void kymo_block_page_inherit(KymoBlockPage *page, const KymoBlock *inherited);

/* The first block that begins at a time or after it, or n_blocks. */
guint32 kymo_block_page_find(const KymoBlockPage *page, gint64 time_ns);

/* Takes the labels from notes, and borrows their texts. */
void kymo_block_page_label(KymoBlockPage *page, const KymoNote *notes, gsize n_notes);
void kymo_block_page_set_label(KymoBlockPage *page, guint32 block, const char *text);

static inline gboolean kymo_block_page_is_long(const KymoBlockPage *page, guint32 block)
{
    return block < page->first_new || page->blocks[block].flags & KYMO_BLOCK_OPEN;
}

guint64 kymo_ops_count_ticks(const KymoOps *ops);
guint32 kymo_ops_count_begins(const KymoOps *ops);

void kymo_pack_ops(KymoPacker *packer, const KymoOps *ops, gint64 start_ns);

/* Fills ops with new arrays, also on failure. */
void kymo_unpack_ops(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node,
                     KymoOps *ops);
void kymo_ops_clear(KymoOps *ops);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoOps, kymo_ops_clear)
