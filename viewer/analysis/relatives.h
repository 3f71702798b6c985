/* Steps from one block to another of its thread. */
#pragma once

#include "schema/trace.h"

typedef enum {
    KYMO_RELATIVE_SELF,
    KYMO_RELATIVE_PARENT,
    KYMO_RELATIVE_FIRST_CHILD,
    KYMO_RELATIVE_PREVIOUS, /* the nearest before it that is no deeper */
    KYMO_RELATIVE_NEXT,     /* the nearest after it that is no deeper */
} KymoRelative;

/* Replaces block by its relative, without the text. For itself, its thread and ordinal suffice.
 * FALSE if there is none, or with error set. */
gboolean kymo_block_step(KymoTrace *trace, KymoBlock *block, KymoRelative relative, GError **error);
