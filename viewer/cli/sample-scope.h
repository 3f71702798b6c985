/* --samples and --block, for the commands that add up call paths. */
#pragma once

#include "schema/totals.h"

typedef struct {
    gboolean is_asked;
    gint64 block; /* its id in SQL, or 0 */
} KymoSampleScope;

#define KYMO_SAMPLE_SCOPE_OPTIONS(scope)                           \
    {                                                              \
        "samples",                                                 \
        0,                                                         \
        0,                                                         \
        G_OPTION_ARG_NONE,                                         \
        &(scope).is_asked,                                         \
        "Add up sampled functions, not blocks",                    \
        NULL},                                                     \
    {                                                              \
        "block", 0, 0, G_OPTION_ARG_INT64, &(scope).block,         \
            "Only the samples inside the block with this id", "ID" \
    }

/* Aims the query at samples if they were asked for, or are all that the trace has. */
gboolean kymo_sample_scope_apply(const KymoSampleScope *scope, KymoTrace *trace,
                                 KymoTotalsQuery *query, GError **error);
