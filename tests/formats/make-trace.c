/* Writes the trace that is stored for a version of the format; see docs/trace-format.md. */
#include <glib/gstdio.h>

#include "schema/epoch-writer.h"
#include "schema/finish.h"
#include "schema/merge.h"
#include "schema/new-trace.h"
#include "tests/formats/records.h"

/* Of all threads but the second, which is then apart. */
static gboolean add_epochs(KymoWriter *writer, GError **error)
{
    g_autoptr(KymoTrace) trace =
        kymo_trace_new_for_database(kymo_writer_get_database(writer), error);
    if (trace == NULL)
        return FALSE;
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 id = 1; id <= kymo_trace_get_info(trace)->n_threads; id++)
        if (id != 2)
            g_array_append_val(threads, id);
    kymo_epochs_write(trace, writer, threads, 8);
    return TRUE;
}

/* Adds what only a larger trace has, or one that was never merged. The merge has left the first
 * input's descriptor ids as they were. */
static gboolean complete(const char *path, GError **error)
{
    g_autoptr(KymoWriter) writer = kymo_writer_resume(path, error);
    if (writer == NULL || !add_epochs(writer, error))
        return FALSE;
    kymo_writer_store_roster(writer);
    kymo_writer_run(writer, "UPDATE processes SET descriptor_map = NULL WHERE id = 1", NULL, 0);
    kymo_writer_run(writer, "INSERT INTO pauses VALUES (NULL, 19000000, 19250000)", NULL, 0);
    return kymo_writer_commit(writer, error) &&
           kymo_db_exec(kymo_writer_get_database(writer), "VACUUM", error);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        g_printerr("usage: make-trace OUTPUT\n");
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("kymo-format-XXXXXX", &error);
    g_assert_no_error(error);
    g_autofree char *program = g_build_filename(folder, "app.kymo", NULL);
    g_autofree char *helper = g_build_filename(folder, "helper.kymo", NULL);
    const char *const none[] = {NULL}, *const both[] = {program, helper, NULL};
    gboolean done = kymo_make_trace(program, none, kymo_write_program, NULL, &error) &&
                    kymo_make_trace(helper, none, kymo_write_helper, NULL, &error) &&
                    kymo_merge(both, argv[1], &(KymoMergeOutcome){0}, &error) &&
                    complete(argv[1], &error);
    g_remove(program);
    g_remove(helper);
    g_rmdir(folder);
    if (!done)
        g_printerr("make-trace: %s\n", error->message);
    return done ? 0 : 2;
}
