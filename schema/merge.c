#include "schema/merge.h"

#include "schema/finish.h"
#include "schema/merge-plan.h"
#include "schema/new-trace.h"
#include "schema/silences.h"
#include "schema/store.h"

#define SECTION "merge"
#define AXIS_KEY "time axis"
#define DROPPED_REASON "'" KYMO_DROPPED_REASON "'"

typedef struct {
    const KymoMergePlan *plan;
    KymoWriter *writer;
    KymoMergeOutcome outcome;
    GHashTable *used_pids;
    int next_spare_pid;
    guint32 n_threads;
    gint64 n_layer_rows;

    /* Of the input that is being copied. */
    const KymoMergeInput *input;
    KymoTrace *trace;
    GHashTable *pids;
    guint32 *descriptors;
} Merge;

/* A select reads an input, and may use ?1 for its shift, ?2 for the number of processes before it,
 * ?3 for the output's start in its own time, and the functions below. */
typedef struct {
    const char *select, *insert;
} Copy;

static const Copy copies[] = {
    {"SELECT new_thread(id), process + ?2, new_pid(pid), iif(tid = pid, new_pid(pid), tid), name, "
     "ts + ?1,"
     " end_ts + ?1, depths, blocks, points, first_block_page, end_block_page, first_point_page,"
     " end_point_page, next_ordinal FROM threads",
     "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, TRUE)"},
    {"SELECT new_thread(id), process + ?2, new_pid(pid), iif(tid = pid, new_pid(pid), tid), name,"
     " ts + ?1, end_ts + ?1, depths, blocks, points, first_block_page, end_block_page,"
     " first_point_page, end_point_page, next_ordinal, layer FROM layer_threads",
     "INSERT INTO layer_threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, TRUE, ?)"},
    {"SELECT new_descriptor(descriptor), new_thread(thread) FROM series",
     "INSERT OR IGNORE INTO series VALUES (?, ?)"},
    {"SELECT new_thread(thread), stream, level, seq, ts + ?1, end_ts + ?1, count, first_ordinal,"
     " open_before, open_after, grain, runs, data FROM nodes NOT INDEXED"
     " WHERE new_thread(thread) NOT NULL",
     "INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"},
    {"SELECT new_thread(thread), ordinal, parent, depth, new_descriptor(descriptor), ts + ?1, "
     "end_ts + ?1,"
     " children_dur, unfinished, text FROM long_blocks WHERE new_thread(thread) NOT NULL",
     "INSERT INTO long_blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"},
    {"SELECT new_thread(thread), ordinal, seq, data FROM long_args WHERE new_thread(thread) NOT "
     "NULL",
     "INSERT INTO long_args VALUES (?, ?, ?, ?)"},
    {"SELECT new_pid(pid), iif(tid = pid, new_pid(pid), tid), ts + ?1, count, reason, dur"
     " FROM losses",
     "INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?)"},
    /* What a flight recording dropped lay before its start, but may now lie in plain view. An
     * earlier merge may have counted it. */
    {"SELECT new_pid(pid), max(ts, ?3) + ?1, iif(pid IN (SELECT pid FROM losses"
     "   WHERE reason = " DROPPED_REASON "), 0, dropped), value - max(ts, ?3)"
     " FROM (SELECT process, sum(next_ordinal - blocks) AS dropped,"
     "   sum(first_point_page) AS dropped_point_pages FROM threads GROUP BY 1)"
     " JOIN processes ON id = process JOIN meta ON key = 'start_ns'"
     " WHERE dropped + dropped_point_pages > 0 AND value > max(ts, ?3)",
     "INSERT INTO losses VALUES (?, NULL, ?, ?, " DROPPED_REASON ", ?)"},
    {"SELECT benchmark, new_pid(pid), iterations, dur, ts + ?1, cpu_dur, stolen_dur, instructions,"
     " pair FROM benchmark_samples",
     "INSERT INTO benchmark_samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"},
    {"SELECT benchmark, new_pid(pid), ts + ?1, iterations, event, value, estimated FROM "
     "benchmark_counts",
     "INSERT INTO benchmark_counts VALUES (?, ?, ?, ?, ?, ?, ?)"},
    {"SELECT benchmark, new_pid(pid), name, value FROM benchmark_references",
     "INSERT INTO benchmark_references VALUES (?, ?, ?, ?)"},
    {"SELECT benchmark, name, value, unit, summary FROM benchmark_metrics",
     "INSERT INTO benchmark_metrics VALUES (?, ?, ?, ?, ?)"},
    {"SELECT name, failure, traced_iterations, skipped, threads, bytes, items, pairing"
     " FROM benchmarks ORDER BY rowid",
     "INSERT INTO benchmarks VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
     " SET failure = ifnull(failure, excluded.failure),"
     " skipped = iif(excluded.skipped IS NULL, NULL, skipped),"
     " pairing = iif(pairing = excluded.pairing, pairing, NULL),"
     " traced_iterations = traced_iterations + excluded.traced_iterations"},
    {"SELECT ts + ?1, iif(descriptor IS NULL, NULL, new_descriptor(descriptor)), mode, previous,"
     " rule FROM flag_changes",
     "INSERT INTO flag_changes VALUES (?, ?, ?, ?, ?)"},
    {"SELECT new_pid(p.pid), pauses.ts + ?1, end_ts + ?1 FROM pauses"
     " JOIN (SELECT DISTINCT pid FROM processes) p ON ifnull(pauses.pid, p.pid) = p.pid",
     "INSERT OR IGNORE INTO pauses VALUES (?, ?, ?)"},
    {"SELECT new_pid(pid), section, key, value FROM environment WHERE pid IS NOT NULL"
     " OR is_common(" KYMO_FACT_KEY_SQL ") ORDER BY rowid",
     "INSERT OR IGNORE INTO environment VALUES (?, ?, ?, ?)"},
    /* A fact about a whole input, which others do not share, becomes one about each of its
     * processes. It gets another key if that has its own, or if there is no process. */
    {"SELECT new_pid(p.pid), section, key || iif(p.pid IS NULL OR EXISTS (SELECT 1"
     "   FROM environment own WHERE ifnull(own.pid, 0) = p.pid AND own.section = e.section"
     "   AND own.key = e.key), printf(' (%s)', input_name()), ''), value"
     " FROM environment e LEFT JOIN (SELECT DISTINCT pid FROM processes) p"
     " WHERE e.pid IS NULL AND NOT is_common(" KYMO_FACT_KEY_SQL ")"
     " AND (section, key) != ('" SECTION "', '" AXIS_KEY "') ORDER BY e.rowid",
     "INSERT OR IGNORE INTO environment VALUES (?, ?, ?, ?)"},
    {"SELECT DISTINCT new_pid(pid), '" SECTION "', 'recorded as pid', pid FROM processes"
     " WHERE new_pid(pid) != pid"
     " UNION ALL SELECT new_pid(pid), '" SECTION "', 'from', input_name() FROM processes",
     "INSERT OR IGNORE INTO environment VALUES (?, ?, ?, ?)"},
};

/* A pid stays as it is unless an earlier input has it. */
static int new_pid(Merge *merge, int pid)
{
    gpointer known, key = GINT_TO_POINTER(pid);
    if (g_hash_table_lookup_extended(merge->pids, key, NULL, &known))
        return GPOINTER_TO_INT(known);
    int chosen = pid;
    while (!g_hash_table_add(merge->used_pids, GINT_TO_POINTER(chosen)))
        chosen = merge->next_spare_pid++;
    merge->outcome.n_renumbered_pids += chosen != pid;
    g_hash_table_insert(merge->pids, key, GINT_TO_POINTER(chosen));
    return chosen;
}

static void call_new_pid(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    if (sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_int(call, new_pid(sqlite3_user_data(call), sqlite3_value_int(values[0])));
}

static void call_new_descriptor(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    const Merge *merge = sqlite3_user_data(call);
    gint64 id = sqlite3_value_int64(values[0]);
    if (id >= 1 && id <= kymo_trace_get_info(merge->trace)->n_descriptors)
        sqlite3_result_int64(call, merge->descriptors[id]);
    else
        sqlite3_result_error_code(call, SQLITE_CORRUPT);
}

/* NULL for a lane, since those are made anew. */
static void call_new_thread(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    const Merge *merge = sqlite3_user_data(call);
    gint64 id = sqlite3_value_int64(values[0]);
    if (id >= 1 && id <= kymo_trace_get_info(merge->trace)->n_threads)
        sqlite3_result_int64(call, id + merge->n_threads);
    else if (id >= KYMO_FIRST_LAYER_ROW && id <= G_MAXINT32)
        sqlite3_result_int64(call, id + merge->n_layer_rows);
}

static void call_is_common(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    const KymoMergePlan *plan = ((Merge *)sqlite3_user_data(call))->plan;
    const unsigned char *key = sqlite3_value_text(values[0]);
    sqlite3_result_int(call, key != NULL && GPOINTER_TO_UINT(g_hash_table_lookup(
                                                plan->facts, key)) == plan->n_inputs);
}

static void call_input_name(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    const Merge *merge = sqlite3_user_data(call);
    sqlite3_result_text(call, g_filename_display_basename(merge->input->path), -1, g_free);
}

static void add_functions(Merge *merge)
{
    static const struct {
        const char *name;
        int n_values;
        void (*call)(sqlite3_context *call, int n_values, sqlite3_value **values);
    } functions[] = {{"new_pid", 1, call_new_pid},
                     {"new_descriptor", 1, call_new_descriptor},
                     {"new_thread", 1, call_new_thread},
                     {"is_common", 1, call_is_common},
                     {"input_name", 0, call_input_name}};
    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++)
        sqlite3_create_function(kymo_trace_get_database(merge->trace), functions[i].name,
                                functions[i].n_values, SQLITE_UTF8 | SQLITE_DIRECTONLY, merge,
                                functions[i].call, NULL, NULL);
}

static gboolean copy_rows(Merge *merge, const Copy *copy, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(merge->trace), copy->select, error);
    if (row == NULL)
        return FALSE;
    const gint64 numbers[] = {merge->input->shift_ns, merge->outcome.n_processes,
                              merge->plan->start_ns - merge->input->shift_ns};
    for (int i = 0; i < (int)G_N_ELEMENTS(numbers) && i < sqlite3_bind_parameter_count(row); i++)
        sqlite3_bind_int64(row, i + 1, numbers[i]);
    return kymo_writer_copy_rows(merge->writer, row, copy->insert, error);
}

static void copy_process(Merge *merge, const KymoProcess *process)
{
    const KymoIdMap *map = kymo_trace_get_id_map(merge->trace, process->id);
    g_autofree guint32 *ids = g_new0(guint32, map->count + 1);
    for (guint32 i = 1; i <= map->count; i++)
        ids[i] = GUINT32_TO_LE(merge->descriptors[map->ids ? map->ids[i] : i]);
    gint64 shift_ns = merge->input->shift_ns;
    guint32 id = kymo_writer_add_process(merge->writer, new_pid(merge, process->pid), process->name,
                                         process->start_ns + shift_ns);
    KYMO_WRITE(merge->writer,
               "UPDATE processes SET end_ts = ?, ending = ?, descriptor_map = ? WHERE id = ?",
               KYMO_INT(process->end_ns + shift_ns), KYMO_STRING(process->ending),
               KYMO_BLOB(ids + 1, (gint64)(map->count * sizeof *ids)), KYMO_INT(id));
}

/* Reads what finishing the output will read, so that damage there is blamed on the right file. */
static gboolean check_totals(KymoTrace *trace, GError **error)
{
    KymoTotalsQuery query = KYMO_TOTALS_QUERY_ALL;
    query.takes_no_shortcut = TRUE;
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &query, error);
    return totals != NULL;
}

static gboolean check_no_page_is_missing(sqlite3 *db, GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db,
        "SELECT 1 FROM threads t WHERE end_block_page - first_block_page + end_point_page -"
        " first_point_page != (SELECT count(*) FROM nodes WHERE thread = t.id AND level = 0)",
        error);
    if (row != NULL && kymo_db_step(row, error))
        kymo_db_damaged(db, "a page is missing", error);
    return *error == NULL;
}

static gboolean copy_input(Merge *merge, const KymoMergeInput *input, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open(input->path, error);
    if (trace == NULL || !check_no_page_is_missing(kymo_trace_get_database(trace), error) ||
        !check_totals(trace, error))
        return FALSE;
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autofree guint32 *descriptors = g_new0(guint32, info->n_descriptors + 1);
    merge->input = input;
    merge->trace = trace;
    merge->pids = pids;
    merge->descriptors = descriptors;
    add_functions(merge);
    for (guint32 id = 1; id <= info->n_descriptors; id++)
        descriptors[id] = kymo_writer_add_descriptor(merge->writer, &info->descriptors[id]);
    for (guint32 id = 1; id <= info->n_processes; id++)
        copy_process(merge, &info->processes[id]);
    for (gsize i = 0; i < G_N_ELEMENTS(copies); i++)
        if (!copy_rows(merge, &copies[i], error))
            return FALSE;
    merge->n_threads += info->n_threads;
    kymo_writer_select_numbers(merge->writer, &merge->n_layer_rows,
                               "SELECT id + 1 - ? FROM layer_threads ORDER BY id DESC LIMIT 1",
                               KYMO_PARAMETERS(KYMO_INT(KYMO_FIRST_LAYER_ROW)));
    merge->outcome.n_processes += info->n_processes;
    return kymo_writer_commit(merge->writer, error);
}

char *kymo_merge_describe_axis(const KymoMergeOutcome *outcome)
{
    guint n_clocks = outcome->n_clocks;
    if (n_clocks <= 1)
        return g_strdup("the monotonic clock of one machine");
    if (!outcome->has_date)
        return g_strdup("none in common: the files have no dates, so each starts at 0");
    return g_strdup_printf("wall clocks across %u machines or boots, monotonic within each",
                           n_clocks);
}

typedef struct {
    const char *const *inputs;
    KymoMergeOutcome *outcome;
} Request;

static gboolean write_merged(KymoWriter *writer, gpointer data, GError **error)
{
    const Request *request = data;
    g_autoptr(KymoMergePlan) plan = kymo_merge_plan_new(request->inputs, error);
    if (plan == NULL)
        return FALSE;
    g_autoptr(GHashTable) used_pids = g_hash_table_new(NULL, NULL);
    Merge merge = {.plan = plan,
                   .writer = writer,
                   .outcome.n_clocks = g_hash_table_size(plan->clocks),
                   .outcome.has_date = plan->wall_start_ns > 0,
                   .used_pids = used_pids,
                   .next_spare_pid = KYMO_FIRST_SPARE_PID};
    g_autofree char *axis = kymo_merge_describe_axis(&merge.outcome);
    kymo_writer_set_environment(writer, 0, SECTION, AXIS_KEY, axis, TRUE);
    kymo_merge_plan_write_meta(plan, writer);
    for (guint i = 0; i < plan->n_inputs; i++)
        if (!copy_input(&merge, &plan->inputs[i], error))
            return FALSE;
    *request->outcome = merge.outcome;
    return kymo_writer_finish(writer, plan->end_ns, error);
}

gboolean kymo_merge(const char *const *inputs, const char *output, KymoMergeOutcome *outcome,
                    GError **error)
{
    return kymo_make_trace(output, inputs, write_merged, &(Request){inputs, outcome}, error);
}
