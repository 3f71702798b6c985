/* Pairs the begins and ends of blocks, a thread at a time and in order of time; and the stops of
 * flows that branch. */
#include "viewer/formats/importer-private.h"

#include "schema/node.h"

#include <string.h>

/* Past either, the open begins are ended as unfinished: they will hardly all get an end. */
enum { MOST_OPEN_BYTES = 32 << 20, MOST_OPEN = KYMO_MAX_DEPTH };

typedef struct {
    guint32 thread, arrival, departure;
    gint64 time_ns, id;
} Stop;

typedef struct {
    KymoImporter *importer;
    GPtrArray *open; /* copies of the begins' records, outermost first */
    gsize open_bytes;
    Stop source; /* the last that left */
    gboolean has_arrived;
} Pairing;

static KymoRecord *open_at(const Pairing *self, guint index)
{
    return self->open->pdata[index];
}

static guint32 name_of(const KymoRecord *half)
{
    return ((const KymoItem *)kymo_record_data(half))->name_hash;
}

/* end is NULL if there was none. */
static void close_block(Pairing *self, guint index, const KymoRecord *end)
{
    g_autofree KymoRecord *begin = g_ptr_array_steal_index(self->open, index);
    self->open_bytes -= begin->size;
    KymoItem item = *(const KymoItem *)kymo_record_data(begin);
    item.type = KYMO_ITEM_BLOCK;
    item.length_ns = end ? end->time_ns - begin->time_ns : KYMO_NO_END;
    item.unfinished |= end != NULL && ((const KymoItem *)kymo_record_data(end))->unfinished;
    /* Among whole blocks the depth is not known. */
    gboolean is_mixed =
        g_array_index(self->importer->threads, KymoImportOwner, begin->track).has_whole_block;
    item.level = is_mixed ? 0 : index + 1;

    gsize begin_bytes = begin->size - sizeof item, end_bytes = end ? end->size - sizeof item : 0;
    KymoRecord *block =
        kymo_sorter_add(self->importer->records,
                        &(KymoRecord){begin->track, begin->size + end_bytes, begin->time_ns,
                                      kymo_item_rank(&item), begin->order});
    char *next = mempcpy(block + 1, &item, sizeof item);
    next = mempcpy(next, (const KymoItem *)kymo_record_data(begin) + 1, begin_bytes);
    if (end != NULL)
        memcpy(next, (const KymoItem *)kymo_record_data(end) + 1, end_bytes);
}

static void close_all(Pairing *self)
{
    while (self->open->len > 0)
        close_block(self, self->open->len - 1, NULL);
}

/* The order of halves at one instant is by chance in a file that is not sorted. So an end may be
 * for any begin that is innermost but for such an order. Returns its index, or -1. */
static int find_by_name(const Pairing *self, const KymoRecord *end)
{
    enum { MOST_TRIED = 64 };
    gint64 innermost_ns = end->time_ns;
    for (int i = (int)self->open->len - 1; i >= MAX((int)self->open->len - MOST_TRIED, 0); i--) {
        const KymoRecord *begin = open_at(self, i);
        if (innermost_ns == end->time_ns)
            innermost_ns = begin->time_ns;
        if (begin->time_ns != innermost_ns)
            break;
        if (name_of(begin) == name_of(end))
            return i;
    }
    return -1;
}

/* Of begins at one instant, the one that ends first is the innermost. Returns its new index. */
static guint move_inwards(Pairing *self, guint index)
{
    for (; index + 1 < self->open->len; index++) {
        KymoRecord *outer = open_at(self, index), *inner = open_at(self, index + 1);
        if (outer->time_ns != inner->time_ns)
            break;
        gint64 order = outer->order;
        outer->order = inner->order;
        inner->order = order;
        self->open->pdata[index] = inner;
        self->open->pdata[index + 1] = outer;
    }
    return index;
}

static guint32 balance_of(const Pairing *self, const KymoRecord *half)
{
    guint32 balance = kymo_index_map_find(&self->importer->balances,
                                          kymo_balance_key(half->track, name_of(half)));
    return balance == KYMO_NO_INDEX ? 0 : balance;
}

/* An end of another name closes the innermost block, unless the thread has too many ends of that
 * name and enough of the block's own. */
static gboolean is_surplus(const Pairing *self, const KymoRecord *end)
{
    return self->open->len == 0 ||
           (name_of(end) != 0 && balance_of(self, end) > KYMO_BALANCED &&
            balance_of(self, open_at(self, self->open->len - 1)) >= KYMO_BALANCED);
}

static void use_half(Pairing *self, const KymoRecord *half)
{
    if (self->open->len > 0 && open_at(self, 0)->track != half->track)
        close_all(self);
    if (((const KymoItem *)kymo_record_data(half))->type == KYMO_ITEM_BEGIN) {
        if (self->open->len == MOST_OPEN || self->open_bytes > MOST_OPEN_BYTES) {
            kymo_importer_skip(self->importer, self->open->len,
                               "a block's end was not waited for, as too many blocks were open");
            close_all(self);
        }
        g_ptr_array_add(self->open, g_memdup2(half, sizeof *half + half->size));
        self->open_bytes += half->size;
        return;
    }
    int index = name_of(half) != 0 ? find_by_name(self, half) : -1;
    if (index >= 0)
        close_block(self, move_inwards(self, index), half);
    else if (is_surplus(self, half))
        kymo_importer_skip(self->importer, 1, "a block's end had no begin");
    else
        close_block(self, self->open->len - 1, half);
}

/* No thread has track 0. Stops are sorted there by id, and then by time. */
void kymo_importer_add_stop(KymoImporter *importer, guint32 thread, gint64 time_ns, gint64 id,
                            const guint32 descriptors[2])
{
    KymoRecord record = {0, sizeof(Stop), id, time_ns, ++importer->n_records};
    *(Stop *)(kymo_sorter_add(importer->halves, &record) + 1) =
        (Stop){thread, descriptors[0], descriptors[1], time_ns, id};
}

static void add_flow_point(const Pairing *self, const Stop *stop, guint32 descriptor)
{
    kymo_importer_add_point(
        self->importer, stop->thread,
        &(KymoPoint){stop->time_ns, descriptor, {KYMO_VALUE_INT, .integer = stop->id}});
}

/* An arrow has one end, so the source leaves again for each further arrival. */
static void use_stop(Pairing *self, const Stop *stop)
{
    if (stop->arrival != 0) {
        gboolean has_source = self->source.thread != 0 && self->source.id == stop->id;
        if (has_source && self->has_arrived)
            add_flow_point(self, &self->source, self->source.departure);
        add_flow_point(self, stop, stop->arrival);
        self->has_arrived = TRUE;
    }
    if (stop->departure != 0) {
        add_flow_point(self, stop, stop->departure);
        self->source = *stop;
        self->has_arrived = FALSE;
    }
}

gboolean kymo_importer_pair_halves(KymoImporter *importer, GError **error)
{
    g_autoptr(KymoSorter) halves = g_steal_pointer(&importer->halves);
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    Pairing self = {.importer = importer, .open = open};
    kymo_sorter_use_thread(importer->records);
    for (const KymoRecord *half; (half = kymo_sorter_next(halves)) != NULL;) {
        if (half->track == 0)
            use_stop(&self, kymo_record_data(half));
        else
            use_half(&self, half);
        if (!kymo_importer_step(importer, error))
            return FALSE;
    }
    close_all(&self);
    return kymo_sorter_check(halves, error);
}
