/* What the files of the scan share. */
#pragma once

#include "schema/sql/scan.h"

/* A join starts a scan for each row, mostly in the page of the one before. */
static inline void kymo_sql_scan_put_blocks_aside(KymoSqlScan *scan)
{
    if (scan->blocks == NULL)
        return;
    g_clear_pointer(&scan->spare_blocks, kymo_block_cursor_free);
    scan->spare_blocks = g_steal_pointer(&scan->blocks);
}

static inline gboolean kymo_sql_scan_admits_descriptor(const KymoSqlScan *scan, guint32 descriptor)
{
    guint32 name_number = scan->filter.name_number;
    return (name_number == 0 || scan->catalog->name_numbers[descriptor] == name_number) &&
           kymo_sql_filter_admits(&scan->filter, KYMO_SQL_DESCRIPTOR, descriptor);
}

/* FALSE if the filter admits no other. */
gboolean kymo_sql_scan_next_thread(KymoSqlScan *scan);
