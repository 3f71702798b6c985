/* Saving what is made from a trace. */
#pragma once

#include <glib.h>

/* Of a database that `kymo export` wrote: "KYMX". */
#define KYMO_EXPORT_APPLICATION_ID 0x4b594d58

/* Fails if path holds a trace, a database that is not an export, or anything but a regular file.
 * The error starts with path. */
gboolean kymo_save_check(const char *path, GError **error);

/* After that check, replaces path all at once, or leaves it as it was. */
gboolean kymo_save_file(const char *path, const void *bytes, gsize size, GError **error);
