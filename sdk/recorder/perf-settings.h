/* What a recording is asked to take from perf events, and what came of asking. */
#pragma once

#include "schema/writer.h"
#include "sdk/recorder/profiler.h"
#include "sdk/recorder/settings.h"

/* Part of kymo_settings_load(). It adds the rules that choose the counted blocks. */
gboolean kymo_perf_settings_load(KymoSettings *settings, GError **error);

/* Puts the plan into the spool and starts the layers, before the process runs. */
void kymo_perf_settings_apply(const KymoSettings *settings, KymoPerfPlan *plan,
                              KymoProfiler *profiler, int pid);

/* The descriptor of each count. Zero it before the first use. */
typedef struct {
    guint32 keys[KYMO_COUNT_SLOTS];
    guint32 failures; /* the plan's items that the trace says are missing */
} KymoCountKeys;

/* Keeps the trace in step with the plan: the counts' descriptors, and the warning. */
void kymo_count_keys_update(KymoCountKeys *keys, const KymoPerfPlan *plan, KymoWriter *writer);
