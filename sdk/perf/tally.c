#include "sdk/perf/tally.h"

#include "sdk/probe/facts.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static KymoPerfPlan plan;

/* The recorder has read the same variable, and said what is wrong with it or missing here. */
static void read_plan(void)
{
    const char *bad = NULL;
    kymo_plan_parse(&plan, secure_getenv("KYMO_COUNTERS"), &bad);
}

static bool has_plan(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_plan);
    return plan.events[0][0] != '\0';
}

void kymo_count_tally_reset(KymoCountTally *tally)
{
    if (!has_plan())
        return;
    if (tally->tid != gettid()) {
        kymo_gauge_close(&tally->gauge);
        kymo_gauge_open(&tally->gauge, &plan);
        tally->tid = gettid();
    }
    tally->counts = (KymoCounts){0};
    tally->has_counts = false;
}

void kymo_count_tally_resume(KymoCountTally *tally)
{
    if (tally->tid != 0)
        kymo_gauge_read(&tally->gauge, false, &tally->start);
}

void kymo_count_tally_pause(KymoCountTally *tally)
{
    if (tally->tid == 0)
        return;
    KymoGaugeReading end;
    KymoCounts counts = {0};
    kymo_gauge_read(&tally->gauge, false, &end);
    kymo_gauge_subtract(&tally->gauge, &tally->start, &end, &counts);
    if (tally->has_counts)
        kymo_counts_add(&tally->counts, &counts);
    else
        tally->counts = counts;
    tally->has_counts = true;
}

void kymo_count_tally_close(KymoCountTally *tally)
{
    kymo_gauge_close(&tally->gauge);
    tally->tid = 0;
}

void kymo_counts_add(KymoCounts *sum, const KymoCounts *counts)
{
    sum->counted &= counts->counted;
    sum->estimated |= counts->estimated;
    for (int i = 0; i < KYMO_COUNT_SLOTS; i++)
        sum->values[i] += counts->values[i];
}

void kymo_counts_store(const char *benchmark, int pid, int64_t start_ns, int64_t iterations,
                       const KymoCounts *counts)
{
    char event[KYMO_EVENT_NAME_BYTES], more[64];
    for (int i = 0; has_plan() && kymo_plan_get_event(&plan, i, event); i++) {
        if (!(counts->counted >> i & 1))
            continue;
        snprintf(more, sizeof more, "%" PRId64 " %u", start_ns, counts->estimated >> i & 1);
        kymo_fact_send(&(KymoFact){KYMO_FACT_SAMPLE_COUNT,
                                   {pid, iterations, counts->values[i]},
                                   {benchmark, event, more}});
    }
}
