#include "sdk/perf/events.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Errors of our own, which the kernel does not give for an event. */
enum { UNKNOWN_NAME = EBADMSG, NEEDS_KERNEL = ENOKEY };

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} Name;

#define HARDWARE(name, config)                           \
    {                                                    \
        name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config \
    }
#define SOFTWARE(name, config)                           \
    {                                                    \
        name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config \
    }
#define CACHE_EVENT(name, cache, op, result)                                 \
    {                                                                        \
        name, PERF_TYPE_HW_CACHE,                                            \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16                    \
    }
#define CACHE(name, cache)                                        \
    CACHE_EVENT(name "-loads", cache, READ, ACCESS),              \
        CACHE_EVENT(name "-load-misses", cache, READ, MISS),      \
        CACHE_EVENT(name "-stores", cache, WRITE, ACCESS),        \
        CACHE_EVENT(name "-store-misses", cache, WRITE, MISS),    \
        CACHE_EVENT(name "-prefetches", cache, PREFETCH, ACCESS), \
        CACHE_EVENT(name "-prefetch-misses", cache, PREFETCH, MISS)

static const Name names[] = {
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
    HARDWARE("cpu-cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    CACHE("L1-dcache", L1D),
    CACHE("L1-icache", L1I),
    CACHE("LLC", LL),
    CACHE("dTLB", DTLB),
    CACHE("iTLB", ITLB),
    CACHE("branch", BPU),
    CACHE("node", NODE),
    {0},
};

static const Name aliases[] = {
    HARDWARE("cycles", CPU_CYCLES),         HARDWARE("branches", BRANCH_INSTRUCTIONS),
    SOFTWARE("faults", PAGE_FAULTS),        SOFTWARE("cs", CONTEXT_SWITCHES),
    SOFTWARE("migrations", CPU_MIGRATIONS), {0},
};

const char *kymo_perf_event_name(size_t index)
{
    return index < sizeof names / sizeof *names ? names[index].name : NULL;
}

static const Name *find_name(const Name *table, const char *text, size_t length)
{
    for (; table->name != NULL; table++)
        if (strlen(table->name) == length && strncmp(table->name, text, length) == 0)
            return table;
    return NULL;
}

int kymo_event_parse(const char *name, KymoEvent *event)
{
    if (name == NULL)
        return -UNKNOWN_NAME;
    size_t length = strcspn(name, ":");
    const char *modifier = name + length;
    KymoEventScope scope = strcmp(modifier, ":u") == 0   ? KYMO_EVENT_USER
                           : strcmp(modifier, ":k") == 0 ? KYMO_EVENT_KERNEL
                                                         : KYMO_EVENT_ALLOWED;
    if (scope == KYMO_EVENT_ALLOWED && *modifier != '\0')
        return -UNKNOWN_NAME;
    const Name *known = find_name(names, name, length);
    known = known ? known : find_name(aliases, name, length);
    if (known != NULL)
        *event = (KymoEvent){known->type, scope, known->config};
    else if (name[0] == 'r' && length > 1 && length <= 17 &&
             strspn(name + 1, "0123456789abcdefABCDEF") == length - 1)
        *event = (KymoEvent){PERF_TYPE_RAW, scope, strtoull(name + 1, NULL, 16)};
    else
        return -UNKNOWN_NAME;
    return 0;
}

static int open_in_scope(struct perf_event_attr *attr, KymoEventScope scope, int tid, int cpu,
                         int leader)
{
    attr->exclude_kernel = scope == KYMO_EVENT_USER;
    attr->exclude_user = scope == KYMO_EVENT_KERNEL;
    attr->exclude_hv = scope != KYMO_EVENT_ALLOWED;
    long fd = syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0 ? (int)fd : -errno;
}

int kymo_event_open(KymoEvent event, struct perf_event_attr *attr, int tid, int cpu, int leader)
{
    attr->size = sizeof *attr;
    attr->type = event.type;
    attr->config = event.config;
    int fd = open_in_scope(attr, event.scope, tid, cpu, leader);
    if (event.scope != KYMO_EVENT_USER && (fd == -EACCES || fd == -EPERM))
        fd = open_in_scope(attr, KYMO_EVENT_USER, tid, cpu, leader);
    /* These two happen in the kernel, so for user space they open and stay at 0. */
    bool needs_kernel =
        event.scope == KYMO_EVENT_KERNEL ||
        (event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                              event.config == PERF_COUNT_SW_CPU_MIGRATIONS));
    if (fd >= 0 && needs_kernel && attr->exclude_kernel) {
        close(fd);
        return -NEEDS_KERNEL;
    }
    /* Each kind of processor refuses an event that it lacks in its own way. */
    bool is_lacking = fd == -EOPNOTSUPP || (fd == -EINVAL && !attr->inherit_thread);
    return is_lacking && event.type != PERF_TYPE_SOFTWARE ? (leader >= 0 ? -ENOSPC : -ENOENT) : fd;
}

uint64_t kymo_event_get_id(int fd)
{
    uint64_t id = 0;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

int kymo_perf_test(const char *name)
{
    KymoEvent event;
    int result = kymo_event_parse(name, &event);
    if (result == 0)
        result = kymo_event_open(event, &(struct perf_event_attr){.disabled = 1}, 0, -1, -1);
    if (result < 0)
        return result;
    close(result);
    return 0;
}

const char *kymo_perf_explain(int error)
{
    switch (-error) {
    case UNKNOWN_NAME:
        return "no event has this name; `kymo events` lists them";
    case NEEDS_KERNEL:
        return "it is counted in the kernel, which takes no ':u' and needs"
               " `sysctl kernel.perf_event_paranoid=1` or CAP_PERFMON";
    case EACCES:
        return "perf events are forbidden; allow them with `sysctl kernel.perf_event_paranoid=2`"
               " or CAP_PERFMON";
    case EPERM:
    case ENOSYS:
        return "perf events are forbidden; allow perf_event_open in the seccomp profile (docker"
               " run --cap-add PERFMON), and `sysctl kernel.perf_event_paranoid=2`";
    case ENOENT:
    case ENODEV:
        return "this processor, or its virtual machine, has no such counter";
    case ENOSPC:
        return "the processor cannot count so many events at once";
    case EMFILE:
        return "too few file descriptors are left; raise `ulimit -n`";
    case ENOBUFS:
        return "no more memory may be locked; raise `ulimit -l` or kernel.perf_event_mlock_kb";
    case ESRCH:
        return "the process has no such thread";
    case EBADF:
        return "the program closed the set's file descriptors, or a parent process started the set";
    case EBUSY:
        return "the set has been started, or another program has the counters";
    case ENODATA:
        return "the set has no such event, watches no thread, or was never started";
    default:
        return strerror(-error);
    }
}

bool kymo_event_has_stand_in(KymoEvent event)
{
    return event.type == PERF_TYPE_SOFTWARE && event.scope != KYMO_EVENT_KERNEL &&
           event.config <= PERF_COUNT_SW_PAGE_FAULTS_MAJ &&
           event.config != PERF_COUNT_SW_CPU_MIGRATIONS;
}

void kymo_count_add_reading(KymoPerfCount *count, KymoReading reading)
{
    double before = count->running_ns > 0 ? count->estimate : 0;
    count->value += reading.value;
    count->enabled_ns += reading.enabled_ns;
    count->running_ns += reading.running_ns;
    count->estimate = before + (reading.running_ns > 0 ? kymo_reading_scale(reading) : 0);
    if (count->running_ns == 0 && count->enabled_ns > 0)
        count->estimate = __builtin_nan("");
}

int kymo_for_each_thread(int pid, int (*visit)(int tid, void *data), void *data)
{
    char path[32] = "/proc/self/task";
    if (pid != getpid())
        snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (folder == NULL)
        return errno == ENOENT ? -ESRCH : -errno;
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder)) != NULL;)
        if (entry->d_name[0] != '.')
            result = visit((int)strtol(entry->d_name, NULL, 10), data);
    closedir(folder);
    return result;
}
