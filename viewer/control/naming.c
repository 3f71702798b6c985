#include "viewer/control/naming.h"

#include "schema/model.h"

int kymo_parse_pid(const char *text)
{
    guint64 pid = 0;
    return g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &pid, NULL) ? (int)pid : 0;
}

gboolean kymo_operands_find_pid(char *const *operands, const char *via, int *pid, GError **error)
{
    const char *first = operands ? operands[0] : NULL;
    gboolean may_be_pid = first != NULL && operands[1] == NULL &&
                          (via != NULL || !g_file_test(first, G_FILE_TEST_EXISTS));
    *pid = may_be_pid ? kymo_parse_pid(first) : 0;
    if (via == NULL || first == NULL || *pid != 0)
        return TRUE;
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                "%s: --via takes one pid, or none to choose from a list", first);
    return FALSE;
}

char *kymo_find_sibling(const char *name, const char *build_folder)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
    for (int is_built = 0; folder != NULL && is_built < 2; is_built++) {
        g_autofree char *path = is_built ? g_build_filename(folder, "..", build_folder, name, NULL)
                                         : g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_find_program_in_path(name);
}
