/* A trace that is on its way. After a crash or _exit(), the recorder finishes the trace when the
 * program has already gone, so whoever reads it next may come too soon. */
#pragma once

#include "schema/trace.h"

/* The paths of the recordings that were made for a trace, the oldest first. (transfer full) */
GPtrArray *kymo_find_recordings(const char *path);

/* Waits for recordings of that name that are being finished, and a moment for those that may be
 * about to. Fails if there is then a recording but no trace. */
gboolean kymo_await_trace(const char *path, GError **error);

/* kymo_await_trace(), then kymo_trace_open(): for a name that the user gave. */
KymoTrace *kymo_trace_open_latest(const char *path, GError **error);

/* Says that a recording for that name is unfinished and what to do, or is NULL. (transfer full) */
char *kymo_describe_unfinished(const char *path);
