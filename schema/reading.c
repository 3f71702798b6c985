#include "schema/reading.h"

#include "schema/modes.h"
#include "schema/roster.h"

#include <string.h>

#define MAX_PAGES (G_GINT64_CONSTANT(1) << 40)
#define MAX_COUNT (G_GINT64_CONSTANT(1) << 48)

/* What the readings of one recording share. It is only added to, and nothing in it moves. */
typedef struct {
    GStringChunk *strings;
    KymoDescriptor *descriptors;
    guint32 n_descriptors, capacity;
    GPtrArray *outgrown;     /* earlier arrays of descriptors, which earlier readings point to */
    GHashTable *name_ids[2]; /* while more may come: of blocks, and of the rest */
} Names;

typedef struct {
    KymoTraceInfo info; /* first, so that it leads to the rest */
    Names *names;
    gboolean is_later; /* than another of the same recording */
    gboolean has_roster;
    gint64 stated_end_ns;

    GArray *processes, *maps, *threads, *series, *lanes;
} Reading;

static Names *names_new(void)
{
    Names *names = g_atomic_rc_box_new0(Names);
    names->strings = g_string_chunk_new(4096);
    names->capacity = 64;
    names->descriptors = g_new0(KymoDescriptor, names->capacity);
    names->outgrown = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 2; i++)
        names->name_ids[i] = g_hash_table_new(g_str_hash, g_str_equal);
    return names;
}

static void names_close(Names *names)
{
    for (int i = 0; i < 2; i++)
        g_clear_pointer(&names->name_ids[i], g_hash_table_unref);
}

static void names_clear(gpointer data)
{
    Names *names = data;
    names_close(names);
    g_string_chunk_free(names->strings);
    g_free(names->descriptors);
    g_ptr_array_unref(names->outgrown);
}

static void keep_descriptor(Reading *self, const KymoDescriptor *descriptor)
{
    Names *names = self->names;
    if (descriptor->id == names->capacity) {
        if (self->is_later) {
            g_ptr_array_add(names->outgrown, names->descriptors);
            names->descriptors =
                g_memdup2(names->descriptors, names->capacity * sizeof *descriptor);
        }
        names->capacity *= 2;
        names->descriptors = g_renew(KymoDescriptor, names->descriptors, names->capacity);
    }
    names->descriptors[++names->n_descriptors] = *descriptor;
}

static void id_map_clear(gpointer map)
{
    g_free((gpointer)((KymoIdMap *)map)->ids);
}

static void reading_clear(gpointer data)
{
    Reading *self = data;
    g_atomic_rc_box_release_full(self->names, names_clear);
    GArray *arrays[] = {self->processes, self->maps, self->threads, self->series, self->lanes};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
}

const KymoTraceInfo *kymo_trace_info_ref(const KymoTraceInfo *info)
{
    return g_atomic_rc_box_acquire((gpointer)info);
}

void kymo_trace_info_unref(const KymoTraceInfo *info)
{
    g_atomic_rc_box_release_full((gpointer)info, reading_clear);
}

const KymoIdMap *kymo_reading_get_maps(const KymoTraceInfo *info)
{
    return (const KymoIdMap *)((const Reading *)info)->maps->data;
}

static const char *keep_text(Reading *self, sqlite3_stmt *row, int column, const char *if_null)
{
    return kymo_db_keep_text(row, column, self->names->strings, if_null);
}

/* Names seldom repeat, so looking for an earlier copy would only cost time. */
static const char *keep_name(Reading *self, sqlite3_stmt *row, int column)
{
    g_autofree char *name = kymo_db_dup_text(row, column);
    return name ? g_string_chunk_insert(self->names->strings, name) : "";
}

/* Most descriptors have the file of the one before. */
static const char *keep_file(Reading *self, sqlite3_stmt *row, int column)
{
    const char *before = self->names->descriptors[self->names->n_descriptors].file;
    return before != NULL && g_strcmp0(before, (const char *)sqlite3_column_text(row, column)) == 0
               ? before
               : keep_text(self, row, column, "");
}

/* Clears *possible if the value is out of bounds. */
static gint64 within(gint64 value, gint64 low, gint64 high, gboolean *possible)
{
    *possible &= kymo_is_within(value, low, high);
    return CLAMP(value, low, high);
}

static gint64 bounded(sqlite3_stmt *row, int column, gint64 low, gint64 high, gboolean *possible)
{
    return within(sqlite3_column_int64(row, column), low, high, possible);
}

static gint64 time_at(sqlite3_stmt *row, int column, gboolean *possible)
{
    return bounded(row, column, -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS, possible);
}

/* For one who follows a recording, what has not ended lasts up to the recorder's last round. */
static gint64 stretch(const Reading *self, gint64 end_ns, gboolean has_ended)
{
    return self->is_later && !has_ended ? MAX(end_ns, self->stated_end_ns) : end_ns;
}

static gboolean add_descriptor(Reading *self, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = self->names->n_descriptors + 1;
    KymoDescriptor descriptor = {.id = bounded(row, 0, id, id, &possible),
                                 .name = keep_name(self, row, 2),
                                 .file = keep_file(self, row, 3),
                                 .line = sqlite3_column_int(row, 4),
                                 .color = sqlite3_column_type(row, 5) == SQLITE_NULL
                                              ? KYMO_NO_COLOR
                                              : sqlite3_column_int(row, 5) & 0xffffff,
                                 .enabled = sqlite3_column_int(row, 6) != 0,
                                 .unit = keep_text(self, row, 7, NULL)};
    const KymoModeWords *mode = kymo_mode_of_name((const char *)sqlite3_column_text(row, 8));
    descriptor.mode = mode ? mode->mode : !descriptor.enabled;
    const char *kind = (const char *)sqlite3_column_text(row, 1);
    while (descriptor.kind < KYMO_KIND_COUNT &&
           g_strcmp0(kind, kymo_kind_name(descriptor.kind)) != 0)
        descriptor.kind++;
    if (!possible || descriptor.kind == KYMO_KIND_COUNT)
        return FALSE;
    kymo_descriptor_find_name_id(&descriptor, self->names->name_ids);
    keep_descriptor(self, &descriptor);
    return TRUE;
}

static gboolean add_process(Reading *self, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = self->processes->len;
    KymoProcess process = {.id = bounded(row, 0, id, id, &possible),
                           .pid = sqlite3_column_int(row, 1),
                           .name = keep_text(self, row, 2, ""),
                           .ending = keep_text(self, row, 3, NULL),
                           .start_ns = time_at(row, 4, &possible),
                           .end_ns = time_at(row, 5, &possible)};
    process.end_ns = stretch(self, process.end_ns, sqlite3_column_int(row, 7));
    g_array_append_val(self->processes, process);

    KymoIdMap map = {NULL, self->names->n_descriptors};
    const guint8 *stored = sqlite3_column_blob(row, 6);
    if (stored != NULL) {
        map.count = sqlite3_column_bytes(row, 6) / sizeof(guint32);
        guint32 *ids = g_new0(guint32, map.count + 1);
        memcpy(ids + 1, stored, map.count * sizeof *ids);
        for (guint32 i = 1; i <= map.count; i++) {
            ids[i] = GUINT32_FROM_LE(ids[i]);
            possible &= ids[i] >= 1 && ids[i] <= self->names->n_descriptors;
        }
        map.ids = ids;
    }
    g_array_append_val(self->maps, map);
    return possible;
}

static gboolean add_thread(Reading *self, const KymoRoster *row)
{
    const gint64 *numbers = row->numbers;
    gboolean is_of_layer = row->part == KYMO_ROSTER_LAYER_THREADS, possible = TRUE;
    guint32 id = self->threads->len;
    const KymoThread *before = &g_array_index(self->threads, KymoThread, id - 1);
    KymoThread thread = {
        .id = id,
        .process = within(numbers[KYMO_ROSTER_PROCESS], 1, self->processes->len - 1, &possible),
        .pid = (int)numbers[KYMO_ROSTER_PID],
        .tid = (int)numbers[KYMO_ROSTER_TID],
        .name = row->name,
        .start_ns =
            within(numbers[KYMO_ROSTER_START], -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS, &possible),
        .end_ns = within(numbers[KYMO_ROSTER_END], -KYMO_MAX_TIME_NS, KYMO_MAX_TIME_NS, &possible),
        .depths = within(numbers[KYMO_ROSTER_DEPTHS], 0, KYMO_MAX_DEPTH, &possible),
        .n_blocks =
            within(numbers[KYMO_ROSTER_BLOCKS], 0, MAX_COUNT - self->info.n_blocks, &possible),
        .n_points =
            within(numbers[KYMO_ROSTER_POINTS], 0, MAX_COUNT - self->info.n_points, &possible),
        .first_block_id = MAX(before->first_block_id + before->next_ordinal, 1)};
    thread.next_ordinal = within(numbers[KYMO_ROSTER_NEXT_ORDINAL], 0,
                                 64 * MAX_COUNT - thread.first_block_id, &possible);
    for (int stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
        const gint64 *pages = &numbers[KYMO_ROSTER_PAGES + 2 * stream];
        thread.first_page[stream] = within(pages[0], 0, MAX_PAGES, &possible);
        thread.end_page[stream] = within(pages[1], thread.first_page[stream], MAX_PAGES, &possible);
    }
    if (is_of_layer) {
        thread.layer_row =
            within(numbers[KYMO_ROSTER_ID], KYMO_FIRST_LAYER_ROW, G_MAXINT32, &possible);
        thread.layer = within(numbers[KYMO_ROSTER_LAYER], MAX(before->layer, KYMO_LAYER_SWITCHES),
                              KYMO_LAYER_SAMPLES, &possible);
    } else {
        possible &= numbers[KYMO_ROSTER_ID] == id;
    }
    thread.end_ns = stretch(self, thread.end_ns, numbers[KYMO_ROSTER_CLOSED] != 0);
    g_array_append_val(self->threads, thread);
    self->info.n_in_layer[thread.layer]++;
    self->info.n_blocks += is_of_layer ? 0 : thread.n_blocks;
    self->info.n_points += is_of_layer ? 0 : thread.n_points;
    self->info.n_samples =
        MIN(self->info.n_samples + (is_of_layer ? thread.n_points : 0), MAX_COUNT);
    self->info.end_ns = MAX(self->info.end_ns, thread.end_ns);
    if (self->info.start_ns <= 0)
        self->info.start_ns = MIN(self->info.start_ns, thread.start_ns);
    return possible;
}

static gboolean add_series(Reading *self, const KymoRoster *row)
{
    gboolean possible = TRUE;
    KymoSeries series = {within(row->numbers[0], 1, self->names->n_descriptors, &possible),
                         within(row->numbers[1], 1, self->threads->len - 1, &possible)};
    g_array_append_val(self->series, series);
    return possible;
}

static gboolean add_lane(Reading *self, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    guint32 id = self->threads->len;
    const KymoThread *before = &g_array_index(self->threads, KymoThread, id - 1);
    KymoLaneInfo lane = {.thread = bounded(row, 0, id, id, &possible),
                         .descriptor = bounded(row, 2, 1, self->names->n_descriptors, &possible),
                         .row = bounded(row, 3, 0, KYMO_MAX_DEPTH, &possible),
                         .reach_ns = bounded(row, 4, 0, 2 * KYMO_MAX_TIME_NS, &possible)};
    KymoThread thread = {.id = id,
                         .process = bounded(row, 1, 1, self->processes->len - 1, &possible),
                         .start_ns = time_at(row, 5, &possible),
                         .end_ns = time_at(row, 6, &possible),
                         .depths = 1,
                         .first_block_id = MAX(before->first_block_id + before->next_ordinal, 1),
                         .end_page = {bounded(row, 8, 0, MAX_PAGES, &possible)}};
    thread.n_blocks = thread.next_ordinal =
        bounded(row, 7, 0, 64 * MAX_COUNT - thread.first_block_id, &possible);
    if (!possible)
        return FALSE;
    const KymoDescriptor *descriptor = &self->names->descriptors[lane.descriptor];
    thread.name = descriptor->name;
    thread.pid = g_array_index(self->processes, KymoProcess, thread.process).pid;
    g_array_append_val(self->threads, thread);
    g_array_append_val(self->lanes, lane);
    *(descriptor->kind == KYMO_KIND_FRAME  ? &self->info.n_frames
      : descriptor->kind == KYMO_KIND_SPAN ? &self->info.n_spans
                                           : &self->info.n_flows) += thread.n_blocks;
    return TRUE;
}

static gboolean add_meta(Reading *self, sqlite3_stmt *row)
{
    gboolean possible = TRUE;
    const char *key = (const char *)sqlite3_column_text(row, 0);
    if (g_strcmp0(key, "finished") == 0)
        self->info.finished = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "has_totals") == 0)
        self->info.has_totals = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "has_epochs") == 0)
        self->info.has_epochs = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "has_roster") == 0)
        self->has_roster = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "paired") == 0)
        self->info.is_paired = sqlite3_column_int(row, 1) != 0;
    else if (g_strcmp0(key, "start_ns") == 0)
        self->info.start_ns = time_at(row, 1, &possible);
    else if (g_strcmp0(key, "end_ns") == 0)
        self->info.end_ns = self->stated_end_ns = time_at(row, 1, &possible);
    else if (g_strcmp0(key, "weight_scale") == 0)
        self->info.weight_scale = bounded(row, 1, 1, G_MAXINT32, &possible);
    else if (g_strcmp0(key, "wall_start_ns") == 0)
        self->info.wall_start_ns = sqlite3_column_int64(row, 1);
    return possible;
}

typedef struct {
    gboolean (*add)(Reading *self, sqlite3_stmt *row);
    const char *complaint, *sql;
} Table;

static gboolean load_table(Reading *self, sqlite3 *db, const Table *table, GError **error)
{
    g_autoptr(sqlite3_stmt) row = NULL;
    if (sqlite3_prepare_v2(db, table->sql, -1, &row, NULL) != SQLITE_OK)
        return kymo_db_damaged(db, sqlite3_errmsg(db), error);
    if (table->add == add_descriptor)
        sqlite3_bind_int64(row, 1, self->is_later ? self->names->n_descriptors : G_MININT64);
    while (kymo_db_step(row, error))
        if (!table->add(self, row))
            return kymo_db_damaged(db, table->complaint, error);
    return *error == NULL;
}

static gboolean load_roster(Reading *self, sqlite3 *db, KymoRosterPart part, const char *complaint,
                            GError **error)
{
    g_auto(KymoRoster) row;
    if (!kymo_roster_open(&row, db, part, self->has_roster, self->names->strings, error))
        return FALSE;
    /* Makes room at once. */
    GArray *array = part == KYMO_ROSTER_SERIES ? self->series : self->threads;
    guint length = array->len;
    g_array_set_size(g_array_set_size(array, length + row.n_rows), length);
    while (kymo_roster_next(&row, error))
        if (!(part == KYMO_ROSTER_SERIES ? add_series : add_thread)(self, &row))
            return kymo_db_damaged(db, complaint, error);
    return *error == NULL;
}

static gboolean load_tables(Reading *self, sqlite3 *db, GError **error)
{
    static const Table meta = {add_meta, "its times are impossible",
                               "SELECT key, value FROM main.meta"};
    static const Table descriptors = {
        add_descriptor, "a descriptor is impossible",
        "SELECT id, kind, name, file, line, color, enabled, unit, mode FROM main.descriptors"
        " WHERE id > ? ORDER BY id"};
    static const Table processes = {
        add_process, "a process is impossible",
        "SELECT id, pid, name, ending, ts, ifnull(end_ts, ts), descriptor_map, end_ts NOT NULL"
        " FROM main.processes ORDER BY id"};
    static const Table lanes = {
        add_lane, "a lane is impossible",
        "SELECT id, process, descriptor, row, reach, ts, end_ts, blocks, pages FROM main.lanes"
        " ORDER BY id"};
    return load_table(self, db, &meta, error) && load_table(self, db, &descriptors, error) &&
           load_table(self, db, &processes, error) &&
           load_roster(self, db, KYMO_ROSTER_THREADS, "a thread is impossible", error) &&
           load_roster(self, db, KYMO_ROSTER_SERIES, "a series is impossible", error) &&
           load_table(self, db, &lanes, error) &&
           load_roster(self, db, KYMO_ROSTER_LAYER_THREADS,
                       "a thread's switches or samples are impossible", error);
}

static GArray *new_array_from_1(guint element_size)
{
    GArray *array = g_array_set_size(g_array_new(FALSE, FALSE, element_size), 1);
    memset(array->data, 0, element_size);
    return array;
}

const KymoTraceInfo *kymo_reading_load(sqlite3 *db, const char *path, const KymoTraceInfo *earlier,
                                       GError **error)
{
    Reading *self = g_atomic_rc_box_new(Reading);
    *self = (Reading){.names = earlier ? g_atomic_rc_box_acquire(((const Reading *)earlier)->names)
                                       : names_new(),
                      .is_later = earlier != NULL,
                      .processes = new_array_from_1(sizeof(KymoProcess)),
                      .maps = new_array_from_1(sizeof(KymoIdMap)),
                      .threads = new_array_from_1(sizeof(KymoThread)),
                      .series = g_array_new(FALSE, FALSE, sizeof(KymoSeries)),
                      .lanes = g_array_new(FALSE, FALSE, sizeof(KymoLaneInfo))};
    g_array_set_clear_func(self->maps, id_map_clear);
    KymoTraceInfo *info = &self->info;

    /* A statement that has a row holds one view of a recording that is still growing. */
    GError *failure = NULL;
    g_autoptr(sqlite3_stmt) view =
        kymo_db_prepare(db, "SELECT 1 FROM main.sqlite_schema", &failure);
    if (view != NULL)
        kymo_db_step(view, &failure);
    if (failure != NULL || !load_tables(self, db, &failure)) {
        g_propagate_error(error, failure);
        kymo_trace_info_unref(info);
        return NULL;
    }

    info->path = g_string_chunk_insert_const(self->names->strings, path);
    info->end_ns = MAX(info->end_ns, info->start_ns);
    info->descriptors = self->names->descriptors;
    info->processes = (KymoProcess *)self->processes->data;
    info->threads = (KymoThread *)self->threads->data;
    info->series = (KymoSeries *)self->series->data;
    info->n_descriptors = self->names->n_descriptors;
    info->n_processes = self->processes->len - 1;
    info->lanes = (KymoLaneInfo *)self->lanes->data;
    info->n_lanes = self->lanes->len;
    info->n_threads = info->n_in_layer[KYMO_LAYER_BLOCKS];
    g_array_index(self->maps, KymoIdMap, 0).count = info->n_descriptors;
    info->n_series = self->series->len;
    if (info->finished && earlier == NULL)
        names_close(self->names);
    return info;
}
