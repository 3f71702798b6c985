#include "schema/values.h"

#include "schema/columns.h"

enum { TYPE_BITS = 2, PREDICTORS = 256 };

/* Notes and points are both three columns: a step from the record before, a descriptor with the
 * value's type, and the value's change since that descriptor's last; then the texts. */
typedef struct {
    guint64 *steps, *changes;
    guint32 *keys;
    guint64 last[PREDICTORS];
    gboolean has_texts;
} Columns;

static void columns_init(Columns *columns, gsize count)
{
    *columns = (Columns){.steps = g_new(guint64, count),
                         .changes = g_new(guint64, count),
                         .keys = g_new(guint32, count)};
}

static void columns_clear(Columns *columns)
{
    g_free(columns->steps);
    g_free(columns->changes);
    g_free(columns->keys);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

static inline void put_value(Columns *columns, gsize i, guint32 key, const KymoValue *value)
{
    guint64 *last = &columns->last[key % PREDICTORS], bits = value->integer;
    columns->keys[i] = key << TYPE_BITS | value->type;
    columns->changes[i] = 0;
    if (value->type == KYMO_VALUE_INT || value->type == KYMO_VALUE_REAL) {
        columns->changes[i] =
            value->type == KYMO_VALUE_INT ? kymo_zigzag((gint64)(bits - *last)) : bits ^ *last;
        *last = bits;
    } else if (value->type == KYMO_VALUE_TEXT) {
        columns->has_texts = TRUE;
    }
}

static inline KymoValue get_value(Columns *columns, gsize i, KymoUnpacker *unpacker)
{
    guint64 *last = &columns->last[(columns->keys[i] >> TYPE_BITS) % PREDICTORS];
    KymoValue value = {.type = columns->keys[i] & ((1 << TYPE_BITS) - 1)};
    if (value.type == KYMO_VALUE_INT)
        value.integer = (gint64)(*last += kymo_unzigzag(columns->changes[i]));
    else if (value.type == KYMO_VALUE_REAL)
        value.integer = (gint64)(*last ^= columns->changes[i]);
    else if (value.type == KYMO_VALUE_TEXT)
        value.text = kymo_unpack_string(unpacker);
    return value;
}

static void pack_columns(KymoPacker *packer, const Columns *columns, gsize count)
{
    kymo_pack_column64(packer, columns->steps, count);
    kymo_pack_column32(packer, columns->keys, count);
    kymo_pack_column64(packer, columns->changes, count);
}

static void unpack_columns(KymoUnpacker *unpacker, Columns *columns, gsize count)
{
    columns_init(columns, count);
    kymo_unpack_column64(unpacker, columns->steps, count);
    kymo_unpack_column32(unpacker, columns->keys, count);
    kymo_unpack_column64(unpacker, columns->changes, count);
}

/* By counting, since qsort() would take longer than all the rest of a page. */
void kymo_sort_notes(KymoNote *notes, gsize count, guint32 last_block)
{
    gsize n_sorted = 1;
    while (n_sorted < count && notes[n_sorted - 1].block <= notes[n_sorted].block)
        n_sorted++;
    if (n_sorted >= count)
        return;
    g_autofree KymoNote *unsorted = g_memdup2(notes, count * sizeof *notes);
    g_autofree guint32 *places = g_new0(guint32, last_block + 2);
    for (gsize i = 0; i < count; i++)
        places[unsorted[i].block + 1]++;
    for (guint32 block = 1; block <= last_block; block++)
        places[block] += places[block - 1];
    for (gsize i = 0; i < count; i++)
        notes[places[unsorted[i].block]++] = unsorted[i];
}

const char *kymo_find_label(const KymoNote *notes, gsize count, guint32 block)
{
    for (gsize i = kymo_find_notes(notes, count, block + 1); i-- > 0 && notes[i].block == block;)
        if (notes[i].arg.key == KYMO_LABEL)
            return notes[i].arg.value.text;
    return NULL;
}

void kymo_pack_notes(KymoPacker *packer, const KymoNote *notes, gsize count)
{
    g_auto(Columns) columns;
    columns_init(&columns, count);
    for (gsize i = 0; i < count; i++) {
        columns.steps[i] = notes[i].block - (i > 0 ? notes[i - 1].block : 0);
        put_value(&columns, i, notes[i].arg.key, &notes[i].arg.value);
    }
    kymo_pack_number(packer, count);
    pack_columns(packer, &columns, count);
    for (gsize i = 0; columns.has_texts && i < count; i++)
        if (notes[i].arg.value.type == KYMO_VALUE_TEXT)
            kymo_pack_string(packer, notes[i].arg.value.text);
}

static const guint32 label_key = KYMO_LABEL << TYPE_BITS | KYMO_VALUE_TEXT;

static gboolean has_text_arg(const guint32 *keys, gsize count)
{
    gboolean found = FALSE;
    for (gsize i = 0; i < count; i++)
        found |= (keys[i] != label_key) & (keys[i] % (1 << TYPE_BITS) == KYMO_VALUE_TEXT);
    return found;
}

KymoNote *kymo_unpack_notes(KymoUnpacker *unpacker, const KymoIdMap *map, guint32 n_blocks,
                            gboolean wants_labels, gsize *count)
{
    gsize n_values = kymo_unpack_at_most(unpacker, KYMO_PAGE_VALUES);
    g_auto(Columns) columns;
    unpack_columns(unpacker, &columns, n_values);
    gboolean reads_texts = wants_labels || has_text_arg(columns.keys, n_values);
    if (reads_texts)
        kymo_unpack_all_frames(unpacker);
    KymoNote *notes = g_new(KymoNote, n_values), *note = notes;
    guint32 block = 0;
    for (gsize i = 0; i < n_values && !unpacker->failed; i++) {
        if (columns.steps[i] >= n_blocks - block)
            unpacker->failed = TRUE;
        block += columns.steps[i];
        gboolean is_label = columns.keys[i] == label_key;
        if (is_label && !reads_texts)
            continue;
        note->block = block;
        note->arg.key = is_label ? KYMO_LABEL
                                 : kymo_map_descriptor(unpacker, map, columns.keys[i] >> TYPE_BITS);
        note++->arg.value = get_value(&columns, i, unpacker);
    }
    *count = note - notes;
    return notes;
}

void kymo_pack_points(KymoPacker *packer, const KymoPoint *points, gsize count, gint64 start_ns)
{
    g_auto(Columns) columns;
    columns_init(&columns, count);
    for (gsize i = 0; i < count; i++) {
        columns.steps[i] = points[i].time_ns - (i > 0 ? points[i - 1].time_ns : start_ns);
        put_value(&columns, i, points[i].descriptor, &points[i].value);
    }
    pack_columns(packer, &columns, count);
    for (gsize i = 0; columns.has_texts && i < count; i++)
        if (points[i].value.type == KYMO_VALUE_TEXT)
            kymo_pack_string(packer, points[i].value.text);
}

KymoPoint *kymo_unpack_points(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node)
{
    unpacker->failed |= node->count > KYMO_PAGE_VALUES;
    gsize count = unpacker->failed ? 0 : node->count;
    g_auto(Columns) columns;
    unpack_columns(unpacker, &columns, count);
    KymoPoint *points = g_new(KymoPoint, count);
    gint64 time_ns = node->start_ns;
    for (gsize i = 0; i < count && !unpacker->failed; i++) {
        unpacker->failed = columns.steps[i] > (guint64)(node->end_ns - time_ns);
        points[i].time_ns = time_ns += unpacker->failed ? 0 : (gint64)columns.steps[i];
        points[i].descriptor = kymo_map_descriptor(unpacker, map, columns.keys[i] >> TYPE_BITS);
        points[i].value = get_value(&columns, i, unpacker);
    }
    return points;
}
