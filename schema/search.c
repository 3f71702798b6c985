/* Best first: nodes of all threads wait in one queue, each with the lowest cost that a block in it
 * could have. The search ends when none can beat the best block so far. */
#include "schema/search.h"

#include <string.h>

#include "schema/intervals.h"
#include "schema/store.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    KymoNode node;
    gint64 least_cost;
    gboolean is_weighed; /* its totals have been read */
} Candidate;

typedef struct {
    const KymoSearch *search;
    const KymoTraceInfo *info;
    KymoStore *store;
    GSequence *queue;
    const Candidate *parent; /* whose children are being queued, or NULL for the roots */
    KymoMatch best;
    gint64 best_cost;
    gint64 pages_done, all_pages;
    gboolean wants_any_name;
} Hunt;

gboolean kymo_label_holds(const char *label, const char *part)
{
    gsize size = strlen(part);
    for (; label != NULL && *label != '\0'; label++)
        if (g_ascii_strncasecmp(label, part, size) == 0)
            return TRUE;
    return FALSE;
}

static int compare_matches(KymoMatch a, KymoMatch b)
{
    return a.start_ns != b.start_ns ? ORDER(a.start_ns, b.start_ns)
           : a.thread != b.thread   ? ORDER(a.thread, b.thread)
                                    : ORDER(a.ordinal, b.ordinal);
}

/* Of equals the lowest goes first, so that a search goes down instead of across. */
static int compare_candidates(gconstpointer a, gconstpointer b, gpointer unused)
{
    const Candidate *left = a, *right = b;
    return left->least_cost != right->least_cost
               ? ORDER(left->least_cost, right->least_cost)
               : ORDER(left->node.place.level, right->node.place.level);
}

static void enqueue(Hunt *hunt, Candidate candidate)
{
    g_sequence_insert_sorted(hunt->queue, g_memdup2(&candidate, sizeof candidate),
                             compare_candidates, NULL);
}

static const KymoThread *thread_of(const Hunt *hunt, const KymoNode *node)
{
    return &hunt->info->threads[node->place.thread];
}

static void count_done(Hunt *hunt, const KymoNode *node)
{
    hunt->pages_done +=
        MIN(kymo_place_end_page(node->place), thread_of(hunt, node)->end_page[KYMO_STREAM_BLOCKS]) -
        kymo_place_first_page(node->place);
}

/* The first page of a flight recording also brings blocks that began before it. */
static gboolean has_older_blocks(const Hunt *hunt, const KymoNode *node)
{
    return node->open_before != KYMO_NO_BLOCK &&
           kymo_place_first_page(node->place) ==
               thread_of(hunt, node)->first_page[KYMO_STREAM_BLOCKS];
}

static gboolean has_open_end(const Hunt *hunt, const KymoNode *node)
{
    return node->open_after != KYMO_NO_BLOCK &&
           kymo_place_end_page(node->place) >= thread_of(hunt, node)->end_page[KYMO_STREAM_BLOCKS];
}

static void enqueue_node(Hunt *hunt, const KymoNode *node)
{
    KymoSearchGoal goal = hunt->search->goal;
    gint64 first_ns = has_older_blocks(hunt, node) ? G_MININT64 : node->start_ns;
    Candidate candidate = {*node, G_MININT64, node->place.level < KYMO_FIRST_TOTALS_LEVEL};
    if ((goal == KYMO_SEARCH_NEXT && node->end_ns < hunt->search->from.start_ns) ||
        (goal == KYMO_SEARCH_PREVIOUS && first_ns > hunt->search->from.start_ns)) {
        count_done(hunt, node);
        return;
    }
    /* Totals could then rule nothing out. */
    candidate.is_weighed |= goal != KYMO_SEARCH_SLOWEST && hunt->wants_any_name &&
                            node->place.thread <= hunt->info->n_threads;
    if (goal != KYMO_SEARCH_SLOWEST)
        candidate.least_cost = goal == KYMO_SEARCH_NEXT ? first_ns : -node->end_ns;
    else if (hunt->parent != NULL)
        candidate.least_cost = hunt->parent->least_cost;
    enqueue(hunt, candidate);
}

static KymoVisit enqueue_child(const KymoNode *node, gpointer data, GError **error)
{
    Hunt *hunt = data;
    const KymoPlace *parent = hunt->parent ? &hunt->parent->node.place : NULL;
    if (parent != NULL && kymo_place_first_page(node->place) >= kymo_place_end_page(*parent))
        return KYMO_STOP;
    if (parent != NULL && kymo_place_end_page(node->place) <= kymo_place_first_page(*parent))
        return KYMO_GO_ON;
    if (parent != NULL && node->place.level >= parent->level)
        return KYMO_DESCEND;
    enqueue_node(hunt, node);
    return KYMO_GO_ON;
}

/* Totals count a block where it begins, and know its length where it ends. */
static gboolean weigh(Hunt *hunt, Candidate candidate, GError **error)
{
    const KymoNode *node = &candidate.node;
    gboolean wants_slowest = hunt->search->goal == KYMO_SEARCH_SLOWEST;
    gboolean totals_tell =
        wants_slowest ? !has_open_end(hunt, node) : !has_older_blocks(hunt, node);
    g_autoptr(KymoTotals) totals =
        totals_tell ? kymo_store_dup_totals(hunt->store, node->place, error) : NULL;
    gint64 longest_ns = -1;
    gboolean any_begins = FALSE;
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++) {
        if (hunt->search->descriptors[totals->rows[i].descriptor]) {
            longest_ns = MAX(longest_ns, totals->rows[i].max_ns);
            any_begins |= totals->rows[i].count > 0;
        }
    }
    candidate.is_weighed = TRUE;
    if (wants_slowest)
        candidate.least_cost = totals != NULL ? -longest_ns : candidate.least_cost;
    if (totals == NULL || (wants_slowest ? longest_ns >= 0 : any_begins))
        enqueue(hunt, candidate);
    else
        count_done(hunt, node);
    return *error == NULL;
}

/* Keeps the block if it is the best so far. */
static void consider(Hunt *hunt, KymoMatch match, gint64 end_ns)
{
    const KymoSearch *search = hunt->search;
    int direction = search->goal == KYMO_SEARCH_PREVIOUS ? -1 : 1;
    gint64 cost = direction * match.start_ns;
    if (search->goal == KYMO_SEARCH_SLOWEST)
        cost = match.start_ns - end_ns;
    else if (compare_matches(match, search->from) != direction)
        return;
    if (cost < hunt->best_cost ||
        (cost == hunt->best_cost && compare_matches(hunt->best, match) == direction)) {
        hunt->best = match;
        hunt->best_cost = cost;
    }
}

static gboolean scan_page(Hunt *hunt, const KymoNode *node, GError **error)
{
    const KymoSearch *search = hunt->search;
    gboolean takes_inherited = search->goal == KYMO_SEARCH_SLOWEST || has_older_blocks(hunt, node);
    KymoPageParts parts =
        (search->label ? KYMO_PAGE_LABELS : 0) | (takes_inherited ? KYMO_PAGE_INHERITED : 0);
    g_autoptr(KymoPage) page = kymo_store_ref_bare_page(hunt->store, node->place, FALSE, error);
    if (page == NULL || !kymo_store_complete_page(hunt->store, page, parts, error))
        return FALSE;
    const KymoBlockPage *blocks = &page->blocks;
    count_done(hunt, node);
    if (search->label != NULL && blocks->labels == NULL)
        return TRUE;
    if (search->goal == KYMO_SEARCH_SLOWEST &&
        !kymo_store_complete_page(hunt->store, page, KYMO_PAGE_ENDS, error))
        return FALSE;
    for (guint32 i = takes_inherited ? 1 : blocks->first_new; i < blocks->n_blocks; i++) {
        const KymoPageBlock *block = &blocks->blocks[i];
        if ((search->label == NULL ||
             (blocks->labels[i] != NULL && kymo_label_holds(blocks->labels[i], search->label))) &&
            search->descriptors[blocks->descriptors[block->code]])
            consider(hunt,
                     (KymoMatch){block->start_ns, node->place.thread, kymo_page_ordinal(page, i)},
                     block->end_ns);
    }
    return TRUE;
}

static gboolean look_into(Hunt *hunt, const Candidate *candidate, GError **error)
{
    const KymoSearch *search = hunt->search;
    const KymoPlace place = candidate->node.place;
    if (!kymo_report_progress(search->progress, search->progress_data,
                              (double)hunt->pages_done / (double)hunt->all_pages, hunt->info->path,
                              error))
        return FALSE;
    if (!candidate->is_weighed)
        return weigh(hunt, *candidate, error);
    if (place.level == 0)
        return scan_page(hunt, &candidate->node, error);
    hunt->parent = candidate;
    return kymo_store_walk(hunt->store, place.thread, place.stream, enqueue_child, hunt, error);
}

static gboolean wants_any_name(const KymoSearch *search, const KymoTraceInfo *info)
{
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        if (info->descriptors[id].kind == KYMO_KIND_BLOCK && !search->descriptors[id])
            return FALSE;
    return TRUE;
}

gboolean kymo_trace_search(KymoTrace *trace, const KymoSearch *search, KymoMatch *match,
                           GError **error)
{
    g_autoptr(GSequence) queue = g_sequence_new(g_free);
    Hunt hunt = {.search = search,
                 .info = kymo_trace_get_info(trace),
                 .store = kymo_trace_get_store(trace),
                 .queue = queue,
                 .best_cost = G_MAXINT64};
    hunt.wants_any_name = wants_any_name(search, hunt.info);
    G_GNUC_UNUSED g_autoptr(sqlite3_stmt) hold = kymo_store_hold(hunt.store);
    for (guint32 id = 1; id <= hunt.info->n_threads + hunt.info->n_lanes; id++) {
        const KymoLaneInfo *lane = kymo_lane_of(hunt.info, id);
        if (lane != NULL && kymo_lane_kind(hunt.info, lane) != KYMO_KIND_SPAN)
            continue;
        const KymoThread *thread = &hunt.info->threads[id];
        hunt.all_pages +=
            thread->end_page[KYMO_STREAM_BLOCKS] - thread->first_page[KYMO_STREAM_BLOCKS];
        if (!kymo_store_walk(hunt.store, id, KYMO_STREAM_BLOCKS, enqueue_child, &hunt, error))
            return FALSE;
    }
    while (!g_sequence_is_empty(queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue);
        Candidate candidate = *(const Candidate *)g_sequence_get(first);
        g_sequence_remove(first);
        /* Any of the slowest will do, but equal starts have an order. */
        if (candidate.least_cost > hunt.best_cost ||
            (candidate.least_cost == hunt.best_cost && search->goal == KYMO_SEARCH_SLOWEST))
            break;
        GError *failure = NULL;
        if (!look_into(&hunt, &candidate, &failure)) {
            g_propagate_error(error, failure);
            return FALSE;
        }
    }
    *match = hunt.best;
    return TRUE;
}
