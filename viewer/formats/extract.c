#include "viewer/formats/extract.h"

#include "schema/node.h"
#include "schema/runs.h"

enum { PIECES_A_REPORT = 1 << 14, FIRST_SPARE_ID = 1 << 30 };

typedef struct {
    guint32 depth; /* in the trace, where a parent may lie just outside the range */
    gint64 end_ns;
} OpenBlock;

typedef struct {
    guint32 thread;
    KymoPoint point;
} HeldValue;

typedef struct {
    const KymoExtract *extract;
    const KymoTraceInfo *info;
    const KymoExtractSink *sink;
    gpointer data;
    gint64 from_ns, to_ns;
    double done; /* the share of the work before this thread */
    guint n_pieces;
    GError *error;
} Run;

gboolean kymo_extract_report(const KymoExtract *extract, double fraction, GError **error)
{
    return kymo_report_progress(extract->progress, extract->progress_data, fraction,
                                kymo_trace_get_info(extract->trace)->path, error);
}

gboolean kymo_piece_next_arg(const KymoPiece *piece, const KymoTraceInfo *info, KymoArg *arg,
                             GError **error)
{
    const KymoArg *next = kymo_block_cursor_next_arg(piece->args, error);
    if (next == NULL)
        return FALSE;
    *arg = *next;
    gint64 inside_ns = piece->end_ns - piece->start_ns;
    gboolean is_real = arg->value.type == KYMO_VALUE_REAL;
    if (inside_ns < piece->whole_ns && info->descriptors[arg->key].kind == KYMO_KIND_PERF_EVENT &&
        (is_real || arg->value.type == KYMO_VALUE_INT)) {
        double count = is_real ? arg->value.real : (double)arg->value.integer;
        arg->value = (KymoValue){KYMO_VALUE_REAL,
                                 .real = count * (double)inside_ns / (double)piece->whole_ns};
    }
    return TRUE;
}

static double share_of(const Run *run, const KymoThread *thread)
{
    return (double)thread->n_blocks / (double)MAX(run->info->n_blocks, 1);
}

static gboolean goes_on(Run *run, const KymoThread *thread, gint64 time_ns)
{
    if (run->error != NULL || run->n_pieces++ % PIECES_A_REPORT != 0)
        return run->error == NULL;
    gint64 first_ns = MAX(thread->start_ns, run->from_ns);
    double part =
        (double)(time_ns - first_ns) / (double)MAX(MIN(thread->end_ns, run->to_ns) - first_ns, 1);
    return kymo_extract_report(
        run->extract, MIN(run->done + CLAMP(part, 0, 1) * share_of(run, thread), 1), &run->error);
}

static gboolean overlaps(const Run *run, gint64 start_ns, gint64 end_ns)
{
    return start_ns < run->to_ns && (end_ns > run->from_ns || start_ns >= run->from_ns);
}

static void end_blocks(Run *run, GArray *open, guint32 depth)
{
    guint count = open->len;
    for (; count > 0 && g_array_index(open, OpenBlock, count - 1).depth >= depth; count--)
        if (run->sink->end != NULL && run->error == NULL)
            run->sink->end(run->data, g_array_index(open, OpenBlock, count - 1).end_ns,
                           &run->error);
    g_array_set_size(open, count);
}

static void give_blocks(Run *run, const KymoThread *thread)
{
    gint64 kept_ns;
    if (run->error != NULL ||
        !kymo_trace_find_kept_start(run->extract->trace, thread->id, &kept_ns, &run->error) ||
        kept_ns >= run->to_ns)
        return;
    g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new_with_enclosing(
        run->extract->trace, thread->id, run->from_ns, run->to_ns - 1);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(OpenBlock));
    const KymoBlock *block;
    while (run->error == NULL && (block = kymo_block_cursor_next(cursor, &run->error)) != NULL) {
        end_blocks(run, open, block->depth);
        if (!overlaps(run, block->start_ns, block->end_ns) ||
            !goes_on(run, thread, block->start_ns))
            continue;
        KymoPiece piece = {&run->info->descriptors[block->descriptor],
                           thread,
                           thread,
                           .start_ns = MAX(block->start_ns, MAX(run->from_ns, kept_ns)),
                           .end_ns = MIN(block->end_ns, run->to_ns),
                           .depth = open->len,
                           .unfinished = block->unfinished,
                           .text = block->text,
                           .args = cursor,
                           .whole_ns = block->end_ns - block->start_ns};
        g_array_append_vals(open, &(OpenBlock){block->depth, piece.end_ns}, 1);
        run->sink->block(run->data, &piece, &run->error);
    }
    end_blocks(run, open, 0);
}

static void note_held_value(const Run *run, GHashTable *held, const KymoThread *thread,
                            const KymoRun *last)
{
    char *key =
        g_strdup_printf("%u %u", thread->process, run->info->descriptors[last->lane].name_id);
    const HeldValue *known = g_hash_table_lookup(held, key);
    HeldValue value = {thread->id, {.time_ns = last->end_ns, .descriptor = last->lane}};
    if (known != NULL && known->point.time_ns > last->end_ns)
        value = *known;
    g_hash_table_replace(held, key, g_memdup2(&value, sizeof value));
}

/* A counter's value before the range is the last that any thread of its process gave it. */
static GList *dup_held_values(Run *run)
{
    g_autoptr(GHashTable) held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint32 id = 1; id <= run->info->n_threads && run->error == NULL; id++) {
        const KymoThread *thread = &run->info->threads[id];
        if (!kymo_extract_has_thread(run->extract, id) || thread->start_ns >= run->from_ns ||
            run->info->processes[thread->process].end_ns < run->from_ns)
            continue;
        KymoRunQuery query = {id, KYMO_STREAM_POINTS, run->from_ns, run->from_ns, 1,
                              0,  G_MAXUINT32};
        g_autoptr(KymoRuns) runs = kymo_trace_query_runs(run->extract->trace, &query, &run->error);
        for (gsize i = 0; runs != NULL && i < runs->n_runs; i++)
            if (runs->runs[i].end_ns < run->from_ns)
                note_held_value(run, held, thread, &runs->runs[i]);
    }
    g_autoptr(GList) values = g_hash_table_get_values(held);
    for (GList *link = values; link != NULL; link = link->next)
        link->data = g_memdup2(link->data, sizeof(HeldValue));
    return g_steal_pointer(&values);
}

/* A summary tells when it was set, but holds it only as a double. */
static void give_held_value(Run *run, const KymoThread *thread, KymoPoint held)
{
    g_autoptr(KymoPointCursor) cursor =
        kymo_point_cursor_new(run->extract->trace, thread->id, held.time_ns, held.time_ns);
    for (const KymoPoint *point; (point = kymo_point_cursor_next(cursor, &run->error)) != NULL;)
        if (point->descriptor == held.descriptor)
            held.value = point->value;
    held.time_ns = run->from_ns;
    if (run->error == NULL && held.value.type != KYMO_VALUE_NONE)
        run->sink->point(run->data, thread, &held, &run->error);
}

static void give_points(Run *run, const KymoThread *thread, const GList *held)
{
    for (; held != NULL && run->error == NULL; held = held->next) {
        const HeldValue *value = held->data;
        if (value->thread == thread->id)
            give_held_value(run, thread, value->point);
    }
    g_autoptr(KymoPointCursor) cursor =
        kymo_point_cursor_new(run->extract->trace, thread->id, run->from_ns, run->to_ns - 1);
    const KymoPoint *point;
    while (goes_on(run, thread, run->to_ns) &&
           (point = kymo_point_cursor_next(cursor, &run->error)) != NULL)
        if (run->sink->takes_halves ||
            !kymo_kind_is_paired(run->info->descriptors[point->descriptor].kind))
            run->sink->point(run->data, thread, point, &run->error);
}

static gboolean is_wanted(const Run *run, KymoKind kind, const KymoInterval *interval)
{
    const KymoExtract *extract = run->extract;
    if (kind != KYMO_KIND_FRAME && !kymo_extract_has_thread(extract, interval->begin_thread))
        return FALSE;
    if (kind == KYMO_KIND_SPAN)
        return overlaps(run, interval->start_ns, interval->end_ns);
    gboolean arrives = kind == KYMO_KIND_FRAME || interval->end_thread != 0;
    return interval->start_ns >= run->from_ns &&
           (arrives ? interval->end_ns : interval->start_ns) < run->to_ns &&
           (kind == KYMO_KIND_FRAME || !arrives ||
            kymo_extract_has_thread(extract, interval->end_thread));
}

static void give_intervals(Run *run, const KymoLaneInfo *lane)
{
    const KymoThread *threads = run->info->threads;
    g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new_with_enclosing(
        run->extract->trace, lane->thread, run->from_ns, run->to_ns - 1 + lane->reach_ns);
    KymoKind kind = kymo_lane_kind(run->info, lane);
    const KymoBlock *block;
    KymoInterval interval;
    while (goes_on(run, &threads[lane->thread], run->from_ns) &&
           (block = kymo_block_cursor_next(cursor, &run->error)) != NULL &&
           kymo_interval_read(&interval, run->info, block, cursor, &run->error)) {
        if (!is_wanted(run, kind, &interval))
            continue;
        gboolean ends_elsewhere = kind != KYMO_KIND_FRAME && interval.end_thread != 0 &&
                                  kymo_extract_has_thread(run->extract, interval.end_thread);
        KymoPiece piece = {&run->info->descriptors[interval.descriptor],
                           &threads[interval.begin_thread],
                           &threads[ends_elsewhere ? interval.end_thread : interval.begin_thread],
                           lane,
                           MAX(interval.start_ns, run->from_ns),
                           MIN(interval.end_ns, run->to_ns),

                           .unfinished = interval.end_thread == 0,
                           .id = interval.id,
                           .text = block->text,
                           .args = cursor};
        run->sink->interval(run->data, &piece, &run->error);
    }
}

guint8 *kymo_extract_dup_processes(const KymoExtract *extract)
{
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    guint8 *chosen = g_new0(guint8, info->n_processes + 1);
    for (guint32 id = 1; id <= info->n_processes; id++)
        chosen[id] = extract->threads == NULL;
    for (guint32 id = 1; id <= kymo_last_thread(info); id++)
        chosen[info->threads[id].process] |= kymo_extract_has_thread(extract, id);
    return chosen;
}

gboolean kymo_extract_run(const KymoExtract *extract, const KymoExtractSink *sink, gpointer data,
                          GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    if (sink->interval != NULL && !kymo_trace_check_paired(info, error))
        return FALSE;
    Run run = {extract,
               info,
               sink,
               data,
               .from_ns = CLAMP(extract->from_ns, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS),
               .to_ns = CLAMP(extract->to_ns, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS + 1)};
    GList *held = sink->point != NULL ? dup_held_values(&run) : NULL;
    for (guint32 id = kymo_layer_first(info, extract->layer);
         id <= kymo_layer_last(info, extract->layer) && run.error == NULL; id++) {
        const KymoThread *thread = &info->threads[id];
        if (!kymo_extract_has_thread(extract, id))
            continue;
        if (sink->thread != NULL)
            sink->thread(data, thread, &run.error);
        if (sink->block != NULL)
            give_blocks(&run, thread);
        if (sink->point != NULL)
            give_points(&run, thread, held);
        run.done += share_of(&run, thread);
    }
    g_list_free_full(held, g_free);

    g_autofree guint8 *processes = kymo_extract_dup_processes(extract);
    for (guint32 i = 0; sink->interval != NULL && i < info->n_lanes && run.error == NULL; i++)
        if (kymo_lane_kind(info, &info->lanes[i]) != KYMO_KIND_FRAME ||
            processes[info->threads[info->lanes[i].thread].process])
            give_intervals(&run, &info->lanes[i]);
    if (run.error != NULL)
        g_propagate_error(error, run.error);
    return run.error == NULL;
}

static int take_id(GHashTable *taken, int wanted, int *next_spare)
{
    while (wanted <= 0 || !g_hash_table_add(taken, GINT_TO_POINTER(wanted)))
        wanted = (*next_spare)++;
    return wanted;
}

KymoDistinctIds kymo_distinct_ids_new(const KymoTraceInfo *info)
{
    KymoDistinctIds ids = {g_new0(int, info->n_processes + 1), g_new0(int, info->n_threads + 1)};
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL), tids = g_hash_table_new(NULL, NULL);
    int next_spare = FIRST_SPARE_ID;
    for (guint32 id = 1; id <= info->n_processes; id++)
        ids.pids[id] = take_id(pids, info->processes[id].pid, &next_spare);
    for (guint32 id = 1; id <= info->n_threads; id++)
        ids.tids[id] = take_id(tids, info->threads[id].tid, &next_spare);
    return ids;
}

void kymo_distinct_ids_clear(KymoDistinctIds *ids)
{
    g_free(ids->pids);
    g_free(ids->tids);
}
