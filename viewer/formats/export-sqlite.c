/* A plain SQLite database with the tables that `kymo sql` shows. Rows are whole: a range takes
 * those that begin in it. */
#include "schema/sql/tables.h"
#include "viewer/analysis/save.h"
#include "viewer/formats/export-formats.h"

enum { ROWS_A_REPORT = 1 << 14 };

#define IN_RANGE "ts BETWEEN :from AND :last"
#define ON_CHOSEN "has_thread(pid, tid)"

typedef struct {
    const char *name;
    const char *rows;
    gboolean by_thread; /* it is read once for each chosen thread */
} Table;

static const Table tables[] = {
    {"blocks", "WHERE thread_id = :thread AND " IN_RANGE, TRUE},
    {"args",
     "WHERE block_id BETWEEN (SELECT id FROM blocks WHERE thread_id = :thread AND " IN_RANGE
     " LIMIT 1) AND :last_block",
     TRUE},
    {"events", "WHERE thread_id = :thread AND " IN_RANGE, TRUE},
    {"markers", "WHERE thread_id = :thread AND " IN_RANGE, TRUE},
    {"counters", "WHERE thread_id = :thread AND " IN_RANGE, TRUE},
    {"frames", "WHERE " IN_RANGE, FALSE},
    {"spans", "WHERE " IN_RANGE " AND " ON_CHOSEN, FALSE},
    {"span_args",
     "WHERE span_id IN (SELECT span_id FROM spans WHERE " IN_RANGE " AND " ON_CHOSEN ")", FALSE},
    {"flows", "WHERE " IN_RANGE " AND " ON_CHOSEN, FALSE},
    {"switches", "WHERE " IN_RANGE " AND " ON_CHOSEN, FALSE},
    {"on_cpu", "WHERE " IN_RANGE " AND " ON_CHOSEN, FALSE},
    {"samples", "WHERE " IN_RANGE " AND " ON_CHOSEN, FALSE},
    {"descriptors", "", FALSE},
    {"processes", "", FALSE},
    {"threads", "WHERE id = :thread", TRUE},
    {"meta", "WHERE key IN ('start_ns', 'end_ns', 'wall_start_ns', 'imported_from')", FALSE},
    {"environment", "", FALSE},
    {"losses", "", FALSE},
    {"pauses", "", FALSE},
    {"flag_changes", "", FALSE},
    {"benchmarks", "", FALSE},
    {"benchmark_samples", "", FALSE},
    {"benchmark_references", "", FALSE},
    {"benchmark_metrics", "", FALSE},
    {"benchmark_counts", "", FALSE},
};

typedef struct {
    const KymoExtract *extract;
    const KymoTraceInfo *info;
    sqlite3 *out;
    gint64 *last_blocks; /* by thread, the id of the last block copied */
    gint64 n_rows;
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

static void add_has_thread(const KymoExtract *extract, const KymoTraceInfo *info)
{
    GHashTable *chosen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint32 id = 1; id <= kymo_last_thread(info); id++) {
        gint64 key = key_of(info->threads[id].pid, info->threads[id].tid);
        if (kymo_extract_has_thread(extract, id))
            g_hash_table_add(chosen, g_memdup2(&key, sizeof key));
    }
    sqlite3_create_function_v2(kymo_trace_get_database(extract->trace), "has_thread", 2,
                               SQLITE_UTF8 | SQLITE_DIRECTONLY, chosen, has_thread, NULL, NULL,
                               (GDestroyNotify)g_hash_table_unref);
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

static void copy_rows(Copy *copy, sqlite3_stmt *row, sqlite3_stmt *insert, GError **error)
{
    int n_columns = sqlite3_column_count(row);
    double all = (double)MAX(copy->info->n_blocks + copy->info->n_points, 1);
    while (*error == NULL && kymo_db_step(row, error)) {
        for (int i = 0; i < n_columns; i++)
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
        kymo_db_step(insert, error);
        if (copy->n_rows++ % ROWS_A_REPORT == 0 && *error == NULL)
            kymo_extract_report(copy->extract, MIN((double)copy->n_rows / all, 1), error);
    }
}

static void copy_table(Copy *copy, const Table *table, GError **error)
{
    const KymoExtract *extract = copy->extract;
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s %s", table->name, table->rows);
    g_autoptr(sqlite3_stmt) row =
        kymo_db_prepare(kymo_trace_get_database(extract->trace), sql, error);
    g_autoptr(sqlite3_stmt) insert = row ? create_like(copy->out, table->name, row, error) : NULL;
    if (insert == NULL)
        return;
    kymo_db_bind_named(row, ":from", extract->from_ns);
    kymo_db_bind_named(row, ":last", extract->to_ns - 1);
    if (!table->by_thread)
        copy_rows(copy, row, insert, error);
    for (guint32 id = 1; table->by_thread && id <= copy->info->n_threads && *error == NULL; id++) {
        if (!kymo_extract_has_thread(extract, id))
            continue;
        kymo_db_bind_named(row, ":thread", id);
        kymo_db_bind_named(row, ":last_block", copy->last_blocks[id]);
        copy_rows(copy, row, insert, error);
        if (table == tables)
            copy->last_blocks[id] = sqlite3_last_insert_rowid(copy->out);
    }
}

gboolean kymo_export_sqlite(const KymoExtract *extract, const char *path, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_autoptr(sqlite3) out = kymo_db_open(path, SQLITE_OPEN_READWRITE, error);
    if (out == NULL || !kymo_trace_check_paired(info, error) ||
        !kymo_sql_add_tables(kymo_trace_get_database(extract->trace), extract->trace, error) ||
        !kymo_db_exec(
            out,
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = 16384;"
            "PRAGMA application_id = " G_STRINGIFY(KYMO_EXPORT_APPLICATION_ID) "; BEGIN",
            error))
        return FALSE;
    add_has_thread(extract, info);
    g_autofree gint64 *last_blocks = g_new0(gint64, info->n_threads + 1);
    Copy copy = {extract, info, out, last_blocks, 0};
    GError *failure = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(tables) && failure == NULL; i++)
        copy_table(&copy, &tables[i], &failure);
    if (failure == NULL)
        return kymo_db_exec(out, "COMMIT", error);
    g_propagate_error(error, failure);
    return FALSE;
}
