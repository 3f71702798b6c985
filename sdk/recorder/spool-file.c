#include "sdk/recorder/spool-file.h"

#include "schema/destination.h"
#include "schema/model.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LEAST_LARGE = 2,
    FIRST_LARGE = 32,
    LEAST_SMALL = 16,
    USUAL_SMALL = 256,
    SPARES_A_THREAD = 2,
    /* A spool starts with at most this part of the free space, so that many fit in a small one. */
    FIRST_SHARE = 128,
    NEVER_WAIT_SHARE = 4,
    RULES_SHARE = 16,
    MOST_ADDED_RULES_BYTES = 1 << 20,
    /* With less space than this, a run must have sent this much before it gets its whole buffer. */
    TIGHT_BYTES = 256 << 20,
    SHORT_RUN_BYTES = 4 << 20,
};

char *kymo_spool_prefix(void)
{
    return g_strdup_printf("kymo-%u-", geteuid());
}

static KymoSpoolFile *spool_file_new(char *path, int fd)
{
    KymoSpoolFile *file = g_new0(KymoSpoolFile, 1);
    file->path = path;
    file->fd = fd;
    file->taken[KYMO_SMALL] = g_new0(guint64, KYMO_MAX_SMALL / 64);
    file->taken[KYMO_LARGE] = g_new0(guint64, KYMO_MAX_LARGE / 64);
    return file;
}

void kymo_spool_file_free(KymoSpoolFile *file)
{
    if (file == NULL)
        return;
    if (file->shared != NULL)
        munmap(file->shared, kymo_spool_reach(file->geometry));
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->taken[KYMO_SMALL]);
    g_free(file->taken[KYMO_LARGE]);
    g_free(file->path);
    g_free(file->folder);
    g_free(file);
}

static int map(KymoSpoolFile *file)
{
    void *memory = mmap(NULL, kymo_spool_reach(file->geometry), PROT_READ | PROT_WRITE, MAP_SHARED,
                        file->fd, 0);
    file->shared = memory == MAP_FAILED ? NULL : memory;
    return file->shared ? 0 : errno;
}

static void set_free(KymoSpoolFile *file, KymoChunkSize size, guint32 index)
{
    /* Release: pairs with a thread's claim, so that our reads of the chunk come before its writes.
     */
    atomic_fetch_or_explicit(&kymo_free_map(file->shared, size)[index / 64], 1ULL << index % 64,
                             memory_order_release);
}

/* Returns an errno. Space is allocated before it is offered, so no thread meets SIGBUS. */
static int grow(KymoSpoolFile *file, KymoChunkSize size, guint32 count)
{
    guint32 old = file->n_chunks[size];
    count = MIN(count, size == KYMO_LARGE ? file->geometry.max_large : KYMO_MAX_SMALL);
    if (count <= old)
        return ENOSPC;
    int cause = posix_fallocate(file->fd, (off_t)kymo_chunk_offset(file->geometry, size, old),
                                (off_t)((count - old) * kymo_chunk_bytes(size)));
    if (cause != 0)
        return cause;
    file->n_chunks[size] = count;
    atomic_store(&file->shared->n_chunks[size], count);
    for (guint32 index = old; index < count; index++)
        set_free(file, size, index);
    return 0;
}

int kymo_spool_file_set_rules(KymoSpoolFile *file, const GString *rules)
{
    /* A thread that reads them while they are replaced stops at a NUL past the longest so far. */
    enum { SPARE_BYTES = 2 };
    guint32 generation = file->rules_generation + 1;
    gsize offset = kymo_rules_offset(file->geometry, generation);
    if (rules->len + SPARE_BYTES > file->geometry.rules_room)
        return E2BIG;
    int cause = posix_fallocate(file->fd, (off_t)offset, (off_t)rules->len + SPARE_BYTES);
    if (cause != 0)
        return cause;
    memcpy((char *)file->shared + offset, rules->str, rules->len);
    atomic_store(&file->shared->rules_bytes[generation & 1], rules->len);
    atomic_store(&file->shared->rules_generation, file->rules_generation = generation);
    return 0;
}

static guint64 count_free_bytes(const KymoSpoolFile *file)
{
    struct statvfs space;
    return fstatvfs(file->fd, &space) == 0 && space.f_blocks > 0
               ? (guint64)space.f_bavail * space.f_frsize
               : G_MAXUINT64;
}

static int lay_out(KymoSpoolFile *file, const KymoSettings *settings)
{
    struct rlimit limit;
    guint64 buffer_bytes = MIN((guint64)settings->buffer_bytes, count_free_bytes(file) / 2);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        buffer_bytes = MIN(buffer_bytes, limit.rlim_cur / 4);
    file->geometry =
        (KymoGeometry){CLAMP(buffer_bytes / KYMO_LARGE_BYTES, LEAST_LARGE, KYMO_MAX_LARGE),
                       settings->rules->len + CLAMP(buffer_bytes / RULES_SHARE, KYMO_SMALL_BYTES,
                                                    MOST_ADDED_RULES_BYTES)};
    file->small_headroom = LEAST_SMALL / 2;
    file->bytes_until_growth = G_MAXSIZE;
    int cause = posix_fallocate(file->fd, 0, sizeof(KymoSpool));
    cause = cause ? cause : map(file);
    if (file->shared == NULL)
        return cause;
    cause = kymo_spool_file_set_rules(file, settings->rules);
    cause = cause ? cause : grow(file, KYMO_SMALL, LEAST_SMALL);
    return cause ? cause : grow(file, KYMO_LARGE, LEAST_LARGE);
}

/* (transfer full) */
static char *name_pattern(const char *folder)
{
    g_autofree char *prefix = kymo_spool_prefix();
    return g_strdup_printf("%s/%sXXXXXX", folder, prefix);
}

static gboolean refuse_folder(const char *folder, int cause, GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "%s: cannot make the spool here: %s (KYMO_SPOOL_DIR chooses another folder)",
                folder, g_strerror(cause));
    return FALSE;
}

static gboolean give_name(KymoSpoolFile *file, GError **error)
{
    for (;;) {
        g_autofree char *path = name_pattern(file->folder);
        g_snprintf(path + strlen(path) - strlen("XXXXXX"), sizeof "XXXXXX", "%06x",
                   g_random_int() >> 8);
        if (linkat(AT_FDCWD, file->path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0) {
            g_free(file->path);
            file->path = g_steal_pointer(&path);
            g_clear_pointer(&file->folder, g_free);
            return TRUE;
        }
        if (errno != EEXIST)
            return refuse_folder(file->folder, errno, error);
    }
}

/* Without more room, the least that it was made with has to do. */
static void grow_to_start(KymoSpoolFile *file, guint32 n_small, guint64 large_bytes)
{
    n_small = CLAMP(n_small, LEAST_SMALL, USUAL_SMALL);
    file->small_headroom = MAX(file->small_headroom, n_small / 2);
    grow(file, KYMO_SMALL, n_small);
    grow(file, KYMO_LARGE, MIN(large_bytes / KYMO_LARGE_BYTES, KYMO_MAX_LARGE));
}

gboolean kymo_spool_file_prepare(KymoSpoolFile *file, GError **error)
{
    if (file->folder != NULL && !give_name(file, error))
        return FALSE;
    guint64 free_bytes = count_free_bytes(file);
    guint64 buffer_bytes = (guint64)file->geometry.max_large * KYMO_LARGE_BYTES;
    file->bytes_until_growth = free_bytes < TIGHT_BYTES ? SHORT_RUN_BYTES : 0;
    grow_to_start(file, MIN(free_bytes / FIRST_SHARE, buffer_bytes) / 8 / KYMO_SMALL_BYTES,
                  MIN(free_bytes / FIRST_SHARE, (guint64)FIRST_LARGE * KYMO_LARGE_BYTES));
    return TRUE;
}

void kymo_spool_file_never_wait(KymoSpoolFile *file)
{
    grow_to_start(file, USUAL_SMALL, count_free_bytes(file) / NEVER_WAIT_SHARE);
    atomic_store(&file->shared->never_wait, TRUE);
}

void kymo_spool_file_remove(const KymoSpoolFile *file)
{
    if (file->folder == NULL)
        unlink(file->path);
}

/* NULL where the program could not reach such a file. */
static KymoSpoolFile *make_nameless(const char *folder)
{
    int fd = getauxval(AT_SECURE) ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    g_autoptr(KymoSpoolFile) file =
        spool_file_new(g_strdup_printf(KYMO_NAMELESS_PREFIX "%d/fd/%d", getpid(), fd), fd);
    struct stat ours, found;
    if (fstat(fd, &ours) != 0 || stat(file->path, &found) != 0 || ours.st_ino != found.st_ino)
        return NULL;
    file->folder = g_strdup(folder);
    return g_steal_pointer(&file);
}

KymoSpoolFile *kymo_spool_file_create(const KymoSettings *settings, KymoCounter counter,
                                      gboolean is_nameless, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(settings->spool_folder, NULL);
    g_autoptr(KymoSpoolFile) file = is_nameless ? make_nameless(folder) : NULL;
    int cause = 0;
    if (file == NULL) {
        char *path = name_pattern(folder);
        int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        cause = fd < 0 ? errno : 0;
        file = spool_file_new(path, fd);
    }
    if (cause == 0) {
        fchmod(file->fd, 0600); /* whatever the umask */
        flock(file->fd, LOCK_EX);
        cause = lay_out(file, settings);
    }
    if (cause != 0 || file->shared == NULL) {
        if (file->fd >= 0)
            kymo_spool_file_remove(file);
        refuse_folder(folder, cause, error);
        return NULL;
    }
    KymoSpool *shared = file->shared;
    shared->geometry = file->geometry;
    shared->counter = counter;

    shared->min_call_ns = settings->min_call_ns;
    atomic_store(&shared->state, KYMO_SPOOL_LISTENING);
    shared->magic = KYMO_SPOOL_MAGIC;
    return g_steal_pointer(&file);
}

static gboolean adopt_layout(KymoSpoolFile *file, gsize file_bytes)
{
    g_autofree KymoSpool *header = g_new(KymoSpool, 1);
    if (pread(file->fd, header, sizeof *header, 0) != sizeof *header ||
        header->magic != KYMO_SPOOL_MAGIC)
        return FALSE;
    file->geometry = header->geometry;
    file->n_chunks[KYMO_SMALL] = header->n_chunks[KYMO_SMALL];
    file->n_chunks[KYMO_LARGE] = header->n_chunks[KYMO_LARGE];
    return file->geometry.max_large <= KYMO_MAX_LARGE &&
           file->n_chunks[KYMO_SMALL] <= KYMO_MAX_SMALL &&
           file->n_chunks[KYMO_LARGE] <= file->geometry.max_large &&
           kymo_chunk_offset(file->geometry, KYMO_SMALL, file->n_chunks[KYMO_SMALL]) <=
               file_bytes &&
           map(file) == 0;
}

KymoSpoolFile *kymo_spool_file_open(const char *path, GError **error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) {
        kymo_fail_with_errno(error, path, errno);
        return NULL;
    }
    g_autoptr(KymoSpoolFile) file = spool_file_new(g_strdup(path), fd);
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN, "%s: its recorder is still running",
                    path);
    else if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
             (status.st_uid != geteuid() && geteuid() != 0) || !adopt_layout(file, status.st_size))
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_DAMAGED,
                    "%s: not a spool of this user and this version of Kymo", path);
    else
        return g_steal_pointer(&file);
    return NULL;
}

static guint64 existing_bits(guint32 count, guint32 word)
{
    return count - word * 64 >= 64 ? G_MAXUINT64 : (1ULL << (count - word * 64)) - 1;
}

void kymo_spool_file_scan(KymoSpoolFile *file, KymoChunkTaker take, gpointer data)
{
    for (KymoChunkSize size = KYMO_SMALL; size < KYMO_SIZE_COUNT; size++) {
        for (guint32 word = 0; word * 64 < file->n_chunks[size]; word++) {
            guint64 fresh = ~atomic_load(&kymo_free_map(file->shared, size)[word]) &
                            ~file->taken[size][word] & existing_bits(file->n_chunks[size], word);
            for (; fresh != 0; fresh &= fresh - 1) {
                guint32 index = word * 64 + __builtin_ctzll(fresh);
                KymoChunk *chunk = (KymoChunk *)((char *)file->shared +
                                                 kymo_chunk_offset(file->geometry, size, index));
                /* Acquire: pairs with the release that follows the rest of the header. */
                KymoChunkUse use = atomic_load_explicit(&chunk->use, memory_order_acquire);
                if (use == KYMO_CHUNK_DESCRIPTORS ||
                    (use != KYMO_CHUNK_BLANK &&
                     take((KymoChunkRef){chunk, size, index}, use, data)))
                    file->taken[size][word] |= 1ULL << index % 64;
            }
        }
    }
}

void kymo_spool_file_give_back(KymoSpoolFile *file, KymoChunkRef ref)
{
    file->taken[ref.size][ref.index / 64] &= ~(1ULL << ref.index % 64);
}

void kymo_spool_file_release(KymoSpoolFile *file, KymoChunkRef ref)
{
    kymo_spool_file_give_back(file, ref);
    atomic_store_explicit(&ref.chunk->use, KYMO_CHUNK_BLANK, memory_order_relaxed);
    set_free(file, ref.size, ref.index);
    file->bytes_until_growth -= MIN(kymo_chunk_bytes(ref.size), file->bytes_until_growth);
}

void kymo_spool_file_count_free(const KymoSpoolFile *file, KymoSpoolUsage *usage)
{
    for (KymoChunkSize size = KYMO_SMALL; size < KYMO_SIZE_COUNT; size++) {
        usage->free[size] = 0;
        for (guint32 word = 0; word * 64 < file->n_chunks[size]; word++)
            usage->free[size] +=
                __builtin_popcountll(atomic_load(&kymo_free_map(file->shared, size)[word]) &
                                     existing_bits(file->n_chunks[size], word));
    }
}

/* By as much as fits of what is wanted. */
static gboolean grow_by(KymoSpoolFile *file, KymoChunkSize size, guint32 more)
{
    while (more > 0 && grow(file, size, file->n_chunks[size] + more) != 0)
        more /= 4;
    return more > 0;
}

void kymo_spool_file_wake_waiters(KymoSpoolFile *file, gboolean was_starving)
{
    atomic_fetch_add(&file->shared->releases, 1);
    if (was_starving || atomic_load(&file->shared->starving))
        kymo_futex_wake(&file->shared->releases);
}

void kymo_spool_file_provide(KymoSpoolFile *file, const KymoSpoolUsage *usage,
                             gboolean was_starving)
{
    KymoSpool *shared = file->shared;
    guint32 n_large = file->n_chunks[KYMO_LARGE];
    guint32 held_large = n_large - MIN(usage->free[KYMO_LARGE] + usage->full[KYMO_LARGE], n_large);
    guint32 small = usage->free[KYMO_SMALL] + usage->full[KYMO_SMALL];
    gboolean grew_large = file->bytes_until_growth == 0 &&
                          usage->free[KYMO_LARGE] < n_large - n_large / 8 &&
                          grow_by(file, KYMO_LARGE, file->geometry.max_large - n_large);
    /* Each thread that holds a chunk may want the next before the recorder's round is over. */
    guint32 held_small = file->n_chunks[KYMO_SMALL] - MIN(small, file->n_chunks[KYMO_SMALL]);
    guint32 buffer_in_small = file->geometry.max_large * (KYMO_LARGE_BYTES / KYMO_SMALL_BYTES);
    gboolean is_short = was_starving || usage->full[KYMO_SMALL] > usage->free[KYMO_SMALL];
    guint32 headroom =
        is_short ? MAX(file->small_headroom, MIN(SPARES_A_THREAD * held_small, 2 * buffer_in_small))
                 : file->small_headroom;
    gboolean grew_small = small < headroom && grow_by(file, KYMO_SMALL,
                                                      MAX(headroom + file->small_headroom - small,
                                                          file->n_chunks[KYMO_SMALL] / 4));
    gboolean is_scarce = held_large >= file->n_chunks[KYMO_LARGE] / 2 ||
                         usage->n_threads > file->n_chunks[KYMO_LARGE];

    atomic_store(&shared->large_scarce, is_scarce);
    atomic_store(&shared->exhausted, small == 0 && !grew_small);
    if (grew_large || grew_small || is_scarce)
        kymo_spool_file_wake_waiters(file, was_starving);
}
