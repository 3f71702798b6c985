#include "schema/checkpoints.h"

/* The small log keeps checkpoints short, and lets them fit on a disk that has filled. */
enum { USUAL_FRAMES = 256, RETRY_SHARE = 8 };

int kymo_checkpoint_if_due(void *checkpoints, sqlite3 *db, const char *name, int n_frames)
{
    int *held = &((KymoCheckpoints *)checkpoints)->held_frames;
    /* Each try sorts the whole log, which grows while a reader stalls. SQLite's own hook tries at
     * every commit, and so would slow the traced program more and more. */
    if (n_frames < USUAL_FRAMES || (n_frames >= *held && n_frames - *held < *held / RETRY_SHARE))
        return SQLITE_OK;
    int n_copied = 0;
    sqlite3_wal_checkpoint_v2(db, name, SQLITE_CHECKPOINT_PASSIVE, NULL, &n_copied);
    *held = n_copied < n_frames ? n_frames : 0;
    return SQLITE_OK;
}
