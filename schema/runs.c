#include "schema/runs.h"

#include "schema/run-builder.h"
#include "schema/store.h"

/* A summary serves while its widest merged stretch is at most this many pixels. */
enum { GRAIN_PIXELS = 2 };

typedef struct {
    const KymoRunQuery *query;
    KymoStore *store;
    KymoRunBuilder *builder;
    gboolean has_stack;
    gint64 innermost; /* the block that is open where the walk has got to */
} Search;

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
    if (is_before && query->stream == KYMO_STREAM_BLOCKS) {
        /* nothing to add */
    } else if (is_before ||
               node->grain_ns / GRAIN_PIXELS <= query->pixel_ns - (node->grain_ns > 0)) {
        const KymoRuns *runs = kymo_store_get_runs(search->store, node->place, error);
        if (runs != NULL)
            kymo_run_builder_add_runs(search->builder, runs);
    } else if (node->place.level > 0) {
        return KYMO_DESCEND;
    } else {
        g_autoptr(KymoPage) page = kymo_store_ref_page(search->store, node->place, TRUE, error);
        if (page != NULL && query->stream == KYMO_STREAM_BLOCKS)
            kymo_run_builder_add_page(search->builder, &page->blocks);
        else if (page != NULL)
            kymo_run_builder_add_points(search->builder, page->points, node->count);
    }
    search->has_stack = TRUE;
    search->innermost = node->open_after;
    return KYMO_GO_ON;
}

KymoRuns *kymo_trace_query_runs(KymoTrace *trace, const KymoRunQuery *query, GError **error)
{
    g_auto(KymoRunBuilder) builder;
    kymo_run_builder_init(&builder, query, kymo_trace_get_info(trace)->descriptors);
    Search search = {query, kymo_trace_get_store(trace), &builder, FALSE, KYMO_NO_BLOCK};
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
