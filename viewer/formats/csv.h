/* CSV fields, quoted as in RFC 4180. */
#pragma once

#include "viewer/analysis/sheet.h"

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. Empty text is quoted,
 * which tells it from a missing value. */
void kymo_csv_append_text(GString *out, const char *text);

/* A line of keys, then these rows, given as guint32. A tree's first column is its rows' depth.
 * (transfer full) */
char *kymo_csv_format_sheet(const KymoSheet *sheet, const GArray *rows);
