#include "viewer/analysis/facts.h"

#include "schema/arrival.h"
#include "schema/totals.h"
#include "viewer/analysis/units.h"

#define MAX_ENDINGS_NAMED 3

typedef struct {
    const char *sql;
    guint row_size;
    void (*read)(sqlite3_stmt *statement, gpointer row);
    GDestroyNotify clear;
} RowQuery;

static GArray *read_rows(KymoTrace *trace, const RowQuery *query, GError **error)
{
    g_autoptr(sqlite3_stmt) statement =
        kymo_db_prepare(kymo_trace_get_database(trace), query->sql, error);
    if (statement == NULL)
        return NULL;

    g_autoptr(GArray) rows = g_array_new(FALSE, TRUE, query->row_size);
    g_array_set_clear_func(rows, query->clear);
    GError *failure = NULL;
    while (kymo_db_step(statement, &failure)) {
        g_array_set_size(rows, rows->len + 1);
        query->read(statement, rows->data + (gsize)(rows->len - 1) * query->row_size);
    }
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return NULL;
    }
    return g_steal_pointer(&rows);
}

static char *dup_text_or_empty(sqlite3_stmt *statement, int column)
{
    char *text = kymo_db_dup_text(statement, column);
    return text ? text : g_strdup("");
}

static void read_fact(sqlite3_stmt *statement, gpointer row)
{
    *(KymoFact *)row = (KymoFact){
        .pid = sqlite3_column_int(statement, 0),
        .section = dup_text_or_empty(statement, 1),
        .key = dup_text_or_empty(statement, 2),
        .value = dup_text_or_empty(statement, 3),
    };
}

static void clear_fact(gpointer row)
{
    KymoFact *fact = row;
    g_free(fact->section);
    g_free(fact->key);
    g_free(fact->value);
}

GArray *kymo_facts_read_environment(KymoTrace *trace, GError **error)
{
    static const RowQuery query = {
        "SELECT pid, section, key, value FROM environment ORDER BY section, rowid",
        sizeof(KymoFact), read_fact, clear_fact};
    return read_rows(trace, &query, error);
}

typedef struct {
    gint64 count;
    char *reason;
} LossTotal;

static void read_loss(sqlite3_stmt *statement, gpointer row)
{
    *(LossTotal *)row =
        (LossTotal){sqlite3_column_int64(statement, 0), dup_text_or_empty(statement, 1)};
}

static void clear_loss(gpointer row)
{
    g_free(((LossTotal *)row)->reason);
}

static GArray *read_losses_by_reason(KymoTrace *trace, GError **error)
{
    static const RowQuery query = {
        "SELECT sum(count), reason FROM losses GROUP BY reason ORDER BY 1 DESC", sizeof(LossTotal),
        read_loss, clear_loss};
    return read_rows(trace, &query, error);
}

static gboolean has_wait_descriptor(const KymoTraceInfo *info)
{
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        if (info->descriptors[id].kind == KYMO_KIND_WAIT)
            return TRUE;
    }
    return FALSE;
}

/* A trace may have hundreds of thousands of other totals. */
static gboolean read_stored_waits(sqlite3 *db, guint32 descriptor, KymoOverload *overload,
                                  GError **error)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        db, "SELECT sum(count), sum(sum_dur) FROM main.totals WHERE descriptor = ?", error);
    if (row == NULL)
        return FALSE;
    sqlite3_bind_int64(row, 1, descriptor);
    if (!kymo_db_step(row, error))
        return FALSE;
    overload->n_waits += CLAMP(sqlite3_column_int64(row, 0), 0, G_MAXINT64 - overload->n_waits);
    overload->wait_ns += CLAMP(sqlite3_column_int64(row, 1), 0, G_MAXINT64 - overload->wait_ns);
    return TRUE;
}

static gboolean add_waits(KymoTrace *trace, KymoOverload *overload, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 id = 1; id <= info->n_descriptors && info->has_totals; id++)
        if (info->descriptors[id].kind == KYMO_KIND_WAIT &&
            !read_stored_waits(kymo_trace_get_database(trace), id, overload, error))
            return FALSE;
    if (info->has_totals || !has_wait_descriptor(info))
        return TRUE;
    g_autoptr(KymoTotals) totals = kymo_trace_query_totals(trace, &KYMO_TOTALS_QUERY_ALL, error);
    if (totals == NULL)
        return FALSE;
    for (gsize i = 0; i < totals->n_rows; i++) {
        if (info->descriptors[totals->rows[i].descriptor].kind == KYMO_KIND_WAIT) {
            overload->n_waits += totals->rows[i].count;
            overload->wait_ns += totals->rows[i].sum_ns;
        }
    }
    return TRUE;
}

gboolean kymo_facts_read_overload(KymoTrace *trace, KymoOverload *overload, GError **error)
{
    *overload = (KymoOverload){0};
    g_autoptr(GArray) losses = read_losses_by_reason(trace, error);
    if (losses == NULL)
        return FALSE;
    for (guint i = 0; i < losses->len; i++)
        overload->n_lost += g_array_index(losses, LossTotal, i).count;
    return add_waits(trace, overload, error);
}

gint64 kymo_facts_count_benchmarks(KymoTrace *trace)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(kymo_trace_get_database(trace),
                                                  "SELECT count(*) FROM main.benchmarks", NULL);
    return row != NULL && kymo_db_step(row, NULL) ? sqlite3_column_int64(row, 0) : 0;
}

gboolean kymo_process_ended_abnormally(const KymoProcess *process)
{
    static const char *const normal[] = {"exit 0", "exit", "exec", "stopped", NULL};
    return process->ending != NULL && !g_strv_contains(normal, process->ending);
}

static void warn_of_endings(GPtrArray *lines, const KymoTraceInfo *info)
{
    guint count = 0;
    for (guint32 id = 1; id <= info->n_processes; id++) {
        const KymoProcess *process = &info->processes[id];
        if (kymo_process_ended_abnormally(process) && ++count <= MAX_ENDINGS_NAMED)
            g_ptr_array_add(lines, g_strdup_printf("process %s (pid %d) ended with %s",
                                                   process->name, process->pid, process->ending));
    }
    if (count > MAX_ENDINGS_NAMED)
        g_ptr_array_add(lines, kymo_format_quantity(count - MAX_ENDINGS_NAMED,
                                                    "more process ended abnormally",
                                                    "more processes ended abnormally"));
}

static char *describe_loss(const LossTotal *loss)
{
    if (!g_str_has_prefix(loss->reason, KYMO_SHORT_CALLS_REASON)) {
        g_autofree char *lost = kymo_format_quantity(loss->count, "record was", "records were");
        return g_strdup_printf("%s lost: %s", lost, loss->reason);
    }
    g_autofree char *calls = kymo_format_quantity(loss->count, "call", "calls");
    g_autofree char *limit =
        kymo_format_duration(g_ascii_strtod(loss->reason + strlen(KYMO_SHORT_CALLS_REASON), NULL));
    return g_strdup_printf("--min-duration left out %s shorter than %s", calls, limit);
}

/* If they cannot be read, neither can the environment, which reports that. */
static void add_stored_warnings(GPtrArray *lines, KymoTrace *trace)
{
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(
        kymo_trace_get_database(trace),
        "SELECT DISTINCT value FROM main.environment WHERE section = '" KYMO_WARNINGS_SECTION "'"
        " AND value NOT NULL LIMIT 8",
        NULL);
    while (row != NULL && kymo_db_step(row, NULL))
        g_ptr_array_add(lines, kymo_db_dup_text(row, 0));
}

GStrv kymo_facts_read_warnings(KymoTrace *trace, GError **error)
{
    KymoOverload overload = {0};
    g_autoptr(GArray) losses = read_losses_by_reason(trace, error);
    if (losses == NULL || !add_waits(trace, &overload, error))
        return NULL;

    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    GPtrArray *lines = g_ptr_array_new();
    if (!info->finished)
        g_ptr_array_add(lines, g_strdup("the recording is unfinished: it is still running, or "
                                        "needs 'kymo recover'"));
    char *unfinished = kymo_describe_unfinished(info->path);
    if (unfinished != NULL)
        g_ptr_array_add(lines, unfinished);
    for (guint i = 0; i < losses->len; i++)
        g_ptr_array_add(lines, describe_loss(&g_array_index(losses, LossTotal, i)));
    if (overload.n_waits > 0) {
        g_autofree char *times = kymo_format_quantity(overload.n_waits, "time", "times");
        g_autofree char *duration = kymo_format_duration((double)overload.wait_ns);
        g_ptr_array_add(lines, g_strdup_printf("threads waited for the recorder %s, %s in all",
                                               times, duration));
    }
    warn_of_endings(lines, info);
    add_stored_warnings(lines, trace);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}
