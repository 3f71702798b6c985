#include "viewer/formats/importer-private.h"

#include "schema/draft.h"

#include <string.h>

#define MOST_TIME_NS ((gint64)1 << 62)

/* Ranks at one instant: points, the begins of spans whose length is known, then blocks. */
#define POINT_RANK (-32 * KYMO_MAX_TIME_NS)
#define SPAN_RANK (-16 * KYMO_MAX_TIME_NS)
#define ORDERED_RANK (-8 * KYMO_MAX_TIME_NS)

/* A name is held several times over: here, in the writer, in its summaries and by the reader. */
enum { MOST_BLOCK_NAME_BYTES = 24 << 20, MOST_OTHER_NAME_BYTES = 12 << 20 };
enum { BYTES_A_NAME = 100, BYTES_A_SPAN_NAME = 700 };

enum { MOST_NOTE_BYTES = 1 << 20, MOST_BALANCES = 1 << 18 };

#define SHARED_NAME "(other names)"

typedef struct {
    guint hash;
    guint32 descriptor;
    KymoKind kind;
    const char *name, *category;
} Name;

static guint64 hash_text(const char *text, guint64 hash)
{
    const guint64 mixer = 0x9e3779b97f4a7c15U;
    gsize size = strlen(text);
    guint64 word = 0;
    for (; size >= sizeof word; size -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * mixer;
        hash ^= hash >> 32;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | (guint8)*text++;
    return (hash ^ word) * mixer;
}

static guint hash_name(gconstpointer name)
{
    return ((const Name *)name)->hash;
}

static gboolean names_equal(gconstpointer a, gconstpointer b)
{
    const Name *first = a, *second = b;
    return first->kind == second->kind && g_str_equal(first->name, second->name) &&
           g_str_equal(first->category, second->category);
}

static void owner_clear(gpointer owner)
{
    g_free(((KymoImportOwner *)owner)->name);
    g_free(((KymoImportOwner *)owner)->label);
}

static GArray *new_owners(void)
{
    GArray *owners = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(KymoImportOwner)), 1);
    g_array_set_clear_func(owners, owner_clear);
    return owners;
}

KymoImporter *kymo_importer_new(const KymoInput *input, KymoWriter *writer)
{
    KymoImporter *importer = g_new(KymoImporter, 1);
    *importer = (KymoImporter){
        .input = input,
        .writer = writer,
        .processes = new_owners(),
        .threads = new_owners(),
        .skipped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .records = kymo_sorter_new(),
        .halves = kymo_sorter_new(),
        .names = g_hash_table_new_full(hash_name, names_equal, g_free, NULL),
        .notes = g_byte_array_sized_new(MOST_NOTE_BYTES + 2 * KYMO_MAX_TEXT_BYTES),
    };
    return importer;
}

void kymo_importer_free(KymoImporter *importer)
{
    g_array_unref(importer->processes);
    g_array_unref(importer->threads);
    g_hash_table_unref(importer->skipped);
    g_clear_pointer(&importer->records, kymo_sorter_free);
    g_clear_pointer(&importer->halves, kymo_sorter_free);
    g_clear_pointer(&importer->names, g_hash_table_unref);
    g_byte_array_unref(importer->notes);
    kymo_index_map_clear(&importer->balances);
    g_free(importer);
}

const KymoInput *kymo_importer_get_input(const KymoImporter *importer)
{
    return importer->input;
}

KymoWriter *kymo_importer_get_writer(KymoImporter *importer)
{
    return importer->writer;
}

void kymo_importer_skip(KymoImporter *importer, gint64 count, const char *reason)
{
    if (count <= 0)
        return;
    gint64 *total = g_hash_table_lookup(importer->skipped, reason);
    if (total == NULL)
        g_hash_table_insert(importer->skipped, g_strdup(reason), total = g_new0(gint64, 1));
    *total += count;
}

/* NOLINTNEXTLINE(misc-no-recursion): a value's depth is limited. */
void kymo_importer_add_facts(KymoImporter *importer, const char *section, const char *key,
                             const KymoJsonValue *value)
{
    if (value != NULL && value->text != NULL)
        kymo_writer_set_environment(importer->writer, 0, section, key ? key : "value", value->text,
                                    TRUE);
    for (guint i = 0; i < kymo_json_count(value); i++) {
        const KymoJsonValue *item = kymo_json_at(value, i);
        g_autofree char *path = item->key == NULL ? g_strdup_printf("%s[%u]", key ? key : "", i)
                                : key != NULL     ? g_strconcat(key, ".", item->key, NULL)
                                                  : g_strdup(item->key);
        kymo_importer_add_facts(importer, section, path, item);
    }
}

void kymo_importer_set_epoch(KymoImporter *importer, gint64 wall_ns)
{
    importer->has_epoch = TRUE;
    importer->epoch_ns = CLAMP(wall_ns, -MOST_TIME_NS + 1, MOST_TIME_NS - 1);
}

void kymo_importer_keep_times(KymoImporter *importer, gint64 end_ns)
{
    importer->keeps_times = TRUE;
    importer->least_end_ns = CLAMP(end_ns, 0, KYMO_MAX_TIME_NS);
}

static void set_title(char **title, const char *text)
{
    enum { MOST_BYTES = 1024 };
    g_free(*title);
    *title = g_utf8_make_valid(text, (gssize)strnlen(text, MOST_BYTES));
}

static void rename_owner(GArray *owners, guint32 handle, gint64 id, const char *name)
{
    KymoImportOwner *owner = &g_array_index(owners, KymoImportOwner, handle);
    owner->id = id != KYMO_NO_ID ? id : owner->id;
    if (name != NULL)
        set_title(&owner->name, name);
}

static guint32 add_owner(GArray *owners, guint32 process, gint64 id, const char *name)
{
    g_array_append_vals(owners, &(KymoImportOwner){.id = id, .process = process}, 1);
    rename_owner(owners, owners->len - 1, id, name);
    return owners->len - 1;
}

guint32 kymo_importer_add_process(KymoImporter *importer, gint64 pid, const char *name)
{
    return add_owner(importer->processes, 0, pid, name);
}

guint32 kymo_importer_add_thread(KymoImporter *importer, guint32 process, gint64 tid,
                                 const char *name)
{
    return add_owner(importer->threads, process, tid, name);
}

guint32 kymo_importer_add_layer(KymoImporter *importer, guint32 thread, KymoLayer layer)
{
    KymoImportOwner owner = g_array_index(importer->threads, KymoImportOwner, thread);
    guint32 added = add_owner(importer->threads, owner.process, owner.id, owner.name);
    g_array_index(importer->threads, KymoImportOwner, added).layer = layer;
    return added;
}

void kymo_importer_rename_process(KymoImporter *importer, guint32 process, gint64 pid,
                                  const char *name)
{
    rename_owner(importer->processes, process, pid, name);
}

void kymo_importer_rename_thread(KymoImporter *importer, guint32 thread, gint64 tid,
                                 const char *name)
{
    rename_owner(importer->threads, thread, tid, name);
}

void kymo_importer_label_process(KymoImporter *importer, guint32 process, const char *label)
{
    set_title(&g_array_index(importer->processes, KymoImportOwner, process).label, label);
}

static guint32 add_descriptor(KymoImporter *importer, KymoKind kind, const char *name,
                              const char *category)
{
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    g_autofree char *valid_category = g_utf8_make_valid(category, -1);
    return kymo_writer_add_descriptor(importer->writer, &(KymoDescriptor){.kind = kind,
                                                                          .name = valid_name,
                                                                          .file = valid_category,
                                                                          .color = KYMO_NO_COLOR,
                                                                          .enabled = TRUE});
}

static gboolean admit_name(KymoImporter *importer, KymoKind kind, gsize size)
{
    /* These have the name of a span, which has paid for them and for its lane. */
    if (kind == KYMO_KIND_SPAN_END || kind == KYMO_KIND_SPAN_NOTE)
        return TRUE;
    gboolean is_block = kind == KYMO_KIND_BLOCK;
    gsize *used = is_block ? &importer->block_name_bytes : &importer->other_name_bytes;
    gsize cost = kind == KYMO_KIND_SPAN ? 3 * size + BYTES_A_SPAN_NAME : size + BYTES_A_NAME;
    if (*used + cost > (is_block ? MOST_BLOCK_NAME_BYTES : MOST_OTHER_NAME_BYTES))
        return FALSE;
    *used += cost;
    return TRUE;
}

guint32 kymo_importer_describe(KymoImporter *importer, KymoKind kind, const char *name,
                               const char *category, gboolean *is_shared)
{
    Name wanted = {hash_text(name, hash_text(category, kind)) >> 32, 0, kind, name, category};
    const Name *known = g_hash_table_lookup(importer->names, &wanted);
    if (known != NULL)
        return known->descriptor;
    gsize name_size = strlen(name) + 1, size = name_size + strlen(category) + 1;
    if (!admit_name(importer, kind, size)) {
        if (is_shared != NULL)
            *is_shared = TRUE;
        kymo_importer_skip(importer, 1,
                           "a name came after too many different ones; its record is kept under "
                           "\"" SHARED_NAME "\"");
        return add_descriptor(importer, kind, SHARED_NAME, "");
    }
    Name *added = g_malloc(sizeof *added + size);
    *added = wanted;
    added->name = memcpy(added + 1, name, name_size);
    added->category = memcpy((char *)(added + 1) + name_size, category, size - name_size);
    added->descriptor = add_descriptor(importer, kind, name, category);
    g_hash_table_add(importer->names, added);
    return added->descriptor;
}

/* A note is its key, its type in a byte, and then 8 bytes or a string. */
static void put_note(KymoImporter *importer, guint32 key, KymoValue value)
{
    GByteArray *notes = importer->notes;
    if (notes->len > MOST_NOTE_BYTES) {
        kymo_importer_skip(importer, 1, "an argument came after 1 MiB of others");
        return;
    }
    guint8 *next = mempcpy(notes->data + notes->len, &key, sizeof key);
    *next++ = value.type;
    if (value.type == KYMO_VALUE_TEXT) {
        gsize size = strnlen(value.text, KYMO_MAX_TEXT_BYTES);
        if (value.text[size] != '\0')
            kymo_importer_skip(importer, 1, KYMO_LONG_TEXT);
        next = mempcpy(next, value.text, size);
        *next++ = '\0';
    } else {
        next = mempcpy(next, &value.integer, sizeof value.integer);
    }
    notes->len = next - notes->data;
}

gboolean kymo_item_next_note(const KymoRecord *record, gsize *offset, KymoArg *note)
{
    if (sizeof(KymoItem) + *offset >= record->size)
        return FALSE;
    const char *at = (const char *)kymo_record_data(record) + sizeof(KymoItem) + *offset;
    memcpy(&note->key, at, sizeof note->key);
    at += sizeof note->key;
    note->value.type = (guint8)*at++;
    if (note->value.type == KYMO_VALUE_TEXT)
        note->value.text = at;
    else
        memcpy(&note->value.integer, at, sizeof(gint64));
    *offset += sizeof note->key + 1 +
               (note->value.type == KYMO_VALUE_TEXT ? strlen(at) + 1 : sizeof(gint64));
    return TRUE;
}

static void put_block_notes(KymoImporter *importer, const KymoImportBlock *block)
{
    for (guint i = 0; i < block->n_notes; i++) {
        const char *key = block->notes[i].key;
        put_note(importer,
                 key ? kymo_importer_describe(importer, KYMO_KIND_ARG, key, "", NULL) : KYMO_LABEL,
                 block->notes[i].value);
    }
}

/* Takes the notes that were put. NULL if its time is impossible. */
static KymoRecord *add_record(KymoImporter *importer, guint32 thread, gint64 time_ns, gint64 rank,
                              const KymoItem *item)
{
    gsize note_bytes = importer->notes->len;
    importer->notes->len = 0;
    importer->open_span = NULL;
    gint64 length_ns = item->length_ns == KYMO_NO_END ? 0 : item->length_ns;
    if (time_ns <= -MOST_TIME_NS || time_ns >= MOST_TIME_NS || length_ns < 0 ||
        length_ns > KYMO_MAX_TIME_NS / 2) {
        kymo_importer_skip(importer, 1, "its time or duration is impossible");
        return NULL;
    }
    KymoEra *era = &importer->eras[(time_ns + MOST_TIME_NS) >> KYMO_ERA_BITS];
    if (era->count++ == 0)
        era->start_ns = era->end_ns = time_ns;
    era->start_ns = MIN(era->start_ns, time_ns);
    era->end_ns = MAX(era->end_ns, time_ns + length_ns);

    gboolean is_half = item->type == KYMO_ITEM_BEGIN || item->type == KYMO_ITEM_END;
    KymoRecord *record = kymo_sorter_add(
        is_half ? importer->halves : importer->records,
        &(KymoRecord){thread, sizeof *item + note_bytes, time_ns, rank, ++importer->n_records});
    memcpy(mempcpy(record + 1, item, sizeof *item), importer->notes->data, note_bytes);
    return record;
}

gint64 kymo_item_rank(const KymoItem *block)
{
    return block->level > 0 ? ORDERED_RANK : -CLAMP(block->length_ns, 0, 4 * KYMO_MAX_TIME_NS);
}

void kymo_importer_add_block(KymoImporter *importer, const KymoImportBlock *block)
{
    gint64 length_ns = KYMO_NO_END;
    if (block->end_ns != KYMO_NO_END &&
        __builtin_sub_overflow(block->end_ns, block->start_ns, &length_ns))
        length_ns = -1;
    KymoItem item = {
        length_ns, block->descriptor, {block->level}, KYMO_ITEM_BLOCK, block->unfinished != FALSE};
    put_block_notes(importer, block);
    g_array_index(importer->threads, KymoImportOwner, block->thread).has_whole_block = TRUE;
    KymoRecord *record =
        add_record(importer, block->thread, block->start_ns, kymo_item_rank(&item), &item);
    if (record != NULL && block->encloses_earlier)
        record->order = -record->order;
}

void kymo_importer_add_half(KymoImporter *importer, const KymoImportBlock *half, const char *name,
                            gboolean is_end)
{
    KymoItem item = {.descriptor = half->descriptor,
                     .name_hash = *name != '\0' ? hash_text(name, 0) >> 32 | 1 : 0,
                     .type = is_end ? KYMO_ITEM_END : KYMO_ITEM_BEGIN,
                     .unfinished = half->unfinished != FALSE};
    put_block_notes(importer, half);
    add_record(importer, half->thread, half->start_ns, 0, &item);
    importer->n_halves++;

    guint64 key = kymo_balance_key(half->thread, item.name_hash);
    if (importer->balances.count < MOST_BALANCES)
        kymo_index_map_add(&importer->balances, key, KYMO_BALANCED);
    KymoIndexEntry *balance = kymo_index_map_probe(&importer->balances, key);
    if (balance->key != 0)
        balance->index += is_end ? 1 : -1;
}

void kymo_importer_add_point(KymoImporter *importer, guint32 thread, const KymoPoint *point)
{
    put_note(importer, point->descriptor, point->value);
    add_record(importer, thread, point->time_ns, POINT_RANK, &(KymoItem){.type = KYMO_ITEM_POINTS});
}

void kymo_importer_add_arrival(KymoImporter *importer, guint32 thread, const KymoPoint *point)
{
    put_note(importer, point->descriptor, point->value);
    add_record(importer, thread, point->time_ns, POINT_RANK,
               &(KymoItem){.type = KYMO_ITEM_ARRIVAL});
}

static const KymoDescriptor *descriptor_at(const KymoImporter *importer, guint32 id)
{
    return &kymo_writer_get_descriptors(importer->writer, NULL)[id];
}

/* clang writes each span as two neighbours, inner spans first and all with one id. Where several
 * begin together, the longest must come first, since an end takes the newest. */
static void rank_span_by_length(KymoImporter *importer, const KymoPoint *end)
{
    const KymoPoint *begin = &importer->span_begin;
    if (importer->open_span != NULL && begin->value.integer == end->value.integer &&
        descriptor_at(importer, begin->descriptor)->name_id ==
            descriptor_at(importer, end->descriptor)->name_id &&
        end->time_ns > begin->time_ns && end->time_ns < begin->time_ns + KYMO_MAX_TIME_NS)
        importer->open_span->rank = SPAN_RANK - (end->time_ns - begin->time_ns);
}

void kymo_importer_add_span_half(KymoImporter *importer, guint32 thread, const KymoPoint *point,
                                 const KymoImportNote *notes, guint n_notes)
{
    gboolean is_begin = descriptor_at(importer, point->descriptor)->kind == KYMO_KIND_SPAN;
    const char *name = descriptor_at(importer, point->descriptor)->name;
    if (is_begin)
        put_note(importer, point->descriptor, point->value);
    else
        rank_span_by_length(importer, point);
    for (guint i = 0; i < n_notes; i++) {
        /* The half itself must have room. */
        if (importer->notes->len > MOST_NOTE_BYTES - 2 * KYMO_MAX_TEXT_BYTES) {
            kymo_importer_skip(importer, n_notes - i, "an argument came after 1 MiB of others");
            break;
        }
        const char *key = notes[i].key ? notes[i].key : "";
        put_note(importer, kymo_importer_describe(importer, KYMO_KIND_SPAN_NOTE, name, "", NULL),
                 point->value);
        put_note(importer, kymo_importer_describe(importer, KYMO_KIND_SPAN_ARG, key, "", NULL),
                 notes[i].value);
    }
    if (!is_begin)
        put_note(importer, point->descriptor, point->value);
    KymoRecord *record = add_record(importer, thread, point->time_ns, POINT_RANK,
                                    &(KymoItem){.type = KYMO_ITEM_POINTS});
    importer->open_span = is_begin ? record : NULL;
    importer->span_begin = *point;
}

gboolean kymo_importer_step(KymoImporter *importer, GError **error)
{
    enum { STEPS_A_REPORT = 16384 };
    return ++importer->n_steps_done % STEPS_A_REPORT != 0 || importer->progress == NULL ||
           kymo_report_progress(importer->progress, importer->progress_data,
                                MIN((double)importer->n_steps_done / (double)importer->n_steps, 1),
                                kymo_input_get_path(importer->input), error);
}
