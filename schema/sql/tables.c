/* SQLite's virtual table interface, for every KymoSqlTable. */
#include "schema/sql/tables.h"

#include "schema/sql/table.h"

/* A reader's statements would keep its connection from closing, so one that is opened here lives
 * only while a table is connected: SQLite disconnects them first. */
typedef struct {
    KymoTrace *lent_trace, *own_trace;
    KymoSqlCatalog *catalog;
    guint n_connected;
} Shared;

typedef struct {
    const KymoSqlTable *definition;
    Shared *shared; /* a reference */
} Registration;

typedef struct {
    sqlite3_vtab base;
    const KymoSqlTable *definition;
    Shared *shared; /* a reference */
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    const KymoSqlTable *definition;
    gboolean (*next)(KymoSqlScan *scan, GError **error);
    gboolean at_end;
    KymoSqlScan scan;
} Cursor;

static int hand_over_error(GError *error, char **message)
{
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s", error->message);
    g_error_free(error);
    return SQLITE_ERROR;
}

static int declare(sqlite3 *db, const KymoSqlTable *definition)
{
    g_autoptr(GString) sql = g_string_new("CREATE TABLE x(");
    for (const KymoSqlColumn *const *column = definition->columns; *column != NULL; column++)
        g_string_append_printf(sql, "%s, ", (*column)->declaration);
    g_string_append_printf(sql, "PRIMARY KEY (%s)) WITHOUT ROWID", definition->primary_key);
    return sqlite3_declare_vtab(db, sql->str);
}

static gboolean open_catalog(Shared *shared, sqlite3 *db, GError **error)
{
    KymoTrace *trace = shared->lent_trace;
    if (trace == NULL)
        trace = shared->own_trace = kymo_trace_new_for_database(db, error);
    if (trace == NULL)
        return FALSE;
    shared->catalog = kymo_sql_catalog_new(trace);
    return TRUE;
}

static int connect_table(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **message)
{
    const Registration *registration = data;
    Shared *shared = registration->shared;
    int code = declare(db, registration->definition);
    if (code != SQLITE_OK)
        return code;
    /* A stranger's trace must not make the reader's own tables into views of these. */
    sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);

    GError *error = NULL;
    if (shared->n_connected == 0 && !open_catalog(shared, db, &error))
        return hand_over_error(error, message);
    shared->n_connected++;

    Table *table = g_new(Table, 1);
    *table = (Table){.definition = registration->definition, .shared = g_rc_box_acquire(shared)};
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    Shared *shared = ((Table *)base)->shared;
    if (--shared->n_connected == 0) {
        g_clear_pointer(&shared->catalog, kymo_sql_catalog_free);
        g_clear_pointer(&shared->own_trace, kymo_trace_free);
    }
    g_rc_box_release(shared);
    g_free(base);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const Table *table = (Table *)base;
    Shared *shared = table->shared;
    KymoTrace *trace = shared->catalog->trace;
    /* A recording that is followed has grown since the last statement. */
    if (shared->catalog->info != kymo_trace_get_info(trace)) {
        kymo_sql_catalog_free(shared->catalog);
        shared->catalog = kymo_sql_catalog_new(trace);
    }
    return kymo_sql_plan(table->definition, shared->catalog->info, plan);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    const Table *table = (Table *)base;
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){.definition = table->definition,
                       .scan = {table->shared->catalog, .kind = table->definition->kind}};
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    kymo_sql_scan_clear(&((Cursor *)base)->scan);
    g_free(base);
    return SQLITE_OK;
}

/* Not inlined, so that the usual row needs no stack frame. */
G_GNUC_NO_INLINE static int find_row(Cursor *cursor)
{
    GError *error = NULL;
    cursor->at_end = !cursor->next(&cursor->scan, &error);
    return error ? hand_over_error(error, &cursor->base.pVtab->zErrMsg) : SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    if (cursor->next == kymo_sql_scan_next_block && kymo_sql_scan_step(&cursor->scan))
        return SQLITE_OK;
    return find_row(cursor);
}

static int first_row(sqlite3_vtab_cursor *base, int way, const char *steps, int n_values,
                     sqlite3_value **values)
{
    Cursor *cursor = (Cursor *)base;
    KymoSqlScan *scan = &cursor->scan;
    scan->descends = way == KYMO_SQL_BACKWARDS;
    cursor->next = scan->descends ? kymo_sql_scan_previous_block : cursor->definition->next;
    cursor->at_end = FALSE;
    if (way == KYMO_SQL_ONE_BLOCK && sqlite3_value_type(values[0]) == SQLITE_INTEGER &&
        kymo_sql_scan_jump(scan, sqlite3_value_int64(values[0])))
        return SQLITE_OK;
    kymo_sql_scan_reset(scan);
    kymo_sql_follow_plan(scan, steps, values);
    kymo_sql_scan_start(scan);
    return find_row(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((Cursor *)base)->at_end;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const Cursor *cursor = (Cursor *)base;
    cursor->definition->columns[column]->get(&cursor->scan, result);
    return SQLITE_OK;
}

static void unregister(void *data)
{
    g_rc_box_release(((Registration *)data)->shared);
    g_free(data);
}

gboolean kymo_sql_add_prefixed_tables(sqlite3 *db, KymoTrace *trace, const char *prefix,
                                      GError **error)
{
    /* Without xCreate a table exists under its module's name alone, and in no schema. */
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xDisconnect = disconnect_table,
        .xBestIndex = plan_scan,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = first_row,
        .xNext = next_row,
        .xEof = is_at_end,
        .xColumn = get_column,
    };
    static const KymoSqlTable *const tables[] = {
        &kymo_sql_args,
        &kymo_sql_blocks,
        &kymo_sql_counters,
        &kymo_sql_events,
        &kymo_sql_markers,
        &kymo_sql_frames,
        &kymo_sql_spans,
        &kymo_sql_span_args,
        &kymo_sql_flows,
        &kymo_sql_switches,
        &kymo_sql_on_cpu,
        &kymo_sql_samples,
        NULL,
    };

    Shared *shared = g_rc_box_new0(Shared);
    shared->lent_trace = trace;
    int code = SQLITE_OK;
    for (const KymoSqlTable *const *table = tables; *table != NULL && code == SQLITE_OK; table++) {
        Registration *registration = g_new(Registration, 1);
        *registration = (Registration){*table, g_rc_box_acquire(shared)};
        g_autofree char *name = g_strconcat(prefix, (*table)->name, NULL);
        code = sqlite3_create_module_v2(db, name, &module, registration, unregister);
    }
    g_rc_box_release(shared);
    return code == SQLITE_OK || kymo_db_fail(db, error);
}

gboolean kymo_sql_add_tables(sqlite3 *db, KymoTrace *trace, GError **error)
{
    return kymo_sql_add_prefixed_tables(db, trace, "", error);
}
