/* A recording's bookmarks and their notes. They are kept in the user's data folder, so the trace is
 * never written to, and they follow it when it is moved or copied. */
#pragma once

#include "schema/trace.h"

typedef struct {
    gint64 from_ns, to_ns; /* equal for an instant */
    char *note;
} KymoBookmark;

/* KymoBookmark rows in order of time. (transfer full) */
GArray *kymo_bookmarks_load(const KymoTraceInfo *info, GError **error);

/* Adds or changes the bookmark of this range, or removes it if its note is NULL. What another
 * window saved meanwhile is kept. */
gboolean kymo_bookmarks_save(const KymoTraceInfo *info, const KymoBookmark *bookmark,
                             GError **error);
