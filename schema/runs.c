#include "schema/runs.h"

#include "schema/run-builder.h"
#include "schema/store.h"

/* A summary serves while its widest merged stretch is at most this many pixels. */
enum { GRAIN_PIXELS = 2 };

/* A page that spans fewer cells than this is kept as runs, which are less to keep and to merge. */
enum { MOST_FINE_CELLS = 1024 };

/* Reading a summary takes about as long as decoding this many blocks for each of its runs. */
enum { BLOCKS_A_RUN = 3 };

typedef struct {
    const KymoRunQuery *query;
    KymoStore *store;
    KymoRunBuilder *builder;
    KymoAllowance *allowance;
    gboolean has_stack;
    gint64 innermost; /* the block that is open where the walk has got to */
} Search;

static void add_summary(Search *search, const KymoNode *node, GError **error)
{
    gboolean is_new = !kymo_store_peek(search->store, node->place).has_runs;
    const KymoRuns *runs = kymo_store_get_runs(search->store, node->place, error);
    if (runs == NULL)
        return;
    kymo_run_builder_add_runs(search->builder, runs);
    search->allowance->blocks -= is_new ? (gint64)runs->n_runs * BLOCKS_A_RUN : 0;
}

/* Whether runs this wide have to do, since nothing more may be read. */
static gboolean makes_do(Search *search, gint64 grain_ns)
{
    KymoAllowance *allowance = search->allowance;
    if (allowance->blocks > 0 || grain_ns / allowance->worst_pixels > search->query->pixel_ns)
        return FALSE;
    return allowance->ran_out = TRUE;
}

static gboolean has_read_below(const Search *search, KymoPlace place)
{
    for (int child = 0; child < KYMO_FANOUT; child++)
        if (kymo_store_peek(search->store, kymo_place_child(place, child)).has_runs)
            return TRUE;
    return FALSE;
}

static void add_records(KymoRunBuilder *builder, const KymoPage *page)
{
    if (page->node.place.stream == KYMO_STREAM_BLOCKS)
        kymo_run_builder_add_page(builder, &page->blocks);
    else
        kymo_run_builder_add_points(builder, page->points, page->node.count);
}

static void add_through_fine_runs(Search *search, const KymoPage *page)
{
    KymoRunQuery whole = *search->query;
    whole.from_ns = G_MININT64;
    whole.to_ns = G_MAXINT64;
    whole.first_lane = 0;
    whole.last_lane = G_MAXUINT32;
    g_auto(KymoRunBuilder) builder;
    kymo_run_builder_init(&builder, &whole, search->builder->descriptors);
    add_records(&builder, page);
    KymoRuns *runs = kymo_run_builder_finish(&builder);
    kymo_run_builder_add_runs(search->builder, runs);
    kymo_store_keep_fine_runs(search->store, page->node.place, runs, builder.window.pixel_ns);
}

static void add_page(Search *search, const KymoNode *node, GError **error)
{
    gint64 cell_ns = search->builder->window.pixel_ns;
    KymoKept kept = kymo_store_peek(search->store, node->place);
    if (kept.fine_runs != NULL &&
        (kept.fine_cell_ns <= cell_ns || makes_do(search, 2 * kept.fine_cell_ns))) {
        kymo_run_builder_add_runs(search->builder, kept.fine_runs);
        return;
    }
    if (!kept.has_page && makes_do(search, node->grain_ns)) {
        add_summary(search, node, error);
        return;
    }
    gboolean is_narrow = (node->end_ns - node->start_ns) / cell_ns < MOST_FINE_CELLS;
    g_autoptr(KymoPage) page = kymo_store_ref_page(search->store, node->place, !is_narrow, error);
    if (page == NULL)
        return;
    search->allowance->blocks -= kept.has_page ? 0 : node->count;
    if (is_narrow)
        add_through_fine_runs(search, page);
    else
        add_records(search->builder, page);
}

static KymoVisit add_node(const KymoNode *node, gpointer data, GError **error)
{
    Search *search = data;
    const KymoRunQuery *query = search->query;
    if (node->start_ns > query->to_ns) {
        if (!search->has_stack)
            search->innermost = node->open_before;
        return KYMO_STOP;
    }
    /* Points before the range still give each counter's value at its start. */
    gboolean is_before = node->end_ns < query->from_ns;
    gboolean is_fine =
        is_before || node->grain_ns / GRAIN_PIXELS <= query->pixel_ns - (node->grain_ns > 0);
    if (!is_fine && node->place.level > 0 &&
        (has_read_below(search, node->place) || !makes_do(search, node->grain_ns)))
        return KYMO_DESCEND;
    if (!is_fine && node->place.level == 0)
        add_page(search, node, error);
    else if (!is_before || query->stream == KYMO_STREAM_POINTS)
        add_summary(search, node, error);
    search->has_stack = TRUE;
    search->innermost = node->open_after;
    return KYMO_GO_ON;
}

KymoRuns *kymo_trace_query_runs(KymoTrace *trace, const KymoRunQuery *query, GError **error)
{
    return kymo_trace_sketch_runs(trace, query, &(KymoAllowance){.blocks = G_MAXINT64}, error);
}

KymoRuns *kymo_trace_sketch_runs(KymoTrace *trace, const KymoRunQuery *query,
                                 KymoAllowance *allowance, GError **error)
{
    g_auto(KymoRunBuilder) builder;
    kymo_run_builder_init(&builder, query, kymo_trace_get_info(trace)->descriptors);
    Search search = {query, kymo_trace_get_store(trace), &builder, allowance, FALSE, KYMO_NO_BLOCK};
    if (!kymo_store_walk(search.store, query->thread, query->stream, add_node, &search, error))
        return NULL;

    /* A node holds the blocks that end in it, which leaves those that end after the last. */
    if (query->stream == KYMO_STREAM_BLOCKS) {
        g_autoptr(GArray) open =
            kymo_store_dup_stack(search.store, query->thread, search.innermost, error);
        if (open == NULL)
            return NULL;
        for (guint i = 0; i < open->len; i++)
            kymo_run_builder_add_block(&builder, &g_array_index(open, KymoBlock, i));
    }
    return kymo_run_builder_finish(&builder);
}
