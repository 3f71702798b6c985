/* Descriptors' switches as a flags file, for KYMO_FLAGS or kymo record --flags. */
#pragma once

#include "schema/trace.h"

/* A rule for every descriptor that a program can switch; off is by descriptor id.
 * (transfer full) */
char *kymo_flags_format(const KymoTraceInfo *info, const guint8 *off);
