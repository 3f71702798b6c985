/* The kernel's perf events: their names, opening them, and what their readings mean. It needs only
 * libc, and is compiled into the probe, the recorder and `kymo`. Errors are negative errnos. */
#pragma once

#include <kymo/perf.h>

#include <linux/perf_event.h>

enum { KYMO_MAX_EVENT_NAME = 39 };

typedef enum { KYMO_EVENT_ALLOWED, KYMO_EVENT_USER, KYMO_EVENT_KERNEL } KymoEventScope;

typedef struct {
    uint32_t type;
    KymoEventScope scope;
    uint64_t config;
} KymoEvent;

/* It counts nothing, and any user of perf events may open it. */
#define KYMO_DUMMY_EVENT ((KymoEvent){PERF_TYPE_SOFTWARE, KYMO_EVENT_USER, PERF_COUNT_SW_DUMMY})

/* -EBADMSG if the name is none that kymo_perf_event_name() describes. */
int kymo_event_parse(const char *name, KymoEvent *event);

static inline bool kymo_event_is_time(KymoEvent event)
{
    return event.type == PERF_TYPE_SOFTWARE &&
           (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Returns a descriptor. It fills in the rest of attr, whose exclude_kernel then says what was
 * allowed. tid 0 is the caller, and cpu and leader may be -1. Safe in a signal handler. */
int kymo_event_open(KymoEvent event, struct perf_event_attr *attr, int tid, int cpu, int leader);

/* Programs close descriptors that are not theirs, and a read would then eat some file's bytes. So
 * an event's id is kept, and compared before each use. 0 if fd is no event. */
uint64_t kymo_event_get_id(int fd);

/* Whether the error says that no perf event at all may be opened. */
static inline bool kymo_event_is_forbidden(int error)
{
    return error == -EACCES || error == -EPERM || error == -ENOSYS;
}

/* Whether getrusage() or the thread's CPU clock count the same, for the calling thread. */
bool kymo_event_has_stand_in(KymoEvent event);

/* What a read gives with both times in its format. */
typedef struct {
    uint64_t value, enabled_ns, running_ns;
} KymoReading;

#define KYMO_READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static inline bool kymo_reading_is_exact(KymoReading reading)
{
    return reading.running_ns >= reading.enabled_ns;
}

/* One thread's count over the time enabled. NaN if the event never got its turn. */
static inline double kymo_reading_scale(KymoReading reading)
{
    if (kymo_reading_is_exact(reading))
        return (double)reading.value;
    if (reading.running_ns == 0)
        return __builtin_nan("");
    return (double)reading.value * ((double)reading.enabled_ns / (double)reading.running_ns);
}

/* Adds a thread's reading to a count that starts as zeros. A thread where the event never got a
 * turn adds its time enabled, but nothing to the estimate. */
void kymo_count_add_reading(KymoPerfCount *count, KymoReading reading);

/* Calls visit for each thread of a process until that gives an error, which this returns. */
int kymo_for_each_thread(int pid, int (*visit)(int tid, void *data), void *data);
