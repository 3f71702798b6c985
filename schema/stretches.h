/* A cursor's records a page at a time, for a scan that decodes only what it comes to need. A cursor
 * that is used so gives no single records. */
#pragma once

#include "schema/cursors.h"
#include "schema/store.h"

typedef struct {
    KymoPage *page;     /* may lack KymoPageParts, unless the stretch has blocks that it inherits */
    guint32 first, end; /* indices into it */
} KymoStretch;

/* FALSE at the end, or with error set. The page lasts until the next call. */
gboolean kymo_block_cursor_next_stretch(KymoBlockCursor *cursor, KymoPageReader *reader,
                                        KymoStretch *stretch, GError **error);
gboolean kymo_point_cursor_next_stretch(KymoPointCursor *cursor, KymoPageReader *reader,
                                        KymoStretch *stretch, GError **error);

/* The page that the cursor is in, or NULL. */
KymoPage *kymo_block_cursor_get_page(const KymoBlockCursor *cursor);

/* Moves first to a block that may have arguments, for kymo_block_cursor_next_arg(), or else to end.
 * The stretch is not empty, and error is not NULL. */
gboolean kymo_block_cursor_seek_args(KymoBlockCursor *cursor, KymoStretch *stretch, GError **error);
