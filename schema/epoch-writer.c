#include "schema/epoch-writer.h"

#include "schema/epochs.h"
#include "schema/page-sums.h"
#include "schema/store.h"

#include <string.h>

/* Work is counted in blocks, of some 40 ns each. A heavier thread has summaries of its own that
 * are finer than the epochs. */
enum {
    PAGE_WORK = 512,
    DEPTH_WORK = 32,
    MOST_THREAD_WORK = 1 << 17,
    EPOCH_WORK = 1 << 17,
    MOST_WORK = 1 << 26,
    LEAST_THREADS = 128,
    LEAST_EPOCHS = 16,
    MOST_EPOCHS = 128,
    /* Rows and paths in all epochs, which bounds their memory and the time to add them up. */
    MOST_ENTRIES = 1 << 19,
};

typedef struct {
    gint64 start_ns, end_ns;
    KymoTally active, standing;
    guint8 *states;
} Epoch;

typedef struct {
    gint64 start_ns; /* first, for compare_times() */
    KymoPlace place;
} Page;

typedef struct {
    const KymoTraceInfo *info;
    KymoStore *store;
    GArray *times; /* where pages end, and where the first of each thread starts */
    GArray *pages, *epochs;
} Cutter;

GArray *kymo_epochs_plan(const KymoTraceInfo *info, const KymoTotals *whole, guint *n_epochs)
{
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    gint64 all_work = 0;
    double all_ns = 0;
    for (guint32 id = 1; id <= info->n_threads && all_work < MOST_WORK; id++) {
        const KymoThread *thread = &info->threads[id];
        gint64 n_pages = kymo_thread_count_pages(thread);
        gint64 work = thread->n_blocks + n_pages * PAGE_WORK + (gint64)thread->depths * DEPTH_WORK;
        if (work > MOST_THREAD_WORK)
            continue;
        g_array_append_val(threads, id);
        all_work += work;
        all_ns += (double)(thread->end_ns - thread->start_ns) * thread->depths;
    }
    gint64 n_fitting = MOST_ENTRIES / (gint64)(whole->n_rows + whole->n_paths);
    *n_epochs = MIN(MIN(all_work / EPOCH_WORK, n_fitting), MOST_EPOCHS);
    gboolean sums_fit = all_ns < (double)KYMO_MAX_TIME_NS;
    return threads->len >= LEAST_THREADS && *n_epochs >= LEAST_EPOCHS && sums_fit
               ? g_steal_pointer(&threads)
               : NULL;
}

static gboolean is_first_page(const Cutter *self, const KymoNode *node)
{
    return node->place.seq ==
           self->info->threads[node->place.thread].first_page[KYMO_STREAM_BLOCKS];
}

static KymoVisit note_page(const KymoNode *node, gpointer data, GError **error)
{
    Cutter *self = data;
    if (node->place.level > 0)
        return KYMO_DESCEND;
    if (is_first_page(self, node))
        g_array_append_vals(self->times, &node->start_ns, 1);
    g_array_append_vals(self->times, &node->end_ns, 1);
    g_array_append_vals(self->pages, &(Page){node->start_ns, node->place}, 1);
    return KYMO_GO_ON;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    gint64 first = *(const gint64 *)a, second = *(const gint64 *)b;
    return (first > second) - (first < second);
}

static void epoch_clear(gpointer data)
{
    Epoch *epoch = data;
    kymo_tally_clear(&epoch->active);
    kymo_tally_clear(&epoch->standing);
    g_free(epoch->states);
}

/* About as many pages end in each. */
static void cut(Cutter *self, const GArray *threads, guint n_epochs)
{
    gsize n_states = self->info->n_threads + 1;
    g_autofree guint8 *states = memset(g_malloc(n_states), KYMO_EPOCH_APART, n_states);
    for (guint i = 0; i < threads->len; i++)
        states[g_array_index(threads, guint32, i)] = KYMO_EPOCH_STANDING;
    g_array_sort(self->times, compare_times);
    const gint64 *times = (const gint64 *)self->times->data;
    gsize n_times = self->times->len;
    for (gsize i = 0; i < n_epochs; i++) {
        Epoch epoch = {.start_ns = times[i * n_times / n_epochs],
                       .end_ns = i + 1 < n_epochs ? times[(i + 1) * n_times / n_epochs]
                                                  : times[n_times - 1] + 1};
        if (epoch.start_ns == epoch.end_ns)
            continue;
        kymo_tally_init(&epoch.active, KYMO_STORED_PATHS, NULL);
        kymo_tally_init(&epoch.standing, KYMO_STORED_PATHS, NULL);
        epoch.states = g_memdup2(states, n_states);
        g_array_append_val(self->epochs, epoch);
    }
}

/* From first on, the epoch that holds a time. */
static Epoch *find_epoch(const Cutter *self, Epoch *first, gint64 time_ns)
{
    const Epoch *last = &g_array_index(self->epochs, Epoch, self->epochs->len - 1);
    while (first < last && first->end_ns <= time_ns)
        first++;
    return first;
}

static void add_standing(const Cutter *self, const KymoPage *page, Epoch *first, const Epoch *end)
{
    g_auto(KymoTally) tally;
    kymo_tally_init(&tally, KYMO_STORED_PATHS, NULL);
    kymo_sum_stored_page(&page->blocks, &page->node, self->info->descriptors, first->start_ns,
                         first->start_ns + 1, TRUE, &tally);
    g_autoptr(KymoTotals) stack = kymo_tally_finish(&tally);
    for (Epoch *epoch = first; epoch < end; epoch++)
        kymo_tally_add_totals(&epoch->standing, stack);
}

/* Passes over the epochs after this one in which the page's thread stands still. */
static Epoch *skip_standing(const Cutter *self, const KymoPage *page, Epoch *epoch)
{
    const KymoPageBlock *blocks = page->blocks.blocks;
    guint32 next = kymo_block_page_find(&page->blocks, epoch->end_ns), open = next - 1;
    while (open > 0 && blocks[open].end_ns < epoch->end_ns)
        open = blocks[open].parent;
    gint64 until_ns = page->node.end_ns;
    if (next < page->blocks.n_blocks)
        until_ns = MIN(until_ns, blocks[next].start_ns);
    if (open > 0)
        until_ns = MIN(until_ns, blocks[open].end_ns);
    Epoch *active = find_epoch(self, epoch + 1, until_ns);
    if (open > 0 && active > epoch + 1)
        add_standing(self, page, epoch + 1, active);
    return active;
}

static gboolean add_page(Cutter *self, KymoPlace place)
{
    g_autoptr(KymoPage) page = kymo_store_ref_page(self->store, place, FALSE, NULL);
    if (page == NULL)
        return FALSE;
    const KymoNode *node = &page->node;
    Epoch *epoch = find_epoch(self, (Epoch *)self->epochs->data, node->start_ns);
    const Epoch *last = find_epoch(self, epoch, node->end_ns);
    for (gboolean opens = is_first_page(self, node);; opens = FALSE) {
        epoch->states[node->place.thread] = KYMO_EPOCH_ACTIVE;
        kymo_sum_stored_page(&page->blocks, node, self->info->descriptors,
                             opens ? G_MININT64 : epoch->start_ns, epoch->end_ns, opens,
                             &epoch->active);
        if (epoch == last)
            return TRUE;
        epoch = skip_standing(self, page, epoch);
    }
}

/* In order of time, so that the few epochs that a page reaches are still in the cache. */
static gboolean add_pages(Cutter *self)
{
    g_array_sort(self->pages, compare_times);
    for (guint i = 0; i < self->pages->len; i++)
        if (!add_page(self, g_array_index(self->pages, Page, i).place))
            return FALSE;
    return TRUE;
}

static gboolean note_pages(Cutter *self, const GArray *threads)
{
    for (guint i = 0; i < threads->len; i++)
        if (!kymo_store_walk(self->store, g_array_index(threads, guint32, i), KYMO_STREAM_BLOCKS,
                             note_page, self, NULL))
            return FALSE;
    return TRUE;
}

static void store_epoch(KymoWriter *writer, KymoPacker *packer, Epoch *epoch, gsize n_states)
{
    g_autoptr(KymoTotals) standing = kymo_tally_finish(&epoch->standing);
    g_autoptr(GBytes) packed_standing = kymo_pack_totals(packer, standing);
    kymo_epochs_add_standing(&epoch->active, standing, epoch->end_ns - epoch->start_ns, FALSE);
    g_autoptr(KymoTotals) totals = kymo_tally_finish(&epoch->active);
    g_autoptr(GBytes) packed_totals = kymo_pack_totals(packer, totals);
    memcpy(kymo_pack_begin_plane(packer, n_states), epoch->states, n_states);
    kymo_pack_end_plane(packer);
    g_autoptr(GBytes) states = kymo_pack_finish(packer);
    KYMO_WRITE(writer, "INSERT INTO main.epochs VALUES (?, ?, ?, ?, ?)", KYMO_INT(epoch->start_ns),
               KYMO_INT(epoch->end_ns), kymo_bytes_parameter(states),
               kymo_bytes_parameter(packed_standing), kymo_bytes_parameter(packed_totals));
}

void kymo_epochs_write(KymoTrace *trace, KymoWriter *writer, const GArray *threads, guint n_epochs)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(Page));
    g_autoptr(GArray) epochs = g_array_new(FALSE, FALSE, sizeof(Epoch));
    g_array_set_clear_func(epochs, epoch_clear);
    Cutter self = {kymo_trace_get_info(trace), kymo_trace_get_store(trace), times, pages, epochs};
    if (!note_pages(&self, threads) || times->len == 0)
        return;
    cut(&self, threads, n_epochs);
    if (!add_pages(&self))
        return;
    kymo_writer_run(writer,
                    "CREATE TABLE main.epochs (ts INTEGER PRIMARY KEY, end_ts INTEGER NOT NULL,"
                    " states BLOB NOT NULL, standing BLOB NOT NULL, totals BLOB NOT NULL)",
                    NULL, 0);
    g_auto(KymoPacker) packer = {0};
    for (guint i = 0; i < epochs->len; i++)
        store_epoch(writer, &packer, &g_array_index(epochs, Epoch, i), self.info->n_threads + 1);
    kymo_writer_set_meta(writer, "has_epochs", KYMO_INT(TRUE));
}
