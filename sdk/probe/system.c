#include "sdk/probe/system.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_PARTS = 8 };

static struct stat first_stderr;

void *kymo_map(void *address, size_t size, int flags, int fd)
{
    long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, fd, 0L);
    return mapped == -1 ? NULL : (void *)mapped; // NOLINT(performance-no-int-to-ptr)
}

size_t kymo_fit_text(const char *text, size_t size, size_t limit)
{
    if (size <= limit)
        return size;
    for (int back = 0; back < 3 && limit > 0 && (text[limit] & 0xc0) == 0x80; back++)
        limit--;
    return limit;
}

size_t kymo_fit_string(const char *text, size_t limit)
{
    return text ? kymo_fit_text(text, strnlen(text, limit + 1), limit) : 0;
}

char *kymo_copy_string(char *to, const char *text, size_t limit)
{
    size_t size = kymo_fit_string(text, limit);
    kymo_copy(to, text, size);
    to[size] = '\0';
    return to + size + 1;
}

uint32_t kymo_hash(uint32_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 16777619U;
    return hash;
}

void kymo_remember_stderr(void)
{
    if (fstat(STDERR_FILENO, &first_stderr) != 0)
        first_stderr.st_ino = 0;
}

static bool stderr_is_unchanged(void)
{
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

void kymo_say(const char *const *parts)
{
    if (!stderr_is_unchanged())
        return;
    struct iovec line[MAX_PARTS + 2] = {{"kymo: ", 6}};
    int count = 1;
    for (; *parts != NULL && count <= MAX_PARTS; parts++)
        line[count++] = (struct iovec){(char *)*parts, strlen(*parts)};
    line[count++] = (struct iovec){"\n", 1};

    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    if (syscall(SYS_writev, STDERR_FILENO, line, count) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
