/* Writes a trace, or a part of it, for other tools. Memory does not grow with its length. */
#pragma once

#include "viewer/formats/extract.h"

#define KYMO_EXPORT_FORMATS "chrome|perfetto|folded|sqlite|kymo"

gboolean kymo_is_export_format(const char *name);

/* output is replaced all at once, or left as it was. A format that is a stream is gzipped if the
 * name ends in .gz, and goes to stdout if the name is "-". */
gboolean kymo_export(const KymoExtract *extract, const char *name, const char *output,
                     GError **error);
