/* A scan through pages of points. */
#include "schema/sql/scan-private.h"

static gboolean admits_point(const KymoSqlScan *scan, guint32 descriptor)
{
    return scan->catalog->info->descriptors[descriptor].kind == scan->kind &&
           kymo_sql_scan_admits_descriptor(scan, descriptor);
}

/* NULL if the thread has nothing to give. */
static KymoPointCursor *open_points(const KymoSqlScan *scan)
{
    const KymoSqlRange *times = &scan->filter.ranges[KYMO_SQL_TS];
    gboolean has_some = scan->layer != KYMO_LAYER_BLOCKS;
    const GArray *series =
        has_some ? NULL : g_ptr_array_index(scan->catalog->series, scan->thread->id);
    for (guint i = 0; !has_some && i < series->len; i++)
        has_some = admits_point(scan, g_array_index(series, guint32, i));
    return has_some ? kymo_point_cursor_new(scan->catalog->trace, scan->thread->id, times->low,
                                            times->high)
                    : NULL;
}

/* FALSE at the end, or with *error set. */
static gboolean next_points(KymoSqlScan *scan, GError **error)
{
    while (scan->points == NULL ||
           !kymo_point_cursor_next_stretch(scan->points, &scan->reader, &scan->ahead, error)) {
        g_clear_pointer(&scan->points, kymo_point_cursor_free);
        if (*error != NULL || !kymo_sql_scan_next_thread(scan))
            return FALSE;
        scan->points = open_points(scan);
        scan->seq = -1;
    }
    return TRUE;
}

gboolean kymo_sql_scan_next_point(KymoSqlScan *scan, GError **error)
{
    KymoStretch *ahead = &scan->ahead;
    while (G_LIKELY(ahead->first < ahead->end) || next_points(scan, error)) {
        gint64 seq = scan->seq, time_ns = scan->time_ns;
        const KymoPoint *points = ahead->page->points, *found = NULL;
        guint32 index = ahead->first;
        for (; index < ahead->end && found == NULL; index++) {
            /* Every point is counted, so that seq does not depend on the filter. */
            seq = points[index].time_ns == time_ns ? seq + 1 : 0;
            time_ns = points[index].time_ns;
            if (admits_point(scan, points[index].descriptor))
                found = &points[index];
        }
        ahead->first = index;
        scan->seq = seq;
        scan->time_ns = time_ns;
        if (found != NULL) {
            scan->point = found;
            scan->descriptor = found->descriptor;
            return TRUE;
        }
    }
    return FALSE;
}
