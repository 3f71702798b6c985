/* Copies of the traces of a program on another machine. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "schema/destination.h"
#include "viewer/control/control-private.h"

static void remove_copy(char *path)
{
    unlink(path);
    g_free(path);
}

void kymo_control_remove_copies(KymoControl *control)
{
    g_clear_pointer(&control->mirror, kymo_mirror_free);
    g_clear_pointer(&control->fetched, remove_copy);
    if (control->folder != NULL)
        rmdir(control->folder);
    g_free(control->folder);
}

/* Copies the file that the far end has open into the empty one at path. */
static gboolean fetch(KymoControl *control, const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (file == NULL)
        return kymo_fail_with_errno(error, path, errno);
    gboolean is_well = TRUE;
    for (gsize size = 1; is_well && size > 0;) {
        g_autoptr(GVariant) piece = kymo_control_call(control, "read", NULL, "ay", error);
        const void *bytes = piece ? g_variant_get_fixed_array(piece, &size, 1) : NULL;
        is_well = piece != NULL && (size == 0 || fwrite(bytes, size, 1, file) == 1 ||
                                    kymo_fail_with_errno(error, path, errno));
    }
    return fclose(file) == 0 ? is_well : is_well && kymo_fail_with_errno(error, path, errno);
}

/* A new path that is named after the far one, for a window's title. (transfer full) */
static char *name_copy(KymoControl *control, const char *far_path, GError **error)
{
    if (control->folder == NULL)
        control->folder = g_dir_make_tmp("kymo-via-XXXXXX", error);
    if (control->folder == NULL)
        return NULL;
    g_autofree char *name = g_path_get_basename(far_path);
    char *path = g_build_filename(control->folder, name, NULL);
    while (g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_free(path);
        path = g_strdup_printf("%s/%u-%s", control->folder, ++control->n_copies, name);
    }
    return path;
}

static GVariant *ask_pages(guint32 since, guint32 first, gpointer data, GError **error)
{
    KymoControl *control = data;
    return kymo_control_call(
        control, "pages",
        g_variant_new(KYMO_PAGES_REQUEST_TYPE, control->mirrored_trace, since, first),
        KYMO_PAGES_TYPE, error);
}

static gboolean follow_recording(KymoControl *control, KymoProgram *program, GError **error)
{
    if (control->mirrored_trace != program->trace) {
        g_autofree char *path = name_copy(control, program->recording, error);
        if (path == NULL)
            return FALSE;
        g_clear_pointer(&control->mirror, kymo_mirror_free);
        control->mirror = kymo_mirror_new(path);
        control->mirrored_trace = program->trace;
    }
    /* If the trace has just been finished, the next refresh says so. */
    g_autoptr(GError) failure = NULL;
    if (program->failure == NULL &&
        !kymo_mirror_update(control->mirror, ask_pages, control, &failure) &&
        !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    program->local_path = g_strdup(kymo_mirror_get_path(control->mirror));
    return TRUE;
}

static gboolean fetch_finished(KymoControl *control, KymoProgram *program, GError **error)
{
    if (control->fetched_trace != program->trace) {
        g_autoptr(GError) failure = NULL;
        if (!kymo_control_order(control, "open", g_variant_new_bytestring(program->finished),
                                &failure)) {
            if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
                return TRUE;
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        char *path = name_copy(control, program->finished, error);
        if (path == NULL)
            return FALSE;
        g_clear_pointer(&control->fetched, remove_copy);
        control->fetched = path;
        if (!fetch(control, path, error))
            return FALSE;
        /* Beside the trace, it would be taken for a recording that was interrupted. */
        g_clear_pointer(&control->mirror, kymo_mirror_free);
        control->mirrored_trace = 0;
        control->fetched_trace = program->trace;
    }
    program->local_path = g_strdup(control->fetched);
    return TRUE;
}

gboolean kymo_control_copy_trace(KymoControl *control, KymoProgram *program, GError **error)
{
    if (program->recording != NULL)
        return follow_recording(control, program, error);
    return program->finished == NULL || fetch_finished(control, program, error);
}

/* It is saved beside the far trace, where its recorder can write. */
gboolean kymo_control_copy_snapshot(KymoControl *control, const char *output, GError **error)
{
    g_autoptr(KymoProgram) program = kymo_control_get_status(control, error);
    if (program == NULL)
        return FALSE;
    g_autofree char *far_path =
        g_strdup_printf("%s.snapshot-%08x", program->output ? program->output : "", g_random_int());
    if (!kymo_control_order(control, "open snapshot", g_variant_new_bytestring(far_path), error))
        return FALSE;
    g_autofree char *copy = kymo_destination_make_recording(output, NULL, error);
    if (copy == NULL)
        return FALSE;
    if (fetch(control, copy, error) && kymo_destination_publish(copy, output, error))
        return TRUE;
    kymo_destination_remove_recording(copy);
    return FALSE;
}
