/* A plain SQLite database with the tables that `kymo sql` shows. Rows are whole: a range takes
 * those that begin in it. */
#include "schema/sql/tables.h"
#include "viewer/analysis/save.h"
#include "viewer/formats/export-formats.h"

enum { STEPS_A_REPORT = 1 << 18 };

/* The virtual tables are lent to the new database under this prefix, so that one statement copies
 * all of a table's rows. */
#define SOURCE "trace_"

#define IN_RANGE "ts BETWEEN :from AND :last"
#define IN_THREAD "thread_id = :thread AND " IN_RANGE
#define ON_CHOSEN IN_RANGE " AND has_thread(pid, tid)"

typedef struct {
    const char *name;
    const char *condition;
} Table;

/* One whose condition has :thread is read once for each chosen thread. */
static const Table virtual_tables[] = {
    {"blocks", IN_THREAD},
    {"args", "block_id BETWEEN (SELECT id FROM " SOURCE "blocks WHERE " IN_THREAD " LIMIT 1)"
             " AND :last_block"},
    {"events", IN_THREAD},
    {"markers", IN_THREAD},
    {"counters", IN_THREAD},
    {"frames", IN_RANGE},
    {"spans", ON_CHOSEN},
    {"span_args", "span_id IN (SELECT span_id FROM spans)"},
    {"flows", ON_CHOSEN},
    {"switches", ON_CHOSEN},
    {"on_cpu", ON_CHOSEN},
    {"samples", ON_CHOSEN},
};

static const Table stored_tables[] = {
    {"descriptors", "TRUE"},
    {"processes", "TRUE"},
    {"threads", "id = :thread"},
    {"meta", "key IN ('start_ns', 'end_ns', 'wall_start_ns', 'imported_from')"},
    {"environment", "TRUE"},
    {"losses", "TRUE"},
    {"pauses", "TRUE"},
    {"flag_changes", "TRUE"},
    {"benchmarks", "TRUE"},
    {"benchmark_samples", "TRUE"},
    {"benchmark_references", "TRUE"},
    {"benchmark_metrics", "TRUE"},
    {"benchmark_counts", "TRUE"},
};

typedef struct {
    const KymoExtract *extract;
    const KymoTraceInfo *info;
    sqlite3 *out;
    gint64 *last_blocks; /* by thread, the id of the last block copied */
    double done;         /* the share of the work */
    gint64 n_earlier;    /* the rows of the tables before this one */
    GError *error;
} Copy;

static gint64 key_of(gint64 pid, gint64 tid)
{
    return (gint64)((guint64)pid << 32 | (guint32)tid);
}

static void has_thread(sqlite3_context *call, int n_values, sqlite3_value **values)
{
    gint64 key = key_of(sqlite3_value_int(values[0]), sqlite3_value_int(values[1]));
    sqlite3_result_int(call, g_hash_table_contains(sqlite3_user_data(call), &key));
}

static void add_has_thread(sqlite3 *db, const KymoExtract *extract, const KymoTraceInfo *info)
{
    GHashTable *chosen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint32 id = 1; id <= kymo_last_thread(info); id++) {
        gint64 key = key_of(info->threads[id].pid, info->threads[id].tid);
        if (kymo_extract_has_thread(extract, id))
            g_hash_table_add(chosen, g_memdup2(&key, sizeof key));
    }
    sqlite3_create_function_v2(db, "has_thread", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, chosen,
                               has_thread, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
}

/* A stranger's trace may declare any type, so only the usual ones are passed on. */
static const char *type_of(sqlite3_stmt *row, int column)
{
    static const char *const types[] = {"INTEGER", "REAL", "TEXT", "BLOB", NULL};
    const char *type = sqlite3_column_decltype(row, column);
    return type != NULL && g_strv_contains(types, type) ? type : "";
}

/* Makes a table with the row's columns, and prepares to insert into it. */
static sqlite3_stmt *create_like(sqlite3 *out, const char *name, sqlite3_stmt *row, GError **error)
{
    sqlite3_str *create = sqlite3_str_new(out);
    g_autoptr(GString) insert = g_string_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE %s ", name);
    g_string_printf(insert, "INSERT INTO %s VALUES ", name);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        sqlite3_str_appendf(create, "%s\"%w\" %s%s", i ? ", " : "(", sqlite3_column_name(row, i),
                            type_of(row, i),
                            i == 0 && g_str_equal(name, "blocks") ? " PRIMARY KEY" : "");
        g_string_append(insert, i ? ", ?" : "(?");
    }
    sqlite3_str_appendall(create, ")");
    gboolean made = kymo_db_exec(out, sqlite3_str_value(create), error);
    sqlite3_free(sqlite3_str_finish(create));
    return made ? kymo_db_prepare(out, g_string_append_c(insert, ')')->str, error) : NULL;
}

static int report_progress(void *data)
{
    Copy *copy = data;
    double n_rows = (double)(copy->n_earlier + sqlite3_last_insert_rowid(copy->out));
    double all = (double)MAX(copy->info->n_blocks + copy->info->n_points, 1);
    copy->done = CLAMP(n_rows / all, copy->done, 1);
    return copy->error != NULL || !kymo_extract_report(copy->extract, copy->done, &copy->error);
}

/* Runs a statement, and hands any rows that it gives to insert. */
static void copy_rows(Copy *copy, sqlite3_stmt *source, sqlite3_stmt *insert)
{
    g_autoptr(GError) failure = NULL;
    while (failure == NULL && kymo_db_step(source, &failure)) {
        for (int i = 0; i < sqlite3_column_count(source); i++)
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(source, i));
        kymo_db_step(insert, &failure);
    }
    /* What a virtual table reports names the trace, which is the file at fault. */
    if (copy->error == NULL && sqlite3_errcode(copy->out) == SQLITE_ERROR)
        g_set_error_literal(&copy->error, KYMO_ERROR, KYMO_ERROR_FAILED, sqlite3_errmsg(copy->out));
    if (copy->error == NULL)
        copy->error = g_steal_pointer(&failure);
}

static void copy_chosen_rows(Copy *copy, const Table *table, sqlite3_stmt *source,
                             sqlite3_stmt *insert)
{
    kymo_db_bind_named(source, ":from", copy->extract->from_ns);
    kymo_db_bind_named(source, ":last", copy->extract->to_ns - 1);
    if (sqlite3_bind_parameter_index(source, ":thread") == 0) {
        copy_rows(copy, source, insert);
        return;
    }
    for (guint32 id = 1; id <= copy->info->n_threads && copy->error == NULL; id++) {
        if (!kymo_extract_has_thread(copy->extract, id))
            continue;
        kymo_db_bind_named(source, ":thread", id);
        kymo_db_bind_named(source, ":last_block", copy->last_blocks[id]);
        copy_rows(copy, source, insert);
        if (table == virtual_tables)
            copy->last_blocks[id] = sqlite3_last_insert_rowid(copy->out);
    }
}

static void copy_table(Copy *copy, const Table *table, gboolean is_virtual)
{
    sqlite3 *db = is_virtual ? copy->out : kymo_trace_get_database(copy->extract->trace);
    g_autofree char *select = g_strdup_printf(
        "SELECT * FROM %s%s WHERE %s", is_virtual ? SOURCE : "", table->name, table->condition);
    g_autoptr(sqlite3_stmt) source = kymo_db_prepare(db, select, &copy->error);
    g_autoptr(sqlite3_stmt) insert =
        source ? create_like(copy->out, table->name, source, &copy->error) : NULL;
    if (insert != NULL && is_virtual) {
        g_autofree char *sql = g_strdup_printf("INSERT INTO %s %s", table->name, select);
        sqlite3_finalize(source);
        source = kymo_db_prepare(db, sql, &copy->error);
    }
    sqlite3_set_last_insert_rowid(copy->out, 0);
    if (copy->error == NULL)
        copy_chosen_rows(copy, table, source, insert);
    copy->n_earlier = sqlite3_total_changes64(copy->out);
}

gboolean kymo_export_sqlite(const KymoExtract *extract, const char *path, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_autoptr(sqlite3) out = kymo_db_open(path, SQLITE_OPEN_READWRITE, error);
    if (out == NULL || !kymo_trace_check_paired(info, error) ||
        !kymo_sql_add_prefixed_tables(out, extract->trace, SOURCE, error) ||
        !kymo_db_exec(
            out,
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = 16384;"
            "PRAGMA application_id = " G_STRINGIFY(KYMO_EXPORT_APPLICATION_ID) "; BEGIN",
            error))
        return FALSE;
    add_has_thread(out, extract, info);
    g_autofree gint64 *last_blocks = g_new0(gint64, info->n_threads + 1);
    Copy copy = {extract, info, out, .last_blocks = last_blocks};
    sqlite3_progress_handler(out, STEPS_A_REPORT, report_progress, &copy);
    kymo_extract_report(extract, 0, &copy.error);
    for (gsize i = 0; i < G_N_ELEMENTS(virtual_tables) && copy.error == NULL; i++)
        copy_table(&copy, &virtual_tables[i], TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(stored_tables) && copy.error == NULL; i++)
        copy_table(&copy, &stored_tables[i], FALSE);
    sqlite3_progress_handler(out, 0, NULL, NULL);
    if (copy.error == NULL)
        return kymo_db_exec(out, "COMMIT", error);
    g_propagate_error(error, copy.error);
    return FALSE;
}
