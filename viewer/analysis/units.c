#include "viewer/analysis/units.h"

#include <math.h>

/* The smallest unit is whole when the value is; the others get three significant digits. */
static char *format_scaled(double value, double step, const char *const *units)
{
    int unit = 0;
    for (; fabs(value) >= 999.5 && units[unit + 1] != NULL; unit++)
        value /= step;

    const char *format = fabs(value) < 9.995 ? "%.2f" : "%.1f";
    if (fabs(value) >= 99.95 || (unit == 0 && value == floor(value)))
        format = "%.0f";
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, format, value);
    return g_strconcat(number, " ", units[unit], NULL);
}

char *kymo_format_duration(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s", NULL};
    double seconds = round(fabs(ns) / 1e9);
    if (!isfinite(ns) || seconds < 100)
        return format_scaled(ns, 1000, units);

    const char *sign = ns < 0 ? "-" : "";
    if (seconds < 3600)
        return g_strdup_printf("%s%.0f min %02.0f s", sign, floor(seconds / 60), fmod(seconds, 60));
    double minutes = round(seconds / 60);
    return g_strdup_printf("%s%.0f h %02.0f min", sign, floor(minutes / 60), fmod(minutes, 60));
}

char *kymo_format_count(gint64 count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT, count);
    gssize first_digit = count < 0;
    for (gssize at = (gssize)text->len - 3; at > first_digit; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *kymo_format_amount(double length, gint64 weight_scale)
{
    if (weight_scale == 0)
        return kymo_format_duration(length);
    double weight = length / (double)weight_scale;
    if (fabs(weight) >= 1e5 || weight == floor(weight))
        return kymo_format_count(llround(weight));
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(number, sizeof number, "%.6g", weight));
}

char *kymo_format_quantity(gint64 count, const char *singular, const char *plural)
{
    g_autofree char *number = kymo_format_count(count);
    return g_strconcat(number, " ", count == 1 ? singular : plural, NULL);
}

char *kymo_format_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    return format_scaled(bytes, 1024, units);
}

char *kymo_format_share(double share)
{
    if (share > 0 && share < 0.0005)
        return g_strdup("<0.1%");
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(number, sizeof number, "%.1f", 100 * share), "%", NULL);
}
