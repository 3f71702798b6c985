/* Labels and arguments of blocks, and pages of points. */
#pragma once

#include "schema/node.h"

enum { KYMO_PAGE_VALUES = 65536 };

#define KYMO_LABEL 0 /* the key of a block's label */

typedef struct {
    guint32 block; /* an index into its page */
    KymoArg arg;
} KymoNote;

/* Keeps the order of each block's. No block is above last_block. */
void kymo_sort_notes(KymoNote *notes, gsize count, guint32 last_block);

/* From here on, notes are sorted by block. This finds the first of a block, or of a later one. */
static inline gsize kymo_find_notes(const KymoNote *notes, gsize count, guint32 block)
{
    gsize low = 0;
    for (gsize high = count; low < high;) {
        gsize middle = low + (high - low) / 2;
        if (notes[middle].block < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last that the block was given, or NULL. */
const char *kymo_find_label(const KymoNote *notes, gsize count, guint32 block);

void kymo_pack_notes(KymoPacker *packer, const KymoNote *notes, gsize count);

/* Texts point into the unpacker's bytes. Labels are left out if they are not wanted and that saves
 * reading any text. (transfer full) */
KymoNote *kymo_unpack_notes(KymoUnpacker *unpacker, const KymoIdMap *map, guint32 n_blocks,
                            gboolean wants_labels, gsize *count);

/* points are in time order, from start_ns. */
void kymo_pack_points(KymoPacker *packer, const KymoPoint *points, gsize count, gint64 start_ns);

/* Texts point into the unpacker's bytes. (transfer full) */
KymoPoint *kymo_unpack_points(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node);
