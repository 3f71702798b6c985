/* Shorter forms of a demangled C++ name, whose start is often the same for thousands of functions.
 */
#pragma once

#include <glib.h>

/* For a name in a table or a heading. */
#define KYMO_LONGEST_LISTED_NAME 72

/* The next shorter form, or NULL if there is none or this is no such name. Template arguments go
 * first, then parameters and the result's type, then one outer scope at a time. (transfer full) */
char *kymo_name_shorten_once(const char *name);

/* The first form with at most that many bytes, or else the last. (transfer full) */
char *kymo_name_shorten(const char *name, gsize most_bytes);
