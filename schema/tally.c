#include "schema/tally.h"

#include <stdlib.h>

/* Once a third of max_paths are in use, a new path needs a parent with 1/256 of the time so far.
 * Once all are, it must have 1/1024 of that time itself. At twice max_paths nothing is added. */
enum { HEAVY_PARENT_SHARE = 256, HEAVY_BLOCK_SHARE = 1024 };

#define FOLDED KYMO_NO_INDEX

void kymo_tally_init(KymoTally *tally, guint32 max_paths, const KymoTotalsQuery *focused)
{
    *tally = (KymoTally){.max_paths = max_paths, .focused = focused};
    tally->rows = g_array_new(FALSE, FALSE, sizeof(KymoTotal));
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

static void add_row(KymoTally *tally, const KymoTotal *row)
{
    guint32 index = kymo_index_map_add(&tally->row_of, row->descriptor, tally->rows->len);
    if (index == tally->rows->len) {
        g_array_append_vals(tally->rows, row, 1);
        return;
    }
    KymoTotal *sum = &g_array_index(tally->rows, KymoTotal, index);
    add_to(&sum->count, row->count);
    add_to(&sum->total_ns, row->total_ns);
    add_to(&sum->self_ns, row->self_ns);
    add_to(&sum->sum_ns, row->sum_ns);
    sum->min_ns = MIN(sum->min_ns, row->min_ns);
    sum->max_ns = MAX(sum->max_ns, row->max_ns);
}

static inline KymoPath *path_at(const KymoTally *tally, guint32 index)
{
    return &g_array_index(tally->paths, KymoPath, index);
}

static inline guint64 path_key(guint32 parent, guint32 descriptor)
{
    return (guint64)parent << 32 | descriptor;
}

static guint32 find_or_add_path(KymoTally *tally, guint32 parent, guint32 descriptor)
{
    guint32 index =
        kymo_index_map_add(&tally->path_of, path_key(parent, descriptor), tally->paths->len);
    if (index == tally->paths->len)
        g_array_append_vals(tally->paths, &(KymoPath){.parent = parent, .descriptor = descriptor},
                            1);
    return index;
}

static gboolean has_room_for(const KymoTally *tally, guint32 parent, gint64 dur_ns)
{
    guint32 count = tally->paths->len;
    gint64 all_ns = path_at(tally, tally->anchor)->total_ns;
    if (count < tally->max_paths / 3)
        return TRUE;
    if (count < tally->max_paths)
        return path_at(tally, parent)->total_ns >= all_ns / HEAVY_PARENT_SHARE;
    return count < 2 * tally->max_paths && dur_ns >= all_ns / HEAVY_BLOCK_SHARE;
}

static guint32 admit_path(KymoTally *tally, guint32 parent, const KymoDescriptor *descriptor,
                          gint64 dur_ns)
{
    const KymoTotalsQuery *query = tally->focused;
    if (query == NULL)
        return has_room_for(tally, parent, dur_ns) ? find_or_add_path(tally, parent, descriptor->id)
                                                   : FOLDED;

    guint32 matched = g_array_index(tally->matched, guint32, parent);
    if (matched < query->focus_depth && !(query->hidden && query->hidden[descriptor->id])) {
        if (descriptor->name_id != query->focus[matched])
            return FOLDED;
        if (++matched == query->focus_depth && tally->anchor == 0)
            tally->anchor = tally->paths->len;
    } else if (!has_room_for(tally, parent, dur_ns)) {
        return FOLDED;
    }
    g_array_append_val(tally->matched, matched);
    return find_or_add_path(tally, parent, descriptor->id);
}

/* A row of one page, found by the block's code. */
typedef struct PageRow {
    KymoTotal total;
    gint64 inside_until; /* the end of the outermost open block of this name */
    struct PageRow *named;
} PageRow;

static PageRow *new_page_rows(const KymoBlockPage *page, const KymoDescriptor *descriptors)
{
    g_auto(KymoIndexMap) code_of_name = {0};
    PageRow *rows = g_new0(PageRow, page->n_codes);
    for (guint32 code = KYMO_FIRST_CODE; code < page->n_codes; code++) {
        const KymoDescriptor *descriptor = &descriptors[page->descriptors[code]];
        rows[code] =
            (PageRow){.total = {.descriptor = descriptor->id, .min_ns = G_MAXINT64, .max_ns = -1},
                      .inside_until = G_MININT64,
                      .named = &rows[kymo_index_map_add(&code_of_name, descriptor->name_id, code)]};
    }
    return rows;
}

typedef struct {
    KymoTally *tally;
    const KymoBlockPage *page;
    const KymoDescriptor *descriptors;
    PageRow *rows;
    guint32 *paths; /* by block */
} PageWalk;

static inline void add_to_path(const PageWalk *walk, guint32 index, gint64 dur_ns, gint64 count)
{
    const KymoPageBlock *block = &walk->page->blocks[index];
    KymoTally *tally = walk->tally;
    guint32 parent = walk->paths[block->parent], path = FOLDED;
    if (parent != FOLDED) {
        guint32 descriptor = walk->rows[block->code].total.descriptor;
        path_at(tally, 0)->total_ns += parent == 0 ? dur_ns : 0;
        path = kymo_index_map_find(&tally->path_of, path_key(parent, descriptor));
        if (path == FOLDED)
            path = admit_path(tally, parent, &walk->descriptors[descriptor], dur_ns);
        if (path == FOLDED) {
            path_at(tally, parent)->folded_ns += dur_ns;
        } else {
            path_at(tally, path)->count += count;
            path_at(tally, path)->total_ns += dur_ns;
        }
    }
    walk->paths[index] = path;
}

/* While a page is walked, self_ns holds only the time of children, negated. */
static inline __attribute__((always_inline)) void
add_block(const PageWalk *walk, guint32 index, gint64 start_ns, gint64 end_ns, gint64 count)
{
    const KymoPageBlock *block = &walk->page->blocks[index];
    PageRow *row = &walk->rows[block->code];
    gint64 dur_ns = end_ns - start_ns, inside_until = row->named->inside_until;
    row->total.count += count;
    row->total.sum_ns += dur_ns;
    row->total.total_ns += dur_ns & -(gint64)(start_ns >= inside_until);
    row->named->inside_until = MAX(inside_until, end_ns);
    walk->rows[walk->page->blocks[block->parent].code].total.self_ns -= dur_ns;
    if (G_LIKELY(!(block->flags & KYMO_BLOCK_PROVISIONAL))) {
        gint64 whole_ns = block->end_ns - block->start_ns;
        if (G_UNLIKELY(whole_ns < row->total.min_ns))
            row->total.min_ns = whole_ns;
        if (G_UNLIKELY(whole_ns > row->total.max_ns))
            row->total.max_ns = whole_ns;
    }
    add_to_path(walk, index, dur_ns, count);
}

void kymo_tally_add_page(KymoTally *tally, const KymoBlockPage *page, const KymoNode *node,
                         const KymoDescriptor *descriptors, gint64 from_ns, gint64 to_ns,
                         gboolean is_first)
{
    g_autofree PageRow *rows = new_page_rows(page, descriptors);
    g_autofree guint32 *paths = g_new(guint32, page->n_blocks);
    const KymoBlockPage blocks = *page;
    const PageWalk walk = {tally, &blocks, descriptors, rows, paths};
    gint64 low_ns = MAX(from_ns, node->start_ns), high_ns = MIN(to_ns, node->end_ns);
    paths[0] = 0;
    for (guint32 i = 1; i < blocks.n_blocks; i++) {
        gint64 start_ns = blocks.blocks[i].start_ns, end_ns = blocks.blocks[i].end_ns;
        if (G_LIKELY(start_ns > low_ns && end_ns < high_ns)) {
            add_block(&walk, i, start_ns, end_ns, 1);
        } else if (start_ns >= to_ns) {
            break;
        } else if (end_ns > from_ns || start_ns >= from_ns) {
            add_block(&walk, i, MAX(start_ns, low_ns), MIN(end_ns, high_ns),
                      i >= blocks.first_new || is_first);
        } else {
            paths[i] = FOLDED;
        }
    }
    for (guint32 code = KYMO_FIRST_CODE; code < page->n_codes; code++) {
        KymoTotal *row = &rows[code].total;
        row->self_ns += row->sum_ns;
        if (row->count > 0 || row->sum_ns > 0 || row->max_ns >= 0)
            add_row(tally, row);
    }
}

static int compare_descending(const void *a, const void *b)
{
    gint64 first = *(const gint64 *)a, second = *(const gint64 *)b;
    return (first < second) - (first > second);
}

/* Folds all but the heaviest paths. A parent is never lighter than its child, and comes first. */
static void prune(KymoTally *tally)
{
    guint32 count = tally->paths->len;
    if (count <= tally->max_paths)
        return;
    g_autofree gint64 *weights = g_new(gint64, count);
    for (guint32 i = 0; i < count; i++)
        weights[i] = path_at(tally, i)->total_ns;
    qsort(weights, count, sizeof *weights, compare_descending);
    gint64 least_ns = weights[tally->max_paths - 1];
    guint32 ties = 1;
    while (ties < tally->max_paths && weights[tally->max_paths - 1 - ties] == least_ns)
        ties++;

    g_autofree guint32 *moved_to = g_new0(guint32, count);
    kymo_index_map_clear(&tally->path_of);
    guint32 kept = 1;
    for (guint32 i = 1; i < count; i++) {
        KymoPath path = *path_at(tally, i);
        path.parent = moved_to[path.parent];
        moved_to[i] = FOLDED;
        if (path.parent == FOLDED)
            continue;
        if (path.total_ns > least_ns || (path.total_ns == least_ns && ties > 0)) {
            ties -= path.total_ns == least_ns;
            kymo_index_map_add(&tally->path_of, path_key(path.parent, path.descriptor), kept);
            *path_at(tally, moved_to[i] = kept++) = path;
        } else {
            add_to(&path_at(tally, path.parent)->folded_ns, path.total_ns);
        }
    }
    g_array_set_size(tally->paths, kept);
}

void kymo_tally_add_totals(KymoTally *tally, const KymoTotals *totals)
{
    for (gsize i = 0; i < totals->n_rows; i++)
        add_row(tally, &totals->rows[i]);
    g_autofree guint32 *moved_to = g_new(guint32, totals->n_paths);
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        moved_to[i] =
            i == 0 ? 0 : find_or_add_path(tally, moved_to[path->parent], path->descriptor);
        KymoPath *sum = path_at(tally, moved_to[i]);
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
    totals->rows = g_new(KymoTotal, totals->n_rows);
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
