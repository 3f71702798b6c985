/* One side for `kymo ab`: contender harness|disturbed|plain|quitter|blocks STEPS [OPTION...]. Its
 * work grows with STEPS, and at 0 it crashes. */
#include "sdk/bench/job.h"

#include <fcntl.h>
#include <kymo/bench.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

static long steps;

static void work(void)
{
    KYMO_FUNCTION();
    if (steps == 0)
        raise(SIGKILL);
    for (long i = 0; i < steps; i++)
        KYMO_KEEP(i);
}

KYMO_BENCHMARK(works)
{
    KYMO_MEASURE {
        work();
    }
}

/* Two of these cannot be alive at once. */
KYMO_BENCHMARK(locks)
{
    if (flock(open("lock", O_RDONLY | O_CREAT, 0600), LOCK_EX | LOCK_NB) != 0)
        kymo_benchmark_fail("met its twin");
    KYMO_MEASURE {
        work();
    }
}

/* The second benchmark crashes at 0 steps, never ends at 1, and fails at 2. */
static void quit_halfway(void)
{
    kymo_benchmark_begin("first");
    kymo_benchmark_end(NULL);
    kymo_benchmark_begin("second");
    kymo_sample_begin();
    work();
    kymo_sample_end(1);
    if (steps > 1)
        kymo_benchmark_end(steps == 2 ? "wrong" : NULL);
}

static bool is_calibrating(void)
{
    const char *path = getenv(KYMO_JOB_VARIABLE);
    const KymoJob *job = path != NULL ? kymo_job_map(path) : NULL;
    return job != NULL && job->kind == KYMO_JOB_CALIBRATE;
}

int main(int argc, char **argv)
{
    steps = strtol(argv[2], NULL, 10);
    bool is_disturbed = strcmp(argv[1], "disturbed") == 0;
    if (is_disturbed && is_calibrating())
        steps *= 100;
    if (is_disturbed || strcmp(argv[1], "harness") == 0)
        return kymo_benchmark_main(argc - 2, argv + 2);
    if (strcmp(argv[1], "quitter") == 0) {
        quit_halfway();
        return 0;
    }
    if (strcmp(argv[1], "plain") == 0)
        kymo_benchmark_begin(NULL);
    for (int i = 0; i < 5; i++) {
        /* A time that is given, so that it is exact. */
        KymoSite *site = kymo_site_new(KYMO_SITE_BLOCK, "app::request", NULL, 0, 0, false, NULL);
        int64_t now_ns = kymo_now();
        kymo_block_at("requests", site, now_ns, now_ns + (i == 4 ? steps : 100), NULL);
        kymo_site_free(site);
        if (strcmp(argv[1], "plain") == 0) {
            kymo_sample_begin();
            work();
            kymo_sample_end(1);
        }
    }
    kymo_benchmark_set_name("named late");
    kymo_benchmark_end(NULL);
    return 0;
}
