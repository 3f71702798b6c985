/* SQL that a user wrote, for 'kymo sql' and the console. */
#pragma once

#include "schema/trace.h"
#include "viewer/analysis/sheet.h"

/* What the parameters :from, :to and :block stand for. */
typedef struct {
    gint64 from_ns, to_ns;
    gint64 block_id; /* or KYMO_NO_BLOCK */
} KymoScriptScope;

/* Runs all statements but the last, which may make temporary tables for it, and returns that one.
 * scope may be NULL. (transfer full) */
sqlite3_stmt *kymo_script_prepare(sqlite3 *db, const char *sql, const KymoScriptScope *scope,
                                  GError **error);

/* Sets error from the connection's last failure, and returns FALSE. */
gboolean kymo_script_fail(sqlite3 *db, GError **error);

/* A repeated name gets ":1", ":2" and so on, or readers of JSON would drop a column.
 * (transfer full) */
GStrv kymo_script_name_columns(sqlite3_stmt *statement);

/* A blob in hexadecimal; anything else as SQLite casts it, or NULL. (transfer full) */
char *kymo_script_dup_text(sqlite3_stmt *statement, int column);

enum { KYMO_SCRIPT_MAX_ROWS = 100000, KYMO_SCRIPT_MAX_BYTES = 64 << 20 };

typedef struct {
    KymoSheet *sheet; /* NULL if the statement has no columns */
    gboolean is_cut;  /* more rows were left unread */
    /* Where rows say what to show on the timeline, or -1. */
    int block_column, ts_column, dur_column;
} KymoScriptResult;

/* Reads rows up to the limits. progress hears no fraction, but can cancel. */
gboolean kymo_script_run(sqlite3 *db, const char *sql, const KymoScriptScope *scope,
                         KymoProgress progress, gpointer progress_data, KymoScriptResult *result,
                         GError **error);
