/* What the files of the store share. */
#pragma once

#include "schema/intervals.h"
#include "schema/store.h"

struct KymoStore {
    sqlite3 *db;
    KymoStatements *statements;
    const KymoTraceInfo *info;
    const KymoIdMap *maps;
    ZSTD_DCtx *zstd;
    GHashTable *entries;
    GQueue by_use; /* the most recent first */
    gsize bytes;
    KymoPage *passing; /* the last page of a scan, which a join looks into next */
    GHashTable *long_blocks;
    gsize text_bytes;
    gboolean follows; /* a growing recording, so what a flight has dropped is passed over */
};

static inline const KymoIdMap *kymo_store_map_of(const KymoStore *store, guint32 thread)
{
    /* Lanes are written after any merge, so they use the trace's own ids. */
    return &store->maps[kymo_lane_of(store->info, thread) ? 0
                                                          : store->info->threads[thread].process];
}

static inline guint32 kymo_store_row_of(const KymoStore *store, guint32 thread)
{
    guint32 layer_row = store->info->threads[thread].layer_row;
    return layer_row != 0 ? layer_row : thread;
}

/* Both return NULL. The second passes on the failure to read a blob, or else says that it makes no
 * sense. */
gpointer kymo_store_damaged(KymoStore *store, guint32 thread, const char *what, GError **error);
gpointer kymo_store_undecodable(KymoStore *store, guint32 thread, GError *failure, GError **error);

/* A set of KymoBlock, by thread and ordinal. */
GHashTable *kymo_long_blocks_new(void);

/* As kymo_store_dup_stack(). Blocks with ordinals below keep_below are likely to be wanted again.
 * (transfer full) */
GArray *kymo_store_read_stack(KymoStore *store, guint32 thread, gint64 innermost, gint64 keep_below,
                              GError **error);

/* How many blocks are in the stack of a long block, or -1 with error set. */
gint64 kymo_store_measure_stack(KymoStore *store, guint32 thread, gint64 innermost, GError **error);

/* From a column of the row. A page of blocks lacks all of KymoPageParts. (transfer full) */
KymoPage *kymo_store_decode_page(KymoStore *store, const KymoNode *node, sqlite3_stmt *row,
                                 int column, GError **error);

/* The memory that a whole page takes. */
gsize kymo_page_count_bytes(const KymoPage *page);
