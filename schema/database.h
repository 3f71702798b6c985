/* SQLite with GError. Messages name the database's file. */
#pragma once

#include <glib.h>

/* The loadable extension must call the SQLite of its host. */
#ifdef KYMO_SQLITE_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif

#define KYMO_APPLICATION_ID 0x4b594d4f /* "KYMO" */
#define KYMO_FORMAT_VERSION 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Opens a file that may come from a stranger. flags are SQLITE_OPEN_READONLY and the like. */
sqlite3 *kymo_db_open(const char *path, int flags, GError **error);

/* Sets error from the connection's last failure, and returns FALSE. */
gboolean kymo_db_fail(sqlite3 *db, GError **error);

/* Sets KYMO_ERROR_DAMAGED, saying what is wrong, and returns FALSE. */
gboolean kymo_db_damaged(sqlite3 *db, const char *what, GError **error);

gboolean kymo_db_exec(sqlite3 *db, const char *sql, GError **error);
sqlite3_stmt *kymo_db_prepare(sqlite3 *db, const char *sql, GError **error);

/* Does nothing if the statement has no such parameter. */
void kymo_db_bind_named(sqlite3_stmt *statement, const char *name, gint64 value);

/* TRUE if there is a row. Otherwise the statement is reset, and error is set if it failed. */
gboolean kymo_db_step(sqlite3_stmt *statement, GError **error);

/* A column as valid UTF-8, or NULL for NULL. (transfer full) */
char *kymo_db_dup_text(sqlite3_stmt *statement, int column);

/* The same, kept once in strings. */
const char *kymo_db_keep_text(sqlite3_stmt *statement, int column, GStringChunk *strings,
                              const char *if_null);

/* One parameter of a statement. Text and blobs are not copied. */
typedef struct {
    int type;      /* SQLITE_INTEGER and so on */
    gint64 number; /* the integer, or the size of a blob */
    union {
        const void *bytes;
        double real;
    };
} KymoParameter;

#define KYMO_NULL ((KymoParameter){SQLITE_NULL, 0, {NULL}})
#define KYMO_INT(value) ((KymoParameter){SQLITE_INTEGER, (value), {NULL}})
#define KYMO_REAL(value) ((KymoParameter){SQLITE_FLOAT, 0, {.real = (value)}})
#define KYMO_STRING(text) ((KymoParameter){SQLITE_TEXT, 0, {(text)}})
#define KYMO_BLOB(data, size) ((KymoParameter){SQLITE_BLOB, (size), {(data)}})
/* Expands to the last two arguments of the functions below. */
#define KYMO_PARAMETERS(...) \
    (const KymoParameter[]){__VA_ARGS__}, G_N_ELEMENTS(((const KymoParameter[]){__VA_ARGS__}))

/* NULL for NULL. */
static inline KymoParameter kymo_bytes_parameter(GBytes *bytes)
{
    return bytes ? KYMO_BLOB(g_bytes_get_data(bytes, NULL), (gint64)g_bytes_get_size(bytes))
                 : KYMO_NULL;
}

/* Prepared statements of one connection, found again by the address of their SQL literal. */
typedef struct KymoStatements KymoStatements;

KymoStatements *kymo_statements_new(sqlite3 *db);
void kymo_statements_free(KymoStatements *statements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoStatements, kymo_statements_free)

/* The statement, reset and bound, ready to step. (transfer none) */
sqlite3_stmt *kymo_statements_bind(KymoStatements *statements, GError **error, const char *sql,
                                   const KymoParameter *parameters, gsize n_parameters);

/* Runs a statement that gives no rows. */
gboolean kymo_statements_run(KymoStatements *statements, GError **error, const char *sql,
                             const KymoParameter *parameters, gsize n_parameters);
