#include "viewer/analysis/relatives.h"

#include "schema/cursors.h"

static gboolean take(const KymoBlock *found, KymoBlock *block)
{
    if (found == NULL)
        return FALSE;
    *block = *found;
    block->text = NULL;
    return TRUE;
}

static gboolean read_ordinal(KymoTrace *trace, gint64 ordinal, KymoBlock *block, GError **error)
{
    if (ordinal < 0)
        return FALSE;
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new_for_ordinals(trace, block->thread, ordinal, ordinal);
    return take(kymo_block_cursor_next(cursor, error), block);
}

static gboolean read_previous(KymoTrace *trace, KymoBlock *block, GError **error)
{
    KymoBlock other = *block;
    gboolean found = read_ordinal(trace, block->ordinal - 1, &other, error);
    while (found && other.depth > block->depth)
        found = read_ordinal(trace, other.parent, &other, error);
    return found && take(&other, block);
}

static gboolean read_next(KymoTrace *trace, KymoBlock *block, GError **error)
{
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(trace, block->thread, block->end_ns, G_MAXINT64);
    const KymoBlock *other;
    do
        other = kymo_block_cursor_next(cursor, error);
    while (other != NULL && (other->ordinal <= block->ordinal || other->depth > block->depth));
    return take(other, block);
}

gboolean kymo_block_step(KymoTrace *trace, KymoBlock *block, KymoRelative relative, GError **error)
{
    KymoBlock other = *block;
    switch (relative) {
    case KYMO_RELATIVE_PARENT:
        return read_ordinal(trace, block->parent, block, error);
    case KYMO_RELATIVE_FIRST_CHILD:
        return read_ordinal(trace, block->ordinal + 1, &other, error) &&
               other.parent == block->ordinal && take(&other, block);
    case KYMO_RELATIVE_PREVIOUS:
        return read_previous(trace, block, error);
    case KYMO_RELATIVE_NEXT:
        return read_next(trace, block, error);
    default:
        return read_ordinal(trace, block->ordinal, block, error);
    }
}
