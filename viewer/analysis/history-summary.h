/* What a history needs of one run, and a cache of these for a folder, so that opening it again
 * reads only what is new. */
#pragma once

#include "viewer/analysis/history.h"

/* When it was recorded or 0, its machine, its commit or "", whether it lacks benchmarks, and its
 * results. */
#define KYMO_SUMMARY_TYPE "(xssba" KYMO_RESULT_TYPE ")"
/* A name, whether it counts instructions, and a KymoHistoryPoint's fields. */
#define KYMO_RESULT_TYPE "(sbdddb)"

/* (transfer full) */
GVariant *kymo_summary_read(KymoTrace *trace, GError **error);

/* Summaries by a key that changes with their file. Empty if there is no cache. (transfer full) */
GHashTable *kymo_summaries_load(const char *folder);

/* A cache that cannot be written only costs time, so this does not fail. */
void kymo_summaries_store(const char *folder, GHashTable *summaries);
