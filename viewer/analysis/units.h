/* Quantities as text for people, the same in every locale. Every result is (transfer full). */
#pragma once

#include <glib.h>

/* Three significant digits: "850 ns", "1.25 µs", "33.0 ms", "2 min 05 s", "3 h 20 min". */
char *kymo_format_duration(double ns);

/* A length in a trace of that weight_scale: a duration, or a weight such as "1,200" or "0.25". */
char *kymo_format_amount(double length, gint64 weight_scale);

/* "1,234,567" */
char *kymo_format_count(gint64 count);

/* "1 block", "1,200 blocks" */
char *kymo_format_quantity(gint64 count, const char *singular, const char *plural);

/* "512 B", "1.50 MiB" */
char *kymo_format_size(double bytes);

/* "12.5%" for 0.125; "<0.1%" for what is small but not nothing. */
char *kymo_format_share(double share);
