#include "schema/trace.h"

#include "schema/reading.h"
#include "schema/stand-in.h"
#include "schema/store.h"

#include <errno.h>
#include <sys/stat.h>

enum { BUSY_TIMEOUT_MS = 5000 };

struct KymoTrace {
    const KymoTraceInfo *info;
    sqlite3 *db;
    gboolean owns_db;
    KymoStore *store;
};

void kymo_trace_free(KymoTrace *trace)
{
    if (trace == NULL)
        return;
    kymo_store_free(trace->store);
    if (trace->owns_db)
        sqlite3_close_v2(trace->db);
    kymo_trace_info_unref(trace->info);
    g_free(trace);
}

static gboolean check_format(sqlite3 *db, const char *path, GError **error)
{
    gint64 values[2] = {0};
    const char *const pragmas[] = {"PRAGMA main.application_id", "PRAGMA main.user_version"};
    for (int i = 0; i < 2; i++) {
        g_autoptr(sqlite3_stmt) row = NULL;
        int code = sqlite3_prepare_v2(db, pragmas[i], -1, &row, NULL);
        code = code == SQLITE_OK ? sqlite3_step(row) : code;
        if (code == SQLITE_ROW) {
            values[i] = sqlite3_column_int64(row, 0);
        } else if (code == SQLITE_CORRUPT) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED,
                        "%s: the file is truncated or damaged", path);
            return FALSE;
        } else if (code != SQLITE_NOTADB) {
            return kymo_db_fail(db, error);
        }
    }
    if (values[0] != KYMO_APPLICATION_ID || values[1] < 1)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_NOT_A_TRACE, "%s: not a Kymo trace", path);
    else if (values[1] > KYMO_FORMAT_VERSION)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_NEWER_FORMAT,
                    "%s: written by a newer Kymo, in format version %" G_GINT64_FORMAT
                    "; this one reads up to version %d",
                    path, values[1], KYMO_FORMAT_VERSION);
    return *error == NULL;
}

/* Takes info. */
static KymoTrace *trace_new(sqlite3 *db, const KymoTraceInfo *info)
{
    KymoTrace trace = {info, db, FALSE, kymo_store_new(db, info, kymo_reading_get_maps(info))};
    return g_memdup2(&trace, sizeof trace);
}

static KymoTrace *load(sqlite3 *db, const char *path, GError **error)
{
    GError *failure = NULL;
    if (!check_format(db, path, &failure)) {
        g_propagate_error(error, failure);
        return NULL;
    }
    const KymoTraceInfo *info = kymo_reading_load(db, path, NULL, error);
    return info ? trace_new(db, info) : NULL;
}

KymoTrace *kymo_trace_new_for_database(sqlite3 *db, GError **error)
{
    return load(db, sqlite3_db_filename(db, "main"), error);
}

static gboolean check_file(const char *path, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "%s: %s", path,
                    g_strerror(errno));
    else if (!S_ISREG(file.st_mode))
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_NOT_A_TRACE, "%s: %s, not a Kymo trace", path,
                    S_ISDIR(file.st_mode) ? "a folder" : "a pipe or device");
    else if (file.st_size == 0)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_NOT_A_TRACE, "%s: the file is empty", path);
    else
        return TRUE;
    return FALSE;
}

/* SQLite reads the missing part of a last page as zeros, and says nothing. */
static gboolean check_whole(sqlite3 *db, const char *path, GError **error)
{
    if (kymo_stand_in_find(path) != NULL)
        return TRUE;
    struct stat file;
    g_autoptr(sqlite3_stmt) row = kymo_db_prepare(db, "PRAGMA main.page_size", error);
    if (row == NULL || !kymo_db_step(row, error))
        return FALSE;
    if (stat(path, &file) != 0 || file.st_size % MAX(sqlite3_column_int(row, 0), 1) == 0)
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED, "%s: the file is truncated or damaged",
                path);
    return FALSE;
}

static sqlite3 *connect_to(const char *path, GError **error)
{
    gboolean is_there = kymo_stand_in_find(path) != NULL || check_file(path, error);
    sqlite3 *db = is_there ? kymo_db_open(path, SQLITE_OPEN_READONLY, error) : NULL;
    if (db != NULL)
        sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    return db;
}

KymoTrace *kymo_trace_open(const char *path, GError **error)
{
    g_autoptr(sqlite3) db = connect_to(path, error);
    g_autoptr(KymoTrace) trace = db ? load(db, path, error) : NULL;
    if (trace == NULL || (trace->info->finished && !check_whole(db, path, error)))
        return NULL;
    trace->owns_db = g_steal_pointer(&db) != NULL;
    return g_steal_pointer(&trace);
}

KymoTrace *kymo_trace_open_twin(const KymoTrace *trace, GError **error)
{
    const char *path = trace->info->path;
    g_autoptr(sqlite3) db = connect_to(path, error);
    /* The first read opens a recording's log, which is found by name too. */
    if (db == NULL || !kymo_db_exec(db, "PRAGMA main.user_version", error))
        return NULL;
    int has_moved = TRUE;
    sqlite3_file_control(trace->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_REPLACED, "%s: it has changed; open it again",
                    path);
        return NULL;
    }
    KymoTrace *twin = trace_new(g_steal_pointer(&db), kymo_trace_info_ref(trace->info));
    twin->owns_db = TRUE;
    return twin;
}

gboolean kymo_trace_catch_up(KymoTrace *trace, GError **error)
{
    if (trace->info->finished)
        return TRUE;
    const KymoTraceInfo *info = kymo_reading_load(trace->db, trace->info->path, trace->info, error);
    if (info == NULL)
        return FALSE;
    kymo_trace_adopt(trace, info);
    kymo_trace_info_unref(info);
    return TRUE;
}

void kymo_trace_adopt(KymoTrace *trace, const KymoTraceInfo *info)
{
    if (info == trace->info)
        return;
    kymo_store_adopt(trace->store, info, kymo_reading_get_maps(info));
    kymo_trace_info_unref(trace->info);
    trace->info = kymo_trace_info_ref(info);
}

const KymoTraceInfo *kymo_trace_get_info(const KymoTrace *trace)
{
    return trace->info;
}

sqlite3 *kymo_trace_get_database(KymoTrace *trace)
{
    return trace->db;
}

KymoStore *kymo_trace_get_store(KymoTrace *trace)
{
    return trace->store;
}

const KymoIdMap *kymo_trace_get_id_map(const KymoTrace *trace, guint32 process)
{
    return &kymo_reading_get_maps(trace->info)[process];
}
