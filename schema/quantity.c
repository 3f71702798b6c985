#include "schema/quantity.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *suffix;
    gint64 factor;
} Unit;

/* A long double holds every 64-bit integer, and the programs that call this leave LC_NUMERIC alone.
 */
static gboolean parse_scaled(const char *text, const Unit *units, gint64 *result)
{
    char *suffix = NULL;
    long double number = strtold(text, &suffix);
    for (const Unit *unit = units; suffix != text && unit->suffix != NULL; unit++) {
        long double value = roundl(number * (long double)unit->factor);
        if (g_ascii_strcasecmp(suffix, unit->suffix) == 0 && fabsl(value) < 0x1p63L) {
            *result = (gint64)value;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean kymo_refuse_value(const char *option, const char *text, const char *wanted, GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s takes %s, not '%s'", option,
                wanted, text);
    return FALSE;
}

gboolean kymo_parse_size(const char *option, const char *text, gint64 *bytes, GError **error)
{
    static const Unit units[] = {{"", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}, {0}};
    return (parse_scaled(text, units, bytes) && *bytes > 0) ||
           kymo_refuse_value(option, text, "a size such as 4096, 512K, 64M or 2G", error);
}

gboolean kymo_parse_time(const char *option, const char *text, gint64 *ns, GError **error)
{
    static const Unit units[] = {{"", 1},         {"ns", 1},         {"us", 1000}, {"µs", 1000},
                                 {"ms", 1000000}, {"s", 1000000000}, {0}};
    return parse_scaled(text, units, ns) ||
           kymo_refuse_value(option, text, "nanoseconds, or a time such as 250us, 33ms or 1.5s",
                             error);
}
