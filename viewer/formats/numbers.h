/* Numbers for machines to read back exactly. They never follow the locale. */
#pragma once

#include <glib.h>

void kymo_append_integer(GString *out, gint64 value);

/* A whole number keeps its ".0"; what is not finite is "NaN", "Inf" or "-Inf". */
void kymo_append_real(GString *out, double value);
