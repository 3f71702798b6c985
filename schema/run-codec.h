/* The runs of a node, as a blob. */
#pragma once

#include "schema/node.h"
#include "schema/runs.h"

/* Sets the node's grain. (transfer full) */
GBytes *kymo_pack_runs(KymoPacker *packer, const KymoRuns *runs, KymoNode *node);

/* (transfer full) */
KymoRuns *kymo_unpack_runs(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node);
