/* Sizes and times as people type them. */
#pragma once

#include <glib.h>

/* A number of bytes with an optional K, M or G. option is named in the error. */
gboolean kymo_parse_size(const char *option, const char *text, gint64 *bytes, GError **error);

/* Nanoseconds, or a number followed by ns, us, ms or s. */
gboolean kymo_parse_time(const char *option, const char *text, gint64 *ns, GError **error);

/* Sets "OPTION takes WANTED, not 'TEXT'", and returns FALSE. */
gboolean kymo_refuse_value(const char *option, const char *text, const char *wanted,
                           GError **error);
