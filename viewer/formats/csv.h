/* CSV fields, quoted as in RFC 4180. */
#pragma once

#include <glib.h>

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. Empty text is quoted,
 * which tells it from a missing value. */
void kymo_csv_append_text(GString *out, const char *text);
