/* A walk through the blocks or points that a filter admits, thread by thread. */
#pragma once

#include "schema/intervals.h"
#include "schema/sql/filter.h"
#include "schema/stretches.h"

typedef struct {
    KymoSqlCatalog *catalog;
    KymoKind kind; /* its table's */
    KymoSqlFilter filter;
    guint32 next_thread, last_thread;
    guint32 next_lane;
    KymoLayer layer;
    KymoBlockCursor *blocks, *spare_blocks;
    KymoPointCursor *points;
    KymoPageReader reader;
    KymoStretch ahead;     /* the records of the page that are yet to come */
    gboolean sifts_blocks; /* the filter can tell a stretch's blocks apart */
    gboolean descends;     /* from the last thread to the first */
    gint64 n_below;        /* if so: the ordinals that it has yet to go through, before ahead */

    /* The current row. */
    const KymoThread *thread;
    guint32 descriptor;
    gint64 time_ns;
    gint64 seq;    /* tells apart a block's arguments, or a thread's points of one instant */
    guint32 index; /* of a block, in the page of ahead */
    const KymoBlock *block; /* of an interval */
    gboolean is_in_args;
    const KymoArg *arg;
    const KymoPoint *point;
    KymoInterval interval; /* block is then how it is stored, and thread is where it began */
} KymoSqlScan;

static inline const KymoDescriptor *kymo_sql_scan_get_descriptor(const KymoSqlScan *scan)
{
    return &scan->catalog->info->descriptors[scan->descriptor];
}

static inline const KymoPageBlock *kymo_sql_scan_get_block(const KymoSqlScan *scan)
{
    return &scan->ahead.page->blocks.blocks[scan->index];
}

/* Makes a block of ahead's page the current row. */
static inline gboolean kymo_sql_scan_take_block(KymoSqlScan *scan, guint32 index)
{
    const KymoBlockPage *page = &scan->ahead.page->blocks;
    scan->index = index;
    scan->descriptor = page->descriptors[page->blocks[index].code];
    scan->time_ns = page->blocks[index].start_ns;
    return TRUE;
}

/* The usual case of kymo_sql_scan_next_block(). FALSE if it is not that. */
static inline gboolean kymo_sql_scan_step(KymoSqlScan *scan)
{
    return G_LIKELY(scan->ahead.first < scan->ahead.end && !scan->sifts_blocks) &&
           kymo_sql_scan_take_block(scan, scan->ahead.first++);
}

static inline KymoStore *kymo_sql_scan_get_store(const KymoSqlScan *scan)
{
    return kymo_trace_get_store(scan->catalog->trace);
}

/* Drops all that the scan holds. */
void kymo_sql_scan_clear(KymoSqlScan *scan);

/* Drops the position and the filter. */
void kymo_sql_scan_reset(KymoSqlScan *scan);

/* Starts over, once the filter is set. */
void kymo_sql_scan_start(KymoSqlScan *scan);

/* Makes a scan that has just started go through a layer's threads. Later calls do nothing. */
void kymo_sql_scan_enter_layer(KymoSqlScan *scan, KymoLayer layer);

/* Starts over with one block as the only row, if that is in the page of the last. A join mostly
 * asks for such a one. */
gboolean kymo_sql_scan_jump(KymoSqlScan *scan, gint64 block_id);

/* FALSE at the end, or with *error set; error is not NULL. Blocks come in order of id. */
gboolean kymo_sql_scan_next_block(KymoSqlScan *scan, GError **error);
gboolean kymo_sql_scan_previous_block(KymoSqlScan *scan, GError **error); /* if it descends */
gboolean kymo_sql_scan_next_block_with_args(KymoSqlScan *scan, GError **error);
gboolean kymo_sql_scan_next_point(KymoSqlScan *scan, GError **error);
gboolean kymo_sql_scan_next_interval(KymoSqlScan *scan, GError **error);
