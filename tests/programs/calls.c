/* Random call trees with recursion, on two threads: 'calls SEED SITES DEPTH BLOCKS'. Sites 0 and 1
 * share a name, and each thread leaves its outermost block unfinished. With DEPTH 0 every site is
 * used once instead. */
#include <kymo/kymo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static KymoSite **sites;
static unsigned long n_sites, max_depth;

typedef struct {
    unsigned seed;
    long left;
} Walk;

static void call(Walk *walk, unsigned long depth)
{
    kymo_begin(sites[(unsigned)rand_r(&walk->seed) % n_sites]);
    walk->left--;
    for (int i = rand_r(&walk->seed) % 4; i > 0 && depth < max_depth; i--)
        call(walk, depth + 1);
    kymo_end();
}

static void *run(void *data)
{
    Walk *walk = data;
    KYMO_BEGIN("endless");
    {
        KYMO_BLOCK("early");
        call(walk, max_depth);
    }
    KYMO_BEGIN("long");
    for (long half = walk->left / 2; walk->left > half;)
        call(walk, 1);
    KYMO_END();
    while (walk->left > 0)
        call(walk, 1);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    Walk first = {strtoul(argv[1], NULL, 10), strtol(argv[4], NULL, 10)};
    Walk second = {first.seed + 1, first.left / 8};
    n_sites = strtoul(argv[2], NULL, 10);
    max_depth = strtoul(argv[3], NULL, 10);
    sites = (KymoSite **)calloc(n_sites, sizeof *sites);
    for (unsigned long i = 0; i < n_sites; i++) {
        char name[32];
        snprintf(name, sizeof name, "f%lu", i > 0 ? i : 1);
        sites[i] = kymo_site_new(KYMO_SITE_BLOCK, name, "calls.c", (int)i + 1, 0, false, NULL);
        if (max_depth == 0) {
            kymo_begin(sites[i]);
            kymo_end();
        }
    }
    pthread_t thread;
    if (max_depth > 0 && pthread_create(&thread, NULL, run, &second) == 0) {
        run(&first);
        pthread_join(thread, NULL);
    }
    return 0;
}
