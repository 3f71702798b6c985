#include "sdk/bench/cold.h"

#include "sdk/bench/caches.h"
#include "sdk/bench/pages.h"
#include "sdk/bench/turns.h"
#include "sdk/probe/clocks.h"

#include <sys/single_threaded.h>

enum {
    CALIBRATING_ROUNDS = 3, /* an interrupt may cut one short */
    LAST_BATCH_NS = 400000, /* at least */
    /* In a longer one, others could take back what it has loaded and will use again. */
    LONGEST_ITERATION_NS = 4000000,
};

static struct {
    const void *stretch; /* for the references, unless a twin makes them needless */
    int64_t start_ns;
    int64_t sums_ns[KYMO_N_COLD_BATCHES];
} rounds;

/* Another thread could unmap memory while it is evicted. Memory's speed changes within
 * milliseconds, so each round times the references, before the benchmark can bear on them. */
static int64_t begin_round(KymoJob *job)
{
    rounds.start_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (!__libc_single_threaded || !kymo_pages_evict())
        return 0;
    if (rounds.stretch != NULL)
        kymo_references_add_cold(rounds.stretch, job->reference_ns);
    return 1;
}

static bool is_worth_calibrating(const KymoJob *job)
{
    return kymo_turns_are_safe() && job->iteration_ns <= LONGEST_ITERATION_NS &&
           job->kilobytes > KYMO_LITTLE_KILOBYTES && job->kilobytes <= KYMO_MOST_MOVED_KILOBYTES &&
           kymo_caches_can_evict();
}

int64_t kymo_cold_begin(KymoJob *job)
{
    bool is_wanted =
        job->kind == KYMO_JOB_CALIBRATE ? is_worth_calibrating(job) : job->n_cold_rounds > 0;
    if (is_wanted && job->partner[0] == '\0')
        rounds.stretch = kymo_pages_map_stretch();
    return is_wanted ? begin_round(job) : 0;
}

static int64_t calibrate(KymoJob *job, int64_t iterations, int64_t elapsed_ns)
{
    if (elapsed_ns < LAST_BATCH_NS && (double)iterations * job->iteration_ns < LAST_BATCH_NS)
        return 2 * iterations;
    int64_t round_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID) - rounds.start_ns;
    if (elapsed_ns <= LONGEST_ITERATION_NS &&
        (iterations > job->cold.iterations ||
         (iterations == job->cold.iterations && round_ns < job->cold.round_ns)))
        job->cold = (KymoColdPlan){iterations, round_ns};
    return ++job->n_cold_rounds_made < CALIBRATING_ROUNDS ? begin_round(job) : 0;
}

static int64_t take_sample(KymoJob *job, const KymoSample *sample)
{
    for (int i = 0; i < KYMO_N_COLD_BATCHES; i++)
        if (sample->iterations == job->cold.iterations >> i)
            rounds.sums_ns[i] += kymo_sample_get_own_ns(sample);
    if (sample->iterations < job->cold.iterations)
        return 2 * sample->iterations;
    job->n_cold_rounds_made++;
    for (int i = 0; i < KYMO_N_COLD_BATCHES; i++)
        job->cold_ns[i] = rounds.sums_ns[i] / job->n_cold_rounds_made;
    kymo_turns_pass(job);
    return job->n_cold_rounds_made < job->n_cold_rounds ? begin_round(job) : 0;
}

int64_t kymo_cold_continue(KymoJob *job, const KymoSample *sample, int64_t elapsed_ns)
{
    return job->kind == KYMO_JOB_CALIBRATE ? calibrate(job, sample->iterations, elapsed_ns)
                                           : take_sample(job, sample);
}
