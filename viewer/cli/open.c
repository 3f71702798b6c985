#include "viewer/cli/open.h"

#include "viewer/cli/terminal.h"
#include "viewer/formats/import.h"

#include <unistd.h>

#define ERASE_LINE "\r\033[K"

gboolean kymo_meter_show(double fraction, gpointer data)
{
    enum { PAUSE_US = 200000, MOST_SHOWN = 50 };
    KymoMeter *meter = data;
    gint64 now_us = g_get_monotonic_time();
    if (now_us < meter->due_us)
        return TRUE;
    if (meter->due_us != 0 && isatty(STDERR_FILENO)) {
        g_autofree char *base = g_path_get_basename(meter->path), *name = kymo_printable(base);
        g_autofree char *start =
            g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MOST_SHOWN));
        fprintf(stderr, ERASE_LINE "%s %s: %d%%", meter->is_export ? "Exporting" : "Importing",
                start, (int)(fraction * 100));
        meter->is_shown = TRUE;
    }
    meter->due_us = now_us + PAUSE_US;
    return TRUE;
}

void kymo_meter_clear(KymoMeter *meter)
{
    if (meter->is_shown)
        fputs(ERASE_LINE, stderr);
    meter->is_shown = FALSE;
}

gboolean kymo_prepare_operand(const char *path, GError **error)
{
    g_auto(KymoMeter) meter = {.path = path};
    return kymo_prepare_trace(path, kymo_meter_show, &meter, error);
}

KymoTrace *kymo_open_operand(const char *path, GError **error)
{
    return kymo_prepare_operand(path, error) ? kymo_trace_open(path, error) : NULL;
}
