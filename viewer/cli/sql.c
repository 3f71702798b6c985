#include "schema/sql/tables.h"
#include "viewer/analysis/script.h"
#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/warnings.h"

#include <stdio.h>
#include <unistd.h>

static void print_value(KymoOutput *output, sqlite3_stmt *statement, int column)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        kymo_output_integer(output, sqlite3_value_int64(value));
        break;
    case SQLITE_FLOAT:
        kymo_output_real(output, sqlite3_value_double(value));
        break;
    case SQLITE_BLOB: {
        g_autofree char *hex = kymo_script_dup_text(statement, column);
        kymo_output_text(output, hex);
        break;
    }
    default:
        kymo_output_text(output, (const char *)sqlite3_value_text(value));
        break;
    }
}

static gboolean print_rows(sqlite3_stmt *statement, KymoFormat format, GError **error)
{
    g_auto(GStrv) names = kymo_script_name_columns(statement);
    int n_columns = sqlite3_column_count(statement);
    g_autofree KymoColumn *columns = g_new0(KymoColumn, n_columns);
    for (int i = 0; i < n_columns; i++)
        columns[i].key = names[i];
    g_autoptr(KymoOutput) output = kymo_output_new(format, columns, n_columns);

    int code = sqlite3_step(statement);
    for (; code == SQLITE_ROW && !ferror_unlocked(stdout); code = sqlite3_step(statement)) {
        for (int i = 0; i < n_columns; i++)
            print_value(output, statement, i);
    }
    if (code != SQLITE_DONE && code != SQLITE_ROW)
        return kymo_script_fail(sqlite3_db_handle(statement), error);
    kymo_output_finish(output);
    return TRUE;
}

static gboolean run_script(sqlite3 *db, const char *sql, KymoFormat format, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = kymo_script_prepare(db, sql, NULL, error);
    return statement != NULL && print_rows(statement, format, error);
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
    g_autoptr(KymoTrace) trace = kymo_open_operand(arguments->operands[0], error);
    g_autofree char *query = trace ? read_query(arguments->operands[1], error) : NULL;
    if (query == NULL)
        return KYMO_EXIT_ERROR;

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
