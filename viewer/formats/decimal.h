/* Decimal numbers, read without going through a double. */
#pragma once

#include "schema/model.h"

/* The number times 10^shift, rounded to the nearest integer. FALSE if text is not just a number,
 * or the result does not fit. */
gboolean kymo_parse_decimal(const char *text, int shift, gint64 *result);

enum { KYMO_REMAINDER_SCALE = 1000000 };

/* What kymo_parse_decimal() rounds away, in millionths of its last digit: the number less the
 * result. 0 for a number with an exponent. */
int kymo_decimal_remainder(const char *text, int shift);

/* An integer if it is written as one and fits, else a real. FALSE if it is not just a number. */
gboolean kymo_parse_number(const char *text, KymoValue *value);
