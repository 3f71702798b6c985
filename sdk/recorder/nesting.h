/* Turns a thread's begins and ends into ops that nest, whatever the program did.
 *
 * A scoped block always ends when its scope does. What is still open inside it then, after a
 * longjmp() or a forgotten KYMO_END, is cut short there and marked unfinished. A KYMO_END that
 * comes inside a later scoped block takes effect when that ends. */
#pragma once

#include "sdk/recorder/feed.h"

#define KYMO_TAG_MASK ((1U << KYMO_TAG_BITS_) - 1)
#define KYMO_TYPE_MASK ((1U << KYMO_TYPE_BITS_) - 1)

/* Words are fetched this far ahead, since another core wrote them. */
enum { KYMO_PREFETCH_WORDS = 256 };

static inline gboolean kymo_is_begin_or_end(guint64 word)
{
    return (word & (KYMO_TYPE_MASK - KYMO_RECORD_CLOSE_)) == 0;
}

static inline guint32 kymo_frame_key(guint32 tag)
{
    return tag & KYMO_RECORD_OPEN_ ? KYMO_RECORD_OPEN_ : tag & (KYMO_TAG_MASK - 1);
}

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

/* An open block, as KymoNote counts them; 0 for depth 0. */
static inline guint32 kymo_frame_block(const KymoOpenFrame *frame, guint32 depth,
                                       guint32 n_inherited)
{
    return frame->op == KYMO_EARLIER_PAGE ? depth
                                          : kymo_index_of_begin(frame->op, depth - 1, n_inherited);
}

static inline guint32 kymo_nesting_block_at(const KymoNesting *nesting, guint32 depth)
{
    return kymo_frame_block(&nesting->frames[depth], depth, nesting->n_inherited);
}

/* In the same way, the block that an end with this tag would close at once. */
guint32 kymo_nesting_find_ending(const KymoNesting *nesting, guint32 tag);

/* The id that stands for waits, which have no descriptor in the spool. */
#define KYMO_WAIT_ID 0
