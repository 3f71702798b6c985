/* Saving what is made from a trace. */
#pragma once

#include <glib.h>

/* Replaces path all at once, or leaves it as it was. It refuses to replace a trace, or anything
 * but a regular file. The error starts with path. */
gboolean kymo_save_file(const char *path, const void *bytes, gsize size, GError **error);
