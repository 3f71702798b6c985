#include "viewer/analysis/exact.h"

#include <math.h>

#include "viewer/analysis/units.h"

char *kymo_format_instant(gint64 ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    if (ns == 0)
        return g_strdup("0");
    guint64 rest = ns < 0 ? -(guint64)ns : (guint64)ns, scale = 1;
    gsize unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && rest / scale >= 1000; unit++)
        scale *= 1000;
    GString *text = g_string_new(ns < 0 ? "−" : "");
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, rest / scale);
    for (int digits = 0; (rest %= scale) != 0; digits++) {
        if (digits % 3 == 0)
            g_string_append_c(text, digits == 0 ? '.' : ' ');
        scale /= 10;
        g_string_append_c(text, (char)('0' + rest / scale));
    }
    g_string_append_printf(text, " %s", units[unit]);
    return g_string_free(text, FALSE);
}

static char *with_unit(const char *number, const char *unit)
{
    return g_strjoin(" ", number, unit, NULL);
}

char *kymo_format_reading(double value, const char *unit)
{
    if (isnan(value))
        return g_strdup("NaN");
    if (isinf(value))
        return g_strdup(value > 0 ? "∞" : "−∞");
    if (g_strcmp0(unit, "bytes") == 0 && value >= 0 && value < 0x1p63)
        return kymo_format_size(value);
    if (value == floor(value) && fabs(value) < 0x1p53)
        return kymo_format_value(&(KymoValue){KYMO_VALUE_INT, .integer = (gint64)value}, unit);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return with_unit(g_ascii_formatd(number, sizeof number, "%.6g", value), unit);
}

char *kymo_format_value(const KymoValue *value, const char *unit)
{
    if (value->type == KYMO_VALUE_INT) {
        g_autofree char *number = kymo_format_count(value->integer);
        return with_unit(number, unit);
    }
    if (value->type == KYMO_VALUE_REAL) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        return with_unit(g_ascii_formatd(number, sizeof number, "%.15g", value->real), unit);
    }
    return g_strdup(value->type == KYMO_VALUE_TEXT ? value->text : "");
}
