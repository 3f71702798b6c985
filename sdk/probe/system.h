/* The probe's few needs from the system. All are safe in a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* ThreadSanitizer cannot see that the recorder orders one thread's use of a chunk before the next
 * one's. It watches mmap() and memcpy(), so the spool is mapped and written only through these. */

/* Readable and writable memory, or NULL with errno set. */
void *kymo_map(void *address, size_t size, int flags, int fd);

static inline void kymo_copy(void *to, const void *from, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) Word;
    size_t done = 0;
    for (; done + 8 <= size; done += 8)
        *(volatile Word *)((char *)to + done) = *(const Word *)((const char *)from + done);
    for (; done < size; done++)
        ((volatile char *)to)[done] = ((const char *)from)[done];
}

/* The most of size bytes that fits in limit without splitting a UTF-8 character. */
size_t kymo_fit_text(const char *text, size_t size, size_t limit);

/* The length of text, which may be NULL, cut to fit in limit. */
size_t kymo_fit_string(const char *text, size_t limit);

/* Copies at most limit bytes, adds a NUL and returns the place after it. */
char *kymo_copy_string(char *to, const char *text, size_t limit);

#define KYMO_HASH_SEED 2166136261U
uint32_t kymo_hash(uint32_t hash, const char *bytes, size_t size);

/* Notes what stderr is, so that a file that later takes its descriptor is never written to. */
void kymo_remember_stderr(void);

/* Writes "kymo: " and the strings as one line on stderr. It cannot raise a signal. */
#define KYMO_SAY(...) kymo_say((const char *const[]){__VA_ARGS__, NULL})
void kymo_say(const char *const *parts);
