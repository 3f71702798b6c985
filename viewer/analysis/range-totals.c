#include "viewer/analysis/range-totals.h"

#include "schema/tally.h"

#define LEAST_SHARED_BLOCKS 2000000
#define MOST_PARTS 8

typedef struct {
    KymoTrace *twin; /* NULL if the file has been replaced or removed since it was opened */
    KymoTotalsQuery query;
    GThread *thread;
    KymoTotals *totals; /* NULL if the caller has to do this part itself */
} Part;

static gboolean goes_on(double fraction, gpointer has_failed)
{
    return !g_atomic_int_get((int *)has_failed);
}

static gpointer add_up_part(gpointer data)
{
    Part *part = data;
    g_autoptr(KymoTrace) trace = part->twin;
    g_autoptr(GError) error = NULL;
    part->totals = kymo_trace_query_totals(trace, &part->query, &error);
    return NULL;
}

KymoTotals *kymo_range_totals_in_parts(KymoTrace *trace, const KymoTotalsQuery *query,
                                       guint n_parts, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    if (n_parts < 2 || query->thread != 0 || query->focus != NULL || !info->finished ||
        kymo_totals_are_stored(info, query))
        return kymo_trace_query_totals(trace, query, error);

    int has_failed = FALSE;
    g_autofree Part *parts = g_new(Part, n_parts);
    KymoTotalsQuery own = *query;
    own.n_parts = n_parts;
    for (guint i = 0; i < n_parts; i++) {
        parts[i] = (Part){.twin = i > 0 ? kymo_trace_open_twin(trace, NULL) : NULL, .query = own};
        parts[i].query.part = i;
        parts[i].query.progress = goes_on;
        parts[i].query.progress_data = &has_failed;
        if (parts[i].twin != NULL)
            parts[i].thread = g_thread_new("totals", add_up_part, &parts[i]);
    }
    g_auto(KymoTally) tally;
    kymo_tally_init(&tally, KYMO_STORED_PATHS, NULL);
    for (own.part = 0; own.part < n_parts; own.part++) {
        if (parts[own.part].thread != NULL)
            g_thread_join(parts[own.part].thread);
        g_autoptr(KymoTotals) totals = parts[own.part].totals;
        if (totals == NULL && !g_atomic_int_get(&has_failed))
            totals = kymo_trace_query_totals(trace, &own, error);
        if (totals != NULL)
            kymo_tally_add_totals(&tally, totals);
        else
            g_atomic_int_set(&has_failed, TRUE);
    }
    return has_failed ? NULL : kymo_tally_finish(&tally);
}

KymoTotals *kymo_range_totals(KymoTrace *trace, const KymoTotalsQuery *query, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    guint n_parts = MIN(MIN(g_get_num_processors(), MOST_PARTS), info->n_threads);
    return kymo_range_totals_in_parts(
        trace, query,
        info->n_blocks >= LEAST_SHARED_BLOCKS && query->layer == KYMO_LAYER_BLOCKS ? n_parts : 1,
        error);
}
