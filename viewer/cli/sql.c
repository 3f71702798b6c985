#include "schema/sql/tables.h"
#include "viewer/cli/command.h"
#include "viewer/cli/warnings.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#define KEPT_HEAP_BYTES (32 << 20)

static gboolean fail(sqlite3 *db, GError **error)
{
    /* What a virtual table reports names the file already. */
    if (!g_str_has_prefix(sqlite3_errmsg(db), sqlite3_db_filename(db, "main")))
        return kymo_db_fail(db, error);
    g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, sqlite3_errmsg(db));
    return FALSE;
}

/* A repeated name gets ":1", ":2" and so on, or readers of JSON would drop a column. The names
 * belong to the set. */
static KymoColumn *name_columns(sqlite3_stmt *statement, GHashTable *names)
{
    KymoColumn *columns = g_new0(KymoColumn, sqlite3_column_count(statement));
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        char *name = g_strdup(sqlite3_column_name(statement, i));
        for (int repeat = 1; g_hash_table_contains(names, name); repeat++) {
            g_free(name);
            name = g_strdup_printf("%s:%d", sqlite3_column_name(statement, i), repeat);
        }
        g_hash_table_add(names, name);
        columns[i].key = name;
    }
    return columns;
}

static void print_value(KymoOutput *output, sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        kymo_output_integer(output, sqlite3_value_int64(value));
        break;
    case SQLITE_FLOAT:
        kymo_output_real(output, sqlite3_value_double(value));
        break;
    case SQLITE_BLOB: {
        const guint8 *bytes = sqlite3_value_blob(value);
        kymo_output_blob(output, bytes, sqlite3_value_bytes(value));
        break;
    }
    default:
        kymo_output_text(output, (const char *)sqlite3_value_text(value));
        break;
    }
}

static gboolean print_rows(sqlite3_stmt *statement, KymoFormat format, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree KymoColumn *columns = name_columns(statement, names);
    int n_columns = sqlite3_column_count(statement);
    g_autoptr(KymoOutput) output = kymo_output_new(format, columns, n_columns);

    int code = sqlite3_step(statement);
    for (; code == SQLITE_ROW && !ferror_unlocked(stdout); code = sqlite3_step(statement)) {
        for (int i = 0; i < n_columns; i++)
            print_value(output, sqlite3_column_value(statement, i));
    }
    if (code != SQLITE_DONE && code != SQLITE_ROW)
        return fail(sqlite3_db_handle(statement), error);
    kymo_output_finish(output);
    return TRUE;
}

static gboolean has_statement(sqlite3 *db, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK || statement != NULL;
}

/* Statements before the last may make temporary tables and views for it. */
static gboolean run_script(sqlite3 *db, const char *sql, KymoFormat format, GError **error)
{
    for (;;) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(db, sql, -1, &statement, &sql) != SQLITE_OK)
            return fail(db, error);
        if (statement != NULL && !has_statement(db, sql))
            return print_rows(statement, format, error);
        if (statement == NULL || sqlite3_column_count(statement) > 0) {
            g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                                statement ? "only the last statement of a query may give rows"
                                          : "the query is empty");
            return FALSE;
        }
        if (sqlite3_step(statement) != SQLITE_DONE)
            return fail(db, error);
    }
}

static char *read_query(const char *operand, GError **error)
{
    if (!g_str_equal(operand, "-"))
        return g_strdup(operand);
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    g_io_channel_set_encoding(input, NULL, NULL);
    char *query = NULL;
    gsize length = 0;
    if (g_io_channel_read_to_end(input, &query, &length, error) != G_IO_STATUS_NORMAL) {
        g_prefix_error(error, "standard input: ");
        return NULL;
    }
    return query;
}

static int run(const KymoArguments *arguments, GError **error)
{
    g_autoptr(KymoTrace) trace = kymo_trace_open(arguments->operands[0], error);
    g_autofree char *query = trace ? read_query(arguments->operands[1], error) : NULL;
    if (query == NULL)
        return KYMO_EXIT_ERROR;

    /* Or malloc returns each decoded page to the kernel, and a scan spends a sixth of its time
     * faulting the next one in. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);

    sqlite3 *db = kymo_trace_get_database(trace);
    gboolean done = kymo_print_warnings(trace, arguments->format, error) &&
                    kymo_sql_add_tables(db, trace, error) &&
                    run_script(db, query, arguments->format, error);
    return done ? KYMO_EXIT_DONE : KYMO_EXIT_ERROR;
}

const KymoCommand kymo_sql_command = {
    .name = "sql",
    .operands = "TRACE QUERY",
    .summary = "Query a trace with SQL",
    .details =
        "QUERY is in SQLite's dialect; - reads it from standard input. The trace is only read.\n"
        "Times are nanoseconds from its start. The main tables and columns:\n"
        "  blocks       id, parent_id, pid, tid, thread, name, text, ts, dur, self_dur, depth\n"
        "  args         block_id, name, key, value\n"
        "  events       pid, tid, thread, name, ts, text\n"
        "  markers      pid, name, ts, text\n"
        "  counters     pid, tid, name, ts, value, unit\n"
        "  descriptors  id, kind, name, file, line, color, enabled\n"
        "  environment  pid, section, key, value\n"
        "  losses       pid, tid, ts, count, reason\n\n"
        "Example:\n"
        "  kymo sql run.kymo 'SELECT name, ts, dur FROM blocks ORDER BY dur DESC LIMIT 5'",
    .min_operands = 2,
    .max_operands = 2,
    .flags = KYMO_TAKES_FORMAT,
    .run = run,
};
