#include "schema/stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* SQLite's own file system opens only names. This one reads and writes descriptors. It has no
 * locks or logs: a stand-in is complete before anyone reads it. */
typedef struct {
    sqlite3_file base;
    int fd;
    const char *path; /* SQLite keeps it */
} File;

static GMutex lock;
static GHashTable *descriptors; /* by path, plus 1 */
static sqlite3_vfs file_system, *usual;

static int find_locked(const char *path)
{
    g_autofree char *absolute = descriptors ? g_canonicalize_filename(path, NULL) : NULL;
    return absolute ? GPOINTER_TO_INT(g_hash_table_lookup(descriptors, absolute)) - 1 : -1;
}

static int close_file(sqlite3_file *file)
{
    close(((File *)file)->fd);
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t got = pread(((File *)file)->fd, bytes, size, offset);
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)bytes + got, 0, size - got);
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t put = pwrite(((File *)file)->fd, bytes, size, offset);
    if (put == size)
        return SQLITE_OK;
    return put >= 0 || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(((File *)file)->fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(((File *)file)->fd, &status) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
}

static int do_nothing(sqlite3_file *file, int unused)
{
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *file, int *is_locked)
{
    *is_locked = FALSE;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    if (operation != SQLITE_FCNTL_HAS_MOVED)
        return SQLITE_NOTFOUND;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const File *own = (File *)file;
    struct stat opened, current;
    *(int *)argument = fstat(own->fd, &opened) != 0 ||
                       fstat(find_locked(own->path), &current) != 0 ||
                       opened.st_ino != current.st_ino;
    return SQLITE_OK;
}

static int claim_nothing(sqlite3_file *file)
{
    return 0;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = do_nothing,
    .xFileSize = measure_file,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = check_lock,
    .xFileControl = control_file,
    .xSectorSize = claim_nothing,
    .xDeviceCharacteristics = claim_nothing,
};

/* Any other file, such as one that a query sorts in, is the usual file system's. */
static int open_file(sqlite3_vfs *self, const char *path, sqlite3_file *file, int flags,
                     int *out_flags)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    int fd = path ? find_locked(path) : -1;
    if (fd < 0)
        return usual->xOpen(usual, path, file, flags, out_flags);
    fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    *(File *)file = (File){{fd >= 0 ? &methods : NULL}, fd, path};
    if (out_flags != NULL)
        *out_flags = flags;
    return fd >= 0 ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* The usual one follows symbolic links, and so would name another file. */
static int complete_path(sqlite3_vfs *self, const char *path, int size, char *out)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_strlcpy(out, absolute, size) < (gsize)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* What lies beside the foreign file is no journal of ours. */
static int find_no_journal(sqlite3_vfs *self, const char *path, int flags, int *exists)
{
    *exists = FALSE;
    return SQLITE_OK;
}

static void close_descriptor(gpointer value)
{
    close(GPOINTER_TO_INT(value) - 1);
}

void kymo_stand_in_set(const char *path, int fd)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (descriptors == NULL) {
        descriptors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_descriptor);
        usual = sqlite3_vfs_find(NULL);
        file_system = *usual;
        file_system.zName = "kymo-stand-in";
        file_system.mxPathname = PATH_MAX;
        file_system.xOpen = open_file;
        file_system.xFullPathname = complete_path;
        file_system.xAccess = find_no_journal;
        sqlite3_vfs_register(&file_system, FALSE);
    }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (fd < 0)
        g_hash_table_remove(descriptors, absolute);
    else
        g_hash_table_insert(descriptors, g_steal_pointer(&absolute), GINT_TO_POINTER(fd + 1));
}

const char *kymo_stand_in_find(const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return find_locked(path) >= 0 ? file_system.zName : NULL;
}
