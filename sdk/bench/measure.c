#include "sdk/bench/measure.h"

#include "sdk/bench/batch.h"
#include "sdk/bench/callgrind.h"
#include "sdk/bench/cold.h"
#include "sdk/bench/pages.h"
#include "sdk/bench/registry.h"
#include "sdk/bench/team.h"
#include "sdk/bench/turns.h"

#include <err.h>
#include <kymo/bench.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MAX_GROWTH = 10, /* of the batch in one step of calibration */
    SUDDEN_SLOWING = 4,
    MAX_TRACED_ITERATIONS = 10000,
    COUNTED_INSTRUCTIONS = 4 << 20, /* at least; the harness's own few then do not matter */
    MAX_COUNTED_ITERATIONS = 1 << 20,
    COUNTED_WAITING_ITERATIONS = 64,
};

typedef enum { SETTING_UP, RUNNING, RUNNING_COLD, DONE } Phase;

/* Only thread 0 changes this, while the others wait. */
static struct {
    KymoJob *job;
    const KymoBenchmark *benchmark;
    KymoSite *block;
    Phase phase;
    bool is_tracing, has_doubted;
    int64_t start_ns;
    int n_batches;
    int64_t batch;                             /* iterations */
    long ordered_kilobytes, faulted_kilobytes; /* after the set-up */
} current;

static _Thread_local bool is_in_block;

static KymoJob *running_job(const char *what)
{
    if (current.job == NULL)
        errx(2, "outside a benchmark: %s", what);
    return current.job;
}

static __attribute__((noreturn)) void give_up(char *message, const char *reason, const char *unsaid,
                                              int status)
{
    static atomic_flag is_leaving = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_leaving))
        pause();
    snprintf(message, KYMO_MESSAGE_SIZE, "%s", reason != NULL && *reason != '\0' ? reason : unsaid);
    exit(status);
}

void kymo_benchmark_fail(const char *reason)
{
    give_up(running_job(reason)->failure, reason, "failed", 1);
}

void kymo_benchmark_skip(const char *reason)
{
    give_up(running_job(reason)->skipped, reason, "no reason given", 0);
}

int64_t kymo_parameter(const char *name)
{
    long long value = 0;
    running_job("kymo_parameter()");
    if (kymo_registry_get_parameter(current.benchmark, name, &value))
        return value;
    char reason[KYMO_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "has no parameter named %s", name);
    kymo_benchmark_fail(reason);
}

void kymo_benchmark_set_bytes(int64_t bytes)
{
    if (kymo_benchmark_thread() == 0)
        running_job("kymo_benchmark_set_bytes()")->bytes = bytes * kymo_benchmark_threads();
}

void kymo_benchmark_set_items(int64_t items)
{
    if (kymo_benchmark_thread() == 0)
        running_job("kymo_benchmark_set_items()")->items = items * kymo_benchmark_threads();
}

/* Each of the four below takes a batch that has ended, and says whether to make another. */

/* The first iteration may be far slower than the rest, so it never has the last word. */
static bool calibrate(KymoJob *job, int64_t elapsed_ns)
{
    double iteration_ns = (double)(elapsed_ns + 1) / (double)current.batch;
    double wanted = (double)job->budget_ns / 3 / iteration_ns;
    double most = (double)current.batch * MAX_GROWTH;
    /* A stall of a virtual machine can pass for CPU time, so one sudden slowing is checked. */
    bool is_in_doubt = current.n_batches > 1 && !current.has_doubted &&
                       iteration_ns > SUDDEN_SLOWING * job->iteration_ns;
    current.has_doubted |= is_in_doubt;
    job->iteration_ns = iteration_ns;

    job->keeps_to_itself = kymo_turns_are_safe() && kymo_batch_count_sleeps() <= 1;
    current.batch = wanted < 1 ? 1 : (int64_t)(wanted < most ? wanted : most);
    return current.n_batches < 2 || wanted >= most || is_in_doubt ||
           kymo_now() - current.start_ns < job->budget_ns / 2;
}

static bool take_sample(KymoJob *job, const KymoSample *sample)
{
    if (current.n_batches > job->n_warm_ups) {
        job->samples[job->n_samples++] = *sample;
        if (job->partner[0] == '\0')
            kymo_references_add_quick(job->reference_ns);
    }
    current.batch = job->iterations;
    kymo_turns_pass(job);
    return job->n_samples < job->n_wanted && job->n_samples < KYMO_JOB_MAX_SAMPLES;
}

/* Blocks slow the code down by an unknown factor, so the pass doubles until its time is half gone.
 */
static bool trace(KymoJob *job)
{
    if (!current.is_tracing) {
        kymo_set_enabled(true);
        current.is_tracing = true;
        current.start_ns = kymo_now();
        current.batch = 1;
        job->iterations = 0;
        return true;
    }
    int64_t made = job->iterations += current.batch;
    int64_t left = MAX_TRACED_ITERATIONS - made;
    current.batch = made < left ? made : left;
    if (left > 0 && kymo_now() - current.start_ns < job->budget_ns / 2)
        return true;
    KYMO_ARG("iterations", made);
    return false;
}

/* One iteration warms up, one tells how many to count, and then they are. No clock has a say, so
 * that every run counts the same iterations. */
static bool count(KymoJob *job, KymoSample sample)
{
    if (current.n_batches == 1)
        return true;
    if (current.n_batches == 3) {
        sample.cpu_ns = sample.stolen_ns = -1;
        job->samples[job->n_samples++] = sample;
        return false;
    }
    bool waits = kymo_benchmark_threads() == 1 && kymo_batch_count_sleeps() > 0;
    while (current.batch * sample.instructions < COUNTED_INSTRUCTIONS &&
           current.batch < (waits ? COUNTED_WAITING_ITERATIONS : MAX_COUNTED_ITERATIONS))
        current.batch *= 2;
    return true;
}

static bool end_batch(KymoJob *job)
{
    int64_t instructions = -1, elapsed_ns = 0;
    current.n_batches++;
    if (job->kind == KYMO_JOB_COUNT)
        kymo_callgrind_dump("batch");
    KymoSample sample = kymo_batch_stop(current.batch, &elapsed_ns);
    if (current.phase == RUNNING_COLD)
        return (current.batch = kymo_cold_continue(job, &sample, elapsed_ns)) > 0;
    switch (job->kind) {
    case KYMO_JOB_CALIBRATE:
        return calibrate(job, elapsed_ns);
    case KYMO_JOB_TRACE:
        return trace(job);
    case KYMO_JOB_COUNT:
        instructions = kymo_callgrind_take_total(job->counts_path, current.n_batches);
        if (instructions < 0)
            kymo_benchmark_fail("callgrind gave no count");
        sample.instructions = instructions;
        return count(job, sample);
    default:
        return take_sample(job, &sample);
    }
}

static void end_phase(KymoJob *job)
{
    if (current.phase == RUNNING_COLD) {
        current.phase = DONE;
        return;
    }
    job->fresh_kilobytes = kymo_pages_count_faulted_kilobytes() - current.faulted_kilobytes;
    job->kilobytes = kymo_pages_count_kilobytes();
    /* The measured code may have freed what was put in order. */
    long scattered = job->kilobytes - current.ordered_kilobytes;
    job->scattered_kilobytes = scattered > 0 ? scattered : 0;
    current.batch = kymo_cold_begin(job);
    current.phase = current.batch > 0 ? RUNNING_COLD : DONE;
}

static void advance(KymoJob *job)
{
    if (current.phase == DONE)
        kymo_benchmark_fail("reached KYMO_MEASURE a second time");
    if (current.phase == SETTING_UP) {
        kymo_turns_settle(job);
        if (job->kind == KYMO_JOB_CALIBRATE || job->kind == KYMO_JOB_TIME)
            current.ordered_kilobytes =
                kymo_pages_put_in_order(job->leaves_pages ? 0 : KYMO_MOST_MOVED_KILOBYTES);
        kymo_turns_pass(job);
        current.faulted_kilobytes = kymo_pages_count_faulted_kilobytes();
        current.phase = RUNNING;
        current.start_ns = kymo_now();
        current.batch = job->iterations > 0 ? job->iterations + job->lead_in : 1;
    } else if (!end_batch(job)) {
        end_phase(job);
    }
    job->signs_of_life++;
    if (current.phase == DONE)
        return;
    kymo_batch_start();
    if (job->kind == KYMO_JOB_COUNT)
        kymo_callgrind_start();
}

uint64_t kymo_benchmark_batch(void)
{
    KymoJob *job = running_job("KYMO_MEASURE");
    kymo_batch_leave();
    kymo_team_meet();
    if (kymo_benchmark_thread() == 0)
        advance(job);
    kymo_team_meet();
    if (current.phase == DONE) {
        if (is_in_block) {
            kymo_end();
            kymo_team_meet();
            kymo_set_enabled(false);
            kymo_team_meet();
        }
        is_in_block = false;
        return 0;
    }
    if (current.is_tracing && !is_in_block) {
        kymo_begin(current.block);
        is_in_block = true;
    }
    kymo_batch_enter();
    return (uint64_t)current.batch;
}

static void run_on_thread(void)
{
    kymo_thread_name(current.benchmark->name);
    current.benchmark->run();
    if (current.phase != DONE)
        kymo_benchmark_fail(current.phase == SETTING_UP ? "never reached KYMO_MEASURE"
                                                        : "left KYMO_MEASURE early");
}

KymoJob *kymo_measure_claim_job(void)
{
    const char *path = getenv(KYMO_JOB_VARIABLE);
    if (path == NULL)
        return NULL;
    KymoJob *job = kymo_job_map(path);
    if (job == NULL)
        err(2, "cannot reach the job in " KYMO_JOB_VARIABLE);
    unsetenv(KYMO_JOB_VARIABLE);
    if (job->version != KYMO_JOB_VERSION)
        give_up(job->failure, "uses another version of libkymo than this kymo", NULL, 1);
    /* A benchmark that hangs must not outlive a runner that was killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return job;
}

void kymo_measure(KymoJob *job)
{
    const KymoBenchmark *benchmark = kymo_registry_first();
    while (benchmark != NULL && strcmp(benchmark->name, job->benchmark) != 0)
        benchmark = benchmark->next;
    if (benchmark == NULL)
        exit(0); /* a script may go on to the program that has it */

    long long threads = 1;
    kymo_registry_get_parameter(benchmark, "threads", &threads);
    current.job = job;
    current.benchmark = benchmark;
    current.block = kymo_site_new(KYMO_SITE_BLOCK, benchmark->name, benchmark->file,
                                  benchmark->line, 0, false, NULL);

    job->pid = getpid();
    job->threads = (int)threads;
    kymo_set_enabled(false);
    kymo_turns_begin(job);
    kymo_team_run(job->threads, run_on_thread);
    kymo_site_free(current.block);
    job->finished = true;
    exit(0);
}
