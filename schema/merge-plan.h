/* Checks the inputs of a merge, and works out where each goes on the common time axis. */
#pragma once

#include "schema/writer.h"

typedef struct {
    const char *path;
    gint64 shift_ns; /* what to add to its times */
    gint64 wall_start_ns, start_ns, end_ns;
    GHashTable *clocks; /* for each monotonic clock's digest, its reading at time 0 (gint64 *) */
    gboolean is_placed;
} KymoMergeInput;

typedef struct {
    KymoMergeInput *inputs;
    guint n_inputs;
    gint64 wall_start_ns, start_ns, end_ns;
    GHashTable *clocks;     /* as an input's */
    GHashTable *recordings; /* for each recording in it, the path of the input that has it */
    GHashTable *facts;      /* for each fact about a whole trace, how many inputs have it */
} KymoMergePlan;

/* It borrows paths, which end with NULL. */
KymoMergePlan *kymo_merge_plan_new(const char *const *paths, GError **error);
void kymo_merge_plan_free(KymoMergePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoMergePlan, kymo_merge_plan_free)

/* A row of the environment as a key of facts. */
#define KYMO_FACT_KEY_SQL "quote(section) || quote(key) || ' ' || quote(value)"

/* Stores the times, and what a later merge needs. */
void kymo_merge_plan_write_meta(const KymoMergePlan *plan, KymoWriter *writer);
