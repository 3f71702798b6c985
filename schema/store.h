/* Reads and decodes rows of nodes and long_blocks, keeping the most recently used. */
#pragma once

#include "schema/block-page.h"
#include "schema/runs.h"
#include "schema/totals.h"

/* A decoded page. Its long blocks have their true ends and labels. */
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
