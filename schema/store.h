/* Reads and decodes rows of nodes and long_blocks, keeping the most recently used. */
#pragma once

#include "schema/block-page.h"
#include "schema/runs.h"
#include "schema/totals.h"

/* What a page of blocks can be without, since each costs as much as all the rest. */
typedef enum {
    KYMO_PAGE_INHERITED = 1, /* inherited, and those blocks' starts and descriptors */
    KYMO_PAGE_ARGS = 2,      /* notes, which may leave out labels */
    KYMO_PAGE_LABELS = 4,    /* of the blocks that begin in it */
    KYMO_PAGE_ENDS = 8,      /* the true ends, flags and labels of long blocks, and open_self_ns */
    KYMO_PAGE_WHOLE = 15,
} KymoPageParts;

/* A decoded page. */
typedef struct {
    KymoNode node;
    KymoBlockPage blocks;
    KymoBlock *inherited; /* by depth; their texts are in texts */
    gint64 *open_self_ns; /* by depth, of the blocks that are open at its end */
    KymoNote *notes;
    gsize n_notes;
    KymoPoint *points;
    gint64 *children_ns; /* by block; made on first use */
    guint8 *bytes;
    GStringChunk *texts;
    KymoPageParts lacks;
    guint32 n_ended; /* open blocks above this depth have their ends, even if others lack */
    KymoUnpacker packed_notes; /* borrows bytes */
} KymoPage;

void kymo_page_unref(KymoPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoPage, kymo_page_unref)

static inline gint64 kymo_page_ordinal(const KymoPage *page, guint32 index)
{
    guint32 first_new = page->blocks.first_new;
    if (index >= first_new)
        return page->node.first_ordinal + (index - first_new);
    return index > 0 ? page->inherited[index - 1].ordinal : KYMO_NO_BLOCK;
}

/* page may be NULL. */
static inline gboolean kymo_page_has_start(const KymoPage *page, guint32 thread, gint64 ordinal)
{
    return page != NULL && page->node.place.thread == thread &&
           page->node.place.stream == KYMO_STREAM_BLOCKS && ordinal >= page->node.first_ordinal &&
           ordinal - page->node.first_ordinal < page->node.count;
}

void kymo_page_add_up_children(KymoPage *page);

/* A long block must have its end. */
static inline gint64 kymo_page_self_time(KymoPage *page, guint32 index)
{
    const KymoPageBlock *block = &page->blocks.blocks[index];
    if (G_UNLIKELY(index < page->blocks.first_new))
        return page->inherited[block->depth].self_ns;
    if (G_UNLIKELY(block->flags & KYMO_BLOCK_OPEN))
        return page->open_self_ns[block->depth];
    if (G_UNLIKELY(page->children_ns == NULL))
        kymo_page_add_up_children(page);
    return block->end_ns - block->start_ns - page->children_ns[index];
}

typedef struct KymoStore KymoStore;

/* Borrows both. maps are by process id, and maps[0] changes no id. */
KymoStore *kymo_store_new(sqlite3 *db, const KymoTraceInfo *info, const KymoIdMap *maps);
void kymo_store_free(KymoStore *store);

/* Moves on to a later reading of a recording, and forgets what that may have changed. */
void kymo_store_adopt(KymoStore *store, const KymoTraceInfo *info, const KymoIdMap *maps);

const KymoTraceInfo *kymo_store_get_info(const KymoStore *store);

/* The thread's first_page, or a later one if a flight that it follows has dropped more since. */
gint64 kymo_store_find_first_page(KymoStore *store, guint32 thread, KymoStream stream);

KymoStore *kymo_trace_get_store(KymoTrace *trace);
const KymoIdMap *kymo_trace_get_id_map(const KymoTrace *trace, guint32 process);

/* While it lives, reads share one transaction instead of locking the file each. NULL if that
 * failed, which the next read will report. (transfer full) */
sqlite3_stmt *kymo_store_hold(KymoStore *store);

/* Starts on a blob that a statement has selected. */
void kymo_store_unpack(KymoStore *store, sqlite3_stmt *row, int column, KymoUnpacker *unpacker);

/* FALSE without error if there is none, which is an error only at level 0. */
gboolean kymo_store_find_node(KymoStore *store, KymoPlace place, KymoNode *node, GError **error);

/* They last until the store is next used. (transfer none) */
const KymoRuns *kymo_store_get_runs(KymoStore *store, KymoPlace place, GError **error);

/* What is kept of a node, which it takes no reading to find out. */
typedef struct {
    gboolean has_runs, has_page;
    gboolean was_decoded;      /* its page, whether or not that was kept */
    const KymoRuns *fine_runs; /* or NULL; they last until the store is next used */
    gint64 fine_cell_ns;
} KymoKept;

KymoKept kymo_store_peek(KymoStore *store, KymoPlace place);

/* Takes runs that were made from a page, as a finer summary of it than the stored one. */
void kymo_store_keep_fine_runs(KymoStore *store, KymoPlace place, KymoRuns *runs, gint64 cell_ns);

/* NULL without error if the node has none. (transfer full) */
KymoTotals *kymo_store_dup_totals(KymoStore *store, KymoPlace place, GError **error);

/* keep: it is likely to be wanted again. (transfer full) */
KymoPage *kymo_store_ref_page(KymoStore *store, KymoPlace place, gboolean keep, GError **error);

/* The same, but unless it is kept it may lack any of KymoPageParts. (transfer full) */
KymoPage *kymo_store_ref_bare_page(KymoStore *store, KymoPlace place, gboolean keep,
                                   GError **error);

/* The bare page that a scan read last, if that block begins in it, or else NULL. (transfer full) */
KymoPage *kymo_store_ref_passing(KymoStore *store, guint32 thread, gint64 ordinal);

/* Adds those of the parts that the page lacks. */
gboolean kymo_store_complete_page(KymoStore *store, KymoPage *page, KymoPageParts parts,
                                  GError **error);

/* Gives its end to one open block that begins in the page. */
gboolean kymo_store_complete_block(KymoStore *store, KymoPage *page, guint32 index, GError **error);

/* Reads a finished trace's pages in order with one statement, and keeps none. Zero it first. */
typedef struct {
    sqlite3_stmt *row;
    KymoPlace next;
} KymoPageReader;

/* As kymo_store_ref_bare_page(). (transfer full) */
KymoPage *kymo_store_read_on(KymoStore *store, KymoPageReader *reader, KymoPlace place,
                             GError **error);

/* The open blocks of a thread whose pages a flight recording has all dropped, as a page that only
 * inherits them. NULL without error if there are none. (transfer full) */
KymoPage *kymo_store_dup_pageless_blocks(KymoStore *store, guint32 thread, GError **error);

/* A long block and those around it, outermost first, as KymoBlock. Their texts last until the
 * store is next used. (transfer full) */
GArray *kymo_store_dup_stack(KymoStore *store, guint32 thread, gint64 innermost, GError **error);

/* The first stored arguments of a long block from page *seq on, as a page that has only notes.
 * Moves *seq past them. NULL without error if there are none. (transfer full) */
KymoPage *kymo_store_next_long_args(KymoStore *store, guint32 thread, gint64 ordinal, gint64 *seq,
                                    GError **error);

/* The first long block from an ordinal on that has arguments; G_MAXINT64 if none has, or with error
 * set. */
gint64 kymo_store_find_long_args(KymoStore *store, guint32 thread, gint64 ordinal, GError **error);

/* Calls visit for the stream's nodes in time order, going down into a node's children where it
 * answers KYMO_DESCEND or the node is not stored. */
typedef enum { KYMO_GO_ON, KYMO_DESCEND, KYMO_STOP } KymoVisit;
typedef KymoVisit (*KymoVisitor)(const KymoNode *node, gpointer data, GError **error);
gboolean kymo_store_walk(KymoStore *store, guint32 thread, KymoStream stream, KymoVisitor visit,
                         gpointer data, GError **error);

/* Reads a row selected as KYMO_NODE_COLUMNS. FALSE if it is impossible. */
#define KYMO_NODE_COLUMNS "ts, end_ts, count, first_ordinal, open_before, open_after, grain"
enum { KYMO_N_NODE_COLUMNS = 7 };
gboolean kymo_node_from_row(KymoNode *node, KymoPlace place, sqlite3_stmt *row);
