/* The recorder's side of the spool: the file, and which chunks are in use. */
#pragma once

#include "sdk/probe/spool.h"
#include "sdk/recorder/settings.h"

/* A chunk that has been seen in use. */
typedef struct {
    KymoChunk *chunk;
    KymoChunkSize size;
    guint32 index;
} KymoChunkRef;

typedef struct {
    char *path;
    char *folder; /* while it has no name there, and path leads through /proc; else NULL */
    int fd;
    KymoSpool *shared;
    /* Copies that no other process can change. */
    KymoGeometry geometry;
    guint32 n_chunks[KYMO_SIZE_COUNT];
    guint64 *taken[KYMO_SIZE_COUNT]; /* chunks that a scan has given out */
    guint32 rules_generation;
    guint32 small_headroom;
    gsize bytes_until_growth;
} KymoSpoolFile;

/* Both take the file's lock, which says that it has a recorder. Opening fails with
 * G_FILE_ERROR_AGAIN if another has it. */
KymoSpoolFile *kymo_spool_file_create(const KymoSettings *settings, KymoCounter counter,
                                      gboolean is_nameless, GError **error);
KymoSpoolFile *kymo_spool_file_open(const char *path, GError **error);
void kymo_spool_file_free(KymoSpoolFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSpoolFile, kymo_spool_file_free)

/* Makes it ready for a trace: named, so that it outlives the recorder, and with its first buffer.
 */
gboolean kymo_spool_file_prepare(KymoSpoolFile *file, GError **error);

/* Also takes as much of the buffer at once as is fair. */
void kymo_spool_file_never_wait(KymoSpoolFile *file);

/* Takes its name away, if it has one. */
void kymo_spool_file_remove(const KymoSpoolFile *file);

/* For descriptors that register from now on. Returns an errno. */
int kymo_spool_file_set_rules(KymoSpoolFile *file, const GString *rules);

/* How the names of this user's spools start. (transfer full) */
char *kymo_spool_prefix(void);

/* Offers each chunk that has come into use. One that is refused is offered again next time. */
typedef gboolean (*KymoChunkTaker)(KymoChunkRef ref, KymoChunkUse use, gpointer data);
void kymo_spool_file_scan(KymoSpoolFile *file, KymoChunkTaker take, gpointer data);

/* Has the next scan offer the chunk again. */
void kymo_spool_file_give_back(KymoSpoolFile *file, KymoChunkRef ref);

/* Frees the chunk for another thread. */
void kymo_spool_file_release(KymoSpoolFile *file, KymoChunkRef ref);

typedef struct {
    guint32 free[KYMO_SIZE_COUNT];
    guint32 full[KYMO_SIZE_COUNT]; /* that will come free once they are written */
    guint32 n_threads;
} KymoSpoolUsage;

/* Fills in usage->free. */
void kymo_spool_file_count_free(const KymoSpoolFile *file, KymoSpoolUsage *usage);

/* was_starving: a thread had found no chunk before that mark was last cleared. */
void kymo_spool_file_wake_waiters(KymoSpoolFile *file, gboolean was_starving);

/* Grows the file where chunks run short, and tells threads what is worth waiting for. */
void kymo_spool_file_provide(KymoSpoolFile *file, const KymoSpoolUsage *usage,
                             gboolean was_starving);

/* A string field of shared memory, which need not end. (transfer full) */
#define KYMO_DUP_FIELD(field) g_strndup(field, sizeof(field))
