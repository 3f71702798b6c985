#include "schema/draft.h"

#include <string.h>

KymoDraft *kymo_draft_new(void)
{
    enum { REPLACEMENT_BYTES = 3 };
    KymoDraft *draft = g_new0(KymoDraft, 1);
    draft->ops.ops = g_new(guint16, KYMO_PAGE_OPS);
    draft->ops.steps = g_new(guint32, KYMO_PAGE_OPS);
    draft->ops.dictionary = g_new0(guint32, KYMO_FIRST_CODE + KYMO_PAGE_OPS);
    draft->notes = g_new(KymoNote, KYMO_PAGE_VALUES);
    draft->points = g_new(KymoPoint, KYMO_PAGE_VALUES);
    draft->texts = g_malloc(KYMO_DRAFT_TEXT_BYTES + REPLACEMENT_BYTES * KYMO_MAX_TEXT_BYTES + 1);
    draft->outcome.long_blocks = g_array_new(FALSE, FALSE, sizeof(KymoLongBlock));
    draft->outcome.longest = g_array_new(FALSE, FALSE, sizeof(KymoTotal));
    draft->outcome.scratch = g_byte_array_new();
    draft->zstd = ZSTD_createDCtx();
    kymo_draft_empty(draft);
    return draft;
}

void kymo_draft_free(KymoDraft *draft)
{
    kymo_ops_clear(&draft->ops);
    g_free(draft->notes);
    g_free(draft->points);
    g_free(draft->texts);
    g_array_unref(draft->outcome.long_blocks);
    g_array_unref(draft->outcome.longest);
    g_byte_array_unref(draft->outcome.scratch);
    kymo_packer_clear(&draft->packer);
    ZSTD_freeDCtx(draft->zstd);
    g_free(draft);
}

void kymo_draft_empty(KymoDraft *draft)
{
    draft->ops.n_ops = draft->n_notes = draft->n_points = draft->text_bytes = 0;
    draft->ops.n_codes = KYMO_FIRST_CODE;
}

KymoValue kymo_draft_add_text(KymoDraft *draft, const char *bytes, gsize size)
{
    /* Copied first: the original may be in memory that another process can change. */
    char *copy = draft->texts + draft->text_bytes;
    size = MIN(size, KYMO_MAX_TEXT_BYTES);
    memcpy(copy, bytes, size);
    copy[size] = '\0';
    if (G_UNLIKELY(!g_utf8_validate_len(copy, size, NULL))) {
        g_autofree char *valid = g_utf8_make_valid(copy, (gssize)size);
        size = g_stpcpy(copy, valid) - copy;
    }
    draft->text_bytes += size + 1;
    return (KymoValue){.type = KYMO_VALUE_TEXT, .text = copy};
}
