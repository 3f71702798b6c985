/* Opens what a user names as a trace. A file of another format is imported first. */
#pragma once

#include "schema/trace.h"

/* Shows on a terminal how far the import or export of a file is. Start with (KymoMeter){path}. */
typedef struct {
    const char *path;
    gboolean is_export;
    gint64 due_us;
    gboolean is_shown;
} KymoMeter;

gboolean kymo_meter_show(double fraction, gpointer data); /* data is the meter */
void kymo_meter_clear(KymoMeter *meter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoMeter, kymo_meter_clear)

/* After it, kymo_trace_open() takes the path. */
gboolean kymo_prepare_operand(const char *path, GError **error);

KymoTrace *kymo_open_operand(const char *path, GError **error);
