/* The flag changes and pauses in `kymo info`. */
#pragma once

#include "viewer/analysis/changes.h"
#include "viewer/formats/json-writer.h"

/* Adds the arrays "flag_changes" and "pauses" to the open object. */
void kymo_changes_add_json(KymoJson *json, const KymoChanges *changes, const KymoTraceInfo *info);

/* Prints the first of them in order of time, after an empty line; nothing if there are none. */
void kymo_changes_print(const KymoChanges *changes, const KymoTraceInfo *info, guint most);
