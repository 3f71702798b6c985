/* A benchmark that writes 16 MiB in its set-up, unless LAZY is set. Each process in which the
 * harness moves them adds a letter to the file "moved". */
#include <kymo/bench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIZE = 16 << 20 };

static char *memory;
static bool was_moved;

/* Takes the place of the C library's, so that no kernel has a say. */
__attribute__((visibility("default"))) int madvise(void *addr, size_t len, int advice)
{
    was_moved |= (uintptr_t)addr - (uintptr_t)memory < SIZE;
    return 0;
}

KYMO_BENCHMARK(holds)
{
    memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    syscall(SYS_madvise, memory, SIZE, MADV_NOHUGEPAGE);
    if (getenv("LAZY") == NULL)
        memset(memory, 1, SIZE);
    KYMO_MEASURE {
        KYMO_KEEP(memory);
    }
    FILE *log = fopen("moved", "a");
    if (log == NULL)
        kymo_benchmark_fail("cannot write");
    fputs(was_moved ? "m" : "", log);
    fclose(log);
}
KYMO_BENCHMARK_MAIN()
