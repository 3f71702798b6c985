#include "tests/fuzz/fuzz.h"

#include "schema/cursors.h"
#include "schema/runs.h"
#include "schema/totals.h"

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    GError *first, *latest;
} Reading;

/* For the next call. Reading goes on after an error, as it does in the viewer. */
static GError **next_error(Reading *reading)
{
    if (reading->first == NULL)
        reading->first = g_steal_pointer(&reading->latest);
    g_clear_error(&reading->latest);
    return &reading->latest;
}

static void check_text(const char *text)
{
    g_assert_true(text == NULL || g_utf8_validate(text, -1, NULL));
}

static void check_descriptor(const Reading *reading, guint32 id)
{
    g_assert_true(id >= 1 && id <= reading->info->n_descriptors);
}

static void check_value(const Reading *reading, guint32 descriptor, const KymoValue *value)
{
    check_descriptor(reading, descriptor);
    check_text(value->type == KYMO_VALUE_TEXT ? value->text : NULL);
}

static void read_blocks(Reading *reading, KymoBlockCursor *cursor)
{
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, next_error(reading)));) {
        g_assert_cmpint(block->start_ns, <=, block->end_ns);
        check_descriptor(reading, block->descriptor);
        check_text(block->text);
        for (const KymoArg *arg; (arg = kymo_block_cursor_next_arg(cursor, next_error(reading)));)
            check_value(reading, arg->key, &arg->value);
    }
    kymo_block_cursor_free(cursor);
}

static void read_runs(Reading *reading, KymoRunQuery query)
{
    g_autoptr(KymoRuns) runs = kymo_trace_query_runs(reading->trace, &query, next_error(reading));
    for (gsize i = 0; runs != NULL && i < runs->n_runs; i++) {
        check_descriptor(reading, runs->runs[i].descriptor);
        check_text(runs->runs[i].text);
    }
}

static void read_totals(Reading *reading, KymoTotalsQuery query)
{
    g_autoptr(KymoTotals) totals =
        kymo_trace_query_totals(reading->trace, &query, next_error(reading));
    for (gsize i = 0; totals != NULL && i < totals->n_rows; i++)
        check_descriptor(reading, totals->rows[i].descriptor);
    for (gsize i = 1; totals != NULL && i < totals->n_paths; i++) {
        check_descriptor(reading, totals->paths[i].descriptor);
        g_assert_cmpuint(totals->paths[i].parent, <, i);
    }
}

static void read_thread(Reading *reading, const KymoThread *thread)
{
    KymoTrace *trace = reading->trace;
    guint32 id = thread->id, focus = 1;
    gint64 span_ns = MAX(thread->end_ns - thread->start_ns, 0);
    gint64 from_ns = thread->start_ns + span_ns / 3, to_ns = from_ns + span_ns / 3;
    for (KymoStream stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
        read_runs(reading, (KymoRunQuery){id, stream, from_ns, to_ns, 1, 1, G_MAXUINT32});
        for (gint64 pixels = 1; pixels <= 256; pixels *= 16)
            read_runs(reading, (KymoRunQuery){id, stream, thread->start_ns, thread->end_ns,
                                              span_ns / pixels + 1, 0, G_MAXUINT32});
    }
    read_blocks(reading, kymo_block_cursor_new(trace, id, G_MININT64, G_MAXINT64));
    read_blocks(reading, kymo_block_cursor_new_for_ordinals(trace, id, 20, 22));
    read_blocks(reading, kymo_block_cursor_new_at(trace, id, 1, to_ns, span_ns));
    g_autoptr(KymoPointCursor) points = kymo_point_cursor_new(trace, id, G_MININT64, G_MAXINT64);
    for (const KymoPoint *point; (point = kymo_point_cursor_next(points, next_error(reading)));)
        check_value(reading, point->descriptor, &point->value);
    read_totals(reading, (KymoTotalsQuery){G_MININT64, G_MAXINT64, .thread = id});
    read_totals(reading, (KymoTotalsQuery){from_ns, G_MAXINT64, .thread = id});
    read_totals(reading, (KymoTotalsQuery){G_MININT64, to_ns, id, &focus, .focus_depth = 1});
}

gboolean kymo_fuzz_read_everything(KymoTrace *trace, GError **error)
{
    Reading reading = {.trace = trace, .info = kymo_trace_get_info(trace)};
    for (guint32 id = 1; id <= reading.info->n_threads; id++)
        read_thread(&reading, &reading.info->threads[id]);
    read_totals(&reading, KYMO_TOTALS_QUERY_ALL);
    gint64 third_ns = (reading.info->end_ns - reading.info->start_ns) / 3;
    read_totals(&reading, (KymoTotalsQuery){.from_ns = reading.info->start_ns + third_ns,
                                            .to_ns = reading.info->end_ns - third_ns});
    next_error(&reading);
    if (reading.first == NULL)
        return TRUE;
    g_propagate_error(error, reading.first);
    return FALSE;
}
