/* Random records, which go through the writer in pages of random sizes and are also kept in plain
 * arrays to compare with. A descriptor is known by its line, so a story outlasts a merge. */
#pragma once

#include "schema/thread-writer.h"

typedef struct {
    KymoBlock block; /* self_ns is not set */
    GArray *args;    /* KymoArg, or NULL */
    gint64 end_page; /* G_MAXINT64 while it is open */
} KymoStoryBlock;

typedef struct {
    KymoPoint point;
    gint64 page;
} KymoStoryPoint;

typedef struct {
    int tid;
    GArray *blocks, *points;
    GArray *page_ends; /* the time at which each page of blocks ends */
    GArray *open;      /* KymoStoryFrame, outermost first */
    gint64 n_point_pages;
    gint64 now_ns, last_ns; /* last_ns is the time of its last record */
    guint32 id;
    KymoThreadWriter *writer;
} KymoStoryThread;

typedef struct {
    int pid; /* its threads' tids start here */
    guint n_threads;
    guint n_block_sites, n_block_names;
    guint max_depth;
    guint page_records; /* in most pages, at most this many */
    gint64 start_ns;
    gboolean is_steady; /* no silences */
} KymoStoryShape;

/* Lines of descriptors. Those of blocks come last. */
enum {
    KYMO_LINE_EVENT = 1,
    KYMO_LINE_MARKER,
    KYMO_LINE_COUNTER,
    KYMO_LINE_ARG = KYMO_LINE_COUNTER + 3,
    KYMO_LINE_BLOCK = KYMO_LINE_ARG + 2,
};

typedef struct {
    KymoStoryShape shape;
    GRand *random;
    KymoStoryThread *threads;
    GStringChunk *texts;
    gint64 shift_ns;    /* how much later a merge has put it */
    gboolean is_flight; /* its oldest pages may have been dropped */
    guint32 *id_of_line;
    KymoDraft *draft;
    /* Of the page that is being drafted. */
    guint16 *code_of_line;
    guint32 n_page_blocks;
    guint ticks_per_ns;
    guint64 last_ticks;
} KymoStory;

KymoStoryShape kymo_story_random_shape(GRand *random, int pid);

KymoStory *kymo_story_new(guint32 seed, KymoStoryShape shape, KymoWriter *writer);
void kymo_story_free(KymoStory *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoStory, kymo_story_free)

/* The name of a line's descriptor. (transfer full) */
char *kymo_story_dup_name(const KymoStory *story, guint line);

void kymo_story_write_random(KymoStory *story, guint n_pages);

/* For records that are not random. They happen at the thread's now_ns. */
void kymo_story_begin(KymoStory *story, KymoStoryThread *thread, guint32 line);
void kymo_story_end(KymoStory *story, KymoStoryThread *thread, gboolean unfinished);
void kymo_story_point(KymoStory *story, KymoStoryThread *thread, guint32 line, KymoValue value);
void kymo_story_turn_page(KymoStory *story, KymoStoryThread *thread);

/* Forgets what the thread writers had in memory, and goes on with another writer. */
void kymo_story_resume(KymoStory *story, KymoWriter *writer);

/* Closes some threads, leaves the others to kymo_writer_finish(), and seals the trace. */
void kymo_story_finish(KymoStory *story, KymoWriter *writer, const char *path);

/* A writer for a new file. */
KymoWriter *kymo_story_create_writer(const char *path);
