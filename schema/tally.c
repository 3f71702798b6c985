#include "schema/tally.h"

/* Once a third of max_paths are in use, a new path needs a parent with 1/256 of the time so far.
 * Otherwise its block must have 1/1024 of that time itself. At twice max_paths nothing is added. */
enum { HEAVY_PARENT_SHARE = 256, HEAVY_BLOCK_SHARE = 1024 };

void kymo_tally_init(KymoTally *tally, guint32 max_paths, const KymoTotalsQuery *focused)
{
    *tally = (KymoTally){.max_paths = max_paths, .focused = focused};
    tally->rows = g_array_sized_new(FALSE, FALSE, sizeof(KymoTotal), 1); /* so never NULL */
    tally->paths = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(KymoPath)), 1);
    if (focused != NULL)
        tally->matched = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint32)), 1);
}

void kymo_tally_clear(KymoTally *tally)
{
    g_clear_pointer(&tally->rows, g_array_unref);
    g_clear_pointer(&tally->paths, g_array_unref);
    g_clear_pointer(&tally->matched, g_array_unref);
    kymo_index_map_clear(&tally->row_of);
    kymo_index_map_clear(&tally->path_of);
}

/* Only a damaged trace can overflow, and then any result will do. */
static inline void add_to(gint64 *sum, gint64 value)
{
    *sum = (gint64)((guint64)*sum + (guint64)value);
}

static inline void add_row(KymoTally *tally, guint32 index, const KymoTotal *row)
{
    KymoTotal *sum = &g_array_index(tally->rows, KymoTotal, index);
    add_to(&sum->count, row->count);
    add_to(&sum->total_ns, row->total_ns);
    add_to(&sum->self_ns, row->self_ns);
    add_to(&sum->sum_ns, row->sum_ns);
    sum->min_ns = MIN(sum->min_ns, row->min_ns);
    sum->max_ns = MAX(sum->max_ns, row->max_ns);
}

/* With many descriptors both the map and the sums lie outside the cache, so a batch is taken
 * through one and then the other, and their waits overlap. */
void kymo_tally_add_rows(KymoTally *tally, const KymoTotal *rows, gsize count)
{
    enum { BATCH = 32 };
    for (gsize first = 0; first < count; first += BATCH) {
        const KymoTotal *batch = rows + first;
        gsize size = MIN(count - first, BATCH);
        guint32 indexes[BATCH];
        for (gsize i = 0; i < size; i++)
            kymo_index_map_prefetch(&tally->row_of, batch[i].descriptor);
        for (gsize i = 0; i < size; i++) {
            indexes[i] = kymo_index_map_find(&tally->row_of, batch[i].descriptor);
            if (indexes[i] != KYMO_NO_INDEX) {
                const KymoTotal *sum = &g_array_index(tally->rows, KymoTotal, indexes[i]);
                __builtin_prefetch(sum);
                __builtin_prefetch(&sum->max_ns);
            } else {
                kymo_index_map_add(&tally->row_of, batch[i].descriptor, tally->rows->len);
                g_array_append_val(tally->rows, batch[i]);
            }
        }
        for (gsize i = 0; i < size; i++)
            if (indexes[i] != KYMO_NO_INDEX)
                add_row(tally, indexes[i], &batch[i]);
    }
}

static guint32 find_or_add_path(KymoTally *tally, guint32 parent, guint32 descriptor)
{
    guint32 index =
        kymo_index_map_add(&tally->path_of, kymo_path_key(parent, descriptor), tally->paths->len);
    if (index == tally->paths->len)
        g_array_append_vals(tally->paths, &(KymoPath){.parent = parent, .descriptor = descriptor},
                            1);
    return index;
}

static gint64 time_so_far(const KymoTally *tally, gint64 pending_ns)
{
    return kymo_tally_path(tally, tally->anchor)->total_ns + (tally->anchor == 0 ? pending_ns : 0);
}

/* is_worthy decides, except on the way down to the focus. */
static guint32 admit(KymoTally *tally, guint32 parent, const KymoDescriptor *descriptor,
                     gboolean is_worthy)
{
    const KymoTotalsQuery *query = tally->focused;
    if (query == NULL)
        return is_worthy ? find_or_add_path(tally, parent, descriptor->id) : KYMO_FOLDED;

    guint32 matched = g_array_index(tally->matched, guint32, parent);
    if (matched < query->focus_depth && !(query->hidden && query->hidden[descriptor->id])) {
        is_worthy = descriptor->name_id == query->focus[matched++];
        if (is_worthy && matched == query->focus_depth && tally->anchor == 0)
            tally->anchor = tally->paths->len;
    }
    if (!is_worthy)
        return KYMO_FOLDED;
    g_array_append_val(tally->matched, matched);
    return find_or_add_path(tally, parent, descriptor->id);
}

guint32 kymo_tally_admit_path(KymoTally *tally, guint32 parent, const KymoDescriptor *descriptor,
                              gint64 parent_pending_ns, gint64 pending_ns)
{
    guint32 count = tally->paths->len;
    gint64 parent_ns = kymo_tally_path(tally, parent)->total_ns + parent_pending_ns;
    return admit(tally, parent, descriptor,
                 count < tally->max_paths / 3 ||
                     (count < tally->max_paths &&
                      parent_ns >= time_so_far(tally, pending_ns) / HEAVY_PARENT_SHARE));
}

void kymo_tally_fold(KymoTally *tally, const KymoPath *block, const KymoDescriptor *descriptor,
                     gint64 pending_ns)
{
    guint32 index = KYMO_FOLDED;
    if (tally->paths->len < 2 * tally->max_paths &&
        block->total_ns >= time_so_far(tally, pending_ns) / HEAVY_BLOCK_SHARE)
        index = admit(tally, block->parent, descriptor, TRUE);
    if (index == KYMO_FOLDED) {
        kymo_tally_path(tally, block->parent)->folded_ns += block->total_ns;
        return;
    }
    KymoPath *path = kymo_tally_path(tally, index);
    path->count = block->count;
    path->total_ns = block->total_ns;
    path->folded_ns = block->folded_ns;
}

enum { WEIGHT_CLASS_BITS = 3, WEIGHT_CLASSES = 64 << WEIGHT_CLASS_BITS };

/* Grows with the path's time, by an eighth of a doubling at a step. */
static guint weight_class(const KymoPath *path)
{
    guint64 weight = MAX((guint64)path->total_ns, 1U << WEIGHT_CLASS_BITS);
    guint shift = g_bit_storage(weight) - 1 - WEIGHT_CLASS_BITS;
    return (shift << WEIGHT_CLASS_BITS) + (guint)(weight >> shift);
}

/* Folds all but the heaviest paths. A parent is never lighter than its child, and comes first. */
static void prune(KymoTally *tally)
{
    guint32 count = tally->paths->len;
    if (count <= tally->max_paths)
        return;
    guint32 sizes[WEIGHT_CLASSES] = {0}, ties = tally->max_paths - 1;
    for (guint32 i = 1; i < count; i++)
        sizes[weight_class(kymo_tally_path(tally, i))]++;
    guint least = WEIGHT_CLASSES - 1;
    while (sizes[least] <= ties)
        ties -= sizes[least--];

    g_autofree guint32 *moved_to = g_new0(guint32, count);
    kymo_index_map_clear(&tally->path_of);
    guint32 kept = 1;
    for (guint32 i = 1; i < count; i++) {
        KymoPath path = *kymo_tally_path(tally, i);
        path.parent = moved_to[path.parent];
        moved_to[i] = KYMO_FOLDED;
        if (path.parent == KYMO_FOLDED)
            continue;
        if (weight_class(&path) > least || (weight_class(&path) == least && ties > 0)) {
            ties -= weight_class(&path) == least;
            kymo_index_map_add(&tally->path_of, kymo_path_key(path.parent, path.descriptor), kept);
            *kymo_tally_path(tally, moved_to[i] = kept++) = path;
        } else {
            add_to(&kymo_tally_path(tally, path.parent)->folded_ns, path.total_ns);
        }
    }
    g_array_set_size(tally->paths, kept);
}

void kymo_tally_add_totals(KymoTally *tally, const KymoTotals *totals)
{
    kymo_tally_add_rows(tally, totals->rows, totals->n_rows);
    g_autofree guint32 *moved_to = g_new(guint32, totals->n_paths);
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        moved_to[i] =
            i == 0 ? 0 : find_or_add_path(tally, moved_to[path->parent], path->descriptor);
        KymoPath *sum = kymo_tally_path(tally, moved_to[i]);
        add_to(&sum->count, path->count);
        add_to(&sum->total_ns, path->total_ns);
        add_to(&sum->folded_ns, path->folded_ns);
    }
    if (tally->paths->len > 4 * tally->max_paths)
        prune(tally);
}

KymoTotals *kymo_tally_finish(KymoTally *tally)
{
    prune(tally);
    KymoTotals *totals = g_new(KymoTotals, 1);
    totals->rows = g_array_steal(tally->rows, &totals->n_rows);
    totals->paths = g_array_steal(tally->paths, &totals->n_paths);
    kymo_tally_clear(tally);
    return totals;
}

void kymo_totals_free(KymoTotals *totals)
{
    if (totals == NULL)
        return;
    g_free(totals->rows);
    g_free(totals->paths);
    g_free(totals);
}

GBytes *kymo_pack_totals(KymoPacker *packer, const KymoTotals *totals)
{
    kymo_pack_number(packer, totals->n_rows);
    for (const KymoTotal *row = totals->rows; row < totals->rows + totals->n_rows; row++) {
        kymo_pack_number(packer, row->descriptor);
        kymo_pack_number(packer, row->count);
        kymo_pack_number(packer, row->sum_ns);
        kymo_pack_number(packer, row->sum_ns - row->total_ns);
        kymo_pack_number(packer, row->sum_ns - row->self_ns);
        kymo_pack_number(packer, row->max_ns + 1);
        if (row->max_ns >= 0)
            kymo_pack_number(packer, row->min_ns);
    }
    kymo_pack_number(packer, totals->n_paths - 1);
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        if (i > 0) {
            kymo_pack_number(packer, i - 1 - path->parent);
            kymo_pack_number(packer, path->descriptor);
            kymo_pack_number(packer, path->count);
        }
        kymo_pack_number(packer, path->total_ns);
        kymo_pack_number(packer, path->folded_ns);
    }
    return kymo_pack_finish(packer);
}

static gint64 unpack_amount(KymoUnpacker *unpacker, gint64 most)
{
    return (gint64)kymo_unpack_at_most(unpacker, most);
}

KymoTotals *kymo_unpack_totals(KymoUnpacker *unpacker, const KymoIdMap *map)
{
    KymoTotals *totals = g_new(KymoTotals, 1);
    totals->n_rows = kymo_unpack_at_most(unpacker, map->count);
    totals->rows = g_new(KymoTotal, MAX(totals->n_rows, 1)); /* so never NULL */
    for (gsize i = 0; i < totals->n_rows; i++) {
        KymoTotal *row = &totals->rows[i];
        row->descriptor = kymo_unpack_descriptor(unpacker, map);
        row->count = unpack_amount(unpacker, G_MAXINT64);
        row->sum_ns = unpack_amount(unpacker, G_MAXINT64);
        row->total_ns = row->sum_ns - unpack_amount(unpacker, row->sum_ns);
        row->self_ns = row->sum_ns - unpack_amount(unpacker, row->sum_ns);
        row->max_ns = kymo_unpack_duration(unpacker) - 1;
        row->min_ns = row->max_ns >= 0 ? kymo_unpack_duration(unpacker) : G_MAXINT64;
    }
    totals->n_paths = 1 + kymo_unpack_at_most(unpacker, KYMO_STORED_PATHS);
    totals->paths = g_new0(KymoPath, totals->n_paths);
    for (gsize i = 0; i < totals->n_paths; i++) {
        KymoPath *path = &totals->paths[i];
        if (i > 0) {
            path->parent = i - 1 - kymo_unpack_at_most(unpacker, i - 1);
            path->descriptor = kymo_unpack_descriptor(unpacker, map);
            path->count = unpack_amount(unpacker, G_MAXINT64);
        }
        path->total_ns = kymo_unpack_duration(unpacker);
        path->folded_ns = kymo_unpack_duration(unpacker);
    }
    return totals;
}
