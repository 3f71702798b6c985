#include "schema/writer.h"

#include "schema/checkpoints.h"
#include "schema/modes.h"
#include "schema/trace.h"

#include <string.h>

struct KymoWriter {
    sqlite3 *db;
    KymoStatements *statements;
    KymoCheckpoints checkpoints;
    GMutex lock;
    GError *failure;
    GStringChunk *strings;
    GArray *descriptors;
    GHashTable *descriptor_ids; /* by a string of everything in one */
    GHashTable *name_ids[2];
    guint32 n_processes, n_threads;
    GArray *spare_threads;
};

static const char tables_sql[] =
#include "schema/tables.inc"
    ;

/* A recording is safe from the death of any process without fsync(), which would stall the traced
 * program. */
static const char settings_sql[] = "PRAGMA synchronous = OFF;"
                                   "PRAGMA secure_delete = FAST;"
                                   "PRAGMA temp_store = MEMORY;"
                                   "PRAGMA cache_size = -1024;"
                                   "PRAGMA journal_size_limit = 4194304;";

static KymoWriter *writer_new(const char *path, GError **error)
{
    enum { BUSY_TIMEOUT_MS = 2000 };
    g_autoptr(sqlite3) db = kymo_db_open(path, SQLITE_OPEN_READWRITE, error);
    if (db == NULL)
        return NULL;
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    if (!kymo_db_exec(db, settings_sql, error))
        return NULL;
    KymoWriter *writer = g_new0(KymoWriter, 1);
    writer->db = g_steal_pointer(&db);
    writer->statements = kymo_statements_new(writer->db);
    sqlite3_wal_hook(writer->db, kymo_checkpoint_if_due, &writer->checkpoints);
    g_mutex_init(&writer->lock);
    writer->strings = g_string_chunk_new(4096);
    writer->descriptors = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(KymoDescriptor)), 1);
    writer->descriptor_ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < 2; i++)
        writer->name_ids[i] = g_hash_table_new(g_str_hash, g_str_equal);
    writer->spare_threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    return writer;
}

void kymo_writer_free(KymoWriter *writer)
{
    if (writer == NULL)
        return;
    kymo_statements_free(writer->statements);
    sqlite3_close_v2(writer->db);
    g_mutex_clear(&writer->lock);
    g_clear_error(&writer->failure);
    g_string_chunk_free(writer->strings);
    g_array_unref(writer->descriptors);
    g_hash_table_unref(writer->descriptor_ids);
    for (int i = 0; i < 2; i++)
        g_hash_table_unref(writer->name_ids[i]);
    g_array_unref(writer->spare_threads);
    g_free(writer);
}

KymoWriter *kymo_writer_create(const char *path, GError **error)
{
    g_autoptr(KymoWriter) writer = writer_new(path, error);
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s"
        /* Where the recorder has got to. It goes when the trace is finished. */
        "CREATE TABLE resume (id INTEGER PRIMARY KEY, state BLOB);"
        "COMMIT; PRAGMA journal_mode = WAL",
        KYMO_APPLICATION_ID, KYMO_FORMAT_VERSION, tables_sql);
    if (writer == NULL || !kymo_db_exec(writer->db, sql, error))
        return NULL;
    kymo_writer_set_meta(writer, "writer", KYMO_STRING("Kymo " KYMO_VERSION));
    return g_steal_pointer(&writer);
}

char *kymo_descriptor_dup_identity(const KymoDescriptor *descriptor)
{
    const char *unit = descriptor->unit ? descriptor->unit : "";
    return g_strdup_printf("%d %d %d %zu %zu %s%s%s", descriptor->kind, descriptor->line,
                           descriptor->color, strlen(descriptor->name), strlen(unit),
                           descriptor->name, unit, descriptor->file);
}

static guint32 remember_descriptor(KymoWriter *writer, KymoDescriptor descriptor,
                                   const char *identity)
{
    descriptor.id = writer->descriptors->len;
    descriptor.name = g_string_chunk_insert(writer->strings, descriptor.name);
    descriptor.file = g_string_chunk_insert_const(writer->strings, descriptor.file);
    descriptor.unit =
        descriptor.unit ? g_string_chunk_insert_const(writer->strings, descriptor.unit) : NULL;
    kymo_descriptor_find_name_id(&descriptor, writer->name_ids);
    g_array_append_val(writer->descriptors, descriptor);
    g_hash_table_insert(writer->descriptor_ids, g_string_chunk_insert(writer->strings, identity),
                        GUINT_TO_POINTER(descriptor.id));
    return descriptor.id;
}

KymoWriter *kymo_writer_resume(const char *path, GError **error)
{
    g_autoptr(KymoWriter) writer = writer_new(path, error);
    g_autoptr(KymoTrace) trace = writer ? kymo_trace_new_for_database(writer->db, error) : NULL;
    if (trace == NULL)
        return NULL;
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 id = 1; id <= info->n_descriptors; id++) {
        g_autofree char *identity = kymo_descriptor_dup_identity(&info->descriptors[id]);
        remember_descriptor(writer, info->descriptors[id], identity);
    }
    writer->n_processes = info->n_processes;
    writer->n_threads = info->n_threads;
    return g_steal_pointer(&writer);
}

static void run_locked(KymoWriter *writer, const char *sql, const KymoParameter *parameters,
                       gsize n_parameters)
{
    if (writer->failure == NULL && sqlite3_get_autocommit(writer->db))
        kymo_statements_run(writer->statements, &writer->failure, "BEGIN", NULL, 0);
    if (writer->failure == NULL)
        kymo_statements_run(writer->statements, &writer->failure, sql, parameters, n_parameters);
}

void kymo_writer_run(KymoWriter *writer, const char *sql, const KymoParameter *parameters,
                     gsize n_parameters)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    run_locked(writer, sql, parameters, n_parameters);
}

gsize kymo_writer_select(KymoWriter *writer, KymoRowUser use, gpointer data, const char *sql,
                         const KymoParameter *parameters, gsize n_parameters)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    if (writer->failure != NULL)
        return 0;
    gsize count = 0;
    sqlite3_stmt *row =
        kymo_statements_bind(writer->statements, &writer->failure, sql, parameters, n_parameters);
    for (; row != NULL && kymo_db_step(row, &writer->failure); count++)
        use(row, data);
    return count;
}

static void copy_numbers(sqlite3_stmt *row, gpointer data)
{
    gint64 **values = data;
    for (int i = 0; *values != NULL && i < sqlite3_column_count(row); i++)
        (*values)[i] = sqlite3_column_int64(row, i);
    *values = NULL;
}

gboolean kymo_writer_select_numbers(KymoWriter *writer, gint64 *values, const char *sql,
                                    const KymoParameter *parameters, gsize n_parameters)
{
    return kymo_writer_select(writer, copy_numbers, (gpointer)&values, sql, parameters,
                              n_parameters) > 0;
}

void kymo_writer_set_damaged(KymoWriter *writer, const char *what)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    if (writer->failure == NULL)
        kymo_db_damaged(writer->db, what, &writer->failure);
}

gboolean kymo_writer_commit(KymoWriter *writer, GError **error)
{
    if (writer->failure == NULL && !sqlite3_get_autocommit(writer->db))
        kymo_statements_run(writer->statements, &writer->failure, "COMMIT", NULL, 0);
    if (writer->failure != NULL)
        g_propagate_error(error, g_error_copy(writer->failure));
    return writer->failure == NULL;
}

sqlite3 *kymo_writer_get_database(KymoWriter *writer)
{
    return writer->db;
}

void kymo_writer_set_meta(KymoWriter *writer, const char *key, KymoParameter value)
{
    KYMO_WRITE(writer, "REPLACE INTO main.meta VALUES (?, ?)", KYMO_STRING(key), value);
}

gint64 kymo_writer_get_meta(KymoWriter *writer, const char *key, gint64 if_absent)
{
    kymo_writer_select_numbers(writer, &if_absent, "SELECT value FROM main.meta WHERE key = ?",
                               KYMO_PARAMETERS(KYMO_STRING(key)));
    return if_absent;
}

void kymo_writer_set_environment(KymoWriter *writer, int pid, const char *section, const char *key,
                                 const char *value, gboolean is_given)
{
    g_autofree char *valid_section = g_utf8_make_valid(section, -1);
    g_autofree char *valid_key = g_utf8_make_valid(key, -1);
    g_autofree char *valid_value = g_utf8_make_valid(value, -1);
    KYMO_WRITE(writer,
               "INSERT INTO main.environment VALUES (nullif(?, 0), ?, ?, ?)"
               " ON CONFLICT DO UPDATE SET value = excluded.value WHERE ?",
               KYMO_INT(pid), KYMO_STRING(valid_section), KYMO_STRING(valid_key),
               KYMO_STRING(valid_value), KYMO_INT(is_given));
}

void kymo_writer_add_loss(KymoWriter *writer, int pid, int tid, gint64 start_ns, gint64 end_ns,
                          gint64 count, const char *reason)
{
    KYMO_WRITE(writer, "INSERT INTO main.losses VALUES (nullif(?, 0), nullif(?, 0), ?, ?, ?, ?)",
               KYMO_INT(pid), KYMO_INT(tid), KYMO_INT(start_ns), KYMO_INT(count),
               KYMO_STRING(reason), KYMO_INT(MAX(end_ns - start_ns, 0)));
}

guint32 kymo_writer_add_descriptor(KymoWriter *writer, const KymoDescriptor *descriptor)
{
    g_autofree char *identity = kymo_descriptor_dup_identity(descriptor);
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->descriptor_ids, identity));
    if (id != 0)
        return id;
    id = remember_descriptor(writer, *descriptor, identity);
    KYMO_WRITE(
        writer, "INSERT INTO main.descriptors VALUES (?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?)",
        KYMO_INT(id), KYMO_STRING(kymo_kind_name(descriptor->kind)), KYMO_STRING(descriptor->name),
        KYMO_STRING(descriptor->file), KYMO_INT(descriptor->line), KYMO_INT(descriptor->color),
        KYMO_INT(descriptor->enabled), KYMO_STRING(descriptor->unit),
        KYMO_STRING(
            kymo_mode_words((descriptor->mode & ~KYMO_MODE_OFF) | !descriptor->enabled)->name));
    return id;
}

const KymoDescriptor *kymo_writer_get_descriptors(const KymoWriter *writer, guint32 *count)
{
    if (count != NULL)
        *count = writer->descriptors->len - 1;
    return (const KymoDescriptor *)writer->descriptors->data;
}

guint32 kymo_writer_add_process(KymoWriter *writer, int pid, const char *name, gint64 start_ns)
{
    guint32 id = ++writer->n_processes;
    KYMO_WRITE(writer, "INSERT INTO main.processes (id, pid, name, ts) VALUES (?, ?, ?, ?)",
               KYMO_INT(id), KYMO_INT(pid), KYMO_STRING(name), KYMO_INT(start_ns));
    return id;
}

static guint32 add_layer_thread(KymoWriter *writer, const KymoThread *thread)
{
    gint64 id = KYMO_FIRST_LAYER_ROW;
    kymo_writer_select_numbers(
        writer, &id, "SELECT id + 1 FROM main.layer_threads ORDER BY id DESC LIMIT 1", NULL, 0);
    KYMO_WRITE(writer,
               "INSERT INTO main.layer_threads (id, process, pid, tid, name, layer) VALUES (?, ?, "
               "?, ?, ?, ?)",
               KYMO_INT(id), KYMO_INT(thread->process), KYMO_INT(thread->pid),
               KYMO_INT(thread->tid), KYMO_STRING(thread->name), KYMO_INT(thread->layer));
    return id;
}

guint32 kymo_writer_add_thread(KymoWriter *writer, const KymoThread *thread)
{
    if (thread->layer != KYMO_LAYER_BLOCKS)
        return add_layer_thread(writer, thread);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    GArray *spare = writer->spare_threads;
    guint32 id =
        spare->len > 0 ? g_array_index(spare, guint32, spare->len - 1) : ++writer->n_threads;
    g_array_set_size(spare, MAX(spare->len, 1) - 1);
    run_locked(writer,
               "REPLACE INTO main.threads (id, process, pid, tid, name) VALUES (?, ?, ?, ?, ?)",
               KYMO_PARAMETERS(KYMO_INT(id), KYMO_INT(thread->process), KYMO_INT(thread->pid),
                               KYMO_INT(thread->tid), KYMO_STRING(thread->name)));
    return id;
}

void kymo_writer_offer_thread(KymoWriter *writer, guint32 thread)
{
    if (thread >= KYMO_FIRST_LAYER_ROW) {
        KYMO_WRITE(writer,
                   "DELETE FROM main.layer_threads WHERE id = ? AND closed"
                   " AND first_block_page = end_block_page AND first_point_page = end_point_page",
                   KYMO_INT(thread));
        return;
    }
    gint64 is_spare = FALSE;
    kymo_writer_select_numbers(
        writer, &is_spare,
        "SELECT closed AND first_block_page = end_block_page"
        " AND first_point_page = end_point_page FROM main.threads WHERE id = ?",
        KYMO_PARAMETERS(KYMO_INT(thread)));
    if (!is_spare)
        return;
    KYMO_WRITE(writer, "DELETE FROM main.series WHERE thread = ?", KYMO_INT(thread));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    g_array_append_val(writer->spare_threads, thread);
}

void kymo_writer_recount_threads(KymoWriter *writer)
{
    gint64 count = 0;
    kymo_writer_select_numbers(writer, &count, "SELECT count(*) FROM main.threads", NULL, 0);
    writer->n_threads = count;
    g_array_set_size(writer->spare_threads, 0);
}
