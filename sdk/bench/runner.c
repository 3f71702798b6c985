/* A benchmark program's first process. It measures nothing itself: it hands jobs to fresh processes
 * and stores what they found. */
#include "sdk/bench/measure.h"
#include "sdk/bench/options.h"
#include "sdk/bench/summary.h"

#include <err.h>
#include <errno.h>
#include <kymo/bench.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    EXIT_BENCHMARK_FAILED = 1,
    EXIT_ERROR = 2,
    /* A slow benchmark overruns its budget rather than end with too few for a verdict. */
    MIN_PROCESSES = 6,
    MAX_TRACED_NS = 200000000,
};

typedef struct {
    KymoBenchOptions options;
    KymoTally *tallies;
    size_t n_tallies;
    double *process_ns;   /* the storage of every tally's */
    double *reference_ns; /* one for each timing process */
    size_t n_references;
} Run;

static bool select_benchmarks(Run *run)
{
    size_t count = 0;
    for (const KymoBenchmark *each = kymo_registry_first(); each != NULL; each = each->next)
        count += kymo_bench_options_select(&run->options, each->name);
    if (count == 0) {
        warnx("%s", kymo_registry_first() != NULL ? "no benchmark matches --filter; see --list"
                                                  : "this program has no benchmarks");
        return false;
    }
    size_t processes = (size_t)run->options.processes;
    run->tallies = calloc(count, sizeof *run->tallies);
    run->process_ns = calloc(count * processes, sizeof *run->process_ns);
    run->reference_ns = calloc(count * processes, sizeof *run->reference_ns);
    if (run->tallies == NULL || run->process_ns == NULL || run->reference_ns == NULL) {
        warn("cannot start");
        return false;
    }
    for (const KymoBenchmark *each = kymo_registry_first(); each != NULL; each = each->next)
        if (kymo_bench_options_select(&run->options, each->name)) {
            run->tallies[run->n_tallies] = (KymoTally){
                .benchmark = each, .process_ns = run->process_ns + run->n_tallies * processes};
            run->n_tallies++;
        }
    return true;
}

static void show_progress(const char *stage, size_t done, size_t total)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, done < total ? "\033[K%s: %zu of %zu\r" : "\033[K", stage, done + 1, total);
}

/* A failure is stored at once, so that an interrupted run does not pass it off as a success. */
static bool run_job(KymoTally *tally, KymoJob *job)
{
    job->benchmark = tally->benchmark->index;
    int64_t start_ns = kymo_now();
    kymo_job_run(job);
    tally->spent_ns += kymo_now() - start_ns;
    if (job->failure[0] == '\0')
        return true;
    memcpy(tally->failure, job->failure, sizeof tally->failure);
    kymo_benchmark_result(tally->benchmark->name, tally->failure, 0);
    return false;
}

static double quantile_of(const int64_t *times_ns, int count, double q)
{
    double values[KYMO_JOB_MAX_SAMPLES];
    for (int i = 0; i < count; i++)
        values[i] = (double)times_ns[i];
    return kymo_summary_quantile(values, (size_t)count, q);
}

/* Two shares of the budget are left for the traced pass and for starting processes. */
static int64_t job_budget_ns(const Run *run)
{
    return run->options.budget_ns / (run->options.processes + 2);
}

static void time_once(Run *run, KymoTally *tally)
{
    KymoJob job = {.kind = KYMO_JOB_TIME, .budget_ns = job_budget_ns(run)};
    if (!run_job(tally, &job))
        return;
    for (int i = 0; i < job.n_samples; i++)
        kymo_benchmark_sample(tally->benchmark->name, job.pid, job.iterations, job.sample_ns[i]);
    tally->iterations += job.iterations * job.n_samples;
    tally->process_ns[tally->n_processes++] =
        quantile_of(job.sample_ns, job.n_samples, 0.25) / (double)job.iterations;
    run->reference_ns[run->n_references++] = (quantile_of(job.reference_ns, job.n_samples, 0.25) +
                                              quantile_of(job.reference_ns, job.n_samples, 0.5)) /
                                             2;
}

/* A benchmark that is ahead of its budget sits rounds out, so that its processes too are spread
 * over the whole run. */
static bool is_due(const Run *run, const KymoTally *tally, int round)
{
    int rounds = run->options.processes;
    return tally->failure[0] == '\0' &&
           (tally->spent_ns <= run->options.budget_ns / rounds * (round + 1) ||
            tally->n_processes * rounds < MIN_PROCESSES * (round + 1));
}

/* Each round gives every benchmark one process, so that all meet the same moods of the machine. */
static void time_all(Run *run)
{
    size_t rounds = (size_t)run->options.processes;
    for (size_t round = 0; round < rounds; round++) {
        show_progress("Timing round", round, rounds);
        for (size_t i = 0; i < run->n_tallies; i++)
            if (is_due(run, &run->tallies[i], (int)round))
                time_once(run, &run->tallies[i]);
    }
    if (run->n_references > 0) {
        char value[32];
        snprintf(value, sizeof value, "%.0f",
                 kymo_summary_middle(run->reference_ns, run->n_references));
        kymo_environment("benchmark", "reference_ns", value);
    }
}

static void trace_all(Run *run)
{
    int64_t budget_ns = job_budget_ns(run) < MAX_TRACED_NS ? job_budget_ns(run) : MAX_TRACED_NS;
    for (size_t i = 0; i < run->n_tallies; i++) {
        show_progress("Tracing", i, run->n_tallies);
        KymoTally *tally = &run->tallies[i];
        KymoJob job = {.kind = KYMO_JOB_TRACE, .budget_ns = budget_ns};
        if (tally->failure[0] == '\0' && run_job(tally, &job))
            kymo_benchmark_result(tally->benchmark->name, NULL, job.iterations);
    }
    show_progress("", 0, 0);
}

/* The usual name for a trace, made here so that the summary can give it. */
static const char *name_trace(char *name, size_t size)
{
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){0}));
    snprintf(name, size, "%.200s-%s-%d.kymo", program_invocation_short_name, stamp, getpid());
    return name;
}

static int record(Run *run)
{
    char name[NAME_MAX + 1];
    const char *output = run->options.output ? run->options.output : name_trace(name, sizeof name);
    int started = kymo_start(output);
    if (started != 0 && started != -EALREADY)
        return EXIT_ERROR; /* kymo_start() has said why */
    if (started == -EALREADY && run->options.output != NULL)
        warnx("this program is already being recorded: the results go into that trace, and %s is "
              "not written",
              output);

    /* If it was inherited as ignored, there would be no exit status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    time_all(run);
    trace_all(run);
    kymo_summary_print(run->tallies, run->n_tallies);

    if (started == 0) {
        int stopped = kymo_stop();
        if (stopped != 0) {
            warnx("cannot finish %s: %s", output, strerror(-stopped));
            return EXIT_ERROR;
        }
        printf("\nWrote %s\n", output);
    }
    for (size_t i = 0; i < run->n_tallies; i++)
        if (run->tallies[i].failure[0] != '\0')
            return EXIT_BENCHMARK_FAILED;
    return EXIT_SUCCESS;
}

static int list(const Run *run)
{
    for (size_t i = 0; i < run->n_tallies; i++)
        puts(run->tallies[i].benchmark->name);
    return EXIT_SUCCESS;
}

int kymo_benchmark_main(int argc, char **argv)
{
    KymoJob *job = kymo_job_claim();
    if (job != NULL)
        kymo_measure(job);

    Run run = {0};
    if (!kymo_bench_options_parse(&run.options, argc, argv))
        return EXIT_ERROR;
    if (run.options.help) {
        kymo_bench_options_print_help();
        return EXIT_SUCCESS;
    }
    int status = EXIT_ERROR;
    if (kymo_registry_check() && select_benchmarks(&run))
        status = run.options.list ? list(&run) : record(&run);
    free(run.tallies);
    free(run.process_ns);
    free(run.reference_ns);
    return status;
}
