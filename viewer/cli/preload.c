#include "viewer/cli/preload.h"

#include "schema/model.h"

#include <string.h>

static char *find_folder(const char *library)
{
    static const char *const places[] = {KYMO_RECORDER_FROM_BINDIR, KYMO_RECORDER_FROM_BINDIR "/..",
                                         "../../sdk/adapters", "../../sdk/adapters/functions"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *origin = self ? g_path_get_dirname(self) : NULL;
    for (gsize i = 0; origin != NULL && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_canonicalize_filename(places[i], origin);
        g_autofree char *path = g_build_filename(folder, library, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static void append_to_variable(const char *name, const char *item)
{
    const char *before = g_getenv(name);
    g_autofree char *list = before && *before ? g_strconcat(before, ":", item, NULL) : NULL;
    g_setenv(name, list ? list : item, TRUE);
}

gboolean kymo_cli_preload(const char *library, GError **error)
{
    g_autofree char *folder = find_folder(library);
    if (folder == NULL || strchr(folder, ':') != NULL) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", library,
                    folder ? "cannot be loaded from a folder with a colon in its name"
                           : "not installed with this kymo");
        return FALSE;
    }
    g_autofree char *path = g_build_filename(folder, library, NULL);
    /* LD_PRELOAD is split at spaces too, and the search path is not. */
    gboolean has_space = strchr(folder, ' ') != NULL;
    if (has_space)
        append_to_variable("LD_LIBRARY_PATH", folder);
    append_to_variable("LD_PRELOAD", has_space ? library : path);
    /* gcc's AddressSanitizer stops a program in which any library is loaded before its own. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    return TRUE;
}
