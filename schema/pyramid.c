#include "schema/pyramid.h"

#include "schema/run-codec.h"
#include "schema/store.h"
#include "schema/tally.h"

/* A summary has about one run for this many blocks, within these bounds. More would make the file
 * larger; fewer would make a view decode more pages. */
enum { BLOCKS_A_RUN = 32, LEAST_RUNS = 64, MOST_CELLS = 256 };

void kymo_pyramid_start_runs(KymoRunBuilder *builder, KymoWriter *writer, KymoStream stream,
                             gint64 span_ns, gint64 count, guint32 n_lanes)
{
    gint64 cells = CLAMP(MAX(count / BLOCKS_A_RUN, LEAST_RUNS) / MAX(n_lanes, 1), 1, MOST_CELLS);
    /* Twice, since the builder rounds down. */
    KymoRunQuery window = {0, stream,     G_MININT64, G_MAXINT64, 2 * (span_ns / cells) + 1,
                           0, G_MAXUINT32};
    kymo_run_builder_init(builder, &window, kymo_writer_get_descriptors(writer, NULL));
}

void kymo_pyramid_store(KymoWriter *writer, KymoDraft *draft, KymoNode *node,
                        KymoRunBuilder *builder, GBytes *data)
{
    g_autoptr(KymoRuns) runs = kymo_run_builder_finish(builder);
    g_autoptr(GBytes) packed = kymo_pack_runs(&draft->packer, runs, node);
    KymoPlace place = node->place;
    KYMO_WRITE(
        writer,
        "INSERT INTO main.nodes (thread, stream, level, seq, " KYMO_NODE_COLUMNS ", runs, data)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        KYMO_INT(place.thread), KYMO_INT(place.stream), KYMO_INT(place.level), KYMO_INT(place.seq),
        KYMO_INT(node->start_ns), KYMO_INT(node->end_ns), KYMO_INT(node->count),
        KYMO_INT(node->first_ordinal), KYMO_INT(node->open_before), KYMO_INT(node->open_after),
        KYMO_INT(node->grain_ns), kymo_bytes_parameter(packed), kymo_bytes_parameter(data));
}

typedef struct {
    KymoNode node;
    gboolean is_possible;
    GBytes *runs, *totals;
} Child;

static void child_clear(gpointer data)
{
    Child *child = data;
    g_bytes_unref(child->runs);
    g_bytes_unref(child->totals);
}

static GBytes *dup_blob(sqlite3_stmt *row, int column)
{
    const void *blob = sqlite3_column_blob(row, column);
    return g_bytes_new(blob, sqlite3_column_bytes(row, column));
}

static void read_child(sqlite3_stmt *row, gpointer data)
{
    Child *child = data;
    child->is_possible = kymo_node_from_row(&child->node, child->node.place, row);
    child->runs = dup_blob(row, KYMO_N_NODE_COLUMNS);
    child->totals = dup_blob(row, KYMO_N_NODE_COLUMNS + 1);
}

/* The highest stored nodes under place. FALSE if a page is gone. */
static gboolean gather(KymoWriter *writer, const KymoThread *thread, KymoPlace place,
                       GArray *children)
{
    for (int i = 0; i < KYMO_FANOUT; i++) {
        Child child = {.node.place = kymo_place_child(place, i)};
        KymoPlace at = child.node.place;
        if (kymo_place_first_page(at) >= thread->end_page[place.stream])
            break;
        if (kymo_writer_select(writer, read_child, &child,
                               "SELECT " KYMO_NODE_COLUMNS
                               ", runs, iif(level > 0, data, NULL) FROM main.nodes"
                               " WHERE thread = ? AND stream = ? AND level = ? AND seq = ?",
                               KYMO_PARAMETERS(KYMO_INT(at.thread), KYMO_INT(at.stream),
                                               KYMO_INT(at.level), KYMO_INT(at.seq))) > 0) {
            g_array_append_val(children, child);
            if (!child.is_possible)
                return FALSE;
        } else if (at.level == 0 || !gather(writer, thread, at, children)) {
            return FALSE;
        }
    }
    return TRUE;
}

static void unpack_bytes(KymoUnpacker *unpacker, KymoDraft *draft, GBytes *blob)
{
    kymo_unpacker_init(unpacker, draft->zstd, g_bytes_get_data(blob, NULL), g_bytes_get_size(blob));
}

/* NULL if a child has no totals, as after a recovery. */
static KymoTotals *add_up(KymoDraft *draft, const KymoIdMap *map, const GArray *children)
{
    g_auto(KymoTally) tally;
    kymo_tally_init(&tally, KYMO_STORED_PATHS, NULL);
    for (guint i = 0; i < children->len; i++) {
        g_auto(KymoUnpacker) unpacker;
        unpack_bytes(&unpacker, draft, g_array_index(children, Child, i).totals);
        g_autoptr(KymoTotals) totals = kymo_unpack_totals(&unpacker, map);
        if (unpacker.failed)
            return NULL;
        kymo_tally_add_totals(&tally, totals);
    }
    return kymo_tally_finish(&tally);
}

static guint32 count_lanes(const KymoRuns *runs)
{
    guint32 count = 0;
    for (gsize i = 0; i < runs->n_runs; i++)
        count += i == 0 || runs->runs[i].lane != runs->runs[i - 1].lane;
    return count;
}

void kymo_pyramid_build(KymoWriter *writer, KymoDraft *draft, const KymoThread *thread,
                        KymoPlace place, const KymoTotals *totals)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(Child));
    g_array_set_clear_func(children, child_clear);
    if (!gather(writer, thread, place, children))
        return;

    KymoIdMap map = {0};
    kymo_writer_get_descriptors(writer, &map.count);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)kymo_runs_free);
    KymoNode node = g_array_index(children, Child, 0).node;
    guint32 n_lanes = 0, first_lane = G_MAXUINT32;
    node.place = place;
    node.count = 0;
    for (guint i = 0; i < children->len; i++) {
        const Child *child = &g_array_index(children, Child, i);
        g_auto(KymoUnpacker) unpacker;
        unpack_bytes(&unpacker, draft, child->runs);
        g_ptr_array_add(parts, kymo_unpack_runs(&unpacker, &map, &child->node));
        if (unpacker.failed)
            return;
        const KymoRuns *runs = parts->pdata[i];
        n_lanes = MAX(n_lanes, count_lanes(runs));
        first_lane = runs->n_runs > 0 ? MIN(first_lane, runs->runs->lane) : first_lane;
        node.count += child->node.count;
        node.end_ns = MAX(node.end_ns, child->node.end_ns);
        node.open_after = child->node.open_after;
    }

    g_auto(KymoRunBuilder) builder;
    kymo_pyramid_start_runs(&builder, writer, place.stream, node.end_ns - node.start_ns,
                            node.count >> MIN(place.level, 2), n_lanes);
    builder.window.first_lane = place.stream == KYMO_STREAM_BLOCKS ? first_lane : 0;
    for (guint i = 0; i < parts->len; i++)
        kymo_run_builder_add_runs(&builder, parts->pdata[i]);
    gboolean adds_up = place.stream == KYMO_STREAM_BLOCKS && place.level > KYMO_FIRST_TOTALS_LEVEL;
    g_autoptr(KymoTotals) sum = adds_up ? add_up(draft, &map, children) : NULL;
    totals = adds_up ? sum : totals;
    g_autoptr(GBytes) data = totals ? kymo_pack_totals(&draft->packer, totals) : NULL;
    kymo_pyramid_store(writer, draft, &node, &builder, data);
}
