/* A plan's counts for the calling thread: one group of perf events, which one read serves, and
 * stand-ins for those that cannot be opened. Safe in a signal handler. */
#pragma once

#include "sdk/perf/events.h"
#include "sdk/perf/plan.h"

typedef enum {
    KYMO_FROM_NOWHERE,
    KYMO_FROM_GROUP,
    KYMO_FROM_CLOCK,
    KYMO_FROM_FAULTS, /* this and the rest are getrusage()'s */
    KYMO_FROM_MINOR_FAULTS,
    KYMO_FROM_MAJOR_FAULTS,
    KYMO_FROM_SWITCHES,
} KymoCountSource;

typedef struct {
    uint8_t n_events, n_fds;
    bool needs_usage, needs_clock;
    uint8_t sources[KYMO_MAX_COUNTED];
    int fds[KYMO_MAX_COUNTED]; /* the leader first */
    uint64_t ids[KYMO_MAX_COUNTED];
} KymoGauge;

typedef struct {
    int64_t wall_ns, cpu_ns; /* 0 unless they were read */
    int64_t minor_faults, major_faults, switches;
    /* As the kernel writes it. n_values is 0 if the group was not read. */
    uint64_t n_values, enabled_ns, running_ns, values[KYMO_MAX_COUNTED];
} KymoGaugeReading;

/* By the plan's index, and KYMO_OFF_CPU_COUNT. */
typedef struct {
    uint32_t counted, estimated; /* a bit for each */
    int64_t values[KYMO_COUNT_SLOTS];
} KymoCounts;

/* Notes in the plan what it cannot open. */
void kymo_gauge_open(KymoGauge *gauge, KymoPerfPlan *plan);
void kymo_gauge_close(KymoGauge *gauge);

/* False if the program has closed the gauge's descriptors; the stand-ins are read all the same. */
bool kymo_gauge_read(const KymoGauge *gauge, bool times_off_cpu, KymoGaugeReading *reading);

void kymo_gauge_subtract(const KymoGauge *gauge, const KymoGaugeReading *start,
                         const KymoGaugeReading *end, KymoCounts *counts);
