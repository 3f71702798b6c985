#include "viewer/analysis/save.h"

#include <stdio.h>

#include "schema/model.h"

/* By its first bytes, so that a damaged trace or one of a newer format is kept too. */
static gboolean is_database_to_keep(const char *path)
{
    static const char magic[] = "SQLite format 3";
    struct {
        char start[68];
        guint32 application_id;
    } header = {0};
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return FALSE;
    gsize length = fread(&header, 1, sizeof header, file);
    fclose(file);
    return length >= sizeof magic && memcmp(header.start, magic, sizeof magic) == 0 &&
           GUINT32_FROM_BE(header.application_id) != KYMO_EXPORT_APPLICATION_ID;
}

static gboolean refuse(const char *path, const char *cause, GError **error)
{
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: not written: %s", path, cause);
    return FALSE;
}

gboolean kymo_save_check(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return refuse(path, "it is not a regular file", error);
    return !is_database_to_keep(path) ||
           refuse(path, "it holds a trace or another database", error);
}

gboolean kymo_save_file(const char *path, const void *bytes, gsize size, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return kymo_save_check(path, error) &&
           (g_file_set_contents(path, bytes, (gssize)size, &failure) ||
            refuse(path, failure->message, error));
}
