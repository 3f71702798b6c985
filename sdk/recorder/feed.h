/* One thread of the traced program: its chunks, and how far they have been written. */
#pragma once

#include "sdk/recorder/intake.h"

typedef struct {
    KymoChunkRef ref;
    guint32 seq;
    KymoChunkUse use; /* when it was last looked at */
    guint32 length;   /* then */
} KymoFeedChunk;

/* An open block, as the records that close it must see it. */
typedef struct {
    guint32 key;
    guint32
        orphans; /* KYMO_BEGINs inside it that a scope's end cut short, and that await their ends */
} KymoFrame;

/* The begin of a call that may yet prove too short to keep. */
typedef struct {
    guint64 ticks, tag;
} KymoHeldCall;

/* All that a recovery needs to go on. It is stored as it is, followed by the frames, the held calls
 * and the name. */
typedef struct {
    guint32 seq, offset; /* the next word to read */
    guint32 thread;      /* its row in the trace, or 0 */
    guint32 too_deep;    /* blocks open beyond KYMO_MAX_DEPTH */
    guint32 is_named;    /* by KYMO_THREAD */
    guint32 has_ended;
    guint32 n_frames;
    guint32 n_held_calls;
    guint64 n_short_calls; /* left out, and not yet in the losses */
} KymoFeedPosition;

typedef struct {
    guint32 serial;
    int tid;
    KymoClient *client;
    KymoFeedPosition position;
    GArray *frames; /* frames[0] stands for no block */
    GArray *held_calls;
    gint64 short_calls_noted_ns;
    char *name;
    KymoThreadWriter *writer; /* once it has something to write */

    GArray *chunks;       /* by seq, until they are released */
    guint n_ready;        /* those that follow on without a gap */
    gsize n_words;        /* that are ready and not yet read */
    gboolean is_complete; /* the ready chunks are all there will be */
    gint64 waiting_since_ns;
} KymoFeed;

KymoFeed *kymo_feed_new(guint32 serial, KymoClient *client, int tid);
void kymo_feed_free(KymoFeed *feed);

void kymo_feed_add_chunk(KymoFeed *feed, KymoChunkRef ref);

/* Looks at how much has been published. */
void kymo_feed_survey(KymoFeed *feed, gint64 now_ns, KymoSpoolUsage *usage);

/* Frees the chunks that have been read, which must have been committed. TRUE if that was all. */
gboolean kymo_feed_release(KymoFeed *feed, KymoSpoolFile *spool);

/* Makes the thread's row if it has none. */
KymoThreadWriter *kymo_feed_get_writer(KymoFeed *feed, KymoWriter *writer);
void kymo_feed_set_name(KymoFeed *feed, const char *name, gboolean is_given);

/* Forgets its row and its open blocks, but not its name or its place in the spool. */
void kymo_feed_leave_trace(KymoFeed *feed);

/* (transfer full) */
GBytes *kymo_feed_save(KymoFeed *feed);
void kymo_feed_restore(KymoFeed *feed, KymoWriter *writer, GBytes *saved);
