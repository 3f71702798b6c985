#include "viewer/analysis/save.h"

#include <stdio.h>

#include "schema/model.h"

/* By its first bytes, so that a damaged trace or one of a newer format is kept too. */
static gboolean is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return FALSE;
    gsize length = fread(start, 1, sizeof start, file);
    fclose(file);
    return length == sizeof start && memcmp(start, magic, sizeof magic) == 0;
}

gboolean kymo_save_file(const char *path, const void *bytes, gsize size, GError **error)
{
    const char *cause = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        cause = "it is not a regular file";
    else if (is_database(path))
        cause = "it holds a trace or another database";
    else if (!g_file_set_contents(path, bytes, (gssize)size, &failure))
        cause = failure->message;
    if (cause != NULL)
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: not written: %s", path, cause);
    return cause == NULL;
}
