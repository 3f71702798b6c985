/* The next pages of one thread, before they are written. A draft is large: each worker keeps one,
 * and uses it for one thread after another. */
#pragma once

#include "schema/page-sums.h"

enum { KYMO_DRAFT_TEXT_BYTES = 1 << 20, KYMO_MAX_TEXT_BYTES = 65536 };

/* Fewer than a page may have, so that they stay in the cache from one pass to the next. */
enum { KYMO_DRAFT_POINTS = 32000 };

typedef struct {
    KymoOps ops;
    KymoNote *notes; /* a note's block is counted as in KymoBlockPage */
    KymoPoint *points;
    guint32 n_notes, n_points;
    char *texts;
    gsize text_bytes;
    KymoPageOutcome outcome; /* of the blocks that were last written */
    KymoPacker packer;
    ZSTD_DCtx *zstd;
} KymoDraft;

KymoDraft *kymo_draft_new(void);
void kymo_draft_free(KymoDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoDraft, kymo_draft_free)

void kymo_draft_empty(KymoDraft *draft);

/* Otherwise it has room for one more op, note and point, and for one text. */
static inline gboolean kymo_draft_is_full(const KymoDraft *draft)
{
    return draft->ops.n_ops >= KYMO_PAGE_OPS || draft->n_notes >= KYMO_PAGE_VALUES ||
           draft->n_points >= KYMO_DRAFT_POINTS || draft->text_bytes >= KYMO_DRAFT_TEXT_BYTES;
}

/* A new op that begins a block of the descriptor. Use each at least once. */
static inline guint16 kymo_draft_add_code(KymoDraft *draft, guint32 descriptor)
{
    draft->ops.dictionary[draft->ops.n_codes] = descriptor;
    return draft->ops.n_codes++;
}

static inline void kymo_draft_add_op(KymoDraft *draft, guint16 op, guint32 step)
{
    draft->ops.ops[draft->ops.n_ops] = op;
    draft->ops.steps[draft->ops.n_ops++] = step;
}

/* Copies at most KYMO_MAX_TEXT_BYTES of any bytes, as valid UTF-8. */
KymoValue kymo_draft_add_text(KymoDraft *draft, const char *bytes, gsize size);
