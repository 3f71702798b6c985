#include "schema/database.h"

#include "schema/model.h"
#include "schema/stand-in.h"

#include <errno.h>

struct KymoStatements {
    sqlite3 *db;
    GHashTable *by_sql;
};

gboolean kymo_db_damaged(sqlite3 *db, const char *what, GError **error)
{
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED, "%s: the trace is damaged: %s",
                sqlite3_db_filename(db, "main"), what);
    return FALSE;
}

gboolean kymo_db_fail(sqlite3 *db, GError **error)
{
    int code = sqlite3_errcode(db) & 0xff;
    if (code == SQLITE_CORRUPT)
        return kymo_db_damaged(db, sqlite3_errmsg(db), error);

    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db) : 0;
    gboolean full = code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    g_set_error(error, KYMO_ERROR, full ? KYMO_ERROR_DISK_FULL : KYMO_ERROR_FAILED, "%s: %s",
                sqlite3_db_filename(db, "main"), cause ? g_strerror(cause) : sqlite3_errmsg(db));
    return FALSE;
}

sqlite3 *kymo_db_open(const char *path, int flags, GError **error)
{
    /* To SQLite, "file:..." and ":memory:" are not file names. */
    g_autofree char *plain =
        g_path_is_absolute(path) ? g_strdup(path) : g_strconcat("./", path, NULL);
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2(plain, &db, flags | SQLITE_OPEN_NOMUTEX, kymo_stand_in_find(path)) !=
        SQLITE_OK) {
        int cause = sqlite3_system_errno(db);
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", path,
                    cause ? g_strerror(cause) : sqlite3_errmsg(db));
        return NULL;
    }
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    return g_steal_pointer(&db);
}

gboolean kymo_db_exec(sqlite3 *db, const char *sql, GError **error)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || kymo_db_fail(db, error);
}

sqlite3_stmt *kymo_db_prepare(sqlite3 *db, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        kymo_db_fail(db, error);
    return statement;
}

gboolean kymo_db_step(sqlite3_stmt *statement, GError **error)
{
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return TRUE;
    if (code != SQLITE_DONE)
        kymo_db_fail(sqlite3_db_handle(statement), error);
    sqlite3_reset(statement);
    return FALSE;
}

void kymo_db_bind_named(sqlite3_stmt *statement, const char *name, gint64 value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index > 0)
        sqlite3_bind_int64(statement, index, value);
}

char *kymo_db_dup_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

const char *kymo_db_keep_text(sqlite3_stmt *statement, int column, GStringChunk *strings,
                              const char *if_null)
{
    g_autofree char *text = kymo_db_dup_text(statement, column);
    return text ? g_string_chunk_insert_const(strings, text) : if_null;
}

static void finalize_statement(gpointer statement)
{
    sqlite3_finalize(statement);
}

KymoStatements *kymo_statements_new(sqlite3 *db)
{
    KymoStatements *statements = g_new(KymoStatements, 1);
    statements->db = db;
    statements->by_sql = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    return statements;
}

void kymo_statements_free(KymoStatements *statements)
{
    g_hash_table_unref(statements->by_sql);
    g_free(statements);
}

static int bind_parameter(sqlite3_stmt *statement, int index, const KymoParameter *parameter)
{
    switch (parameter->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, parameter->number);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, parameter->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, parameter->bytes, -1, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, parameter->bytes, parameter->number,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *kymo_statements_bind(KymoStatements *statements, GError **error, const char *sql,
                                   const KymoParameter *parameters, gsize n_parameters)
{
    sqlite3_stmt *statement = g_hash_table_lookup(statements->by_sql, sql);
    if (statement == NULL) {
        statement = kymo_db_prepare(statements->db, sql, error);
        if (statement == NULL)
            return NULL;
        g_hash_table_insert(statements->by_sql, (gpointer)sql, statement);
    }
    sqlite3_reset(statement);
    for (gsize i = 0; i < n_parameters; i++) {
        if (bind_parameter(statement, (int)i + 1, &parameters[i]) != SQLITE_OK) {
            kymo_db_fail(statements->db, error);
            return NULL;
        }
    }
    return statement;
}

gboolean kymo_statements_run(KymoStatements *statements, GError **error, const char *sql,
                             const KymoParameter *parameters, gsize n_parameters)
{
    sqlite3_stmt *statement =
        kymo_statements_bind(statements, error, sql, parameters, n_parameters);
    if (statement == NULL)
        return FALSE;
    gboolean done = sqlite3_step(statement) == SQLITE_DONE || kymo_db_fail(statements->db, error);
    sqlite3_reset(statement);
    return done;
}
