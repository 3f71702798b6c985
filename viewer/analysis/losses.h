/* What a recording lost, and where. */
#pragma once

#include "schema/trace.h"

typedef struct {
    int pid, tid; /* 0 if the loss is not one process's, or one thread's */
    gint64 start_ns, end_ns;
    gint64 count;
    const char *reason;
} KymoLoss;

/* Those that have a place in time. It never changes, so any thread may read it. */
typedef struct {
    GArray *rows; /* of KymoLoss, by start_ns */
    /*< private >*/
    GStringChunk **reasons; /* shared with earlier readings */
    gint64 last_rowid, kept_from_ns;
} KymoLosses;

/* earlier is NULL, or a reading of the same recording, whose rows are not read again. */
KymoLosses *kymo_losses_read(KymoTrace *trace, const KymoLosses *earlier, GError **error);
void kymo_losses_free(KymoLosses *losses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoLosses, kymo_losses_free)
