#include "schema/trace.h"

#include "schema/modes.h"
#include "schema/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { BUSY_TIMEOUT_MS = 5000 };

#define MAX_PAGES (G_GINT64_CONSTANT(1) << 40)
#define MAX_COUNT (G_GINT64_CONSTANT(1) << 48)

struct KymoTrace {
    KymoTraceInfo info;
    sqlite3 *db;
    gboolean owns_db;
    GStringChunk *strings;
    GArray *descriptors, *processes, *maps, *threads, *series, *lanes;
    GHashTable *name_ids[2]; /* while loading: of blocks, and of the rest */
    KymoStore *store;
};

static void id_map_clear(gpointer map)
{
    g_free((gpointer)((KymoIdMap *)map)->ids);
}

void kymo_trace_free(KymoTrace *trace)
{
    if (trace == NULL)
        return;
    g_clear_pointer(&trace->store, kymo_store_free);
    if (trace->owns_db)
        sqlite3_close_v2(trace->db);
    g_string_chunk_free(trace->strings);
    GArray *arrays[] = {trace->descriptors, trace->processes, trace->maps,
                        trace->threads,     trace->series,    trace->lanes};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(trace);
}

static const char *keep_text(KymoTrace *trace, sqlite3_stmt *row, int column, const char *if_null)
{
    g_autofree char *text = kymo_db_dup_text(row, column);
    return text ? g_string_chunk_insert_const(trace->strings, text) : if_null;
}

/* Clears *possible if the column is out of bounds. */
static gint64 bounded(sqlite3_stmt *row, int column, gint64 low, gint64 high, gboolean *possible)
{
    gint64 value = sqlite3_column_int64(row, column);
    *possible &= value >= low && value <= high;
    return CLAMP(value, low, high);
}

static gint64 time_at(sqlite3_stmt *row, int column, gboolean *possible)
{
    return bounded(row, column, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS, possible);
}

static gboolean add_descriptor(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = trace->descriptors->len;
    KymoDescriptor descriptor = {.id = bounded(row, 0, id, id, &possible),
                                 .name = keep_text(trace, row, 2, ""),
                                 .file = keep_text(trace, row, 3, ""),
                                 .line = sqlite3_column_int(row, 4),
                                 .color = sqlite3_column_type(row, 5) == SQLITE_NULL
                                              ? KYMO_NO_COLOR
                                              : sqlite3_column_int(row, 5) & 0xffffff,
                                 .enabled = sqlite3_column_int(row, 6) != 0,
                                 .unit = keep_text(trace, row, 7, NULL)};
    const KymoModeWords *mode = kymo_mode_of_name((const char *)sqlite3_column_text(row, 8));
    descriptor.mode = mode ? mode->mode : !descriptor.enabled;
    const char *kind = (const char *)sqlite3_column_text(row, 1);
    while (descriptor.kind < KYMO_KIND_COUNT &&
           g_strcmp0(kind, kymo_kind_name(descriptor.kind)) != 0)
        descriptor.kind++;
    kymo_descriptor_find_name_id(&descriptor, trace->name_ids);
    g_array_append_val(trace->descriptors, descriptor);
    return possible && descriptor.kind < KYMO_KIND_COUNT;
}

static gboolean add_process(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = trace->processes->len;
    KymoProcess process = {.id = bounded(row, 0, id, id, &possible),
                           .pid = sqlite3_column_int(row, 1),
                           .name = keep_text(trace, row, 2, ""),
                           .ending = keep_text(trace, row, 3, NULL),
                           .start_ns = time_at(row, 4, &possible),
                           .end_ns = time_at(row, 5, &possible)};
    g_array_append_val(trace->processes, process);

    KymoIdMap map = {NULL, trace->descriptors->len - 1};
    const guint8 *stored = sqlite3_column_blob(row, 6);
    if (stored != NULL) {
        map.count = sqlite3_column_bytes(row, 6) / sizeof(guint32);
        guint32 *ids = g_new0(guint32, map.count + 1);
        memcpy(ids + 1, stored, map.count * sizeof *ids);
        for (guint32 i = 1; i <= map.count; i++) {
            ids[i] = GUINT32_FROM_LE(ids[i]);
            possible &= ids[i] >= 1 && ids[i] < trace->descriptors->len;
        }
        map.ids = ids;
    }
    g_array_append_val(trace->maps, map);
    return possible;
}

static gboolean add_thread(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = trace->threads->len;
    const KymoThread *before = &g_array_index(trace->threads, KymoThread, id - 1);
    KymoThread thread = {
        .id = bounded(row, 0, id, id, &possible),
        .process = bounded(row, 1, 1, trace->processes->len - 1, &possible),
        .pid = sqlite3_column_int(row, 2),
        .tid = sqlite3_column_int(row, 3),
        .name = keep_text(trace, row, 4, ""),
        .start_ns = time_at(row, 5, &possible),
        .end_ns = time_at(row, 6, &possible),
        .depths = bounded(row, 7, 0, KYMO_MAX_DEPTH, &possible),
        .n_blocks = bounded(row, 8, 0, MAX_COUNT - trace->info.n_blocks, &possible),
        .n_points = bounded(row, 9, 0, MAX_COUNT - trace->info.n_points, &possible),
        .first_block_id = MAX(before->first_block_id + before->next_ordinal, 1)};
    thread.next_ordinal = bounded(row, 10, 0, 64 * MAX_COUNT - thread.first_block_id, &possible);
    for (int stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
        thread.first_page[stream] = bounded(row, 11 + 2 * stream, 0, MAX_PAGES, &possible);
        thread.end_page[stream] =
            bounded(row, 12 + 2 * stream, thread.first_page[stream], MAX_PAGES, &possible);
    }
    g_array_append_val(trace->threads, thread);
    trace->info.n_blocks += thread.n_blocks;
    trace->info.n_points += thread.n_points;
    trace->info.end_ns = MAX(trace->info.end_ns, thread.end_ns);
    if (trace->info.start_ns <= 0)
        trace->info.start_ns = MIN(trace->info.start_ns, thread.start_ns);
    return possible;
}

static gboolean add_series(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    KymoSeries series = {bounded(row, 0, 1, trace->descriptors->len - 1, &possible),
                         bounded(row, 1, 1, trace->threads->len - 1, &possible)};
    g_array_append_val(trace->series, series);
    return possible;
}

static gboolean add_lane(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = trace->threads->len;
    const KymoThread *before = &g_array_index(trace->threads, KymoThread, id - 1);
    KymoLaneInfo lane = {.thread = bounded(row, 0, id, id, &possible),
                         .descriptor = bounded(row, 2, 1, trace->descriptors->len - 1, &possible),
                         .row = bounded(row, 3, 0, KYMO_MAX_DEPTH, &possible),
                         .reach_ns = bounded(row, 4, 0, 2 * KYMO_MAX_TIME_NS, &possible)};
    KymoThread thread = {.id = id,
                         .process = bounded(row, 1, 1, trace->processes->len - 1, &possible),
                         .start_ns = time_at(row, 5, &possible),
                         .end_ns = time_at(row, 6, &possible),
                         .depths = 1,
                         .first_block_id = MAX(before->first_block_id + before->next_ordinal, 1),
                         .end_page = {bounded(row, 8, 0, MAX_PAGES, &possible)}};
    thread.n_blocks = thread.next_ordinal =
        bounded(row, 7, 0, 64 * MAX_COUNT - thread.first_block_id, &possible);
    if (!possible)
        return FALSE;
    const KymoDescriptor *descriptor =
        &g_array_index(trace->descriptors, KymoDescriptor, lane.descriptor);
    thread.name = descriptor->name;
    thread.pid = g_array_index(trace->processes, KymoProcess, thread.process).pid;
    g_array_append_val(trace->threads, thread);
    g_array_append_val(trace->lanes, lane);
    *(descriptor->kind == KYMO_KIND_FRAME  ? &trace->info.n_frames
      : descriptor->kind == KYMO_KIND_SPAN ? &trace->info.n_spans
                                           : &trace->info.n_flows) += thread.n_blocks;
    return TRUE;
}

static gboolean add_meta(KymoTrace *trace, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    const char *key = (const char *)sqlite3_column_text(row, 0);
    if (g_strcmp0(key, "finished") == 0)
        trace->info.finished = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "has_totals") == 0)
        trace->info.has_totals = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "paired") == 0)
        trace->info.is_paired = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "start_ns") == 0)
        trace->info.start_ns = time_at(row, 1, &possible);
    else if (g_strcmp0(key, "end_ns") == 0)
        trace->info.end_ns = time_at(row, 1, &possible);
    else if (g_strcmp0(key, "wall_start_ns") == 0)
        trace->info.wall_start_ns = sqlite3_column_int64(row, 1);
    return possible;
}

static gboolean load_tables(KymoTrace *trace, GError **error)
{
    static const struct {
        gboolean (*add)(KymoTrace *trace, sqlite3_stmt *row);
        const char *complaint, *sql;
    } tables[] = {
        {add_meta, "its times are impossible", "SELECT key, value FROM main.meta"},
        {add_descriptor, "a descriptor is impossible",
         "SELECT id, kind, name, file, line, color, enabled, unit, mode FROM main.descriptors "
         "ORDER BY "
         "id"},
        {add_process, "a process is impossible",
         "SELECT id, pid, name, ending, ts, ifnull(end_ts, ts), descriptor_map FROM main.processes "
         "ORDER BY id"},
        {add_thread, "a thread is impossible",
         "SELECT id, process, pid, tid, name, ts, end_ts, depths, blocks, points, next_ordinal,"
         " first_block_page, end_block_page, first_point_page, end_point_page FROM main.threads "
         "ORDER BY id"},
        {add_series, "a series is impossible",
         "SELECT descriptor, thread FROM main.series ORDER BY 1, 2"},
        {add_lane, "a lane is impossible",
         "SELECT id, process, descriptor, row, reach, ts, end_ts, blocks, pages FROM main.lanes"
         " ORDER BY id"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(tables) && *error == NULL; i++) {
        g_autoptr(sqlite3_stmt) row = NULL;
        if (sqlite3_prepare_v2(trace->db, tables[i].sql, -1, &row, NULL) != SQLITE_OK)
            return kymo_db_damaged(trace->db, sqlite3_errmsg(trace->db), error);
        while (kymo_db_step(row, error))
            if (!tables[i].add(trace, row))
                return kymo_db_damaged(trace->db, tables[i].complaint, error);
    }
    return *error == NULL;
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

static GArray *new_array_from_1(guint element_size)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, element_size), 1);
}

static KymoTrace *load(sqlite3 *db, const char *path, GError **error)
{
    g_autoptr(KymoTrace) trace = g_new(KymoTrace, 1);
    g_autoptr(GHashTable) block_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) other_names = g_hash_table_new(g_str_hash, g_str_equal);
    *trace = (KymoTrace){.db = db,
                         .strings = g_string_chunk_new(4096),
                         .descriptors = new_array_from_1(sizeof(KymoDescriptor)),
                         .processes = new_array_from_1(sizeof(KymoProcess)),
                         .maps = new_array_from_1(sizeof(KymoIdMap)),
                         .threads = new_array_from_1(sizeof(KymoThread)),
                         .series = g_array_new(FALSE, FALSE, sizeof(KymoSeries)),
                         .lanes = g_array_new(FALSE, FALSE, sizeof(KymoLaneInfo)),
                         .name_ids = {block_names, other_names}};
    g_array_set_clear_func(trace->maps, id_map_clear);

    /* A statement that has a row holds one view of a recording that is still growing. */
    GError *failure = NULL;
    g_autoptr(sqlite3_stmt) view = NULL;
    if (check_format(db, path, &failure))
        view = kymo_db_prepare(db, "SELECT 1 FROM main.sqlite_schema", &failure);
    if (view != NULL)
        kymo_db_step(view, &failure);
    if (failure != NULL || !load_tables(trace, &failure)) {
        g_propagate_error(error, failure);
        return NULL;
    }

    KymoTraceInfo *info = &trace->info;
    info->path = g_string_chunk_insert(trace->strings, path);
    info->end_ns = MAX(info->end_ns, info->start_ns);
    info->descriptors = (KymoDescriptor *)trace->descriptors->data;
    info->processes = (KymoProcess *)trace->processes->data;
    info->threads = (KymoThread *)trace->threads->data;
    info->series = (KymoSeries *)trace->series->data;
    info->n_descriptors = trace->descriptors->len - 1;
    info->n_processes = trace->processes->len - 1;
    info->lanes = (KymoLaneInfo *)trace->lanes->data;
    info->n_lanes = trace->lanes->len;
    info->n_threads = trace->threads->len - 1 - info->n_lanes;
    g_array_index(trace->maps, KymoIdMap, 0).count = info->n_descriptors;
    info->n_series = trace->series->len;
    trace->store = kymo_store_new(db, info, (KymoIdMap *)trace->maps->data);
    return g_steal_pointer(&trace);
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

KymoTrace *kymo_trace_open(const char *path, GError **error)
{
    if (!check_file(path, error))
        return NULL;
    g_autoptr(sqlite3) db = kymo_db_open(path, SQLITE_OPEN_READONLY, error);
    if (db == NULL)
        return NULL;
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    g_autoptr(KymoTrace) trace = load(db, path, error);
    if (trace == NULL || (trace->info.finished && !check_whole(db, path, error)))
        return NULL;
    trace->owns_db = g_steal_pointer(&db) != NULL;
    return g_steal_pointer(&trace);
}

const KymoTraceInfo *kymo_trace_get_info(const KymoTrace *trace)
{
    return &trace->info;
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
    return &g_array_index(trace->maps, KymoIdMap, process);
}
