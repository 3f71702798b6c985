#include "sdk/perf/meter.h"

#include "sdk/bench/clocks.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef enum { NOWHERE, GROUP, CLOCK, FAULTS, MINOR_FAULTS, MAJOR_FAULTS, SWITCHES } Source;

static Source stand_in_for(KymoEvent event)
{
    if (!kymo_event_has_stand_in(event))
        return NOWHERE;
    return kymo_event_is_time(event)                       ? CLOCK
           : event.config == PERF_COUNT_SW_PAGE_FAULTS     ? FAULTS
           : event.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? MINOR_FAULTS
           : event.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? MAJOR_FAULTS
                                                           : SWITCHES;
}

/* The program keeps its standard descriptors, and half of all that it may have. */
static int keep_out_of_the_way(int fd)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (fd > STDERR_FILENO && (rlim_t)fd < limit.rlim_cur / 2)
        return fd;
    int moved = fd <= STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    syscall(SYS_close, fd);
    return moved >= 0 ? moved : -EMFILE;
}

static int join_group(KymoMeter *meter, KymoEvent event)
{
    struct perf_event_attr attr = {.disabled = meter->n_fds == 0,
                                   .read_format = PERF_FORMAT_GROUP | KYMO_READ_TIMES};
    int fd = kymo_event_open(event, &attr, 0, -1, meter->n_fds > 0 ? meter->fds[0] : -1);
    if (fd < 0 || (fd = keep_out_of_the_way(fd)) < 0)
        return fd;
    ioctl(fd, PERF_EVENT_IOC_ID, &meter->ids[meter->n_fds]);
    meter->fds[meter->n_fds++] = fd;
    return 0;
}

void kymo_meter_open(KymoMeter *meter, KymoPerfPlan *plan)
{
    *meter = (KymoMeter){0};
    char name[KYMO_EVENT_NAME_BYTES];
    for (KymoEvent event;
         kymo_plan_get_event(plan, meter->n_events, name) && kymo_event_parse(name, &event) == 0;
         meter->n_events++) {
        int result = join_group(meter, event);
        Source source = meter->sources[meter->n_events] = result == 0 ? GROUP : stand_in_for(event);
        meter->needs_clock |= source == CLOCK;
        meter->needs_usage |= source >= FAULTS;
        /* That switches are counted by getrusage() is usual, and loses nothing. */
        if (result != 0 && (source != SWITCHES || kymo_event_is_forbidden(result)))
            kymo_plan_fail(plan, meter->n_events, result);
    }
    if (meter->n_fds > 0)
        ioctl(meter->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

/* Programs close descriptors that are not theirs, and a read would then eat some file's bytes. */
static bool is_still_ours(const KymoMeter *meter, int index)
{
    uint64_t id = 0;
    return ioctl(meter->fds[index], PERF_EVENT_IOC_ID, &id) == 0 && id == meter->ids[index];
}

/* Here and below, raw system calls are no points of cancellation. */
void kymo_meter_close(KymoMeter *meter)
{
    for (int i = meter->n_fds; i-- > 0;)
        if (is_still_ours(meter, i))
            syscall(SYS_close, meter->fds[i]);
    *meter = (KymoMeter){0};
}

bool kymo_meter_read(const KymoMeter *meter, bool times_off_cpu, KymoMeterReading *reading)
{
    /* First, so that faults in the reading's own memory are not counted. */
    *reading = (KymoMeterReading){0};
    struct rusage usage;
    if (meter->needs_usage && getrusage(RUSAGE_THREAD, &usage) == 0) {
        reading->minor_faults = usage.ru_minflt;
        reading->major_faults = usage.ru_majflt;
        reading->switches = usage.ru_nvcsw + usage.ru_nivcsw;
    }
    if (times_off_cpu || meter->needs_clock)
        reading->cpu_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (times_off_cpu)
        reading->wall_ns = kymo_read_clock(CLOCK_MONOTONIC);
    if (meter->n_fds == 0)
        return true;
    long size = (3L + meter->n_fds) * (long)sizeof(uint64_t);
    if (is_still_ours(meter, 0) &&
        syscall(SYS_read, meter->fds[0], &reading->n_values, size) == size)
        return true;
    reading->n_values = 0;
    return false;
}

static void give(KymoCounts *counts, int index, int64_t value)
{
    counts->counted |= 1U << index;
    counts->values[index] = value;
}

static void give_scaled(KymoCounts *counts, int index, KymoReading change)
{
    if (kymo_reading_is_exact(change)) {
        give(counts, index, (int64_t)change.value);
    } else if (change.running_ns > 0) {
        double estimate = kymo_reading_scale(change);
        give(counts, index, estimate < 0x1p63 ? (int64_t)(estimate + 0.5) : INT64_MAX);
        counts->estimated |= 1U << index;
    }
}

void kymo_meter_subtract(const KymoMeter *meter, const KymoMeterReading *start,
                         const KymoMeterReading *end, KymoCounts *counts)
{
    int64_t minor = end->minor_faults - start->minor_faults;
    int64_t major = end->major_faults - start->major_faults, cpu_ns = end->cpu_ns - start->cpu_ns;
    const int64_t stand_ins[] = {[CLOCK] = cpu_ns,
                                 [FAULTS] = minor + major,
                                 [MINOR_FAULTS] = minor,
                                 [MAJOR_FAULTS] = major,
                                 [SWITCHES] = end->switches - start->switches};
    counts->counted = counts->estimated = 0;
    for (int index = 0, member = 0; index < meter->n_events; index++) {
        Source source = meter->sources[index];
        if (source > GROUP)
            give(counts, index, stand_ins[source]);
        if (source == GROUP && start->n_values > 0 && end->n_values > 0)
            give_scaled(counts, index,
                        (KymoReading){end->values[member] - start->values[member],
                                      end->enabled_ns - start->enabled_ns,
                                      end->running_ns - start->running_ns});
        member += source == GROUP;
    }
    int64_t wall_ns = end->wall_ns - start->wall_ns;
    if (start->wall_ns != 0 && end->wall_ns != 0)
        give(counts, KYMO_OFF_CPU_COUNT, wall_ns > cpu_ns ? wall_ns - cpu_ns : 0);
}
