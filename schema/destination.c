#include "schema/destination.h"

#include "schema/database.h"
#include "schema/local-folder.h"
#include "schema/model.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORDING_SUFFIX KYMO_RECORDING_INFIX "XXXXXX"
#define COPY_SUFFIX ".copying-XXXXXX"

typedef enum {
    OCCUPANT_NONE,
    OCCUPANT_EMPTY,
    OCCUPANT_TRACE,
    OCCUPANT_RECORDING,
    OCCUPANT_OTHER
} Occupant;

gboolean kymo_fail_with_errno(GError **error, const char *path, int code)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(code), "%s: %s", path,
                g_strerror(code));
    return FALSE;
}

/* By SQLite's header, so that a trace that is damaged, or newer, is still known for one. */
static Occupant occupant_of(const char *path)
{
    enum { JOURNAL_AT = 18, WAL = 2, APPLICATION_AT = 68 };
    struct stat file;
    if (lstat(path, &file) != 0)
        return OCCUPANT_NONE;
    if (!S_ISREG(file.st_mode))
        return OCCUPANT_OTHER;
    if (file.st_size == 0)
        return OCCUPANT_EMPTY;

    char header[APPLICATION_AT + 4];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? OCCUPANT_NONE : OCCUPANT_OTHER;
    gboolean is_whole = read(fd, header, sizeof header) == sizeof header;
    close(fd);
    guint32 application = GUINT32_TO_BE(KYMO_APPLICATION_ID);
    if (!is_whole || memcmp(header, "SQLite format 3", 16) != 0 ||
        memcmp(header + APPLICATION_AT, &application, 4) != 0)
        return OCCUPANT_OTHER;
    return header[JOURNAL_AT] == WAL ? OCCUPANT_RECORDING : OCCUPANT_TRACE;
}

static gboolean check_replaceable(const char *path, Occupant occupant, GError **error)
{
    if (occupant < OCCUPANT_RECORDING)
        return TRUE;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST, "%s: will not replace %s", path,
                occupant == OCCUPANT_RECORDING
                    ? "a recording that is not finished; see `kymo recover`"
                    : "something that is not a Kymo trace");
    return FALSE;
}

char *kymo_destination_real_path(const char *path, GError **error)
{
    char real[PATH_MAX];
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (realpath(path, real) != NULL)
        return g_strdup(real);
    if (errno == ENOENT && realpath(folder, real) != NULL)
        return g_build_filename(real, name, NULL);
    kymo_fail_with_errno(error, path, errno);
    return NULL;
}

char *kymo_destination_resolve(const char *path, GError **error)
{
    g_autofree char *resolved = kymo_destination_real_path(path, error);
    if (resolved == NULL || !check_replaceable(path, occupant_of(resolved), error))
        return NULL;
    return g_steal_pointer(&resolved);
}

static char *make_beside(const char *output, const char *suffix, int *lock, GError **error)
{
    g_autofree char *path = g_strconcat(output, suffix, NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0) {
        kymo_fail_with_errno(error, output, errno);
        return NULL;
    }
    if (lock != NULL)
        flock(*lock = fd, LOCK_EX);
    else
        close(fd);
    return g_steal_pointer(&path);
}

char *kymo_destination_make_beside(const char *output, GError **error)
{
    return make_beside(output, COPY_SUFFIX, NULL, error);
}

char *kymo_destination_make_recording(const char *output, int *lock, GError **error)
{
    if (!kymo_needs_local_folder(output))
        return make_beside(output, RECORDING_SUFFIX, lock, error);
    /* An output that cannot be written must be known now, and not after the run. */
    g_autofree char *trial = kymo_destination_make_beside(output, error);
    if (trial == NULL)
        return NULL;
    unlink(trial);
    g_autofree char *local = kymo_local_name(output);
    return kymo_make_local_folder(error) ? make_beside(local, RECORDING_SUFFIX, lock, error) : NULL;
}

int kymo_destination_lock_recording(const char *recording, GError **error)
{
    int fd = open(recording, O_RDWR | O_CLOEXEC);
    if (fd < 0) {
        kymo_fail_with_errno(error, recording, errno);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN, "%s: it is still being recorded",
                    recording);
        close(fd);
        return -1;
    }
    return fd;
}

/* SQLite locks bytes much further in. */
#define FINISHING_MARK ((struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1})

void kymo_destination_mark_finishing(int lock)
{
    fcntl(lock, F_OFD_SETLK, &FINISHING_MARK);
}

KymoRecordingState kymo_destination_get_state(const char *recording)
{
    int fd = open(recording, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return KYMO_RECORDING_LEFT;
    struct flock mark = FINISHING_MARK;
    KymoRecordingState state = KYMO_RECORDING_LEFT;
    if (fcntl(fd, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK)
        state = KYMO_RECORDING_FINISHING;
    else if (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        state = KYMO_RECORDING_RUNNING;
    close(fd);
    return state;
}

char *kymo_destination_of_recording(const char *recording)
{
    gsize length = strlen(recording), suffix = strlen(RECORDING_SUFFIX);
    if (length <= suffix || !g_str_has_prefix(recording + length - suffix, KYMO_RECORDING_INFIX))
        return NULL;
    return g_strndup(recording, length - suffix);
}

/* FILE.old, or a numbered one if that holds something that must stay. */
static char *name_for_old(const char *output)
{
    char *old = g_strconcat(output, ".old", NULL);
    for (int number = 2; !check_replaceable(old, occupant_of(old), NULL); number++) {
        g_free(old);
        old = g_strdup_printf("%s.old%d", output, number);
    }
    return old;
}

static gboolean rename_into_place(const char *recording, const char *output, GError **error)
{
    /* Another run may be doing the same, so the last step must replace nothing. */
    for (;;) {
        Occupant occupant = occupant_of(output);
        if (!check_replaceable(output, occupant, error))
            return FALSE;
        g_autofree char *old = occupant == OCCUPANT_TRACE ? name_for_old(output) : NULL;
        if (old != NULL && rename(output, old) != 0 && errno != ENOENT)
            return kymo_fail_with_errno(error, old, errno);
        if (renameat2(AT_FDCWD, recording, AT_FDCWD, output,
                      occupant == OCCUPANT_EMPTY ? 0 : RENAME_NOREPLACE) == 0)
            return TRUE;
        /* Network file systems take no flags. */
        if (errno == EINVAL && rename(recording, output) == 0)
            return TRUE;
        if (errno != EEXIST)
            return kymo_fail_with_errno(error, output, errno);
    }
}

/* Returns an errno. The copy is on the server's disk before the original may go. */
static int copy_contents(const char *path, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return errno;
    ssize_t sent;
    do
        sent = sendfile(to, from, NULL, 1 << 30);
    while (sent > 0);
    int cause = sent < 0 || fsync(to) != 0 ? errno : 0;
    close(from);
    return cause;
}

gboolean kymo_destination_publish(const char *recording, const char *output, GError **error)
{
    g_autofree char *from = g_path_get_dirname(recording), *to = g_path_get_dirname(output);
    if (g_str_equal(from, to))
        return rename_into_place(recording, output, error);
    int fd;
    g_autofree char *copy = make_beside(output, COPY_SUFFIX, &fd, error);
    if (copy == NULL)
        return FALSE;
    int cause = copy_contents(recording, fd);
    close(fd);
    gboolean done = cause == 0 ? rename_into_place(copy, output, error)
                               : kymo_fail_with_errno(error, output, cause);
    unlink(done ? recording : copy);
    return done;
}

void kymo_destination_remove_log(const char *recording)
{
    g_autofree char *log = g_strconcat(recording, "-wal", NULL);
    g_autofree char *index = g_strconcat(recording, "-shm", NULL);
    unlink(log);
    unlink(index);
}

void kymo_destination_remove_recording(const char *recording)
{
    kymo_destination_remove_log(recording);
    unlink(recording);
}
