/* When a recording's log is copied into its file. */
#pragma once

#include "schema/database.h"

typedef struct {
    int held_frames; /* the log's length when a reader last kept a checkpoint from ending, or 0 */
} KymoCheckpoints;

/* For sqlite3_wal_hook(), with a KymoCheckpoints. */
int kymo_checkpoint_if_due(void *checkpoints, sqlite3 *db, const char *name, int n_frames);
