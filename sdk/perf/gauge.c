#include "sdk/perf/gauge.h"

#include "sdk/probe/clocks.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static KymoCountSource stand_in_for(KymoEvent event)
{
    if (!kymo_event_has_stand_in(event))
        return KYMO_FROM_NOWHERE;
    return kymo_event_is_time(event)                       ? KYMO_FROM_CLOCK
           : event.config == PERF_COUNT_SW_PAGE_FAULTS     ? KYMO_FROM_FAULTS
           : event.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? KYMO_FROM_MINOR_FAULTS
           : event.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? KYMO_FROM_MAJOR_FAULTS
                                                           : KYMO_FROM_SWITCHES;
}

static int move_descriptor(int fd, int least)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, least);
    syscall(SYS_close, fd);
    return moved;
}

/* The program keeps its standard descriptors, half of those that select() can take, and half of all
 * that it may have. */
static int keep_out_of_the_way(int fd)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (fd <= STDERR_FILENO)
        fd = move_descriptor(fd, STDERR_FILENO + 1);
    if (fd >= FD_SETSIZE / 2 && fd < FD_SETSIZE)
        fd = move_descriptor(fd, FD_SETSIZE);
    if (fd >= 0 && (rlim_t)fd < limit.rlim_cur / 2)
        return fd;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return -EMFILE;
}

static int join_group(KymoGauge *gauge, KymoEvent event)
{
    struct perf_event_attr attr = {.disabled = gauge->n_fds == 0,
                                   .read_format = PERF_FORMAT_GROUP | KYMO_READ_TIMES};
    int fd = kymo_event_open(event, &attr, 0, -1, gauge->n_fds > 0 ? gauge->fds[0] : -1);
    if (fd < 0 || (fd = keep_out_of_the_way(fd)) < 0)
        return fd;
    gauge->ids[gauge->n_fds] = kymo_event_get_id(fd);
    gauge->fds[gauge->n_fds++] = fd;
    return 0;
}

void kymo_gauge_open(KymoGauge *gauge, KymoPerfPlan *plan)
{
    *gauge = (KymoGauge){0};
    char name[KYMO_EVENT_NAME_BYTES];
    for (KymoEvent event;
         kymo_plan_get_event(plan, gauge->n_events, name) && kymo_event_parse(name, &event) == 0;
         gauge->n_events++) {
        int result = join_group(gauge, event);
        KymoCountSource source = gauge->sources[gauge->n_events] =
            result == 0 ? KYMO_FROM_GROUP : stand_in_for(event);
        gauge->needs_clock |= source == KYMO_FROM_CLOCK;
        gauge->needs_usage |= source >= KYMO_FROM_FAULTS;
        /* That switches are counted by getrusage() is usual, and loses nothing. */
        if (result != 0 && (source != KYMO_FROM_SWITCHES || kymo_event_is_forbidden(result)))
            kymo_plan_fail(plan, gauge->n_events, result);
    }
    if (gauge->n_fds > 0)
        ioctl(gauge->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static bool is_still_ours(const KymoGauge *gauge, int index)
{
    return kymo_event_get_id(gauge->fds[index]) == gauge->ids[index];
}

/* Here and below, raw system calls are no points of cancellation. */
void kymo_gauge_close(KymoGauge *gauge)
{
    for (int i = gauge->n_fds; i-- > 0;)
        if (is_still_ours(gauge, i))
            syscall(SYS_close, gauge->fds[i]);
    *gauge = (KymoGauge){0};
}

bool kymo_gauge_read(const KymoGauge *gauge, bool times_off_cpu, KymoGaugeReading *reading)
{
    /* First, so that faults in the reading's own memory are not counted. */
    *reading = (KymoGaugeReading){0};
    struct rusage usage;
    if (gauge->needs_usage && getrusage(RUSAGE_THREAD, &usage) == 0) {
        reading->minor_faults = usage.ru_minflt;
        reading->major_faults = usage.ru_majflt;
        reading->switches = usage.ru_nvcsw + usage.ru_nivcsw;
    }
    if (times_off_cpu || gauge->needs_clock)
        reading->cpu_ns = kymo_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (times_off_cpu)
        reading->wall_ns = kymo_read_clock(CLOCK_MONOTONIC);
    if (gauge->n_fds == 0)
        return true;
    long size = (3L + gauge->n_fds) * (long)sizeof(uint64_t);
    if (is_still_ours(gauge, 0) &&
        syscall(SYS_read, gauge->fds[0], &reading->n_values, size) == size)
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

void kymo_gauge_subtract(const KymoGauge *gauge, const KymoGaugeReading *start,
                         const KymoGaugeReading *end, KymoCounts *counts)
{
    int64_t minor = end->minor_faults - start->minor_faults;
    int64_t major = end->major_faults - start->major_faults, cpu_ns = end->cpu_ns - start->cpu_ns;
    const int64_t stand_ins[] = {[KYMO_FROM_CLOCK] = cpu_ns,
                                 [KYMO_FROM_FAULTS] = minor + major,
                                 [KYMO_FROM_MINOR_FAULTS] = minor,
                                 [KYMO_FROM_MAJOR_FAULTS] = major,
                                 [KYMO_FROM_SWITCHES] = end->switches - start->switches};
    counts->counted = counts->estimated = 0;
    for (int index = 0, member = 0; index < gauge->n_events; index++) {
        KymoCountSource source = gauge->sources[index];
        if (source > KYMO_FROM_GROUP)
            give(counts, index, stand_ins[source]);
        if (source == KYMO_FROM_GROUP && start->n_values > 0 && end->n_values > 0)
            give_scaled(counts, index,
                        (KymoReading){end->values[member] - start->values[member],
                                      end->enabled_ns - start->enabled_ns,
                                      end->running_ns - start->running_ns});
        member += source == KYMO_FROM_GROUP;
    }
    int64_t wall_ns = end->wall_ns - start->wall_ns;
    if (start->wall_ns != 0 && end->wall_ns != 0)
        give(counts, KYMO_OFF_CPU_COUNT, wall_ns > cpu_ns ? wall_ns - cpu_ns : 0);
}
