#include "sdk/recorder/catalogue.h"

#include "sdk/recorder/environment.h"

#include <string.h>

enum { WAIT_COLOR = 0xe01b24 };

void kymo_catalogue_clear(KymoCatalogue *catalogue)
{
    g_free(catalogue->ids);
    g_free(catalogue->is_call);
}

/* NULL unless it lies in a small chunk. *end is that chunk's. */
static const KymoSpooledDescriptor *descriptor_at(const KymoSpoolFile *spool, guint32 word,
                                                  const char **end)
{
    gsize offset = (gsize)word * 8, chunk_end = (offset / KYMO_SMALL_BYTES + 1) * KYMO_SMALL_BYTES;
    if (offset < kymo_chunk_offset(spool->geometry, KYMO_SMALL, 0) ||
        offset + sizeof(KymoSpooledDescriptor) > chunk_end ||
        chunk_end > kymo_chunk_offset(spool->geometry, KYMO_SMALL, spool->n_chunks[KYMO_SMALL]))
        return NULL;
    *end = (const char *)spool->shared + chunk_end;
    return (const KymoSpooledDescriptor *)((const char *)spool->shared + offset);
}

static char *take_string(const char **next, const char *end)
{
    g_autofree char *bytes = g_strndup(*next, strnlen(*next, end - *next));
    *next += MIN((gssize)strlen(bytes) + 1, end - *next);
    return g_utf8_make_valid(bytes, -1);
}

static void add(KymoCatalogue *catalogue, const KymoSpooledDescriptor *spooled, const char *end,
                KymoWriter *writer)
{
    static const KymoKind kinds[] = {
        [KYMO_SITE_BLOCK] = KYMO_KIND_BLOCK,
        [KYMO_SITE_EVENT] = KYMO_KIND_EVENT,
        [KYMO_SITE_MARKER] = KYMO_KIND_MARKER,
        [KYMO_SITE_COUNTER] = KYMO_KIND_COUNTER,
        [KYMO_SITE_ARG] = KYMO_KIND_ARG,
        [KYMO_SITE_FRAME] = KYMO_KIND_FRAME,
        [KYMO_SITE_SPAN_BEGIN] = KYMO_KIND_SPAN,
        [KYMO_SITE_SPAN_END] = KYMO_KIND_SPAN_END,
        [KYMO_SITE_SPAN_NOTE] = KYMO_KIND_SPAN_NOTE,
        [KYMO_SITE_SPAN_ARG] = KYMO_KIND_SPAN_ARG,
        [KYMO_SITE_FLOW_OUT] = KYMO_KIND_FLOW_OUT,
        [KYMO_SITE_FLOW_IN] = KYMO_KIND_FLOW_IN,

    };
    const char *next = spooled->strings;
    g_autofree char *name = take_string(&next, end);
    g_autofree char *path = take_string(&next, end);
    g_autofree char *unit = take_string(&next, end);
    g_autofree char *file = kymo_environment_hide_homes(path);
    guint32 traits = spooled->traits;
    guint32 kind = spooled->kind, color = spooled->color;
    if (kind >= G_N_ELEMENTS(kinds))
        return;
    catalogue->is_call[(traits & KYMO_TRAIT_TAG) >> KYMO_TYPE_BITS_] = spooled->is_call != 0;
    KymoDescriptor descriptor = {.kind = kinds[kind],
                                 .name = name,
                                 .file = file,
                                 .unit = *unit ? unit : NULL,
                                 .line = spooled->line,
                                 .color = color ? (gint32)(color & 0xffffff) : KYMO_NO_COLOR,
                                 .enabled = !(kymo_traits_mode(traits) & KYMO_MODE_OFF),
                                 .mode = kymo_traits_mode(traits)};
    catalogue->ids[traits >> KYMO_TYPE_BITS_ & KYMO_MAX_DESCRIPTORS] =
        kymo_writer_add_descriptor(writer, &descriptor);
}

void kymo_catalogue_update(KymoCatalogue *catalogue, const KymoSpoolFile *spool, KymoWriter *writer)
{
    if (catalogue->ids == NULL) {
        catalogue->ids = g_new0(guint32, KYMO_MAX_DESCRIPTORS + 1);
        catalogue->is_call = g_new0(guint8, KYMO_MAX_DESCRIPTORS + 1);
    }
    guint32 newest = atomic_load(&spool->shared->newest_descriptor);
    gsize most = MIN(KYMO_MAX_DESCRIPTORS, (gsize)spool->n_chunks[KYMO_SMALL] * KYMO_SMALL_BYTES /
                                               sizeof(KymoSpooledDescriptor));
    g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(guint32));
    const KymoSpooledDescriptor *spooled;
    const char *end = NULL;
    for (guint32 word = newest; word != catalogue->newest && fresh->len < most &&
                                (spooled = descriptor_at(spool, word, &end));
         word = spooled->older)
        g_array_append_val(fresh, word);
    for (guint i = fresh->len; i-- > 0;) {
        spooled = descriptor_at(spool, g_array_index(fresh, guint32, i), &end);
        if (spooled != NULL)
            add(catalogue, spooled, end, writer);
    }
    catalogue->newest = newest;
}

void kymo_catalogue_add_wait(KymoCatalogue *catalogue, KymoWriter *writer)
{
    KymoDescriptor wait = {.kind = KYMO_KIND_WAIT,
                           .name = "kymo: waiting for the recorder",
                           .file = "",
                           .color = WAIT_COLOR,
                           .enabled = TRUE};
    if (catalogue->wait == 0)
        catalogue->wait = kymo_writer_add_descriptor(writer, &wait);
}
