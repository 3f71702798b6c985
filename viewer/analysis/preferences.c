#include "viewer/analysis/preferences.h"

#include "viewer/analysis/save.h"

GKeyFile *kymo_preferences_load(const char *path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_file_test(path, G_FILE_TEST_EXISTS) ||
        g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

gboolean kymo_preferences_save(GKeyFile *file, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700); /* if it fails, saving says why */
    gsize size;
    g_autofree char *text = g_key_file_to_data(file, &size, NULL);
    return kymo_save_file(path, text, size, error);
}
