/* A benchmark program's first process. It measures nothing itself: it hands jobs to fresh processes
 * and stores what they found. */
#include "sdk/bench/measure.h"
#include "sdk/bench/relaunch.h"
#include "sdk/bench/rounds.h"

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
};

static bool select_benchmarks(KymoRun *run)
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
    run->figures = calloc(count * processes, sizeof *run->figures);
    if (run->tallies == NULL || run->figures == NULL) {
        warn("cannot start");
        return false;
    }
    for (const KymoBenchmark *each = kymo_registry_first(); each != NULL; each = each->next)
        if (kymo_bench_options_select(&run->options, each->name)) {
            run->tallies[run->n_tallies] = (KymoTally){
                .benchmark = each, .figures = run->figures + run->n_tallies * processes};
            run->n_tallies++;
        }
    return true;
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

static int record(KymoRun *run)
{
    /* If it was inherited as ignored, there would be no exit status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    if (run->options.callgrind && !kymo_relaunch_check_callgrind())
        return EXIT_ERROR;
    char name[NAME_MAX + 1];
    const char *output = run->options.output ? run->options.output : name_trace(name, sizeof name);
    int started = kymo_start(output);
    if (started != 0 && started != -EALREADY)
        return EXIT_ERROR; /* kymo_start() has said why */
    if (started == -EALREADY && run->options.output != NULL)
        warnx("this program is already being recorded: the results go into that trace, and %s is "
              "not written",
              output);

    kymo_rounds_run(run);
    if (!run->is_survey)
        kymo_summary_print(run->tallies, run->n_tallies, run->options.callgrind);

    if (started == 0) {
        int stopped = kymo_stop();
        if (stopped != 0) {
            warnx("cannot finish %s: %s", output, strerror(-stopped));
            return EXIT_ERROR;
        }
        printf("\nWrote %s\n", output);
    }
    for (size_t i = 0; i < run->n_tallies && !run->is_survey; i++)
        if (run->tallies[i].failure[0] != '\0')
            return EXIT_BENCHMARK_FAILED;
    return EXIT_SUCCESS;
}

static int list(const KymoRun *run)
{
    for (size_t i = 0; i < run->n_tallies; i++)
        puts(run->tallies[i].benchmark->name);
    return EXIT_SUCCESS;
}

int kymo_benchmark_main(int argc, char **argv)
{
    KymoJob *job = kymo_measure_claim_job();
    if (job != NULL && job->kind != KYMO_JOB_SURVEY)
        kymo_measure(job);

    KymoRun run = {.start_ns = kymo_now()};
    if (!kymo_bench_options_parse(&run.options, argc, argv))
        return EXIT_ERROR;
    if (run.options.help) {
        kymo_bench_options_print_help();
        return EXIT_SUCCESS;
    }
    if (job != NULL) {
        job->pid = getpid();
        job->finished = false;
        run.is_survey = true;
        run.options.timeout_ns = job->timeout_ns;
        run.options.total_ns = job->budget_ns;
    }
    int status = EXIT_ERROR;
    if (kymo_registry_check() && select_benchmarks(&run))
        status = run.options.list ? list(&run) : record(&run);
    free(run.tallies);
    free(run.figures);
    if (job != NULL)
        job->finished = true;
    return status;
}
