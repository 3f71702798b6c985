/* How to record. Programs and `kymo record` both say it through environment variables. */
#pragma once

#include "sdk/perf/plan.h"

#include <glib.h>

enum { KYMO_LEAST_FLIGHT_BYTES = 256 << 10 };

typedef struct {
    const char *spool_folder;
    gint64 buffer_bytes;
    gint64 flight_bytes; /* 0 to keep everything */
    gboolean never_wait;
    gboolean starts_paused;
    gboolean avoid_counter;
    GString *rules;     /* as the spool holds them */
    char *trigger_glob; /* or NULL */
    gint64 trigger_ns;
    gint64 min_call_ns;
    gboolean traces_switches, samples;
    KymoPerfPlan perf; /* only its events */
} KymoSettings;

/* Also moves this process to the CPUs and the priority that were asked for. */
gboolean kymo_settings_load(KymoSettings *settings, GError **error);
void kymo_settings_clear(KymoSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoSettings, kymo_settings_clear)

/* The pattern with its %p and %t filled in; an empty one gives PROGRAM-TIME-PID.kymo.
 * (transfer full) */
char *kymo_expand_output(const char *pattern, const char *program, int pid);
