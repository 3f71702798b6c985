/* The viewer's tables. Every result is (transfer full), and borrows the descriptors of info. */
#pragma once

#include "viewer/analysis/call-graph.h"
#include "viewer/analysis/compare.h"
#include "viewer/analysis/durations.h"
#include "viewer/analysis/sheet.h"

/* Of KymoNameTotal rows; a row's id is its name_id. A brief one stops at the total. */
KymoSheet *kymo_names_sheet(const KymoTraceInfo *info, const GArray *names, gboolean brief);

/* The same for sampled functions. */
KymoSheet *kymo_functions_sheet(const KymoTraceInfo *info, const GArray *names);

/* A row's id is its node. */
KymoSheet *kymo_call_tree_sheet(const KymoTraceInfo *info, const KymoCallTree *tree,
                                gboolean bottom_up);

/* Of KymoNeighbour rows; a row's id is its name_id, or 0. */
KymoSheet *kymo_neighbours_sheet(const KymoTraceInfo *info, const GArray *neighbours,
                                 gboolean are_callers);

/* Of KymoFoundBlock rows; a row's id is the block's id in SQL. */
KymoSheet *kymo_blocks_sheet(const KymoTraceInfo *info, const GArray *blocks);

/* A summary of the trace, then the KymoFact rows. */
KymoSheet *kymo_environment_sheet(const KymoTraceInfo *info, const GArray *facts);

KymoSheet *kymo_environments_sheet(const KymoComparison *comparison);
