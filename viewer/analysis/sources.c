#include "viewer/analysis/sources.h"

#include <glib/gstdio.h>
#include <string.h>

#include "schema/model.h"
#include "viewer/analysis/preferences.h"

#define MAX_SOURCE_BYTES (1 << 20)
#define MAX_LINE_BYTES 10000
#define MAX_FOLDERS 16
#define MAX_PARTS 64
#define FOLDERS_ABOVE 3

static char *dup_preferences_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "kymo", "viewer.ini", NULL);
}

/* Folders are stored as URIs, since a key file holds only UTF-8. */
static GStrv dup_folder_uris(GKeyFile *preferences)
{
    GStrv uris = preferences
                     ? g_key_file_get_string_list(preferences, "sources", "folders", NULL, NULL)
                     : NULL;
    return uris ? uris : g_new0(char *, 1);
}

gboolean kymo_source_add_folder(const char *folder, GError **error)
{
    g_autofree char *path = dup_preferences_path();
    g_autoptr(GKeyFile) preferences = kymo_preferences_load(path, error);
    g_autofree char *added = preferences ? g_filename_to_uri(folder, NULL, error) : NULL;
    if (added == NULL)
        return FALSE;
    g_auto(GStrv) old = dup_folder_uris(preferences);
    const char *uris[MAX_FOLDERS] = {added};
    gsize count = 1;
    for (char **uri = old; *uri != NULL && count < MAX_FOLDERS; uri++)
        if (!g_str_equal(*uri, added))
            uris[count++] = *uri;
    g_key_file_set_string_list(preferences, "sources", "folders", uris, count);
    return kymo_preferences_save(preferences, path, error);
}

static GPtrArray *list_user_folders(void)
{
    g_autofree char *path = dup_preferences_path();
    g_autoptr(GKeyFile) preferences = kymo_preferences_load(path, NULL);
    g_auto(GStrv) uris = dup_folder_uris(preferences);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (char **uri = uris; *uri != NULL; uri++) {
        char *folder = g_filename_from_uri(*uri, NULL, NULL);
        if (folder != NULL)
            g_ptr_array_add(folders, folder);
    }
    return folders;
}

static char *find_in(const char *folder, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, folder);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

/* Leaves out ever more of the file's leading folders, down to least_parts. */
static char *find_tail(const GPtrArray *folders, char **parts, guint least_parts)
{
    guint n_parts = g_strv_length(parts);
    for (guint first = 0; first == 0 || first + least_parts <= n_parts; first++) {
        g_autofree char *tail = g_build_filenamev(parts + first);
        for (guint i = 0; i < folders->len; i++) {
            char *path = find_in(folders->pdata[i], tail);
            if (path != NULL)
                return path;
        }
    }
    return NULL;
}

static GPtrArray *list_near_folders(const char *trace_path, guint n_above)
{
    g_autofree char *trace = g_canonicalize_filename(trace_path, NULL);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_path_get_dirname(trace));
    g_ptr_array_add(folders, g_get_current_dir());
    for (guint i = 0; i < 2 * n_above; i++)
        g_ptr_array_add(folders, g_path_get_dirname(folders->pdata[i]));
    return folders;
}

char *kymo_source_find(const char *file, const char *trace_path)
{
    g_auto(GStrv) parts = g_strsplit(file, "/", MAX_PARTS);
    g_autoptr(GPtrArray) chosen = list_user_folders();
    g_autoptr(GPtrArray) above = list_near_folders(trace_path, FOLDERS_ABOVE);
    g_autoptr(GPtrArray) near = list_near_folders(trace_path, 0);
    char *path = g_str_has_prefix(file, "~/") ? find_in(g_get_home_dir(), file + 2)
                 : g_path_is_absolute(file)   ? find_in("/", file)
                                              : NULL;
    /* A bare name such as main.c is too common to look for far away, or in every chosen folder
     * while a longer part of the path may still match. */
    path = path ? path : find_tail(chosen, parts, 2);
    path = path ? path : find_tail(above, parts, 2);
    path = path ? path : find_tail(chosen, parts, 1);
    return path ? path : find_tail(near, parts, 1);
}

static gboolean is_text(const char *bytes, gsize size)
{
    const char *line = bytes;
    while (strcspn(line, "\r\n") <= MAX_LINE_BYTES && strpbrk(line, "\r\n") != NULL)
        line = strpbrk(line, "\r\n") + 1;
    return strlen(line) <= MAX_LINE_BYTES && line + strlen(line) == bytes + size;
}

char *kymo_source_read(const char *path, GError **error)
{
    GStatBuf status;
    g_autofree char *bytes = NULL;
    gsize size = 0;
    /* Files of the kernel claim to be empty, and some never end. */
    gboolean fits = g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
                    status.st_size <= MAX_SOURCE_BYTES;
    if (fits && !g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    if (fits && is_text(bytes, size))
        return g_utf8_make_valid(g_str_has_prefix(bytes, "\xef\xbb\xbf") ? bytes + 3 : bytes, -1);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: not a text file of up to 1 MiB", path);
    return NULL;
}
