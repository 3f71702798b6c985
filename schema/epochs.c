#include "schema/epochs.h"

#include "schema/store.h"

enum { COLUMN_START, COLUMN_END, COLUMN_TOTALS, COLUMN_STANDING, COLUMN_STATES };

typedef struct {
    KymoTrace *trace;
    const KymoTotalsQuery *query;
    KymoTally *tally;
    KymoEpochEdges *edges;
    sqlite3_stmt *row;
} Reader;

void kymo_epoch_edges_clear(KymoEpochEdges *edges)
{
    for (guint i = 0; i < edges->count; i++)
        g_free(edges->edges[i].states);
}

/* Only a damaged trace can overflow, and then any result will do. */
static void multiply(gint64 *value, gint64 factor)
{
    *value = (gint64)((guint64)*value * (guint64)factor);
}

void kymo_epochs_add_standing(KymoTally *tally, KymoTotals *standing, gint64 length_ns,
                              gboolean counts_blocks)
{
    for (KymoTotal *row = standing->rows; row < standing->rows + standing->n_rows; row++) {
        multiply(&row->count, counts_blocks);
        multiply(&row->total_ns, length_ns);
        multiply(&row->self_ns, length_ns);
        multiply(&row->sum_ns, length_ns);
    }
    for (KymoPath *path = standing->paths; path < standing->paths + standing->n_paths; path++) {
        multiply(&path->count, counts_blocks);
        multiply(&path->total_ns, length_ns);
        multiply(&path->folded_ns, length_ns);
    }
    kymo_tally_add_totals(tally, standing);
}

/* NULL if they make no sense. */
static KymoTotals *unpack_totals(const Reader *reader, int column)
{
    g_auto(KymoUnpacker) unpacker;
    kymo_store_unpack(kymo_trace_get_store(reader->trace), reader->row, column, &unpacker);
    g_autoptr(KymoTotals) totals =
        kymo_unpack_totals(&unpacker, kymo_trace_get_id_map(reader->trace, 0));
    return unpacker.failed ? NULL : g_steal_pointer(&totals);
}

static gboolean add_whole(const Reader *reader)
{
    g_autoptr(KymoTotals) totals = unpack_totals(reader, COLUMN_TOTALS);
    if (totals != NULL)
        kymo_tally_add_totals(reader->tally, totals);
    return totals != NULL;
}

static gboolean add_edge(const Reader *reader, gint64 start_ns, gint64 end_ns)
{
    const KymoTotalsQuery *query = reader->query;
    gboolean is_first = reader->edges->count == 0;
    g_auto(KymoUnpacker) states;
    kymo_store_unpack(kymo_trace_get_store(reader->trace), reader->row, COLUMN_STATES, &states);
    if (kymo_unpack_bytes(&states, kymo_trace_get_info(reader->trace)->n_threads + 1) == NULL)
        return FALSE;
    KymoEpochEdge edge = {is_first ? query->from_ns : start_ns, MIN(query->to_ns, end_ns),
                          g_steal_pointer(&states.bytes)};
    reader->edges->edges[reader->edges->count++] = edge;
    if (query->part > 0)
        return TRUE;
    g_autoptr(KymoTotals) standing = unpack_totals(reader, COLUMN_STANDING);
    if (standing != NULL)
        kymo_epochs_add_standing(reader->tally, standing, edge.to_ns - MAX(edge.from_ns, start_ns),
                                 is_first);
    return standing != NULL;
}

static gboolean add_rows(const Reader *reader, GError **error)
{
    const KymoTotalsQuery *query = reader->query;
    gint64 reached_ns = 0;
    for (guint32 i = 0; kymo_db_step(reader->row, error); i++) {
        gint64 start_ns = sqlite3_column_int64(reader->row, COLUMN_START);
        gint64 end_ns = sqlite3_column_int64(reader->row, COLUMN_END);
        gboolean possible = (i == 0 || start_ns == reached_ns) && start_ns < query->to_ns &&
                            end_ns > query->from_ns && start_ns >= -KYMO_MAX_TIME_NS &&
                            start_ns < end_ns && end_ns <= KYMO_MAX_TIME_NS + 1;
        if (possible && (i == 0 || end_ns > query->to_ns))
            possible = add_edge(reader, start_ns, end_ns);
        else if (possible && i % MAX(query->n_parts, 1) == query->part)
            possible = add_whole(reader);
        if (!possible)
            return kymo_db_damaged(sqlite3_db_handle(reader->row), "an epoch is impossible", error);
        reached_ns = end_ns;
    }
    return *error == NULL;
}

gboolean kymo_epochs_add_stored(KymoTrace *trace, const KymoTotalsQuery *query, KymoTally *tally,
                                KymoEpochEdges *edges, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(trace),
                        "SELECT ts, end_ts, totals, standing, states FROM main.epochs"
                        " WHERE end_ts > ? AND ts < ? ORDER BY ts",
                        error);
    if (row == NULL)
        return FALSE;
    sqlite3_bind_int64(row, 1, query->from_ns);
    sqlite3_bind_int64(row, 2, query->to_ns);
    GError *failure = NULL;
    if (add_rows(&(Reader){trace, query, tally, edges, row}, &failure))
        return TRUE;
    g_propagate_error(error, failure);
    return FALSE;
}
