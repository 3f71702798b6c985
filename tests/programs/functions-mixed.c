/* Built with -finstrument-functions, with its own malloc(), and with Kymo's macros. */
#include <kymo/kymo.h>

#include <stdlib.h>

void *__libc_malloc(size_t size); // NOLINT(bugprone-reserved-identifier)

__attribute__((noinline)) void *malloc(size_t size)
{
    return __libc_malloc(size);
}

static void *volatile kept;

__attribute__((noinline)) static void allocate(void)
{
    kept = malloc(1);
    free(kept);
}

__attribute__((noinline)) static void with_block(void)
{
    KYMO_BLOCK("by hand");
    KYMO_ARG("bytes", 1);
    allocate();
}

int main(void)
{
    with_block();
    allocate();
    return 0;
}
