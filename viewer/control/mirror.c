#include "viewer/control/mirror.h"

#include "schema/database.h"
#include "schema/destination.h"
#include "schema/model.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_PASSES = 3, READER_PATIENCE_MS = 200, LEAST_PAGE_BYTES = 512, MOST_PAGE_BYTES = 65536 };

/* Places in SQLite's file header. */
enum { JOURNAL_VERSIONS_AT = 18, CHANGE_COUNTER_AT = 24, PAGE_COUNT_AT = 28, VALID_FOR_AT = 92 };

struct KymoMirror {
    char *path;
    int fd;
    sqlite3 *db; /* only for its lock; NULL until the file may have readers */
    guint32 since, page_bytes, n_pages, n_versions;

    /* Pages that wait until they make a whole commit, each at its own place in a sparse file. */
    int waiting_fd;
    GHashTable *waiting;
};

KymoMirror *kymo_mirror_new(const char *path)
{
    KymoMirror *mirror = g_new(KymoMirror, 1);
    *mirror = (KymoMirror){g_strdup(path), .fd = -1, .waiting_fd = -1,
                           .waiting = g_hash_table_new(NULL, NULL)};
    return mirror;
}

void kymo_mirror_free(KymoMirror *mirror)
{
    sqlite3_close_v2(mirror->db);
    if (mirror->fd >= 0)
        close(mirror->fd);
    if (mirror->waiting_fd >= 0)
        close(mirror->waiting_fd);
    unlink(mirror->path);
    g_hash_table_unref(mirror->waiting);
    g_free(mirror->path);
    g_free(mirror);
}

const char *kymo_mirror_get_path(const KymoMirror *mirror)
{
    return mirror->db ? mirror->path : NULL;
}

static gboolean make_files(KymoMirror *mirror, GError **error)
{
    int *const fds[] = {&mirror->waiting_fd, &mirror->fd};
    for (gsize i = 0; i < G_N_ELEMENTS(fds); i++) {
        unlink(mirror->path);
        *fds[i] = open(mirror->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (*fds[i] < 0)
            return kymo_fail_with_errno(error, mirror->path, errno);
    }
    return TRUE;
}

static gboolean write_at(const KymoMirror *mirror, int fd, const void *data, gsize size,
                         off_t offset, GError **error)
{
    ssize_t written = pwrite(fd, data, size, offset);
    return written == (ssize_t)size ||
           kymo_fail_with_errno(error, mirror->path, written < 0 ? errno : ENOSPC);
}

static off_t offset_of(const KymoMirror *mirror, guint32 page)
{
    return (off_t)(page - 1) * mirror->page_bytes;
}

static gboolean keep_pages(KymoMirror *mirror, GVariant *answer, guint32 *commit, guint32 *next,
                           GError **error)
{
    g_autoptr(GVariant) number_array = NULL, byte_array = NULL;
    g_variant_get(answer, "(uuuu@au@ay)", commit, next, &mirror->page_bytes, &mirror->n_pages,
                  &number_array, &byte_array);
    gsize count, size;
    const guint32 *numbers = g_variant_get_fixed_array(number_array, &count, sizeof *numbers);
    const char *bytes = g_variant_get_fixed_array(byte_array, &size, 1);
    if (mirror->page_bytes < LEAST_PAGE_BYTES || mirror->page_bytes > MOST_PAGE_BYTES ||
        size != count * mirror->page_bytes) {
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_DAMAGED, "its pages make no sense");
        return FALSE;
    }
    for (gsize i = 0; i < count; i++, bytes += mirror->page_bytes) {
        if (mirror->db != NULL)
            g_hash_table_add(mirror->waiting, GUINT_TO_POINTER(numbers[i]));
        if (!write_at(mirror, mirror->db ? mirror->waiting_fd : mirror->fd, bytes,
                      mirror->page_bytes, offset_of(mirror, numbers[i]), error))
            return FALSE;
    }
    return TRUE;
}

/* Fetches what changed since the last pass began. If one answer had it all, that is one commit. */
static gboolean make_pass(KymoMirror *mirror, KymoPageSource source, gpointer data,
                          gboolean *is_whole, GError **error)
{
    guint32 began = 0, next = 0, n_answers = 0;
    do {
        guint32 commit;
        g_autoptr(GVariant) answer = source(mirror->since, next, data, error);
        if (answer == NULL || !keep_pages(mirror, answer, &commit, &next, error))
            return FALSE;
        if (n_answers++ == 0)
            began = commit;
    } while (next != 0);
    mirror->since = began;
    *is_whole = n_answers == 1;
    return TRUE;
}

/* Says that there is no WAL, and that readers must forget the pages that they hold. */
static gboolean stamp_header(KymoMirror *mirror, GError **error)
{
    guint32 version = GUINT32_TO_BE(++mirror->n_versions), n_pages = GUINT32_TO_BE(mirror->n_pages);
    return write_at(mirror, mirror->fd, "\1\1", 2, JOURNAL_VERSIONS_AT, error) &&
           write_at(mirror, mirror->fd, &version, sizeof version, CHANGE_COUNTER_AT, error) &&
           write_at(mirror, mirror->fd, &n_pages, sizeof n_pages, PAGE_COUNT_AT, error) &&
           write_at(mirror, mirror->fd, &version, sizeof version, VALID_FOR_AT, error) &&
           (ftruncate(mirror->fd, offset_of(mirror, mirror->n_pages + 1)) == 0 ||
            kymo_fail_with_errno(error, mirror->path, errno));
}

static gboolean move_waiting_pages(KymoMirror *mirror, GError **error)
{
    g_autofree char *page = g_malloc0(mirror->page_bytes);
    GHashTableIter numbers;
    g_hash_table_iter_init(&numbers, mirror->waiting);
    for (gpointer number; g_hash_table_iter_next(&numbers, &number, NULL);) {
        off_t offset = offset_of(mirror, GPOINTER_TO_UINT(number));
        if (pread(mirror->waiting_fd, page, mirror->page_bytes, offset) < 0)
            return kymo_fail_with_errno(error, mirror->path, errno);
        if (!write_at(mirror, mirror->fd, page, mirror->page_bytes, offset, error))
            return FALSE;
    }
    g_hash_table_remove_all(mirror->waiting);
    return ftruncate(mirror->waiting_fd, 0) == 0 ||
           kymo_fail_with_errno(error, mirror->path, errno);
}

static gboolean show_commit(KymoMirror *mirror, GError **error)
{
    if (mirror->db == NULL) {
        mirror->db = stamp_header(mirror, error)
                         ? kymo_db_open(mirror->path, SQLITE_OPEN_READWRITE, error)
                         : NULL;
        return mirror->db != NULL &&
               sqlite3_busy_timeout(mirror->db, READER_PATIENCE_MS) == SQLITE_OK;
    }
    if (g_hash_table_size(mirror->waiting) == 0)
        return TRUE;
    if (sqlite3_exec(mirror->db, "BEGIN EXCLUSIVE", NULL, NULL, NULL) != SQLITE_OK)
        return sqlite3_errcode(mirror->db) == SQLITE_BUSY || kymo_db_fail(mirror->db, error);
    gboolean done = move_waiting_pages(mirror, error) && stamp_header(mirror, error);
    return kymo_db_exec(mirror->db, "ROLLBACK", done ? error : NULL) && done;
}

gboolean kymo_mirror_update(KymoMirror *mirror, KymoPageSource source, gpointer data,
                            GError **error)
{
    gboolean is_whole = FALSE;
    if (mirror->fd < 0 && !make_files(mirror, error))
        return FALSE;
    for (int pass = 0; pass < MOST_PASSES && !is_whole; pass++)
        if (!make_pass(mirror, source, data, &is_whole, error))
            return FALSE;
    return !is_whole || show_commit(mirror, error);
}
