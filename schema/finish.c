#include "schema/finish.h"

#include "schema/destination.h"
#include "schema/epoch-writer.h"
#include "schema/flight.h"
#include "schema/layers.h"
#include "schema/pairing.h"
#include "schema/roster.h"
#include "schema/thread-writer.h"
#include "schema/totals.h"

#include <errno.h>
#include <stdio.h>

static void append_id(sqlite3_stmt *row, gpointer ids)
{
    guint32 id = sqlite3_column_int64(row, 0);
    g_array_append_val(ids, id);
}

static void close_threads(KymoWriter *writer, gint64 end_ns)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (kymo_writer_select(writer, append_id, ids,
                           "SELECT id FROM main.threads WHERE NOT closed"
                           " UNION ALL SELECT id FROM main.layer_threads WHERE NOT closed",
                           NULL, 0) == 0)
        return;
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(KymoThreadWriter) thread =
            kymo_thread_writer_resume(writer, g_array_index(ids, guint32, i));
        if (thread != NULL)
            kymo_thread_writer_close(thread, draft, end_ns);
    }
}

/* A flight recording leaves threads without pages. Ids have no gaps, so the last takes each row. */
static void remove_empty_threads(KymoWriter *writer)
{
    static const char *const moves[] = {
        "UPDATE main.threads SET id = ?1 WHERE id = ?2",
        "UPDATE main.nodes SET thread = ?1 WHERE thread = ?2",
        "UPDATE main.long_blocks SET thread = ?1 WHERE thread = ?2",
        "UPDATE main.long_args SET thread = ?1 WHERE thread = ?2",
        "UPDATE main.series SET thread = ?1 WHERE thread = ?2",
    };
    g_autoptr(GArray) empty = g_array_new(FALSE, FALSE, sizeof(guint32));
    kymo_writer_select(writer, append_id, empty,
                       "SELECT id FROM main.threads WHERE first_block_page = end_block_page"
                       " AND first_point_page = end_point_page ORDER BY id DESC",
                       NULL, 0);
    gint64 last = 0;
    kymo_writer_select_numbers(writer, &last, "SELECT max(id) FROM main.threads", NULL, 0);
    for (guint i = 0; i < empty->len; i++, last--) {
        KymoParameter id = KYMO_INT(g_array_index(empty, guint32, i));
        KYMO_WRITE(writer, "DELETE FROM main.threads WHERE id = ?", id);
        KYMO_WRITE(writer, "DELETE FROM main.series WHERE thread = ?", id);
        for (gsize move = 0; move < G_N_ELEMENTS(moves); move++)
            KYMO_WRITE(writer, moves[move], id, KYMO_INT(last));
    }
}

static void store_totals(KymoWriter *writer, const KymoTotals *totals)
{
    for (const KymoTotal *row = totals->rows; row < totals->rows + totals->n_rows; row++)
        KYMO_WRITE(writer, "INSERT INTO main.totals VALUES (?, ?, ?, ?, ?, ?, ?)",
                   KYMO_INT(row->descriptor), KYMO_INT(row->count), KYMO_INT(row->total_ns),
                   KYMO_INT(row->self_ns), KYMO_INT(row->sum_ns), KYMO_INT(row->min_ns),
                   KYMO_INT(row->max_ns));

    const KymoDescriptor *descriptors = kymo_writer_get_descriptors(writer, NULL);
    g_autofree gint64 *children_ns = g_new0(gint64, totals->n_paths);
    for (gsize i = 1; i < totals->n_paths; i++)
        children_ns[totals->paths[i].parent] += totals->paths[i].total_ns;
    for (gsize i = 0; i < totals->n_paths; i++) {
        const KymoPath *path = &totals->paths[i];
        KYMO_WRITE(writer, "INSERT INTO main.paths VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?)",
                   KYMO_INT((gint64)i), i > 0 ? KYMO_INT(path->parent) : KYMO_NULL,
                   KYMO_INT(path->descriptor), KYMO_STRING(descriptors[path->descriptor].name),
                   KYMO_INT(path->count), KYMO_INT(path->total_ns),
                   KYMO_INT(path->total_ns - path->folded_ns - children_ns[i]),
                   KYMO_INT(path->folded_ns));
    }
    kymo_writer_set_meta(writer, "has_totals", KYMO_INT(TRUE));
}

void kymo_writer_store_roster(KymoWriter *writer)
{
    kymo_writer_run(writer,
                    "CREATE TABLE main.roster (part INTEGER PRIMARY KEY, count INTEGER NOT NULL,"
                    " data BLOB NOT NULL)",
                    NULL, 0);
    for (KymoRosterPart part = 0; part < KYMO_ROSTER_PART_COUNT; part++) {
        gint64 count;
        g_autoptr(GBytes) data =
            kymo_roster_pack(kymo_writer_get_database(writer), part, &count, NULL);
        if (data == NULL)
            return;
        KYMO_WRITE(writer, "INSERT INTO main.roster VALUES (?, ?, ?)", KYMO_INT(part),
                   KYMO_INT(count), kymo_bytes_parameter(data));
    }
    kymo_writer_set_meta(writer, "has_roster", KYMO_INT(TRUE));
}

/* What keeps a trace of many threads quick to read. It is whole without. */
static void store_shortcuts(KymoTrace *trace, KymoWriter *writer, const KymoTotals *totals)
{
    enum { FEW_ROWS = 100 };
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    guint n_epochs;
    g_autoptr(GArray) threads = kymo_epochs_plan(info, totals, &n_epochs);
    if (threads != NULL)
        kymo_epochs_write(trace, writer, threads, n_epochs);
    if (kymo_last_thread(info) > FEW_ROWS)
        kymo_writer_store_roster(writer);
}

gboolean kymo_writer_finish(KymoWriter *writer, gint64 end_ns, GError **error)
{
    if (kymo_writer_get_meta(writer, "finished", FALSE))
        return TRUE;
    kymo_writer_select_numbers(
        writer, &end_ns,
        "SELECT max(?, ?, ifnull(max(end_ts), 0)) FROM"
        " (SELECT end_ts FROM main.threads UNION ALL SELECT end_ts FROM main.layer_threads)",
        KYMO_PARAMETERS(KYMO_INT(end_ns), KYMO_INT(kymo_writer_get_meta(writer, "end_ns", 0))));
    close_threads(writer, end_ns);
    remove_empty_threads(writer);
    KYMO_WRITE(writer, "UPDATE main.processes SET end_ts = ? WHERE end_ts IS NULL",
               KYMO_INT(end_ns));
    KYMO_WRITE(writer, "UPDATE main.pauses SET end_ts = max(ts, ?) WHERE end_ts IS NULL",
               KYMO_INT(end_ns));
    kymo_writer_set_meta(writer, "end_ns", KYMO_INT(end_ns));
    kymo_writer_set_meta(writer, "finished", KYMO_INT(TRUE));
    kymo_writer_run(writer, "DELETE FROM main.meta WHERE key IN ('spool', 'permissions')", NULL, 0);
    kymo_writer_run(writer, "DROP TABLE IF EXISTS main.resume", NULL, 0);

    /* If a write has failed, the commit says why; the reader would only say what came of it. */
    g_autoptr(GError) failure = NULL;
    g_autoptr(KymoTrace) trace =
        kymo_trace_new_for_database(kymo_writer_get_database(writer), &failure);
    g_autoptr(KymoTotals) totals =
        trace ? kymo_trace_query_totals(trace, &KYMO_TOTALS_QUERY_ALL, &failure) : NULL;
    if (totals != NULL && kymo_writer_get_meta(writer, "paired", TRUE) &&
        !kymo_pair_points(trace, writer, &failure))
        g_clear_pointer(&totals, kymo_totals_free);
    /* A recovery that had to do without lanes is short of room or memory. */
    if (totals != NULL && kymo_writer_get_meta(writer, "paired", TRUE))
        store_shortcuts(trace, writer, totals);
    g_clear_pointer(&trace, kymo_trace_free);
    if (totals != NULL)
        store_totals(writer, totals);
    kymo_writer_end_flight(writer);
    if (!kymo_writer_commit(writer, error))
        return FALSE;
    if (totals == NULL)
        g_propagate_error(error, g_steal_pointer(&failure));
    return totals != NULL;
}

gboolean kymo_copy_database(sqlite3 *source, const char *path, GError **error)
{
    g_autoptr(sqlite3) copy = kymo_db_open(path, SQLITE_OPEN_READWRITE, error);
    if (copy == NULL ||
        !kymo_db_exec(copy, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF", error))
        return FALSE;
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", source, "main");
    if (backup == NULL)
        return kymo_db_fail(copy, error);
    int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE || kymo_db_fail(copy, error);
}

static gboolean leave_wal(sqlite3 *db, GError **error)
{
    return kymo_db_exec(db, "PRAGMA synchronous = OFF; PRAGMA main.journal_mode = DELETE", error);
}

/* A reader that has the recording open keeps it in WAL mode, so a copy takes its place. */
static gboolean seal_copy(sqlite3 *db, const char *path, GError **error)
{
    g_autofree char *copy_path = kymo_destination_make_beside(path, error);
    if (copy_path == NULL)
        return FALSE;
    gboolean done = kymo_copy_database(db, copy_path, error);
    if (done) {
        g_autoptr(sqlite3) copy = kymo_db_open(copy_path, SQLITE_OPEN_READWRITE, error);
        done = copy != NULL && leave_wal(copy, error);
    }
    if (done && rename(copy_path, path) != 0)
        done = kymo_fail_with_errno(error, path, errno);
    if (done)
        kymo_destination_remove_log(path);
    else
        kymo_destination_remove_recording(copy_path);
    return done;
}

gboolean kymo_writer_seal(KymoWriter *writer, const char *path, GError **error)
{
    enum { PATIENCE_MS = 50 };
    g_autoptr(KymoWriter) owned = writer;
    sqlite3 *db = kymo_writer_get_database(owned);
    g_autoptr(GError) failure = NULL;
    sqlite3_busy_timeout(db, PATIENCE_MS);
    if (leave_wal(db, &failure))
        return TRUE;
    if (sqlite3_errcode(db) == SQLITE_BUSY)
        return seal_copy(db, path, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}
