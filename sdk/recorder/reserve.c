#include "sdk/recorder/reserve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { RESERVE_BYTES = 8 << 20, PAGE_BYTES = 4096, SQLITE_MOST_PAGES = 1073741823 };

static void limit_pages(KymoWriter *writer, guint64 pages)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA max_page_count = %" G_GUINT64_FORMAT,
                                           MIN(pages, SQLITE_MOST_PAGES));
    kymo_db_exec(kymo_writer_get_database(writer), sql, NULL);
}

void kymo_reserve_take(KymoReserve *reserve, const char *recording, KymoWriter *writer)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        limit_pages(writer, (limit.rlim_cur - MIN(limit.rlim_cur / 3, RESERVE_BYTES)) / PAGE_BYTES);

    struct statvfs space;
    g_autofree char *folder = g_path_get_dirname(recording);
    reserve->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (reserve->fd >= 0 && fstatvfs(reserve->fd, &space) == 0)
        fallocate(reserve->fd, 0, 0,
                  (off_t)MIN(MIN((guint64)space.f_bavail * space.f_frsize / 2, limit.rlim_cur),
                             RESERVE_BYTES));
}

void kymo_reserve_release(KymoReserve *reserve, KymoWriter *writer)
{
    if (writer != NULL)
        limit_pages(writer, SQLITE_MOST_PAGES);
    if (reserve->fd >= 0)
        close(reserve->fd);
    *reserve = KYMO_RESERVE_NONE;
}
