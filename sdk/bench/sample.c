#include "sdk/bench/sample.h"

#include "sdk/probe/clocks.h"
#include "sdk/probe/facts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { CLOCK_READING_NS = 20000 /* at the very most */ };

/* How long this thread has been ready to run with no CPU to run on; 0 if the kernel does not say.
 */
static int64_t read_queued_ns(void)
{
    char text[96] = "", *second = NULL;
    int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool known = read(fd, text, sizeof text - 1) > 0 && strtoll(text, &second, 10) >= 0;
    close(fd);
    return known ? strtoll(second, NULL, 10) : 0;
}

static long count_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void kymo_stopwatch_start(KymoStopwatch *watch)
{
    watch->queued_ns = read_queued_ns();
    watch->sleeps = count_sleeps();
    watch->process_ns = kymo_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    watch->thread_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
    watch->wall_ns = kymo_now();
}

KymoSample kymo_stopwatch_stop(const KymoStopwatch *watch, int64_t iterations)
{
    int64_t wall_ns = kymo_now() - watch->wall_ns;
    int64_t thread_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID) - watch->thread_ns;
    int64_t process_ns = kymo_read_clock(CLOCK_PROCESS_CPUTIME_ID) - watch->process_ns;
    int64_t away_ns = wall_ns > thread_ns ? wall_ns - thread_ns : 0;
    /* A thread that never slept was away against its will. One that did has the kernel's word. */
    int64_t stolen_ns =
        count_sleeps() == watch->sleeps ? away_ns : read_queued_ns() - watch->queued_ns;
    if (stolen_ns > away_ns)
        stolen_ns = away_ns;
    /* The program's own threads may have been what kept this one waiting. */
    if (process_ns - thread_ns > wall_ns / 10 + CLOCK_READING_NS)
        stolen_ns = -1;
    return (KymoSample){iterations, watch->wall_ns, wall_ns, process_ns, stolen_ns, -1, {0}};
}

void kymo_sample_store(const char *benchmark, int pid, const KymoSample *sample)
{
    char more[96];
    snprintf(more, sizeof more, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, sample->start_ns,
             sample->cpu_ns, sample->stolen_ns, sample->instructions);
    kymo_fact_send(&(KymoFact){
        KYMO_FACT_SAMPLE, {pid, sample->iterations, sample->wall_ns}, {benchmark, more}});
    kymo_counts_store(benchmark, pid, sample->start_ns, sample->iterations, &sample->counts);
}
