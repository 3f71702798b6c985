#include "schema/arrival.h"

#include "schema/destination.h"
#include "schema/local-folder.h"

#include <sys/stat.h>

enum { NOTICE_MS = 1000, FINISH_MS = 60000, PAUSE_MS = 2 };

static int compare_ages(gconstpointer a, gconstpointer b)
{
    struct stat first = {0}, second = {0};
    stat(*(char *const *)a, &first);
    stat(*(char *const *)b, &second);
    return (first.st_mtime > second.st_mtime) - (first.st_mtime < second.st_mtime);
}

static void add_recordings(const char *output, GPtrArray *found)
{
    g_autofree char *folder = g_path_get_dirname(output), *wanted = g_path_get_basename(output);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *its_output = kymo_destination_of_recording(name);
        if (g_strcmp0(its_output, wanted) == 0)
            g_ptr_array_add(found, g_build_filename(folder, name, NULL));
    }
}

GPtrArray *kymo_find_recordings(const char *path)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *output = kymo_destination_real_path(path, NULL);
    if (output == NULL)
        return found;
    g_autofree char *local = kymo_local_name(output);
    add_recordings(output, found);
    if (kymo_needs_local_folder(output) && kymo_has_local_folder())
        add_recordings(local, found);
    g_ptr_array_sort(found, compare_ages);
    return found;
}

static KymoRecordingState furthest_state(const GPtrArray *recordings)
{
    KymoRecordingState furthest = KYMO_RECORDING_LEFT;
    for (guint i = 0; i < recordings->len; i++) {
        KymoRecordingState state = kymo_destination_get_state(recordings->pdata[i]);
        furthest = MAX(furthest, state);
    }
    return furthest;
}

char *kymo_describe_unfinished(const char *path)
{
    g_autoptr(GPtrArray) recordings = kymo_find_recordings(path);
    if (recordings->len == 0)
        return NULL;
    if (furthest_state(recordings) == KYMO_RECORDING_LEFT)
        return g_strdup_printf("a recording of this name was interrupted; to finish it, run: "
                               "kymo recover %s",
                               path);
    return g_strdup_printf("a run is still recording to this name; what it has so far is in %s",
                           (char *)recordings->pdata[recordings->len - 1]);
}

gboolean kymo_await_trace(const char *path, GError **error)
{
    static const gint64 patience_ms[] = {
        [KYMO_RECORDING_RUNNING] = NOTICE_MS, [KYMO_RECORDING_FINISHING] = FINISH_MS};
    g_autoptr(GPtrArray) recordings = kymo_find_recordings(path);
    gint64 start_us = g_get_monotonic_time();
    while ((g_get_monotonic_time() - start_us) / 1000 < patience_ms[furthest_state(recordings)])
        g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);

    /* An empty file may hold the name, as one from mktemp does. */
    struct stat file;
    gboolean is_there = stat(path, &file) == 0 && file.st_size > 0;
    g_autofree char *unfinished = is_there ? NULL : kymo_describe_unfinished(path);
    if (unfinished != NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", path, unfinished);
    return unfinished == NULL;
}

KymoTrace *kymo_trace_open_latest(const char *path, GError **error)
{
    return kymo_await_trace(path, error) ? kymo_trace_open(path, error) : NULL;
}
