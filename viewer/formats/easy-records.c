#include "viewer/formats/easy-records.h"

#include "sdk/adapters/easy-values.h"

#include <stdlib.h>
#include <string.h>

#define DAMAGED "a record is damaged"

enum { DESCRIPTOR_BYTES = 16, RECORD_BYTES = 20, VALUE_BYTES = 14, BOOKMARK_BYTES = 12 };
enum { MOST_SITES = 1000000, MOST_SITE_BYTES = 64 << 20 };
enum { MOST_NAME_BYTES = 16 << 20, BYTES_A_NAME = 100 };

typedef struct {
    const char *name, *file; /* NULL for an empty slot */
    int line;
    guint32 color;
    guint8 type;
    guint32 descriptors[2]; /* in the trace, once it is used; the second is its counter */
    GHashTable *named;      /* descriptors by run-time name */
} Site;

struct KymoEasyRecords {
    KymoImporter *importer;
    gint64 frequency;
    GArray *sites;
    GStringChunk *strings;
    gsize site_bytes, name_bytes;
    GString *text;

    guint32 process;
    guint32 thread, switches; /* 0 until it has a record */
    gint64 tid;
    char *thread_name;
};

static void site_clear(gpointer data)
{
    Site *site = data;
    g_clear_pointer(&site->named, g_hash_table_unref);
}

KymoEasyRecords *kymo_easy_records_new(KymoImporter *importer, gint64 pid, gint64 frequency)
{
    KymoEasyRecords *self = g_new(KymoEasyRecords, 1);
    *self = (KymoEasyRecords){.importer = importer,
                              .frequency = frequency,
                              .sites = g_array_new(FALSE, FALSE, sizeof(Site)),
                              .strings = g_string_chunk_new(4096),
                              .text = g_string_new(NULL),
                              .process = kymo_importer_add_process(importer, pid, NULL),
                              .tid = KYMO_NO_ID};
    g_array_set_clear_func(self->sites, site_clear);
    return self;
}

void kymo_easy_records_free(KymoEasyRecords *self)
{
    g_array_unref(self->sites);
    g_string_chunk_free(self->strings);
    g_string_free(self->text, TRUE);
    g_free(self->thread_name);
    g_free(self);
}

/* Up to its NUL, which may be missing. It lasts until the next call. */
static const char *text_of(KymoEasyRecords *self, KymoEasyItem item)
{
    const char *bytes = (const char *)item.bytes;
    if (item.size == 0 || *bytes == '\0')
        return "";
    g_string_truncate(self->text, 0);
    return g_string_append_len(self->text, bytes, (gssize)strnlen(bytes, item.size))->str;
}

static gint64 take_time(const KymoEasyRecords *self, KymoEasyItem *item)
{
    unsigned __int128 time = kymo_easy_item_take(item, 8);
    if (self->frequency > 0)
        time = time * 1000000000 / (guint64)self->frequency;
    /* The importer counts a time this late as impossible. */
    return (gint64)MIN(time, KYMO_NO_END - 1);
}

gboolean kymo_easy_records_describe(KymoEasyRecords *self, KymoEasyItem item)
{
    Site site = {0};
    self->site_bytes += item.size;
    if (item.size >= DESCRIPTOR_BYTES) {
        kymo_easy_item_take(&item, 4); /* records go by its position, not by this id */
        site.line = (int)kymo_easy_item_take(&item, 4);
        site.color = kymo_easy_item_take(&item, 4);
        site.type = kymo_easy_item_take(&item, 1);
        kymo_easy_item_take(&item, 1); /* its status */
        gsize name_size = kymo_easy_item_take(&item, 2);
        if (name_size <= item.size && site.type <= KYMO_EASY_NUMBER) {
            KymoEasyItem name = {item.bytes, name_size};
            KymoEasyItem file = {item.bytes + name_size, item.size - name_size};
            site.name = g_string_chunk_insert(self->strings, text_of(self, name));
            site.file = g_string_chunk_insert_const(self->strings, text_of(self, file));
        }
    }
    g_array_append_val(self->sites, site);
    return self->sites->len <= MOST_SITES && self->site_bytes <= MOST_SITE_BYTES;
}

void kymo_easy_records_begin_thread(KymoEasyRecords *self, gint64 tid, KymoEasyItem name)
{
    const char *text = text_of(self, name);
    g_free(self->thread_name);
    self->thread_name = *text != '\0' ? g_strdup(text) : NULL;
    self->tid = tid;
    self->thread = self->switches = 0;
}

static guint32 get_thread(KymoEasyRecords *self)
{
    if (self->thread == 0)
        self->thread =
            kymo_importer_add_thread(self->importer, self->process, self->tid, self->thread_name);
    return self->thread;
}

static guint32 add_descriptor(KymoEasyRecords *self, const Site *site, KymoKind kind,
                              const char *name)
{
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    g_autofree char *valid_file = g_utf8_make_valid(site->file, -1);
    return kymo_writer_add_descriptor(
        kymo_importer_get_writer(self->importer),
        &(KymoDescriptor){.kind = kind,
                          .name = valid_name,
                          .file = valid_file,
                          .line = site->line,
                          .color = site->color ? (gint32)(site->color & 0xffffff) : KYMO_NO_COLOR,
                          .enabled = TRUE});
}

/* 0 if the name has to be a label instead. */
static guint32 find_named(KymoEasyRecords *self, Site *site, KymoKind kind, const char *name)
{
    if (site->named == NULL)
        site->named = g_hash_table_new(g_str_hash, g_str_equal);
    guint32 descriptor = GPOINTER_TO_UINT(g_hash_table_lookup(site->named, name));
    if (descriptor != 0 || g_hash_table_size(site->named) == KYMO_EASY_MAX_NAMES ||
        self->name_bytes > MOST_NAME_BYTES)
        return descriptor;
    self->name_bytes += BYTES_A_NAME + strlen(name) + strlen(site->file);
    descriptor = add_descriptor(self, site, kind, name);
    g_hash_table_insert(site->named, g_string_chunk_insert(self->strings, name),
                        GUINT_TO_POINTER(descriptor));
    return descriptor;
}

static guint32 own_descriptor(KymoEasyRecords *self, Site *site, KymoKind kind)
{
    guint32 *descriptor = &site->descriptors[kind == KYMO_KIND_COUNTER];
    if (*descriptor == 0)
        *descriptor = add_descriptor(self, site, kind, site->name);
    return *descriptor;
}

static KymoValue text_value(const char *text)
{
    return (KymoValue){*text != '\0' ? KYMO_VALUE_TEXT : KYMO_VALUE_NONE, .text = text};
}

/* Of blocks with the same times, the outer one ended last, and so comes later. */
static void add_block(KymoEasyRecords *self, KymoImportBlock block, const char *label)
{
    block.encloses_earlier = TRUE;
    block.notes = &(KymoImportNote){NULL, text_value(label)};
    block.n_notes = *label != '\0';
    kymo_importer_add_block(self->importer, &block);
}

void kymo_easy_records_add_switch(KymoEasyRecords *self, KymoEasyItem item, gsize tid_bytes)
{
    if (item.size < 2 * sizeof(guint64) + tid_bytes) {
        kymo_importer_skip(self->importer, 1, DAMAGED);
        return;
    }
    if (self->switches == 0)
        self->switches =
            kymo_importer_add_layer(self->importer, get_thread(self), KYMO_LAYER_SWITCHES);
    KymoImportBlock block = {.thread = self->switches,
                             .descriptor = kymo_importer_describe(self->importer, KYMO_KIND_OFF_CPU,
                                                                  "switched out", "", NULL)};
    block.start_ns = take_time(self, &item);
    block.end_ns = take_time(self, &item);
    guint64 other = kymo_easy_item_take(&item, tid_bytes);
    g_autofree char *label =
        g_strdup_printf("for thread %" G_GUINT64_FORMAT " %s", other, text_of(self, item));
    add_block(self, block, g_strchomp(label));
}

static gboolean add_value(KymoEasyRecords *self, Site *site, gint64 time_ns, KymoEasyItem item)
{
    if (item.size < VALUE_BYTES)
        return FALSE;
    kymo_easy_item_take(&item, 2);
    gsize size = kymo_easy_item_take(&item, 2);
    guint type = kymo_easy_item_take(&item, 1);
    gboolean is_array = kymo_easy_item_take(&item, 1) || type == KYMO_EASY_STRING;
    kymo_easy_item_take(&item, 8); /* the series: Kymo goes by name and thread */
    gsize item_size = kymo_easy_item_size(type);
    if (size > item.size || item_size == 0 ||
        (is_array ? size % item_size != 0 : size != item_size))
        return FALSE;

    KymoPoint point = {
        time_ns, own_descriptor(self, site, is_array ? KYMO_KIND_EVENT : KYMO_KIND_COUNTER), {0}};
    char *text = NULL;
    if (is_array) {
        text = kymo_easy_format_items(type, item.bytes, size / item_size);
        point.value = text_value(text ? text : "");
    } else {
        KymoEasyNumber number = kymo_easy_read_number(type, item.bytes);
        point.value = number.is_real ? (KymoValue){KYMO_VALUE_REAL, .real = number.real}
                                     : (KymoValue){KYMO_VALUE_INT, .integer = number.integer};
    }
    kymo_importer_add_point(self->importer, get_thread(self), &point);
    free(text);
    return TRUE;
}

static gboolean add_record(KymoEasyRecords *self, KymoEasyItem item)
{
    if (item.size < RECORD_BYTES)
        return FALSE;
    gint64 start_ns = take_time(self, &item);
    gint64 end_ns = take_time(self, &item);
    guint32 id = kymo_easy_item_take(&item, 4);
    Site *site = id < self->sites->len ? &g_array_index(self->sites, Site, id) : NULL;
    if (site == NULL || site->name == NULL)
        return FALSE;
    if (site->type == KYMO_EASY_NUMBER)
        return add_value(self, site, start_ns, item);

    KymoKind kind = site->type == KYMO_EASY_BLOCK ? KYMO_KIND_BLOCK : KYMO_KIND_EVENT;
    const char *name = text_of(self, item);
    guint32 named = *name != '\0' ? find_named(self, site, kind, name) : 0;
    guint32 descriptor = named ? named : own_descriptor(self, site, kind);
    const char *label = named ? "" : name;
    if (kind == KYMO_KIND_BLOCK)
        add_block(
            self,
            (KymoImportBlock){get_thread(self), descriptor, .start_ns = start_ns, .end_ns = end_ns},
            label);
    else
        kymo_importer_add_point(self->importer, get_thread(self),
                                &(KymoPoint){start_ns, descriptor, text_value(label)});
    return TRUE;
}

void kymo_easy_records_add(KymoEasyRecords *self, KymoEasyItem item)
{
    if (!add_record(self, item))
        kymo_importer_skip(self->importer, 1, DAMAGED);
}

void kymo_easy_records_add_bookmark(KymoEasyRecords *self, KymoEasyItem item)
{
    if (item.size < BOOKMARK_BYTES) {
        kymo_importer_skip(self->importer, 1, DAMAGED);
        return;
    }
    guint64 time_ns = kymo_easy_item_take(&item, 8);
    Site site = {.file = "", .color = kymo_easy_item_take(&item, 4)};
    const char *text = text_of(self, item);
    guint32 marker = add_descriptor(self, &site, KYMO_KIND_MARKER, *text ? text : "bookmark");
    kymo_importer_add_point(self->importer, get_thread(self),
                            &(KymoPoint){(gint64)MIN(time_ns, G_MAXINT64), marker, {0}});
}
