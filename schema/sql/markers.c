#include "schema/sql/table.h"

static gboolean next_marker(KymoSqlScan *scan, GError **error)
{
    return kymo_sql_scan_next_point(scan, KYMO_KIND_MARKER, error);
}

static const KymoSqlColumn *const columns[] = {
    &kymo_sql_pid,
    &kymo_sql_name,
    &kymo_sql_ts,
    &kymo_sql_point_text,
    &kymo_sql_tid,
    &kymo_sql_thread,
    &kymo_sql_descriptor,
    &kymo_sql_process,
    &kymo_sql_thread_id,
    &kymo_sql_seq,
    NULL,
};

const KymoSqlTable kymo_sql_markers = {"markers", KYMO_STREAM_POINTS, columns, KYMO_SQL_POINT_KEY,
                                       next_marker};
