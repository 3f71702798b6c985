/* Makes what real programs write fit for a strict parser: a bare NaN becomes null, and a bare
 * Infinity 1e999, in either case and also as inf. In a string, a zero becomes its symbol U+2400,
 * and half of a surrogate pair U+FFFD. */
#pragma once

#include <glib.h>

/* It leaves about this many bytes for the next call, and looks as far past the last. */
enum { KYMO_FILTER_LOOKAHEAD = 16 };

/* Zero it before the first use. */
typedef struct {
    gboolean in_string;
    gboolean is_all_string; /* the last piece began and ended in one string */
    gint64 n_lines;         /* that have ended */
} KymoJsonFilter;

/* Filters the bytes up to end, or a few more or less, and moves *in past them. out needs room for
 * twice as many and the lookahead. Returns how many it wrote. */
gsize kymo_json_filter(KymoJsonFilter *filter, const char **in, const char *end, char *out);
