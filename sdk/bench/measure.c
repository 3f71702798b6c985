#include "sdk/bench/measure.h"

#include "sdk/bench/registry.h"

#include <err.h>
#include <kymo/bench.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WARM_UP_SHARE = 5, /* one part in so many of the job's budget */
    MAX_GROWTH = 10,   /* of the batch size in one step of calibration */
    MAX_TRACED_ITERATIONS = 10000,
    REFERENCE_STEPS = 100000,
};

typedef enum { SETTING_UP, WARMING_UP, SAMPLING, TRACING, DONE } Phase;

static struct {
    KymoJob *job;
    Phase phase;
    KymoSite *block;
    int64_t phase_start_ns, batch_start_ns;
    int64_t batch; /* iterations */
} current;

void kymo_benchmark_fail(const char *reason)
{
    if (current.job == NULL)
        errx(2, "outside a benchmark: %s", reason);
    snprintf(current.job->failure, sizeof current.job->failure, "%s",
             reason != NULL && reason[0] != '\0' ? reason : "failed");
    exit(1);
}

/* Fixed work, whose time tells how fast the machine is just now. Its independent chains keep a core
 * full, so that it feels a busy sibling thread as well as the clock rate. It touches no memory, and
 * leaves the benchmark's caches warm. Changing it makes old and new traces drift apart. */
__attribute__((noinline, aligned(64))) static int64_t time_reference(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4;
    int64_t start_ns = kymo_now();
    for (int i = 0; i < REFERENCE_STEPS; i++) {
        a += a >> 3 ^ 1;
        b += b >> 5 ^ 2;
        c += c >> 7 ^ 3;
        d += d >> 9 ^ 4;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
    return kymo_now() - start_ns;
}

static void enter(Phase phase)
{
    current.phase = phase;
    current.phase_start_ns = kymo_now();
}

static int64_t warm_up_ns(void)
{
    return current.job->budget_ns / WARM_UP_SHARE;
}

static int64_t sampling_ns(void)
{
    return current.job->budget_ns - warm_up_ns();
}

static void begin_tracing(void)
{
    kymo_set_enabled(true);
    enter(TRACING);
    current.batch = 1;
    kymo_begin(current.block);
}

/* Steers the batch towards the length of one sample, for as long as the warm-up lasts. */
static void after_warm_up_batch(int64_t batch_ns, int64_t phase_ns)
{
    double target_ns = (double)sampling_ns() / KYMO_JOB_MAX_SAMPLES;
    double growth = target_ns / (double)(batch_ns + 1);
    bool calibrated = growth < MAX_GROWTH;
    int64_t batch = (int64_t)((double)current.batch * (calibrated ? growth : MAX_GROWTH));
    bool was_cold = current.batch == 1 && batch_ns == phase_ns;
    current.batch = batch > 1 ? batch : 1;
    /* The very first iteration may be far slower than the rest, so it calibrates nothing unless it
     * has used up the whole budget. */
    if (!calibrated || phase_ns < warm_up_ns() || (was_cold && phase_ns < current.job->budget_ns))
        return;
    if (current.job->kind == KYMO_JOB_TRACE) {
        begin_tracing();
    } else {
        current.job->iterations = current.batch;
        enter(SAMPLING);
    }
}

static void after_sample(int64_t batch_ns, int64_t phase_ns)
{
    KymoJob *job = current.job;
    job->sample_ns[job->n_samples] = batch_ns;
    job->reference_ns[job->n_samples++] = time_reference();
    if (job->n_samples == KYMO_JOB_MAX_SAMPLES || phase_ns + batch_ns / 2 > sampling_ns())
        enter(DONE);
}

/* Blocks slow the code down by an unknown factor, so the pass doubles until its time is half gone.
 */
static void after_traced_batch(int64_t phase_ns)
{
    int64_t made = current.job->iterations += current.batch;
    int64_t left = MAX_TRACED_ITERATIONS - made;
    current.batch = made < left ? made : left;
    if (left > 0 && phase_ns < sampling_ns() / 2)
        return;
    KYMO_ARG("iterations", made);
    kymo_end();
    kymo_set_enabled(false);
    enter(DONE);
}

uint64_t kymo_benchmark_batch(void)
{
    int64_t now_ns = kymo_now();
    int64_t batch_ns = now_ns - current.batch_start_ns;
    int64_t phase_ns = now_ns - current.phase_start_ns;
    if (current.job == NULL)
        kymo_benchmark_fail("KYMO_MEASURE");
    switch (current.phase) {
    case SETTING_UP:
        current.batch = 1;
        enter(WARMING_UP);
        current.batch_start_ns = current.phase_start_ns;
        return 1;
    case WARMING_UP:
        after_warm_up_batch(batch_ns, phase_ns);
        break;
    case SAMPLING:
        after_sample(batch_ns, phase_ns);
        break;
    case TRACING:
        after_traced_batch(phase_ns);
        break;
    case DONE:
        kymo_benchmark_fail("reached KYMO_MEASURE a second time");
    }
    current.batch_start_ns = kymo_now();
    return current.phase == DONE ? 0 : (uint64_t)current.batch;
}

void kymo_measure(KymoJob *job)
{
    current.job = job;
    const KymoBenchmark *benchmark = kymo_registry_first();
    while (benchmark != NULL && benchmark->index != job->benchmark)
        benchmark = benchmark->next;
    if (benchmark == NULL)
        kymo_benchmark_fail("was not registered in a fresh process");

    kymo_thread_name(benchmark->name);
    current.block = kymo_site_new(KYMO_SITE_BLOCK, benchmark->name, benchmark->file,
                                  benchmark->line, 0, false, NULL);
    kymo_set_enabled(false);
    benchmark->run();
    if (current.phase != DONE)
        kymo_benchmark_fail(current.phase == SETTING_UP ? "never reached KYMO_MEASURE"
                                                        : "left KYMO_MEASURE early");
    kymo_site_free(current.block);
    job->finished = true;
    exit(0);
}
