/* Adds up pages, or other totals, into totals. */
#pragma once

#include "schema/block-page.h"
#include "schema/index-map.h"
#include "schema/totals.h"

/* The most paths that stored totals keep. */
enum { KYMO_STORED_PATHS = 12288 };

typedef struct {
    GArray *rows, *paths;
    KymoIndexMap row_of, path_of;
    guint32 max_paths;
    const KymoTotalsQuery *focused; /* or NULL */
    GArray *matched;                /* of each path, how many names of the focus */
    guint32 anchor;                 /* the path that others are weighed against */
} KymoTally;

void kymo_tally_init(KymoTally *tally, guint32 max_paths, const KymoTotalsQuery *focused);
void kymo_tally_clear(KymoTally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoTally, kymo_tally_clear)

/* Adds the page's share of the time from from_ns up to to_ns. A block is counted in the page where
 * it begins; is_first counts those that began earlier too. */
void kymo_tally_add_page(KymoTally *tally, const KymoBlockPage *page, const KymoNode *node,
                         const KymoDescriptor *descriptors, gint64 from_ns, gint64 to_ns,
                         gboolean is_first);
void kymo_tally_add_totals(KymoTally *tally, const KymoTotals *totals);

/* Clears the tally. (transfer full) */
KymoTotals *kymo_tally_finish(KymoTally *tally);

/* (transfer full) */
GBytes *kymo_pack_totals(KymoPacker *packer, const KymoTotals *totals);
KymoTotals *kymo_unpack_totals(KymoUnpacker *unpacker, const KymoIdMap *map);
