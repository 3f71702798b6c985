/* The calls for people with a harness of their own. */
#include "sdk/bench/sample.h"

#include "sdk/probe/facts.h"

#include <err.h>
#include <kymo/bench.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    char *name;
    int pid;             /* that named it */
    KymoSample *waiting; /* for the name */
    size_t n_waiting, room;
    bool is_open, lost_samples;
} benchmark;

static _Thread_local KymoStopwatch stopwatch;
static _Thread_local KymoCountTally
    *tally; /* too large for the static TLS of a library that is loaded late */
static _Thread_local bool is_sampling;

static void hold(const KymoSample *sample)
{
    if (benchmark.n_waiting == benchmark.room) {
        size_t room = 2 * benchmark.room + 16;
        KymoSample *grown = reallocarray(benchmark.waiting, room, sizeof *grown);
        if (grown == NULL) {
            benchmark.lost_samples = true;
            return;
        }
        benchmark.waiting = grown;
        benchmark.room = room;
    }
    benchmark.waiting[benchmark.n_waiting++] = *sample;
}

static void report(KymoOutcome outcome, const char *failure)
{
    if (benchmark.name != NULL)
        kymo_fact_send(
            &(KymoFact){KYMO_FACT_RESULT, {0, outcome, benchmark.pid}, {benchmark.name, failure}});
}

void kymo_benchmark_begin(const char *name)
{
    kymo_benchmark_end("another benchmark began before it ended");
    benchmark.is_open = true;
    kymo_benchmark_set_name(name);
}

void kymo_benchmark_set_name(const char *name)
{
    if (!benchmark.is_open || name == NULL)
        return;
    report(KYMO_OUTCOME_WELL, NULL);
    free(benchmark.name);
    benchmark.name = strdup(name);
    benchmark.pid = getpid();
    report(KYMO_OUTCOME_BEGUN, NULL);
    for (size_t i = 0; i < benchmark.n_waiting; i++)
        kymo_sample_store(name, getpid(), &benchmark.waiting[i]);
    benchmark.n_waiting = 0;
}

void kymo_sample_begin(void)
{
    is_sampling = true;
    if (tally != NULL || (tally = calloc(1, sizeof *tally)) != NULL)
        kymo_count_tally_reset(tally);
    kymo_stopwatch_start(&stopwatch);
    if (tally != NULL)
        kymo_count_tally_resume(tally);
}

void kymo_sample_end(int64_t iterations)
{
    if (tally != NULL)
        kymo_count_tally_pause(tally);
    KymoSample sample = kymo_stopwatch_stop(&stopwatch, iterations);
    if (tally != NULL) {
        sample.counts = tally->counts;
        kymo_count_tally_close(tally);
        free(tally);
        tally = NULL;
    }
    if (!is_sampling || !benchmark.is_open)
        warnx("kymo_sample_end() without kymo_%s_begin()", is_sampling ? "benchmark" : "sample");
    else if (benchmark.name != NULL)
        kymo_sample_store(benchmark.name, getpid(), &sample);
    else
        hold(&sample);
    is_sampling = false;
}

void kymo_benchmark_end(const char *failure)
{
    if (benchmark.name == NULL && (benchmark.n_waiting > 0 || failure != NULL))
        kymo_benchmark_set_name("(unnamed)");
    if (failure == NULL && benchmark.lost_samples)
        failure = "no memory for its samples";
    report(failure != NULL ? KYMO_OUTCOME_FAILED : KYMO_OUTCOME_WELL, failure);
    free(benchmark.name);
    free(benchmark.waiting);
    memset(&benchmark, 0, sizeof benchmark);
}
