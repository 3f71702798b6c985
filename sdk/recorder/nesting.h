/* Turns a thread's begins and ends into ops that nest, whatever the program did.
 *
 * A scoped block always ends when its scope does. What is still open inside it then, after a
 * longjmp() or a forgotten KYMO_END, is cut short there and marked unfinished. A KYMO_END that
 * comes inside a later scoped block takes effect when that ends. */
#pragma once

#include "sdk/recorder/feed.h"

typedef struct {
    guint32 key;
    guint32 op; /* that began it, or KYMO_EARLIER_PAGE */
} KymoOpenFrame;

#define KYMO_EARLIER_PAGE G_MAXUINT32

/* A worker's state while it reads one feed. Its arrays are large, and mostly never touched. */
typedef struct {
    KymoIntake *intake;
    KymoDraft *draft;
    KymoFeed *feed;
    const KymoClock *clock;
    KymoOpenFrame *frames;
    guint32 *orphans;
    guint32 depth;
    guint32 n_inherited;           /* the depth when the page began */
    guint64 last_ticks, end_ticks; /* of the last op, and the most that the page can take */
    guint16 *codes;                /* by the spool's descriptor id; 0 until the page has one */
    GArray *coded;                 /* the ids that have one */
    guint n_pages;                 /* written for this feed */
} KymoNesting;

void kymo_nesting_init(KymoNesting *nesting, KymoIntake *intake);
void kymo_nesting_clear(KymoNesting *nesting);

void kymo_nesting_start(KymoNesting *nesting, KymoFeed *feed);

/* Writes the draft as a page, if it has anything. */
void kymo_nesting_write_page(KymoNesting *nesting);

/* Writes what is left, and hands the open blocks back to the feed. */
void kymo_nesting_stop(KymoNesting *nesting);

/* Takes a stretch of ordinary begins and ends, faster than the calls below. Returns the first word
 * that it leaves to them. */
const guint64 *kymo_nesting_take_plain(KymoNesting *nesting, const guint64 *word,
                                       const guint64 *end, guint64 base);

/* tag is the low part of a record's first word. FALSE if the block is too deep to keep. */
gboolean kymo_nesting_begin(KymoNesting *nesting, guint32 tag, guint64 ticks);
void kymo_nesting_end(KymoNesting *nesting, guint32 tag, guint64 ticks);

/* Ends the innermost count blocks as unfinished. */
void kymo_nesting_cut(KymoNesting *nesting, guint64 count, guint64 ticks);

/* The innermost block, as KymoNote counts them; 0 if none is open. */
static inline guint32 kymo_nesting_innermost(const KymoNesting *nesting)
{
    guint32 op = nesting->frames[nesting->depth].op;
    return op == KYMO_EARLIER_PAGE
               ? nesting->depth
               : kymo_index_of_begin(op, nesting->depth - 1, nesting->n_inherited);
}

/* The id that stands for waits, which have no descriptor in the spool. */
#define KYMO_WAIT_ID 0
