#include "viewer/formats/numbers.h"

#include <math.h>

void kymo_append_integer(GString *out, gint64 value)
{
    /* printf() would be half of an export's time. */
    char text[24], *digit = text + sizeof text;
    guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
    do
        *--digit = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        *--digit = '-';
    g_string_append_len(out, digit, text + sizeof text - digit);
}

void kymo_append_real(GString *out, double value)
{
    if (!isfinite(value)) {
        g_string_append(out, isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf");
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", value);
    if (g_ascii_strtod(text, NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    g_string_append(out, text);
    if (strpbrk(text, ".e") == NULL)
        g_string_append(out, ".0");
}
