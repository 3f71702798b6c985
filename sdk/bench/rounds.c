#include "sdk/bench/rounds.h"

#include "sdk/bench/relaunch.h"
#include "sdk/probe/facts.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A slow benchmark overruns --time rather than end with too few for a verdict. */
    MIN_PROCESSES = 6,
    OTHER_PROCESSES = 2, /* one calibrates and one is traced */
    SAMPLES = 20,        /* in a process, with the warm-up */
    THREADED_SAMPLES = 6,
    SHORT_CYCLE = 7, /* iterations, which even a short process may be led in by */
    MAX_CALIBRATING_NS = 50000000,
    MAX_TRACED_NS = 40000000,
};

static void show_progress(const char *stage, size_t done, size_t total, const char *name)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, done < total ? "\033[K%s %zu of %zu: %.50s\r" : "\033[K", stage, done + 1,
                total, name);
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t benchmark_budget_ns(const KymoRun *run)
{
    const KymoBenchOptions *options = &run->options;
    return least(options->budget_ns,
                 options->total_ns > 0 ? options->total_ns / (int64_t)run->n_tallies : INT64_MAX);
}

static int64_t process_budget_ns(const KymoRun *run)
{
    return benchmark_budget_ns(run) / (run->options.processes + OTHER_PROCESSES);
}

static bool is_out_of_time(const KymoRun *run)
{
    return run->options.total_ns > 0 && kymo_now() - run->start_ns >= run->options.total_ns;
}

static bool is_well(const KymoTally *tally)
{
    return tally->failure[0] == '\0' && tally->skipped[0] == '\0';
}

static void store_traits(const KymoTally *tally)
{
    long long threads = 1;
    kymo_registry_get_parameter(tally->benchmark, "threads", &threads);
    kymo_fact_send(&(KymoFact){KYMO_FACT_TRAITS,
                               {threads, tally->bytes, tally->items},
                               {tally->benchmark->name, tally->skipped}});
}

static KymoJob make_job(const KymoRun *run, const KymoTally *tally, KymoJobKind kind,
                        int64_t budget_ns)
{
    KymoJob job = {.kind = kind,
                   .budget_ns = budget_ns,
                   .timeout_ns = run->options.timeout_ns,
                   .iteration_ns = tally->iteration_ns,
                   .cold = tally->cold};
    snprintf(job.benchmark, sizeof job.benchmark, "%s", tally->benchmark->name);
    return job;
}

/* A failure is stored at once, so that an interrupted run does not pass it off as a success. */
static bool run_job(KymoTally *tally, KymoJob *job)
{
    int64_t start_ns = kymo_now();
    kymo_relaunch(job);
    tally->spent_ns += kymo_now() - start_ns;
    memcpy(tally->failure, job->failure, sizeof tally->failure);
    memcpy(tally->skipped, job->skipped, sizeof tally->skipped);
    if (tally->failure[0] != '\0')
        kymo_benchmark_result(tally->benchmark->name, tally->failure, 0);
    if (tally->skipped[0] != '\0' || tally->bytes != job->bytes || tally->items != job->items) {
        tally->bytes = job->bytes;
        tally->items = job->items;
        store_traits(tally);
    }
    return is_well(tally);
}

static void store_samples(KymoTally *tally, const KymoJob *job)
{
    int64_t sum = 0, iterations = 0;
    for (const KymoSample *sample = job->samples; sample < job->samples + job->n_samples;
         sample++) {
        kymo_sample_store(tally->benchmark->name, job->pid, sample);
        sum += sample->instructions >= 0 ? sample->instructions : kymo_sample_get_own_ns(sample);
        iterations += sample->iterations;
        tally->cpu_ns += (double)sample->cpu_ns;
    }
    tally->iterations += iterations;
    tally->figures[tally->n_processes++] = (double)sum / (double)iterations;
}

static void store_reference(const KymoJob *job, const char *name, int64_t value)
{
    kymo_fact_send(&(KymoFact){KYMO_FACT_REFERENCE, {job->pid, value}, {job->benchmark, name}});
}

/* Those that run between processes count with their mean before and after this one. */
static void store_references(KymoRun *run, const KymoJob *job)
{
    static const char *const names[] = KYMO_REFERENCE_NAMES;
    int64_t after_ns[KYMO_N_REFERENCES] = {0};
    if (!kymo_references_time_others(job->cpu, after_ns))
        return;
    for (int i = 0; i < KYMO_N_REFERENCES; i++) {
        int64_t before_ns = run->references_ns[i] > 0 ? run->references_ns[i] : after_ns[i];
        int64_t ns = i < KYMO_N_QUICK_REFERENCES ? job->reference_ns[i] / job->n_samples
                                                 : (before_ns + after_ns[i]) / 2;
        store_reference(job, names[i], ns);
        run->references_ns[i] = after_ns[i];
    }
    for (int i = KYMO_N_REFERENCES; i < KYMO_N_ALL_REFERENCES && job->n_cold_rounds_made > 0; i++)
        if (job->reference_ns[i] > 0)
            store_reference(job, names[i], job->reference_ns[i] / job->n_cold_rounds_made);
}

/* Where iterations differ in cost, processes that all timed the same ones would agree on a time
 * that another run's do not. */
static int64_t draw_lead_in(const KymoJob *job, int64_t affordable)
{
    int64_t most = job->iterations * job->n_wanted / 3;
    if (most < SHORT_CYCLE)
        most = least(affordable, SHORT_CYCLE);
    uint64_t random = (uint64_t)kymo_now() * 0x9e3779b97f4a7c15 >> 16;
    return (int64_t)(random % (uint64_t)(most + 1));
}

static void time_once(KymoRun *run, KymoTally *tally)
{
    int64_t share_ns = process_budget_ns(run);
    KymoJob job = make_job(run, tally, KYMO_JOB_CALIBRATE, least(share_ns, MAX_CALIBRATING_NS));
    if (tally->iteration_ns == 0 && !run_job(tally, &job))
        return;
    tally->iteration_ns = job.iteration_ns;
    tally->cold = job.cold;

    /* Threads need longer samples, since they do not all wake at once. */
    long long threads = 1;
    kymo_registry_get_parameter(tally->benchmark, "threads", &threads);
    int64_t most_overhead_ns = tally->cold.iterations > 0 ? share_ns * 2 / 3 : share_ns / 2;
    int64_t budget_ns = share_ns - least(tally->overhead_ns, most_overhead_ns);
    job = kymo_job_plan(&job, budget_ns / (threads > 1 ? THREADED_SAMPLES : SAMPLES), budget_ns);
    job.lead_in = draw_lead_in(&job, (int64_t)((double)share_ns / tally->iteration_ns));
    int64_t start_ns = kymo_now(), spent_before_ns = tally->spent_ns;
    if (!run_job(tally, &job))
        return;
    store_samples(tally, &job);
    store_references(run, &job);
    store_reference(&job, KYMO_FOOTPRINT_NAME, job.kilobytes);
    store_reference(&job, KYMO_SCATTERED_NAME, job.scattered_kilobytes);
    store_reference(&job, KYMO_FRESH_NAME, job.fresh_kilobytes);
    char name[KYMO_COLD_NAME_SIZE];
    for (int i = 0; kymo_job_name_cold_batch(&job, i, name); i++)
        store_reference(&job, name, job.cold_ns[i]);

    int64_t took_ns = kymo_now() - start_ns;
    tally->spent_ns = spent_before_ns + took_ns;
    tally->latest_ns = took_ns;
    tally->overhead_ns = took_ns > budget_ns ? took_ns - budget_ns : 0;
}

static void count_once(KymoRun *run, KymoTally *tally)
{
    KymoJob job = make_job(run, tally, KYMO_JOB_COUNT, 0);
    if (run_job(tally, &job))
        store_samples(tally, &job);
}

/* A benchmark that is ahead of its budget sits rounds out, so that its processes too are spread
 * over the whole run. On a busy machine each takes longer than was planned, and so will the next
 * and the traced one. */
static bool is_due(const KymoRun *run, const KymoTally *tally, int round)
{
    int rounds = run->options.processes;
    bool has_time = tally->spent_ns <= process_budget_ns(run) * (round + 2) &&
                    tally->spent_ns + 2 * tally->latest_ns <= benchmark_budget_ns(run);
    return run->options.callgrind || rounds <= MIN_PROCESSES || has_time ||
           tally->n_processes * rounds < MIN_PROCESSES * (round + 1);
}

/* Each round gives every benchmark one process, so that all meet the same moods of the machine. */
static void measure_all(KymoRun *run)
{
    int rounds = run->options.processes;
    for (int round = 0; round < rounds; round++)
        for (KymoTally *tally = run->tallies; tally < run->tallies + run->n_tallies; tally++)
            if (is_well(tally) && is_due(run, tally, round) && !is_out_of_time(run)) {
                show_progress("Round", (size_t)round, (size_t)rounds, tally->benchmark->name);
                (run->options.callgrind ? count_once : time_once)(run, tally);
            }

    for (KymoTally *tally = run->tallies; tally < run->tallies + run->n_tallies; tally++)
        if (is_well(tally) && tally->n_processes == 0) {
            strcpy(tally->skipped, "--total-time ran out");
            store_traits(tally);
        }
}

static void trace_all(KymoRun *run)
{
    for (size_t i = 0; i < run->n_tallies && !is_out_of_time(run); i++) {
        int64_t budget_ns = least(process_budget_ns(run), MAX_TRACED_NS);
        KymoTally *tally = &run->tallies[i];
        show_progress("Tracing", i, run->n_tallies, tally->benchmark->name);
        KymoJob job = make_job(run, tally, KYMO_JOB_TRACE, budget_ns);
        if (tally->iteration_ns > 0) /* for the warm-up */
            job.iterations = (int64_t)((double)budget_ns / 8 / tally->iteration_ns);
        if (is_well(tally) && run_job(tally, &job))
            kymo_benchmark_result(tally->benchmark->name, NULL, job.iterations);
    }
    show_progress("", 0, 0, "");
}

void kymo_rounds_run(KymoRun *run)
{
    int64_t starting_ns = kymo_now() - run->start_ns;
    for (size_t i = 0; i < run->n_tallies; i++) {
        run->tallies[i].spent_ns = starting_ns / (int64_t)run->n_tallies;
        store_traits(&run->tallies[i]);
    }
    if (!run->is_survey || run->options.callgrind)
        measure_all(run);
    trace_all(run);
}
