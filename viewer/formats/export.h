/* Writes a trace, or a part of it, for other tools. Memory does not grow with its length. */
#pragma once

#include "viewer/formats/extract.h"

#define KYMO_EXPORT_FORMATS "chrome|perfetto|folded|sqlite|kymo"

gboolean kymo_is_export_format(const char *name);

/* name is the format's. output is replaced all at once, or left as it was. A stream is gzipped if
 * output ends in .gz, and goes to stdout if output is "-". */
gboolean kymo_export(const KymoExtract *extract, const char *name, const char *output,
                     GError **error);
