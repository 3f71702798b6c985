/* Totals that are being added up, in bounded memory. */
#pragma once

#include "schema/index-map.h"
#include "schema/node.h"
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

#define KYMO_FOLDED KYMO_NO_INDEX /* the path of a block that has none */

static inline KymoPath *kymo_tally_path(const KymoTally *tally, guint32 index)
{
    return &g_array_index(tally->paths, KymoPath, index);
}

static inline guint64 kymo_path_key(guint32 parent, guint32 descriptor)
{
    return (guint64)parent << 32 | descriptor;
}

static inline guint32 kymo_tally_find_path(const KymoTally *tally, guint32 parent,
                                           guint32 descriptor)
{
    return kymo_index_map_find(&tally->path_of, kymo_path_key(parent, descriptor));
}

/* A new path for a block that is beginning, or KYMO_FOLDED if it is not worth the room. The pending
 * times have gone by, in the parent and at the top level, but are not in the tally yet. */
guint32 kymo_tally_admit_path(KymoTally *tally, guint32 parent, const KymoDescriptor *descriptor,
                              gint64 parent_pending_ns, gint64 pending_ns);

/* Takes a block that got no path. If it has turned out to be long, it gets one after all. */
void kymo_tally_fold(KymoTally *tally, const KymoPath *block, const KymoDescriptor *descriptor,
                     gint64 pending_ns);

void kymo_tally_add_rows(KymoTally *tally, const KymoTotal *rows, gsize count);
void kymo_tally_add_totals(KymoTally *tally, const KymoTotals *totals);

/* Clears the tally. (transfer full) */
KymoTotals *kymo_tally_finish(KymoTally *tally);

/* (transfer full) */
GBytes *kymo_pack_totals(KymoPacker *packer, const KymoTotals *totals);
KymoTotals *kymo_unpack_totals(KymoUnpacker *unpacker, const KymoIdMap *map);
