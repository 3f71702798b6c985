/* Descriptors with their modes at one time: a trace's, or a running program's. It never changes
 * once it is made, so any thread may read it. */
#pragma once

#include "schema/modes.h"
#include "schema/trace.h"
#include "viewer/analysis/sheet.h"

/* The arrays count from 1. A descriptor's id is that in the trace, or 0 if it has none. */
typedef struct {
    guint32 count;
    const KymoDescriptor *descriptors;
    guint8 *modes;
    const guint32 *keys; /* by which a running program knows them, or NULL */
    GBytes *owner;       /* of descriptors and keys */
} KymoSwitches;

/* Copies modes. */
KymoSwitches *kymo_switches_new(const KymoSwitches *fields);
KymoSwitches *kymo_switches_new_for_trace(const KymoTraceInfo *info, const guint8 *modes);
KymoSwitches *kymo_switches_ref(KymoSwitches *switches);
void kymo_switches_unref(KymoSwitches *switches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSwitches, kymo_switches_unref)

/* A row's id is its index. rates is NULL, or from kymo_rates_read(). A brief one fits beside the
 * timeline. (transfer full) */
KymoSheet *kymo_switches_sheet(KymoSwitches *switches, const GArray *rates, gboolean brief);
