#include "viewer/analysis/script.h"

#include "viewer/analysis/quick-count.h"

/* Reading a page takes some tens of SQLite's steps, so a scan that finds nothing is heard too. */
#define STEPS_BETWEEN_CHECKS 200

gboolean kymo_script_fail(sqlite3 *db, GError **error)
{
    /* What a virtual table reports names the file already. */
    if (!g_str_has_prefix(sqlite3_errmsg(db), sqlite3_db_filename(db, "main")))
        return kymo_db_fail(db, error);
    g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, sqlite3_errmsg(db));
    return FALSE;
}

static gboolean has_statement(sqlite3 *db, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK || statement != NULL;
}

sqlite3_stmt *kymo_script_prepare(sqlite3 *db, const char *sql, const KymoScriptScope *scope,
                                  GError **error)
{
    sqlite3_stmt *count = kymo_quick_count_prepare(db, sql);
    if (count != NULL)
        return count;
    for (;;) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(db, sql, -1, &statement, &sql) != SQLITE_OK) {
            kymo_script_fail(db, error);
            return NULL;
        }
        if (statement != NULL && scope != NULL) {
            kymo_db_bind_named(statement, ":from", scope->from_ns);
            kymo_db_bind_named(statement, ":to", scope->to_ns);
            if (scope->block_id != KYMO_NO_BLOCK)
                kymo_db_bind_named(statement, ":block", scope->block_id);
        }
        if (statement != NULL && !has_statement(db, sql))
            return g_steal_pointer(&statement);
        if (statement == NULL || sqlite3_column_count(statement) > 0) {
            g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                                statement ? "only the last statement of a query may give rows"
                                          : "the query is empty");
            return NULL;
        }
        if (sqlite3_step(statement) != SQLITE_DONE) {
            kymo_script_fail(db, error);
            return NULL;
        }
    }
}

GStrv kymo_script_name_columns(sqlite3_stmt *statement)
{
    GStrv names = g_new0(char *, sqlite3_column_count(statement) + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        g_autofree char *plain = g_utf8_make_valid(sqlite3_column_name(statement, i), -1);
        names[i] = g_strdup(plain);
        for (int repeat = 1; g_hash_table_contains(taken, names[i]); repeat++) {
            g_free(names[i]);
            names[i] = g_strdup_printf("%s:%d", plain, repeat);
        }
        g_hash_table_add(taken, names[i]);
    }
    return names;
}

char *kymo_script_dup_text(sqlite3_stmt *statement, int column)
{
    if (sqlite3_column_type(statement, column) != SQLITE_BLOB)
        return kymo_db_dup_text(statement, column);
    const guint8 *bytes = sqlite3_column_blob(statement, column);
    GString *hex = g_string_new(NULL);
    for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

static gboolean is_block_id(sqlite3_stmt *statement, int column)
{
    return g_ascii_strcasecmp(sqlite3_column_name(statement, column), "block_id") == 0 ||
           (g_strcmp0(sqlite3_column_table_name(statement, column), "blocks") == 0 &&
            g_strcmp0(sqlite3_column_origin_name(statement, column), "id") == 0);
}

/* The first row, if there is one, tells which columns hold numbers. */
static void make_sheet(sqlite3_stmt *statement, KymoScriptResult *result)
{
    enum { NUMBER_PX = 130 };
    g_auto(GStrv) names = kymo_script_name_columns(statement);
    g_autofree KymoSheetColumn *columns = g_new(KymoSheetColumn, g_strv_length(names));
    for (int i = (int)g_strv_length(names); i-- > 0;) {
        int type = sqlite3_column_type(statement, i);
        gboolean is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        columns[i] =
            (KymoSheetColumn){names[i], names[i], is_number ? KYMO_UNIT_NUMBER : KYMO_UNIT_TEXT,
                              is_number ? NUMBER_PX : 0};
        if (is_block_id(statement, i))
            result->block_column = i;
        else if (g_ascii_strcasecmp(names[i], "ts") == 0)
            result->ts_column = i;
        else if (g_ascii_strcasecmp(names[i], "dur") == 0)
            result->dur_column = i;
    }
    result->sheet = kymo_sheet_new(columns, g_strv_length(names));
}

/* Returns how many bytes it takes. */
static gsize add_row(KymoSheet *sheet, sqlite3_stmt *statement)
{
    g_autofree KymoValue *cells = g_new(KymoValue, sheet->n_columns);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    gsize bytes = sheet->n_columns * sizeof *cells;
    for (int i = 0; i < (int)sheet->n_columns; i++) {
        int type = sqlite3_column_type(statement, i);
        if (type == SQLITE_INTEGER) {
            cells[i] = kymo_int_cell(sqlite3_column_int64(statement, i));
        } else if (type == SQLITE_FLOAT) {
            cells[i] = kymo_real_cell(sqlite3_column_double(statement, i));
        } else {
            char *text = kymo_script_dup_text(statement, i);
            g_ptr_array_add(texts, text);
            cells[i] = kymo_text_cell(text);
            bytes += text ? strlen(text) : 0;
        }
    }
    kymo_sheet_add(sheet, kymo_sheet_count(sheet), NULL, cells);
    return bytes;
}

static gboolean read_rows(sqlite3_stmt *statement, KymoScriptResult *result, GError **error)
{
    int code = sqlite3_step(statement);
    if ((code == SQLITE_ROW || code == SQLITE_DONE) && sqlite3_column_count(statement) > 0)
        make_sheet(statement, result);
    for (gsize bytes = 0; code == SQLITE_ROW && result->sheet; code = sqlite3_step(statement)) {
        result->is_cut = kymo_sheet_count(result->sheet) == KYMO_SCRIPT_MAX_ROWS ||
                         bytes > KYMO_SCRIPT_MAX_BYTES;
        if (result->is_cut)
            return TRUE;
        bytes += add_row(result->sheet, statement);
    }
    if (code == SQLITE_DONE)
        return TRUE;
    g_clear_pointer(&result->sheet, kymo_sheet_unref);
    return kymo_script_fail(sqlite3_db_handle(statement), error);
}

typedef struct {
    KymoProgress progress;
    gpointer data;
} Listener;

static int should_stop(void *data)
{
    const Listener *listener = data;
    return !listener->progress(0, listener->data);
}

gboolean kymo_script_run(sqlite3 *db, const char *sql, const KymoScriptScope *scope,
                         KymoProgress progress, gpointer progress_data, KymoScriptResult *result,
                         GError **error)
{
    *result = (KymoScriptResult){.block_column = -1, .ts_column = -1, .dur_column = -1};
    Listener listener = {progress, progress_data};
    sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, progress ? should_stop : NULL, &listener);
    g_autoptr(sqlite3_stmt) statement = kymo_script_prepare(db, sql, scope, error);
    gboolean done = statement != NULL && read_rows(statement, result, error);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return done;
}
