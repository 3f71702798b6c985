/* The harness puts a benchmark's memory in order and evicts it, and the benchmark must not notice.
 */
#include "sdk/bench/caches.h"
#include "sdk/bench/pages.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include <unistd.h>

enum { PAGE = 4 << 10, STRETCH = 2 << 20, PAGES = STRETCH / PAGE };

static guint8 *map_stretches(gsize count)
{
    guint8 *memory = mmap(NULL, (count + 1) * STRETCH, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    g_assert_true(memory != MAP_FAILED);
    return memory + -(guintptr)memory % STRETCH;
}

/* The kernel tells only root where pages lie; for others all numbers are 0. */
static void assert_consecutive(const guint8 *stretch)
{
    guint64 words[PAGES];
    int fd = open("/proc/self/pagemap", O_RDONLY);
    g_assert_cmpint(pread(fd, words, sizeof words, (guintptr)stretch / PAGE * sizeof *words), ==,
                    sizeof words);
    close(fd);
    guint64 number = (G_GUINT64_CONSTANT(1) << 55) - 1, first = words[0] & number;
    for (int i = 0; i < PAGES && first != 0; i++)
        g_assert_cmpuint(words[i] & number, ==, first + i);
}

static void test_only_the_order_changes(void)
{
    g_autofree char *policy = NULL;
    g_file_get_contents("/sys/kernel/mm/transparent_hugepage/enabled", &policy, NULL, NULL);
    if (getpagesize() != PAGE || policy == NULL || strstr(policy, "[always]") != NULL) {
        g_test_skip("this machine has no huge pages of 2 MiB, or gives them to everything");
        return;
    }

    guint8 *whole = map_stretches(2), *partial = whole + STRETCH;
    /* All but the last page, in a scrambled order. */
    for (int i = 0; i < 2 * PAGES - 1; i++) {
        int page = i * 37 % (2 * PAGES - 1);
        memset(whole + (gsize)page * PAGE, page, PAGE);
    }

    g_assert_cmpint(kymo_pages_put_in_order(STRETCH >> 10), ==, 0);
    long ordered = kymo_pages_put_in_order(G_MAXLONG);
    for (gsize at = 0; at < 2 * STRETCH - PAGE; at += PAGE / 2)
        g_assert_cmpint(whole[at], ==, (guint8)(at / PAGE));
    if (ordered == 0) {
        g_test_skip("the kernel has no huge page to spare, or is older than 6.1");
        return;
    }
    assert_consecutive(whole);
    unsigned char is_resident = 1;
    g_assert_no_errno(mincore(partial + STRETCH - PAGE, PAGE, &is_resident));
    g_assert_false(is_resident & 1);

    g_autofree char *mappings = NULL;
    g_assert_true(g_file_get_contents("/proc/self/smaps_rollup", &mappings, NULL, NULL));
    g_assert_true(g_regex_match_simple("AnonHugePages: +0 kB", mappings, 0, 0));
    g_assert_cmpint(kymo_pages_count_kilobytes(), >=, ordered);
}

static void test_shared_memory_counts(void)
{
    enum { SIZE = 16 << 20 };
    long before = kymo_pages_count_kilobytes();
    void *shared = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(shared != MAP_FAILED);
    memset(shared, 1, SIZE);
    /* The kernel's counts lag a little. */
    g_assert_cmpint(kymo_pages_count_kilobytes() - before, >, SIZE / 2 >> 10);
    munmap(shared, SIZE);
}

enum { WATCHED_PAGES = 6 };
static const guint8 *watched;
static char evicted[WATCHED_PAGES + 1];

/* Only a clock could tell what the real one did. */
void kymo_caches_evict(const void *memory, size_t size)
{
    for (gsize i = 0; i < WATCHED_PAGES; i++)
        if ((guintptr)(watched + i * PAGE) - (guintptr)memory < size)
            evicted[i] = 'e';
}

static void test_all_that_can_be_read_is_evicted(void)
{
    if (getpagesize() != PAGE) {
        g_test_skip("pages of this size are never evicted");
        return;
    }
    guint8 *pages = map_stretches(1);
    watched = pages;
    g_assert_no_errno(madvise(pages, STRETCH, MADV_NOHUGEPAGE));
    for (gsize i = 0; i < WATCHED_PAGES; i++)
        if (i != 1)
            pages[i * PAGE] = 1;
    g_assert_no_errno(mprotect(pages + (gsize)3 * PAGE, PAGE, PROT_READ));
    g_assert_no_errno(mprotect(pages + (gsize)4 * PAGE, PAGE, PROT_NONE));
    memset(evicted, '-', WATCHED_PAGES);
    gboolean is_whole = kymo_pages_evict();
    g_assert_cmpstr(evicted, ==, "e-ee-e");
#ifdef __SANITIZE_ADDRESS__
    g_assert_false(is_whole);
#else
    g_assert_true(is_whole);
#endif

    guint8 *arena = map_stretches(1024);
    arena[0] = 1;
    g_assert_false(kymo_pages_evict());
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/page-order/only-the-order-changes", test_only_the_order_changes);
    g_test_add_func("/page-order/shared-memory-counts", test_shared_memory_counts);
    g_test_add_func("/page-order/all-that-can-be-read-is-evicted",
                    test_all_that_can_be_read_is_evicted);
    return g_test_run();
}
