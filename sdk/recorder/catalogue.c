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
static KymoSpooledDescriptor *descriptor_at(const KymoSpoolFile *spool, guint32 word,
                                            const char **end)
{
    gsize offset = (gsize)word * 8, chunk_end = (offset / KYMO_SMALL_BYTES + 1) * KYMO_SMALL_BYTES;
    if (offset < kymo_chunk_offset(spool->geometry, KYMO_SMALL, 0) ||
        offset + sizeof(KymoSpooledDescriptor) > chunk_end ||
        chunk_end > kymo_chunk_offset(spool->geometry, KYMO_SMALL, spool->n_chunks[KYMO_SMALL]))
        return NULL;
    *end = (const char *)spool->shared + chunk_end;
    return (KymoSpooledDescriptor *)((char *)spool->shared + offset);
}

static char *take_string(const char **next, const char *end)
{
    char *bytes = g_strndup(*next, strnlen(*next, end - *next));
    *next += MIN((gssize)strlen(bytes) + 1, end - *next);
    return bytes;
}

static void visit_one(KymoSpooledDescriptor *spooled, const char *end, KymoDescriptorVisitor visit,
                      gpointer data)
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
    g_autofree char *raw_name = take_string(&next, end);
    g_autofree char *raw_file = take_string(&next, end);
    g_autofree char *raw_unit = take_string(&next, end);
    g_autofree char *name = g_utf8_make_valid(raw_name, -1);
    g_autofree char *path = g_utf8_make_valid(raw_file, -1);
    g_autofree char *unit = g_utf8_make_valid(raw_unit, -1);
    g_autofree char *file = kymo_environment_hide_homes(path);
    guint32 traits = spooled->traits;
    guint32 kind = spooled->kind, color = spooled->color;
    if (kind >= G_N_ELEMENTS(kinds))
        return;

    KymoDescriptor descriptor = {.kind = kinds[kind],
                                 .name = name,
                                 .file = file,
                                 .unit = *unit ? unit : NULL,
                                 .line = spooled->line,
                                 .color = color ? (gint32)(color & 0xffffff) : KYMO_NO_COLOR,
                                 .enabled = !(kymo_traits_mode(traits) & KYMO_MODE_OFF),
                                 .mode = kymo_traits_mode(traits)};
    guint32 key = (traits & KYMO_TRAIT_TAG) >> KYMO_TYPE_BITS_;
    visit(&(KymoFoundDescriptor){spooled, key, raw_name, raw_file, descriptor}, data);
}

void kymo_catalogue_walk(const KymoSpoolFile *spool, guint32 *known, KymoDescriptorVisitor visit,
                         gpointer data)
{
    guint32 newest = atomic_load(&spool->shared->newest_descriptor);
    gsize most = MIN(KYMO_MAX_DESCRIPTORS, (gsize)spool->n_chunks[KYMO_SMALL] * KYMO_SMALL_BYTES /
                                               sizeof(KymoSpooledDescriptor));
    g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(guint32));
    KymoSpooledDescriptor *spooled;
    const char *end = NULL;
    for (guint32 word = newest;
         word != *known && fresh->len < most && (spooled = descriptor_at(spool, word, &end));
         word = spooled->older)
        g_array_append_val(fresh, word);
    for (guint i = fresh->len; i-- > 0;) {
        spooled = descriptor_at(spool, g_array_index(fresh, guint32, i), &end);
        if (spooled != NULL)
            visit_one(spooled, end, visit, data);
    }
    *known = newest;
}

typedef struct {
    KymoCatalogue *catalogue;
    KymoWriter *writer;
} Target;

static void add(const KymoFoundDescriptor *found, gpointer data)
{
    const Target *target = data;
    target->catalogue->is_call[found->key] = found->spooled->is_call != 0;
    target->catalogue->ids[found->key] =
        kymo_writer_add_descriptor(target->writer, &found->descriptor);
}

void kymo_catalogue_update(KymoCatalogue *catalogue, const KymoSpoolFile *spool, KymoWriter *writer)
{
    if (catalogue->ids == NULL) {
        catalogue->ids = g_new0(guint32, KYMO_MAX_DESCRIPTORS + 1);
        catalogue->is_call = g_new0(guint8, KYMO_MAX_DESCRIPTORS + 1);
    }
    kymo_catalogue_walk(spool, &catalogue->newest, add, &(Target){catalogue, writer});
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
