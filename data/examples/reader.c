#include "reader.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <kymo/kymo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    ChunkSink sink;
    void *data;
    char *chunk;
    size_t filled, left;
} Reader;

void *allocate(size_t size)
{
    /* Too frequent to be of interest every day: off until someone enables it. */
    KYMO_FUNCTION(.off = true);
    void *memory = malloc(size);
    if (memory == NULL)
        err(EXIT_FAILURE, "malloc");
    return memory;
}

static void hand_over(Reader *reader)
{
    reader->sink(reader->chunk, reader->filled, reader->data);
    reader->chunk = NULL;
    reader->filled = 0;
}

static ssize_t read_some(Reader *reader, int fd)
{
    if (reader->chunk == NULL)
        reader->chunk = allocate(CHUNK_SIZE);
    size_t room = CHUNK_SIZE - reader->filled;
    KYMO_BLOCK("read");
    ssize_t size =
        read(fd, reader->chunk + reader->filled, room < reader->left ? room : reader->left);
    KYMO_ARG("bytes", size);
    return size;
}

/* Returns 0 or an errno. */
static int read_file(Reader *reader, const char *path)
{
    KYMO_FUNCTION();
    KYMO_TEXT(path);

    KYMO_BEGIN("open");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int failure = fd < 0 ? errno : 0;
    KYMO_END();
    if (fd < 0)
        return failure;

    ssize_t size = 0;
    while ((size = read_some(reader, fd)) > 0) {
        reader->filled += (size_t)size;
        reader->left -= (size_t)size;
        if (reader->filled == CHUNK_SIZE)
            hand_over(reader);
    }
    failure = size < 0 ? errno : 0;
    close(fd);
    return failure;
}

static int order_by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static FTSENT *find_next(FTS *walk)
{
    KYMO_FUNCTION();
    return fts_read(walk);
}

size_t read_files(char *const *paths, size_t limit, ChunkSink sink, void *data)
{
    KYMO_FUNCTION();
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, order_by_name);
    if (walk == NULL)
        err(EXIT_FAILURE, "%s", paths[0]);
    Reader reader = {.sink = sink, .data = data, .left = limit};
    size_t n_unread = 0;
    for (FTSENT *entry; reader.left > 0 && (entry = find_next(walk)) != NULL;) {
        if (entry->fts_info == FTS_D)
            KYMO_EVENT("enter folder");
        int failure =
            entry->fts_info == FTS_F ? read_file(&reader, entry->fts_path) : entry->fts_errno;
        if (failure != 0) {
            warnx("%s: %s", entry->fts_path, strerror(failure));
            n_unread++;
        }
    }
    fts_close(walk);
    if (reader.filled > 0)
        hand_over(&reader);
    free(reader.chunk);
    return n_unread;
}
