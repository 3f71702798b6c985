/* Adds a page of blocks to a tally: while it is written, straight from its ops and along with its
 * runs, and while it is read, from its blocks and within a range. */
#pragma once

#include "schema/run-builder.h"
#include "schema/tally.h"

/* A block that was open when a page began, or is when it ends. */
typedef struct {
    guint32 index; /* as KymoBlockPage counts them */
    guint32 descriptor;
    gint64 start_ns, end_ns;
    gint64 children_ns; /* of those that ended in this page */
    gboolean is_open, unfinished;
    const char *new_label; /* for the caller to fill in */
} KymoLongBlock;

typedef struct {
    const KymoOps *ops; /* they must nest */
    const KymoNode *node;
    const KymoBlock *inherited;
    guint32 n_inherited;
    const KymoNote *notes; /* sorted */
    guint32 n_notes;
    const KymoDescriptor *descriptors;
    guint32 n_descriptors;
} KymoNewPage;

typedef struct {
    GArray *long_blocks; /* the inherited ones, then the new ones that stay open; outermost first */
    GArray *longest;     /* KymoTotal: for each descriptor, max_ns of the blocks that ended */
    guint32 depths;
    GByteArray *scratch; /* kept from page to page, since fresh memory is slow */
} KymoPageOutcome;

void kymo_sum_new_page(const KymoNewPage *page, KymoTally *tally, KymoRunBuilder *runs,
                       KymoPageOutcome *outcome);

/* Adds the page's share of the time from from_ns up to to_ns. A block is counted in the page and
 * the range where it begins; is_first counts those that began earlier too. */
void kymo_sum_stored_page(const KymoBlockPage *page, const KymoNode *node,
                          const KymoDescriptor *descriptors, gint64 from_ns, gint64 to_ns,
                          gboolean is_first, KymoTally *tally);
