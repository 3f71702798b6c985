/* Times and values as text with all their digits. Every result is (transfer full). */
#pragma once

#include "schema/model.h"

/* "0", "850 ns", "1.5 ms", "12.000 25 s" */
char *kymo_format_instant(gint64 ns);

/* A counter's value: "1,200", "0.25 ms", "1.50 MiB" for the unit "bytes". unit may be NULL. */
char *kymo_format_reading(double value, const char *unit);

/* An argument's value. */
char *kymo_format_value(const KymoValue *value, const char *unit);
