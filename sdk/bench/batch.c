#include "sdk/bench/batch.h"

#include "sdk/bench/callgrind.h"
#include "sdk/bench/references.h"
#include "sdk/bench/team.h"
#include "sdk/probe/clocks.h"

#include <kymo/bench.h>
#include <sys/resource.h>

/* A pause whose wall and CPU times differ by less was never off the CPU. */
enum { LEAST_ABSENCE_NS = 5000 };

typedef struct {
    _Alignas(128) int64_t start_ns;
    int64_t end_ns;
    int64_t pause_start_ns, pause_start_cpu_ns;
    int64_t paused_ns, paused_away_ns;
    bool is_paused;
} Lane;

static Lane lanes[KYMO_MAX_THREADS];
static KymoCountTally tallies[KYMO_MAX_THREADS];
static KymoStopwatch stopwatch;
static long sleeps;

void kymo_batch_start(void)
{
    kymo_count_tally_reset(
        &tallies[kymo_benchmark_thread()]); /* the slow first time is not timed */
    kymo_stopwatch_start(&stopwatch);
}

void kymo_batch_enter(void)
{
    Lane *lane = &lanes[kymo_benchmark_thread()];
    kymo_count_tally_reset(&tallies[lane - lanes]);
    kymo_count_tally_resume(&tallies[lane - lanes]);
    *lane = (Lane){.start_ns = kymo_now()};
}

void kymo_batch_leave(void)
{
    int64_t end_ns = kymo_now();
    Lane *lane = &lanes[kymo_benchmark_thread()];
    lane->end_ns = end_ns;
    kymo_count_tally_pause(&tallies[lane - lanes]);
    if (lane->is_paused)
        kymo_benchmark_fail("left KYMO_UNMEASURED early");
}

void kymo_benchmark_pause(void)
{
    kymo_callgrind_toggle();
    int64_t now_ns = kymo_callgrind_is_running() ? 0 : kymo_now();
    Lane *lane = &lanes[kymo_benchmark_thread()];
    if (lane->is_paused)
        kymo_benchmark_fail("left KYMO_UNMEASURED early");
    kymo_count_tally_pause(&tallies[lane - lanes]);
    lane->is_paused = true;
    lane->pause_start_ns = now_ns;
    lane->pause_start_cpu_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
    KYMO_BEGIN(KYMO_UNMEASURED_NAME, .color = 0x9a9996);
}

void kymo_benchmark_resume(void)
{
    KYMO_END();
    Lane *lane = &lanes[kymo_benchmark_thread()];
    kymo_count_tally_resume(&tallies[lane - lanes]);
    int64_t cpu_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID) - lane->pause_start_cpu_ns;
    int64_t wall_ns = lane->pause_start_ns != 0 ? kymo_now() - lane->pause_start_ns : 0;
    lane->paused_ns += wall_ns;
    lane->paused_away_ns += wall_ns - cpu_ns > LEAST_ABSENCE_NS ? wall_ns - cpu_ns : 0;
    lane->is_paused = false;
    kymo_callgrind_toggle();
}

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

KymoSample kymo_batch_stop(int64_t iterations, int64_t *elapsed_ns)
{
    KymoSample sample = kymo_stopwatch_stop(&stopwatch, iterations);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    sleeps += usage.ru_nvcsw - stopwatch.sleeps;

    int count = kymo_benchmark_threads();
    int64_t start_ns = INT64_MAX, end_ns = 0, paused_ns = 0, paused_away_ns = 0, busy_ns = 0;
    for (const Lane *lane = lanes; lane < lanes + count; lane++) {
        start_ns = lane->start_ns < start_ns ? lane->start_ns : start_ns;
        end_ns = lane->end_ns > end_ns ? lane->end_ns : end_ns;
        busy_ns += lane->end_ns - lane->start_ns;
        paused_ns += lane->paused_ns;
        paused_away_ns += lane->paused_away_ns;
    }
    sample.counts = tallies[0].counts;
    for (int i = 1; i < count; i++)
        kymo_counts_add(&sample.counts, &tallies[i].counts);
    /* Waking at the barrier is not the benchmark's time. */
    if (count > 1) {
        sample.wall_ns = end_ns - start_ns;
        sample.stolen_ns = -1;
    }
    *elapsed_ns = kymo_sample_get_own_ns(&sample);
    /* Threads that wake late must not make calibration settle for short samples. */
    if (busy_ns < *elapsed_ns)
        *elapsed_ns = busy_ns;
    sample.wall_ns = clamp(sample.wall_ns - paused_ns / count, 0, INT64_MAX);
    sample.cpu_ns = clamp(sample.cpu_ns - (paused_ns - paused_away_ns), 0, INT64_MAX);
    if (sample.stolen_ns > 0)
        sample.stolen_ns = clamp(sample.stolen_ns - paused_away_ns, 0, sample.wall_ns);
    return sample;
}

long kymo_batch_count_sleeps(void)
{
    return sleeps;
}
