#include "schema/totals.h"

#include "schema/epochs.h"
#include "schema/layers.h"
#include "schema/page-sums.h"
#include "schema/store.h"

enum { FOCUSED_PATHS = 4 * KYMO_STORED_PATHS };

typedef struct {
    const KymoTotalsQuery *query;
    const KymoTraceInfo *info;
    KymoStore *store;
    KymoTally *tally;
    gint64 pages_before, all_pages;
    /* Of the walk through one thread. */
    const KymoThread *thread;
    gint64 from_ns, to_ns;
    gboolean continues; /* the blocks that began before from_ns are counted elsewhere */
    gboolean is_first;
} Sum;

/* In a recording, blocks may still be open after the last page, and last as long as the thread. */
static gboolean is_left_open(const Sum *sum, const KymoNode *node)
{
    return node->open_after != KYMO_NO_BLOCK &&
           kymo_place_end_page(node->place) >= sum->thread->end_page[KYMO_STREAM_BLOCKS];
}

/* Stored totals neither count the blocks open at a node's start nor know the length of those open
 * at its end, so those must come from a neighbour. */
static gboolean can_take_whole(const Sum *sum, const KymoNode *node)
{
    return sum->query->focus == NULL && node->start_ns >= sum->from_ns &&
           node->end_ns < sum->to_ns &&
           (node->open_before == KYMO_NO_BLOCK ||
            (!sum->is_first && node->start_ns > sum->from_ns)) &&
           !is_left_open(sum, node);
}

static gboolean report_progress(const Sum *sum, const KymoNode *node, GError **error)
{
    gint64 done = sum->pages_before + kymo_place_first_page(node->place) -
                  sum->thread->first_page[KYMO_STREAM_BLOCKS];
    return kymo_report_progress(sum->query->progress, sum->query->progress_data,
                                (double)done / (double)sum->all_pages, sum->info->path, error);
}

/* Nothing has counted the blocks that a flight recording's oldest page inherits. */
static void continue_at(Sum *sum, const KymoNode *node)
{
    sum->continues = FALSE;
    sum->is_first =
        node->start_ns >= sum->from_ns &&
        kymo_place_first_page(node->place) == sum->thread->first_page[KYMO_STREAM_BLOCKS];
    if (sum->is_first)
        sum->from_ns = G_MININT64;
}

static KymoVisit add_node(const KymoNode *node, gpointer data, GError **error)
{
    Sum *sum = data;
    KymoNode stretched = *node;
    if (is_left_open(sum, node))
        stretched.end_ns = MAX(node->end_ns, sum->thread->end_ns);
    if (stretched.end_ns < sum->from_ns)
        return KYMO_GO_ON;
    if (node->start_ns >= sum->to_ns || !report_progress(sum, node, error))
        return KYMO_STOP;
    if (sum->continues)
        continue_at(sum, node);

    if (node->place.level > 0) {
        g_autoptr(KymoTotals) totals = can_take_whole(sum, node)
                                           ? kymo_store_dup_totals(sum->store, node->place, error)
                                           : NULL;
        if (totals == NULL)
            return KYMO_DESCEND;
        kymo_tally_add_totals(sum->tally, totals);
    } else {
        g_autoptr(KymoPage) page = kymo_store_ref_page(sum->store, node->place, FALSE, error);
        if (page == NULL)
            return KYMO_STOP;
        kymo_sum_stored_page(&page->blocks, &stretched, sum->info->descriptors, sum->from_ns,
                             sum->to_ns, sum->is_first, sum->tally);
    }
    sum->is_first = FALSE;
    return KYMO_GO_ON;
}

static gboolean add_stretch(Sum *sum, gint64 from_ns, gint64 to_ns, gboolean continues,
                            GError **error)
{
    sum->from_ns = from_ns;
    sum->to_ns = to_ns;
    sum->continues = continues;
    sum->is_first = TRUE;
    return sum->thread->end_ns < from_ns || sum->thread->start_ns >= to_ns ||
           kymo_store_walk(sum->store, sum->thread->id, KYMO_STREAM_BLOCKS, add_node, sum, error);
}

static gboolean add_thread(Sum *sum, const KymoEpochEdges *edges, GError **error)
{
    guint32 id = sum->thread->id;
    if (edges->count == 0 || edges->edges[0].states[id] == KYMO_EPOCH_APART)
        return add_stretch(sum, sum->query->from_ns, sum->query->to_ns, FALSE, error);
    for (guint i = 0; i < edges->count; i++) {
        const KymoEpochEdge *edge = &edges->edges[i];
        if (edge->states[id] == KYMO_EPOCH_ACTIVE &&
            !add_stretch(sum, edge->from_ns, edge->to_ns, i > 0, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean may_take_shortcut(const KymoTotalsQuery *query)
{
    return query->thread == 0 && query->focus == NULL && query->layer == KYMO_LAYER_BLOCKS &&
           !query->takes_no_shortcut;
}

static KymoTotals *add_up(KymoTrace *trace, const KymoTotalsQuery *query, GError **error)
{
    g_auto(KymoTally) tally;
    kymo_tally_init(&tally, query->focus ? FOCUSED_PATHS : KYMO_STORED_PATHS,
                    query->focus ? query : NULL);
    Sum sum = {.query = query,
               .info = kymo_trace_get_info(trace),
               .store = kymo_trace_get_store(trace),
               .tally = &tally};
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(sum.store);
    guint32 first = query->thread ? query->thread : kymo_layer_first(sum.info, query->layer);
    guint32 last = query->thread ? query->thread : kymo_layer_last(sum.info, query->layer);
    g_auto(KymoEpochEdges) edges = {0};
    if (sum.info->has_epochs && may_take_shortcut(query) && query->from_ns < query->to_ns &&
        !kymo_epochs_add_stored(trace, query, &tally, &edges, error))
        return NULL;
    for (guint32 id = first; id <= last; id++)
        sum.all_pages += kymo_thread_count_pages(&sum.info->threads[id]);
    for (guint32 id = first; id <= last && query->from_ns < query->to_ns; id++) {
        sum.thread = &sum.info->threads[id];
        if (id % MAX(query->n_parts, 1) == query->part && !add_thread(&sum, &edges, error))
            return NULL;
        sum.pages_before += kymo_thread_count_pages(sum.thread);
    }
    KymoTotals *totals = kymo_tally_finish(&tally);
    if (query->layer == KYMO_LAYER_SAMPLES)
        kymo_totals_count_samples(totals);
    return totals;
}

static gboolean read_rows(sqlite3 *db, guint32 n_descriptors, GArray *rows, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db,
        "SELECT descriptor, count, total_dur, self_dur, sum_dur, min_dur, max_dur FROM main.totals",
        error);
    while (row != NULL && kymo_db_step(row, error)) {
        gint64 values[7];
        gboolean possible = TRUE;
        for (int i = 0; i < (int)G_N_ELEMENTS(values); i++)
            possible &= (values[i] = sqlite3_column_int64(row, i)) >= 0;
        if (!possible || values[0] < 1 || values[0] > n_descriptors)
            return kymo_db_damaged(db, "a total is impossible", error);
        KymoTotal total = {values[0], values[1], values[2], values[3],
                           values[4], values[5], values[6]};
        g_array_append_val(rows, total);
    }
    return *error == NULL;
}

static gboolean read_paths(sqlite3 *db, guint32 n_descriptors, GArray *paths, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(db,
                        "SELECT id, parent_id, descriptor, count, total_dur, folded_dur FROM "
                        "main.paths ORDER BY id",
                        error);
    while (row != NULL && kymo_db_step(row, error)) {
        gint64 values[6];
        gboolean possible = TRUE;
        for (int i = 0; i < (int)G_N_ELEMENTS(values); i++)
            possible &= (values[i] = sqlite3_column_int64(row, i)) >= 0;
        if (!possible || values[0] != paths->len || values[1] >= MAX(paths->len, 1) ||
            (values[2] == 0) != (paths->len == 0) || values[2] > n_descriptors)
            return kymo_db_damaged(db, "a call path is impossible", error);
        KymoPath path = {values[1], values[2], values[3], values[4], values[5]};
        g_array_append_val(paths, path);
    }
    return *error == NULL &&
           (paths->len > 0 || kymo_db_damaged(db, "the totals are missing", error));
}

static KymoTotals *read_stored(KymoTrace *trace, GError **error)
{
    sqlite3 *db = kymo_trace_get_database(trace);
    guint32 n_descriptors = kymo_trace_get_info(trace)->n_descriptors;
    g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(KymoTotal), 1);
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(KymoPath));
    GError *failure = NULL;
    if (!read_rows(db, n_descriptors, rows, &failure) ||
        !read_paths(db, n_descriptors, paths, &failure)) {
        g_propagate_error(error, failure);
        return NULL;
    }
    KymoTotals *totals = g_new(KymoTotals, 1);
    totals->rows = g_array_steal(rows, &totals->n_rows);
    totals->paths = g_array_steal(paths, &totals->n_paths);
    return totals;
}

gboolean kymo_totals_are_stored(const KymoTraceInfo *info, const KymoTotalsQuery *query)
{
    gboolean is_everything = may_take_shortcut(query) && query->n_parts == 0;
    for (guint32 id = 1; id <= info->n_threads && is_everything; id++)
        is_everything =
            query->from_ns <= info->threads[id].start_ns && query->to_ns > info->threads[id].end_ns;
    return is_everything && info->has_totals;
}

KymoTotals *kymo_trace_query_totals(KymoTrace *trace, const KymoTotalsQuery *query, GError **error)
{
    return kymo_totals_are_stored(kymo_trace_get_info(trace), query) ? read_stored(trace, error)
                                                                     : add_up(trace, query, error);
}
