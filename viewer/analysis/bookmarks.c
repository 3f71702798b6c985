#include "viewer/analysis/bookmarks.h"

#include "viewer/analysis/preferences.h"

/* A recording is known by when it began, which an imported file may not say. */
static char *dup_path(const KymoTraceInfo *info)
{
    int pid = info->n_processes > 0 ? info->processes[1].pid : 0;
    g_autofree char *name =
        info->wall_start_ns != 0
            ? g_strdup_printf("%" G_GINT64_FORMAT "-%d.ini", info->wall_start_ns, pid)
            : g_strdup_printf("undated-%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "-%d.ini",
                              info->end_ns, info->n_blocks, pid);
    return g_build_filename(g_get_user_data_dir(), "kymo", "bookmarks", name, NULL);
}

static void bookmark_clear(gpointer bookmark)
{
    g_free(((KymoBookmark *)bookmark)->note);
}

static int compare_bookmarks(gconstpointer a, gconstpointer b)
{
    const KymoBookmark *left = a, *right = b;
    if (left->from_ns != right->from_ns)
        return left->from_ns < right->from_ns ? -1 : 1;
    return (left->to_ns > right->to_ns) - (left->to_ns < right->to_ns);
}

/* A group is named after its range. */
static gboolean parse_range(const char *group, KymoBookmark *bookmark)
{
    g_auto(GStrv) ends = g_strsplit(group, " ", 2);
    return g_strv_length(ends) == 2 &&
           g_ascii_string_to_signed(ends[0], 10, G_MININT64, G_MAXINT64, &bookmark->from_ns,
                                    NULL) &&
           g_ascii_string_to_signed(ends[1], 10, bookmark->from_ns, G_MAXINT64, &bookmark->to_ns,
                                    NULL);
}

GArray *kymo_bookmarks_load(const KymoTraceInfo *info, GError **error)
{
    g_autofree char *path = dup_path(info);
    g_autoptr(GKeyFile) file = kymo_preferences_load(path, error);
    if (file == NULL)
        return NULL;
    g_autoptr(GArray) bookmarks = g_array_new(FALSE, FALSE, sizeof(KymoBookmark));
    g_array_set_clear_func(bookmarks, bookmark_clear);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group != NULL; group++) {
        KymoBookmark bookmark = {0};
        if (!parse_range(*group, &bookmark) ||
            (bookmark.note = g_key_file_get_string(file, *group, "note", NULL)) == NULL) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED, "%s: [%s] is not a bookmark", path,
                        *group);
            return NULL;
        }
        g_array_append_val(bookmarks, bookmark);
    }
    g_array_sort(bookmarks, compare_bookmarks);
    return g_steal_pointer(&bookmarks);
}

gboolean kymo_bookmarks_save(const KymoTraceInfo *info, const KymoBookmark *bookmark,
                             GError **error)
{
    g_autofree char *path = dup_path(info);
    g_autoptr(GKeyFile) file = kymo_preferences_load(path, error);
    if (file == NULL)
        return FALSE;
    g_autofree char *group = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                                             bookmark->from_ns, bookmark->to_ns);
    if (bookmark->note != NULL)
        g_key_file_set_string(file, group, "note", bookmark->note);
    else
        g_key_file_remove_group(file, group, NULL);
    return kymo_preferences_save(file, path, error);
}
