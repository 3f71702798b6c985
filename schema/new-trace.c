#include "schema/new-trace.h"

#include "schema/destination.h"
#include "schema/finish.h"

#include <sys/stat.h>
#include <unistd.h>

static gboolean is_same_file(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

gboolean kymo_check_spares_inputs(const char *const *inputs, const char *output, GError **error)
{
    g_autofree char *old = g_strconcat(output, ".old", NULL);
    gboolean displaces_old = g_file_test(output, G_FILE_TEST_EXISTS);
    for (; *inputs != NULL; inputs++) {
        if (is_same_file(*inputs, output) || (displaces_old && is_same_file(*inputs, old))) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                        "%s: the output would replace this input; give it another name", *inputs);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean write_whole(const char *path, KymoTraceFiller fill, gpointer data, GError **error)
{
    /* Nobody reads it before it is complete, and a log would double what is written. */
    g_autoptr(KymoWriter) writer = kymo_writer_create(path, error);
    return writer != NULL && kymo_writer_commit(writer, error) &&
           kymo_db_exec(kymo_writer_get_database(writer), "PRAGMA journal_mode = OFF", error) &&
           fill(writer, data, error) && kymo_writer_seal(g_steal_pointer(&writer), path, error);
}

gboolean kymo_make_trace(const char *output, const char *const *inputs, KymoTraceFiller fill,
                         gpointer data, GError **error)
{
    g_autofree char *resolved = kymo_destination_resolve(output, error);
    if (resolved == NULL || !kymo_check_spares_inputs(inputs, resolved, error))
        return FALSE;
    int lock = -1;
    g_autofree char *path = kymo_destination_make_recording(resolved, &lock, error);
    if (path == NULL)
        return FALSE;
    GError *failure = NULL;
    gboolean done = write_whole(path, fill, data, &failure) &&
                    kymo_destination_publish(path, resolved, &failure);
    if (!done) {
        kymo_destination_remove_recording(path);
        g_propagate_error(error, failure);
    }
    close(lock);
    return done;
}

static KymoParameter parameter_of(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        return KYMO_NULL;
    case SQLITE_FLOAT:
        return KYMO_REAL(sqlite3_column_double(row, column));
    case SQLITE_TEXT:
        return KYMO_STRING(sqlite3_column_text(row, column));
    case SQLITE_BLOB:
        return KYMO_BLOB(sqlite3_column_blob(row, column), sqlite3_column_bytes(row, column));
    default:
        return KYMO_INT(sqlite3_column_int64(row, column));
    }
}

gboolean kymo_writer_copy_rows(KymoWriter *writer, sqlite3_stmt *row, const char *insert,
                               GError **error)
{
    int n_columns = sqlite3_column_count(row);
    g_autofree KymoParameter *values = g_new(KymoParameter, n_columns);
    while (kymo_db_step(row, error)) {
        for (int i = 0; i < n_columns; i++)
            values[i] = parameter_of(row, i);
        kymo_writer_run(writer, insert, values, n_columns);
    }
    return *error == NULL;
}
